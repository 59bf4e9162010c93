//! The search by neighbour lists. A ball's room is its *skin*, a sphere round its *anchor*.
//!
//! Invariant: a ball's list holds every ball that has had an anchor within range of its own since it took that, unless both
//! anchors are ghosts'. A ball that predicts from before then goes back to its older anchor.
//!
//! Lists are supersets: a ball that leaves its skin builds its own list and adds itself to its new neighbours', and a
//! stale entry stays until that list is next built.

mod anchors;
mod build;
mod lattice;
mod rows;
mod scan;
mod skin;
mod wake;

pub use rows::MOST_SLOTS;
pub use skin::Skin;

use super::gauge::{Allowance, Blur, Gauge, Units};
use super::{Effort, Finder, Room, Scan, Subject, Suspect};
use crate::balls::sector::Slot;
use crate::balls::sector::isa::{Isa, apart};
use crate::balls::sector::memory::{large_vec, prefetch};
use crate::physics::vector::{single, square};
use crate::physics::{Dynamics, Vector};
use crate::space::Layout;
use crate::state::Scales;
use anchors::{Anchors, Found, GHOST};
use lattice::{Fixed, Lattice, Visits};
use rows::{Role, Rows, entry_of, slot_of};
use wake::Wake;

/// All that a neighbour reads of a ball: where it was at its last prediction, and when, in the gauge's units.
#[derive(Clone, Copy)]
#[repr(C, align(32))]
struct Hot {
    x: Fixed,
    time: f32,
    v: [f32; 3],
    radius: f32,
}

/// Its bound is no number.
const NOBODY: Hot = Hot { x: [0; 3], time: f32::NEG_INFINITY, v: [f32::NAN; 3], radius: 0.0 };

pub struct Lists<const HISTORY: bool> {
    /// By slot, after one that is nobody's. It never shrinks, so every entry of every list names one of these.
    hot: Vec<Hot>,
    rows: Rows,
    anchors: Anchors,
    wake: Wake,
    /// The latest time at which any anchor was left.
    last_leaving: f64,
    lattice: Lattice,
    skin: Skin,
    is_flat: bool,
    acceleration: Option<Vector>,
    /// What a stored radius can grow by.
    swelling: f64,
    gauge: Gauge,
    blur: Blur,
    /// The length of one step of a fraction, in the gauge's units.
    grain: [f32; 3],
    /// While nothing grows: one allowance for all, whose radius is only the margin.
    allowance: Allowance,
    effort: Effort,
    /// Room for building a list: the cells to scan, the anchors in range that linger, all who are in range, and those of
    /// them who were not before.
    visits: Visits,
    lingering: Vec<u32>,
    near: Found,
    newly: Found,
    /// The entry that those have yet to be given.
    newcomer: u32,
}

impl<const HISTORY: bool> Lists<HISTORY> {
    /// For the sector in `slabs`, with room for `slots`.
    pub fn new(
        dynamics: &Dynamics,
        scales: &Scales,
        (skin, overshoot): (Skin, f64),
        view: (&Layout, [usize; 3]),
        slots: usize,
        clock: f64,
    ) -> Self {
        let lattice = Lattice::new(&dynamics.domain, &skin, view, overshoot, slots);
        let fall = (2.0 * skin.thickness * dynamics.gravity.abs()).sqrt();
        let gauge = Gauge::new(dynamics, clock, skin.range(), scales.speed, fall);
        let mut hot = large_vec(slots + 1);
        hot.push(NOBODY);
        Lists {
            hot,
            rows: Rows::new(slots, skin.lines),
            anchors: Anchors::new(lattice.places),
            wake: Wake::default(),
            last_leaving: clock,
            lingering: Vec::new(),
            is_flat: dynamics.domain.dim == 2,
            acceleration: (dynamics.gravity != 0.0).then(|| dynamics.acceleration()),
            swelling: dynamics.fully_grown(1.0),
            blur: Blur::new(skin.least_box() / 2.0, lattice.grain.into_iter().fold(0.0, f64::max), skin.smallest),
            grain: single(lattice.grain, gauge.units.per_length),
            gauge,
            lattice,
            skin,
            allowance: Allowance::default(),
            effort: Effort::default(),
            visits: [0; 32],
            near: Found::new(),
            newly: Found::new(),
            newcomer: 0,
        }
    }

    /// Makes a ball's list whole, and the margins good for it.
    #[inline(always)]
    fn prepare(&mut self, isa: impl Isa, who: &Subject) {
        if self.newly.may_hold(entry_of(who.slot) | if who.is_ghost { GHOST } else { 0 }) {
            self.introduce(isa);
        }
        self.admit(who);
    }

