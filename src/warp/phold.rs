//! PHOLD (Fujimoto, "Performance of Time Warp under synthetic workloads"), the standard benchmark of such kernels:
//! a fixed population of events hops among entities and does next to no work.

use super::{Context, Model};
use rand_xoshiro::SplitMix64;
use rand_xoshiro::rand_core::{Rng, SeedableRng};

/// The parameters of the model.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Phold {
    pub entities: u32,
    /// Events that each entity starts with.
    pub population: u32,
    /// The share of events sent to a random entity rather than to the sender.
    pub remote: f64,
    /// A delay is `lookahead` plus an exponential with this mean.
    pub mean: f64,
    pub lookahead: f64,
    pub seed: u64,
}

#[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
pub(crate) struct Hopper {
    random: SplitMix64,
    /// A hash of the times of its events, in the order handled.
    history: u64,
}

pub(super) fn hash(value: u64) -> u64 {
    SplitMix64::seed_from_u64(value).next_u64()
}

impl Hopper {
    /// In (0, 1].
    fn uniform(&mut self) -> f64 {
        ((self.random.next_u64() >> 11) + 1) as f64 / (1_u64 << 53) as f64
    }
}

impl Phold {
    /// Changes if any entity handles any event at another time or in another order.
    pub fn checksum(states: &[Hopper]) -> u64 {
        states.iter().fold(0, |sum, state| hash(sum ^ state.history))
    }

    #[inline(always)]
    fn delay(&self, state: &mut Hopper) -> f64 {
        self.lookahead - self.mean * libm::log(state.uniform())
    }
}

impl Model for Phold {
    type State = Hopper;
    type Event = ();

    fn entities(&self) -> u32 {
        self.entities
    }

    fn start(&self, context: &mut Context<()>) -> Hopper {
        let random = SplitMix64::seed_from_u64(hash(hash(self.seed) ^ u64::from(context.id())));
        let mut state = Hopper { random, history: 0 };
        for _ in 0..self.population {
            context.send(context.id(), self.delay(&mut state), ());
        }
        state
    }

    #[inline]
    fn handle(&self, state: &mut Hopper, (): &(), context: &mut Context<()>) {
        state.history = hash(state.history ^ context.now().to_bits());
        let anyone = (((state.random.next_u64() >> 32) * u64::from(self.entities)) >> 32) as u32;
        let to = if state.uniform() <= self.remote { anyone } else { context.id() };
        context.send(to, self.delay(state), ());
    }
}
