//! The top level of a scenario file.

use super::pairs::{Bond, MAX_RANGE, Pair};
use super::{
    Attractor, Body, Boundary, Cloud, Decision, Engine, Growth, Measure, MovingWalls, Obstacle, Output, PerAxis,
    Region, Species, Start, Thermostat, WallTemperatures,
};
use super::{Flow, Sink, Source, Stage};
use crate::CollisionRule;
use crate::error::refuse;
use crate::formats::{Format, Frame, ReadOptions};
use crate::keys::{Heading, choices, flag, holding, key, table};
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
        /// The format of the input, which is otherwise told from its content.
        pub format: Option<Format> => flag(Heading::File, "FORMAT").one_of(Format::choices),
        /// Which frame of the input, from 0, or from the end if negative. The last by default.
        pub frame: Option<i64> => flag(Heading::File, "N"),
        /// The titles of the columns of a table, in place of any header, such as x,y,z,radius. `_` leaves one out.
        #[serde(deserialize_with = "super::values::names")]
        pub columns: Vec<String> => flag(Heading::File, "NAMES"),
        /// Takes only the sizes, masses and species of `input`, and leaves the places to `start`. A table that has no
        /// positions implies it.
        pub sizes_only: bool,
        /// Moves the balls of the input apart until none overlap, by short moves if there is room.
        pub regrow: bool => flag(Heading::File, ""),

        /// The number of balls.
        #[serde(deserialize_with = "super::values::whole")]
        pub balls: Option<u64> = 10_000 => flag(Heading::Balls, "N"),
        /// 2 for disks, 3 for spheres.
        pub dim: Option<usize> = 3 => flag(Heading::Balls, "2|3"),
        /// The radius of every ball, or of those whose species gives none.
        pub radius: Option<f64> = 0.5 => flag(Heading::Balls, "R").not_negative(),
        /// The mass of every ball, or of those whose species gives none.
        pub mass: Option<f64> = 1.0 => flag(Heading::Balls, "M").positive(),
        /// The packing fraction: the share of the box, less any obstacles, that the balls fill.
        pub density: Option<f64> = 0.3 => flag(Heading::Balls, "PHI").positive(),
        /// The sides of the box, which runs from 0 to L.
        #[serde(rename = "box")]
        pub lengths: Option<PerAxis<f64>> => flag(Heading::Balls, "L[,L,L]").named("box").positive(),
        /// The ratio of the sides, when `density` sets their size.
        pub aspect: Option<PerAxis<f64>> => flag(Heading::Balls, "A:B[:C]").positive(),
        /// `periodic` or `wall`, for all axes or for each. Periodic by default, but walled along gravity.
        pub boundary: Option<PerAxis<Boundary>> => flag(Heading::Balls, "KIND[,..]"),

        /// How the balls are placed. By default it follows from the density.
        pub start: Option<Start> => flag(Heading::Balls, "HOW").one_of(Start::choices),
        /// Draws Maxwell velocities with no total momentum and exactly this kT.
        pub temperature: Option<f64> = 1.0 => flag(Heading::Balls, "KT").not_negative(),
        /// Gives every ball this speed, in a random direction.
        pub speed: Option<f64> => flag(Heading::Balls, "V").not_negative(),
        /// The seed of all random numbers.
        #[serde(with = "super::values::wide_integer")]
        pub seed: Option<u64> = 1 => flag(Heading::General, "S"),
        /// The end time.
        pub time: Option<f64> = 10.0 => flag(Heading::General, "T").not_negative(),
        /// The time at which measurements start. By default the run finds its own transient and leaves it out.
        pub warmup: Option<f64> => flag(Heading::Measure, "T").not_negative(),

        /// What a collision does.
        pub collision: Option<CollisionKind> = CollisionKind::Elastic => flag(Heading::Laws, "RULE").one_of(built_in_rules),
        /// The share of two balls' normal speed that a collision returns.
        pub restitution: Option<f64> = 1.0 => flag(Heading::Laws, "E").within(0.0, 1.0),
        /// The same for a ball and a wall. That of `restitution` by default.
        pub wall_restitution: Option<f64> => flag(Heading::Laws, "E").within(0.0, 1.0),
        /// Coulomb's coefficient of friction. With it, balls spin.
        pub friction: Option<f64> => flag(Heading::Laws, "MU").not_negative(),
        /// The share of their slip that gripping surfaces return, reversed: -1 is smooth, and 1 perfectly rough. 0 if only
        /// `friction` is given.
        pub tangential_restitution: Option<f64> => flag(Heading::Laws, "BETA").within(-1.0, 1.0),
        /// The friction of walls and obstacles. That of `friction` by default.
        pub wall_friction: Option<f64> => flag(Heading::Laws, "MU").not_negative(),
        /// The tangential restitution of walls and obstacles. That of the balls by default.
        pub wall_tangential_restitution: Option<f64> => key().within(-1.0, 1.0),
        /// A square well round every ball, out to this multiple of the contact distance.
        pub well: Option<f64> => flag(Heading::Laws, "WIDTH").within(1.0, MAX_RANGE),
        /// The depth of the well. Below 0 it is a shoulder.
        pub well_depth: Option<f64> = 1.0 => flag(Heading::Laws, "ENERGY").signed(),
        /// Bonds the balls into chains of this many, in the order of their ids.
        pub chain: Option<u32> => flag(Heading::Laws, "BEADS").within(1.0, f64::INFINITY),
        /// The shortest and the longest bond, as multiples of the contact distance. 0.9,1.1 by default.
        pub bond_length: Option<PerAxis<f64>> => flag(Heading::Laws, "MIN,MAX").within(0.0, MAX_RANGE),
        /// A ball that collided less than this long ago collides elastically, which prevents inelastic collapse.
        pub contact_duration: Option<f64> => key().positive(),
        /// The least speed at which an inelastic impact ends, which prevents it too.
        pub least_parting: Option<f64> => key().positive(),
        /// The acceleration down the last axis.
        pub gravity: Option<f64> = 0.0 => flag(Heading::Laws, "G").signed(),
        /// The least speed at which the floor returns a ball, under gravity.
        pub least_rebound: Option<f64> => key().positive(),

        /// The kinds of ball in a mixture.
        pub species: Vec<Species> => holding(Species::KEYS),
        /// Stepped potentials and non-additive diameters, by pair of species.
        pub pair: Vec<Pair> => holding(Pair::KEYS),
        /// Bonds between any balls.
        pub bond: Vec<Bond> => holding(Bond::KEYS),
        /// The kinds of rigid body. With any, the box is a cage of bodies and holds no balls.
        pub body: Vec<Body> => holding(Body::KEYS),
        /// The gap within which rigid bodies collide.
        pub tolerance: Option<f64> => key().positive(),
        /// Fixed meshes that the balls bounce off.
        pub obstacle: Vec<Obstacle> => holding(Obstacle::KEYS),
        /// The part of the box in which the balls start.
        pub region: Option<Region> => holding(Region::KEYS),
        /// The kT of thermal walls.
        pub wall_temperature: WallTemperatures => holding(WallTemperatures::KEYS),
        /// Walls that vibrate, advance or slide.
        pub wall: MovingWalls => holding(MovingWalls::KEYS),
        /// Holds the temperature.
        pub thermostat: Option<Thermostat> => holding(Thermostat::KEYS),
        /// Draws the balls toward a point.
        pub attractor: Option<Attractor> => holding(Attractor::KEYS),
        /// Holds this pressure by changing the size of the box, at a constant kT.
        pub pressure: Option<f64> => flag(Heading::Laws, "P").positive(),
        /// The regions in which balls appear.
        pub source: Vec<Source> => holding(Source::KEYS),
        /// The regions from which balls are taken.
        pub sink: Vec<Sink> => holding(Sink::KEYS),
        /// How often they act.
        pub flow: Flow => holding(Flow::KEYS),
        /// The stretches of the run, each with laws and means of its own.
        pub stage: Vec<Stage>,
        /// What an operator does to the balls, and when.
        pub decision: Vec<Decision> => holding(Decision::KEYS),
        /// How balls are grown for a dense, disordered start.
        pub growth: Growth => holding(Growth::KEYS),
        /// The shape of an uneven start.
        pub cloud: Cloud => holding(Cloud::KEYS),
        /// What to measure.
        pub measure: Measure => holding(Measure::KEYS),
        /// The files to write.
        pub output: Output => holding(Output::KEYS),
        /// How to run. Nothing here changes the trajectory of an exact engine.
        pub engine: Engine => holding(Engine::KEYS),

        #[serde(skip)]
        pub(crate) rule: Option<CustomRule>,
        // Balls in memory, which `input` then only names.
        #[serde(skip)]
        pub(crate) given_balls: Option<Arc<Frame>>,
    }
}

