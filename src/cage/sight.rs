//! What a file or a viewer sees of a run at a stop.

use super::Run;
use crate::bodies::{Body, Solid};
use crate::warp::Profile;
use std::sync::Arc;

/// A kind's shape: about its centre of mass, and counter-clockwise from outside.
#[derive(Clone, Debug)]
pub struct Surface {
    pub name: String,
    pub vertices: Vec<[f64; 3]>,
    pub triangles: Vec<[u32; 3]>,
    /// Of the bounding sphere.
    pub radius: f64,
    pub is_sphere: bool,
}

/// A body as it is now.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Pose {
    pub id: u32,
    /// An index into [`Run::surfaces`].
    pub kind: u32,
    pub position: [f64; 3],
    /// From the surface's axes to the cage's, as x, y, z, w.
    pub orientation: [f64; 4],
    pub velocity: [f64; 3],
    /// The angular velocity and acceleration, in the cage's axes.
    pub spin: [f64; 3],
    pub spin_rate: [f64; 3],
    pub mass: f64,
    /// Its owner.
    pub sector: u32,
    /// Its collisions and wall hits so far.
    pub events: u32,
}

impl Run {
    /// By kind. A decision may add to them.
    pub fn surfaces(&self) -> Vec<Surface> {
        let surface = |(solid, name): (&Arc<Solid>, &String)| {
            let (vertices, triangles) = solid.surface();
            let vertices = vertices.into_iter().map(Into::into).collect();
            Surface { name: name.clone(), vertices, triangles, radius: solid.radius(), is_sphere: solid.is_round() }
        };
        self.engine.cage().solids.iter().zip(&self.record.names).map(surface).collect()
    }

    /// Of each kind's bounding sphere.
    pub fn radii(&self) -> Vec<f64> {
        self.engine.cage().solids.iter().map(|solid| solid.radius()).collect()
    }

    /// In id order.
    pub fn poses(&self) -> Vec<Pose> {
        let state = self.engine.state();
        let pose = |segment: &Body| {
            let (body, solid) = (state.present(segment), state.cage.solid(segment));
            Pose {
                id: body.id,
                kind: body.kind,
                position: body.x.into(),
                orientation: (body.orientation * solid.frame.inverse()).to_array(),
                velocity: body.v.into(),
                spin: body.spin(solid).into(),
                spin_rate: body.spin_rate(solid).into(),
                mass: solid.mass,
                sector: self.engine.owner(segment),
                events: body.events,
            }
        };
        state.bodies.iter().map(pose).collect()
    }

    pub fn lengths(&self) -> [f64; 3] {
        self.engine.cage().size.into()
    }

    /// The inner borders of the sectors, along each axis.
    pub fn borders(&self) -> [Vec<f64>; 3] {
        self.engine.borders()
    }

    pub fn profile(&self) -> Option<Profile> {
        self.engine.profile()
    }
}
