//! An operator's scripted decisions.

use super::{assert_says, distance, least_gap, on_every_engine, refusal, scenario};
use crate::binary::{Folder, physics_of};
use warpball::Run;

const SCRIPT: &str = "
    [[decision]]; time = 0.5; action = 'remove'; ball = 199
    [[decision]]; time = 0.5; action = 'add'; count = 30; position = [4, 4]; velocity = [1, 0]
    [[decision]]; time = 0; action = 'kick'; position = [9, 9]; within = 3; velocity = [0, 5]
    [[decision]]; time = 1.25; action = 'add'; radius = 1.4; mass = 9
    [[decision]]; time = 1.5; action = 'remove'; ball = 230
    [[decision]]; time = 1.75; action = 'add'";

#[test]
fn decisions_give_one_digest_no_overlap_and_no_id_twice() {
    for laws in ["", "gravity = 1", "boundary = 'wall'; thermostat.every = 0.25", "measure.quantities = ['all']"] {
        let (frame, summary) =
            on_every_engine(&scenario(&format!("balls = 200; box = [40, 40]; time = 3; {laws}{SCRIPT}")));
        let ids: Vec<u32> = (0..199).chain(200..230).chain([231]).collect();
        assert_eq!((frame.ids.as_ref(), summary.balls), (Some(&ids), 230));
        assert!(least_gap(&frame) > -1e-9);
        assert!(laws.contains("thermostat") || summary.energy_drift.unwrap().abs() < 1e-9);
    }
}

#[test]
fn added_balls_keep_out_of_solids_and_inside_containers() {
    let folder = Folder::new();
    let corners = "v 2 2 -1\nv 8 2 -1\nv 2 8 -1\nv 2 2 5\n";
    folder.write("wedge.obj", format!("{corners}f 1 3 2\nf 1 2 4\nf 2 3 4\nf 3 1 4\n"));
    for (dim, inside) in [(2, false), (2, true), (3, false), (3, true)] {
        let (frame, _) = on_every_engine(&scenario(&format!(
            "balls = 1; dim = {dim}; radius = 0.1; speed = 0; box = 10; boundary = 'wall'; time = 1
             [[obstacle]]; file = {:?}; inside = {inside}; translation = {:?}
             [[decision]]; time = 0.5; action = 'add'; count = 20; position = {:?}",
            folder.path("wedge.obj"),
            &[0, 0, 0][..dim],
            &[3, 3, 1][..dim]
        )));
        // Disks meet the cut half way up, at z = 2.
        let slant = if dim == 2 { 7.0 } else { 9.0 };
        let depth = |[x, y, z]: [f64; 3]| (x - 2.0).min(y - 2.0).min((slant - x - y - z) / (dim as f64).sqrt());
        assert_eq!(frame.count(), 21);
        assert!(frame.positions.iter().all(|&at| if inside { depth(at) > 0.1 } else { depth(at) < 0.0 }), "{frame:?}");
    }
}

#[test]
fn a_kick_and_an_added_ball_fly_as_they_were_told() {
    let (frame, _) = on_every_engine(&scenario(
        "balls = 1; box = 1000; speed = 0; time = 3
         [[decision]]; time = 1; action = 'kick'; position = [0, 0, 0]; velocity = [0, 2, 0]
         [[decision]]; time = 2; action = 'add'; position = [5, 5, 5]; velocity = [1, 0, -2]",
    ));
    assert_eq!(frame.velocities.as_ref().unwrap(), &[[0.0, 2.0, 0.0], [1.0, 0.0, -2.0]]);
    assert!(distance(&frame, frame.positions[1], [6.0, 5.0, 3.0]) < 1e-12);
}

#[test]
fn means_are_those_of_the_balls_that_the_last_decision_left() {
    let keys = "balls = 400; density = 0.2; time = 4
        [[decision]]; time = 1; action = 'kick'; ball = 0; velocity = [30, 0, 0]
        [[decision]]; time = 2; action = 'remove'; position = [5, 5, 5]; within = 4";
    let summary = Run::start(&scenario(keys)).unwrap().finish().unwrap();
    let (mean, last) = (summary.estimates.mean_temperature.unwrap().value, summary.temperature.unwrap());
    assert!(summary.balls < 350 && last > 1.2 && (mean / last - 1.0).abs() < 1e-9, "{summary}");
    assert_says(&summary.warnings.join(" "), &["decision", "time 2"]);
}

#[test]
fn what_cannot_be_done_is_a_note_and_the_box_may_be_emptied() {
    let keys = "balls = 108; density = 0.6; time = 1; measure.quantities = ['all']
        [[decision]]; time = 0.1; action = 'add'
        [[decision]]; time = 0.2; action = 'kick'; ball = 500; velocity = [1, 0, 0]
        [[decision]]; time = 0.3; action = 'remove'; position = [1, 1, 1]; within = 100";
    let (frame, summary) = on_every_engine(&scenario(keys));
    assert_eq!(frame.count(), 0);
    assert_says(&summary.notes.join(" "), &["room for 0 of its 1", "no ball 500"]);
}

#[test]
fn a_decision_that_makes_no_sense_is_refused_by_its_key() {
    for (keys, words) in [
        ("action = 'add'", "needs a `time`"),
        ("time = -1; action = 'add'", "decision.0.time"),
        ("time = 1; action = 'kick'; ball = 1", "`velocity`"),
        ("time = 1; action = 'remove'", "which balls"),
        ("time = 1; action = 'add'; ball = 3", "decision.0.ball"),
        ("time = 1; action = 'add'; position = [1, 1]", "3 dimensions"),
        ("time = 1; action = 'add'; position = [1, 1, 99]", "outside the box"),
        ("time = 1; action = 'add'; velocity = [1, 1, nan]", "decision.0.velocity"),
        ("time = 1; action = 'add'; radius = 50", "decision.0.radius"),
        ("time = 1; action = 'add'; species = 'Q'", "only A"),
        ("time = 1; action = 'add'; mass = 2", "equal masses"),
    ] {
        assert_says(&refusal(&scenario(&format!("balls = 50; collision = 'swap'; [[decision]]; {keys}"))), &[words]);
    }
}

#[test]
fn a_changing_count_survives_checkpoints_trajectories_logs_and_verify() {
    let folder = Folder::new();
    folder.write("s.toml", format!("balls = 200; box = [40, 40]; time = 3{SCRIPT}").replace(';', "\n"));
    for end in ["gsd", "xyz", "dump"] {
        let files = |name: &str| format!("--trajectory {name}.{end} --every 1 --log {name}.csv --force");
        let whole = folder.json(&format!("run s.toml {}", files("whole")));
        folder.json(&format!("run s.toml --time 1.6 --checkpoint c.ckpt {}", files("parts")));
        assert_eq!(physics_of(&folder.json("resume c.ckpt --time 3")), physics_of(&whole));
        assert_eq!(folder.bytes("whole.csv"), folder.bytes("parts.csv"));
        let path = folder.path(&format!("parts.{end}"));
        let frames = warpball::formats::read_all(&path, None).unwrap().map(Result::unwrap);
        let last_ids: Vec<_> = frames.map(|frame| (frame.count(), frame.id(frame.count() - 1))).collect();
        assert_eq!(last_ids, [(200, 199), (229, 229), (230, 231), (230, 231)]);
    }
    assert_eq!(folder.json("verify s.toml")["digest"], folder.json("run s.toml --cells 16")["digest"]);
}
