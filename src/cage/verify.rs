//! A serial engine and Time Warp side by side, compared event by event.

use super::{Record, files, open, options};
use crate::Result;
use crate::bodies::{Body, Engine, Event, Method, Options};
use crate::scenario::{BroadPhase, EngineName, Progress, Scenario};
use crate::warp::Profile;
use serde_json::{Value, json};
use std::time::{Duration, Instant};

/// It serialises to what `warpball verify --json` prints.
#[derive(serde::Serialize)]
pub struct Verdict {
    pub identical: bool,
    pub reference: &'static str,
    pub time: f64,
    /// Those that agree.
    pub events: u64,
    pub collisions: u64,
    pub wall_hits: u64,
    pub digest: Option<String>,
    pub warp: Option<Profile>,
    pub difference: Option<Value>,
}

/// The scenario's engine settings are those of Time Warp, but `--engine oracle` and `--broad-phase` pick the reference.
pub fn compare(given: &Scenario, notes: &mut Vec<String>, progress: Progress) -> Result<Verdict> {
    let (record, state) = open::first(given, notes, progress)?;
    let (reference, method) = match (given.engine.kind, given.engine.broad_phase) {
        (Some(EngineName::Oracle), _) => ("oracle", Method::Oracle),
        (_, Some(BroadPhase::Sweep)) => ("serial", Method::Sweep),
        _ => ("serial", Method::Serial),
    };
    let mut parallel = given.clone();
    (parallel.engine.kind, parallel.engine.broad_phase) = (Some(EngineName::Warp), None);
    let mut options = Options { records_events: true, ..options::options(&parallel, &state, notes)? };
    if options.method == Method::Warp([1; 3]) && given.engine.sectors.is_none() {
        // One sector is the serial engine again, which would prove nothing.
        (options.method, options.kernel.threads) = (Method::Warp([2; 3]), given.engine.threads.unwrap_or(2));
    }
    let engines = [Engine::new(&state, Options { method, ..options.clone() })?, Engine::new(&state, options)?];
    side_by_side(record, engines, reference, progress)
}

pub(super) fn side_by_side(
    mut record: Record,
    [mut serial, mut parallel]: [Engine; 2],
    reference: &'static str,
    progress: Progress,
) -> Result<Verdict> {
    let (end, mut events, mut difference) = (record.scenario.end_time(), 0, None);
    while serial.time() < end && difference.is_none() {
        progress("comparing", serial.time() / end)?;
        let truth =
            serial.advance(end.min(record.next_decision()), Some(Instant::now() + Duration::from_millis(100)))?;
        let found = parallel.advance(serial.time(), None)?;
        let agreed = truth.events.iter().zip(&found.events).take_while(|(a, b)| a == b).count();
        events += agreed as u64;
        (record.collisions, record.wall_hits) =
            (record.collisions + truth.collisions, record.wall_hits + truth.wall_hits);
        let next = [&truth, &found].map(|harvest| harvest.events.get(agreed).map(describe));
        let mut state = serial.state();
        let digests = [state.digest(), parallel.state().digest()].map(|digest| format!("{digest:016x}"));
        if next != [None, None] {
            difference = Some(json!({ "in": "event", "reference": next[0], "parallel": next[1] }));
        } else if digests[0] != digests[1] {
            difference = Some(json!({ "in": "digest", "reference": digests[0], "parallel": digests[1] }));
        } else if record.next_decision() <= state.time {
            record.make_due_decisions(&mut state, &mut Vec::new());
            serial.load(&state).and(parallel.load(&state))?;
        }
    }
    Ok(Verdict {
        identical: difference.is_none(),
        reference,
        time: serial.time(),
        events,
        collisions: record.collisions,
        wall_hits: record.wall_hits,
        digest: difference.is_none().then(|| format!("{:016x}", serial.state().digest())),
        warp: parallel.profile(),
        difference,
    })
}

fn describe(event: &Event) -> Value {
    let party = |body: Body| {
        let [position, velocity, momentum] = [body.x, body.v, body.momentum].map(|vector| vector.to_array());
        json!({ "id": body.id, "position": position, "velocity": velocity, "angular_momentum": momentum })
    };
    let bodies: Vec<_> = [Some(event.a), event.b].into_iter().flatten().map(party).collect();
    json!({ "time": event.key.time(), "kind": files::other_party(event).0, "bodies": bodies })
}

impl std::fmt::Display for Verdict {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let Verdict { reference, events, time, .. } = self;
        let Some(difference) = &self.difference else {
            writeln!(f, "identical: {reference} and Time Warp agree on all {events} events to time {time}")?;
            let sectors = self.warp.as_ref().map_or(1, |warp| warp.sectors);
            return writeln!(f, "sectors {sectors}\ndigest {}", self.digest.as_deref().unwrap_or_default());
        };
        let what = if difference["in"] == "event" { "The next is" } else { "The digests are" };
        writeln!(f, "DIFFERENT after {events} events that agree. {what}")?;
        writeln!(f, "{reference}: {}\nparallel: {}", difference["reference"], difference["parallel"])
    }
}
