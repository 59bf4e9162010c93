mod agreement;
mod laws;

use super::*;
use crate::physics::{Random, Stream};
use crate::warp::Settings;
use std::sync::Arc;

const TOLERANCE: f64 = 1e-5;

fn vector(random: &mut Random) -> Vector {
    random.maxwell(3, 1.0).into()
}

/// A sphere, a cube, a triangle, a brick, a square rod and an uneven hull, each within a sphere of radius 0.9.
fn forms() -> Vec<Form> {
    let mut random = Random::new(5, Stream::Size, 0, 0);
    let points = (0..60).map(|_| (vector(&mut random).normalize() * Vector::new(0.8, 0.5, 0.3)).into()).collect();
    vec![
        Form::Sphere { diameter: 1.0 },
        Form::Box { sides: [1.0; 3] },
        Form::Triangle { side: 1.4 },
        Form::Box { sides: [1.4, 0.8, 0.3] },
        Form::Box { sides: [0.3, 1.6, 0.3] },
        Form::Hull { points },
    ]
}

/// `side` cubed bodies on a lattice, turned and moving at random, with the forms in turn.
fn gas(seed: u64, side: u32, spacing: f64, forms: &[Form]) -> State {
    let solid = |(index, form): (u32, &Form)| Arc::new(Solid::new(form.clone(), f64::from(1 + index % 3)).unwrap());
    let (size, count) = (Vector::splat(f64::from(side) * spacing), side.pow(3));
    let cage = Cage::new(size, TOLERANCE, (0..).zip(forms).map(solid).collect(), count as usize);
    let body = |id: u32| {
        let (mut random, kind) = (Random::new(seed, Stream::Velocity, id, 0), id % forms.len() as u32);
        let x = Vector::from([id % side, id / side % side, id / side / side].map(|i| (f64::from(i) + 0.5) * spacing));
        let orientation = Rotation::from_array([(); 4].map(|()| random.normal())).normalize();
        let momentum = orientation * (vector(&mut random) * cage.solids[kind as usize].inertia.map(f64::sqrt));
        Body { id, kind, events: 0, stalls: 0, t0: 0.0, x, v: vector(&mut random), orientation, momentum }
    };
    let bodies = (0..count).map(body).collect();
    State { cage, time: 0.0, bodies }
}

fn engine(state: &State, method: Method, threads: usize, hostile: Option<u64>) -> Engine {
    let kernel = Settings { threads, hostile, ..Settings::default() };
    Engine::new(state, Options { method, kernel, records_events: true }).unwrap()
}
