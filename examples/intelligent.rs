//! A collision rule of one's own, run in parallel: the "intelligent" objects that Paulo and Malone propose.
//!
//! Each disk is an aircraft with its zone of separation. When two zones touch, both turn away at unchanged speed, and
//! they pass on a message that one of them began with.
//!
//!     cargo run --release --example intelligent

use warpball::{Collision, CollisionRule, Run, Scenario, Summary};

const INFORMED: u32 = 1;

struct Aircraft;

impl CollisionRule for Aircraft {
    fn collide(&self, collision: &mut Collision) {
        let informed = collision.balls.iter().any(|ball| ball.id == 0 || ball.data == INFORMED);
        let [x, y, _] = collision.normal;
        for (ball, side) in collision.balls.iter_mut().zip([1.0, -1.0]) {
            if informed {
                ball.data = INFORMED;
            }
            // Away from the other and somewhat to the right. Those that have the message slow down.
            let right = collision.random.uniform();
            let speed = side * if informed { 0.5 } else { 1.0 } / (1.0 + right * right).sqrt();
            ball.velocity = [speed * (x + right * y), speed * (y - right * x), 0.0];
        }
    }
}

fn fly(engine: &str) -> warpball::Result<Summary> {
    let mut scenario = Scenario::from_toml("dim = 2\nballs = 20000\ndensity = 0.2\nspeed = 1\ntime = 100")?;
    scenario.set("engine", engine)?;
    scenario.set_collision_rule(Aircraft);
    let mut run = Run::start(&scenario)?;
    run.advance_to(run.end_time())?;
    let velocities = run.frame().velocities.unwrap_or_default();
    let slowed = velocities.iter().filter(|v| v[0].hypot(v[1]) < 0.75).count();
    let summary = run.finish()?;
    println!("{engine:<6} {} encounters, {slowed} aircraft informed, digest {}", summary.collisions, summary.digest);
    Ok(summary)
}

fn main() -> warpball::Result<()> {
    assert_eq!(fly("serial")?.digest, fly("warp")?.digest, "a pure rule gives one trajectory on any engine");
    Ok(())
}
