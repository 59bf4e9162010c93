//! The frames of one viewer, in the form that `page/world.js` reads.
//!
//! A frame is a length, a JSON header of that length, the updates, and then the bytes of any density field. Numbers are
//! little-endian. An update is its id (u32), sequence (u8) and flags (u8), and unless it is `GONE` its shape and species
//! (u16), and then as f32 its radius, position and velocity and what its flags add. So that f32 holds any run's numbers,
//! lengths are in units of the box's longest side, and times in units of the scene's pace.

use super::field::{Field, Legend};
use super::hub::{Picture, Status};
use super::reckoning::{Beat, Outlet, Reckoner};
use super::relevance::{Camera, MOST_SHOWN, Pyramid};
use super::source::{Entity, Gauges, Scene, Snapshot, Spin};
use crate::measure::local_orders;
use crate::physics::vector::{add_scaled, square, sub};
use crate::physics::{Domain, Vector};
use serde::{Deserialize, Serialize};
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

/// The frames after which a state is sent again, however well it is known.
const HEARTBEAT: u32 = 120;
/// A field changes slowly, and is large.
const FIELD_EVERY: Duration = Duration::from_millis(250);

/// So few make a poor field, and are sent however small they look.
const FEW: usize = 5000;

const GONE: u8 = 1;
/// Adds the acceleration.
const ACCELERATED: u8 = 2;
/// Adds the orientation, the angular velocity and the angular acceleration.
const SPINNING: u8 = 4;
/// Adds the angular velocity of a rough ball.
const TWIRLING: u8 = 8;
/// Adds the bond order, as one byte.
const ORDERED: u8 = 16;

/// What a viewer says of itself.
#[derive(Clone, Copy, Debug, Deserialize)]
pub struct Wish {
    pub camera: Camera,
    /// The most frames that it wants in a second.
    pub rate: f64,
    pub method: Method,
    /// Whether it shows bond order.
    #[serde(default)]
    pub order: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Method {
    /// Every entity in every frame.
    Every,
    /// Dead reckoning, to a tenth of a typical radius.
    Reckoned,
    /// Dead reckoning to a pixel, of what can be seen.
    Filtered,
}

#[derive(Serialize)]
struct Header<'a> {
    frame: u32,
    time: f64,
    count: usize,
    updates: usize,
    /// The entities in view that are left to the field.
    small: usize,
    heartbeat: u32,
    /// The root mean square, of a sample.
    speed: f64,
    walls: &'a [(usize, f64)],
    #[serde(flatten)]
    status: &'a Status,
    #[serde(skip_serializing_if = "Option::is_none")]
    scene: Option<&'a Scene>,
    #[serde(skip_serializing_if = "Option::is_none")]
    gauges: Option<&'a Gauges>,
    #[serde(skip_serializing_if = "Option::is_none")]
    field: Option<Legend>,
}

#[derive(Default)]
pub struct Observer {
    reckoner: Reckoner,
    pub frames: u32,
    scene: Option<Arc<Scene>>,
    gauges: Option<Arc<Gauges>>,
    /// The last snapshot, and its copy with bond orders.
    ordered: Option<(Weak<Snapshot>, Snapshot)>,
    /// When the field that the viewer shows was sent.
    field_sent: Option<Instant>,
}

struct Encoder<'a> {
    scene: &'a Scene,
    length: f64,
    pyramid: &'a Pyramid,
    method: Method,
    least_pixels: f64,
    /// The error of a velocity that may go untold.
    speed_tolerance: f64,
    /// Whether a field is to be sent, should anything be too small.
    field_is_due: bool,
    field: Option<Field>,
    count: usize,
    small: usize,
    updates: usize,
    bytes: Vec<u8>,
}

/// Notes `new` as the latest sent, and gives it if it was not.
fn news<'a, T>(sent: &mut Option<Arc<T>>, new: &'a Arc<T>) -> Option<&'a T> {
    sent.replace(new.clone()).is_none_or(|old| !Arc::ptr_eq(&old, new)).then_some(new)
}

fn typical_speed(entities: &[Entity]) -> f64 {
    let sample = entities.iter().step_by(entities.len().div_ceil(FEW).max(1));
    (sample.clone().map(|entity| square(entity.velocity)).sum::<f64>() / sample.len().max(1) as f64).sqrt()
}

fn with_orders(snapshot: &Snapshot, domain: &Domain) -> Snapshot {
    let mut entities = snapshot.entities.clone();
    let orders = local_orders(domain, entities.iter().map(|entity| entity.position));
    entities.iter_mut().zip(orders).for_each(|(entity, order)| entity.order = Some((255.0 * order).round() as u8));
    Snapshot { time: snapshot.time, entities, walls: snapshot.walls.clone(), ..*snapshot }
}

