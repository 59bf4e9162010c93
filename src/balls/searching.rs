//! The search that the sectors use, and what their work says of it.

use super::EngineOptions;
use crate::balls::sector::{Choice, Conditions, Load, Method, Search};
use crate::physics::{Random, Stream};
use crate::space::Grid;
use crate::state::{Scales, State};

pub struct Searching {
    choice: Choice,
    pub method: Method,
    /// The free path that it was chosen for.
    pub flight: f64,
    observed: Option<Conditions>,
    /// The blocks of cells that were in use at first.
    pub blocks: usize,
    balls: usize,
    /// Times that a ball has left its room since the sectors were built.
    moves: u64,
}

impl Searching {
    /// What `before` observed counts for more than theory, which knows nothing of clusters or cages.
    pub fn new(
        state: &State,
        grid: &Grid,
        scales: &Scales,
        balls: usize,
        options: &EngineOptions,
        before: Option<Searching>,
    ) -> Self {
        // The hostile scheduler also chooses badly, and differently at each rebuild.
        let mut dice = options.hostile.map(|seed| Random::new(seed, Stream::Size, 0, state.clock.to_bits() as u32));
        let drawn = dice.as_mut().map(|dice| if dice.uniform() < 0.6 { Search::Lists } else { Search::Cells });
        let choice = Choice::new(&state.dynamics, grid, scales, balls, options.search.or(drawn));
        let expected = choice.expected();
        let conditions = match (dice, before) {
            (Some(mut dice), _) => {
                let mut misjudged = |value: f64| value * libm::exp(4.0 * (dice.uniform() - 0.5));
                Conditions { density: misjudged(expected.density), flight: misjudged(expected.flight) }
            }
            // Cells tell nothing of the density.
            (_, Some(Searching { observed: Some(seen), method: Method::Cells, .. })) => {
                Conditions { flight: seen.flight, ..expected }
            }
            (_, Some(Searching { observed: Some(seen), .. })) => seen,
            _ => expected,
        };
        Searching {
            method: choice.best(conditions),
            flight: conditions.flight,
            choice,
            observed: None,
            blocks: 0,
            balls,
            moves: 0,
        }
    }

    /// The share of the time that is lost because neighbours in space are no longer neighbours in memory.
    fn scatter(&self) -> f64 {
        /// What balls in no order lose, once they are too many for the cache; and the moves of each that bring that about.
        const MOST: f64 = 0.12;
        const CACHED: usize = 30_000;
        const MOVES: f64 = 80.0;
        if self.balls < CACHED { 0.0 } else { MOST * (self.moves as f64 / (MOVES * self.balls as f64)).min(1.0) }
    }

    /// Takes note of recent work, and says what share of its time a search built afresh would have saved.
    pub fn review(&mut self, recent: &Load) -> f64 {
        /// What the model of costs cannot tell from nothing.
        const DOUBT: f64 = 0.03;
        self.observed = self.choice.observed(self.method, recent).or(self.observed);
        let misjudged = self.observed.map_or(0.0, |seen| self.choice.waste(self.method, seen) - DOUBT);
        self.moves += recent.moves;
        if self.method != Method::Cells {
            return misjudged.max(self.scatter());
        }
        // Balls that have gathered overflow their cells. Those that have spread out leave blocks nearly empty.
        let overfull = 1.0 - 1.75 * self.choice.lanes() * recent.predictions() as f64 / (recent.lanes as f64).max(1.0);
        misjudged.max(overfull).max(if recent.blocks > 3 * self.blocks / 2 { 0.15 } else { 0.0 })
    }
}
