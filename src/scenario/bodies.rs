//! The tables of rigid bodies, and which other keys go with them.

use super::{Action, Boundary, Decision, EngineName, PerAxis, Scenario, Start};
use crate::Result;
use crate::error::refuse;
use crate::keys::{MOST, choices, key, table};
use std::path::PathBuf;

/// Each takes about a kilobyte.
const MAX_BODIES: u64 = 10_000_000;
const MAX_KINDS: usize = 10_000;

/// The keys that bodies heed. Any other is refused, so one that is added for balls is never silently ignored here.
const HEEDED: &str = "version input frame body decision tolerance dim mass density box aspect boundary start temperature seed \
    time warmup measure.every engine.kind engine.threads engine.sectors engine.window engine.history_memory engine.pin \
    engine.sync engine.broad_phase engine.hostile output.state output.format output.trajectory output.every output.spacing output.events \
    output.checkpoint output.checkpoint_every output.wall_limit output.report output.tables output.trace output.force \
    output.profile output.critical_path";

table! {
    /// One kind of rigid body.
    pub struct Body {
        /// For outputs. That of the shape by default.
        pub name: Option<String>,
        /// A cube by default, or a mesh if `mesh` is given.
        pub shape: Option<BodyShape>,
        /// An OBJ, STL, VTK or .tri file, whose convex hull is the shape.
        pub mesh: Option<PathBuf>,
        /// The number of these bodies.
        #[serde(deserialize_with = "super::values::whole")]
        pub count: Option<u64> = 1 => key().within(0.0, MAX_BODIES as f64),
        /// A sphere's diameter, the side of a cube or a triangle, a box's three sides, or a mesh's longest extent.
        pub size: Option<PerAxis<f64>> => key().positive(),
        /// The mass of each, spread evenly.
        pub mass: Option<f64> => key().positive(),
        /// The centre of mass of a single body. A free place by default.
        pub position: Option<[f64; 3]> => key().within(-MOST, MOST),
        /// A quaternion, as x, y, z, w. Random by default.
        pub orientation: Option<[f64; 4]>,
        /// Thermal by default.
        pub velocity: Option<[f64; 3]> => key().within(-MOST, MOST),
        /// The angular velocity, in the cage's axes. Thermal by default.
        pub spin: Option<[f64; 3]> => key().within(-MOST, MOST),
    }
}

choices! {
    /// The shape of a rigid body.
    pub enum BodyShape {
        /// Smooth, so that its spin never changes.
        Sphere,
        /// Of one side.
        Cube,
        /// Of three sides.
        Box,
        /// Equilateral, and of no thickness.
        Triangle,
        /// The convex hull of a file's vertices.
        Mesh,
    }
}

impl Body {
    pub(crate) fn shape(&self) -> BodyShape {
        self.shape.unwrap_or(if self.mesh.is_some() { BodyShape::Mesh } else { BodyShape::Cube })
    }

    pub(crate) fn label(&self) -> String {
        self.name.clone().unwrap_or_else(|| format!("{:?}", self.shape()).to_lowercase())
    }

    fn check(&self, key: &str) -> Result<()> {
        if (self.shape() == BodyShape::Mesh) != self.mesh.is_some() {
            refuse!("«{key}»: `shape = \"mesh\"` and `mesh = \"FILE\"` go together: give both, or neither");
        }
        match (self.size.as_ref().map_or(1, |size| size.0.len()), self.shape()) {
            (1, _) | (3, BodyShape::Box) => {}
            (count, _) => refuse!("«{key}.size» has {count} values: give one, or three with `shape = \"box\"`"),
        }
        let sides = self.size.as_ref().map_or(&[][..], |size| &size.0);
        if sides.iter().any(|short| sides.iter().any(|long| *long > 1e3 * short)) {
            refuse!("«{key}.size» has sides that differ over 1,000 times: make the box thicker");
        }
        if self.orientation.is_some_and(|parts| !parts.iter().map(|part| part * part).sum::<f64>().is_normal()) {
            refuse!("«{key}.orientation» is no rotation: give a quaternion x, y, z, w, such as [0, 0, 0, 1]");
        }
        if self.position.is_some() && self.count() > 1 {
            refuse!("«{key}» puts {} bodies at one position: give each a [[body]] of its own", self.count());
        }
        let is_plain = |name: &str| !name.is_empty() && name.chars().all(|c| c.is_alphanumeric() || c == '_');
        match &self.name {
            Some(name) if !is_plain(name) => refuse!("«{key}.name» is {name:?}: use only letters, digits and `_`"),
            _ => Ok(()),
        }
    }
}

impl Scenario {
    /// Whether this is a cage of rigid bodies rather than a box of balls.
    pub fn has_bodies(&self) -> bool {
        !self.body.is_empty()
    }