impl Observer {
    pub fn frame(&mut self, picture: &Picture, pyramid: &Pyramid, wish: &Wish, is_held: bool) -> Vec<u8> {
        self.ordered.take_if(|(plain, _)| !wish.order || plain.as_ptr() != Arc::as_ptr(&picture.snapshot));
        let order = || (Arc::downgrade(&picture.snapshot), with_orders(&picture.snapshot, &picture.scene.domain));
        let snapshot = if wish.order { &self.ordered.get_or_insert_with(order).1 } else { &*picture.snapshot };
        let status = &picture.status;
        let (scene, gauges) = (news(&mut self.scene, &picture.scene), news(&mut self.gauges, &picture.gauges));
        if scene.is_some() {
            (self.reckoner, self.field_sent) = (Reckoner::default(), None);
        }
        let (count, is_still) = (snapshot.entities.len(), status.paused || status.ended || is_held);
        // After the last frame the camera may still move.
        let (speed, method) = (typical_speed(&snapshot.entities), status.ending.map_or(wish.method, |_| Method::Every));
        let mut encoder = Encoder {
            scene: &picture.scene,
            length: picture.scene.length(),
            pyramid,
            method: if count > MOST_SHOWN { Method::Filtered } else { method },
            least_pixels: if count > FEW { pyramid.least_pixels(&snapshot.entities, MOST_SHOWN) } else { 0.0 },
            // A wrong velocity soon shows as a wrong place, but only if time goes on.
            speed_tolerance: if is_still { 0.002 * speed } else { f64::INFINITY },
            field_is_due: is_still || self.field_sent.is_none_or(|sent| sent.elapsed() >= FIELD_EVERY),
            field: None,
            count,
            small: 0,
            updates: 0,
            bytes: Vec::new(),
        };
        self.frames = self.frames.wrapping_add(1);
        let beat = Beat { now: self.frames.into(), every: HEARTBEAT.into() };
        self.reckoner.tell(snapshot, beat, Some(&picture.scene.domain), &mut encoder);

        let Encoder { field, small, updates, mut bytes, .. } = encoder;
        let field = field.map(|field| field.encode(&mut bytes));
        self.field_sent = if field.is_some() { Some(Instant::now()) } else { self.field_sent.filter(|_| small > 0) };
        let (frame, time, heartbeat) = (self.frames, snapshot.time, HEARTBEAT);
        let walls = &snapshot.walls;
        let header =
            Header { frame, time, count, updates, small, heartbeat, speed, walls, status, scene, gauges, field };
        let header = serde_json::to_vec(&header).expect("a header is plain data");
        [&(header.len() as u32).to_le_bytes()[..], &header, &bytes].concat()
    }
}

impl Encoder<'_> {
    /// Writes values in `unit`s, and returns them as they will be read.
    fn put<const N: usize>(&mut self, values: [f64; N], unit: f64) -> [f64; N] {
        values.map(|value| {
            let single = (value / unit) as f32;
            self.bytes.extend(single.to_le_bytes());
            f64::from(single) * unit
        })
    }

    fn begin(&mut self, id: u32, sequence: u8, flags: u8) {
        self.updates += 1;
        self.bytes.extend(id.to_le_bytes());
        self.bytes.extend([sequence, flags]);
    }
}

impl Outlet for Encoder<'_> {
    fn tolerance(&mut self, entity: &Entity) -> Option<f64> {
        match self.method {
            Method::Every => return Some(-1.0),
            Method::Reckoned => return Some(0.1 * self.scene.radius),
            Method::Filtered => {}
        }
        let sight = self.pyramid.sight(entity)?;
        if sight.pixels >= self.least_pixels {
            return Some(sight.tolerance);
        }
        self.small += 1;
        if self.field_is_due {
            self.field.get_or_insert_with(|| Field::new(&self.scene.domain, self.count)).add(entity.position);
        }
        None
    }

    fn looks_different(&self, known: &Entity, dt: f64, truth: &Entity) -> bool {
        let velocity = add_scaled(known.velocity, known.acceleration, dt);
        let order = truth.order.is_some_and(|order| known.order.is_none_or(|old| old.abs_diff(order) > 2));
        order || known.twirl != truth.twirl || square(sub(velocity, truth.velocity)).sqrt() > self.speed_tolerance
    }

    fn update(&mut self, entity: &Entity, sequence: u8) -> Entity {
        let (length, tick) = (self.length, self.scene.pace);
        let accelerated = entity.acceleration != Vector::default();
        let extras = [
            (accelerated, ACCELERATED),
            (entity.spin.is_some(), SPINNING),
            (entity.twirl.is_some(), TWIRLING),
            (entity.order.is_some(), ORDERED),
        ];
        self.begin(entity.id, sequence, extras.into_iter().map(|(has, flag)| u8::from(has) * flag).sum());
        self.bytes.extend([entity.shape, entity.species].map(u16::to_le_bytes).as_flattened());
        let told = Entity {
            radius: self.put([entity.radius], length)[0],
            position: self.put(entity.position, length),
            velocity: self.put(entity.velocity, length / tick),
            acceleration: if accelerated { self.put(entity.acceleration, length / tick / tick) } else { [0.0; 3] },
            spin: entity.spin.as_ref().map(|spin| {
                Box::new(Spin {
                    orientation: self.put(spin.orientation, 1.0),
                    velocity: self.put(spin.velocity, 1.0 / tick),
                    acceleration: self.put(spin.acceleration, 1.0 / tick / tick),
                })
            }),
            ..*entity
        };
        entity.twirl.iter().for_each(|twirl| _ = self.put(twirl.map(f64::from), 1.0 / tick));
        self.bytes.extend(entity.order);
        told
    }

    fn gone(&mut self, entity: &Entity) {
        self.begin(entity.id, 0, GONE);
    }
}
