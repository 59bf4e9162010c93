//! What `warpball contacts` found, as JSON, CSV and text.

use std::io::{self, Write};

use serde::Serialize;

use super::Placing;
use crate::baselines::contacts::{Cost, Found, Mesh, Method, Pair, Sample};
use crate::digits::figure;

/// The most pairs that the text lists.
const SHOWN: usize = 10;

#[derive(Serialize)]
pub struct Outcome {
    pub a: Shape,
    pub b: Shape,
    pub tree: String,
    pub tracking: bool,
    /// Of the search, if there is one.
    pub method: Option<Method>,
    pub build_seconds: f64,
    pub poses: Vec<AtPose>,
    pub version: &'static str,
}

/// The figures by which a user can tell that a file was understood.
#[derive(Serialize)]
pub struct Shape {
    triangles: usize,
    vertices: usize,
    open_edges: usize,
    area: f64,
    bounds: [[f64; 3]; 2],
}

#[derive(Serialize)]
pub struct AtPose {
    pub pose: Placing,
    /// By the tree, and so exact.
    pub intersecting: usize,
    #[serde(flatten)]
    pub cost: Cost,
    pub tree_seconds: f64,
    pub search: Option<Searched>,
    /// Those that the search found, or without one all.
    pub pairs: Vec<Pair>,
}

#[derive(Serialize)]
pub struct Searched {
    found: usize,
    share: Option<f64>,
    sample: [usize; 2],
    evaluations: u64,
    triangle_tests: u64,
    seconds: f64,
}

impl Shape {
    pub fn of(mesh: &Mesh) -> Shape {
        let (triangles, vertices, open_edges) = (mesh.triangles.len(), mesh.vertices.len(), mesh.open_edges().len());
        Shape { triangles, vertices, open_edges, area: mesh.area(), bounds: mesh.bounds() }
    }

    fn text(&self) -> String {
        let closure = if self.open_edges == 0 { "closed".into() } else { format!("{} open edges", self.open_edges) };
        let [low, high] = self.bounds.map(|corner| corner.map(figure).join(","));
        let Shape { triangles, vertices, .. } = self;
        format!(
            "{triangles} triangles, {vertices} vertices, {closure}, area {}, from {low} to {high}",
            figure(self.area)
        )
    }
}

impl Searched {
    pub fn new(at: &AtPose, search: &Found, sample: &Sample, seconds: f64) -> Searched {
        let (found, &Found { evaluations, triangle_tests, .. }) = (at.pairs.len(), search);
        let share = (at.intersecting > 0).then(|| found as f64 / at.intersecting as f64);
        Searched { found, share, sample: sample.sizes(), evaluations, triangle_tests, seconds }
    }
}

impl AtPose {
    fn text(&self) -> String {
        let (pose, Cost { volume_tests, triangle_tests }) = (self.pose.map(figure).join(","), self.cost);
        let work =
            format!("{volume_tests} volume and {triangle_tests} triangle tests, {:.3} ms", 1e3 * self.tree_seconds);
        let mut text = format!("pose {pose}: {} intersecting pairs ({work})\n", self.intersecting);
        if let Some(Searched { found, share, evaluations, seconds, .. }) = self.search {
            let share = share.map(|share| format!(", or {:.1}%", 100.0 * share)).unwrap_or_default();
            text +=
                &format!("  the search found {found}{share} ({evaluations} evaluations, {:.3} ms)\n", 1e3 * seconds);
        }
        text
    }
}

impl Outcome {
    pub fn text(&self) -> String {
        let mut text = format!("A: {}\nB: {}\n", self.a.text(), self.b.text());
        text.extend(self.poses.iter().map(AtPose::text));
        if let [AtPose { pairs, .. }] = &self.poses[..] {
            text.extend(pairs.iter().take(SHOWN).map(|[a, b]| format!("  triangle {a} of A, {b} of B\n")));
            if pairs.len() > SHOWN {
                text += &format!("  and {} more; --output and --json give them all\n", pairs.len() - SHOWN);
            }
        }
        text
    }

    pub fn write_csv(&self, out: &mut dyn Write) -> io::Result<()> {
        writeln!(out, "pose,a,b")?;
        for (pose, at) in self.poses.iter().enumerate() {
            at.pairs.iter().try_for_each(|[a, b]| writeln!(out, "{pose},{a},{b}"))?;
        }
        Ok(())
    }
}
