//! Every query is held to brute force, with parry as the judge of distances.

use parry3d_f64::math::{Pose as ParryPose, Vector as ParryVector};
use parry3d_f64::query::PointQuery;

use super::*;
use crate::physics::vector::{Vector, add, add_scaled, by_axis, scale, square, sub};
use crate::physics::{Random, Stream};

fn dice(seed: u64) -> Random {
    Random::new(seed, Stream::Position, 0, 0)
}

fn within(reach: f64, random: &mut Random) -> Vector {
    by_axis(|_| reach * (2.0 * random.uniform() - 1.0))
}

fn lattice_point(random: &mut Random) -> Vector {
    by_axis(|_| (random.bits() % 3) as f64)
}

fn in_parry(triangle: &Triangle) -> parry3d_f64::shape::Triangle {
    triangle.map(ParryVector::from_array).into()
}

/// Smooth, flat, tangled, needle-like and single, each within about 1 of the origin.
fn meshes(random: &mut Random) -> [Mesh; 6] {
    let mut soup = |count, width: f64| {
        let triangle = |_| {
            let (a, b) = (within(1.0, random), within(1.0, random));
            [a, b, add(a, within(width, random))]
        };
        Mesh::from_triangles(&(0..count).map(triangle).collect::<Vec<_>>())
    };
    let solids = [shapes::torus(0.7, 0.3, 150), shapes::sphere(0.8, 100), shapes::cuboid([-0.5; 3], [0.5, 1.0, 0.5])];
    let [torus, sphere, cuboid] = solids;
    [torus, sphere, cuboid, soup(45, 0.5), soup(30, 1e-7), soup(1, 1.0)]
}

fn moved(mesh: &Mesh, by: f64, to: Vector) -> Mesh {
    let faces = mesh.faces().map(|face| face.map(|x| add_scaled(to, x, by)));
    Mesh::from_triangles(&faces.filter(|face| normal(face) != [0.0; 3]).collect::<Vec<_>>())
}

#[test]
fn shapes_are_closed_and_have_their_volumes() {
    use std::f64::consts::PI;
    let solids = [shapes::cuboid([1.0; 3], [2.0, 3.0, 4.0]), shapes::sphere(2.0, 5000), shapes::torus(2.0, 0.5, 5000)];
    for (mut mesh, volume) in solids.into_iter().zip([6.0, 32.0 / 3.0 * PI, PI * PI]) {
        assert!(mesh.is_closed());
        assert!((mesh.volume() / volume - 1.0).abs() < 0.015, "{} for {volume}", mesh.volume());
        mesh.triangles.pop();
        assert_eq!(mesh.open_edges().len(), 3);
    }
}

#[test]
fn a_pose_turns_about_x_then_y_then_z_and_then_moves() {
    assert_eq!(Pose::new([10.0, 0.0, 0.0], [90.0, 0.0, 90.0]).point([1.0, 2.0, 3.0]), [13.0, 1.0, 2.0]);
    let ([x, y, z], point) = ([20f64, -50.0, 400.0], [1.0, 2.0, 3.0]);
    let turned = ParryVector::from_array(point).rotate_x(x.to_radians()).rotate_y(y.to_radians());
    let expected = turned.rotate_z(z.to_radians()).to_array();
    assert!(square(sub(Pose::new([0.0; 3], [x, y, z]).point(point), expected)) < 1e-28);
}

/// On a small lattice, triangles touch in every degenerate way, and those that are apart are well apart.
#[test]
fn triangles_intersect_just_if_their_distance_is_zero() {
    let (mut random, mut counts) = (dice(1), [0; 2]);
    for case in 0..30_000 {
        let flatten = |[x, y, z]: Vector| if case % 4 == 0 { [x, y + z, x] } else { [x, y, z] };
        let [a, b] = [(); 2].map(|()| by_axis(|_| flatten(lattice_point(&mut random))));
        if square(normal(&a)) == 0.0 || square(normal(&b)) == 0.0 {
            continue;
        }
        let still = ParryPose::IDENTITY;
        let distance = parry3d_f64::query::distance(&still, &in_parry(&a), &still, &in_parry(&b)).unwrap().distance;
        assert_eq!((intersect(&a, &b), intersect(&b, &a)), (distance < 1e-6, distance < 1e-6), "{a:?} {b:?}");
        counts[usize::from(distance < 1e-6)] += 1;
    }
    assert!(counts.iter().all(|&count| count > 3000), "{counts:?}");
}

#[test]
fn the_least_gap_parts_two_triangles() {
    let floor = [[0.0, 0.0, 1.0], [4.0, 0.0, 1.0], [0.0, 4.0, 1.0]];
    let spike = |tip: f64| [[1.0, 1.0, tip], [1.0, 2.0, 3.0], [2.0, 1.0, 3.0]];
    assert!(intersect(&floor, &spike(1.0)) && !intersect(&floor, &spike(1f64.next_up())));
}

