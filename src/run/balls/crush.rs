//! Notices that a moving wall is driving the balls into a jam.
//!
//! They would collide ever faster and never reach the moment of the jam, so no scheduled stop would come. This therefore
//! looks at any stop. Only the moment at which the error comes depends on where those fall.

use crate::digits::rounded;
use crate::physics::{Dynamics, Wall};
use crate::scenario::MovingWalls;
use crate::state::{Balls, State, Tally};
use crate::{Error, Result};

/// The events between two looks: for each ball, and at least.
const EVENTS_A_BALL: u64 = 100;
const LEAST_EVENTS: u64 = 10_000;
/// The balls' kinetic energy over their force on a wall is a length, their *give*. A gas has about the width of the box,
/// and by free-volume theory balls jam when the wall has gone twice their give further. They are being crushed if it is
/// under this share of the width,
const TIGHT: f64 = 0.01;
/// and the walls have this many times it still to go.
const MARGIN: f64 = 10.0;

/// What has happened since the last look.
pub struct CrushWatch {
    since: f64,
    kinetic_energy: f64,
    tally: Tally,
}

impl CrushWatch {
    /// `None` if no wall will come further in.
    pub fn of(state: &State) -> Option<CrushWatch> {
        let advances = state.dynamics.wall_motions().any(|(_, motion)| motion.speed > 0.0 || motion.amplitude > 0.0);
        let kinetic_energy = advances.then(|| state.kinetic_energy())?;
        Some(CrushWatch { since: state.time(), kinetic_energy, tally: Tally::default() })
    }

    /// Takes what was committed up to a stop. It is collective.
    pub fn check(watch: &mut Option<Self>, tally: &Tally, balls: usize, state: impl FnOnce() -> State) -> Result<()> {
        let Some(last) = watch else { return Ok(()) };
        last.tally.merge(tally);
        let events = last.tally.collisions + last.tally.wall_hits + last.tally.obstacle_hits;
        if events < (EVENTS_A_BALL * balls as u64).max(LEAST_EVENTS) {
            return Ok(());
        }
        let state = state();
        if let Some((wall, _)) = state.dynamics.wall_motions().find(|&(wall, _)| last.is_crushing(wall, &state)) {
            let Dynamics { domain, .. } = &state.dynamics;
            let room = state.dynamics.between_walls(|motion| motion.at(state.clock).0);
            return Err(Error::Failed(format!(
                "`{}` is crushing the balls: they have all but jammed at time {}, with the wall {} inside the box and at \
                 packing fraction {}. Shorten its `travel` or `amplitude`, or give a larger box or fewer balls",
                MovingWalls::key(wall.index()),
                rounded(state.time()),
                rounded(state.dynamics.wall_offset(wall, state.clock)),
                rounded(
                    state.packing_fraction() * state.dynamics.free_volume_at(state.clock)
                        / (state.dynamics.free_volume() - domain.volume() + room.volume())
                )
            )));
        }
        *watch = CrushWatch::of(&state);
        Ok(())
    }

    fn is_crushing(&self, wall: Wall, state: &State) -> bool {
        let (dynamics, now, axis) = (&state.dynamics, state.clock, wall.axis());
        let Some(motion) = dynamics.motion_of(wall).filter(|motion| motion.at(now).1 > 0.0) else { return false };
        let (mass, duration) = (state.sum(|ball| ball.mass), state.time() - self.since);
        let speed = motion.speed + motion.vibration_speed();
        let energy = self.kinetic_energy.max(state.kinetic_energy()) + 0.5 * mass * speed * speed;
        // A cold bed that is only carried, or that lands, presses hard on the wall as well.
        let carried = 2.0 * mass * dynamics.acceleration()[axis].abs() * duration + 4.0 * (2.0 * mass * energy).sqrt();
        let give = energy * duration / (self.tally.wall_impulse[wall.index()].value() - carried);
        let width = dynamics.between_walls(|motion| motion.at(now).0).size[axis];
        let to_go = width - dynamics.between_walls(|motion| motion.deepest(now)).size[axis];
        give > 0.0 && give < TIGHT * width && to_go > MARGIN * give
    }
}
