//! The exact test, in double precision. Only it decides anything, which is why searches may round as they like.

use super::Slot;
use super::border::Inbox;
use super::calendar::{Judge, Next};
use super::extras::Store;
use super::history::{BallRecord, History};
use crate::physics::vector::{add_scaled, by_axis, nearest, taxicab};
use crate::physics::{Domain, Dynamics, Key, Pair, Shift, Vector, after, noted_shell};
use std::ops::Range;

/// The periodic images of the box.
pub struct Images {
    /// The inverse of the box's length along a periodic axis, else 0.
    per_period: Vector,
    /// A pair that closes by less than this can touch only through the image that was nearest.
    safe_travel: f64,
    /// Somewhat more than the longest contact distance.
    reach: f64,
}

impl Images {
    pub fn new(domain: &Domain, reach: f64) -> Images {
        let per_period = by_axis(|d| if domain.periodic[d] { 1.0 / domain.size[d] } else { 0.0 });
        let (shortest, reach) = (1.0 / per_period.into_iter().fold(0.0, f64::max), 1.01 * reach);
        Images { per_period, safe_travel: 0.49 * shortest - reach, reach }
    }

    /// No longer than the wait until a pair that is `r` apart along an axis is within reach there, through any image.
    fn wait_until_near(&self, axis: usize, r: f64, u: f64) -> f64 {
        let (ahead, per_period) = (if u > 0.0 { -r } else { r }, self.per_period[axis]);
        let gap = if per_period == 0.0 {
            if ahead < -self.reach { f64::INFINITY } else { ahead - self.reach }
        } else {
            let boxes = (ahead + self.reach) * per_period + 1e-9;
            (boxes - boxes.floor() - 2e-9) / per_period - 2.0 * self.reach
        };
        if gap > 0.0 { gap / u.abs() } else { 0.0 }
    }
}

/// All that an exact test reads.
pub struct Exact<'a, const HISTORY: bool> {
    pub dynamics: &'a Dynamics,
    pub images: &'a Images,
    pub history: &'a History<HISTORY>,
    pub extras: &'a Store<HISTORY>,
    pub inbox: &'a Inbox,
}

