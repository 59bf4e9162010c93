//! The physics against closed forms, a plain integrator and the theorem of separating axes.

use super::*;

fn angular_momentum(cage: &Cage, body: &Body) -> Vector {
    body.x.cross(body.v) * cage.solid(body).mass + body.momentum
}

#[test]
fn free_rotation_is_what_runge_kutta_gives_for_every_kind_of_inertia() {
    let state = gas(1, 2, 1e4, &forms());
    let mut engine = engine(&state, Method::Serial, 1, None);
    assert_eq!(engine.advance(5.0, None).unwrap(), Harvest::default());
    let end = engine.state();
    for (body, last) in state.bodies.iter().zip(&end.bodies) {
        let (solid, step) = (state.cage.solid(body), 5.0 / 20_000.0);
        let rate = |q: Rotation| {
            let spin = Body { orientation: q.normalize(), ..*body }.spin(solid);
            Rotation::from_xyzw(spin.x, spin.y, spin.z, 0.0) * q * 0.5
        };
        let integrated = (0..20_000).fold(body.orientation, |q, _| {
            let a = rate(q);
            let b = rate(q + a * (0.5 * step));
            let c = rate(q + b * (0.5 * step));
            q + (a + b * 2.0 + c * 2.0 + rate(q + c * step)) * (step / 6.0)
        });
        let turned =
            |dt: f64| Body { orientation: (body.orientation + rate(body.orientation) * dt).normalize(), ..*body };
        let slope = (turned(1e-5).spin(solid) - turned(-1e-5).spin(solid)) / 2e-5;
        assert!((slope - body.spin_rate(solid)).length() < 1e-6 * (1.0 + slope.length()), "kind {}", body.kind);
        let last = end.present(last);
        assert!((last.orientation - integrated).length() < 1e-10, "kind {}", body.kind);
        assert!((last.energy(solid) / body.energy(solid) - 1.0).abs() < 1e-13, "kind {}", body.kind);
    }
}

