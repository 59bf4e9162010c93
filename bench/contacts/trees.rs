//! Each kind of tree with tracking and without, and the cost of a ball's query.

use clap::ValueEnum;
use warpball::contacts::{Exact, Obb, Sweep, Tree, TreeKind, normal, shapes};

use crate::parry::Vector;
use crate::{heading, interleaved, pose_at, ring, timed};

const POSES: u32 = 100;

pub fn kinds() {
    let (ring, kinds) = (ring(10_000), TreeKind::value_variants());
    let builds = interleaved(kinds.len(), |kind| timed(|| Exact::new(kinds[kind], &ring, &ring, false)).1);
    // A pose moves the ring by about a fiftieth of a triangle's side, or by half of one.
    for (motion, step) in [("slow", 5e-4), ("fast", 1e-2)] {
        let mut counts = vec![[0; 3]; 2 * kinds.len()];
        let times = interleaved(counts.len(), |case| {
            let mut exact = Exact::new(kinds[case / 2], &ring, &ring, case % 2 == 1);
            exact.pairs(&pose_at(0.0));
            let (total, time) = timed(|| {
                (1..=POSES).fold([0; 3], |[pairs, volumes, triangles], pose| {
                    let (found, cost) = exact.pairs(&pose_at(step * f64::from(pose)));
                    [pairs + found.len() as u64, volumes + cost.volume_tests, triangles + cost.triangle_tests]
                })
            });
            counts[case] = total;
            time / f64::from(POSES)
        });
        assert!(counts.iter().all(|count| count[0] == counts[0][0]), "the trees disagree");
        println!("\n{motion}: {} pairs a pose", counts[0][0] / u64::from(POSES));
        heading("tree | build, ms | Nb | Np | ms | Nb, tracked | Np, tracked | ms, tracked");
        for (row, kind) in kinds.iter().enumerate() {
            let cells = |case: usize| {
                let [_, volumes, triangles] = counts[case].map(|count| count / u64::from(POSES));
                format!("{volumes} | {triangles} | {:.2}", times[case])
            };
            println!("| {} | {:.1} | {} | {} |", kind.name(), builds[row], cells(2 * row), cells(2 * row + 1));
        }
    }
}

/// Balls fly from scattered places to the wall of a sphere, where the first contact is with the first plane reached.
pub fn balls() {
    const SHOTS: u32 = 20_000;
    let trees = [1000, 10_000, 100_000].map(|triangles| Tree::<Obb>::new(&shapes::sphere(10.0, triangles)));
    let scattered =
        |n: u32, rates: [f64; 3]| Vector::from_array(rates.map(|rate| (rate.sqrt() * f64::from(n)).fract() - 0.5));
    heading("ball's radius | ns at 1,000 triangles | at 10,000 | at 100,000 | growth | triangles tested");
    for radius in [0.05, 0.5, 2.0] {
        let mut tested = [0; 3];
        let times = interleaved(trees.len(), |case| {
            tested[case] = 0;
            let shoot = |n| {
                let (from, velocity) = (8.0 * scattered(n, [2.0, 3.0, 5.0]), scattered(n, [7.0, 11.0, 13.0]));
                let ball = Sweep { position: from.into(), velocity: velocity.into(), acceleration: [0.0; 3], radius };
                trees[case].sweep(&ball, 0.0, f64::INFINITY, |_, face| {
                    tested[case] += 1;
                    let out = Vector::from_array(normal(face)).normalize();
                    (out.dot(Vector::from_array(face[0]) - from) - radius) / out.dot(velocity).max(0.0)
                });
            };
            timed(|| (1..=SHOTS).for_each(shoot)).1 * 1e6 / f64::from(SHOTS)
        });
        let [coarse, _, fine] = tested.map(|count: u32| f64::from(count) / f64::from(SHOTS));
        let (growth, [a, b, c]) = (times[2] / times[0], [times[0], times[1], times[2]]);
        println!("| {radius} | {a:.0} | {b:.0} | {c:.0} | {growth:.2} | {coarse:.1} to {fine:.1} |");
    }
}
