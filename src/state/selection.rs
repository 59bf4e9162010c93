//! A few balls of a state, wherever they are held. All of this is collective.

use super::{Balls, State};
use crate::physics::{Ball, BallId};
use crate::ranks::World;

impl State {
    /// The ids at some rising places in the id order of all balls.
    pub fn ids_at(&self, places: &[usize]) -> Vec<BallId> {
        let world = self.world;
        if world.is_alone() {
            return places.iter().map(|&place| self.balls[place].id).collect();
        }
        let end = world.max(self.balls.last().map_or(0.0, |ball| f64::from(ball.id) + 1.0)) as u64;
        if end == self.count() as u64 {
            return places.iter().map(|&place| place as BallId).collect();
        }
        // Each rank sorts one stretch of the ids.
        let ids = self.balls.iter().map(|ball| ball.id).collect();
        let mut ids: Vec<BallId> = world.deal(ids, |_, &id| world.holder_of(id.into(), end));
        ids.sort_unstable();
        let before: usize = world.all_gather(ids.len())[..world.rank()].iter().sum();
        world.pool(places.iter().filter_map(|place| ids.get(place.checked_sub(before)?)).copied().collect())
    }

    /// The index here of each of these balls that is held here. This alone is not collective.
    pub fn indices_of(&self, ids: impl IntoIterator<Item = BallId>) -> impl Iterator<Item = usize> {
        ids.into_iter().filter_map(|id| self.balls.binary_search_by_key(&id, |ball| ball.id).ok())
    }

    /// Those of these balls that exist, in id order, on every rank.
    pub fn fetch(&self, ids: impl IntoIterator<Item = BallId>) -> Vec<Ball> {
        let mut balls = self.world.pool(self.indices_of(ids).map(|index| self.balls[index]).collect());
        balls.sort_by_key(|ball| ball.id);
        balls
    }

    /// The same state on every rank, of one ball in so many that about `most` are left. They are in no order.
    pub fn thinned(&self, most: usize) -> State {
        let sample = self.balls.iter().step_by((self.count() / most) | 1).copied().collect();
        State { world: World::ALONE, ..self.with_balls(self.world.pool(sample)) }
    }
}
