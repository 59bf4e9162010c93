//! From the triangles of a file to a mesh: closes the cracks that rounding left, and drops faces without area.

use rustc_hash::FxHashMap;

use super::{MAX_COORDINATE, Numbered};
use crate::formats::fault::{Fault, Parsed};
use crate::physics::vector::{by_axis, square, sub};
use crate::space::mesh::{Mesh, Triangle, normal};

/// Vertices on open edges are one if they are nearer than this share of the mesh's size.
const CRACK: f64 = 1e-7;
/// A triangle has no area if its height is less than this share of its longest side.
const FLAT: f64 = 1e-12;

pub(super) fn mesh(triangles: &[Triangle], notes: &mut Vec<String>) -> Parsed<Numbered> {
    let mut mesh = Mesh::from_triangles(triangles);
    if mesh.vertices.len() > 1 && mesh.size() < 1.0 / MAX_COORDINATE {
        return Err(Fault::new(format!("the mesh is smaller than {:e}; rescale it", 1.0 / MAX_COORDINATE)));
    }
    let moved = close_cracks(&mut mesh);
    if moved > 0 {
        notes.push(format!("closed cracks by moving {moved} vertices less than {CRACK:e} of the mesh's size"));
    }
    let flat: Vec<_> = (0..triangles.len()).filter(|&index| is_flat(&mesh.corners(index))).collect();
    if flat.len() == triangles.len() {
        return Err(Fault::new("the file has no face with an area; export the shape as a surface of triangles"));
    }
    let mut numbers: Vec<_> = (0..triangles.len() as u32).collect();
    if let Some(first) = flat.first() {
        notes.push(format!("dropped {} triangle(s) without area; the first is number {first}, from 0", flat.len()));
        flip_away(&mut mesh, &flat, &mut numbers);
    }
    if moved > 0 || !flat.is_empty() {
        let kept: Vec<_>;
        (kept, numbers) = mesh.faces().zip(numbers).filter(|(face, _)| !is_flat(face)).unzip();
        mesh = Mesh::from_triangles(&kept);
    }
    Ok((mesh, numbers))
}

/// The squared length of the side that begins at each corner.
fn sides(triangle: &Triangle) -> [f64; 3] {
    by_axis(|i| square(sub(triangle[(i + 1) % 3], triangle[i])))
}

fn is_flat(triangle: &Triangle) -> bool {
    square(normal(triangle)).sqrt() <= FLAT * sides(triangle).into_iter().fold(0.0, f64::max)
}

/// Returns how many vertices were merged into others.
fn close_cracks(mesh: &mut Mesh) -> usize {
    let mut border = mesh.open_edges().into_flattened();
    border.sort_unstable();
    border.dedup();
    let (low, reach) = (mesh.bounds()[0], CRACK * mesh.size());
    let mut cells: FxHashMap<[i32; 3], Vec<u32>> = FxHashMap::default();
    let mut merged = FxHashMap::default();
    for vertex in border {
        let x = mesh.vertices[vertex as usize];
        let cell = |offset: [f64; 3]| by_axis(|d| (0.5 * ((x[d] - low[d]) / reach + offset[d])).floor() as i32);
        // Cells are twice the reach wide, so eight of them hold all that is near.
        let around = (0..8).filter_map(|n| cells.get(&cell(by_axis(|d| if n >> d & 1 == 0 { -1.0 } else { 1.0 }))));
        match around.flatten().find(|&&other| square(sub(mesh.vertices[other as usize], x)) <= reach * reach) {
            Some(&other) => drop(merged.insert(vertex, other)),
            None => cells.entry(cell([0.0; 3])).or_default().push(vertex),
        }
    }
    for vertex in mesh.triangles.as_flattened_mut() {
        *vertex = *merged.get(vertex).unwrap_or(vertex);
    }
    merged.len()
}

/// Three vertices in a line join one long edge to two short ones, so to drop their triangle would open the mesh.
/// The neighbour across the long edge is cut in two instead, and its halves take the places of both.
fn flip_away(mesh: &mut Mesh, flat: &[usize], numbers: &mut [u32]) {
    let edges = |[a, b, c]: [u32; 3]| [[a, b], [b, c], [c, a]].map(|[a, b]| [a.min(b), a.max(b)]);
    let sound = (0..mesh.triangles.len()).filter(|index| flat.binary_search(index).is_err());
    let mut owners: FxHashMap<_, _> = sound.flat_map(|i| edges(mesh.triangles[i]).map(|edge| (edge, i))).collect();
    // A flat triangle whose neighbour is flat too waits for that one's turn.
    let mut waiting = FxHashMap::default();
    let mut work = flat.to_vec();
    while let Some(index) = work.pop() {
        let lengths = sides(&mesh.corners(index));
        if lengths.contains(&0.0) {
            continue;
        }
        let longest = (0..3).max_by(|&a, &b| lengths[a].total_cmp(&lengths[b])).unwrap_or(0);
        let (edge, between) = (edges(mesh.triangles[index])[longest], mesh.triangles[index][(longest + 2) % 3]);
        let Some(neighbour) = owners.remove(&edge) else {
            waiting.insert(edge, index);
            continue;
        };
        let whole = mesh.triangles[neighbour];
        let halves = edge.map(|end| whole.map(|vertex| if vertex == end { between } else { vertex }));
        if halves.iter().any(|half| is_flat(&half.map(|vertex| mesh.vertices[vertex as usize]))) {
            continue;
        }
        numbers[index] = numbers[neighbour];
        for (place, half) in [index, neighbour].into_iter().zip(halves) {
            mesh.triangles[place] = half;
            for edge in edges(half) {
                owners.insert(edge, place);
                work.extend(waiting.remove(&edge));
            }
        }
    }
}