    /// Every mesh that a run reads: the obstacles', then the bodies'.
    pub(crate) fn mesh_files(&self) -> impl Iterator<Item = &std::path::Path> {
        let obstacles = self.obstacle.iter().map(|obstacle| obstacle.file.as_path());
        obstacles.chain(self.body.iter().filter_map(|body| body.mesh.as_deref()))
    }

    pub(crate) fn check_bodies(&self) -> Result<()> {
        if !self.has_bodies() {
            let given =
                [("tolerance", self.tolerance.is_some()), ("engine.broad_phase", self.engine.broad_phase.is_some())];
            return match given.into_iter().find(|&(_, is_given)| is_given) {
                Some((key, _)) => refuse!("«{key}» is for rigid bodies, and there is no [[body]]: leave it out"),
                None => Ok(()),
            };
        }
        self.body.iter().enumerate().try_for_each(|(index, body)| body.check(&format!("body.{index}")))?;
        self.decisions().try_for_each(|(key, decision)| self.check_body_decision(decision, &key))?;
        let added = self.decision.iter().map(|decision| u64::from(decision.count()));
        let total = self.body.iter().map(Body::count).chain(added).fold(0, u64::saturating_add);
        if self.body.len() > MAX_KINDS || total > MAX_BODIES {
            refuse!("there are too many bodies: the most is {MAX_BODIES}, in {MAX_KINDS} [[body]] tables");
        }
        Ok(())
    }

    pub(crate) fn check_body_decision(&self, decision: &Decision, key: &str) -> Result<()> {
        let Decision { shape, size, mass, species, position, velocity, .. } = decision;
        decision.check(key, true)?;
        if [position, velocity].into_iter().flatten().any(|values| values.0.len() != 3) {
            refuse!("«{key}» has a position or a velocity that is not of three numbers: give x, y and z");
        }
        if shape.is_some() && (species.is_some() || decision.action != Some(Action::Add)) {
            refuse!("«{key}.shape» goes with `action = \"add\"`, in place of `species`: leave one of them out");
        }
        if shape.is_none() && (size.is_some() || mass.is_some()) {
            refuse!("«{key}» has a size or a mass, but no `shape`: give one");
        }
        if *shape == Some(BodyShape::Mesh) {
            refuse!(
                "«{key}» adds a mesh: describe it in a [[body]], with a count of 0 if need be, and name that as `species`"
            );
        }
        let named = |name: &String| self.body.iter().filter(|body| body.label() == *name).count();
        if let Some(name) = species.as_ref().filter(|&name| named(name) == 0) {
            refuse!("«{key}.species» is `{name}`, and no [[body]] has that name: name one, or give a `shape`");
        }
        if let Some(name) = species.as_ref().filter(|&name| named(name) > 1) {
            refuse!(
                "«{key}.species» is `{name}`, and several [[body]] tables have that name: give each its own `name`"
            );
        }
        if position.is_some() && decision.count > Some(1) {
            refuse!("«{key}» puts several bodies at one position: leave out `position` or `count`");
        }
        Body { shape: *shape, size: size.clone(), ..Body::default() }.check(key)
    }

    pub(crate) fn check_heeded_by_bodies(&self) -> Result<()> {
        if !self.has_bodies() {
            return Ok(());
        }
        if !cfg!(feature = "bodies") {
            refuse!("«body» needs a warpball that was built with its feature `bodies`, as it is by default");
        }
        let table = self.to_table()?;
        let keys = table.iter().flat_map(|(key, value)| match value.as_table() {
            Some(inner) if !inner.is_empty() => inner.keys().map(|name| format!("{key}.{name}")).collect(),
            _ => vec![key.clone()],
        });
        let unheeded = keys.into_iter().find(|key| !HEEDED.split_whitespace().any(|heeded| heeded == key));
        let is_periodic = self.boundary.iter().flat_map(|axes| &axes.0).any(|&kind| kind != Boundary::Wall);
        let (what, remedy) = match unheeded.as_deref() {
            Some("balls") => ("«balls»".into(), "give the number of each kind as «body.0.count» and so on"),
            Some("radius") => ("«radius»".into(), "give the size of each kind as «body.0.size» and so on"),
            Some("engine.cells") => ("«engine.cells»".into(), "their search is chosen by «engine.broad_phase»"),
            Some(key) => (format!("«{key}»"), "leave out that key or its flag"),
            None if self.dim.is_some_and(|dim| dim != 3) => ("«dim»".into(), "they have three dimensions"),
            None if is_periodic => ("«boundary=periodic»".into(), "their cage has six walls"),
            None if self.engine.kind == Some(EngineName::Stepped) => {
                ("«engine.kind=stepped»".into(), "use an exact one")
            }
            None if self.start.is_some() && self.input.is_some() => {
                ("«start» with a state file".into(), "the file places them, so leave it out")
            }
            None if !matches!(self.start, None | Some(Start::Random | Start::Lattice)) => {
                ("this «start»".into(), "give random or lattice")
            }
            None => return Ok(()),
        };
        refuse!("{what} does not work with rigid bodies: {remedy}")
    }
}
