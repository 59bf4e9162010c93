//! How a key is declared: once, with its help, its default, its flag and the range that it is checked against.
//!
//! ```text
//! /// The radius of a ball.
//! pub radius: Option<f64> = 0.5 => flag(Heading::Balls, "R").not_negative(),
//! ```
//!
//! The comment is the reference and the flag's help. The default becomes the method `radius()`.

use crate::Result;
use crate::error::refuse;
use toml::Value;

/// A contact time multiplies the squares of a length and a speed, and a kT over a mass is such a square. Between these
/// limits, which hold atoms and stars in SI units, no product overflows or underflows.
pub const LEAST: f64 = 1e-40;
pub const MOST: f64 = 1e40;

/// The most stops that a fixed interval may ask of one run.
const MAX_STOPS: f64 = 1e9;

/// Where a flag stands in the help, and so which commands have it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Heading {
    General,
    Balls,
    File,
    Laws,
    Measure,
    Engine,
    Output,
    Checkpoints,
}

/// The names that a key takes, each with its meaning.
pub type Choices = Vec<(String, &'static str)>;

#[derive(Clone, Copy)]
pub struct Key {
    pub name: &'static str,
    pub help: &'static str,
    pub default: Option<fn() -> Option<Value>>,
    /// Present if it has a flag.
    pub heading: Option<Heading>,
    /// What stands for the flag's value in the help. It is empty for a switch.
    pub placeholder: &'static str,
    /// The flag's name, where that is not the key's.
    pub long: Option<&'static str>,
    pub is_list: bool,
    pub choices: Option<fn() -> Choices>,
    /// Of a table, or of each table in a list.
    pub inner: &'static [Key],
    range: Range,
}

#[derive(Clone, Copy)]
enum Range {
    Any,
    Positive,
    NotNegative,
    Signed,
    Within(f64, f64),
    Interval,
}

/// A key with no flag.
pub const fn key() -> Key {
    let (name, help, placeholder, range) = ("", "", "", Range::Any);
    Key {
        name,
        help,
        default: None,
        heading: None,
        placeholder,
        long: None,
        is_list: false,
        choices: None,
        inner: &[],
        range,
    }
}

pub const fn flag(heading: Heading, placeholder: &'static str) -> Key {
    Key { heading: Some(heading), placeholder, ..key() }
}

/// A table, or a list of tables.
pub const fn holding(inner: &'static [Key]) -> Key {
    Key { inner, ..key() }
}

impl Key {
    /// For a field whose name Rust does not allow.
    pub const fn named(self, name: &'static str) -> Key {
        Key { name, ..self }
    }

    pub const fn long(self, long: &'static str) -> Key {
        Key { long: Some(long), ..self }
    }

    /// Its flag takes values between commas, and may be repeated.
    pub const fn list(self) -> Key {
        Key { is_list: true, ..self }
    }

    pub const fn one_of(self, choices: fn() -> Choices) -> Key {
        Key { choices: Some(choices), ..self }
    }

    pub const fn positive(self) -> Key {
        Key { range: Range::Positive, ..self }
    }

    pub const fn not_negative(self) -> Key {
        Key { range: Range::NotNegative, ..self }
    }

    pub const fn signed(self) -> Key {
        Key { range: Range::Signed, ..self }
    }

    pub const fn within(self, least: f64, most: f64) -> Key {
        Key { range: Range::Within(least, most), ..self }
    }

    /// The time between two stops.
    pub const fn interval(self) -> Key {
        Key { range: Range::Interval, ..self }
    }

    pub const fn of(self, field: &'static str, help: &'static str, default: &[fn() -> Option<Value>]) -> Key {
        let name = if self.name.is_empty() { field } else { self.name };
        Key { name, help, default: default.first().copied(), ..self }
    }

    fn check(&self, path: &str, value: &Value, end: f64) -> Result<()> {
        match *value {
            Value::Integer(number) => self.range.check(path, number as f64, end),
            Value::Float(number) => self.range.check(path, number, end),
            Value::Table(ref table) => (self.inner.iter())
                .filter_map(|key| Some((key, table.get(key.name)?)))
                .try_for_each(|(key, value)| key.check(&join(path, key.name), value, end)),
            Value::Array(ref items) if self.inner.is_empty() => {
                items.iter().try_for_each(|it| self.check(path, it, end))
            }
            Value::Array(ref items) => {
                (0..).zip(items).try_for_each(|(index, item)| self.check(&format!("{path}.{index}"), item, end))
            }
            _ => Ok(()),
        }
    }
}

pub fn join(path: &str, name: &str) -> String {
    if path.is_empty() { name.to_owned() } else { format!("{path}.{name}") }
}

/// Holds every number of a table to its key's range. `path` names the table, and `end` is the run's end time.
pub fn check(table: &impl serde::Serialize, keys: &'static [Key], path: &str, end: f64) -> Result<()> {
    holding(keys).check(path, &to_table(table, path)?.into(), end)
}

/// TOML has no integer above 2^63 - 1. JSON has, and so can tell which key holds one.
pub fn to_table(table: &impl serde::Serialize, path: &str) -> Result<toml::Table> {
    fn too_large(value: &serde_json::Value, path: &str) -> Option<String> {
        match value {
            serde_json::Value::Object(keys) => keys.iter().find_map(|(name, it)| too_large(it, &join(path, name))),
            serde_json::Value::Array(items) => {
                (0..).zip(items).find_map(|(at, it)| too_large(it, &format!("{path}.{at}")))
            }
            _ => (value.is_u64() && !value.is_i64())
                .then(|| format!("«{path}» is {value}, which is far too large: lower it")),
        }
    }
    toml::Table::try_from(table).map_err(|error| {
        let named = serde_json::to_value(table).ok().and_then(|value| too_large(&value, path));
        crate::Error::setting(named.unwrap_or(format!("cannot store the scenario: {error}")))
    })
}

pub fn check_interval(key: &str, interval: Option<f64>, end: f64) -> Result<()> {
    interval.map_or(Ok(()), |interval| Range::Interval.check(key, interval, end))
}

impl Range {
    fn check(self, key: &str, value: f64, end: f64) -> Result<()> {
        let shown = crate::digits::exact;
        let rule = match self {
            Range::Any => return Ok(()),
            Range::Within(least, most) if (least..=most).contains(&value) => return Ok(()),
            Range::Within(least, f64::MAX..) => format!("it must be a number, {} or more", shown(least)),
            // Other programs take 0 for "choose it yourself".
            Range::Within(least, most) if value == 0.0 => {
                format!("it must be a number from {} to {}; leave it out to have it chosen", shown(least), shown(most))
            }
            Range::Within(least, most) => format!("it must be a number from {} to {}", shown(least), shown(most)),
            Range::NotNegative | Range::Signed if value == 0.0 => return Ok(()),
            Range::Signed if value.is_nan() => "it must be a number".into(),
            Range::NotNegative if value < 0.0 || value.is_nan() => "it must be a number, 0 or more".into(),
            Range::Positive | Range::Interval if value <= 0.0 || value.is_nan() => "it must be a number above 0".into(),
            _ if !(LEAST..=MOST).contains(&value.abs()) => {
                format!("it must be between {LEAST:e} and {MOST:e} in size, so change the units")
            }
            Range::Interval if end / value > MAX_STOPS && end <= MOST => {
                format!("that stops the run over {MAX_STOPS:e} times, so raise it")
            }
            _ => return Ok(()),
        };
        refuse!("«{key}» is {}: {rule}", shown(value))
    }
}

pub fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

/// Declares a table of a scenario: every key may be left out, an unknown key is an error, and only what was given is
/// written.
macro_rules! table {
    ($(#[$meta:meta])* pub struct $name:ident { $(
        $(#[doc = $doc:literal])*
        $(#[serde($($serde:tt)*)])?
        $vis:vis $key:ident: $type:ty $(= $default:expr)? $(=> $declared:expr)?,
    )* }) => {
        $(#[$meta])*
        #[derive(Clone, Debug, Default, PartialEq, serde::Serialize, serde::Deserialize)]
        #[serde(default, deny_unknown_fields)]
        #[non_exhaustive]
        pub struct $name { $(
            $(#[doc = $doc])*
            $(#[doc = concat!("\n The default is `", stringify!($default), "`.")])?
            $(#[serde($($serde)*)])?
            #[serde(skip_serializing_if = "crate::keys::is_default")]
            $vis $key: $type,
        )* }

        impl $name {
            pub(crate) const KEYS: &[$crate::keys::Key] = &[$(
                [$($declared,)? $crate::keys::key()][0].of(
                    stringify!($key),
                    concat!($($doc),*),
                    &[$(|| toml::Value::try_from($default).ok())?],
                ),
            )*];

            $($(pub(crate) fn $key(&self) -> <$type as IntoIterator>::Item {
                self.$key.unwrap_or($default)
            })?)*
        }
    };
}
pub(crate) use table;

/// Declares the names that a key takes. Each comment is also the name's help.
macro_rules! choices {
    ($(#[$meta:meta])* pub enum $name:ident { $(
        $(#[doc = $doc:literal])*
        $(#[default $($unit:tt)?])?
        $(#[serde($($serde:tt)*)])?
        $variant:ident,
    )* }) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
        $(#[$meta])*
        #[serde(rename_all = "kebab-case")]
        #[non_exhaustive]
        pub enum $name { $($(#[doc = $doc])* $(#[default $($unit)?])? $(#[serde($($serde)*)])? $variant,)* }

        #[allow(dead_code, reason = "a key with no flag has no use for them")]
        impl $name {
            pub(crate) const ALL: &[$name] = &[$($name::$variant),*];

            pub(crate) fn choices() -> $crate::keys::Choices {
                $name::ALL.iter().map($name::to_string).zip([$(concat!($($doc),*)),*]).collect()
            }
        }

        /// Its name in a scenario.
        impl std::fmt::Display for $name {
            fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
                serde::Serialize::serialize(self, out)
            }
        }
    };
}
pub(crate) use choices;
