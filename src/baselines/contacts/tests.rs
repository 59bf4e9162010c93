use std::time::Duration;

use super::space::Space;
use super::*;

const SWARMS: [Method; 3] = [Method::Pso, Method::Sapso, Method::Isapso];

fn swarm_of(method: Method) -> SwarmSettings {
    SwarmSettings { method, particles: 30 }
}

#[test]
fn the_space_follows_each_of_the_papers_cases() {
    let after = |bests: &[f64], both_sides| {
        let mut space = Space::new(&[[-8.0, 8.0]]);
        bests.iter().for_each(|&best| _ = space.adapt(&[best], both_sides));
        space.range(0)
    };
    assert_eq!(after(&[5.0], true), [-8.0, 10.0]);
    assert_eq!(after(&[-5.0], true), [-16.0, 8.0]);
    // A best point near the centre ends the expansion. The bounds are then 4 and 8 on either side.
    for (best, upper) in [(3.0, 4.0), (4.5, 6.0), (7.5, 9.0)] {
        assert_eq!(after(&[0.0, best], true), [-4.0, upper]);
        assert_eq!(after(&[0.0, -best], true), [-upper, 4.0]);
        assert_eq!(after(&[0.0, best], false), [-8.0, upper]);
    }
    assert_eq!(after(&[0.0, 6.0], true), [-8.0, 8.0]);
    assert_eq!(after(&[0.0, 1.0, 1.0], true), [-2.4, 2.0]);
}

#[test]
fn every_swarm_finds_the_bottom_of_a_bowl_even_outside_its_first_space() {
    for method in SWARMS {
        for bottom in [3.0, -40.0] {
            let mut lowest = f64::INFINITY;
            let mut bowl = |x: &[f64]| {
                let height = x.iter().map(|x| (x - bottom) * (x - bottom)).sum();
                lowest = lowest.min(height);
                height
            };
            let mut swarm = Swarm::new(swarm_of(method), &[[-10.0, 10.0]; 5], 1, &mut bowl);
            (0..300).for_each(|_| swarm.step(&mut bowl));
            assert!(swarm.least() < 1e-8 && swarm.least() == lowest, "{method:?}: {} and {lowest}", swarm.least());
        }
    }
}

fn rings(triangles: usize) -> (Mesh, Pose, Vec<Pair>) {
    let (ring, pose) = (shapes::torus(1.0, 0.4, triangles), Pose::new([0.5, 0.2, 0.1], [70.0, 10.0, 0.0]));
    let (mut pairs, _) = Exact::new(TreeKind::Obb, &ring, &ring, false).pairs(&pose);
    pairs.sort_unstable();
    (ring, pose, pairs)
}

#[test]
fn a_search_keeps_its_budget_repeats_itself_and_reports_only_true_pairs_once() {
    let (ring, pose, exact) = rings(2000);
    let sample = Sample::new(&ring, &ring, usize::MAX, 1);
    let found = |swarm| {
        let found = sample.search(&pose, swarm, Budget::Evaluations(100_001), 7);
        assert_eq!(found, sample.search(&pose, swarm, Budget::Evaluations(100_001), 7));
        assert_eq!(found.evaluations, 100_001);
        let pairs: std::collections::BTreeSet<_> = found.pairs.iter().map(|(pair, _)| *pair).collect();
        assert!(pairs.len() == found.pairs.len() && pairs.iter().all(|pair| exact.contains(pair)));
        pairs.len()
    };
    let at_random = found(swarm_of(Method::Random));
    for method in SWARMS {
        assert!(found(swarm_of(method)) > 10 * at_random.max(1), "{method:?} against {at_random}");
    }
    assert_eq!(sample.search(&pose, swarm_of(Method::Isapso), Budget::Time(Duration::ZERO), 1).evaluations, 256);
}

#[test]
fn a_long_search_finds_just_the_pairs_that_its_sample_holds() {
    let (ring, pose, mut exact) = rings(150);
    let sample = Sample::new(&ring, &ring, 90, 1);
    assert_eq!(sample.sizes(), [90, 90]);
    exact.retain(|&pair| sample.holds(pair));
    assert!(exact.len() > 10);
    for swarm in [Method::Random, Method::Isapso].map(swarm_of) {
        let found = sample.search(&pose, swarm, Budget::Evaluations(300_000), 1);
        let mut pairs: Vec<_> = found.pairs.iter().map(|(pair, _)| *pair).collect();
        pairs.sort_unstable();
        assert_eq!(pairs, exact);
    }
}
