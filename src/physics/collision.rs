//! What a collision of two balls does to them.

use super::dynamics::record_impact;
use super::vector::{Vector, add_scaled, by_axis, dot, scale, square, sub, taxicab};
use super::{Ball, Collider, Collision, Dynamics, Effect, Random, Rule, Stream};

impl Dynamics {
    /// The segments that follow the contact of `low` and `high` at `time`.
    ///
    /// The lower id must come first: even symmetric formulas differ in the sign of a zero.
    pub fn collide(&self, low: &Ball, high: &Ball, time: f64) -> ([Ball; 2], Effect) {
        let (mut a, mut b) = (*low, *high);
        let effect = self.collide_in_place(&mut a, &mut b, time);
        ([a, b], effect)
    }

    /// The same, replacing the segments.
    #[inline(always)]
    pub fn collide_in_place(&self, a: &mut Ball, b: &mut Ball, time: f64) -> Effect {
        debug_assert!(a.id < b.id);
        let began = [a.t0, b.t0];
        self.restart(a, time);
        self.restart(b, time);
        let separation = self.touching_separation(a, b);
        let speed = taxicab(sub(a.v, b.v));
        let impulse = if matches!(self.rule, Rule::Elastic) {
            let restitution = if self.restitution == 1.0 { 1.0 } else { self.guarded_restitution(a, b, separation) };
            self.bounce(a, b, separation, restitution)
        } else {
            self.apply_rule(a, b, separation)
        };
        record_impact(began[0], a, speed);
        record_impact(began[1], b, speed);
        Effect::Collision { separation, impulse }
    }

    /// Of two restarted balls. It is above 1 where they would otherwise part too slowly.
    #[inline(always)]
    fn guarded_restitution(&self, a: &Ball, b: &Ball, r: Vector) -> f64 {
        let restitution = self.protected(self.restitution, a.last_collision.max(b.last_collision), a.t0);
        let (distance, approach) = (a.radius + b.radius, -dot(r, sub(a.v, b.v)));
        let least = self.parting(self.restitution, distance, a.t0 - a.last_collision.min(b.last_collision)) * distance;
        if restitution * approach < least { (least / approach).min(1e100) } else { restitution }
    }

    /// Touching balls touch through their nearest image, or a nearer one would overlap.
    #[inline(always)]
    fn touching_separation(&self, a: &Ball, b: &Ball) -> Vector {
        let mut r = sub(a.x, b.x);
        for (d, r) in r.iter_mut().enumerate() {
            let size = self.domain.size[d];
            if r.abs() > 0.499_999_999 * size && self.domain.periodic[d] {
                if r.abs() <= 0.500_000_001 * size {
                    return self.separation_in_a_narrow_box(a, b);
                }
                *r -= size.copysign(*r);
            }
        }
        r
    }

    /// Where two images are as near as rounding can tell, or the nearest is leaving, the one that approaches is meant.
    #[cold]
    fn separation_in_a_narrow_box(&self, a: &Ball, b: &Ball) -> Vector {
        let (direct, velocity) = (sub(a.x, b.x), sub(a.v, b.v));
        let image = |is_other: &dyn Fn(f64, f64, usize) -> bool| {
            by_axis(|d| {
                let (size, other) = (self.domain.size[d], direct[d] - self.domain.size[d].copysign(direct[d]));
                if self.domain.periodic[d] && is_other(direct[d].abs() / size, other, d) { other } else { direct[d] }
            })
        };
        let nearest = image(&|share, _, _| share > 0.5);
        let approaching =
            image(&|share, other, d| share > 0.500_000_001 || (share > 0.499_999_999 && other * velocity[d] < 0.0));
        let (distance, growth) = self.grown(a.radius + b.radius, a.t0);
        let is_clear = square(approaching) > square(nearest) * (1.0 + 1e-13);
        if is_clear && dot(nearest, velocity) < distance * growth { nearest } else { approaching }
    }

    /// Reverses the approach of the two surfaces along `r`, if they approach, and returns the momentum given to `a`.
    #[inline(always)]
    fn bounce(&self, a: &mut Ball, b: &mut Ball, r: Vector, restitution: f64) -> Vector {
        let (distance, growth) = self.grown(a.radius + b.radius, a.t0);
        let (approach, length) = (dot(r, sub(a.v, b.v)) - distance * growth, square(r));
        // Speculative centres may coincide.
        let turns = approach < 0.0 && length > 0.0;
        let push = if turns { -(1.0 + restitution) * approach / (length * (a.mass + b.mass)) } else { 0.0 };
        a.v = add_scaled(a.v, r, push * b.mass);
        b.v = add_scaled(b.v, r, -(push * a.mass));
        scale(r, push * b.mass * a.mass)
    }

    #[inline(never)]
    fn apply_rule(&self, a: &mut Ball, b: &mut Ball, r: Vector) -> Vector {
        let (va, vb) = (a.v, b.v);
        let mut random = Random::new(self.seed, Stream::Collision, a.id, a.events);
        match &self.rule {
            Rule::Elastic => {}
            Rule::Swap => (a.v, b.v) = (vb, va),
            Rule::Random { temperature } => {
                self.bounce(a, b, r, 1.0);
                for ball in [&mut *a, &mut *b] {
                    self.redraw_speed(ball, *temperature, &mut random);
                }
            }
            Rule::Custom(rule) => {
                let normal = scale(r, 1.0 / square(r).sqrt().max(f64::MIN_POSITIVE));
                let mut collision = Collision { balls: [Collider::of(a), Collider::of(b)], normal, random };
                rule.collide(&mut collision);
                collision.balls[0].apply(a, self.domain.dim);
                collision.balls[1].apply(b, self.domain.dim);
            }
        }
        // No rule may leave the balls approaching.
        self.bounce(a, b, r, 1.0);
        scale(sub(scale(sub(a.v, va), a.mass), scale(sub(b.v, vb), b.mass)), 0.5)
    }

    fn redraw_speed(&self, ball: &mut Ball, temperature: f64, random: &mut Random) {
        let drawn = random.maxwell(self.domain.dim, temperature / ball.mass);
        let stretch = (square(drawn) / square(ball.v)).sqrt();
        ball.v = if stretch.is_finite() { scale(ball.v, stretch) } else { drawn };
    }
}