#[test]
fn a_hull_has_the_volume_inertia_and_corners_of_the_box_that_it_is() {
    let (sides, turn) = (Vector::new(3e-4, 2e-4, 1e-4), Rotation::from_xyzw(0.1, 0.7, -0.1, 0.7).normalize());
    let brick = Solid::new(Form::Box { sides: sides.into() }, 2.0).unwrap();
    let corners: Vec<_> = brick.surface().0.into_iter().map(|corner| turn * corner).collect();
    let points = corners.iter().chain(&[Vector::ZERO]).map(|&corner| (corner + 0.01).into()).collect();
    let hull = Solid::new(Form::Hull { points }, 2.0).unwrap();
    let mut moments = hull.inertia.to_array();
    moments.sort_by(f64::total_cmp);
    assert!((Vector::from(moments) / brick.inertia).abs_diff_eq(Vector::ONE, 1e-9));
    assert!((hull.volume / 6e-12 - 1.0).abs() < 1e-9);
    assert!(hull.surface().0.iter().all(|found| corners.iter().any(|corner| corner.distance(*found) < 1e-14)));
    let flat = vec![[0.0; 3], [1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [1.0, 1.0, 0.0]];
    assert!(Solid::new(Form::Hull { points: flat }, 1.0).is_none());
}

#[test]
fn a_hull_has_the_volume_of_a_gridded_cube_or_a_fine_cylinder_however_it_is_turned_and_rounded() {
    let cube = Vec::from_iter((0..125).map(|i| Vector::from([i % 5, i / 5 % 5, i / 25].map(f64::from)) / 4.0));
    let ring = |i: u32| libm::sincos(f64::from(i / 2) * std::f64::consts::TAU / 10_000.0);
    let cylinder = Vec::from_iter((0..20_000).map(|i| Vector::new(ring(i).0, ring(i).1, f64::from(i % 2))));
    let mut random = Random::new(2, Stream::Size, 0, 0);
    for (part, volume, turns) in [(cube, 1.0, 400), (cylinder, std::f64::consts::PI, 3)] {
        for index in 0..turns {
            let turn = Rotation::from_scaled_axis(vector(&mut random) * f64::from(index));
            let points = part.iter().map(|&p| ((turn * p * 1e6).round() / 1e6).into()).collect();
            let found = Solid::new(Form::Hull { points }, 1.0).unwrap().volume;
            assert!((found / volume - 1.0).abs() < 1e-5, "turn {index}: {found}");
        }
    }
}

/// Drawn parts have many vertices in one plane or on one line, which a file's single precision leaves just off it.
#[test]
fn a_hull_finds_its_furthest_point_even_among_flat_faces() {
    let grid = (0..729).map(|i| Vector::from([i % 9, i / 9 % 9, i / 81].map(f64::from)) * Vector::new(0.1, 0.2, 0.05));
    let ring = |i: u32| libm::sincos(f64::from(i % 90) * std::f64::consts::TAU / 90.0);
    let drum = (0..900).map(|i| Vector::new(ring(i).0, ring(i).1, f64::from(i / 90) / 9.0));
    let cone = drum.clone().map(|p| Vector::new(p.x * p.z, p.y * p.z, p.z));
    let (parts, mut random) =
        ([grid.collect::<Vec<_>>(), drum.collect(), cone.collect()], Random::new(1, Stream::Size, 0, 0));
    for (index, part) in parts.iter().cycle().take(18).enumerate() {
        let turn = Rotation::from_scaled_axis(vector(&mut random) * (index / 6) as f64);
        let stored = |&p: &Vector| if index % 2 == 0 { turn * p } else { (turn * p).map(|x| f64::from(x as f32)) };
        let points: Vec<Vector> = part.iter().map(stored).collect();
        let solid = Solid::new(Form::Hull { points: points.iter().map(|&p| p.into()).collect() }, 1.0).unwrap();
        let (corners, faces) = solid.surface();
        for (_, face) in (0..1000).zip(faces.iter().cycle()) {
            let [a, b, c] = face.map(|corner| corners[corner as usize]);
            let tilt = vector(&mut random) * libm::exp10(-9.0 * random.uniform());
            let direction = ((b - a).cross(c - a).normalize_or_zero() + tilt).normalize();
            let top = |sign: f64| points.iter().map(|p| sign * p.dot(direction)).fold(f64::MIN, f64::max);
            let own = solid.frame.inverse() * direction;
            let width = (solid.core.support(own) - solid.core.support(-own)).dot(own);
            assert!((top(1.0) + top(-1.0) - width).abs() < 1e-13, "part {index}: {:e}", top(1.0) + top(-1.0) - width);
        }
    }
}

#[test]
fn a_cube_that_spins_in_place_strikes_the_wall_when_its_edge_gets_there() {
    let mut state = gas(1, 1, 10.0, &forms()[1..2]);
    let (x, momentum) = (Vector::new(0.6, 5.0, 5.0), Vector::Z / 6.0);
    state.bodies[0] = Body { x, v: Vector::ZERO, orientation: Rotation::IDENTITY, momentum, ..state.bodies[0] };
    let hit = engine(&state, Method::Serial, 1, None).advance(1.0, None).unwrap().events[0];
    let when = |gap: f64| std::f64::consts::FRAC_PI_4 - ((0.6 - gap) * 2f64.sqrt()).acos();
    assert!((when(TOLERANCE)..=when(0.499 * TOLERANCE)).contains(&hit.key.time()), "{hit:?}");
    assert!(hit.a.v.x > 0.0 && hit.a.momentum.z < momentum.z);
}

#[test]
fn each_collision_keeps_energy_momentum_and_angular_momentum() {
    let state = gas(2, 4, 1.81, &forms());
    let (cage, mut engine) = (&state.cage, engine(&state, Method::Serial, 1, None));
    let (mut latest, harvest) = (state.bodies.clone(), engine.advance(10.0, None).unwrap());
    assert!(harvest.collisions > 500);
    for event in harvest.events {
        let after: Vec<Body> = [Some(event.a), event.b].into_iter().flatten().collect();
        // All three are constant in flight, so any earlier segment will do.
        let before: Vec<Body> = after.iter().map(|&b| std::mem::replace(&mut latest[b.id as usize], b)).collect();
        let change = |of: &dyn Fn(&Body) -> Vector| {
            (after.iter().map(of).sum::<Vector>() - before.iter().map(of).sum::<Vector>()).length()
        };
        assert!(event.impulse > 0.0 && change(&|body| Vector::X * body.energy(cage.solid(body))) < 1e-12);
        if event.b.is_some() {
            assert!(change(&|body| body.v * cage.solid(body).mass) < 1e-13);
            assert!(change(&|body| angular_momentum(cage, body)) < 1e-11, "{event:?}");
        }
    }
}

/// The widest gap along any face's normal or any two edges' cross product: positive exactly if two polyhedra are apart.
fn separation(a: &[[Vector; 3]], b: &[[Vector; 3]]) -> f64 {
    let edges = |faces: &[[Vector; 3]]| Vec::from_iter(faces.iter().flat_map(|&[p, q, r]| [q - p, r - q, p - r]));
    let normals = a.iter().chain(b).map(|&[p, q, r]| (q - p).cross(r - p));
    let (of_a, of_b) = (edges(a), edges(b));
    let crossings = of_a.iter().flat_map(|e| of_b.iter().map(|f| e.cross(*f)));
    let top = |faces: &[[Vector; 3]], n: Vector| faces.iter().flatten().map(|p| p.dot(n)).fold(f64::MIN, f64::max);
    let along = |n: Vector| (-top(a, n) - top(b, -n)).max(-top(a, -n) - top(b, n));
    let mut widths = normals.chain(crossings).filter_map(Vector::try_normalize).map(along);
    widths.try_fold(f64::MIN, |widest, width| (width <= TOLERANCE).then_some(widest.max(width))).unwrap_or(f64::MAX)
}

#[test]
fn polyhedra_never_overlap_and_collide_only_within_the_tolerance() {
    let state = gas(4, 3, 1.81, &forms()[1..5]);
    let events = engine(&state, Method::Serial, 1, None).advance(4.0, None).unwrap().events;
    assert!(events.len() > 200);
    let faces = |body: &Body| {
        let (corners, faces) = state.cage.solid(body).surface();
        Vec::from_iter(faces.iter().map(|face| face.map(|i| body.x + body.orientation * corners[i as usize])))
    };
    for event in &events {
        let apart = event.b.map(|b| separation(&faces(&event.a), &faces(&b)));
        assert!(apart.is_none_or(|gap| gap > 0.0 && gap <= TOLERANCE), "{apart:?} at {event:?}");
    }
    let mut engine = engine(&state, Method::Serial, 1, None);
    for stop in 1..=800 {
        engine.advance(0.005 * f64::from(stop), None).unwrap();
        let now = engine.state();
        let placed: Vec<_> = now.bodies.iter().map(|body| now.present(body)).map(|b| (b.x, faces(&b))).collect();
        for (row, (x, a)) in placed.iter().enumerate() {
            assert!(a.iter().flatten().all(|p| p.min_element() > 0.0 && p.max_element() < now.cage.size.x));
            assert!(placed[..row].iter().all(|(y, b)| x.distance(*y) > 1.8 || separation(a, b) > 0.0));
        }
    }
}

#[test]
fn the_least_gap_is_negative_by_the_depth_of_an_overlap() {
    let mut state = gas(1, 2, 3.0, &forms()[1..2]);
    state.bodies.iter_mut().for_each(|body| body.orientation = Rotation::IDENTITY);
    state.bodies[1].x = state.bodies[0].x + Vector::new(0.75, 0.1, 0.2);
    assert!((state.least_gap().unwrap() + 0.25).abs() < 1e-9);
}
