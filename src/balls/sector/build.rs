//! Making a sector from the state at a stop. It takes its balls first and starts later, so that the state can be freed in
//! between.

use super::account::Account;
use super::border::{Border, Zones};
use super::calendar::{Calendar, Next};
use super::exact::Images;
use super::history::{History, Site};
use super::isa::{Isa, apart, with_isa};
use super::predict::{Footing, Start};
use super::search::{AnyFinder, Cells, Finder, Lists, with_finder};
use super::{Core, Method, Rollback, Sector, Slot, Token};
use crate::physics::{Ball, Dynamics, Key, Vector};
use crate::space::{Grid, Layout};
use crate::state::{Extras, Scales};
use crate::warp::ProcessId;
use std::sync::Arc;

/// What all the sectors of an engine are made from.
pub struct Plan {
    pub dynamics: Dynamics,
    pub extras: Extras,
    pub origin: f64,
    pub clock: f64,
    pub scales: Scales,
    pub grid: Grid,
    pub method: Method,
    /// The free path that the search is to expect.
    pub flight: f64,
    pub layout: Arc<Layout>,
    pub simd: Token,
    pub rollback: Rollback,
    pub record_events: bool,
    /// Empty.
    pub tally: crate::state::Tally,
}

impl Plan {
    fn position(&self, ball: &Ball) -> Vector {
        let mut x = self.dynamics.flight(ball, self.clock).0;
        self.dynamics.domain.wrap(&mut x, &mut [0; 3]);
        x
    }

    /// Along Morton's curve, so that neighbours in space become neighbours in memory.
    fn order(&self) -> impl Fn(&Ball) -> u32 {
        let domain = &self.dynamics.domain;
        let bits = 30 / domain.dim;
        let spread = |step: u32| (0..bits).fold(0, |spread, bit| spread | (step >> bit & 1) << (bit * domain.dim));
        let spread: Vec<u32> = (0..1 << bits.min(12)).map(spread).collect();
        let per_step = spread.len() as f64 / domain.size[..domain.dim].iter().copied().fold(0.0, f64::max);
        move |ball| {
            let x = self.position(ball);
            (0..domain.dim).fold(0, |order, d| order | spread[((x[d] * per_step) as usize).min(spread.len() - 1)] << d)
        }
    }
}

/// Ghosts come and go, and room that is never touched costs nothing.
fn room_for<const HISTORY: bool>(balls: usize) -> usize {
    if HISTORY { balls + balls / 4 + 16 } else { balls }
}

impl<const HISTORY: bool> Sector<HISTORY> {
    /// `members` are the indices of the balls that this sector sees.
    pub fn new(plan: &Plan, id: ProcessId, balls: &[Ball], members: impl ExactSizeIterator<Item = u32>) -> Self {
        let (mut sector, place) = (Sector::empty(plan, id, members.len()), plan.order());
        let mut order: Vec<u64> =
            members.map(|index| u64::from(place(&balls[index as usize])) << 32 | u64::from(index)).collect();
        order.sort_unstable();
        order.into_iter().for_each(|index| sector.core.admit(plan, &balls[index as u32 as usize]));
        sector
    }

    fn empty(plan: &Plan, id: ProcessId, balls: usize) -> Self {
        let core = Core {
            id,
            dynamics: plan.dynamics.clone(),
            images: Images::new(&plan.dynamics.domain, 2.0 * plan.grid.levels.first().map_or(0.0, |level| level.reach)),
            has_solo_events: plan.dynamics.has_solo_events(),
            has_extras: plan.dynamics.has_extras(),
            influence: plan.dynamics.influence(),
            extras: Default::default(),
            overshoot: plan.grid.overshoot,
            rollback: plan.rollback,
            history: History::new(room_for::<HISTORY>(balls), plan.clock),
            calendar: Calendar::default(),
            border: Border::new(Arc::clone(&plan.layout), id),
            account: Account::new(plan.origin, plan.record_events, plan.tally.clone()),
            suspects: Vec::new(),
            changed: Vec::new(),
            culprits: Default::default(),
        };
        Sector {
            simd: plan.simd,
            core,
            finder: None,
            harvested: Default::default(),
            steps_at_epoch: 0,
            wedged_at: None,
        }
    }

    /// Makes the search and the first predictions.
    pub fn start(&mut self, plan: &Plan) {
        let room = room_for::<HISTORY>(self.core.history.slots().len());
        let (Plan { dynamics, scales, clock, .. }, view) = (plan, (&*plan.layout, plan.layout.slabs(self.core.id)));
        let any = self.finder.insert(match plan.method {
            Method::Lists(skin) => {
                AnyFinder::Lists(Lists::new(dynamics, scales, (skin, plan.grid.overshoot), view, room, *clock))
            }
            Method::Cells => {
                AnyFinder::Cells(Cells::new(dynamics, scales, (&plan.grid, plan.flight), view, room, *clock))
            }
        });
        let core = &mut self.core;
        core.calendar = Calendar::new(room);
        with_finder!(any, |finder| with_isa!(self.simd, |isa| apart!(isa, core.start(isa, finder; plan))));
    }

    /// Frees what only running needs. The holdings stay.
    pub fn retire(&mut self) {
        self.core.history.retire();
        (self.finder, self.core.calendar, self.core.border.slots) = Default::default();
    }
}

impl<const HISTORY: bool> Core<HISTORY> {
    /// Adds a ball that the sector sees from its start.
    fn admit(&mut self, plan: &Plan, ball: &Ball) {
        let slot = self.history.slots().end;
        let site = if HISTORY { self.border.zones.site_at(plan.position(ball)) } else { Site::new(0, Site::OWNED) };
        let extra = if self.has_extras { self.extras.add(plan.extras.of(ball.id)) } else { 0 };
        self.history.admit(slot, &Ball { extra, ..*ball }, site);
        if HISTORY && (site.is_watched() || !site.is_owned()) {
            self.border.slots.insert(ball.id, slot);
        }
    }

    /// Adds a ball that mail has come for. Until that is applied, it is nowhere.
    #[inline(never)]
    pub(super) fn admit_unseen(&mut self, finder: &mut impl Finder, ball: &Ball) -> Slot {
        let slot = self.border.vacant.pop().unwrap_or_else(|| {
            self.calendar.add_slot(Next::NONE);
            finder.add_slot();
            self.history.slots().end
        });
        self.history.admit(slot, &Ball { extra: u32::MAX, ..*ball }, Zones::NOWHERE);
        self.border.slots.insert(ball.id, slot);
        self.border.departed.push(slot);
        slot
    }

    #[inline(always)]
    fn start(&mut self, isa: impl Isa, finder: &mut impl Finder, plan: &Plan) {
        // If nothing can ever happen, not even cells are crossed.
        let is_alive = plan.scales.free_time.is_finite();
        for slot in self.history.slots() {
            finder.add_slot();
            if is_alive {
                self.publish(isa, finder, slot, plan.clock, Footing::Unsure);
            }
        }
        for slot in self.history.slots() {
            let is_present = is_alive && !self.history.present(slot).site.is_absent();
            let start = Start { key: Key::first_at(plan.clock), is_new: false, behind: false, thorough: false };
            let next = if is_present { self.predict::<false>(isa, finder, slot, start) } else { Next::NONE };
            self.calendar.add_slot(next);
        }
        self.calendar.start();
    }
}
