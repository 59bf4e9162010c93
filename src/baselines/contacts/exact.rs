//! Any kind of tree, chosen at run time.

use crate::space::mesh::{Cost, Dop, Mesh, Obb, Pair, Pose, Track, Tree, Volume};

/// The bounding volume.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum TreeKind {
    #[value(name = "6-dop", aliases = ["6", "aabb"])]
    Dop6,
    #[value(name = "14-dop", alias = "14")]
    Dop14,
    #[value(name = "18-dop", alias = "18")]
    Dop18,
    #[value(name = "26-dop", alias = "26")]
    Dop26,
    Obb,
}

impl TreeKind {
    pub fn name(self) -> String {
        clap::ValueEnum::to_possible_value(&self).map(|value| value.get_name().to_owned()).unwrap_or_default()
    }
}

type Query = dyn FnMut(&Pose, &mut Vec<Pair>) -> Cost;

/// The trees of two meshes, and what is remembered from one pose to the next.
pub struct Exact(Box<Query>);

impl Exact {
    pub fn new(kind: TreeKind, fixed: &Mesh, posed: &Mesh, tracking: bool) -> Exact {
        let build = match kind {
            TreeKind::Dop6 => build::<Dop<3>>,
            TreeKind::Dop14 => build::<Dop<7>>,
            TreeKind::Dop18 => build::<Dop<9>>,
            TreeKind::Dop26 => build::<Dop<13>>,
            TreeKind::Obb => build::<Obb>,
        };
        Exact(build(fixed, posed, tracking.then(Track::default)))
    }

    /// Every intersecting pair, in no useful order.
    pub fn pairs(&mut self, pose: &Pose) -> (Vec<Pair>, Cost) {
        let mut pairs = Vec::new();
        let cost = self.0(pose, &mut pairs);
        (pairs, cost)
    }
}

fn build<V: Volume + 'static>(fixed: &Mesh, posed: &Mesh, mut track: Option<Track>) -> Box<Query> {
    let (fixed, posed) = (Tree::<V>::new(fixed), Tree::<V>::new(posed));
    Box::new(move |pose, pairs| fixed.intersections(&posed, pose, track.as_mut(), pairs))
}
