//! What can be watched, and the form in which it is shown.

use crate::Result;
use crate::error::refuse;
use crate::physics::{Domain, Vector};
use crate::state::Event;
use serde::Serialize;
use std::time::Instant;

/// A unit quaternion, with its real part first.
pub type Quaternion = [f64; 4];

/// The most bonds that are drawn.
pub const MOST_BONDS: usize = 150_000;

/// A run or a recording, which rests at a stop between calls. All that it shows is committed.
pub trait Source {
    /// The time reached.
    fn time(&self) -> f64;

    fn end_time(&self) -> f64;

    /// Goes toward `goal` for a fraction of a second, and no longer than to `deadline`. Returns false once it is at its
    /// end or has used up its real time.
    fn advance(&mut self, goal: f64, deadline: Option<Instant>) -> Result<bool>;

    /// Where one step of the viewer leads, if a frame lasts `frame`.
    fn next_step(&self, frame: f64) -> f64 {
        self.time() + frame
    }

    /// Only a recording has one, and can `seek`.
    fn place(&self) -> Option<Place> {
        None
    }

    /// Goes to the frame with this number, or to the last that is known.
    fn seek(&mut self, _: usize) {}

    /// Has `observer` called with every event from now on, if there are any.
    fn observe(&mut self, _: Box<dyn FnMut(&Event) + Send>) -> Result<()> {
        Ok(())
    }

    fn count(&self) -> usize;

    /// Asked for again only when `scene_version` has changed.
    fn scene(&self) -> Scene;

    fn scene_version(&self) -> u64;

    fn snapshot(&self) -> Snapshot;

    fn gauges(&self) -> Gauges {
        Gauges::default()
    }

    /// Carries out an order from the page, and says what came of it. `Error::Input` is a refusal that changed nothing.
    fn decide(&mut self, order: serde_json::Value) -> Result<String>;

    /// A scenario file that repeats the run up to now.
    fn script(&self) -> Result<String> {
        refuse!("only a live run has a script")
    }
}

/// Among the frames of a recording.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Place {
    /// From 0.
    pub index: usize,
    pub count: usize,
    /// Whether `count` is final.
    pub is_counted: bool,
    /// Whether the last frame that was asked for could not be read.
    pub is_damaged: bool,
}

/// The state of one moving object.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Entity {
    pub id: u32,
    /// An index into `Scene::shapes`.
    pub shape: u16,
    pub species: u16,
    /// The radius of the least sphere about `position` that holds it.
    pub radius: f64,
    pub position: Vector,
    pub velocity: Vector,
    pub acceleration: Vector,
    /// Plain balls have none.
    pub spin: Option<Box<Spin>>,
    /// The angular velocity of a rough ball, which has no orientation.
    pub twirl: Option<[f32; 3]>,
    /// Its local bond order, in 255ths, for a viewer that has asked.
    pub order: Option<u8>,
}

/// The rates are about the body's own axes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Spin {
    /// From the body's axes to the box's.
    pub orientation: Quaternion,
    pub velocity: Vector,
    pub acceleration: Vector,
}

#[derive(Debug, Default)]
pub struct Snapshot {
    pub time: f64,
    /// In id order, and wrapped into a periodic box.
    pub entities: Vec<Entity>,
    /// The axis and the coordinate of each wall that moves.
    pub walls: Vec<(usize, f64)>,
    /// The box's first side, if that can change between two versions of the scene.
    pub width: Option<f64>,
}

/// What seldom changes. The page gets it as JSON.
#[derive(Clone, Debug, Serialize)]
pub struct Scene {
    /// What the entities are called.
    pub noun: &'static str,
    pub domain: Domain,
    /// Each is a list of triangles within the unit sphere, or empty for that sphere itself.
    pub shapes: Vec<Vec<[Vector; 3]>>,
    /// Static triangles. In two dimensions only their first edges count.
    pub obstacles: Vec<[Vector; 3]>,
    pub species: Vec<String>,
    /// Pairs of ids.
    pub bonds: Vec<[u32; 2]>,
    /// A typical radius and speed, both above 0.
    pub radius: f64,
    pub speed: f64,
    /// The simulated time in a second at which motion is easy to follow.
    pub pace: f64,
    /// What `Source::decide` takes as an `action`.
    pub actions: &'static [&'static str],
    /// What it takes as the `shape` to add, if there is a choice.
    pub addable: &'static [&'static str],
}

impl Scene {
    pub fn of_balls(domain: Domain, species: Vec<String>, [radius, speed, pace]: [f64; 3]) -> Scene {
        let (noun, actions) = (if domain.dim == 2 { "disks" } else { "spheres" }, &["add", "kick", "remove"]);
        let (shapes, obstacles) = (vec![Vec::new()], Vec::new());
        Scene {
            noun,
            domain,
            shapes,
            obstacles,
            species,
            bonds: Vec::new(),
            radius,
            speed,
            pace,
            actions,
            addable: &[],
        }
    }

    /// The longest side of the box.
    pub fn length(&self) -> f64 {
        self.domain.size[..self.domain.dim].iter().copied().fold(0.0, f64::max)
    }
}

/// How the engine is doing.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Gauges {
    pub collisions: u64,
    /// The planes between sectors along each axis, as `Layout::new` takes them.
    pub borders: [Vec<f64>; 3],
    pub workers: Vec<WorkerGauge>,
    /// The states that each sector has saved, and has undone.
    pub sectors: Vec<[u64; 2]>,
}

#[derive(Clone, Debug, Serialize)]
pub struct WorkerGauge {
    /// How far its local clock has lately been ahead of GVT.
    pub lead: f64,
    pub processed: u64,
    pub rolled_back: u64,
}

/// The first of `values` that can serve as a scale, or 1.
pub fn usable(values: impl IntoIterator<Item = f64>) -> f64 {
    values.into_iter().find(|value| value.is_normal() && *value > 0.0).unwrap_or(1.0)
}
