//! The filter over one ball's list.

use super::rows::slot_of;
use super::{Hot, Lists};
use crate::balls::sector::isa::Isa;
use crate::balls::sector::search::filter::{Least, MOST_LANES, Quadratic, each_finite, leaving_out, mul_add, numbers};
use crate::balls::sector::search::gauge::Allowance;
use crate::balls::sector::search::{Scan, Subject, Suspect};
use crate::physics::vector::single;

impl<const HISTORY: bool> Lists<HISTORY> {
    #[inline(always)]
    pub(super) fn likeliest<I: Isa>(&mut self, isa: I, who: &Subject) -> Scan {
        let (list, mine) = (self.rows.list(who.slot, I::WIDTH), &self.hot[who.slot as usize + 1]);
        let exit = self.exit(who, mine);
        self.effort.lanes += self.rows.len(who.slot) as u64;
        if list.len() > MOST_LANES {
            return Scan { candidate: 0, bounds: [who.time; 2], exit };
        }
        let (vectors, mut least) = (list.chunks_exact(I::WIDTH).enumerate(), Least::new(isa));
        // The usual cases have loops of their own.
        if self.acceleration.is_some() || self.gauge.grows() || (HISTORY && who.time < who.clock) {
            let allowance = self.allowance_for(who, mine);
            for (part, entries) in vectors {
                least.add(self.bounds::<I, 3, true, false>(isa, mine, allowance, entries, part * I::WIDTH));
            }
        } else if self.is_flat {
            for (part, entries) in vectors {
                least.add(self.bounds::<I, 2, false, false>(
                    isa,
                    mine,
                    self.steady_allowance(mine),
                    entries,
                    part * I::WIDTH,
                ));
            }
        } else {
            for (part, entries) in vectors {
                least.add(self.bounds::<I, 3, false, false>(
                    isa,
                    mine,
                    self.steady_allowance(mine),
                    entries,
                    part * I::WIDTH,
                ));
            }
        }
        let [first, second] = least.two();
        let bounds = [self.gauge.time_of(who.time, first), self.gauge.time_of(who.time, second)];
        let candidate = slot_of(list.get(first.lane()).copied().unwrap_or(0));
        Scan { candidate, bounds, exit }
    }

    #[inline(always)]
    pub(super) fn all_likely<I: Isa>(&mut self, isa: I, who: &Subject, suspects: &mut Vec<Suspect>) -> f64 {
        let (list, mine) = (self.rows.list(who.slot, I::WIDTH), &self.hot[who.slot as usize + 1]);
        let allowance = self.allowance_for(who, mine);
        for entries in list.chunks_exact(I::WIDTH) {
            each_finite(isa, self.bounds::<I, 3, true, true>(isa, mine, allowance, entries, 0), |bound| {
                suspects.push((self.gauge.time_of(who.time, bound), slot_of(entries[bound.lane()])));
            });
        }
        self.effort.lanes += if self.gauge.is_ranged { self.rows.len(who.slot) as u64 } else { 0 };
        self.exit(who, mine)
    }

    #[inline(always)]
    fn exit(&self, who: &Subject, mine: &Hot) -> f64 {
        let off = self.lattice.between(mine.x, self.rows.homes[who.slot as usize].anchor);
        self.skin.exit(off, who.v, self.acceleration)
    }

    #[inline(always)]
    fn steady_allowance(&self, mine: &Hot) -> Allowance {
        Allowance { radius: mine.radius + self.allowance.radius, ..self.allowance }
    }

    #[inline(always)]
    fn allowance_for(&self, who: &Subject, mine: &Hot) -> Allowance {
        if !self.gauge.grows() {
            return self.steady_allowance(mine);
        }
        self.gauge.allowance(&self.blur, who.radius, self.skin.largest, who.time)
    }

    /// One vector of a list, whose lanes are numbered from `first`. `GENERAL` allows for gravity, growth and the past,
    /// and `RANGED` for interactions.
    #[inline(always)]
    fn bounds<I: Isa, const AXES: usize, const GENERAL: bool, const RANGED: bool>(
        &self,
        isa: I,
        mine: &Hot,
        allowance: Allowance,
        entries: &[u32],
        first: usize,
    ) -> I::u32s {
        // SAFETY: callers give a whole vector of a list, and every entry of a list is the offset of a hot record.
        let [x, y, z, time, vx, vy, vz, radius] = unsafe { isa.columns(self.hot.as_ptr().cast(), entries) };
        let (age, mut r, mut u) = (isa.sub_f32s(isa.splat_f32s(mine.time), time), [x, y, z], [vx, vy, vz]);
        for d in 0..AXES {
            let steps = isa.signed_to_float(isa.sub_u32s(isa.transmute_u32s_f32s(r[d]), isa.splat_u32s(mine.x[d])));
            r[d] = mul_add(isa, u[d], age, isa.mul_f32s(steps, isa.splat_f32s(self.grain[d])));
            u[d] = isa.sub_f32s(u[d], isa.splat_f32s(mine.v[d]));
        }
        let mut distance = isa.add_f32s(radius, isa.splat_f32s(allowance.radius));
        if GENERAL {
            let units = &self.gauge.units;
            let pull = single(self.acceleration.unwrap_or_default(), units.per_speed * units.time);
            for d in 1..3 {
                let gained = isa.mul_f32s(age, isa.splat_f32s(pull[d]));
                r[d] = mul_add(isa, gained, isa.mul_f32s(age, isa.splat_f32s(0.5)), r[d]);
                u[d] = isa.add_f32s(u[d], gained);
            }
            distance = mul_add(isa, radius, isa.splat_f32s(allowance.swelling), isa.splat_f32s(allowance.radius));
        }
        let mut quadratic = Quadratic::new::<AXES>(isa, [r, u], distance, allowance.closing);
        if RANGED && self.gauge.is_ranged {
            quadratic = quadratic.closing_if_within();
        }
        // A flight from the subject's future is left to `changed`.
        let numbers = numbers(isa, first);
        quadratic.bounds(if HISTORY && GENERAL {
            leaving_out(isa, numbers, isa.transmute_u32s_f32s(age))
        } else {
            numbers
        })
    }
}
