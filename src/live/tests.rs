use super::dis::{Dis, Sender};
use super::field::Field;
use super::gate::{Gate, Knock};
use super::reckoning::{Beat, Outlet, Reckoner, turn};
use super::relevance::{Camera, Pyramid};
use super::source::{Entity, Snapshot, Spin};
use crate::physics::vector::{add_scaled, scale};
use crate::physics::{Domain, Random, Stream, Vector};

fn ball(id: u32, position: Vector) -> Entity {
    Entity { id, radius: 0.5, position, ..Entity::default() }
}

/// Down the z axis, with 1,000 pixels to a unit of length at depth 1.
fn pyramid() -> Pyramid {
    let (eye, forward, up) = ([0.0; 3], [0.0, 0.0, -2.0], [0.0, 1.0, 0.0]);
    Pyramid::of(&Camera { eye, forward, up, fov: 2.0 * 0.5_f64.atan(), width: 2000.0, height: 1000.0, slice: None })
        .unwrap()
}

#[test]
fn a_turn_agrees_with_small_steps_of_the_papers_equations() {
    let (velocity, orientation) = ([0.9, -1.7, 0.4], turn([0.3, 0.2, -1.0]));
    let spin = Spin { orientation, velocity, acceleration: scale(velocity, -0.3) };
    let (mut q, dt) = (orientation, 1e-5);
    for step in 0..200_000 {
        let [x, y, z] = add_scaled(velocity, spin.acceleration, (f64::from(step) + 0.5) * dt);
        let lambda = 1.0 - q.iter().map(|part| part * part).sum::<f64>();
        let twice = [
            -(q[1] * x + q[2] * y + q[3] * z),
            q[0] * x + q[2] * z - q[3] * y,
            q[0] * y + q[3] * x - q[1] * z,
            q[0] * z + q[1] * y - q[2] * x,
        ];
        q = std::array::from_fn(|part| q[part] + (0.5 * twice[part] + lambda * q[part]) * dt);
    }
    assert!(spin.orientation_after(2.0).iter().zip(q).all(|(ours, theirs)| (ours - theirs).abs() < 1e-5));
}

/// Lists the ids that were sent, and those that went as their negatives.
struct Ear(Vec<i64>);

impl Outlet for Ear {
    fn tolerance(&mut self, _: &Entity) -> Option<f64> {
        Some(0.01)
    }

    fn update(&mut self, entity: &Entity, _: u8) -> Entity {
        self.0.push(entity.id.into());
        entity.clone()
    }

    fn gone(&mut self, entity: &Entity) {
        self.0.push(-i64::from(entity.id));
    }
}

#[test]
fn only_surprises_and_heartbeats_are_sent() {
    let (mut reckoner, domain) = (Reckoner::default(), Domain::new(3, [10.0; 3], [true, false, false]));
    let mut told = |time: f64, now: f64| {
        let position = [(9.0 + 2.0 * time) % 10.0, 0.0, 9.0 - time * time];
        let thrown = Entity { velocity: [2.0, 0.0, -2.0 * time], acceleration: [0.0, 0.0, -2.0], ..ball(1, position) };
        let spinning = |id: u32, told: f64| {
            let spin = Spin { orientation: turn([time, 0.0, 0.0]), velocity: [told, 0.0, 0.0], acceleration: [0.0; 3] };
            Entity { spin: Some(Box::new(spin)), ..ball(id, [1.0; 3]) }
        };
        let entities = [thrown, spinning(2, 1.0), spinning(3, 0.985), ball(4, [0.0; 3])];
        let snapshot =
            Snapshot { time, entities: entities[..if time < 1.0 { 4 } else { 3 }].to_vec(), ..Snapshot::default() };
        let mut ear = Ear(Vec::new());
        reckoner.tell(&snapshot, Beat { now, every: 100.0 }, Some(&domain), &mut ear);
        ear.0
    };
    assert_eq!(told(0.0, 0.0), [1, 2, 3, 4]);
    assert_eq!(told(1.0, 1.0), [-4]);
    assert_eq!(told(2.0, 2.0), [3]);
    assert_eq!(told(2.0, 101.0), [1, 2]);
}

#[test]
fn what_goes_untold_moves_the_image_by_less_than_a_pixel() {
    let (pyramid, mut random, mut worst) = (pyramid(), Random::new(1, Stream::Position, 0, 0), 0.0_f64);
    let image = |[x, y, z]: Vector| [x, y].map(|part| -1000.0 * part / z);
    for _ in 0..20_000 {
        let position = scale(random.direction(3), 5.0 + 500.0 * random.uniform());
        let is_in_view = position[2] < 0.0 && image(position)[0].abs() < 1000.0 && image(position)[1].abs() < 500.0;
        let sight = pyramid.sight(&ball(0, position));
        assert!(sight.is_some() || !is_in_view);
        if let Some(sight) = sight {
            let [from, to] = [position, add_scaled(position, random.direction(3), sight.tolerance)].map(image);
            worst = worst.max((to[0] - from[0]).hypot(to[1] - from[1]));
        }
    }
    assert!((0.8..1.0).contains(&worst), "{worst}");
    assert!((pyramid.sight(&ball(0, [0.0, 0.0, -1000.0])).unwrap().pixels - 1.0).abs() < 1e-12);
    assert!([[0.0, 5.6, -10.0], [0.0, 0.0, 1.0]].iter().all(|&outside| pyramid.sight(&ball(0, outside)).is_none()));
}

