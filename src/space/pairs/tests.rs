//! Each search against brute force, and the balls that it reads.

use super::*;
use crate::physics::{Random, Stream};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// Of up to `boxes` along each periodic axis.
fn shifts(domain: &Domain, boxes: i32) -> Vec<Shift> {
    let images = |d: usize| if domain.periodic[d] { -boxes..=boxes } else { 0..=0 };
    images(0).flat_map(|x| images(1).flat_map(move |y| images(2).map(move |z| [x, y, z].map(f64::from)))).collect()
}

/// Nine balls in ten are in a cluster `width` across, about a corner and so split by any periodic face. Radii are
/// spread over a factor of 1,000.
fn uneven(domain: &Domain, count: usize, width: f64, random: &mut Random) -> Vec<(Vector, f64)> {
    let ball = |index: usize| {
        let clustered = !index.is_multiple_of(10);
        let along = |d: usize| {
            let (size, share) = (domain.size[d], random.uniform());
            let low = if domain.periodic[d] { -0.5 * width } else { 0.0 };
            if d < domain.dim {
                (if clustered { low + share * width } else { share * size }).rem_euclid(size)
            } else {
                0.0
            }
        };
        (from_fn(along), 0.1 * width * libm::pow(1e-3, random.uniform().sqrt()))
    };
    (0..count).map(ball).collect()
}

/// An index that counts the balls it reads once it is built.
fn counting<'a>(
    domain: &Domain,
    balls: &'a [(Vector, f64)],
    reads: &'a AtomicUsize,
) -> Pairs<impl Fn(usize) -> (Vector, f64) + Sync + use<'a>> {
    let pairs = Pairs::new(domain, balls.len(), |index| {
        reads.fetch_add(1, Relaxed);
        balls[index]
    });
    reads.store(0, Relaxed);
    pairs
}

fn all_pairs(domain: &Domain, balls: &[(Vector, f64)], reach: Reach) -> Vec<Pair> {
    let (shifts, mut pairs) = (shifts(domain, 3), Vec::new());
    for (a, b) in (0..balls.len()).flat_map(|b| (0..b).map(move |a| (a, b))) {
        let separations = shifts.iter().map(|&shift| domain.separation(balls[a].0, balls[b].0, shift));
        let each = separations.map(|separation| Pair { a, b, separation, contact: balls[a].1 + balls[b].1 });
        pairs.extend(each.filter(|pair| pair.distance() <= reach.of(pair.contact)));
    }
    pairs
}

#[test]
fn the_pairs_are_those_that_trying_all_images_of_all_pairs_finds() {
    for seed in 0..40 {
        let mut random = Random::new(seed, Stream::Position, 0, 0);
        let size = from_fn(|_| 1.5 + 12.0 * random.uniform());
        let domain = Domain::new(2 + seed as usize % 2, size, from_fn(|_| random.uniform() < 0.7));
        let mut ball = |_| {
            let x = from_fn(|d| if d < domain.dim { random.uniform() * size[d] } else { 0.0 });
            (x, if random.uniform() < 0.05 { 0.8 } else { 0.02 })
        };
        let balls: Vec<_> = (0..2 + 5 * seed).map(&mut ball).collect();
        let (pairs, reach) = (Pairs::new(&domain, balls.len(), |i| balls[i]), Reach { stretch: 1.2, margin: 1.0 });
        let (found, expected) = (pairs.within(reach), all_pairs(&domain, &balls, reach));
        assert_eq!(found.len(), expected.len(), "seed {seed}");
        assert!(expected.iter().all(|pair| found.contains(pair)), "seed {seed}");

        let far = Reach::centres(if seed < 4 { 99.0 } else { 5.0 });
        let least = all_pairs(&domain, &balls, far).iter().map(Pair::gap).fold(f64::INFINITY, f64::min);
        assert_eq!(pairs.closest().unwrap().gap(), least, "seed {seed}");
    }
}

