//! The keys of obstacles, and of the region that balls start in.

use super::{PerAxis, Scenario, Start};
use crate::Result;
use crate::error::refuse;
use crate::keys::{MOST, key, table};
use crate::physics::MAX_OBSTACLES;
use std::path::PathBuf;

table! {
    /// A fixed triangle mesh that balls bounce off. It is scaled, rotated, copied and translated, in that order.
    pub struct Obstacle {
        /// An OBJ, STL, VTK or .tri file.
        pub file: PathBuf,
        /// Puts the balls inside the mesh, which must be closed.
        pub inside: bool,
        /// Multiplies the file's coordinates.
        pub scale: Option<PerAxis<f64>> => key().signed(),
        /// In place of `scale`: the share of the box that it spans, along the axis on which that is most.
        pub fit: Option<f64> => key().positive(),
        /// Degrees about x, then y, then z, through the file's origin. One value turns it about z.
        pub rotation: Option<PerAxis<f64>> => key().within(-MOST, MOST),
        /// Makes it a grid of so many copies along each axis.
        pub copies: Option<PerAxis<u32>>,
        /// The step from one copy to the next along each axis.
        pub pitch: Option<PerAxis<f64>> => key().signed(),
        /// Where the file's origin goes. Without this a mesh that is not within the box is moved to its middle.
        pub translation: Option<PerAxis<f64>> => key().signed(),
        /// The share of a ball's normal speed that it returns. That of `wall_restitution` by default.
        pub restitution: Option<f64> => key().within(0.0, 1.0),
    }
}

table! {
    /// The part of the box in which the balls start.
    pub struct Region {
        /// Its lowest corner. That of the box by default.
        pub low: Option<PerAxis<f64>> => key().not_negative(),
        /// Its highest corner. That of the box by default.
        pub high: Option<PerAxis<f64>> => key().positive(),
    }
}

impl Obstacle {
    /// The mesh in a file, with the balls outside it and all else left to the defaults.
    pub fn from_file(file: impl Into<PathBuf>) -> Obstacle {
        Obstacle { file: file.into(), ..Obstacle::default() }
    }

    fn check(&self, key: &str, has_box: bool) -> Result<()> {
        if self.file.as_os_str().is_empty() {
            refuse!("«{key}» has no mesh: give «{key}.file», an OBJ, STL, VTK or .tri file");
        }
        if self.scale.as_ref().is_some_and(|scale| scale.0.contains(&0.0)) {
            refuse!("«{key}.scale» has a 0, which would flatten the mesh: give a number above or below 0");
        }
        if self.rotation.as_ref().is_some_and(|angles| ![1, 3].contains(&angles.0.len())) {
            refuse!("«{key}.rotation» must be three angles, about x, y and z, or one about z");
        }
        if self.copies.as_ref().is_some_and(|copies| copies.0.contains(&0)) {
            refuse!("«{key}.copies» has a 0: give 1 along an axis that has no more copies");
        }
        if self.copies.is_some() != self.pitch.is_some() {
            refuse!("«{key}.copies» and «{key}.pitch» make a grid together: give both");
        }
        if self.scale.is_some() && self.fit.is_some() {
            refuse!("«{key}» has both a scale and a fit: give one of them");
        }
        if !has_box && (self.scale.is_some() || self.translation.is_some()) {
            refuse!("«{key}» has a scale or a translation, which need a box of known size: give «box», or «{key}.fit»");
        }
        Ok(())
    }

    /// Disks may be given two values or three.
    pub(crate) fn check_dimensions(&self, key: &str, dim: usize) -> Result<()> {
        let count = |values: &Option<PerAxis<f64>>| values.as_ref().map(|values| values.0.len());
        let counts = [
            ("scale", count(&self.scale)),
            ("copies", self.copies.as_ref().map(|copies| copies.0.len())),
            ("pitch", count(&self.pitch)),
            ("translation", count(&self.translation)),
        ];
        for (name, count) in counts {
            if let Some(count) = count.filter(|&count| count != 1 && !(dim..=3).contains(&count)) {
                refuse!("«{key}.{name}» has {count} values, but the run has {dim} dimensions: give {dim} values");
            }
        }
        Ok(())
    }
}

impl Scenario {
    /// Whether it names a mesh or a fixed species.
    pub(crate) fn states_obstacles(&self) -> bool {
        !self.obstacle.is_empty() || self.species.iter().any(|species| species.mass == Some(f64::INFINITY))
    }

    pub(crate) fn check_obstacles(&self) -> Result<()> {
        if self.obstacle.len() > MAX_OBSTACLES {
            refuse!("there are over {MAX_OBSTACLES} obstacles: join some in one file, or give one of them `copies`");
        }
        for (index, obstacle) in self.obstacle.iter().enumerate() {
            obstacle.check(&format!("obstacle.{index}"), self.lengths.is_some() || self.input_places_balls())?;
        }
        if !self.obstacle.is_empty() && self.engine.dt.is_some() {
            refuse!("«engine.kind=stepped» would step balls through an obstacle: use an exact engine");
        }
        let resizes = self.regrow || self.density.is_some() || self.start.is_some();
        if !self.obstacle.is_empty() && self.input_places_balls() && resizes {
            refuse!(
                "«regrow», «density» and «start=jammed» cannot resize a state file's balls among obstacles: leave them \
                 out, or leave out the state file"
            );
        }
        if self.region.is_none() {
            return Ok(());
        }
        if self.input_places_balls() || self.start.is_some_and(|start| start.has_cloud() || start == Start::Jammed) {
            refuse!("the table [region] is for a random or a lattice start: leave out «start» and any state file");
        }
        if self.lengths.is_none() {
            refuse!("the table [region] needs a box of known size: give «box»");
        }
        Ok(())
    }
}
