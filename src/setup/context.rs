//! What the steps of a set-up share.

use super::brought::Brought;
use super::obstacles::Site;
use crate::Result;
use crate::physics::{Ball, Domain};
use crate::ranks::World;
use crate::scenario::{Scenario, Species};

/// Called now and then during a long set-up, with what is being done and the share of it that is done. An error, as
/// after a signal, ends the set-up.
pub type Progress<'a> = &'a mut dyn FnMut(&str, f64) -> Result<()>;

/// What every step of a set-up may consult or report to.
pub(super) struct Setup<'a> {
    pub scenario: Scenario,
    /// The ranks that share the balls being made.
    pub world: World,
    pub notes: Vec<String>,
    pub warnings: Vec<String>,
    pub progress: Progress<'a>,
    /// The obstacles, once there is a box to put them in.
    pub site: Option<Site>,
    pub brought: Brought,
}

/// Balls in their places, with no overlaps.
pub(super) struct Placed {
    pub domain: Domain,
    pub balls: Vec<Ball>,
    /// By `Ball::species`, each with its name.
    pub kinds: Vec<Species>,
    /// Whether they have their velocities already.
    pub moving: bool,
    /// How many of the first balls are the cloud of an uneven start.
    pub cloud: usize,
}
