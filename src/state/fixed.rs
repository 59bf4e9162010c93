//! Fixed balls among the others, for files and observers.

use super::State;

impl State {
    /// The state with its fixed balls listed by the root, and with no obstacles. It is to be looked at, not run.
    pub fn with_fixed_balls(mut self) -> State {
        if self.world.is_root() && !self.dynamics.fixed_balls().is_empty() {
            self.balls.extend(self.dynamics.fixed_balls().iter().map(|ball| ball.listed(self.clock)));
            self.balls.sort_by_key(|ball| ball.id);
        }
        self.dynamics.obstacles = None;
        self
    }
}
