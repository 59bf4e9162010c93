//! How the balls are first placed.

use super::values::PerAxis;
use crate::Result;
use crate::error::refuse;
use crate::keys::{choices, key, table};

choices! {
    /// How the balls are placed.
    pub enum Start {
        /// Disordered: placed at random, and grown to size if too dense for that.
        Random,
        /// Face-centred cubic, or hexagonal for disks.
        #[serde(alias = "fcc", alias = "hexagonal")]
        Lattice,
        /// Grown until they jam.
        Jammed,
        /// Most of them in round clusters.
        #[serde(alias = "cluster")]
        Clusters,
        /// A hot, dense core in a thin gas.
        Blast,
        /// A cloud in one corner of a walled box.
        Corner,
        /// A cloud that drifts along x.
        Drift,
        /// Spread evenly through a tall box, to settle under gravity.
        Sediment,
        /// A fluid in equilibrium, or within a few collisions of it.
        Fluid,
        /// The lattice, and unless it is given the box, with the fewest vacancies.
        Crystal,
    }
}

table! {
    /// Growth by the method of Lubachevsky and Stillinger.
    pub struct Growth {
        /// The speed at which a mean diameter grows, over the thermal speed `sqrt(kT / m)`.
        pub rate: Option<f64> => key().within(1e-9, 1.0),
        /// The compressibility factor Z at which balls count as jammed.
        pub pressure: Option<f64> = 1e9 => key().within(10.0, 1e12),
    }
}

table! {
    /// The dense part of an uneven start.
    pub struct Cloud {
        /// The share of the balls that are in it. The others are spread over the rest of the box.
        pub share: Option<f64> => key().within(1e-9, 1.0),
        /// The share of the box's volume that it takes.
        pub volume: Option<f64> => key().within(1e-18, 1.0),
        /// The number of clusters among which it is divided.
        pub count: Option<u32> => key().within(1.0, 1000.0),
        /// Its kT, if not that of the rest.
        pub temperature: Option<f64> => key().not_negative(),
        /// A velocity added to each of its balls.
        pub velocity: Option<PerAxis<f64>> => key().signed(),
    }
}

impl Start {
    pub(crate) fn has_cloud(self) -> bool {
        matches!(self, Start::Clusters | Start::Blast | Start::Corner | Start::Drift)
    }
}

impl Cloud {
    pub(super) fn check(&self, start: Option<Start>) -> Result<()> {
        if *self != Cloud::default() && !start.is_some_and(Start::has_cloud) {
            refuse!("the table «cloud» shapes an uneven start: give «start» as clusters, blast, corner or drift");
        }
        if self.count > Some(1) && start != Some(Start::Clusters) {
            refuse!("«cloud.count» above 1 needs «start=clusters»");
        }
        Ok(())
    }
}
