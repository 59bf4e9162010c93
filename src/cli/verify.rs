//! `warpball verify`.

use super::flags::{PrintFlags, ScenarioFlags};
use super::progress::Console;
use super::{Status, print};
use crate::Result;
use crate::physics::Kind;
use crate::run::figure;
use crate::run::verify::{Comparison, Difference};
use crate::scenario::{self, EngineName, Output};
use crate::state::{Event, Party};
use serde_json::{Value, json};

#[derive(clap::Args)]
#[command(allow_negative_numbers = true, args_override_self = true, after_help = super::STATUSES, before_help = "Examples:
  warpball verify --balls 2000 --threads 4 --sectors 16
  warpball verify start.csv --time 5 --engine oracle    (all pairs as the reference)")]
pub struct Args {
    #[command(flatten)]
    scenario: ScenarioFlags,
    #[command(flatten)]
    print: PrintFlags,
}

pub fn verify(args: Args) -> Result<Status> {
    let mut scenario = args.scenario.scenario(Output::default())?;
    scenario.output = Output::default();
    if scenario.has_bodies() {
        return super::bodies::verify(args.print, &scenario);
    }
    if scenario.engine.kind == Some(EngineName::Stepped) {
        let why = "--engine stepped is inexact, so it would differ at the first event: verify an exact engine";
        return Err(crate::Error::Input(why.into()));
    }
    let reference = if scenario.engine.kind == Some(EngineName::Oracle) { "oracle" } else { "serial" };
    let mut console = Console::new(args.print.quiet);
    let mut prepared = scenario::prepare(&scenario, &mut |stage, share| {
        console.progress(stage, share, || stage.to_owned());
        Ok(())
    })?;
    console.notes(std::mem::take(&mut prepared.notes));

    let mut comparison = Comparison::start(prepared)?;
    while comparison.step()? {
        console.notes(comparison.parallel().take_notes());
        let share = comparison.time() / comparison.end;
        console.progress("comparing", share, || format!("{} events agree", comparison.agreed));
    }
    console.notes(comparison.parallel().take_notes());
    console.clear();
    let (status, text) = verdict(&mut comparison, reference, args.print.json)?;
    print::result(&text).map(|()| status)
}

fn verdict(comparison: &mut Comparison, reference: &str, as_json: bool) -> Result<(Status, String)> {
    let status = if comparison.difference.is_none() { Status::Done } else { Status::Failed };
    let digest = comparison.digest.map(|digest| format!("{digest:016x}"));
    let agreed = comparison.agreed;
    if as_json {
        let object = json!({
            "identical": status == Status::Done,
            "reference": reference,
            "time": comparison.time(),
            "events": agreed,
            "collisions": comparison.tally().collisions,
            "wall_hits": comparison.tally().wall_hits,
            "obstacle_hits": comparison.tally().obstacle_hits,
            "digest": digest,
            "warp": comparison.parallel().profile(),
            "difference": comparison.difference.as_ref().map(difference_json),
        });
        return Ok((status, print::json(&object)?));
    }
    let sectors = comparison.parallel().profile().map_or(1, |warp| warp.sectors);
    let text = match &comparison.difference {
        None => format!(
            "identical: {reference} and Time Warp agree on all {agreed} events to time {}\nsectors {sectors}\ndigest {}\n",
            figure(comparison.end),
            digest.unwrap_or_default()
        ),
        Some(Difference::Event(pair)) => format!(
            "DIFFERENT after {agreed} events that agree. The next is\n{reference}: {}parallel: {}",
            describe(pair[0].as_ref()),
            describe(pair[1].as_ref())
        ),
        Some(Difference::Digests([a, b])) => format!(
            "DIFFERENT: all {agreed} events agree, but the digest is {a:016x} in {reference} and {b:016x} in parallel\n"
        ),
        Some(Difference::Tallies) => {
            format!("DIFFERENT: all {agreed} events and the digests agree, but not the sums that give the pressure\n")
        }
    };
    Ok((status, text))
}

fn describe(event: Option<&Event>) -> String {
    let Some(event) = event else { return "no further event\n".into() };
    let what = match event.key.kind() {
        Kind::Collision => format!("balls {} and {} collide", event.a.id, event.key.high()),
        Kind::Wall(wall) => format!("ball {} hits wall {}", event.a.id, wall.index()),
        Kind::Obstacle(obstacle) => format!("ball {} hits obstacle {obstacle}", event.a.id),
        _ => format!("ball {} meets the thermostat", event.a.id),
    };
    let outcome = |Party { id, x, v }| format!("  ball {id} leaves {x:?} with velocity {v:?}\n");
    let outcomes: String = [Some(event.a), event.b].into_iter().flatten().map(outcome).collect();
    format!("at time {:?}, in sector {}, {what}\n{outcomes}", event.time, event.sector)
}

fn difference_json(difference: &Difference) -> Value {
    let party = |Party { id, x, v }| json!({ "id": id, "position": x, "velocity": v });
    let event = |event: Event| {
        let balls: Vec<_> = [Some(event.a), event.b].into_iter().flatten().map(party).collect();
        json!({ "time": event.time, "kind": event.kind_name(), "sector": event.sector, "balls": balls })
    };
    match difference {
        Difference::Event(pair) => {
            json!({ "in": "event", "reference": pair[0].map(event), "parallel": pair[1].map(event) })
        }
        Difference::Digests([a, b]) => {
            json!({ "in": "digest", "reference": format!("{a:016x}"), "parallel": format!("{b:016x}") })
        }
        Difference::Tallies => json!({ "in": "sums" }),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_difference_fails_and_names_the_time_the_balls_the_sector_and_both_outcomes() {
        let (mut comparison, truth) = crate::run::verify::tests::with_fault();
        let first = truth.iter().find(|event| event.a.id == 40).unwrap();
        let (status, text) = verdict(&mut comparison, "serial", false).unwrap();
        assert_eq!(status, Status::Failed);
        assert_eq!(text.matches(&format!("at time {:?}, in sector ", first.time)).count(), 2, "{text}");
        assert_eq!(text.matches(&format!("balls 40 and {} collide", first.key.high())).count(), 2, "{text}");
        assert_eq!(text.matches("ball 40 leaves").count(), 2, "{text}");
        assert_eq!(text.matches(&format!("with velocity {:?}", first.a.v)).count(), 1, "{text}");

        let object: Value = serde_json::from_str(&verdict(&mut comparison, "serial", true).unwrap().1).unwrap();
        assert_eq!((&object["identical"], &object["digest"]), (&json!(false), &Value::Null));
        assert_eq!(object["difference"]["parallel"]["time"], first.time);
    }
}
