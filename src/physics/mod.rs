//! Pure functions of balls. Every engine gets its bits from here.
//!
//! Arithmetic is `+ - * / sqrt` in one fixed order and never fused; anything else comes from `libm`. Disks are spheres
//! whose third components are zero, so there is one copy of each formula.

mod ball;
mod collision;
mod contact;
mod domain;
mod dynamics;
mod extra;
mod fixed;
mod friction;
mod interactions;
mod key;
mod moving_wall;
mod obstacle;
mod random;
mod rule;
mod solo;
mod steps;
pub mod triangle;
pub mod vector;

pub use ball::{Ball, BallId};
pub use contact::{Pair, after};
pub use domain::{Domain, Shift, Wall};
pub use dynamics::{Andersen, Dynamics, Effect, Growth};
pub use extra::{Crossings, Extra};
pub use fixed::FixedBall;
pub use friction::Roughness;
pub use interactions::{Bonds, Influence, Interactions, Potential};
pub use key::{Key, Kind, MAX_BALLS, MAX_OBSTACLES};
pub use moving_wall::WallMotion;
pub use obstacle::{Obstacles, Search, Surfaces};
pub use random::{Random, Stream, mix};
pub use rule::{Collider, Collision, CollisionRule, Rule};
pub use solo::time_to_cover;
pub use steps::noted_shell;
pub use vector::Vector;
