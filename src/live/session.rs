//! The run's side: paces a source, carries out the page's commands, and shows each stop.

use super::dis::{self, Dis, Sender};
use super::hla::{Federate, Hla};
use super::hub::{Command, Hub, Picture, Status};
use super::server;
use super::source::{Gauges, Scene, Snapshot, Source};
use crate::files::replace;
use crate::{Error, Result};
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::thread::{JoinHandle, sleep};
use std::time::{Duration, Instant};

/// Each picture is a copy of them all, at about 200 bytes each.
const MOST_ENTITIES: usize = 50_000_000;
const FRAME_RATE: f64 = 60.0;
/// A source that cannot keep its pace is shown after this long, wherever it has got to.
const LONGEST_FRAME: Duration = Duration::from_millis(60);
const GAUGES_EVERY: Duration = Duration::from_millis(200);
/// A batch run goes on for this many times as long as its last picture cost, before it gives another.
const REST: u32 = 30;
/// How long a run that has ended waits for a page that is being loaded again.
const GRACE: Duration = Duration::from_secs(2);
/// How long a run that is closing waits for its pages to hear why.
const FAREWELL: Duration = Duration::from_secs(5);

#[derive(Clone, Debug, Default)]
pub struct Options {
    /// The host and port at which the page is served.
    pub serve: Option<(String, u16)>,
    pub dis: Option<Dis>,
    pub hla: Option<Hla>,
    /// Whether the run is there to be watched, and so obeys the page.
    pub steerable: bool,
    pub paused: bool,
    pub pace: Option<f64>,
    /// Where to keep the script of a steerable run.
    pub record: Option<PathBuf>,
}

pub struct Session {
    pub(super) hub: Arc<Hub>,
    pub url: Option<String>,
    pub notes: Vec<String>,
    dis: Option<JoinHandle<Option<String>>>,
    pub(super) federate: Option<Federate>,
    record: Option<PathBuf>,
    pub(super) status: Status,
    /// Whether the page has changed the run.
    pub steered: bool,
    scene: Option<(u64, Arc<Scene>)>,
    gauges: Option<(Instant, Arc<Gauges>)>,
    /// The source's time and the status at the last picture.
    shown: Option<(f64, Status)>,
    /// Where the frame or the step that is under way ends.
    goal: Option<f64>,
    /// When the next frame begins, or the next picture of a batch run may be taken.
    next_frame: Instant,
    /// Whether the run waits for its first viewer.
    waiting: bool,
    last_watched: Instant,
}

impl Session {
    /// Opens the sockets. This comes before the run's set-up, so that a bad address costs nothing.
    pub fn open(options: Options) -> Result<Session> {
        let Options { serve, dis, hla, steerable, paused, record, .. } = options;
        let has_listeners = dis.is_some() || hla.is_some();
        let pace = options.pace.or(has_listeners.then_some(1.0));
        let hub = Arc::new(Hub::new(steerable, !steerable && pace.is_none()));
        let mut session = Session {
            hub: hub.clone(),
            url: None,
            notes: Vec::new(),
            dis: None,
            federate: None,
            record,
            status: Status { steerable, paused, pace, pace_is_fixed: dis.is_some(), ..Status::default() },
            steered: false,
            scene: None,
            gauges: None,
            shown: None,
            goal: None,
            next_frame: Instant::now(),
            waiting: steerable && !has_listeners,
            last_watched: Instant::now(),
        };
        if let Some(dis) = dis {
            session.dis = Some(Sender::new(dis, pace.unwrap_or(1.0))?.start(hub.clone())?);
        }
        session.federate = hla.map(|hla| Federate::join(hla, hub.clone())).transpose()?;
        if has_listeners && options.pace.is_none() {
            session
                .notes
                .push("listeners follow in real time, so a unit of time takes a second; --pace changes that".into());
        }
        if let Some((host, port)) = serve {
            let (url, is_public) = server::start(&host, port, hub)?;
            session.url = Some(url);
            let warning =
                "other machines can reach the viewer, and its token travels in the clear: prefer an ssh tunnel";
            session.notes.extend(is_public.then(|| warning.to_owned()));
        }
        Ok(session)
    }

