//! Discrete oriented polytopes: the intervals that some triangles cover along fixed directions. See Klosowski and
//! others, "Efficient collision detection using bounding volume hierarchies of k-DOPs".
//!
//! A turned polytope is not rebuilt. Each direction of the fixed mesh is a sum of three directions of the turned one,
//! with weights that depend only on the pose, as in Zachmann, "Rapid collision detection by dynamically aligned
//! DOP-trees".

use super::tree::spans;
use super::{Pose, Triangle, Volume};
use crate::physics::vector::{Vector, by_axis, dot, taxicab};

/// To a cube's faces, corners and edges.
#[rustfmt::skip]
const DIRECTIONS: [Vector; 13] = [
    [1., 0., 0.], [0., 1., 0.], [0., 0., 1.],
    [1., 1., 1.], [1., -1., 1.], [1., 1., -1.], [1., -1., -1.],
    [1., 1., 0.], [1., 0., 1.], [0., 1., 1.], [1., -1., 0.], [1., 0., -1.], [0., 1., -1.],
];

/// A k-DOP with k = 2 `N`: 6 (faces), 14 (and corners), 18 (faces and edges) or 26 (all).
#[derive(Clone, Copy, Debug)]
pub struct Dop<const N: usize> {
    /// The middle of each interval, and half its width.
    spans: [(f32, f32); N],
}

/// One direction of the fixed mesh, in terms of the posed mesh's.
#[derive(Clone, Copy)]
pub struct Blend {
    parts: [(usize, f64); 3],
    shift: f64,
    margin: f64,
}

impl<const N: usize> Dop<N> {
    const DIRECTIONS: [Vector; N] = {
        assert!(matches!(N, 3 | 7 | 9 | 13));
        let (mut directions, mut i) = ([[0.0; 3]; N], 0);
        while i < N {
            directions[i] = DIRECTIONS[if N == 9 && i >= 3 { i + 4 } else { i }];
            i += 1;
        }
        directions
    };

    /// The three directions around `x`, with the weights that make their sum `x`.
    fn parts(x: Vector) -> [(usize, f64); 3] {
        let mut axes = [0, 1, 2];
        axes.sort_unstable_by(|&i, &j| x[j].abs().total_cmp(&x[i].abs()));
        let [a, b, c] = axes.map(|axis| x[axis].abs());
        // In a frame where x = (a, b, c) and a >= b >= c >= 0.
        let parts = match N {
            3 => [([1., 0., 0.], a), ([0., 1., 0.], b), ([0., 0., 1.], c)],
            7 => [([1., 0., 0.], a - c), ([0., 1., 0.], b - c), ([1., 1., 1.], c)],
            9 if a >= b + c => [([1., 0., 0.], a - b - c), ([1., 1., 0.], b), ([1., 0., 1.], c)],
            9 => {
                let half = 0.5 * (a + b + c);
                [([1., 1., 0.], half - c), ([1., 0., 1.], half - b), ([0., 1., 1.], half - a)]
            }
            _ => [([1., 0., 0.], a - b), ([1., 1., 0.], b - c), ([1., 1., 1.], c)],
        };
        parts.map(|(sorted, weight): (Vector, f64)| {
            let mut direction = [0.0; 3];
            (0..3).for_each(|i| direction[axes[i]] = sorted[i] * x[axes[i]].signum());
            let sign = direction.into_iter().find(|&part| part != 0.0).unwrap_or(1.0);
            let listed = Self::DIRECTIONS.iter().position(|&known| known == by_axis(|d| sign * direction[d]));
            (listed.expect("each set of directions has the cube's symmetry"), sign * weight)
        })
    }
}

impl<const N: usize> Volume for Dop<N> {
    type Placement = [Blend; N];

    fn around(triangles: &[Triangle]) -> Self {
        Dop { spans: spans(Self::DIRECTIONS, triangles) }
    }

    fn girth(&self) -> f32 {
        self.spans[0].1 + self.spans[1].1 + self.spans[2].1
    }

    fn placement(pose: &Pose, margin: f64) -> [Blend; N] {
        Self::DIRECTIONS.map(|direction| Blend {
            parts: Self::parts(pose.turned_back(direction)),
            shift: dot(direction, pose.translation),
            margin: margin * taxicab(direction),
        })
    }

    #[inline]
    fn overlaps(&self, posed: &Self, placement: &[Blend; N]) -> bool {
        self.spans.iter().zip(placement).all(|(&(middle, half), blend)| {
            let (mut apart, mut reach) = (blend.shift - f64::from(middle), blend.margin + f64::from(half));
            for (direction, weight) in blend.parts {
                let (middle, half) = posed.spans[direction];
                apart += weight * f64::from(middle);
                reach += weight.abs() * f64::from(half);
            }
            apart.abs() <= reach
        })
    }
}
