//! Measures the equation of state of hard spheres from Rust, then looks at one run's balls while it goes.
//!
//!     cargo run --release --example library

use warpball::{Run, Scenario};

fn main() -> warpball::Result<()> {
    // The fields are the keys of a scenario file, which `Scenario::from_file` reads.
    let mut scenario = Scenario::default();
    scenario.balls = Some(4000);
    scenario.warmup = Some(2.0);
    scenario.time = Some(12.0);

    println!("packing  Carnahan-Starling  measured Z");
    for packing in [0.1, 0.2, 0.3, 0.4] {
        scenario.density = Some(packing);
        let summary = Run::start(&scenario)?.finish()?;
        let theory = (1.0 + packing + packing.powi(2) - packing.powi(3)) / (1.0 - packing).powi(3);
        if let Some(measured) = summary.estimates.compressibility {
            println!("{packing:<8} {theory:<18.4} {measured}");
        }
    }

    let mut run = Run::start(&scenario)?;
    for time in [0.5, 1.0, 1.5] {
        run.advance_to(time)?;
        println!("at time {time} ball 0 is at {:.3?}", run.frame().positions[0]);
    }
    println!("\n{}", run.finish()?);
    Ok(())
}