    /// Runs for a fraction of a second. Returns false once there is nothing more to do.
    pub fn step(&mut self, source: &mut dyn Source) -> Result<bool> {
        let (time, is_resting) = (source.time(), self.status.paused || self.status.ended || self.waiting);
        let mut progress = self.hub.progress.lock();
        *progress = progress.filter(|&(before, _)| before == time && !is_resting).or(Some((time, Instant::now())));
        drop(progress);
        if self.hub.is_batch {
            return self.step_freely(source);
        }
        if self.shown.is_none() {
            self.federate.iter().try_for_each(|federate| source.observe(federate.observer()))?;
            let pace = self.scene(source).pace;
            self.status.pace.get_or_insert(pace);
            self.show(source);
            // Listeners must have the first state before there is a second.
            sleep(Duration::from_millis(10));
        }
        for command in self.hub.take_commands() {
            self.obey(command, source)?;
        }
        if let Some(federate) = self.federate.clone() {
            let began = Instant::now();
            while let Some(order) = (began.elapsed() < LONGEST_FRAME).then(|| federate.next_order()).flatten() {
                self.obey(Command::Decide(order), source)?;
                federate.answer(self.status.outcome.clone());
            }
            self.notes.extend(federate.take_notes());
        }
        if self.hub.viewers.load(Relaxed) > 0 {
            (self.waiting, self.last_watched) = (false, Instant::now());
        }
        let more = self.pace(source)?;
        self.status.ended = source.time() >= source.end_time();
        let is_stepping = self.status.paused && self.goal.is_some();
        if self.hub.wanted.load(Relaxed) && !is_stepping {
            self.show(source);
        }
        let lingers =
            self.status.steerable && self.status.ended && (self.waiting || self.last_watched.elapsed() < GRACE);
        Ok(more || lingers)
    }

    /// Shows the last state, unless a failure has left it uncommitted, and lets the observers go.
    pub fn close(&mut self, source: &dyn Source, has_failed: bool) -> Result<()> {
        let ending = if source.time() >= source.end_time() { "finished" } else { "stopped" };
        let ending = *self.hub.ending.get_or_init(|| if has_failed { "failed" } else { ending });
        (self.status.ended, self.status.ending) = (true, Some(ending));
        if !has_failed && (self.hub.viewers.load(Relaxed) > 0 || self.dis.is_some() || self.federate.is_some()) {
            self.show(source);
        }
        self.hub.closed.store(true, Relaxed);
        self.notes.extend(self.dis.take().and_then(|thread| thread.join().ok().flatten()));
        self.write_record(source)
    }

    /// After `close`, waits until the observers have heard the last of it. That can take seconds, so a run is saved first.
    pub fn leave(self) -> Vec<String> {
        let (began, notes) = (Instant::now(), self.federate.iter().flat_map(Federate::leave).collect());
        while self.hub.viewers.load(Relaxed) > 0 && began.elapsed() < FAREWELL {
            sleep(Duration::from_millis(2));
        }
        notes
    }

    /// Refuses a source that is too large.
    pub fn check(&self, source: &dyn Source) -> Result<()> {
        let listeners = self.dis.as_ref().map(|_| "--dis").or(self.federate.as_ref().map(|_| "--hla"));
        let (most, what) = listeners.map_or((MOST_ENTITIES, "the viewer"), |flag| (dis::MOST_ENTITIES, flag));
        if source.count() <= most {
            return Ok(());
        }
        Err(Error::setting(format!("{what} takes up to {most} balls, and there are {}: run fewer", source.count())))
    }

    /// A step of a batch run, which ends where it would without observers.
    fn step_freely(&mut self, source: &mut dyn Source) -> Result<bool> {
        self.next_frame += self.hub.take_charges() * REST;
        let began = Instant::now();
        if self.hub.viewers.load(Relaxed) == 0 {
            self.hub.show(None);
            self.shown = None;
        } else if began >= self.next_frame && self.hub.wanted.load(Relaxed) {
            self.show(source);
            self.next_frame = began + began.elapsed() * REST;
        }
        source.advance(f64::INFINITY, None)
    }

