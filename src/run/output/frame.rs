//! A state as a file holds it.

use crate::Result;
use crate::formats::{Bonds, Frame, Part, Species};
use crate::physics::{Ball, BallId, Interactions};
use crate::state::{Balls, State};
use std::iter::{from_fn, once};

/// Calls `write` on the root with the frame of all ranks' balls: in parts if `in_parts`, there are several ranks and
/// nothing is bonded, and otherwise whole. It is collective.
pub fn write_frame(
    state: State,
    time: f64,
    species_names: &[String],
    in_parts: bool,
    write: &mut dyn FnMut(&mut dyn Iterator<Item = Frame>) -> Result<()>,
) -> Result<()> {
    let state = state.with_fixed_balls();
    if state.world.is_alone() {
        return write(&mut once(frame_of(state, time, species_names)));
    }
    let mut part = Part {
        before: 0,
        total: state.count(),
        largest_radius: state.range(|ball| state.present(ball).radius).1,
        has_id_zero: state.range(|ball| ball.id.into()).0 == 0.0,
        has_images: state.world.any(state.balls.iter().any(|ball| state.present(ball).images != [0; 3])),
    };
    let whole = State { extras: state.extras_at_root(), ..state.with_balls(Vec::new()) };
    let in_parts = in_parts && state.dynamics.interactions.iter().all(|all| all.bonds.is_empty());
    let frame = |balls: Vec<Ball>| frame_of(whole.with_balls(balls), time, species_names);
    state.in_order(|balls| {
        let parts = from_fn(|| balls.more().map(<[Ball]>::to_vec));
        if !in_parts || part.total == 0 {
            return write(&mut once(frame(parts.flatten().collect())));
        }
        write(&mut parts.map(frame).map(|frame| {
            let own = part;
            part.before += frame.count();
            Frame { part: Some(own), ..frame }
        }))
    })
}

/// The balls as they are at `time`, which is the state's own time as the user named it.
///
/// The state shrinks as the frame grows, so the two never take more memory together than the state did alone.
pub fn frame_of(state: State, time: f64, species_names: &[String]) -> Frame {
    const CHUNK: usize = 1 << 16;
    let mut state = state.with_fixed_balls();
    let (mut balls, domain) = (std::mem::take(&mut state.balls), state.dynamics.domain);
    let count = balls.len();
    // Zeroed pages take no memory until they are written.
    let (mut positions, mut velocities) = (vec![[0.0; 3]; count], vec![[0.0; 3]; count]);
    let (mut radii, mut masses) = (vec![0.0; count], vec![0.0; count]);
    let (mut ids, mut index, mut images) = (vec![0; count], vec![0; count], vec![[0; 3]; count]);
    while !balls.is_empty() {
        let first = balls.len().saturating_sub(CHUNK);
        for (row, ball) in (first..).zip(balls.drain(first..)) {
            let ball = state.present(&ball);
            (positions[row], velocities[row], radii[row], masses[row]) = (ball.x, ball.v, ball.radius, ball.mass);
            (ids[row], index[row], images[row]) = (ball.id, u32::from(ball.species), ball.images);
        }
        balls.shrink_to_fit();
    }
    let spins = state.dynamics.has_spin().then(|| ids.iter().map(|&id| state.extras.of(id).spin).collect());
    let bonds = state.dynamics.interactions.as_ref().map_or(Vec::new(), |all| bonds_of(all, &ids));
    // A lone species with the default name tells nothing, and would cost every file a column.
    let has_species = !species_names.is_empty() && species_names != ["A"];
    Frame {
        dim: domain.dim,
        lengths: Some(std::array::from_fn(|axis| if axis < domain.dim { domain.size[axis] } else { 0.0 })),
        periodic: Some(domain.periodic),
        time: Some(time),
        positions,
        velocities: Some(velocities),
        spins,
        bonds,
        radii: Some(radii),
        masses: Some(masses),
        ids: Some(ids),
        species: has_species.then(|| Species { index, names: species_names.to_vec() }),
        images: Some(images),
        ..Frame::default()
    }
}

/// The bonds between these balls, which are in order. A type stays listed even if its balls are gone, or on other ranks.
fn bonds_of(all: &Interactions, ids: &[BallId]) -> Vec<Bonds> {
    let mut by_kind = vec![None::<Bonds>; all.potentials.len()];
    for (pair, kind) in all.bonds.pairs() {
        let potential = &all.potentials[usize::from(kind)];
        let length = Some([potential.core(), potential.range()]);
        let bonds = by_kind[usize::from(kind)].get_or_insert_with(|| Bonds { length, ..Bonds::default() });
        if let [Ok(a), Ok(b)] = pair.map(|id| ids.binary_search(&id)) {
            bonds.pairs.push([a as u32, b as u32]);
        }
    }
    by_kind.into_iter().flatten().collect()
}
