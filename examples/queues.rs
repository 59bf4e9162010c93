//! A model of your own on the Time Warp kernel: customers who wander through a closed network of queues.
//!
//!     cargo run --release --example queues

use rand_xoshiro::SplitMix64;
use rand_xoshiro::rand_core::{Rng, SeedableRng};
use warpball::warp::{Context, KernelError, Model, Settings, simulate, simulate_serial};

struct Network {
    stations: u32,
    customers_each: u32,
}

/// The kernel keeps copies of this. The random stream is in it, and rolls back with it.
#[derive(Clone, PartialEq)]
struct Station {
    random: SplitMix64,
    customers: u32,
    served: u64,
}

#[derive(Clone)]
enum Event {
    Arrival,
    Departure,
}

impl Station {
    /// Begins a service, which takes an exponential time of mean 1.
    fn serve(&mut self, context: &mut Context<Event>) {
        let uniform = ((self.random.next_u64() >> 11) + 1) as f64 / (1_u64 << 53) as f64;
        context.send(context.id(), -libm::log(uniform), Event::Departure);
    }
}

impl Model for Network {
    type State = Station;
    type Event = Event;

    fn entities(&self) -> u32 {
        self.stations
    }

    fn start(&self, context: &mut Context<Event>) -> Station {
        for _ in 0..self.customers_each {
            context.send(context.id(), 0.0, Event::Arrival);
        }
        Station { random: SplitMix64::seed_from_u64(context.id().into()), customers: 0, served: 0 }
    }

    fn handle(&self, station: &mut Station, event: &Event, context: &mut Context<Event>) {
        let begin_service = match event {
            Event::Arrival => {
                station.customers += 1;
                station.customers == 1
            }
            Event::Departure => {
                (station.customers, station.served) = (station.customers - 1, station.served + 1);
                // The walk takes no time. With no lookahead, only an optimistic kernel can run this in parallel.
                let ahead = 1 + station.random.next_u32() % 16;
                context.send((context.id() + ahead) % self.stations, 0.0, Event::Arrival);
                station.customers > 0
            }
        };
        if begin_service {
            station.serve(context);
        }
    }
}

fn main() -> Result<(), KernelError> {
    let (network, until) = (Network { stations: 4096, customers_each: 1 }, 2000.0);
    let parallel = simulate(&network, until, Settings::default())?;
    assert!(parallel.states == simulate_serial(&network, until)?.states, "the two runs differ");

    let served: u64 = parallel.states.iter().map(|station| station.served).sum();
    let stations = f64::from(network.stations);
    let customers = stations * f64::from(network.customers_each);
    let theory = customers / (customers + stations - 1.0);
    println!("utilisation {:.4}; in the steady state {theory:.4}", served as f64 / (stations * until));
    if let Some(profile) = parallel.profile {
        println!("{} events kept and {} undone", profile.total.committed, profile.total.rolled_back);
    }
    Ok(())
}
