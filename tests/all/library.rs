//! A run driven from Rust.

use crate::binary::Folder;
use warpball::{Collision, CollisionRule, Error, Run, Scenario};

/// Every third collision of a ball sends it straight back, so the result depends on the rule's memory.
struct Stubborn;

impl CollisionRule for Stubborn {
    fn collide(&self, collision: &mut Collision) {
        for ball in &mut collision.balls {
            ball.data += 1;
            if ball.data % 3 == 0 {
                ball.velocity = ball.velocity.map(|part| -part);
            }
        }
    }
}

fn scenario(text: &str) -> Scenario {
    Scenario::from_toml(text).unwrap()
}

#[test]
fn the_library_and_the_command_give_one_summary() {
    let mut run = Run::start(&scenario("balls = 100\ntime = 2")).unwrap();
    run.advance_to(0.123).unwrap();
    assert_eq!((run.time(), run.frame().time), (0.123, Some(0.123)));
    let summary = serde_json::to_value(run.finish().unwrap()).unwrap();
    let printed = Folder::new().json("run --balls 100 --time 2");
    assert_eq!(crate::binary::physics_of(&summary), crate::binary::physics_of(&printed));
}

#[test]
fn a_run_with_its_own_rule_resumes_only_with_the_rule() {
    let folder = Folder::new();
    let mut first = scenario("balls = 100\ntime = 2");
    first.set_collision_rule(Stubborn);
    let unbroken = Run::start(&first).unwrap().finish().unwrap();
    first.output.checkpoint = Some(folder.path("c"));
    let mut run = Run::start(&first).unwrap();
    run.advance_to(0.9).unwrap();
    assert!(!run.stop().unwrap().finished);

    folder.run("resume c").ends(2, &["collision rule"]);
    let mut changes = scenario("[engine]\nthreads = 2\nsectors = 2");
    changes.set_collision_rule(Stubborn);
    let resumed = Run::resume(folder.path("c"), &changes).unwrap().finish().unwrap();
    assert_eq!((resumed.digest, resumed.estimates), (unbroken.digest, unbroken.estimates));
}

#[test]
fn resuming_cannot_change_the_physics() {
    let folder = Folder::new();
    folder.json("run --balls 20 --time 1 --checkpoint c");
    let refusal = Run::resume(folder.path("c"), &scenario("restitution = 0.5")).unwrap_err();
    assert!(matches!(&refusal, Error::Input(message) if message.contains("`restitution`")), "{refusal}");
}
