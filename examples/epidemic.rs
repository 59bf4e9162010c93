//! An epidemic among towns, whose people are susceptible, infected or recovered. Its states are large, so the kernel copies
//! them only now and then.
//!
//!     cargo run --release --example epidemic -- --threads 2 --output cases.txt
//!
//! Anyone may meet anyone, so the share who are ever infected is that of Kermack and McKendrick, "A contribution to the
//! mathematical theory of epidemics".

mod ways;

use serde::{Deserialize, Serialize};
use warpball::warp::{Context, Model};
use ways::Dice;

#[derive(Debug)]
struct Epidemic {
    towns: u32,
    people_each: u32,
    /// The people whom one meets while infected, which lasts a mean time of 1.
    reproduction: f64,
}

#[derive(Clone, Serialize, Deserialize)]
struct Town {
    dice: Dice,
    /// When each person was infected.
    infected: Vec<Option<f32>>,
}

impl Model for Epidemic {
    type State = Town;
    /// A meeting of this person with someone infected.
    type Event = u32;

    fn entities(&self) -> u32 {
        self.towns
    }

    fn start(&self, context: &mut Context<u32>) -> Town {
        context.send(context.id(), 0.0, 0);
        Town { dice: Dice::new(context.id()), infected: vec![None; self.people_each as usize] }
    }

    fn handle(&self, town: &mut Town, &person: &u32, context: &mut Context<u32>) {
        let (now, id, dice) = (context.now(), context.id(), &mut town.dice);
        let infected @ None = &mut town.infected[person as usize] else { return };
        *infected = Some(now as f32);
        context.print(format_args!("{now} person {person} of town {id}"));
        let (recovery, mut delay) = (dice.wait(1.0), dice.wait(self.reproduction));
        while delay < recovery {
            context.send(dice.below(self.towns), delay, dice.below(self.people_each));
            delay += dice.wait(self.reproduction);
        }
    }
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let epidemic = Epidemic { towns: 128, people_each: 1000, reproduction: 2.0 };
    let Some(towns) = ways::run(&epidemic, 100.0)? else { return Ok(()) };
    let people = f64::from(epidemic.towns * epidemic.people_each);
    let share = towns.iter().flat_map(|town| town.infected.iter().flatten()).count() as f64 / people;
    let spared = 1.0 - 1.0 / f64::from(epidemic.people_each);
    let theory = (0..100).fold(1.0, |share, _| 1.0 - spared * libm::exp(-epidemic.reproduction * share));
    println!("infected {share:.4}; the final-size equation gives {theory:.4}");
    // The standard error is 0.92 over the root of the population.
    if (share - theory).abs() < 3.7 / people.sqrt() { Ok(()) } else { Err("that is too far apart".into()) }
}
