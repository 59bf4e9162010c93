//! The bonds and the spins of a state file, while the first state is being made.

use crate::Result;
use crate::error::refuse;
use crate::scenario::Scenario;
use crate::state::{Extras, State};

/// What is left to do with it once the first state stands.
#[derive(Default)]
pub(super) struct Brought {
    /// The scenario's tables `bond` are the file's, for as long as the set-up lasts.
    pub lends_bonds: bool,
    pub spins: Spins,
}

#[derive(Default)]
pub(super) enum Spins {
    /// There is no file, or they are drawn with the velocities.
    #[default]
    Drawn,
    Absent,
    Given(Extras),
    Faulty(String),
}

impl Brought {
    /// Gives the state its spins, and takes the bonds back: the file that the scenario names has them. Returns a note.
    pub(super) fn hand_over(self, resolved: &mut Scenario, state: &mut State) -> Result<Option<String>> {
        if self.lends_bonds {
            resolved.bond = Vec::new();
        }
        Ok(match (self.spins, state.dynamics.has_spin()) {
            (Spins::Given(spins), true) => {
                state.extras = spins;
                None
            }
            (Spins::Given(_), false) => {
                Some("the file's spins are not used, as the balls are smooth; see --friction".into())
            }
            (Spins::Absent, true) => Some("the file has no spins, so the balls start with none".into()),
            (Spins::Faulty(why), true) => {
                refuse!(
                    "friction needs the spins of the input, but {why}: correct that, or give a «temperature» to draw them"
                )
            }
            _ => None,
        })
    }
}
