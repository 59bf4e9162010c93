//! The intersecting triangles of two meshes, by descending both trees at once.

use serde::Serialize;

use super::obb::SKEW;
use super::tree::Below;
use super::{Pose, Tree, Volume, intersect};
use crate::physics::vector::{sub, taxicab};

/// A triangle of the fixed mesh and one of the posed mesh.
pub type Pair = [u32; 2];

/// The counts in the cost model T = Nb Cb + Np Cp.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub struct Cost {
    /// Nb: tests of two bounding volumes.
    pub volume_tests: u64,
    /// Np: tests of two triangles.
    pub triangle_tests: u64,
}

/// The route of the last traversal of two trees. The next one follows it untested, and begins its tests where that
/// one stopped. A route that no longer suits the pose costs time, but never changes the answer.
#[derive(Debug, Default)]
pub struct Track {
    /// In depth-first order.
    route: Vec<Step>,
    spare: Vec<Step>,
    queries: u64,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Step {
    Stop,
    SplitFixed,
    SplitPosed,
}

/// Branches that the meshes have left are cut back at one query in so many. To try it at each would cost most of the
/// tests that tracking saves.
const PRUNE_EVERY: u64 = 4;

impl<V: Volume> Tree<V> {
    /// Appends every intersecting pair, in no useful order. A `track` must always be used with the same two trees.
    pub fn intersections(
        &self,
        posed: &Tree<V>,
        pose: &Pose,
        track: Option<&mut Track>,
        pairs: &mut Vec<Pair>,
    ) -> Cost {
        if self.nodes.is_empty() || posed.nodes.is_empty() {
            return Cost::default();
        }
        let between_origins = Pose { translation: sub(pose.point(posed.origin), self.origin), ..*pose };
        let rounding = 1e-14 * (self.magnitude + posed.magnitude + taxicab(pose.translation));
        let placement = V::placement(&between_origins, rounding + 2.0 * SKEW * (self.extent + posed.extent));
        let mut walk = Walk { fixed: self, posed, pose, placement, pairs, cost: Cost::default(), route: None };
        let Some(track) = track else {
            walk.explore(0, 0);
            return walk.cost;
        };
        std::mem::swap(&mut track.route, &mut track.spare);
        track.route.clear();
        track.queries += 1;
        walk.route = Some(&mut track.route);
        walk.follow(0, 0, &mut track.spare.iter(), track.queries.is_multiple_of(PRUNE_EVERY));
        walk.cost
    }
}

struct Walk<'a, V: Volume> {
    fixed: &'a Tree<V>,
    posed: &'a Tree<V>,
    pose: &'a Pose,
    placement: V::Placement,
    pairs: &'a mut Vec<Pair>,
    cost: Cost,
    route: Option<&'a mut Vec<Step>>,
}

impl<V: Volume> Walk<'_, V> {
    #[inline(always)]
    fn overlap(&mut self, a: u32, b: u32) -> bool {
        self.cost.volume_tests += 1;
        self.fixed.nodes[a as usize].volume.overlaps(&self.posed.nodes[b as usize].volume, &self.placement)
    }

    #[inline(always)]
    fn record(&mut self, step: Step) {
        if let Some(route) = &mut self.route {
            route.push(step);
        }
    }

    /// Returns whether the two volumes are apart.
    fn explore(&mut self, a: u32, b: u32) -> bool {
        if !self.overlap(a, b) {
            self.record(Step::Stop);
            return true;
        }
        let (fixed, posed) = (&self.fixed.nodes[a as usize], &self.posed.nodes[b as usize]);
        let (step, below) = match (fixed.below(), posed.below()) {
            (Below::Triangle(a), Below::Triangle(b)) => {
                self.cost.triangle_tests += 1;
                if intersect(self.fixed.corners(a), &self.pose.triangle(self.posed.corners(b))) {
                    self.pairs.push([a, b]);
                }
                self.record(Step::Stop);
                return false;
            }
            (Below::Children(_), Below::Children([left, right])) if posed.volume.girth() > fixed.volume.girth() => {
                (Step::SplitPosed, [(a, left), (a, right)])
            }
            (Below::Children([left, right]), _) => (Step::SplitFixed, [(left, b), (right, b)]),
            (_, Below::Children([left, right])) => (Step::SplitPosed, [(a, left), (a, right)]),
        };
        self.record(step);
        for (a, b) in below {
            self.explore(a, b);
        }
        false
    }

    /// Like `explore`, but along an old route as far as it goes.
    fn follow(&mut self, a: u32, b: u32, old: &mut std::slice::Iter<Step>, prune: bool) -> bool {
        let step = *old.next().unwrap_or(&Step::Stop);
        let below = match (step, self.fixed.nodes[a as usize].below(), self.posed.nodes[b as usize].below()) {
            (Step::SplitFixed, Below::Children([left, right]), _) => [(left, b), (right, b)],
            (Step::SplitPosed, _, Below::Children([left, right])) => [(a, left), (a, right)],
            _ => return self.explore(a, b),
        };
        self.record(step);
        let mut apart = prune;
        for (a, b) in below {
            apart &= self.follow(a, b, old, prune);
        }
        apart = apart && !self.overlap(a, b);
        if apart && let Some(route) = &mut self.route {
            // This split and its two stops become one stop.
            route.truncate(route.len() - 3);
            route.push(Step::Stop);
        }
        apart
    }
}
