//! Sources and sinks: regions in which balls are added and removed all through a run.

use super::{CollisionKind, PerAxis, Scenario};
use crate::Result;
use crate::error::refuse;
use crate::keys::{key, table};

const MAX_REGIONS: usize = 100;

table! {
    /// A region in which balls appear: a `[[source]]` of a scenario file.
    pub struct Source {
        /// The lowest corner of where their centres may be. That of the box by default.
        pub low: Option<PerAxis<f64>> => key().not_negative(),
        /// The highest corner. That of the box by default.
        pub high: Option<PerAxis<f64>> => key().positive(),
        /// New balls in a unit of time. Without it, the source returns the balls that the sinks take.
        pub rate: Option<f64> => key().positive(),
        /// Their mean velocity.
        pub velocity: Option<PerAxis<f64>> => key().signed(),
        /// The kT of their velocities about that mean. That of the start by default.
        pub temperature: Option<f64> => key().not_negative(),
        /// The name of the new balls' species. By default they are the scenario's mixture.
        pub species: Option<String>,
        /// Their radius, in place of their species'.
        pub radius: Option<f64> => key().not_negative(),
        /// Their mass, in place of their species'.
        pub mass: Option<f64> => key().positive(),
    }
}

table! {
    /// A region from which balls are taken: a `[[sink]]` of a scenario file.
    pub struct Sink {
        /// The lowest corner of where their centres must be. That of the box by default.
        pub low: Option<PerAxis<f64>> => key().not_negative(),
        /// The highest corner. That of the box by default.
        pub high: Option<PerAxis<f64>> => key().positive(),
    }
}

table! {
    /// What sources and sinks share.
    pub struct Flow {
        /// The time between the stops at which they act. By default a ball crosses half of the thinnest in that time.
        pub every: Option<f64> => key().interval(),
    }
}

impl Scenario {
    /// Of its own keys, whatever its stages give.
    pub(crate) fn has_flow(&self) -> bool {
        !self.source.is_empty() || !self.sink.is_empty()
    }

    /// Of a whole run. In one stage a source may well return what the sinks of another took.
    pub(crate) fn check_returns(&self) -> Result<()> {
        let returns = self.ever(|keys| keys.source.iter().any(|source| source.rate.is_none()));
        if returns && !self.ever(|keys| !keys.sink.is_empty()) {
            refuse!("a «source» with no `rate` returns what sinks take, and there is no [[sink]]: add one of the two");
        }
        Ok(())
    }

    pub(super) fn check_flow(&self) -> Result<()> {
        if self.source.len().max(self.sink.len()) > MAX_REGIONS {
            refuse!("there are over {MAX_REGIONS} «source» or «sink» tables: join some");
        }
        let mut returning = (0..self.source.len()).filter(|&index| self.source[index].rate.is_none());
        if let Some(index) = returning.next() {
            let source = &self.source[index];
            if source.species.is_some() || source.radius.or(source.mass).is_some() {
                refuse!(
                    "«source.{index}» returns the balls that sinks take, as they are: leave out its species, radius and \
                     mass, or give «source.{index}.rate»"
                );
            }
        }
        if let Some(index) = returning.next() {
            refuse!("only one source can return what the sinks take: give «source.{index}.rate»");
        }
        match self.source.iter().position(|source| source.mass.is_some()) {
            Some(index) if self.collision() == CollisionKind::Swap && self.source[index].mass != Some(self.mass()) => {
                refuse!("«collision=swap» needs equal masses: make «source.{index}.mass» that of «mass»")
            }
            _ => Ok(()),
        }
    }
}