impl<const HISTORY: bool> Exact<'_, HISTORY> {
    /// Brings `best` forward to the first contact of `mine`, from the key `from` on, with any state of the ball `other`.
    #[inline(always)]
    pub fn try_ball(&self, best: &mut Next, mine: &BallRecord, other: Slot, from: Key) {
        if self.history.has_passed(from.time()) {
            *best = self.try_past(*best, mine, other, from);
        } else {
            self.try_state(best, mine, (other, self.history.present(other)), from..Key::NEVER);
        }
    }

    #[inline(never)]
    pub fn try_past(&self, mut best: Next, mine: &BallRecord, other: Slot, from: Key) -> Next {
        for (theirs, span) in self.history.since(other, from) {
            if span.start < best.key {
                self.try_state(&mut best, mine, (other, theirs), span);
            }
        }
        best
    }

    #[inline(always)]
    fn try_state(&self, best: &mut Next, mine: &BallRecord, theirs: (Slot, &BallRecord), span: Range<Key>) {
        if self.dynamics.interactions.is_some() {
            std::hint::cold_path();
            *best = self.try_in_range(*best, mine, theirs, span);
        } else {
            self.try_under::<false>(best, mine, theirs, span);
        }
    }

    #[inline(never)]
    fn try_in_range(&self, mut best: Next, mine: &BallRecord, theirs: (Slot, &BallRecord), span: Range<Key>) -> Next {
        self.try_under::<true>(&mut best, mine, theirs, span);
        best
    }

    /// The time of a pair's next event. `RANGED` says that there may be interactions.
    #[inline(always)]
    fn time_of<const RANGED: bool>(&self, records: [&BallRecord; 2], pair: &Pair, shift: Shift) -> f64 {
        let balls = [&records[0].ball, &records[1].ball];
        let noted = || noted_shell(balls, [self.extras.get(balls[0])?, self.extras.get(balls[1])?]);
        match &self.dynamics.interactions {
            Some(all) if RANGED => self.dynamics.meeting((all, balls), pair, shift, noted),
            _ => self.dynamics.contact_of(pair, shift),
        }
    }

    /// A contact counts only inside the span of the other's state, by key. Any other is dropped, never moved to the present.
    #[inline(always)]
    fn try_under<const RANGED: bool>(
        &self,
        best: &mut Next,
        mine: &BallRecord,
        (other, theirs): (Slot, &BallRecord),
        span: Range<Key>,
    ) {
        if HISTORY && !(theirs.site.is_owned() || (mine.site.is_owned() && theirs.site.is_seen())) {
            return;
        }
        let (pair, start) = (self.dynamics.pair(&mine.ball, &theirs.ball), span.start.time());
        let (ids, wait) = ([mine.ball.id, theirs.ball.id], span.end.earlier(best.key).time() - start);
        let key = if taxicab(pair.u) * wait < self.images.safe_travel {
            let r = pair.separation_at(start);
            let shift = by_axis(|d| nearest(r[d] * self.images.per_period[d]));
            Key::collision(self.time_of::<RANGED>([mine, theirs], &pair, shift), ids[0], ids[1])
        } else {
            let (key, again) = self.try_images([mine, theirs], span.start, wait);
            *best = if again < best.key { Next::new(again, Next::THOROUGH, 0) } else { *best };
            key
        };
        if span.start <= key && key < span.end.earlier(best.key) {
            *best = Next::new(key, other, theirs.stamp);
        }
    }

    /// The first contact from `from` on, through any image that the pair nears within `wait`. A pair that would go round
    /// the box is followed only that far, and the second key says when to predict again.
    #[cold]
    fn try_images(&self, [mine, theirs]: [&BallRecord; 2], from: Key, wait: f64) -> (Key, Key) {
        let (pair, &Images { per_period, reach, .. }) = (self.dynamics.pair(&mine.ball, &theirs.ball), self.images);
        let (r, u) = (pair.separation_at(from.time()), pair.u);
        let idle = (0..3).map(|d| self.images.wait_until_near(d, r[d], u[d])).fold(0.0, f64::max);
        if idle >= wait {
            return (Key::NEVER, Key::NEVER);
        }
        let (r, wait) = (add_scaled(r, u, idle), wait - idle);
        let lap = 1.0 / (0..3).map(|d| u[d].abs() * per_period[d]).fold(0.0, f64::max);
        let [xs, ys, zs] = by_axis(|d| {
            let travel = if u[d] * per_period[d] == 0.0 { 0.0 } else { u[d] * lap.min(wait) };
            let (least, most) = (r[d] + travel.min(0.0) - reach, r[d] + travel.max(0.0) + reach);
            (least * per_period[d] - 1e-9).ceil() as i64..(most * per_period[d] + 1e-9).floor() as i64 + 1
        });
        let mut first = Key::NEVER;
        for x in xs {
            for y in ys.clone() {
                for z in zs.clone() {
                    let shift: Shift = [x as f64, y as f64, z as f64];
                    let key = Key::collision(
                        self.time_of::<true>([mine, theirs], &pair, shift),
                        mine.ball.id,
                        theirs.ball.id,
                    );
                    first = if from <= key { first.earlier(key) } else { first };
                }
            }
        }
        (first, if lap < wait { Key::first_at(after(from.time(), idle + lap)) } else { Key::NEVER })
    }

    /// `next`, unless the ball has a letter from `from` on that is no later.
    #[inline(always)]
    pub fn or_letter(&self, slot: Slot, from: Key, next: Next) -> Next {
        if !HISTORY || self.history.present(slot).site.is_private() {
            return next;
        }
        match self.inbox.since(slot, from).next() {
            Some((_, letter)) if letter.message.key <= next.key => Next::rescan(letter.message.key),
            _ => next,
        }
    }
}

impl<const HISTORY: bool> Judge for Exact<'_, HISTORY> {
    #[inline(always)]
    fn prefetch(&self, slot: Slot, next: &Next) {
        self.history.prefetch(slot);
        self.history.prefetch(std::hint::select_unpredictable(next.is_collision(), next.partner, slot));
    }

    #[inline(always)]
    fn decide(&self, slot: Slot, next: &Next) -> Next {
        // A state that is newer than the prediction has made its own.
        let (mine, theirs) = (self.history.present(slot), self.history.present(next.partner));
        let is_past = self.history.has_passed(next.key.time());
        let decided = if theirs.stamp > next.stamp && !is_past {
            next.postponed()
        } else {
            let (later, is_rescan) = next.later();
            let mut best = Next::new(Key::first_at(later), Next::THOROUGH, 0);
            if is_past {
                best = self.try_past(best, mine, next.partner, next.key);
            } else {
                self.try_state(&mut best, mine, (next.partner, theirs), next.key..Key::NEVER);
            }
            best.until(later, is_rescan)
        };
        if !HISTORY || mine.site.is_private() { decided } else { self.or_letter(slot, next.key, decided) }
    }
}
