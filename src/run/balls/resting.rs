//! Balls with no engine: where they come from, and what is kept and reported of them.

use super::course::{self, Course};
use super::{BallSystem, Books, CrushWatch, energy};
use crate::balls::{Engine, EngineOptions};
use crate::files::Staged;
use crate::measure::{self, Findings, Measurements};
use crate::physics::{Ball, Dynamics, Rule};
use crate::ranks::World;
use crate::report::{Page, add_physics};
use crate::run::checkpoint::{self, Refusal, Stored};
use crate::run::output;
use crate::run::record::Record;
use crate::run::summary::{Summary, ratio};
use crate::run::system::{Resting, System};
use crate::scenario::{EngineName, Scenario};
use crate::setup::{Operations, Prepared, Progress};
use crate::state::{Balls, Heat, State, Sum, Tagged};
use crate::{Error, Result, formats};
use serde::{Deserialize, Serialize};
use std::borrow::Cow;
use std::path::Path;

pub struct RestingBalls {
    pub(super) books: Books,
    pub(super) state: State,
}

/// The state less its balls, as a checkpoint holds it.
#[derive(Serialize, Deserialize)]
struct Head {
    dynamics: Dynamics,
    origin: f64,
    clock: f64,
    period: f64,
    /// Of the balls that have any, in id order.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    extras: Vec<Tagged>,
}

pub fn first(
    world: World,
    given: &Scenario,
    notes: &mut Vec<String>,
    progress: Progress,
) -> Result<(Record, Box<dyn Resting>)> {
    let Prepared { mut state, resolved, species, notes: told, warnings } =
        crate::setup::prepare_across(world, given, progress)?;
    notes.extend(told);
    let course = Course::first(&resolved, &mut state)?;
    let plan = course::plan(course.as_ref(), &resolved, &state);
    let measurements = Measurements::new(&resolved.measure, plan, &state)?;
    let (balls, first_energy) = (state.count(), energy(&state));
    let wall_work = Sum::default();
    let books =
        Books { species, balls, next_id: 0, first_energy, wall_work, measurements, keeps_log: plan.log, course };
    Ok((Record { scenario: resolved, warnings, ..Record::default() }, Box::new(RestingBalls { books, state })))
}

pub fn restore(world: World, record: &Record, stored: Stored) -> Result<Box<dyn Resting>, Refusal> {
    let (Head { dynamics, origin, clock, period, extras }, mut books): (_, Books) = stored.parts()?;
    let state =
        State { dynamics, origin, clock, period, balls: stored.balls, extras: extras.into_iter().collect(), world };
    let is_on_course = books.course.iter().all(|course| course.is_sound(&record.scenario, record.time));
    if state.count() != books.balls || !is_sound(&books, &state) || !is_on_course {
        return Err(Refusal::impossible());
    }
    books.measurements.upgrade(course::laws(books.course.as_ref(), &record.scenario).warmup.is_none(), &state);
    Ok(Box::new(RestingBalls { books, state }))
}

/// What the engines take for granted. The checksum guards against accidents; this, against another program's mistakes.
fn is_sound(books: &Books, state: &State) -> bool {
    let domain = &state.dynamics.domain;
    let is_ball = |ball: &Ball| {
        [ball.t0, ball.radius, ball.mass].iter().all(|x| x.is_finite() && *x >= 0.0)
            && ball.x.iter().chain(&ball.v).all(|x| x.is_finite())
            && ball.id < crate::physics::MAX_BALLS
            && usize::from(ball.species) < books.species.len()
    };
    (2..=3).contains(&domain.dim)
        && domain.size.iter().all(|side| side.is_finite() && *side > 0.0)
        && [state.origin, state.clock].iter().all(|time| time.is_finite() && *time >= 0.0)
        && state.period > 0.0
        && state.dynamics.obstacles.iter().all(|all| all.surfaces.is_sound(all.restitution.len()))
        && state.dynamics.interactions.iter().all(|all| all.is_sound(books.species.len()))
        && state.tagged().all(|tagged| tagged.extra.spin.iter().all(|x| x.is_finite()))
        && state.dynamics.wall_motions().all(|(wall, motion)| domain.is_walled(wall.axis()) && motion.is_sound())
        && state.dynamics.fixed_balls().iter().all(|ball| is_ball(&Ball { mass: 1.0, ..ball.listed(0.0) }))
        && state.balls.iter().all(is_ball)
}

impl RestingBalls {
    /// `State::seen`, which is no copy unless the box is shrinking.
    fn seen(&self) -> Cow<'_, State> {
        if self.state.dynamics.growth.is_some() {
            Cow::Owned(self.state.clone().seen())
        } else {
            Cow::Borrowed(&self.state)
        }
    }
}

