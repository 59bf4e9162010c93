//! Walls that move.

use super::Scenario;
use crate::Result;
use crate::error::refuse;
use crate::keys::{holding, key, table};

table! {
    /// The walls that move, each in its own way.
    pub struct MovingWalls {
        /// The wall at x = 0.
        pub x_low: Option<MovingWall> => holding(MovingWall::KEYS),
        /// The wall at x = L.
        pub x_high: Option<MovingWall> => holding(MovingWall::KEYS),
        /// The wall at y = 0.
        pub y_low: Option<MovingWall> => holding(MovingWall::KEYS),
        /// The wall at y = L.
        pub y_high: Option<MovingWall> => holding(MovingWall::KEYS),
        /// The wall at z = 0.
        pub z_low: Option<MovingWall> => holding(MovingWall::KEYS),
        /// The wall at z = L.
        pub z_high: Option<MovingWall> => holding(MovingWall::KEYS),
    }
}

table! {
    /// How one wall moves. It stays inside the box, and its distances count from its own face inward.
    pub struct MovingWall {
        /// How far inside the box it starts.
        pub offset: Option<f64> = 0.0 => key().not_negative(),
        /// Makes it vibrate as a sine, between its start and twice this far in.
        pub amplitude: Option<f64> => key().positive(),
        /// The cycles of the vibration in a unit of time.
        pub frequency: Option<f64> => key().positive(),
        /// Makes it a piston, which goes this far in and stops. A negative value draws it back.
        pub travel: Option<f64> => key().signed(),
        /// The speed of the piston.
        pub speed: Option<f64> => key().positive(),
        /// The velocity at which its surface slides, with one value for each axis and 0 for the wall's own.
        pub slide: Vec<f64> => key().signed(),
    }
}

impl MovingWalls {
    /// Those that are given, each with its `Wall::index` and its key.
    pub(crate) fn given(&self) -> impl Iterator<Item = (usize, String, &MovingWall)> {
        let walls = [&self.x_low, &self.x_high, &self.y_low, &self.y_high, &self.z_low, &self.z_high];
        walls.into_iter().enumerate().filter_map(|(index, wall)| Some((index, Self::key(index), wall.as_ref()?)))
    }

    pub(crate) fn key(index: usize) -> String {
        format!("wall.{}", Self::KEYS[index].name)
    }
}

impl MovingWall {
    fn check(&self, key: &str) -> Result<()> {
        if self.amplitude.is_some() != self.frequency.is_some() {
            refuse!("«{key}.amplitude» and «{key}.frequency» make a vibration together: give both");
        }
        if self.travel.is_some() != self.speed.is_some() {
            refuse!(
                "«{key}.speed» and «{key}.travel» make a piston together, which must stop somewhere: give both. A wall \
                 that shears has «{key}.slide» instead"
            );
        }
        if self.amplitude.is_some() && self.travel.is_some() {
            refuse!("«{key}» has both an amplitude and a travel: a wall either vibrates or is a piston");
        }
        if let Some(travel) = self.travel.filter(|travel| self.offset() + travel < 0.0) {
            refuse!("«{key}.travel» would draw the wall out of the box: give «{key}.offset» of {} or more", -travel);
        }
        Ok(())
    }
}

impl Scenario {
    pub(super) fn check_moving_walls(&self) -> Result<()> {
        for (_, key, wall) in self.wall.given() {
            wall.check(&key)?;
            if self.engine.dt.is_some() {
                refuse!("«engine.kind=stepped» knows no moving walls, such as «{key}»: use an exact engine");
            }
        }
        Ok(())
    }
}
