//! A federate of IEEE 1516-2010. It publishes committed state, and takes decisions. `docs/hla.md` has its contract.
//!
//! All calls to the RTI are made by one thread, for which the run never waits.

mod model;
#[cfg(feature = "hla")]
mod native;
#[cfg(test)]
mod tests;

use super::hub::Hub;
use super::reckoning::{Beat, Outlet, Reckoner};
use super::source::{Entity, Snapshot};
use crate::state::Event;
use crate::{Error, Result};
use model::{Class, Values};
use parking_lot::Mutex;
use std::collections::VecDeque;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};

/// The seconds after which a state is sent again, as for DIS.
const HEARTBEAT: f64 = 5.0;
/// Collisions and decisions that wait for the other side. More are dropped, and counted.
const MOST_COLLISIONS: usize = 1 << 20;
const MOST_ORDERS: usize = 4096;
/// How long joining may take, and leaving.
const PATIENCE: Duration = Duration::from_secs(10);

#[derive(Clone, Debug)]
pub struct Hla {
    pub federation: String,
    /// The local settings designator, in the RTI's own form.
    pub address: String,
    /// A tenth of a typical radius when absent.
    pub threshold: Option<f64>,
}

/// An error is the RTI's own account of it.
type Called<T = ()> = std::result::Result<T, String>;

/// What another federate has sent.
enum Heard {
    /// An interaction, with each of its parameters that was given.
    Order(Class, Vec<Option<Vec<u8>>>),
    /// A request for the attributes of any object.
    Request,
}

/// A joined, time-regulating federate with no lookahead. Times are the federation's.
trait Rti {
    /// The time at which it began to regulate.
    fn first_time(&self) -> f64;

    /// Updates an object, which is registered if it is new, or sends an interaction.
    fn send(&mut self, class: Class, id: u32, values: &Values, time: f64) -> Called;

    fn delete(&mut self, id: u32, time: f64) -> Called;

    /// Promises to send nothing before this time.
    fn advance(&mut self, time: f64) -> Called;

    fn poll(&mut self) -> Called<Vec<Heard>>;
}

/// What the run's thread and the federate's pass to each other.
#[derive(Default)]
struct Post {
    collisions: Vec<Event>,
    orders: VecDeque<serde_json::Value>,
    outcomes: Vec<String>,
    notes: Vec<String>,
    dropped: u64,
    is_over: bool,
}

/// The run's end of it.
#[derive(Clone, Default)]
pub(super) struct Federate {
    post: Arc<Mutex<Post>>,
}

impl Federate {
    #[cfg(feature = "hla")]
    pub fn join(settings: Hla, hub: Arc<Hub>) -> Result<Federate> {
        Federate::start(settings, hub, native::Native::join)
    }

    #[cfg(not(feature = "hla"))]
    pub fn join(_: Hla, _: Arc<Hub>) -> Result<Federate> {
        Err(Error::setting("--hla needs a warpball that was built against your RTI: see docs/hla.md"))
    }

    fn start<R: Rti>(
        settings: Hla,
        hub: Arc<Hub>,
        join: impl FnOnce(&Hla) -> Called<R> + Send + 'static,
    ) -> Result<Federate> {
        let (federate, (tell, joined)) = (Federate::default(), mpsc::channel());
        let refusal = format!("cannot join the federation {} at {}", settings.federation, settings.address);
        let shared = federate.clone();
        let work = move || match join(&settings) {
            Err(why) => _ = tell.send(Err(why)),
            Ok(_) if tell.send(Ok(())).is_err() => {}
            Ok(mut rti) => {
                let fault = Publisher::new(&mut rti, &shared).follow(&hub, settings.threshold).err();
                let note = |why| format!("the RTI is lost, and the run goes on without it: {why}");
                shared.post.lock().notes.extend(fault.map(note));
                drop(rti);
                let mut post = shared.post.lock();
                (post.is_over, post.collisions) = (true, Vec::new());
            }
        };
        let spawned = std::thread::Builder::new().name("hla".into()).spawn(work);
        spawned.map_err(|error| Error::Failed(format!("cannot start the federate: {error}")))?;
        let outcome = joined.recv_timeout(PATIENCE).unwrap_or_else(|_| Err("it does not answer".into()));
        outcome
            .map(|()| federate)
            .map_err(|why| Error::setting(format!("{refusal}: {why}. Start the RTI, or correct --hla-rti")))
    }

    /// For the run to call with each committed event.
    pub fn observer(&self) -> Box<dyn FnMut(&Event) + Send> {
        let shared = self.post.clone();
        Box::new(move |event| match &mut *shared.lock() {
            post if post.is_over || event.b.is_none() => {}
            post if post.collisions.len() < MOST_COLLISIONS => post.collisions.push(*event),
            post => post.dropped += 1,
        })
    }

    pub fn next_order(&self) -> Option<serde_json::Value> {
        self.post.lock().orders.pop_front()
    }

    pub fn answer(&self, outcome: String) {
        self.post.lock().outcomes.push(outcome);
    }

