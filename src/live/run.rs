//! A run, as a source.

use super::source::{Entity, Gauges, Scene, Snapshot, Source, WorkerGauge};
use crate::run::balls::BallSystem;
use crate::scenario::Decision;
use crate::{Error, Result, Run};
use std::any::Any;
use std::time::Instant;

/// How a system looks.
pub(super) trait Shown {
    fn scene(&self) -> Scene;

    fn scene_version(&self) -> u64 {
        0
    }

    fn entities(&self) -> Vec<Entity>;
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
        Snapshot { time: Run::time(self), entities: shown(self).entities() }
    }

    fn gauges(&self) -> Gauges {
        let working = self.system().working();
        let workers = working.warp.into_iter().flat_map(|profile| profile.workers);
        let workers =
            workers.map(|it| WorkerGauge { lead: it.lead, processed: it.processed, rolled_back: it.rolled_back });
        Gauges { collisions: self.collisions(), borders: working.borders, workers: workers.collect() }
    }

    fn decide(&mut self, order: serde_json::Value) -> Result<String> {
        let mut order: Decision = serde_json::from_value(order).map_err(|error| Error::setting(error.to_string()))?;
        // The page calls whatever it picks a ball.
        if self.scenario().has_bodies() {
            order.body = order.body.or(order.ball.take());
        }
        self.decide_and_tell(order)
    }

    fn script(&self) -> Result<String> {
        self.scenario().up_to(Run::time(self)).to_toml()
    }
}
