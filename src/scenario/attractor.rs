//! A pull toward a point.

use super::values::PerAxis;
use crate::keys::{key, table};

table! {
    /// Kicks every ball toward a point at fixed times. Flight between kicks stays straight and exact.
    pub struct Attractor {
        /// The point. The middle of the box by default.
        #[serde(alias = "centre")]
        pub center: Option<PerAxis<f64>> => key().not_negative(),
        /// The mean acceleration: a kick changes a velocity by `strength * every`.
        pub strength: Option<f64> = 1.0 => key().signed(),
        /// The time between two kicks.
        pub every: Option<f64> => key().interval(),
    }
}
