//! What a contact does: an elastic impulse along the normal, with no friction.

use super::contact::{Other, Pair};
use super::distance::Nearest;
use super::{Body, Cage, Event, Flight, Vector};

/// One body's part in a contact.
struct Side {
    body: Body,
    /// The change of velocity, and of angular momentum, for each unit of impulse.
    push: Vector,
    twist: Vector,
    /// The speed of its point of contact away from the other, and the change of that for each unit of impulse.
    retreat: f64,
    give: f64,
}

impl Side {
    fn new(cage: &Cage, flight: &Flight, time: f64, arm: Vector, away: Vector) -> Side {
        let body = flight.restarted(time);
        let solid = cage.solid(&body);
        let twist = if solid.is_round() { Vector::ZERO } else { arm.cross(away) };
        let [own_twist, own_momentum] = [twist, body.momentum].map(|vector| body.orientation.inverse() * vector);
        let (push, turn) = (away / solid.mass, own_twist / solid.inertia);
        let (retreat, give) = (body.v.dot(away) + own_momentum.dot(turn), push.dot(away) + own_twist.dot(turn));
        Side { body, push, twist, retreat, give }
    }

    fn after(&self, impulse: f64) -> Body {
        let Side { body, push, twist, .. } = *self;
        let events = body.events.wrapping_add(1);
        Body { v: body.v + push * impulse, momentum: body.momentum + twist * impulse, events, ..body }
    }
}

impl Pair<'_> {
    /// Reverses the normal speed at the point of contact, which is the one impulse other than none that keeps the
    /// energy. Both bodies get it along one line, so momentum and angular momentum are kept too.
    pub fn collide(&self, time: f64, touch: &Nearest) -> Event {
        let Nearest { normal, arms, .. } = *touch;
        let a = Side::new(self.cage, self.a, time, arms[0], -normal);
        let b = match self.b {
            Other::Body(b) => Some(Side::new(self.cage, b, time, arms[1], normal)),
            Other::Wall(_) => None,
        };
        let (retreat, give) = b.as_ref().map_or((0.0, 0.0), |b| (b.retreat, b.give));
        let impulse = -2.0 * (a.retreat + retreat) / (a.give + give);
        let point = a.body.x + arms[0] + normal * (self.cage.solid(&a.body).rounding + 0.5 * touch.gap);
        Event { key: self.key(time), a: a.after(impulse), b: b.map(|b| b.after(impulse)), point, normal, impulse }
    }
}
