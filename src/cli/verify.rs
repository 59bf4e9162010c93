//! `warpball verify`.

use super::flags::{PrintFlags, ScenarioFlags};
use super::progress::Console;
use super::{Status, print};
use crate::Result;
use crate::digits::figure;
use crate::run::verify::{Comparison, Difference};
use crate::scenario::{EngineName, Output};
use crate::state::{Event, EventKind, Party};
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
    let scenario = args.scenario.scenario(Output::default())?;
    let reference = if scenario.engine.kind == Some(EngineName::Oracle) { "oracle" } else { "serial" };
    let (mut console, mut notes) = (Console::new(args.print.quiet), Vec::new());
    let mut comparison = Comparison::start(&scenario, &mut notes, &mut |stage, share| {
        console.progress(stage, share, || stage.to_owned());
        Ok(())
    })?;
    console.notes(notes);
    while comparison.step()? {
        console.notes(comparison.take_notes());
        let share = comparison.time() / comparison.scenario.time();
        console.progress("comparing", share, || format!("{} events agree", comparison.agreed));
    }
    console.notes(comparison.take_notes());
    console.clear();
    let (status, text) = verdict(&comparison, reference, args.print.json)?;
    print::result(&text).map(|()| status)
}

type Nouns = [&'static str; 2];
const BALLS: Nouns = ["ball", "balls"];
const BODIES: Nouns = ["body", "bodies"];

fn verdict(comparison: &Comparison, reference: &str, as_json: bool) -> Result<(Status, String)> {
    let status = if comparison.difference.is_none() { Status::Done } else { Status::Failed };
    let digest = comparison.digest.map(|digest| format!("{digest:016x}"));
    let (agreed, nouns) = (comparison.agreed, if comparison.scenario.has_bodies() { BODIES } else { BALLS });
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
            "warp": comparison.profile(),
            "difference": comparison.difference.as_ref().map(|difference| difference_json(difference, nouns)),
        });
        return Ok((status, print::json(&object)?));
    }
    let sectors = comparison.profile().map_or(1, |warp| warp.sectors);
    let text = match &comparison.difference {
        None => format!(
            "identical: {reference} and Time Warp agree on all {agreed} events to time {}\nsectors {sectors}\ndigest {}\n",
            figure(comparison.time()),
            digest.unwrap_or_default()
        ),
        Some(Difference::Event(pair)) => format!(
            "DIFFERENT after {agreed} events that agree. The next is\n{reference}: {}parallel: {}",
            describe(pair[0].as_ref(), nouns),
            describe(pair[1].as_ref(), nouns)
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

fn describe(event: Option<&Event>, [one, many]: Nouns) -> String {
    let Some(event) = event else { return "no further event\n".into() };
    let what = match event.kind() {
        EventKind::Collision => format!("{many} {} and {} collide", event.a.id, event.key.high()),
        EventKind::Wall(wall) => format!("{one} {} hits wall {wall}", event.a.id),
        EventKind::Obstacle(obstacle) => format!("{one} {} hits obstacle {obstacle}", event.a.id),
        EventKind::Thermostat => format!("{one} {} meets the thermostat", event.a.id),
    };
    let outcome =
        |Party { id, position, velocity }| format!("  {one} {id} leaves {position:?} with velocity {velocity:?}\n");
    let outcomes: String = [Some(event.a), event.b].into_iter().flatten().map(outcome).collect();
    format!("at time {:?}, in sector {}, {what}\n{outcomes}", event.time, event.sector)
}

fn difference_json(difference: &Difference, [one, many]: Nouns) -> Value {
    let party = |Party { id, position, velocity }| json!({ "id": id, "position": position, "velocity": velocity });
    let event = |event: Event| {
        let parties: Vec<_> = [Some(event.a), event.b].into_iter().flatten().map(party).collect();
        json!({ "time": event.time, "kind": event.kind_name(one), "sector": event.sector, many: parties })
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
        let (comparison, truth) = crate::run::verify::tests::with_fault();
        let first = truth.iter().find(|event| event.a.id == 40).unwrap();
        let (status, text) = verdict(&comparison, "serial", false).unwrap();
        assert_eq!(status, Status::Failed);
        assert_eq!(text.matches(&format!("at time {:?}, in sector ", first.time)).count(), 2, "{text}");
        assert_eq!(text.matches(&format!("balls 40 and {} collide", first.key.high())).count(), 2, "{text}");
        assert_eq!(text.matches("ball 40 leaves").count(), 2, "{text}");
        assert_eq!(text.matches(&format!("with velocity {:?}", first.a.velocity)).count(), 1, "{text}");

        let object: Value = serde_json::from_str(&verdict(&comparison, "serial", true).unwrap().1).unwrap();
        assert_eq!((&object["identical"], &object["digest"]), (&json!(false), &Value::Null));
        assert_eq!(object["difference"]["parallel"]["time"], first.time);
    }
}