#[test]
fn clouds_in_a_huge_box_and_heaps_of_overlaps_take_linear_work() {
    const COUNT: usize = 20_000;
    for (spread, radius) in [(40.0, 0.5), (1.0, 50.0), (0.0, 0.5)] {
        let mut random = Random::new(1, Stream::Position, 0, 0);
        let mut centre = |i: usize| from_fn(|_| (i % 3) as f64 * 3e9 + spread * random.uniform());
        let (centres, reads): (Vec<Vector>, _) = ((0..COUNT).map(&mut centre).collect(), AtomicUsize::new(0));
        let ball = |i: usize| {
            reads.fetch_add(1, Relaxed);
            (centres[i], radius)
        };
        let closest = Pairs::new(&Domain::new(3, [1e10; 3], [true; 3]), COUNT, ball).closest().unwrap();
        assert!(closest.gap() < 0.0);
        assert!(reads.into_inner() < 60 * COUNT);
    }
}

#[test]
fn fewer_than_two_balls_have_no_closest_pair() {
    for count in 0..2 {
        assert!(Pairs::new(&Domain::new(3, [2.0; 3], [true; 3]), count, |_| ([1.0; 3], 0.5)).closest().is_none());
    }
}

#[track_caller]
fn assert_nearest_are_those_of_all_images(domain: &Domain, balls: &[(Vector, f64)], boxes: i32) {
    let (pairs, shifts) = (Pairs::new(domain, balls.len(), |i| balls[i]), shifts(domain, boxes));
    let mut nearest = pairs.nearest(12);
    for &(x, _) in balls.iter().step_by(1 + balls.len() / 40) {
        let images = balls.iter().flat_map(|ball| shifts.iter().map(|&shift| domain.separation(x, ball.0, shift)));
        let ranked = images.map(|separation| (square(separation).to_bits(), separation.map(f64::to_bits)));
        let mut expected: Vec<_> = ranked.filter(|image| image.0 > 0).collect();
        expected.sort_unstable();
        expected.truncate(12);
        let found = nearest.to(x);
        let bits = found.iter().map(|near| (near.distance_squared.to_bits(), near.separation.map(f64::to_bits)));
        assert_eq!(bits.collect::<Vec<_>>(), expected, "{domain:?}");
    }
}

#[test]
fn the_nearest_balls_in_and_around_a_cluster_are_those_that_sorting_all_images_finds() {
    for seed in 0..24 {
        let mut random = Random::new(seed, Stream::Position, 0, 0);
        let size = from_fn(|_| 50.0 + 50.0 * random.uniform());
        let domain = Domain::new(2 + seed as usize % 2, size, from_fn(|_| random.uniform() < 0.7));
        let balls = uneven(&domain, 20 + 20 * seed as usize, 2.0, &mut random);
        assert_nearest_are_those_of_all_images(&domain, &balls, 1);
    }
    // More leaves than a search keeps.
    let domain = Domain::new(3, [50.0; 3], [true, false, false]);
    let balls = uneven(&domain, 4000, 5.0, &mut Random::new(1, Stream::Position, 0, 0));
    assert_nearest_are_those_of_all_images(&domain, &balls, 1);
}

#[test]
fn the_nearest_balls_may_be_tied_coincident_too_few_or_many_boxes_away() {
    let lattice: Vec<_> = (0..216).map(|i| ([i % 6, i / 6 % 6, i / 36].map(f64::from), 0.5)).collect();
    for periodic in [[true; 3], [false; 3], [true, false, true]] {
        let domain = Domain::new(3, [6.0; 3], periodic);
        assert_nearest_are_those_of_all_images(&domain, &lattice, 1);
        assert_nearest_are_those_of_all_images(&domain, &[([1.0; 3], 0.0); 40], 2);
        assert_nearest_are_those_of_all_images(&domain, &lattice[..3], 2);
    }
    for thin in 0..3 {
        let domain = Domain::new(3, from_fn(|d| if d == thin { 1.0 } else { 1e4 }), [true; 3]);
        let balls = uneven(&domain, 12, 30.0, &mut Random::new(1, Stream::Position, 0, 0));
        assert_nearest_are_those_of_all_images(&domain, &balls, 7);
    }
}

