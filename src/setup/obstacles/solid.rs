//! What a mesh encloses.

use super::pose::bounds;
use crate::physics::triangle::Triangle;
use crate::physics::vector::sub;
use crate::physics::{Domain, Vector};
use crate::space::mesh::{Mesh, Obb, Sweep, Tree};

/// The solid parts of a box.
pub(super) struct Matter {
    pub domain: Domain,
    /// What balls stay out of, and what they stay in.
    pub solids: Vec<Solid>,
    pub containers: Vec<Solid>,
}

impl Matter {
    pub fn new(domain: Domain) -> Matter {
        Matter { domain, solids: Vec::new(), containers: Vec::new() }
    }

    /// Returns whether the triangles enclose anything, and the number of open edges, or among disks of loose ends.
    pub fn add(&mut self, triangles: &[Triangle], inside: bool) -> (bool, usize) {
        let (solid, gaps) = Solid::of(triangles, self.domain.dim);
        let encloses = solid.is_some();
        if inside { &mut self.containers } else { &mut self.solids }.extend(solid);
        (encloses, gaps)
    }

    pub fn is_free(&self, x: Vector) -> bool {
        let holds = |solid: &Solid| solid.contains(&self.domain, x);
        (self.containers.is_empty() || self.containers.iter().any(holds)) && !self.solids.iter().any(holds)
    }
}

/// The connected pieces of a mesh that are closed. The others are sheets, and enclose nothing.
pub(super) struct Solid {
    tree: Tree<Obb>,
    pub bounds: [Vector; 2],
    /// Right only if the triangles are wound alike.
    pub volume: f64,
}

impl Solid {
    fn of(triangles: &[Triangle], dim: usize) -> (Option<Solid>, usize) {
        let mesh = Mesh::from_triangles(triangles);
        let open = if dim == 2 { loose_ends(&mesh) } else { mesh.open_edges().iter().map(|edge| edge[0]).collect() };
        let (piece, mut is_open) = (pieces(&mesh), vec![false; mesh.vertices.len()]);
        open.iter().for_each(|&vertex| is_open[piece[vertex as usize]] = true);
        let closed = triangles.iter().zip(&mesh.triangles).filter(|(_, corners)| !is_open[piece[corners[0] as usize]]);
        let closed: Vec<Triangle> = closed.map(|(triangle, _)| *triangle).collect();
        let solid = (!closed.is_empty()).then(|| {
            let mesh = Mesh::from_triangles(&closed);
            let shoelace = || 0.5 * closed.iter().map(|[a, b, _]| (a[0] - b[0]) * (a[1] + b[1])).sum::<f64>().abs();
            let volume = if dim == 2 { shoelace() } else { mesh.volume() };
            Solid { tree: Tree::new(&mesh), bounds: bounds(&closed), volume }
        });
        (solid, open.len())
    }

    /// Whether any periodic image holds the point.
    fn contains(&self, domain: &Domain, x: Vector) -> bool {
        let mut inside = false;
        domain.each_image(&self.bounds, &[x, x], |shift| {
            let x = sub(x, shift);
            inside = inside || if domain.dim == 2 { self.encircles(x) } else { self.tree.contains(x) };
        });
        inside
    }

    /// By the lines that a ray along x crosses. An end level with the ray counts as below it.
    fn encircles(&self, x: Vector) -> bool {
        let (ray, mut odd) =
            (Sweep { position: x, velocity: [1.0, 0.0, 0.0], acceleration: [0.0; 3], radius: 0.0 }, false);
        self.tree.sweep(&ray, 0.0, f64::INFINITY, |_, &[a, b, _]| {
            odd ^= (a[1] > x[1]) != (b[1] > x[1]) && a[0] + (b[0] - a[0]) * ((x[1] - a[1]) / (b[1] - a[1])) > x[0];
            f64::INFINITY
        });
        odd
    }
}

fn loose_ends(lines: &Mesh) -> Vec<u32> {
    let mut odd = vec![false; lines.vertices.len()];
    lines.triangles.iter().flat_map(|line| &line[..2]).for_each(|&end| odd[end as usize] ^= true);
    (0..).zip(odd).filter_map(|(vertex, odd)| odd.then_some(vertex)).collect()
}

/// For each vertex, the lowest of those that it is connected to.
fn pieces(mesh: &Mesh) -> Vec<usize> {
    let mut parent: Vec<usize> = (0..mesh.vertices.len()).collect();
    let root = |parent: &mut [usize], mut vertex: usize| {
        while parent[vertex] != vertex {
            parent[vertex] = parent[parent[vertex]];
            vertex = parent[vertex];
        }
        vertex
    };
    for pair in mesh.triangles.iter().flat_map(|&[a, b, c]| [[a, b], [a, c]]) {
        let [a, b] = pair.map(|vertex| root(&mut parent, vertex as usize));
        parent[a.max(b)] = a.min(b);
    }
    (0..parent.len()).map(|vertex| root(&mut parent, vertex)).collect()
}