fn brute_force(fixed: &Mesh, posed: &Mesh, pose: &Pose) -> Vec<Pair> {
    let posed: Vec<_> = posed.faces().map(|face| pose.triangle(&face)).collect();
    let mut pairs = Vec::new();
    for (i, a) in (0..).zip(fixed.faces()) {
        pairs.extend((0..).zip(&posed).filter(|(_, b)| intersect(&a, b)).map(|(j, _)| [i, j]));
    }
    pairs
}

/// Checks a path with tracking and without, and returns what each cost.
fn check_path<V: Volume>(fixed: &Mesh, posed: &Mesh, path: &[(Pose, Vec<Pair>)]) -> [u64; 2] {
    let (fixed, posed, mut track) = (Tree::<V>::new(fixed), Tree::<V>::new(posed), Track::default());
    [false, true].map(|tracking| {
        let query = |(pose, expected): &(Pose, Vec<Pair>)| {
            let mut pairs = Vec::new();
            let cost = fixed.intersections(&posed, pose, tracking.then_some(&mut track), &mut pairs);
            pairs.sort_unstable();
            assert_eq!(&pairs, expected, "{} at {pose:?}", std::any::type_name::<V>());
            assert!(cost.triangle_tests >= pairs.len() as u64 && cost.volume_tests >= cost.triangle_tests.max(1));
            cost.volume_tests
        };
        path.iter().map(query).sum()
    })
}

fn check_all_trees(fixed: &Mesh, posed: &Mesh, poses: impl Iterator<Item = Pose>) -> (usize, [[u64; 2]; 5]) {
    let path: Vec<_> = poses.map(|pose| (pose, brute_force(fixed, posed, &pose))).collect();
    let checks =
        [check_path::<Dop<3>>, check_path::<Dop<7>>, check_path::<Dop<9>>, check_path::<Dop<13>>, check_path::<Obb>];
    (path.iter().map(|(_, pairs)| pairs.len()).sum(), checks.map(|check| check(fixed, posed, &path)))
}

#[test]
fn every_tree_finds_the_pairs_of_brute_force_at_any_scale_and_place() {
    let (mut random, mut found) = (dice(2), 0);
    let meshes = meshes(&mut random);
    for case in 0..72 {
        let (size, place) = [(1.0, 0.0), (1e-9, 0.0), (1e9, 0.0), (1.0, 1e9), (1.0, 30.0)][case % 5];
        let place = within(place, &mut random);
        let (fixed, posed) = (moved(&meshes[case % 6], size, place), moved(&meshes[case / 6 % 6], size, [0.0; 3]));
        let pose = |_| Pose::new(add(place, within(size, &mut random)), within(180.0, &mut random));
        found += check_all_trees(&fixed, &posed, (0..6).map(pose)).0;
    }
    assert!(found > 5000, "{found}");
}

#[test]
fn every_tree_finds_faces_edges_and_corners_that_only_touch() {
    let (mut random, cube) = (dice(3), shapes::cuboid([-1.0; 3], [1.0; 3]));
    let pose = |_| Pose::new(lattice_point(&mut random), scale(lattice_point(&mut random), 90.0));
    assert!(check_all_trees(&cube, &cube, (0..100).map(pose)).0 > 2000);
    let torus = shapes::torus(0.7, 0.3, 200);
    let (found, _) = check_all_trees(&torus, &torus, [Pose::new([0.0; 3], [0.0; 3])].into_iter());
    assert_eq!(found, 13 * torus.triangles.len(), "each meets itself and the twelve that share a vertex with it");
}

#[test]
fn tracking_saves_tests_on_a_smooth_path_and_lets_go_when_the_meshes_part() {
    let torus = shapes::torus(0.7, 0.3, 300);
    let near = |step: u32| Pose::new([0.5 + 0.002 * f64::from(step), 0.1, 0.0], [60.0, 0.1 * f64::from(step), 0.0]);
    let (_, costs) = check_all_trees(&torus, &torus, (0..20).map(near));
    assert!(costs.iter().all(|[plain, tracked]| 10 * tracked < 7 * plain), "{costs:?}");
    assert!(costs[3][0] < costs[0][0], "26 faces fit closer than 6: {costs:?}");

    let (tree, mut track) = (Tree::<Obb>::new(&torus), Track::default());
    let mut tests = |pose| tree.intersections(&tree, &pose, Some(&mut track), &mut Vec::new()).volume_tests;
    assert!(tests(near(0)) > 100);
    assert_eq!([(); 5].map(|()| tests(Pose::new([9.0; 3], [0.0; 3])))[4], 1);
}

