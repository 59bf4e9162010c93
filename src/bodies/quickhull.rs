//! The surface of a convex hull, by Barber, Dobkin and Huhdanpaa, "The Quickhull Algorithm for Convex Hulls".
//!
//! Drawn parts have many points in one plane but for rounding. There parry's hull gives a wrong surface or exhausts
//! memory, so this one decides each side of a plane exactly.

use super::Vector;
use robust::{Coord3D, orient3d};
use rustc_hash::FxHashMap;

type Corners = [u32; 3];

struct Face {
    corners: Corners,
    /// Points above it. Each that is outside the hull so far is with one face.
    outside: Vec<u32>,
    is_covered: bool,
}

/// The hull's corners, and its faces counter-clockwise from outside. `None` if the points lie in one plane.
pub fn wrap(points: &[Vector]) -> Option<(Vec<Vector>, Vec<Corners>)> {
    let [a, b, c, d] = tetrahedron(points)?;
    let (mut faces, mut face_of) = (Vec::<Face>::new(), FxHashMap::default());
    let mut fresh = vec![[a, b, c], [b, a, d], [c, b, d], [a, c, d]];
    let (mut loose, mut next): (Vec<u32>, _) = ((0..points.len() as u32).collect(), 0);
    loop {
        for corners in fresh.drain(..) {
            face_of.extend(edges(corners).map(|edge| (edge, faces.len())));
            let outside = loose.extract_if(.., |&mut point| height(points, corners, point) > 0.0).collect();
            faces.push(Face { corners, outside, is_covered: false });
        }
        loose.clear();
        let Some(skipped) = faces[next..].iter().position(|face| !face.outside.is_empty()) else { break };
        next += skipped;
        let apex = highest(faces[next].outside.iter().copied(), |point| height(points, faces[next].corners, point))?;
        faces[next].is_covered = true;
        let mut covered = vec![next];
        while let Some(index) = covered.pop() {
            loose.extend(std::mem::take(&mut faces[index].outside));
            for (from, to) in edges(faces[index].corners) {
                face_of.remove(&(from, to));
                let Some(&beside) = face_of.get(&(to, from)).filter(|&&face| !faces[face].is_covered) else { continue };
                faces[beside].is_covered = height(points, faces[beside].corners, apex) > 0.0;
                if faces[beside].is_covered { covered.push(beside) } else { fresh.push([from, to, apex]) }
            }
        }
    }
    let (mut corners, mut numbers) = (Vec::new(), vec![None; points.len()]);
    let mut number = |point: u32| {
        *numbers[point as usize].get_or_insert_with(|| {
            corners.push(points[point as usize]);
            corners.len() as u32 - 1
        })
    };
    let faces = faces.iter().filter(|face| !face.is_covered).map(|face| face.corners.map(&mut number)).collect();
    Some((corners, faces))
}

/// Four points far apart, the last below the face of the others.
fn tetrahedron(points: &[Vector]) -> Option<[u32; 4]> {
    let (all, at) = (0..points.len() as u32, |point: u32| points[point as usize]);
    let a = highest(all.clone(), |point| at(point).distance(at(0)))?;
    let b = highest(all.clone(), |point| at(point).distance(at(a)))?;
    let c = highest(all.clone(), |point| (at(b) - at(a)).cross(at(point) - at(a)).length())?;
    let d = highest(all, |point| height(points, [a, b, c], point).abs())?;
    let rise = height(points, [a, b, c], d);
    (rise != 0.0).then_some(if rise < 0.0 { [a, b, c, d] } else { [b, a, c, d] })
}

fn highest(among: impl Iterator<Item = u32>, by: impl Fn(u32) -> f64) -> Option<u32> {
    among.map(|point| (point, by(point))).max_by(|a, b| a.1.total_cmp(&b.1)).map(|best| best.0)
}

/// Its sign is exact.
fn height(points: &[Vector], [a, b, c]: Corners, point: u32) -> f64 {
    let [a, b, c, d] = [a, b, c, point].map(|index| points[index as usize]).map(|p| Coord3D { x: p.x, y: p.y, z: p.z });
    -orient3d(a, b, c, d)
}

fn edges([a, b, c]: Corners) -> [(u32, u32); 3] {
    [(a, b), (b, c), (c, a)]
}
