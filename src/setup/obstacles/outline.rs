//! What a mesh is to disks: lines in their plane. Each is held as a triangle whose last two corners are the same.

use super::pose::bounds;
use crate::Result;
use crate::digits::rounded;
use crate::error::refuse;
use crate::physics::Vector;
use crate::physics::triangle::Triangle;
use crate::physics::vector::{add_scaled, square, sub};
use crate::space::mesh::Mesh;
use std::collections::HashSet;

/// The rim of a flat mesh, or else its cut at the height `level`, which by default is half way up.
pub(super) fn of(triangles: &[Triangle], level: Option<f64>, notes: &mut Vec<String>) -> Result<Vec<Triangle>> {
    let [low, high] = bounds(triangles);
    let is_flat = is_flat([low, high]);
    let cut_at = level.unwrap_or(0.5 * (low[2] + high[2]));
    let ends = if is_flat { rim(triangles) } else { triangles.iter().filter_map(|face| cut(face, cut_at)).collect() };
    let flatten = |[a, b]: [Vector; 2]| [a, b, b].map(|x| [x[0], x[1], 0.0]);
    let lines: Vec<Triangle> = ends.into_iter().map(flatten).filter(|line| line[0] != line[1]).collect();
    if lines.is_empty() {
        refuse!(
            "disks meet its cut at z = {}, which is empty, since it runs from z = {} to {}: change its `rotation`, or \
             the third value of its `translation`",
            rounded(cut_at),
            rounded(low[2]),
            rounded(high[2])
        );
    }
    if !is_flat && level.is_none() {
        notes.push(format!("disks meet its cut at z = {}; its `rotation` turns it first", rounded(cut_at)));
    }
    Ok(lines)
}

fn is_flat([low, high]: [Vector; 2]) -> bool {
    high[2] - low[2] <= 1e-9 * square(sub(high, low)).sqrt()
}

/// Adds the lines that a file draws to the `outline` of its faces, which may be empty.
pub(super) fn add_lines(outline: &mut Vec<Triangle>, lines: Vec<Triangle>, notes: &mut Vec<String>) -> Result<()> {
    let [low, high] = bounds(&lines);
    if !lines.is_empty() && !is_flat([low, high]) {
        let reason = format!("they run from z = {} to {}", rounded(low[2]), rounded(high[2]));
        if outline.is_empty() {
            refuse!("its lines are not in one plane of z, since {reason}: give a `rotation`, such as [90, 0, 0]");
        }
        notes.push(format!("skipped its {} line(s), since {reason}", lines.len()));
        return Ok(());
    }
    // A line that is drawn twice would count as a closed loop.
    let key = |&[a, b, _]: &Triangle| {
        let [a, b] = [a, b].map(|x| [x[0], x[1]].map(|x| (x + 0.0).to_bits()));
        [a.min(b), a.max(b)]
    };
    let mut drawn: HashSet<_> = outline.iter().filter(|_| !lines.is_empty()).map(key).collect();
    let flattened = lines.into_iter().map(|line| line.map(|x| [x[0], x[1], 0.0]));
    outline.extend(flattened.filter(|line| line[0] != line[1] && drawn.insert(key(line))));
    if outline.is_empty() {
        refuse!("its lines have no length: give each two different vertices");
    }
    Ok(())
}

/// The open edges, each in the direction that its triangle gives it.
fn rim(triangles: &[Triangle]) -> Vec<[Vector; 2]> {
    let mesh = Mesh::from_triangles(triangles);
    let open = mesh.open_edges();
    let edges = mesh.triangles.iter().flat_map(|&[a, b, c]| [[a, b], [b, c], [c, a]]);
    let edges = edges.filter(|&[a, b]| open.binary_search(&[a.min(b), a.max(b)]).is_ok());
    edges.map(|ends| ends.map(|vertex| mesh.vertices[vertex as usize])).collect()
}

/// A corner at the level counts as below it, and a crossing is computed from below, so that neighbours agree on it.
fn cut(triangle: &Triangle, level: f64) -> Option<[Vector; 2]> {
    let crossing = |rising: bool| {
        (0..3).find_map(|i| {
            let (from, to) = (triangle[i], triangle[(i + 1) % 3]);
            let (below, above) = if rising { (from, to) } else { (to, from) };
            let share = (level - below[2]) / (above[2] - below[2]);
            (below[2] <= level && above[2] > level).then(|| add_scaled(below, sub(above, below), share))
        })
    };
    Some([crossing(false)?, crossing(true)?])
}