#[test]
fn a_ball_reachable_only_across_two_faces_at_once_is_found() {
    let domain = Domain::new(2, [100.0; 3], [true; 3]);
    let pairs = Pairs::new(&domain, 1, |_| ([1.0, 1.0, 0.0], 0.5));
    assert_eq!(pairs.nearest(1).to([99.0, 99.0, 0.0])[0].separation, [-2.0, -2.0, 0.0]);
}

#[test]
fn overlaps_among_clustered_balls_of_very_different_sizes_are_those_that_trying_all_finds() {
    let (reach, mut touching) = (Reach::contacts(1.25), 0);
    for seed in 0..8 {
        let mut random = Random::new(seed, Stream::Position, 0, 0);
        let domain = Domain::new(2 + seed as usize % 2, [40.0; 3], from_fn(|_| random.uniform() < 0.6));
        let all = uneven(&domain, 400, 5.0, &mut random);
        let (balls, probes) = all.split_at(150);
        let (pairs, expected) = (Pairs::new(&domain, balls.len(), |i| balls[i]), all_pairs(&domain, balls, reach));
        let found = pairs.within(reach);
        assert!(found.len() == expected.len() && expected.iter().all(|pair| found.contains(pair)), "seed {seed}");
        let gap =
            |a: (Vector, f64), b: (Vector, f64)| square(domain.nearest_separation(a.0, b.0)).sqrt() / (a.1 + b.1) - 1.0;
        let gaps = (0..balls.len()).flat_map(|b| (0..b).map(move |a| gap(balls[a], balls[b])));
        assert_eq!(pairs.closest().unwrap().gap(), gaps.fold(f64::INFINITY, f64::min), "seed {seed}");
        for &probe in probes {
            let touches = balls.iter().any(|&ball| gap(ball, probe) <= 0.25);
            assert_eq!(pairs.any_around(probe.0, probe.1, reach), touches, "seed {seed}");
            touching += usize::from(touches);
        }
    }
    assert!((20..1900).contains(&touching), "{touching}");
}

#[test]
fn searches_read_a_bounded_number_of_balls_for_each_ball_however_dense_the_cluster() {
    for (count, width) in [(3000, 100.0), (30_000, 100.0), (30_000, 0.01)] {
        let (domain, reads) = (Domain::new(3, [500.0; 3], [true; 3]), AtomicUsize::new(0));
        let mut balls = uneven(&domain, count, width, &mut Random::new(1, Stream::Position, 0, 0));
        // The cluster's packing fraction is then the same at any count.
        balls.iter_mut().for_each(|ball| ball.1 *= 10.0 / libm::cbrt(count as f64));
        let pairs = counting(&domain, &balls, &reads);
        let per_ball = || reads.swap(0, Relaxed) / count;

        // A search that has kept no leaves reads every ball that it looks at.
        assert!(balls.iter().all(|ball| pairs.nearest(12).to(ball.0).len() == 12));
        let nearest = per_ball();
        let mut search = pairs.nearest(12);
        assert!(pairs.in_space_order().all(|index| search.to(balls[index].0).len() == 12));
        let in_order = per_ball();
        assert!(in_order < LEAF, "{in_order}");
        assert!(pairs.closest().is_some() && !pairs.within(Reach::contacts(1.25)).is_empty());
        let near_pairs = per_ball();
        assert!(balls.iter().all(|ball| pairs.any_around(ball.0, width, Reach::contacts(1.0))));
        let engulfing = per_ball();
        assert!(
            nearest < 6 * LEAF && near_pairs < 2 * LEAF && engulfing < 2 * LEAF,
            "{nearest}, {near_pairs}, {engulfing}"
        );
    }
}
