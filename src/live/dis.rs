//! Entity State PDUs of IEEE 1278.1, over UDP. `docs/dis.md` has the mapping of units, frames and ids.

use super::hub::Hub;
use super::reckoning::{Beat, Outlet, Reckoner, product, rotated, turn};
use super::source::{Entity, Quaternion, Snapshot, Spin};
use crate::physics::Vector;
use crate::physics::vector::{add, scale};
use crate::{Error, Result};
use dis_rs::entity_state::model::{DrParameters, EntityAppearance, EntityMarking, EntityState};
use dis_rs::enumerations::{DeadReckoningAlgorithm, PduType};
use dis_rs::model::{EntityId, EntityType, Location, Orientation, Pdu, PduBody, PduHeader, VectorF32};
use dis_rs::timestamp::Timestamp;
use std::f64::consts::FRAC_PI_2;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, ToSocketAddrs, UdpSocket};
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

/// The standard's default, in seconds.
const HEARTBEAT: f64 = 5.0;
/// PDUs in a second, sent in bursts that a receiver's buffer can hold.
const RATE: u32 = 20_000;
const BURST: u32 = 40;
/// Those whose heartbeats alone would fill the rate.
pub const MOST_ENTITIES: usize = RATE as usize * HEARTBEAT as usize;
/// Entity numbers above this are reserved, and so is 0.
const NUMBERS: u32 = 65_533;
const FROZEN: u32 = 1 << 21;
const DEACTIVATED: u32 = 1 << 23;

/// Where PDUs go, and where the box lies in their world.
#[derive(Clone, Debug)]
pub struct Dis {
    pub address: String,
    /// The latitude and longitude of the box's first corner in degrees, and its height in metres.
    pub origin: Vector,
    /// In a unit of length.
    pub metres: f64,
    /// In units of length. A tenth of a typical radius when absent.
    pub threshold: Option<f64>,
    pub exercise: u8,
    pub site: u16,
}

pub(super) struct Sender {
    settings: Dis,
    socket: UdpSocket,
    to: std::net::SocketAddr,
    pace: f64,
    /// The box's corner and axes (east, north and up) in geocentric coordinates.
    corner: Vector,
    axes: Quaternion,
    /// Of the PDUs now being sent.
    seconds: f64,
    threshold: f64,
    pub(super) frozen: bool,
    sent: u32,
    burst_began: Instant,
    /// The first failure to send.
    fault: Option<std::io::Error>,
}

/// Turns about z, then the new y, then the new x. Pointing straight up or down, the last is 0.
fn euler_angles(orientation: Quaternion) -> Vector {
    let [x, y, z] = [[1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0]].map(|axis| rotated(orientation, axis));
    let level = x[0].hypot(x[1]);
    let (psi, phi) = if level > 1e-9 { (x[1].atan2(x[0]), y[2].atan2(z[2])) } else { ((-y[0]).atan2(y[1]), 0.0) };
    [psi, (-x[2]).atan2(level), phi]
}

fn single([x, y, z]: Vector) -> VectorF32 {
    VectorF32::new(x as f32, y as f32, z as f32)
}

impl Sender {
    pub fn new(settings: Dis, pace: f64) -> Result<Sender> {
        let refused = |why: String| Error::setting(format!("--dis {}: {why}. Give HOST:PORT", settings.address));
        let found = settings.address.to_socket_addrs().map_err(|error| refused(error.to_string()))?;
        // Of a name's addresses, most listeners have the IPv4 one.
        let to = found.min_by_key(|to| to.is_ipv6()).filter(|to| to.port() != 0 && !to.ip().is_unspecified());
        let to = to.ok_or_else(|| refused("nothing can be sent there".into()))?;
        let any: IpAddr = if to.is_ipv4() { Ipv4Addr::UNSPECIFIED.into() } else { Ipv6Addr::UNSPECIFIED.into() };
        let socket = UdpSocket::bind((if to.ip().is_loopback() { to.ip() } else { any }, 0));
        // An exercise's address is often that of a whole subnet.
        let socket = socket.and_then(|socket| socket.set_broadcast(to.is_ipv4()).map(|()| socket));
        let socket = socket.map_err(|error| refused(error.to_string()))?;
        let [latitude, longitude] = [settings.origin[0], settings.origin[1]].map(f64::to_radians);
        Ok(Sender {
            corner: dis_rs::utils::geodetic_lla_to_ecef(latitude, longitude, settings.origin[2]).into(),
            axes: product(turn([0.0, 0.0, FRAC_PI_2 + longitude]), turn([FRAC_PI_2 - latitude, 0.0, 0.0])),
            settings,
            socket,
            to,
            pace,
            seconds: 0.0,
            threshold: 0.0,
            frozen: false,
            sent: 0,
            burst_began: Instant::now(),
            fault: None,
        })
    }

    /// Sends until the hub is closed. The thread's result is what the user should be told.
    pub fn start(self, hub: Arc<Hub>) -> Result<JoinHandle<Option<String>>> {
        let spawned = std::thread::Builder::new().name("dis".into()).spawn(move || self.follow(&hub));
        spawned.map_err(|error| Error::Failed(format!("cannot start to send DIS: {error}")))
    }