/// Each ball is aimed to be exactly its radius from some triangle at a known time, often in a graze.
#[test]
fn a_sweep_visits_every_triangle_that_the_ball_touches() {
    let (mut random, mut visits, mut offered) = (dice(4), 0, 0);
    for (case, mesh) in meshes(&mut random).iter().cycle().take(18).enumerate() {
        let (size, place) = [(1.0, 0.0), (1e-9, 0.0), (1.0, 1e5)][case / 6];
        let mesh = moved(mesh, size, [place; 3]);
        let tree = Tree::<Obb>::new(&mesh);
        for shot in 0..300 {
            let (centre, time) = (add([place; 3], within(size, &mut random)), 3.0 * random.uniform());
            let centre = if shot % 7 == 0 { mesh.vertices[shot % mesh.vertices.len()] } else { centre };
            let nearest = |face: Triangle| {
                let seen = in_parry(&face.map(|corner| scale(sub(corner, centre), 1.0 / size)));
                seen.project_local_point(ParryVector::ZERO, true).point
            };
            let offsets: Vec<_> = mesh.faces().map(nearest).collect();
            let touched = *offsets.iter().min_by(|a, b| a.length().total_cmp(&b.length())).unwrap();
            let any = ParryVector::from_array(within(size, &mut random));
            let arriving = [any, any.cross(touched), ParryVector::ZERO][shot % 3].to_array();
            let acceleration = within(if shot % 2 == 0 { size } else { 0.0 }, &mut random);
            let velocity = add_scaled(arriving, acceleration, -time);
            let position = add_scaled(centre, add_scaled(velocity, acceleration, 0.5 * time), -time);
            let ball = Sweep { position, velocity, acceleration, radius: touched.length() * size };
            let (from, limit) = [(0.0, time), (time, time), (0.5 * time, f64::INFINITY), (time, 9.0)][shot / 6 % 4];
            let mut visited = vec![false; offsets.len()];
            tree.sweep(&ball, from, limit, |index, _| {
                assert!(!std::mem::replace(&mut visited[index as usize], true));
                time
            });
            for (offset, &visited) in offsets.iter().zip(&visited) {
                assert!(visited || offset.length() > touched.length() + 1e-13, "case {case}, shot {shot}");
            }
            visits += visited.iter().filter(|&&visited| visited).count();
            offered += visited.len();
        }
    }
    assert!(5 * visits < offered, "{visits} of {offered}");
}

/// Inside a convex mesh, the first contact is with the plane that is reached first.
#[test]
fn a_large_ball_has_as_few_candidates_on_a_fine_mesh_as_on_a_coarse_one() {
    let candidates = [500, 20_000].map(|triangles| {
        let (tree, mut random, mut visits) = (Tree::<Obb>::new(&shapes::sphere(5.0, triangles)), dice(5), 0);
        for _ in 0..300 {
            let (position, velocity) = (within(2.0, &mut random), within(1.0, &mut random));
            let ball = Sweep { position, velocity, acceleration: [0.0; 3], radius: 1.0 };
            tree.sweep(&ball, 0.0, f64::INFINITY, |_, face| {
                visits += 1;
                let out = ParryVector::from_array(normal(face)).normalize();
                let gap = out.dot(sub(face[0], position).into()) - ball.radius;
                gap / out.dot(velocity.into()).max(0.0)
            });
        }
        visits
    });
    assert!(candidates[0] < 4 * 300 && 2 * candidates[1] < 3 * candidates[0], "{candidates:?}");
}

#[test]
fn inside_is_what_the_closed_form_says_however_faces_are_wound() {
    let (mut random, mut mesh, mut inside) = (dice(6), shapes::torus(0.7, 0.3, 2000), 0);
    mesh.triangles.iter_mut().step_by(3).for_each(|triangle| triangle.swap(0, 1));
    let tree = Tree::<Obb>::new(&mesh);
    // The second half lie where the first ray runs straight into a vertex.
    let aimed = mesh.vertices.iter().map(|&vertex| add_scaled(vertex, inside::RAYS[0], -0.25));
    for [x, y, z] in (0..1000).map(|_| within(1.0, &mut random)).chain(aimed) {
        let depth = 0.3 - (x.hypot(y) - 0.7).hypot(z);
        assert!(depth.abs() < 0.01 || tree.contains([x, y, z]) == (depth > 0.0), "{x} {y} {z}");
        inside += usize::from(depth > 0.0);
    }
    assert!(inside > 300);
    assert!(!Tree::<Obb>::new(&Mesh::default()).contains([0.0; 3]));
}