choices! {
    /// What a collision of two balls does.
    #[derive(Default)]
    pub enum CollisionKind {
        /// An impulse along the line of centres.
        #[default]
        Elastic,
        /// Whole velocities are exchanged, which needs equal masses.
        Swap,
        /// Elastic directions, with speeds drawn afresh at the start's temperature.
        Random,
        /// The rule given to `Scenario::set_collision_rule`.
        Custom,
    }
}

/// The rules that need no code from the caller.
fn built_in_rules() -> crate::keys::Choices {
    CollisionKind::choices().into_iter().filter(|(name, _)| *name != CollisionKind::Custom.to_string()).collect()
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
            refuse!("the balls are given as arrays: leave `input` and [[body]] out of the scenario");
        }
        balls.check()?;
        Ok(Scenario { input: Some("(in memory)".into()), given_balls: Some(Arc::new(balls)), ..self.clone() })
    }

    pub(crate) fn read_options(&self) -> ReadOptions {
        ReadOptions { format: self.format, frame: self.frame }
    }

    /// Whether a state file says where the balls are.
    pub(crate) fn input_places_balls(&self) -> bool {
        self.input.is_some() && !self.sizes_only
    }

    /// This scenario with `sizes_only`, if it lacks that key although its input has nothing else to give.
    pub(crate) fn with_sizes_found(&self) -> Option<Scenario> {
        let path = self.input.as_ref().filter(|_| !self.sizes_only && !self.has_bodies())?;
        crate::formats::lists_sizes(path, self.format, &self.columns)
            .then(|| Scenario { sizes_only: true, ..self.clone() })
    }

    /// Version 1 differs in three things that decide a digest, so that a stored summary still gives its own: drawn sizes
    /// meet `density` only on average, `add` looks for room afresh for each ball, and a rescaling takes a flow for heat.
    pub(crate) fn is_version_one(&self) -> bool {
        self.version == Some(1)
    }

    pub(crate) fn warmup_time(&self) -> f64 {
        self.warmup.unwrap_or(0.0)
    }
}