    fn follow(mut self, hub: &Hub) -> Option<String> {
        let (began, mut reckoner) = (Instant::now(), Reckoner::default());
        let (mut told, mut told_at, mut rested) = (None, 0.0, 0.0);
        loop {
            let (closing, now) = (hub.closed.load(Relaxed), began.elapsed().as_secs_f64());
            hub.wanted.store(true, Relaxed);
            if let Some(picture) = hub.picture() {
                let is_new = told.replace(picture.clone()).is_none_or(|old| !Arc::ptr_eq(&old, &picture));
                if is_new || now > told_at + 0.1 {
                    // Timestamps go on through a pause, or listeners would take heartbeats for old news.
                    rested += if self.frozen { now - told_at } else { 0.0 };
                    let (was_frozen, snapshot) = (self.frozen, &picture.snapshot);
                    self.frozen = picture.status.paused || (picture.status.ended && !closing && !is_new);
                    // Nor do they go back with a rewind.
                    rested = f64::max(rested, self.seconds - snapshot.time / self.pace);
                    (self.seconds, told_at) = (snapshot.time / self.pace + rested, now);
                    let threshold = self.settings.threshold.unwrap_or(0.1 * picture.scene.radius);
                    self.threshold = if self.frozen == was_frozen { threshold } else { -1.0 };
                    reckoner.tell(snapshot, Beat { now, every: HEARTBEAT }, None, &mut self);
                }
            }
            if closing {
                reckoner.tell(&Snapshot::default(), Beat { now, every: HEARTBEAT }, None, &mut self);
                return self.fault.map(|error| format!("some PDUs could not be sent to {}: {error}", self.to));
            }
            std::thread::sleep(Duration::from_millis(2));
        }
    }

    pub fn pdu(&self, entity: &Entity, appearance: u32) -> bytes::BytesMut {
        let rest = Spin { orientation: [1.0, 0.0, 0.0, 0.0], velocity: [0.0; 3], acceleration: [0.0; 3] };
        let (spin, metres) = (entity.spin.as_deref().unwrap_or(&rest), self.settings.metres);
        let pace = if appearance == 0 { self.pace } else { 0.0 };
        let in_world = |vector: Vector, factor: f64| rotated(self.axes, scale(vector, metres * factor));
        let [x, y, z] = add(self.corner, in_world(entity.position, 1.0));
        let [psi, theta, phi] = euler_angles(product(self.axes, spin.orientation)).map(|angle| angle as f32);
        let (application, number) = (1 + entity.id / NUMBERS % NUMBERS, 1 + entity.id % NUMBERS);
        let [shape, species] = [entity.shape, entity.species].map(|index| index.min(255) as u8);
        let state = EntityState {
            entity_id: EntityId::new(self.settings.site, application as u16, number as u16),
            entity_type: EntityType::default().with_category(shape).with_subcategory(species),
            entity_linear_velocity: single(in_world(entity.velocity, pace)),
            entity_location: Location::new(x, y, z),
            entity_orientation: Orientation::new(psi, theta, phi),
            entity_appearance: EntityAppearance::Unspecified(appearance.to_be_bytes()),
            dead_reckoning_parameters: DrParameters {
                algorithm: DeadReckoningAlgorithm::DRM_RVW_HighSpeedOrManeuveringEntityWithExtrapolationOfOrientation,
                linear_acceleration: single(in_world(entity.acceleration, pace * pace)),
                angular_velocity: single(scale(spin.velocity, pace)),
                ..DrParameters::default()
            },
            // The standard pads with zeros, and dis-rs would with spaces.
            entity_marking: EntityMarking::new_ascii(format!("{:\0<11}", entity.id)),
            ..EntityState::default()
        };
        // An hour has 2^31 ticks, and the lowest bit says that the clock is our own.
        let ticks = ((self.seconds / 3600.0).rem_euclid(1.0) * f64::from(1_u32 << 31)).round() as u32;
        let header = PduHeader::new_v7(self.settings.exercise, PduType::EntityState);
        let pdu = Pdu::finalize_from_parts(header, PduBody::EntityState(state), Timestamp::new(ticks << 1));
        let mut bytes = bytes::BytesMut::with_capacity(pdu.pdu_length().into());
        pdu.serialize(&mut bytes).expect("the buffer has the PDU's length");
        bytes
    }

    fn send(&mut self, entity: &Entity, appearance: u32) {
        if let Err(error) = self.socket.send_to(&self.pdu(entity, appearance), self.to) {
            self.fault.get_or_insert(error);
        }
        self.sent = (self.sent + 1) % BURST;
        if self.sent == 0 {
            std::thread::sleep((Duration::from_secs(1) * BURST / RATE).saturating_sub(self.burst_began.elapsed()));
            self.burst_began = Instant::now();
        }
    }
}

impl Outlet for Sender {
    fn tolerance(&mut self, _: &Entity) -> Option<f64> {
        Some(self.threshold)
    }

    fn update(&mut self, entity: &Entity, _: u8) -> Entity {
        self.send(entity, if self.frozen { FROZEN } else { 0 });
        // A frozen entity has no rates, and no PDU has an angular acceleration.
        let told = |rate: Vector| if self.frozen { [0.0; 3] } else { rate };
        let spin = |&spin: &Spin| Box::new(Spin { velocity: told(spin.velocity), acceleration: [0.0; 3], ..spin });
        let (velocity, acceleration) = (told(entity.velocity), told(entity.acceleration));
        Entity { velocity, acceleration, spin: entity.spin.as_deref().map(spin), ..*entity }
    }

    fn gone(&mut self, entity: &Entity) {
        self.send(entity, DEACTIVATED);
    }
}
