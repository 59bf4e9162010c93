//! Stages: stretches of one run, each under the scenario's laws with some keys changed.

use super::file::merge;
use super::{CollisionKind, Scenario, Thermostat};
use crate::error::refuse;
use crate::{Result, keys};
use serde::{Deserialize, Deserializer, Serialize, de};
use toml::{Table, Value};

/// The keys that a stage may give. A law joins by its name here, if `setup::laws::enforce` or `Operations` reads it.
const CHANGEABLE: &[&str] = &[
    "density",
    "temperature",
    "warmup",
    "collision",
    "restitution",
    "wall_restitution",
    "contact_duration",
    "least_parting",
    "gravity",
    "least_rebound",
    "wall_temperature",
    "thermostat",
    "attractor",
    "pressure",
    "source",
    "sink",
    "flow",
];

const MAX_STAGES: usize = 1000;
/// The least share of the time before it that a stage may last, so that rounding cannot swallow it.
const SHORTEST: f64 = 1e-12;

/// One stretch of a run: a `[[stage]]` of a scenario file. [`Scenario::set`] gives it keys, as in `stage.0.gravity`.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Stage {
    /// For the summary and for `Scenario::set`. Its number by default.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    /// How long it lasts.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub duration: Option<f64>,
    /// As they were given, since an empty list differs from none.
    #[serde(flatten)]
    keys: Table,
}

impl<'de> Deserialize<'de> for Stage {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Stage, D::Error> {
        let (mut keys, plain) =
            (Table::deserialize(deserializer)?, |error: toml::de::Error| error.message().to_owned());
        let name = keys.remove("name").map(Value::try_into).transpose().map_err(plain).map_err(de::Error::custom)?;
        let duration = keys.remove("duration").map(Value::try_into).transpose().map_err(plain);
        if let Some(key) = keys.keys().find(|key| !CHANGEABLE.contains(&key.as_str())) {
            return Err(de::Error::custom(complaint(key)));
        }
        Value::Table(keys.clone()).try_into::<Scenario>().map_err(plain).map_err(de::Error::custom)?;
        Ok(Stage { name, duration: duration.map_err(de::Error::custom)?, keys })
    }
}

fn complaint(key: &str) -> String {
    if key == "time" {
        "a stage has no `time`: give its `duration`".into()
    } else if Scenario::KEYS.iter().any(|known| known.name == key) {
        format!(
            "a stage cannot change `{key}`: move it above the first [[stage]]. It can change {}",
            CHANGEABLE.join(", ")
        )
    } else {
        // In serde's words, which become a suggestion.
        format!("unknown field `{key}`, expected one of `name`, `duration`, `{}`", CHANGEABLE.join("`, `"))
    }
}

impl Stage {
    /// A scenario of its own keys alone.
    pub(crate) fn own(&self) -> Scenario {
        Scenario::from_table(self.keys.clone()).unwrap_or_default()
    }

    pub(crate) fn name_at(&self, index: usize) -> String {
        self.name.clone().unwrap_or_else(|| index.to_string())
    }
}

impl Scenario {
    /// When a stage's duration is over. It is rounded to the decimal that a user would type as the end time.
    pub(crate) fn stage_end(&self, index: usize) -> f64 {
        crate::digits::significant(self.stage[..=index].iter().filter_map(|stage| stage.duration).sum(), 15)
    }

    pub(crate) fn end_of_stages(&self) -> Option<f64> {
        self.stage.len().checked_sub(1).map(|last| self.stage_end(last))
    }

    pub(crate) fn stage_start(&self, index: usize) -> f64 {
        index.checked_sub(1).map_or(0.0, |before| self.stage_end(before))
    }

    /// A scenario with no stages whose laws are those of one stage. Its `density` is still that of the start.
    pub(crate) fn at_stage(&self, index: usize) -> Result<Scenario> {
        let (own, mut base) = (self.stage[index].own(), Scenario { stage: Vec::new(), ..self.clone() });
        if let (Some(base), Some(own)) = (&mut base.thermostat, &own.thermostat)
            && (own.kind.is_some() || own.rate.or(own.every).is_some())
            && own.chosen_kind() != base.chosen_kind()
        {
            *base = Thermostat { temperature: base.temperature, ..Thermostat::default() };
        }
        base.speed.take_if(|_| own.temperature.is_some());
        base.pressure.take_if(|_| own.density.is_some());
        let mut keys = base.to_table()?;
        merge(&mut keys, &self.stage[index].keys);
        Ok(Scenario { density: self.density, rule: self.rule.clone(), ..Scenario::from_table(keys)? })
    }

    /// The keys that a stage could have given, alone.
    pub(crate) fn changeable_keys(&self) -> Scenario {
        let mut keys = self.to_table().unwrap_or_default();
        keys.retain(|key, _| key != "density" && CHANGEABLE.contains(&key));
        Scenario::from_table(keys).unwrap_or_default()
    }

    /// Whether the scenario's own keys, or those of any stage, pass a test.
    pub(crate) fn ever(&self, holds: impl Fn(&Scenario) -> bool) -> bool {
        holds(self) || self.stage.iter().any(|stage| holds(&stage.own()))
    }

    /// Says which stage a refusal is about.
    pub(crate) fn in_stage<T>(&self, index: usize, outcome: Result<T>) -> Result<T> {
        outcome.map_err(|error| {
            let key = keys::join(&format!("stage.{index}"), error.key().unwrap_or("duration"));
            error.at(format!("stage {}", self.stage[index].name_at(index))).about(key)
        })
    }

    pub(super) fn check_stages(&self) -> Result<()> {
        if self.stage.len() > MAX_STAGES {
            refuse!("there are over {MAX_STAGES} «stage» tables: join some");
        }
        (0..self.stage.len()).try_for_each(|index| self.in_stage(index, self.check_stage(index)))
    }

    fn check_stage(&self, index: usize) -> Result<()> {
        let (stage, own) = (&self.stage[index], self.stage[index].own());
        let least = keys::LEAST.max(SHORTEST * self.stage_start(index));
        let Some(duration) = stage.duration.filter(|duration| (least..=keys::MOST).contains(duration)) else {
            refuse!("it needs a `duration`, a number from {least:e} to {:e}", keys::MOST);
        };
        if self.stage[..index].iter().enumerate().any(|(earlier, it)| it.name_at(earlier) == stage.name_at(index)) {
            refuse!("an earlier stage has the same name: rename one");
        }
        if own.warmup.is_some_and(|warmup| warmup > duration) {
            refuse!("its `warmup` counts from its start, and outlasts its `duration`: change one of them");
        }
        if own.collision.is_some() && self.collision() == CollisionKind::Custom {
            refuse!("it cannot replace a collision rule of the program's own: leave out its `collision`");
        }
        let laws = self.at_stage(index)?;
        laws.check_settings()?;
        if own.density.is_some() && own.pressure.is_some() {
            refuse!("«density» and «pressure» both decide its box: give one of them");
        }
        if own.density.is_some() {
            Scenario { density: own.density, ..Scenario::default() }.check_settings()?;
            laws.check_resizable("«density»")?;
        }
        Ok(())
    }
}
