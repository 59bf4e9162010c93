//! A cage at a stop, in a file from which it goes on with the same bits: a magic line, a version, MessagePack, and the
//! CRC-32 of all that.

use super::Record;
use crate::bodies::{Body, Cage, Engine, Form, Solid, State};
use crate::files::{paths, replace};
use crate::{Error, Result};
use serde::{Deserialize, Serialize};
use std::io::Read;
use std::path::Path;
use std::sync::Arc;

const MAGIC: &[u8; 16] = b"WARPBALL-CAGE\r\n\x1a";
const VERSION: u32 = 1;

/// `R` is a `Record`, or for writing a reference to one.
#[derive(Serialize, Deserialize)]
struct Contents<R> {
    run: R,
    size: [f64; 3],
    tolerance: f64,
    leash: f64,
    /// Each with its mass.
    forms: Vec<(Form, f64)>,
    time: f64,
    bodies: Vec<Body>,
}

/// A pipe is not looked at, since that would use up its first bytes.
pub fn is_checkpoint(path: &Path) -> bool {
    let mut start = [0; MAGIC.len()];
    path.is_file()
        && std::fs::File::open(path).and_then(|mut file| file.read_exact(&mut start)).is_ok()
        && start == *MAGIC
}

/// Replaces the file at `path` only once the new one is whole. `record` is left as it was.
pub(super) fn write(path: &Path, record: &mut Record, engine: &Engine) -> Result<()> {
    let State { cage: Cage { size, tolerance, leash, solids }, time, bodies } = engine.state();
    let forms = solids.iter().map(|solid| (solid.form.clone(), solid.mass)).collect();
    let kept = (record.scenario.output.clone(), record.work);
    record.scenario.output.paths_mut().for_each(|file| *file = paths::seen_from(path, file));
    record.work.add(engine.work());
    let contents = Contents { run: &*record, size: size.into(), tolerance, leash, forms, time, bodies };
    let mut bytes = [&MAGIC[..], &VERSION.to_le_bytes()].concat();
    let encoded = rmp_serde::encode::write_named(&mut bytes, &contents);
    (record.scenario.output, record.work) = kept;
    encoded.map_err(|error| Error::write(path, std::io::Error::other(error)))?;
    bytes.extend(crc32fast::hash(&bytes).to_le_bytes());
    replace(path, |out| out.write_all(&bytes))
}

/// The paths of the record's outputs come back as they are seen from the working folder.
pub(super) fn read(path: &Path) -> Result<(Record, State)> {
    let refused = |why: &str| Error::Input(format!("cannot resume {}: {why}", path.display()));
    if !is_checkpoint(path) {
        return Err(refused("it is not a checkpoint of rigid bodies. Name another --checkpoint"));
    }
    let bytes = std::fs::read(path).map_err(|error| refused(&error.to_string()))?;
    let whole = bytes.split_last_chunk().filter(|(summed, sum)| crc32fast::hash(summed) == u32::from_le_bytes(**sum));
    let damaged = || refused("it is truncated or corrupt. Copy it again, or resume an earlier copy");
    let (version, body) =
        whole.and_then(|(summed, _)| summed.get(MAGIC.len()..)?.split_first_chunk()).ok_or_else(damaged)?;
    let contents =
        (u32::from_le_bytes(*version) <= VERSION).then(|| rmp_serde::from_slice::<Contents<Record>>(body).ok());
    let Contents { run: mut record, size, tolerance, leash, forms, time, bodies } = contents
        .flatten()
        .ok_or_else(|| refused("it holds what this warpball does not know. Use the newer one that wrote it"))?;
    let solids = forms.into_iter().map(|(form, mass)| Solid::new(form, mass).map(Arc::new));
    let cage = Cage { size: size.into(), tolerance, leash, solids: solids.collect::<Option<_>>().ok_or_else(damaged)? };
    let state = State { cage, time, bodies };
    if !is_sound(&record, &state) {
        return Err(damaged());
    }
    record.scenario.output.paths_mut().for_each(|file| *file = paths::beside(path, file));
    record.scenario.output.checkpoint = Some(path.to_owned());
    Ok((record, state))
}

/// What the engines take for granted. The checksum guards against accidents; this, against another program's mistakes.
fn is_sound(record: &Record, state: &State) -> bool {
    let Cage { size, tolerance, leash, solids } = &state.cage;
    let is_body = |body: &Body| {
        (body.kind as usize) < solids.len()
            && body.id < record.next_id
            && (0.0..=state.time).contains(&body.t0)
            && (body.x + body.v + body.momentum).is_finite()
            && body.orientation.is_normalized()
    };
    [size.x, size.y, size.z, *tolerance, *leash].iter().all(|length| length.is_normal() && *length > 0.0)
        && record.scenario.has_bodies()
        && record.names.len() == solids.len()
        && record.decided <= record.scenario.decision.len()
        && record.next_decision() > state.time
        && state.bodies.is_sorted_by(|a, b| a.id < b.id)
        && state.bodies.iter().all(is_body)
}