impl Resting for RestingBalls {
    fn admit(&mut self, scenario: &Scenario, notes: &mut Vec<String>) -> Result<()> {
        if let Some(rule) = &scenario.rule {
            self.state.dynamics.rule = Rule::Custom(rule.0.clone());
        }
        if scenario.output.log.is_some() && !self.books.keeps_log {
            return Err(Error::setting("«output.log» cannot be added to a run that began without one: leave it out"));
        }
        // The scenario does not list the bonds of a state file.
        if self.state.dynamics.has_extras()
            && (scenario.engine.studies_cells() || scenario.engine.name() == EngineName::Stepped)
        {
            return Err(Error::setting(
                "bonds do not work with «engine.cells» or «engine.kind=stepped»: leave that out",
            ));
        }
        if self.state.world.is_root() {
            notes.extend(output::losses(&scenario.output, &self.state, &self.books.species)?);
        }
        notes.extend_from_slice(self.books.measurements.out_of_scope());
        let unused = scenario.engine.time_warp_key().filter(|_| scenario.engine.name() != EngineName::Warp);
        notes.extend(unused.map(|key| {
            format!(
                "--{} is for Time Warp, and has no effect on this engine",
                key.trim_start_matches("engine.").replace('_', "-")
            )
        }));
        Ok(())
    }

    fn launch(self: Box<Self>, scenario: &Scenario, record_events: bool) -> Result<Box<dyn System>> {
        let RestingBalls { books, state } = *self;
        let (virial_tensor, dim) = (books.measurements.needs_virial_tensor(), state.dynamics.domain.dim);
        let crush = CrushWatch::of(&state);
        let currents = books.measurements.needs_currents();
        let options = EngineOptions { virial_tensor, currents, record_events, ..scenario.engine_options() };
        let engine = Engine::new(state, options)?;
        let operations = Operations::default();
        let mut system =
            BallSystem { books, engine, operations, crush, flows: None, changes: 0, dim, notes: Vec::new() };
        system.follow(scenario);
        Ok(Box::new(system))
    }

    fn digest(&self) -> u64 {
        self.state.digest()
    }

    fn save(&self, path: &Path, record: &Record) -> Result<()> {
        let State { origin, clock, period, .. } = self.state;
        let mut head = Head {
            dynamics: self.state.dynamics.clone(),
            origin,
            clock,
            period,
            extras: self.state.extras_at_root().into_vec(),
        };
        if let Rule::Custom(_) = head.dynamics.rule {
            // Code cannot be stored. The scenario says that a rule must be given again.
            head.dynamics.rule = Rule::Elastic;
        }
        self.state.in_order(|balls| checkpoint::write(path, record, &head, &self.books, Some(balls)))
    }

    fn summarise(&self, summary: &mut Summary) -> Findings {
        let (books, state) = (&self.books, &*self.seen());
        let domain = &state.dynamics.domain;
        (summary.balls, summary.dim, summary.lengths) = (state.count(), domain.dim, domain.size[..domain.dim].to_vec());
        (summary.packing_fraction, summary.free_volume) =
            (state.packing_fraction(), state.dynamics.free_volume_at(state.clock));
        summary.fixed_balls = state.dynamics.fixed_balls().len();
        summary.number_density = summary.balls as f64 / summary.free_volume;
        summary.kinetic_energy = state.kinetic_energy();
        summary.wall_work = books.wall_work.value();
        let given = books.first_energy + summary.wall_work;
        summary.energy_drift = ratio(energy(state) - given, given.abs());
        summary.temperature = Some(Heat::of(state).temperature).filter(|temperature| temperature.is_finite());
        summary.min_gap = measure::min_gap(state);
        let findings = books.measurements.findings(state);
        if let Some(course) = &books.course {
            summary.stages = course.stages(&summary.scenario, summary.time, state, &findings);
            summary.flow = course.ledger.as_ref().map(|ledger| ledger.counts);
        }
        findings
    }

    fn plot(&self, page: &mut Page, findings: &Findings) {
        add_physics(page, findings, &self.seen(), &self.books.species);
    }

    fn what_if(&self, scenario: &Scenario) -> Result<super::WhatIf> {
        super::WhatIf::of(&self.state, scenario.engine_options())?
            .ok_or_else(|| Error::setting("no more balls collide"))
    }

    fn stage(
        &mut self,
        path: &Path,
        record: &Record,
        is_last_use: bool,
        notes: &mut Vec<String>,
    ) -> Option<Result<Staged>> {
        let balls = if is_last_use { std::mem::take(&mut self.state.balls) } else { self.state.balls.clone() };
        let state = self.state.with_balls(balls).seen();
        let format = || output::format_of(path, record.scenario.output.format);
        let images = state.balls.iter().map(|ball| state.present(ball).images);
        let lost = format().ok().and_then(|format| formats::lost_images(format, images));
        notes.extend(state.world.reduce(lost, Option::or));
        let (in_parts, mut staged) = (format().is_ok_and(|format| formats::takes_parts(path, format)), None);
        let written = output::write_frame(state, record.time, &self.books.species, in_parts, &mut |parts| {
            formats::stage_parts(path, format()?, parts).map(|file| staged = Some(file))
        });
        written.map(|()| staged).transpose()
    }
}
