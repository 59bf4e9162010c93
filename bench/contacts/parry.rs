//! All intersecting pairs, by our trees and by parry's.
//!
//! parry has no call that lists them. Its trees are walked as its own `intersect_meshes` walks them, and the leaves go
//! to its own test of two triangles or, to compare the trees alone, to ours.

pub use parry3d_f64::math::Vector;
use parry3d_f64::math::{Matrix, Pose as ParryPose, Rotation};
use parry3d_f64::query::details::intersection_test_support_map_support_map as gjk;
use parry3d_f64::{bounding_volume::BoundingVolume, partitioning::BvhNode, shape::TriMesh};
use warpball::contacts::{Exact, Mesh, Pair, Pose, TreeKind, intersect};

use crate::{heading, interleaved, pose_at, ring, timed};

fn build(mesh: &Mesh) -> TriMesh {
    let vertices = mesh.vertices.iter().copied().map(Vector::from_array).collect();
    TriMesh::new(vertices, mesh.triangles.clone()).expect("the ring has triangles")
}

fn pairs([fixed, posed]: &[TriMesh; 2], pose: &Pose, own_test: bool) -> Vec<Pair> {
    let rotation = Rotation::from_mat3(&Matrix::from_cols_array_2d(&pose.rotation).transpose());
    let placed = ParryPose::from_parts(pose.translation.into(), rotation);
    let overlap = |a: &BvhNode, b: &BvhNode| a.aabb().intersects(&b.aabb().transform_by(&placed));
    let meet = |&(a, b): &(u32, u32)| {
        let (a, b) = (fixed.triangle(a), posed.triangle(b));
        let corners = |triangle: &parry3d_f64::shape::Triangle| triangle.vertices().map(|x| x.to_array());
        if own_test { gjk(&placed, &a, &b) } else { intersect(&corners(&a), &pose.triangle(&corners(&b))) }
    };
    fixed.bvh().leaf_pairs(posed.bvh(), overlap).filter(meet).map(Pair::from).collect()
}

pub fn beside_parry() {
    let poses: Vec<_> = (0..20).map(|step| pose_at(f64::from(step) / 20.0)).collect();
    heading(
        "triangles in each | pairs | obb, ms | 18-dop | parry | parry's tree, our triangle test | build: obb | 18-dop \
         | parry | pairs on which parry's test differs",
    );
    for triangles in [1000, 10_000, 100_000] {
        let ring = ring(triangles);
        let ours = |case: usize| Exact::new([TreeKind::Obb, TreeKind::Dop18][case], &ring, &ring, false);
        let theirs = || [build(&ring), build(&ring)];
        let builds = interleaved(3, |case| if case < 2 { timed(|| ours(case)).1 } else { timed(theirs).1 });
        let (mut ours, theirs, mut found) = ([ours(0), ours(1)], theirs(), vec![Vec::new(); 4]);
        let times = interleaved(4, |case| {
            let query = |pose| if case < 2 { ours[case].pairs(pose).0 } else { pairs(&theirs, pose, case == 2) };
            let time;
            (found[case], time) = timed(|| poses.iter().map(query).collect());
            time / poses.len() as f64
        });
        found.iter_mut().flatten().for_each(|pairs| pairs.sort_unstable());
        assert!(found[0] == found[1] && found[0] == found[3], "the trees disagree");
        let missing = |a: &[Pair], b: &[Pair]| a.iter().filter(|pair| b.binary_search(pair).is_err()).count();
        let differing: usize = found[0].iter().zip(&found[2]).map(|(a, b)| missing(a, b) + missing(b, a)).sum();
        let count = found[0].iter().map(Vec::len).sum::<usize>();
        let cells = |values: &[f64], digits| values.iter().map(|ms| format!("{ms:.digits$} | ")).collect::<String>();
        let (each, times, builds) = (count / poses.len(), cells(&times, 2), cells(&builds, 1));
        println!("| {triangles} | {each} | {times}{builds}{differing} of {count} |");
    }
}
