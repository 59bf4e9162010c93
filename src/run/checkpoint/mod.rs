//! A run at a stop, in a file from which it goes on with the same bits.
//!
//! The header has the system's state, less any balls, and under `run` the run's record together with the system's own
//! books. The file says nothing of ranks. The balls of all of them stream through the root, in id order, both ways.

mod container;

pub use container::Refusal;

use super::record::Record;
use crate::files::{paths, replace};
use crate::physics::Ball;
use crate::ranks::{World, pack, unpack};
use crate::state::InOrder;
use crate::{Error, Result};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use std::fs::File;
use std::io::Read;
use std::path::Path;

/// What a checkpoint holds, with this rank's part of the balls.
pub struct Stored {
    header: Vec<u8>,
    pub balls: Vec<Ball>,
}

/// Replaces the file at `path` only once the new one is whole.
pub fn write(
    path: &Path,
    record: &Record,
    head: &impl Serialize,
    books: &impl Serialize,
    balls: Option<&mut InOrder>,
) -> Result<()> {
    #[derive(Serialize)]
    struct Both<A, B> {
        #[serde(flatten)]
        first: A,
        #[serde(flatten)]
        second: B,
    }
    #[derive(Serialize)]
    struct Rest<R> {
        /// The version of the program, for people.
        writer: &'static str,
        run: R,
    }
    let rest = Rest { writer: env!("CARGO_PKG_VERSION"), run: Both { first: record, second: books } };
    let header = rmp_serde::to_vec_named(&Both { first: head, second: rest });
    let header = header.map_err(|error| Error::write(path, std::io::Error::other(error)))?;
    replace(path, |out| container::write(out, &header, balls))
}

/// The paths of the record's outputs come back as they are seen from the working folder.
pub fn read(world: World, path: &Path) -> Result<(Record, Stored), Refusal> {
    let (header, mut balls) = if world.is_root() { deal(world, path)? } else { Default::default() };
    while let Some(parcel) = (!world.is_root()).then(|| world.receive(0)).filter(|parcel| !parcel.is_empty()) {
        balls.extend(unpack::<Ball>(&parcel));
    }
    let stored = Stored { header: world.broadcast(|| header), balls };
    let mut record: Record = stored.run()?;
    if !(record.time.is_finite() && record.time >= 0.0) {
        return Err(Refusal::impossible());
    }
    record.scenario.output.paths_mut().for_each(|file| *file = paths::beside(path, file));
    record.scenario.output.checkpoint = Some(path.to_owned());
    Ok((record, stored))
}

impl Stored {
    /// The `head` and the `books` that were written.
    pub fn parts<H: DeserializeOwned, B: DeserializeOwned>(&self) -> Result<(H, B), Refusal> {
        Ok((self.decode()?, self.run()?))
    }

    fn run<R: DeserializeOwned>(&self) -> Result<R, Refusal> {
        #[derive(Deserialize)]
        struct Header<R> {
            run: R,
        }
        self.decode().map(|Header { run }| run)
    }

    /// Each reader takes the keys that it knows, and skips the rest.
    fn decode<T: DeserializeOwned>(&self) -> Result<T, Refusal> {
        rmp_serde::from_slice(&self.header).map_err(|error| Refusal::Unknown(error.to_string()))
    }
}

/// A pipe is not looked at, since that would use up its first bytes.
pub fn is_checkpoint(path: &Path) -> bool {
    magic(path).is_some_and(|start| [container::MAGIC, container::CAGE_MAGIC].contains(&start))
}

fn magic(path: &Path) -> Option<[u8; 16]> {
    let mut start = [0; 16];
    (path.is_file() && File::open(path).and_then(|mut file| file.read_exact(&mut start)).is_ok()).then_some(start)
}

/// Gives the header, and the root's balls. Every other rank is sent an equal stretch of them, and then an empty parcel.
fn deal(world: World, path: &Path) -> Result<(Vec<u8>, Vec<Ball>), Refusal> {
    const PARCEL: usize = 1 << 13;
    let metadata = path.metadata()?;
    if !metadata.is_file() {
        return Err(Refusal::Foreign);
    }
    let (mut own, mut parcel, mut last_id, mut in_order) = (Vec::new(), Vec::new(), None, true);
    let take = |ball: Ball, index: usize, count| {
        in_order &= last_id.replace(ball.id) < Some(ball.id);
        let [rank, next] = [index, index + 1].map(|index| world.holder_of(index as u64, count as u64));
        if rank == 0 { &mut own } else { &mut parcel }.push(ball);
        if rank > 0 && (next != rank || parcel.len() == PARCEL) {
            world.send(rank, pack(&std::mem::take(&mut parcel)));
            world.flush();
        }
    };
    let header = match magic(path) {
        Some(container::CAGE_MAGIC) => container::read_cage(&std::fs::read(path)?)?,
        _ => container::read(&mut File::open(path)?, metadata.len(), take)?,
    };
    (1..world.size()).for_each(|rank| world.send(rank, Vec::new()));
    if in_order { Ok((header, own)) } else { Err(Refusal::impossible()) }
}

impl Refusal {
    pub fn impossible() -> Refusal {
        Refusal::Corrupt("it holds no possible state".into())
    }

    pub fn explain(self, path: &Path) -> Error {
        const COPY: &str = "Copy it again from where it was written, or resume an earlier copy";
        let (name, ours) = (path.display(), container::VERSION);
        Error::file(match self {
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
        })
    }
}
