//! A state as a file holds it.

use crate::formats::{Frame, Species};
use crate::state::State;

/// The balls as they are at `time`, which is the state's own time as the user named it.
///
/// The state shrinks as the frame grows, so the two never take more memory together than the state did alone.
pub fn frame_of(mut state: State, time: f64, species_names: &[String]) -> Frame {
    const CHUNK: usize = 1 << 16;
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
    // A lone species with the default name tells nothing, and would cost every file a column.
    let has_species = !species_names.is_empty() && species_names != ["A"];
    Frame {
        dim: domain.dim,
        lengths: Some(std::array::from_fn(|axis| if axis < domain.dim { domain.size[axis] } else { 0.0 })),
        periodic: Some(domain.periodic),
        time: Some(time),
        positions,
        velocities: Some(velocities),
        radii: Some(radii),
        masses: Some(masses),
        ids: Some(ids),
        species: has_species.then(|| Species { index, names: species_names.to_vec() }),
        images: Some(images),
        ..Frame::default()
    }
}
