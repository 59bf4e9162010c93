//! A run at a stop, in a file from which it goes on with the same bits.
//!
//! The file says nothing of ranks. The balls of all of them stream through the root, in id order, both ways.

mod container;

use super::record::Record;
use crate::files::{paths, replace};
use crate::physics::{Ball, Dynamics, Rule};
use crate::state::{Balls, InOrder, State};
use crate::world::{World, pack, unpack};
use crate::{Error, Result};
use container::Refusal;
use serde::{Deserialize, Serialize};
use std::fs::File;
use std::io::Read;
use std::path::Path;

/// Everything but the balls. `R` is a `Record`, or for writing a reference to one.
#[derive(Serialize, Deserialize)]
struct Header<R> {
    /// The version of the program, for messages.
    writer: String,
    dynamics: Dynamics,
    origin: f64,
    clock: f64,
    period: f64,
    run: R,
}

/// Replaces the file at `path` only once the new one is whole. `record` is left as it was.
pub fn write(path: &Path, record: &mut Record, state: &State) -> Result<()> {
    state.in_order(|balls| write_at_root(path, record, state, balls))
}

fn write_at_root(path: &Path, record: &mut Record, state: &State, balls: &mut InOrder) -> Result<()> {
    let State { dynamics, origin, clock, period, .. } = state;
    let mut dynamics = dynamics.clone();
    if let Rule::Custom(_) = dynamics.rule {
        // Code cannot be stored. The scenario says that a rule must be given again.
        dynamics.rule = Rule::Elastic;
    }
    let output = record.scenario.output.clone();
    record.scenario.output.paths_mut().for_each(|file| *file = paths::seen_from(path, file));
    let writer = env!("CARGO_PKG_VERSION").to_owned();
    let header = Header { writer, dynamics, origin: *origin, clock: *clock, period: *period, run: &*record };
    let header = rmp_serde::to_vec_named(&header);
    record.scenario.output = output;
    let header = header.map_err(|error| Error::write(path, std::io::Error::other(error)))?;
    replace(path, |out| container::write(out, &header, balls))
}

/// The paths of the record's outputs come back as they are seen from the working folder.
pub fn read(world: World, path: &Path) -> Result<(Record, State)> {
    let (mut record, state) = parse(world, path).map_err(|refusal| Error::Input(explain(path, refusal)))?;
    record.scenario.output.paths_mut().for_each(|file| *file = paths::beside(path, file));
    record.scenario.output.checkpoint = Some(path.to_owned());
    Ok((record, state))
}

/// A pipe is not looked at, since that would use up its first bytes.
pub fn is_checkpoint(path: &Path) -> bool {
    let mut start = [0; container::MAGIC.len()];
    path.is_file()
        && File::open(path).and_then(|mut file| file.read_exact(&mut start)).is_ok()
        && start == container::MAGIC
}

/// Gives the header, and the root's balls. Every other rank is sent an equal stretch of them, and then an empty parcel.
fn deal(world: World, path: &Path) -> Result<(Vec<u8>, Vec<Ball>), Refusal> {
    const PARCEL: usize = 1 << 13;
    let metadata = path.metadata()?;
    if !metadata.is_file() {
        return Err(Refusal::Foreign);
    }
    let (mut own, mut parcel, mut last_id, mut in_order) = (Vec::new(), Vec::new(), None, true);
    let header = container::read(&mut File::open(path)?, metadata.len(), |ball, index, count| {
        in_order &= last_id.replace(ball.id) < Some(ball.id);
        let [rank, next] = [index, index + 1].map(|index| world.holder_of(index as u64, count as u64));
        if rank == 0 { &mut own } else { &mut parcel }.push(ball);
        if rank > 0 && (next != rank || parcel.len() == PARCEL) {
            world.send(rank, pack(&std::mem::take(&mut parcel)));
            world.flush();
        }
    })?;
    (1..world.size()).for_each(|rank| world.send(rank, Vec::new()));
    if in_order { Ok((header, own)) } else { Err(Refusal::Corrupt(IMPOSSIBLE.into())) }
}

const IMPOSSIBLE: &str = "it holds no possible state";

fn parse(world: World, path: &Path) -> Result<(Record, State), Refusal> {
    let (header, mut balls) = if world.is_root() { deal(world, path)? } else { Default::default() };
    while let Some(parcel) = (!world.is_root()).then(|| world.receive(0)).filter(|parcel| !parcel.is_empty()) {
        balls.extend(unpack::<Ball>(&parcel));
    }
    let header = world.broadcast(|| header);
    let header: Header<Record> = rmp_serde::from_slice(&header).map_err(|error| Refusal::Unknown(error.to_string()))?;
    let Header { dynamics, origin, clock, period, mut run, .. } = header;
    let state = State { dynamics, origin, clock, period, balls, world };
    if state.count() != run.balls || !is_sound(&run, &state) {
        return Err(Refusal::Corrupt(IMPOSSIBLE.into()));
    }
    run.measurements.upgrade(run.scenario.warmup.is_none(), &state);
    Ok((run, state))
}

/// What the engines take for granted. The checksum guards against accidents; this, against another program's mistakes.
fn is_sound(record: &Record, state: &State) -> bool {
    let domain = &state.dynamics.domain;
    let mut times = [state.origin, state.clock, record.time].into_iter();
    let is_ball = |ball: &Ball| {
        [ball.t0, ball.radius, ball.mass].iter().all(|x| x.is_finite() && *x >= 0.0)
            && ball.x.iter().chain(&ball.v).all(|x| x.is_finite())
            && ball.id < crate::physics::MAX_BALLS
            && usize::from(ball.species) < record.species.len()
    };
    (2..=3).contains(&domain.dim)
        && domain.size.iter().all(|side| side.is_finite() && *side > 0.0)
        && times.all(|time| time.is_finite() && time >= 0.0)
        && state.period > 0.0
        && state.dynamics.obstacles.iter().all(|all| all.surfaces.is_sound(all.restitution.len()))
        && state.balls.iter().all(is_ball)
}

fn explain(path: &Path, refusal: Refusal) -> String {
    const COPY: &str = "Copy it again from where it was written, or resume an earlier copy";
    let (name, ours) = (path.display(), container::VERSION);
    match refusal {
        Refusal::Foreign => {
            format!("{name} is not a warpball checkpoint. To start from a state file, give it to `warpball run`")
        }
        Refusal::Newer(version) => format!(
            "{name} is a checkpoint of format {version}, newer than the format {ours} that this warpball reads. \
             Resume it with a newer warpball"
        ),
        Refusal::Unknown(why) => format!(
            "the checkpoint {name} is whole, but holds what this warpball does not know ({why}). \
             Resume it with the newer warpball that wrote it"
        ),
        Refusal::Truncated { bytes } => {
            format!("the checkpoint {name} is truncated: it ends after {bytes} bytes. {COPY}")
        }
        Refusal::Corrupt(why) => format!("the checkpoint {name} is corrupt: {why}. {COPY}"),
        Refusal::Unreadable(error) => format!("cannot read the checkpoint {name}: {error}"),
    }
}