    pub fn take_notes(&self) -> Vec<String> {
        std::mem::take(&mut self.post.lock().notes)
    }

    /// Once the hub is closed, waits for the last messages to go. Gives the last notes.
    pub fn leave(&self) -> Vec<String> {
        let began = Instant::now();
        while !self.post.lock().is_over && began.elapsed() < PATIENCE {
            std::thread::sleep(Duration::from_millis(2));
        }
        let Post { notes, dropped, is_over, .. } = std::mem::take(&mut *self.post.lock());
        let silent = (!is_over).then(|| "the RTI has not taken the last messages in time, and was left".to_owned());
        let lost =
            (dropped > 0).then(|| format!("{dropped} interactions were dropped, as they came too fast: lower --pace"));
        notes.into_iter().chain(silent).chain(lost).collect()
    }
}

struct Publisher<'a> {
    rti: &'a mut dyn Rti,
    federate: &'a Federate,
    /// The federation's time less the run's.
    offset: f64,
    /// The run's time, and the federation's, of what is being sent.
    now: [f64; 2],
    threshold: f64,
    fault: Option<String>,
}

impl<'a> Publisher<'a> {
    fn new(rti: &'a mut dyn Rti, federate: &'a Federate) -> Self {
        let now = [f64::NAN, rti.first_time()];
        Publisher { rti, federate, offset: 0.0, now, threshold: 0.0, fault: None }
    }

    /// The federation's time never goes back, even if a replay does.
    fn move_to(&mut self, time: f64) {
        self.offset = self.offset.max(self.now[1] - time);
        self.now = [time, self.now[1].max(time + self.offset)];
    }

    fn call(&mut self, call: impl FnOnce(&mut dyn Rti, f64) -> Called) {
        if self.fault.is_none() {
            self.fault = call(self.rti, self.now[1]).err();
        }
    }

    /// Passes orders on to the run. Says whether anyone has asked for the objects.
    fn listen(&mut self) -> Called<bool> {
        let mut is_asked = false;
        for heard in self.rti.poll()? {
            let mut post = self.federate.post.lock();
            match heard {
                Heard::Request => is_asked = true,
                Heard::Order(..) if post.orders.len() >= MOST_ORDERS => post.dropped += 1,
                Heard::Order(class, values) => match model::decision(class, &values) {
                    Ok(order) => post.orders.push_back(order),
                    Err(why) => post.outcomes.push(why),
                },
            }
        }
        Ok(is_asked)
    }

    fn send_interactions(&mut self, until: f64) {
        let (collisions, outcomes): (Vec<_>, _) = {
            let mut post = self.federate.post.lock();
            let due = post.collisions.partition_point(|event| event.time <= until);
            (post.collisions.drain(..due).collect(), std::mem::take(&mut post.outcomes))
        };
        for event in collisions {
            // The time of an event is a rounded sum, and may seem to be just before the last stop.
            self.move_to(event.time.max(self.now[0]));
            self.call(|rti, time| rti.send(Class::Collision, 0, &model::collision(&event), time));
        }
        self.move_to(until);
        outcomes
            .iter()
            .for_each(|text| self.call(|rti, time| rti.send(Class::Outcome, 0, &vec![model::text(text)], time)));
    }

    fn follow(&mut self, hub: &Hub, threshold: Option<f64>) -> Called {
        let (began, mut reckoner, mut told, mut told_at, mut is_asked) =
            (Instant::now(), Reckoner::default(), None, 0.0, false);
        loop {
            let (closing, now) = (hub.closed.load(Relaxed), began.elapsed().as_secs_f64());
            let beat = Beat { now, every: HEARTBEAT };
            is_asked |= self.listen()?;
            hub.wanted.store(true, Relaxed);
            if let Some(picture) = hub.picture() {
                let is_new = told.replace(picture.clone()).is_none_or(|old| !Arc::ptr_eq(&old, &picture));
                if is_new || now > told_at + 0.1 {
                    self.send_interactions(picture.snapshot.time);
                    let usual = threshold.unwrap_or(0.1 * picture.scene.radius);
                    (self.threshold, told_at) = (if std::mem::take(&mut is_asked) { -1.0 } else { usual }, now);
                    reckoner.tell(&picture.snapshot, beat, None, self);
                    self.call(|rti, time| rti.advance(time));
                }
            }
            if closing {
                reckoner.tell(&Snapshot::default(), beat, None, self);
            }
            if closing || self.fault.is_some() {
                return self.fault.take().map_or(Ok(()), Err);
            }
            std::thread::sleep(Duration::from_millis(2));
        }
    }
}

impl Outlet for Publisher<'_> {
    fn tolerance(&mut self, _: &Entity) -> Option<f64> {
        Some(self.threshold)
    }

    fn update(&mut self, entity: &Entity, _: u8) -> Entity {
        let (class, values) = model::object(entity, self.now[0]);
        self.call(|rti, time| rti.send(class, entity.id, &values, time));
        entity.clone()
    }

    fn gone(&mut self, entity: &Entity) {
        self.call(|rti, time| rti.delete(entity.id, time));
    }
}
