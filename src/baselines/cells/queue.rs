//! The event list: one key for each ball, in a tournament tree.

use crate::physics::Key;

pub struct Queue {
    keys: Vec<Key>,
    /// Node `n` holds the earlier ball of nodes `2n` and `2n + 1`. The second half are the balls themselves.
    winners: Vec<u32>,
}

impl Queue {
    /// With no events.
    pub fn new(balls: usize) -> Queue {
        let mut winners: Vec<u32> = (0..balls as u32).chain(0..balls as u32).collect();
        (1..balls).rev().for_each(|node| winners[node] = winners[2 * node]);
        Queue { keys: vec![Key::NEVER; balls], winners }
    }

    pub fn key(&self, ball: u32) -> Key {
        self.keys[ball as usize]
    }

    pub fn first(&self) -> Option<(u32, Key)> {
        self.winners.get(1).map(|&ball| (ball, self.key(ball)))
    }

    pub fn set(&mut self, ball: u32, key: Key) {
        self.keys[ball as usize] = key;
        let (mut node, mut best) = (self.keys.len() + ball as usize, (ball, key));
        while node > 1 {
            let rival = self.winners[node ^ 1];
            best = std::hint::select_unpredictable(self.key(rival) < best.1, (rival, self.key(rival)), best);
            node /= 2;
            self.winners[node] = best.0;
        }
    }
}
