//! A run, as a source.

use super::source::{Gauges, Scene, Snapshot, Source, WorkerGauge};
use crate::digits::rounded;
use crate::error::refuse;
use crate::run::balls::BallSystem;
use crate::scenario::Decision;
use crate::state::Event;
use crate::{Error, Result, Run};
use std::any::Any;
use std::time::Instant;

/// The most that a page or a federate may add to a velocity, over the typical speed.
const FASTEST: f64 = 1000.0;

/// How a system looks.
pub(super) trait Shown {
    fn scene(&self) -> Scene;

    fn scene_version(&self) -> u64 {
        0
    }

    fn snapshot(&self, time: f64) -> Snapshot;
}

fn shown(run: &Run) -> &dyn Shown {
    let system: &dyn Any = run.system();
    #[cfg(feature = "bodies")]
    if let Some(bodies) = system.downcast_ref::<crate::run::bodies::BodySystem>() {
        return bodies;
    }
    system.downcast_ref::<BallSystem>().expect("there is no third kind of system")
}

impl Source for Run {
    fn time(&self) -> f64 {
        Run::time(self)
    }

    fn end_time(&self) -> f64 {
        Run::end_time(self)
    }

    fn advance(&mut self, goal: f64, deadline: Option<Instant>) -> Result<bool> {
        self.step_toward(goal, deadline)
    }

    fn observe(&mut self, observer: Box<dyn FnMut(&Event) + Send>) -> Result<()> {
        Run::observe(self, observer)
    }

    fn count(&self) -> usize {
        self.system().count()
    }

    fn scene(&self) -> Scene {
        shown(self).scene()
    }

    fn scene_version(&self) -> u64 {
        shown(self).scene_version()
    }

    fn snapshot(&self) -> Snapshot {
        shown(self).snapshot(Run::time(self))
    }

    fn gauges(&self) -> Gauges {
        let working = self.system().working();
        let sectors = working.warp.iter().flat_map(|profile| &profile.per_sector);
        let sectors = sectors.map(|it| [it.activity.states_saved, it.activity.states_undone]).collect();
        let workers = working.warp.into_iter().flat_map(|profile| profile.workers);
        let workers =
            workers.map(|it| WorkerGauge { lead: it.lead, processed: it.processed, rolled_back: it.rolled_back });
        Gauges { collisions: self.collisions(), borders: working.borders, workers: workers.collect(), sectors }
    }

    fn decide(&mut self, order: serde_json::Value) -> Result<String> {
        let mut order: Decision = serde_json::from_value(order).map_err(|error| Error::setting(error.to_string()))?;
        // The page calls whatever it picks a ball.
        if self.scenario().has_bodies() {
            order.body = order.body.or(order.ball.take());
        }
        // A federate's vectors have three parts.
        for vector in [&mut order.position, &mut order.velocity].into_iter().flatten().filter(|it| it.0.len() == 3) {
            vector.0.pop_if(|z| self.dim() == 2 && *z == 0.0);
        }
        let most = FASTEST * self.scene().speed;
        if order.velocity.iter().flat_map(|it| &it.0).any(|part| part.abs() > most) {
            refuse!("the velocity is over {}, and the run might never end: give a smaller one", rounded(most));
        }
        self.decide_and_tell(order)
    }

    fn script(&self) -> Result<String> {
        self.scenario().up_to(Run::time(self)).to_toml()
    }
}