#[test]
fn of_too_many_entities_the_nearest_are_sent() {
    let entities: Vec<_> = (1..=500).map(|id| ball(id, [0.0, 0.0, -f64::from(id)])).collect();
    assert_eq!(pyramid().least_pixels(&entities, 500), 1.0);
    assert!((1000.0 / 101.0..1000.0 / 98.0).contains(&pyramid().least_pixels(&entities, 100)));
}

#[test]
fn a_field_counts_each_entity_in_its_own_cell() {
    let (mut field, mut bytes) = (Field::new(&Domain::new(2, [16.0, 4.0, 0.0], [false; 3]), 1), Vec::new());
    [[0.5, 0.5, 0.0], [2.5, 1.5, 0.0], [2.9, 1.1, 0.0], [16.0, 4.0, 0.0]].into_iter().for_each(|at| field.add(at));
    field.encode(&mut bytes);
    let filled: Vec<_> = bytes.into_iter().enumerate().filter(|cell| cell.1 > 0).collect();
    assert_eq!(filled, [(0, 1), (18, 2), (63, 1)]);
}

#[test]
fn the_gate_wants_the_token_our_name_and_our_origin() {
    let (own, public) = (Gate::new(None).unwrap(), Gate::new(Some("node7".into())).unwrap());
    assert_ne!(own.token, public.token);
    let admits = |gate: &Gate, host, origin, is_socket| {
        gate.admit(Knock { path: &format!("/{}/a?b", gate.token), host, origin, is_socket }) == Ok("/a")
    };
    for host in ["127.0.0.1:80", "LocalHost:9", "[::1]:8080", "[::1]", "localhost"] {
        assert!(admits(&own, Some(host), None, false));
    }
    for host in ["node7:80", "192.0.2.1:80"] {
        assert!(admits(&public, Some(host), None, false) && !admits(&own, Some(host), None, false));
    }
    assert!([None, Some("localhost.example:80")].into_iter().all(|host| !admits(&public, host, None, false)));
    assert!(admits(&own, Some("localhost:9"), Some("http://localhost:9"), true));
    for origin in [None, Some("null"), Some("http://localhost:8"), Some("http://site.example")] {
        assert!(!admits(&own, Some("localhost:9"), origin, true));
    }
    for path in ["/", "", &format!("/{}/", public.token), &format!("/{}", &own.token[1..]), &"é".repeat(40)] {
        assert!(own.admit(Knock { path, host: Some("localhost"), origin: None, is_socket: false }).is_err());
    }
}

#[test]
fn a_pdu_has_each_field_at_the_standards_offset() {
    let listener = std::net::UdpSocket::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap().to_string();
    let dis = Dis { address, origin: [0.0; 3], metres: 2.0, threshold: None, exercise: 9, site: 42 };
    let spin = Spin { orientation: [1.0, 0.0, 0.0, 0.0], velocity: [1.0, 2.0, 3.0], acceleration: [0.0; 3] };
    let (velocity, acceleration, spin) = ([4.0, 5.0, 6.0], [0.0, 0.0, -1.0], Some(Box::new(spin)));
    let entity = Entity { velocity, acceleration, spin, species: 3, ..ball(65_540, [1.0, 2.0, 3.0]) };
    let mut sender = Sender::new(dis, 0.5).unwrap();
    let pdu = sender.pdu(&entity, 0);
    assert_eq!((pdu.len(), &pdu[..4], &pdu[8..10]), (144, &[7, 9, 1, 1][..], &[0, 144][..]));
    assert_eq!((&pdu[12..18], pdu[25], pdu[88], &pdu[128..135]), (&[0, 42, 0, 2, 0, 8][..], 3, 4, &b"\x0165540\0"[..]));
    let singles =
        |at: usize| [0, 4, 8].map(|part| f64::from(f32::from_be_bytes(*pdu[at + part..].first_chunk().unwrap())));
    let location = [48, 56, 64].map(|at| f64::from_be_bytes(*pdu[at..].first_chunk().unwrap()));
    // On the equator at Greenwich, up is X, east is Y and north is Z.
    let right = std::f64::consts::FRAC_PI_2;
    for (found, wanted) in [
        (singles(36), [6.0, 4.0, 5.0]),
        (location, [6_378_143.0, 2.0, 4.0]),
        (singles(72), [right, 0.0, right]),
        (singles(104), [-0.5, 0.0, 0.0]),
        (singles(116), [0.5, 1.0, 1.5]),
    ] {
        assert!(found.iter().zip(wanted).all(|(a, b)| (a - b).abs() < 1e-6), "{found:?} is not {wanted:?}");
    }

    sender.frozen = true;
    assert_eq!(sender.update(&entity, 0).position_after(1.0), entity.position, "so a step will be told");
}
