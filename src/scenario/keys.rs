//! The top level of a scenario file.

use super::{
    Attractor, Boundary, Cloud, CollisionKind, Decision, Engine, Growth, Output, PerAxis, Species, Start, Thermostat,
    WallTemperatures, table,
};
use crate::CollisionRule;
use crate::formats::{Format, Frame};
use std::path::PathBuf;
use std::sync::Arc;

/// The version of the scenario format that this library writes, and the newest that it reads.
pub const VERSION: u32 = 2;

table! {
    /// What to simulate. The fields are the keys of a scenario file, and are named after the command's flags.
    ///
    /// Whatever is left out has a default: the empty scenario is 10,000 spheres at packing fraction 0.3 in a periodic
    /// box, for 10 units of time.
    pub struct Scenario {
        /// The version of the format.
        pub version: Option<u32>,

        /// A state file that holds the balls.
        pub input: Option<PathBuf>,
        /// The format of `input`, which is otherwise told from its content.
        pub format: Option<Format>,
        /// Which frame of `input`, from 0, or from the end if negative. The last by default.
        pub frame: Option<i64>,
        /// The titles of the columns of `input`, if it is a table. They replace any header.
        #[serde(deserialize_with = "super::values::names")]
        pub columns: Vec<String>,
        /// Takes only the sizes, masses and species of `input`, and leaves the places to `start`. A table that has no
        /// positions implies it.
        pub sizes_only: bool,
        /// Moves the balls of `input` apart until none overlap, by short moves if there is room.
        pub regrow: bool,

        /// The number of balls.
        #[serde(deserialize_with = "super::values::whole")]
        pub balls: Option<u64>,
        /// 2 for disks, 3 for spheres.
        pub dim: Option<usize>,
        /// The radius of every ball, or of those whose species gives none. 0.5 by default.
        pub radius: Option<f64>,
        /// The mass of every ball, or of those whose species gives none. 1 by default.
        pub mass: Option<f64>,
        /// The packing fraction: the share of the box, less any obstacles, that the balls fill.
        pub density: Option<f64>,
        /// The sides of the box, which runs from 0 to L. The key is `box`.
        #[serde(rename = "box")]
        pub lengths: Option<PerAxis<f64>>,
        /// The ratio of the sides, when `density` sets their size.
        pub aspect: Option<PerAxis<f64>>,
        /// Periodic by default, but walled along gravity.
        pub boundary: Option<PerAxis<Boundary>>,

        /// How the balls are placed. Chosen by density when absent.
        pub start: Option<Start>,
        /// Draws Maxwell velocities with no total momentum and exactly this kT. 1 by default.
        pub temperature: Option<f64>,
        /// Gives every ball this speed, in a random direction.
        pub speed: Option<f64>,
        /// The seed of all random numbers.
        #[serde(with = "super::values::wide_integer")]
        pub seed: Option<u64>,
        /// The end time. 10 by default.
        pub time: Option<f64>,
        /// The time at which measurements start. When absent, the run finds its own transient and leaves it out.
        pub warmup: Option<f64>,

        /// What a collision does.
        pub collision: Option<CollisionKind>,
        /// The share of two balls' normal speed that a collision returns. 1 by default.
        pub restitution: Option<f64>,
        /// The same for a ball and a wall. That of `restitution` by default.
        pub wall_restitution: Option<f64>,
        /// A ball that collided less than this long ago collides elastically, which prevents inelastic collapse.
        pub contact_duration: Option<f64>,
        /// The least speed at which an inelastic impact ends, which prevents it too.
        pub least_parting: Option<f64>,
        /// The acceleration down the last axis.
        pub gravity: Option<f64>,
        /// The least speed at which the floor returns a ball, under gravity.
        pub least_rebound: Option<f64>,

        /// The kinds of ball in a mixture.
        pub species: Vec<Species>,
        /// The kinds of rigid body. With any, the box is a cage of bodies and holds no balls.
        pub body: Vec<super::Body>,
        /// The gap within which rigid bodies collide.
        pub tolerance: Option<f64>,
        /// Fixed meshes that the balls bounce off.
        pub obstacle: Vec<super::Obstacle>,
        /// The part of the box in which the balls start.
        pub region: Option<super::Region>,
        /// The kT of thermal walls.
        pub wall_temperature: WallTemperatures,
        /// Holds the temperature.
        pub thermostat: Option<Thermostat>,
        /// Draws the balls toward a point.
        pub attractor: Option<Attractor>,
        /// What an operator does to the balls, and when.
        pub decision: Vec<Decision>,
        /// How balls are grown for a dense, disordered start.
        pub growth: Growth,
        /// The shape of an uneven start.
        pub cloud: Cloud,
        /// What to measure.
        pub measure: crate::measure::Settings,
        /// The files to write.
        pub output: Output,
        /// How to run. Nothing here changes the trajectory of an exact engine.
        pub engine: Engine,

        #[serde(skip)]
        pub(crate) rule: Option<CustomRule>,
        /// Balls in memory, which `input` then only names.
        #[serde(skip)]
        pub(crate) given_balls: Option<Arc<Frame>>,
    }
}

#[derive(Clone)]
pub(crate) struct CustomRule(pub Arc<dyn CollisionRule>);

impl std::fmt::Debug for CustomRule {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("CustomRule")
    }
}

impl PartialEq for CustomRule {
    fn eq(&self, other: &CustomRule) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl Scenario {
    /// Makes `rule` decide every collision of two balls.
    pub fn set_collision_rule(&mut self, rule: impl CollisionRule + 'static) {
        (self.collision, self.rule) = (Some(CollisionKind::Custom), Some(CustomRule(Arc::new(rule))));
    }

    /// This scenario with a frame for its input.
    pub(crate) fn with_balls(&self, balls: Frame) -> crate::Result<Scenario> {
        if self.input.is_some() || self.has_bodies() {
            super::refuse!("the balls are given as arrays: leave `input` and [[body]] out of the scenario");
        }
        balls.check()?;
        Ok(Scenario { input: Some("(in memory)".into()), given_balls: Some(Arc::new(balls)), ..self.clone() })
    }

    pub(crate) fn end_time(&self) -> f64 {
        self.time.unwrap_or(10.0)
    }

    /// Version 1 differs in three things that decide a digest, so that a stored summary still gives its own: drawn sizes
    /// meet `density` only on average, `add` looks for room afresh for each ball, and a rescaling takes a flow for heat.
    pub(crate) fn is_version_one(&self) -> bool {
        self.version == Some(1)
    }

    pub(crate) fn warmup_time(&self) -> f64 {
        self.warmup.unwrap_or(0.0)
    }

    pub(crate) fn random_seed(&self) -> u64 {
        self.seed.unwrap_or(1)
    }
}