    /// Works on the frame that is under way, or waits for the next.
    fn pace(&mut self, source: &mut dyn Source) -> Result<bool> {
        let is_held = self.status.paused || self.waiting || source.time() >= source.end_time();
        if self.goal.is_none() && is_held {
            sleep(Duration::from_millis(4));
            self.next_frame = Instant::now();
        } else if self.goal.is_none() {
            sleep(self.next_frame.saturating_duration_since(Instant::now()));
            // A short delay is made up for, and a long one is not.
            let period = Duration::from_secs_f64(1.0 / FRAME_RATE);
            self.next_frame = (self.next_frame + period).max(Instant::now() - 2 * period);
            self.goal = Some(source.time() + self.frame_time());
        }
        // With no goal this only attends to the run's timers.
        let (goal, deadline) = (self.goal.unwrap_or(source.time()), Instant::now() + LONGEST_FRAME);
        let mut more = source.advance(goal, Some(deadline))?;
        while more && source.time() < goal && Instant::now() < deadline {
            more = source.advance(goal, Some(deadline))?;
        }
        self.goal.take_if(|goal| !more || source.time() >= *goal);
        Ok(more)
    }

    fn frame_time(&self) -> f64 {
        self.status.pace.unwrap_or(1.0) / FRAME_RATE
    }

    fn obey(&mut self, command: Command, source: &mut dyn Source) -> Result<()> {
        match command {
            Command::Pause(paused) => (self.status.paused, self.goal) = (paused, None),
            Command::Step(()) => (self.status.paused, self.goal) = (true, Some(source.next_step(self.frame_time()))),
            Command::Back(()) => {
                source.place().iter().for_each(|place| source.seek(place.index.saturating_sub(1)));
                (self.status.paused, self.goal) = (true, None);
            }
            Command::Seek(index) => {
                source.seek(index);
                self.goal = None;
            }
            Command::Pace(pace) if pace.is_normal() && pace > 0.0 && !self.status.pace_is_fixed => {
                (self.status.pace, self.goal) = (Some(pace), None);
            }
            Command::Pace(_) => {}
            Command::Decide(order) => {
                (self.status.decisions, self.goal) = (self.status.decisions.wrapping_add(1), None);
                self.status.outcome = match source.decide(order) {
                    Err(Error::Input(refusal)) => refusal.to_string(),
                    outcome => outcome.inspect(|_| self.steered = true)?,
                };
                // A full disk must not end the run. The last attempt, at its end, reports it.
                if let Err(error) = self.write_record(source) {
                    self.status.outcome = error.to_string();
                }
            }
        }
        Ok(())
    }

    fn write_record(&self, source: &dyn Source) -> Result<()> {
        let Some(path) = &self.record else { return Ok(()) };
        let script = source.script()?;
        replace(path, |out| out.write_all(script.as_bytes()))
    }

    fn scene(&mut self, source: &dyn Source) -> Arc<Scene> {
        self.scene.take_if(|(version, _)| *version != source.scene_version());
        self.scene.get_or_insert_with(|| (source.scene_version(), Arc::new(source.scene()))).1.clone()
    }

    /// Gives the observers a new picture, unless it would be the same.
    fn show(&mut self, source: &dyn Source) {
        (self.status.end, self.status.place) = (source.end_time(), source.place());
        let now = (source.time(), self.status.clone());
        let Some(before) = Some(self.shown.replace(now.clone())).filter(|before| before.as_ref() != Some(&now)) else {
            return;
        };
        let state = |(time, status): &(f64, Status)| (*time, status.decisions, status.place.map(|place| place.index));
        let is_same = before.is_some_and(|before| state(&before) == state(&now));
        let kept: Option<Arc<Snapshot>> = self.hub.picture().filter(|_| is_same).map(|old| old.snapshot.clone());
        self.gauges.take_if(|(taken, _)| taken.elapsed() >= GAUGES_EVERY || now.1.paused || now.1.ended);
        let gauges = self.gauges.get_or_insert_with(|| (Instant::now(), Arc::new(source.gauges()))).1.clone();
        let snapshot = kept.unwrap_or_else(|| Arc::new(source.snapshot()));
        // A box that is being compressed shrinks all the time.
        let has_shrunk =
            |scene: &Scene| snapshot.width.is_some_and(|now| (now / scene.domain.size[0] - 1.0).abs() > 1e-3);
        self.scene.take_if(|(_, scene)| has_shrunk(scene));
        let scene = self.scene(source);
        self.hub.wanted.store(false, Relaxed);
        self.hub.show(Some(Picture { scene, snapshot, gauges, status: now.1 }));
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        self.hub.closed.store(true, Relaxed);
    }
}
