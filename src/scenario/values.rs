//! Values that read the same from a flag and from a file.

use serde::de::{self, Deserializer};
use serde::{Deserialize, Serialize, Serializer};
use std::fmt::Display;
use std::str::FromStr;
use toml::Value;

/// What lies at both ends of an axis.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Boundary {
    /// A ball that leaves comes in at the other end.
    Periodic,
    /// A ball bounces.
    Wall,
}

impl FromStr for Boundary {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Boundary, Self::Err> {
        match text.to_ascii_lowercase().as_str() {
            "periodic" => Ok(Boundary::Periodic),
            "wall" | "walls" => Ok(Boundary::Wall),
            _ => Err("a boundary is `periodic` or `wall`"),
        }
    }
}

/// One value for every axis, or one for each: `10`, `[10, 10, 20]`, `"10,10,20"` or `"1:1:2"`.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct PerAxis<T>(pub Vec<T>);

impl<T: FromStr<Err: Display>> FromStr for PerAxis<T> {
    type Err = String;

    fn from_str(text: &str) -> Result<PerAxis<T>, String> {
        let parse = |item: &str| item.trim().parse().map_err(|why| format!("cannot read `{}`: {why}", item.trim()));
        let values = text.split([',', ':', 'x']).map(parse).collect::<Result<Vec<T>, _>>()?;
        if values.len() > 3 {
            return Err(format!("{} values are too many: give one for all axes, or one for each", values.len()));
        }
        Ok(PerAxis(values))
    }
}

impl<T: Copy> PerAxis<T> {
    /// In two dimensions the third value means nothing.
    pub(crate) fn spread(&self) -> [T; 3] {
        std::array::from_fn(|d| self.0[d % self.0.len()])
    }
}

impl PerAxis<Boundary> {
    pub(crate) fn periodic(&self) -> [bool; 3] {
        self.spread().map(|boundary| boundary == Boundary::Periodic)
    }
}

/// How many parts to cut the box into: `8` or `"2x2x2"`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Parts {
    /// In all.
    Count(usize),
    /// Along each axis; the third is 1 in two dimensions.
    Grid([usize; 3]),
}

impl Parts {
    pub(crate) fn total(self) -> usize {
        match self {
            Parts::Count(count) => count,
            Parts::Grid(grid) => grid.into_iter().fold(1, usize::saturating_mul),
        }
    }
}

impl FromStr for Parts {
    type Err = String;

    fn from_str(text: &str) -> Result<Parts, String> {
        let counts = text.to_ascii_lowercase().parse::<PerAxis<usize>>().map(|counts| counts.0).unwrap_or_default();
        match counts[..] {
            [count @ (1..)] => Ok(Parts::Count(count)),
            [x @ (1..), y @ (1..)] => Ok(Parts::Grid([x, y, 1])),
            [x @ (1..), y @ (1..), z @ (1..)] => Ok(Parts::Grid([x, y, z])),
            _ => Err(format!("cannot read `{text}`: give a count of at least 1, such as 8, or a grid such as 2x2x2")),
        }
    }
}

impl Serialize for Parts {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Parts::Count(count) => count.serialize(serializer),
            Parts::Grid([x, y, z]) => format!("{x}x{y}x{z}").serialize(serializer),
        }
    }
}

/// The cells that limit pair tests. They never change a trajectory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Cells {
    /// The default search, as if no cells were named.
    Auto,
    /// Every pair is tested.
    None,
    /// Cells split and merge while running.
    Adaptive,
    /// Concentric spherical shells.
    Shells,
    /// A fixed grid.
    #[serde(untagged)]
    Fixed(Parts),
}

impl FromStr for Cells {
    type Err = String;

    fn from_str(text: &str) -> Result<Cells, String> {
        match text.to_ascii_lowercase().as_str() {
            "auto" => Ok(Cells::Auto),
            "none" => Ok(Cells::None),
            "adaptive" => Ok(Cells::Adaptive),
            "shells" => Ok(Cells::Shells),
            _ => text.parse().map(Cells::Fixed).map_err(|why| why + ", or auto, none, adaptive or shells"),
        }
    }
}

/// A span of real time: `90`, `"90s"`, `"15m"`, `"2h"`, `"1d"` or `"1:30:00"`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Seconds(pub f64);

impl FromStr for Seconds {
    type Err = String;

    fn from_str(text: &str) -> Result<Seconds, String> {
        const UNITS: [(&str, f64); 7] =
            [("", 1.0), ("ms", 1e-3), ("s", 1.0), ("m", 60.0), ("min", 60.0), ("h", 3600.0), ("d", 86400.0)];
        let clock: Vec<_> = text.split(':').map(|part| part.parse::<u32>().map(f64::from)).collect();
        match clock[..] {
            [Ok(hours), Ok(minutes), Ok(seconds)] => Some(3600.0 * hours + 60.0 * minutes + seconds),
            _ => with_unit(text, &UNITS),
        }
        .filter(|&seconds| seconds < 1e10)
        .map(Seconds)
        .ok_or_else(|| format!("cannot read `{text}` as a duration: write 90s, 15m, 2h or 1:30:00"))
    }
}

/// An amount of memory: `"64MB"`, `"2GiB"`, or a number of bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct Bytes(pub u64);

impl FromStr for Bytes {
    type Err = String;