    /// Every flight is admitted before it is scanned from. Until then, whoever scans it is followed by its own scan.
    #[inline(always)]
    fn admit(&mut self, who: &Subject) {
        if self.gauge.admit(square(who.v), who.time) {
            self.allowance = self.gauge.allowance(&self.blur, 0.0, 2.0 * self.skin.largest, 0.0);
        }
    }
}

impl<const HISTORY: bool> Finder for Lists<HISTORY> {
    fn add_slot(&mut self) {
        self.rows.add_slot();
        self.hot.push(NOBODY);
        if HISTORY {
            self.wake.add_slot();
        }
    }

    #[inline(always)]
    fn settle(&mut self, isa: impl Isa, who: &Subject, leaving: bool) -> Room {
        // A ball that leaves its skin does so after its last prediction.
        if !leaving {
            self.rewind(isa, who);
        }
        let (home, role) = (&self.rows.homes[who.slot as usize], if who.is_ghost { Role::Ghost } else { Role::Owned });
        let off = square(self.lattice.between(home.anchor, self.lattice.fixed(who.x)));
        let stays = home.role == role && off < (self.skin.thickness * if leaving { 0.75 } else { 0.99 }).powi(2);
        if !stays && !apart!(isa, self.move_anchor(isa, who, role)) {
            return Room::None;
        }
        Room::new(HISTORY && self.lattice.is_interior(self.rows.homes[who.slot as usize].anchor))
    }

    #[inline(always)]
    fn withdraw(&mut self, isa: impl Isa, who: &Subject) {
        self.rewind(isa, who);
        if let held @ (_, Some(_)) = self.lift(who.slot) {
            self.leave(who, held);
        }
        self.rows.homes[who.slot as usize].role = Role::Absent;
        self.hot[who.slot as usize + 1] = Hot { time: self.gauge.age(who.time), ..NOBODY };
    }

    #[inline(always)]
    fn publish(&mut self, who: &Subject) {
        let (Units { per_speed, per_length, .. }, Subject { v, radius, .. }) = (self.gauge.units, *who);
        let (x, time) = (self.lattice.fixed(who.x), self.gauge.age(who.time));
        let [vx, vy, vz, radius] =
            [v[0] * per_speed, v[1] * per_speed, v[2] * per_speed, radius * per_length].map(|it| it as f32);
        self.hot[who.slot as usize + 1] = Hot { x, time, v: [vx, vy, vz], radius };
    }

    #[inline(always)]
    fn scan(&mut self, isa: impl Isa, who: &Subject) -> Scan {
        self.prepare(isa, who);
        self.likeliest(isa, who)
    }

    #[inline(always)]
    fn suspects(&mut self, isa: impl Isa, who: &Subject, suspects: &mut Vec<Suspect>) -> f64 {
        self.prepare(isa, who);
        self.all_likely(isa, who, suspects)
    }

    #[inline(always)]
    fn changed(&self, who: &Subject, slots: &mut Vec<Slot>) {
        let now = self.gauge.age(who.time);
        for &entry in self.rows.list(who.slot, 1) {
            if self.hot[entry as usize / 4].time >= now {
                slots.push(slot_of(entry));
            }
        }
    }

    #[inline(always)]
    fn prefetch_ball(&self, slot: Slot) {
        self.rows.prefetch(slot);
        prefetch(self.hot.as_ptr().wrapping_add(slot as usize + 1));
    }

    #[inline(always)]
    fn prefetch_neighbours(&mut self, slot: Slot, leaving: bool, who: impl FnOnce() -> Subject) {
        if leaving {
            if HISTORY {
                self.wake.prefetch(slot);
            }
            let anchor = self.next_anchor(&who());
            self.lattice.around(anchor, &mut self.visits).iter().for_each(|&visit| self.anchors.prefetch(visit));
        }
        let list = self.rows.list(slot, 8);
        for part in list.as_chunks::<8>().0 {
            part.iter().for_each(|&entry| prefetch(self.hot.as_ptr().cast::<u64>().wrapping_add(entry as usize)));
        }
    }

    fn gauge(&self) -> &Gauge {
        &self.gauge
    }

    fn move_epoch(&mut self, clock: f64, earliest: f64, subject: impl Fn(Slot) -> Subject) {
        self.gauge.move_epoch(clock, earliest);
        for slot in 0..self.rows.homes.len() as Slot {
            match self.rows.homes[slot as usize].role {
                Role::Absent => self.hot[slot as usize + 1].time = 0.0,
                _ => {
                    self.publish(&subject(slot));
                    self.admit(&subject(slot));
                }
            }
        }
    }

    fn commit(&mut self, gvt: f64) {
        self.wake.commit(&mut self.anchors, gvt);
    }

    fn history_bytes(&self) -> usize {
        self.wake.bytes()
    }

    fn effort(&self) -> Effort {
        self.effort
    }
}
