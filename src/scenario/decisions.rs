//! An operator's decisions, as a scenario scripts them: add, remove or kick balls at a given time.

use super::{PerAxis, Scenario};
use crate::Result;
use crate::error::refuse;
use crate::keys::{self, LEAST, choices, key, table};
use crate::physics::Vector;

table! {
    /// What an operator does to the balls at one time: a `[[decision]]` of a scenario file.
    pub struct Decision {
        /// When. It follows every event before this time.
        pub time: Option<f64> => key().not_negative(),
        /// What is done.
        pub action: Option<Action>,
        /// The id of the ball to remove or kick.
        pub ball: Option<u32>,
        /// Where to add balls, or the point whose nearest ball is removed or kicked.
        pub position: Option<PerAxis<f64>> => key().signed(),
        /// Removes or kicks every ball whose centre is this near `position`.
        pub within: Option<f64> => key().positive(),
        /// The velocity of an added ball, or what a kick adds to a velocity.
        pub velocity: Option<PerAxis<f64>> => key().signed(),
        /// How many balls to add.
        pub count: Option<u32> = 1 => key().within(1.0, 100_000.0),
        /// The name of an added ball's species. The first by default.
        pub species: Option<String>,
        /// The radius of an added ball. That of its species' first ball by default.
        pub radius: Option<f64> => key().not_negative(),
        /// The mass of an added ball. That of its species' first ball by default.
        pub mass: Option<f64> => key().positive(),
        /// The id of the rigid body to remove or kick.
        pub body: Option<u32>,
        /// The shape of an added rigid body, in place of `species`.
        pub shape: Option<super::BodyShape>,
        /// Its size. That of the first `[[body]]` by default.
        pub size: Option<PerAxis<f64>> => key().positive(),
    }
}

choices! {
    /// What a decision does.
    pub enum Action {
        /// Puts new balls in free places.
        Add,
        /// Takes balls out.
        Remove,
        /// Adds to the velocity of balls.
        Kick,
    }
}

impl Decision {
    /// The stop at which it is made. Time 0 is the first state, so a decision for then follows at the next instant.
    pub(crate) fn due(&self) -> f64 {
        self.time.unwrap_or(0.0).max(f64::MIN_POSITIVE)
    }

    /// A time of ten digits that is due just after `now`.
    pub(crate) fn time_after(now: f64) -> f64 {
        let later = if now > 0.0 { now.max(LEAST) * (1.0 + 2e-9) } else { 0.0 };
        crate::digits::significant(later, 10)
    }

    /// Checks all that can be checked without the balls or the bodies. `key` names it in a message.
    pub(crate) fn check(&self, key: &str, of_bodies: bool) -> Result<()> {
        if of_bodies && (self.ball.is_some() || self.radius.is_some()) {
            refuse!("«{key}»: `ball` and `radius` do not work with rigid bodies: give `body` and `size`");
        }
        if !of_bodies && (self.body.is_some() || self.shape.is_some() || self.size.is_some()) {
            refuse!(
                "«{key}»: `body`, `shape` and `size` are for rigid bodies, and there is no [[body]]: leave them out"
            );
        }
        let (id, one, many) = if of_bodies { (self.body, "body", "bodies") } else { (self.ball, "ball", "balls") };
        let (Some(_), Some(action)) = (self.time, self.action) else {
            refuse!("«{key}» needs a `time` and an `action`, which is \"add\", \"remove\" or \"kick\"");
        };
        keys::check(self, Decision::KEYS, key, 0.0)?;
        let adds = action == Action::Add;
        let misplaced = [
            (one, adds && id.is_some()),
            ("within", adds && self.within.is_some()),
            ("velocity", action == Action::Remove && self.velocity.is_some()),
            ("count", !adds && self.count.is_some()),
            ("species", !adds && self.species.is_some()),
            ("radius", !adds && self.radius.is_some()),
            ("mass", !adds && self.mass.is_some()),
        ];
        if let Some((name, _)) = misplaced.into_iter().find(|&(_, is_misplaced)| is_misplaced) {
            refuse!("«{key}.{name}» means nothing to its action: leave it out, or change the action");
        }
        if !adds && (id.is_some() == self.position.is_some() || (id.is_some() && self.within.is_some())) {
            refuse!("«{key}» must say which {many} it means: give `{one}`, or `position`, or `position` and `within`");
        }
        if action == Action::Kick && self.velocity.is_none() {
            refuse!("«{key}» is a kick: give the `velocity` that it adds");
        }
        Ok(())
    }

    pub(crate) fn vectors(&self) -> impl Iterator<Item = (&'static str, &[f64])> {
        let each = [("position", &self.position), ("velocity", &self.velocity)];
        each.into_iter().filter_map(|(name, values)| Some((name, &values.as_ref()?.0[..])))
    }
}

/// A checked position or velocity, whose third component is 0 in two dimensions.
pub(crate) fn vector(values: &Option<PerAxis<f64>>) -> Option<Vector> {
    values.as_ref().map(|values| std::array::from_fn(|d| values.0.get(d).copied().unwrap_or(0.0)))
}

impl Scenario {
    /// What repeats a run of this resolved scenario up to `now`, from any folder, with no outputs.
    pub(crate) fn up_to(&self, now: f64) -> Scenario {
        // The instant after 0, at which the decisions of time 0 are made, is too small for an end time.
        let time = Some(if now > 0.0 { now.max(LEAST) } else { now });
        let warmup = self.warmup.filter(|&warmup| warmup < now);
        let mut scenario = Scenario { time, warmup, output: Default::default(), ..self.clone() };
        scenario.anchor_paths(&std::env::current_dir().unwrap_or_default());
        scenario
    }

    /// Each decision, with the key that names it.
    pub(crate) fn decisions(&self) -> impl Iterator<Item = (String, &Decision)> {
        self.decision.iter().enumerate().map(|(index, decision)| (format!("decision.{index}"), decision))
    }
}