    fn from_str(text: &str) -> Result<Bytes, String> {
        let decimal = [("k", 1e3), ("kb", 1e3), ("m", 1e6), ("mb", 1e6), ("g", 1e9), ("gb", 1e9), ("tb", 1e12)];
        let binary = [("", 1.0), ("b", 1.0), ("kib", 1024.0), ("mib", 1_048_576.0), ("gib", 1_073_741_824.0)];
        with_unit(text, &decimal)
            .or(with_unit(text, &binary))
            .filter(|&bytes| bytes < 1e18)
            .map(|bytes| Bytes(bytes as u64))
            .ok_or_else(|| format!("cannot read `{text}` as an amount of memory: write 64MB or 2GiB"))
    }
}

fn with_unit(text: &str, units: &[(&str, f64)]) -> Option<f64> {
    let text = text.trim();
    let (number, unit) = text.split_at(text.trim_end_matches(char::is_alphabetic).len());
    let (_, factor) = units.iter().find(|(name, _)| name.eq_ignore_ascii_case(unit))?;
    Some(number.trim().parse::<f64>().ok()? * factor).filter(|&value| value >= 0.0)
}

/// A value of a file, as it would be typed after a flag.
fn text<'de, D: Deserializer<'de>>(deserializer: D) -> Result<String, D::Error> {
    fn typed(value: &Value) -> Option<String> {
        match value {
            Value::String(text) => Some(text.clone()),
            Value::Float(number) => Some(number.to_string()),
            Value::Array(items) => Some(items.iter().map(typed).collect::<Option<Vec<_>>>()?.join(",")),
            Value::Table(_) => None,
            other => Some(other.to_string()),
        }
    }
    typed(&Value::deserialize(deserializer)?).ok_or_else(|| de::Error::custom("give a number, a string or a list"))
}

fn parsed<'de, D: Deserializer<'de>, T: FromStr<Err: Display>>(deserializer: D) -> Result<T, D::Error> {
    text(deserializer)?.parse().map_err(de::Error::custom)
}

impl<'de, T: FromStr<Err: Display>> Deserialize<'de> for PerAxis<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        parsed(deserializer)
    }
}

macro_rules! deserialize_from_text {
    ($($type:ty),*) => {
        $(impl<'de> Deserialize<'de> for $type {
            fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                parsed(deserializer)
            }
        })*
    };
}
deserialize_from_text!(Parts, Cells, Seconds, Bytes);

/// Reads a boolean that may be written as its flag is.
pub(crate) fn switch<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<bool>, D::Error> {
    match text(deserializer)?.as_str() {
        "on" | "true" => Ok(Some(true)),
        "off" | "false" => Ok(Some(false)),
        other => Err(de::Error::custom(format!("cannot read `{other}`: write on or off, or true or false"))),
    }
}

/// A whole number, also as `1e6`, `100_000` or `100,000`.
pub(crate) fn count(text: &str) -> Result<u64, String> {
    let grouped = text.split(',').skip(1).all(|group| group.len() == 3);
    let digits = text.trim().replace(if grouped { &['_', ','][..] } else { &['_'] }, "");
    let scientific = || digits.parse().ok().filter(|n: &f64| (0.0..1e19).contains(n) && n.fract() == 0.0);
    let count = digits.parse().ok().or_else(|| scientific().map(|n| n as u64));
    count.ok_or_else(|| format!("`{text}` is not a whole number, 0 or more, such as 10000 or 1e6"))
}

pub(crate) fn whole<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<u64>, D::Error> {
    count(&text(deserializer)?).map(Some).map_err(de::Error::custom)
}

/// An integer that goes in a string if tools that read JSON as floats would round it.
pub(crate) mod wide_integer {
    use serde::{Deserializer, Serialize, Serializer};

    pub fn serialize<S: Serializer>(value: &Option<u64>, serializer: S) -> Result<S::Ok, S::Error> {
        match value {
            Some(wide) if *wide > 1 << 53 => wide.to_string().serialize(serializer),
            _ => value.serialize(serializer),
        }
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<u64>, D::Error> {
        super::whole(deserializer)
    }
}

/// A number, or `inf`. JSON has no infinity, so that is written as text.
pub(crate) mod maybe_infinite {
    use serde::{Deserialize, Deserializer, Serialize, Serializer, de};
    use toml::Value;

    pub fn serialize<S: Serializer>(value: &Option<f64>, serializer: S) -> Result<S::Ok, S::Error> {
        if *value == Some(f64::INFINITY) { "inf".serialize(serializer) } else { value.serialize(serializer) }
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<f64>, D::Error> {
        match Value::deserialize(deserializer)? {
            Value::String(text) if text == "inf" => Ok(Some(f64::INFINITY)),
            other => other.try_into().map(Some).map_err(|error: toml::de::Error| de::Error::custom(error.message())),
        }
    }
}

/// A list of names, or one string with commas between them.
pub(crate) fn names<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<String>, D::Error> {
    Ok(text(deserializer)?.split_terminator(',').map(String::from).collect())
}

#[cfg(test)]
mod tests {
    use super::count;

    #[test]
    fn counts_read_as_people_write_them() {
        assert_eq!((count("1e6"), count("100_000"), count("1,000")), (Ok(1_000_000), Ok(100_000), Ok(1000)));
        assert!(["-1", "1.5", "1,5", "many", "1e30"].iter().all(|text| count(text).is_err()));
    }
}
