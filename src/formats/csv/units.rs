//! The units in a header, and the factors that bring all its columns into one system.
//!
//! That system has the file's own unit of position, so that a `box` comment and `--box` need none.

use super::header::{Meaning, Title};
use crate::formats::fault::{Fault, Parsed, quote};
use crate::formats::text::Column;

/// The powers of length, time and mass.
pub type Dimension = [i32; 3];

const LENGTH: usize = 0;
const TIME: usize = 1;
const MASS: usize = 2;

/// The spellings of each unit, and its size in nanometres, nanoseconds or nanograms, in which most are exact.
const KNOWN: [(&str, usize, f64); 25] = [
    ("pm", LENGTH, 1e-3),
    ("å angstrom angstroms", LENGTH, 0.1),
    ("nm", LENGTH, 1.0),
    ("um µm μm micron microns micrometre micrometer", LENGTH, 1e3),
    ("mm millimetre millimetres millimeter millimeters", LENGTH, 1e6),
    ("cm", LENGTH, 1e7),
    ("dm", LENGTH, 1e8),
    ("m metre metres meter meters", LENGTH, 1e9),
    ("km", LENGTH, 1e12),
    ("in inch inches", LENGTH, 2.54e7),
    ("ft foot feet", LENGTH, 3.048e8),
    ("fs", TIME, 1e-6),
    ("ps", TIME, 1e-3),
    ("ns", TIME, 1.0),
    ("us µs μs", TIME, 1e3),
    ("ms msec", TIME, 1e6),
    ("s sec second seconds", TIME, 1e9),
    ("min minute minutes", TIME, 6e10),
    ("h hr hour hours", TIME, 3.6e12),
    ("ug µg μg", MASS, 1e3),
    ("mg", MASS, 1e6),
    ("g gram grams", MASS, 1e9),
    ("kg", MASS, 1e12),
    ("Mg t tonne", MASS, 1e15),
    ("lb", MASS, 4.535_923_7e11),
];

/// Whole units that are not spelled as a product of those above.
const SHORTHANDS: [(&str, &str); 8] = [
    ("ms-1", "m/s"),
    ("mps", "m/s"),
    ("kph", "km/h"),
    ("g/cc", "g/cm3"),
    ("g/ml", "g/cm3"),
    ("kg/l", "kg/dm3"),
    ("n s", "kg m/s"),
    ("pixels", "px"),
];

/// A unit of length, time or mass. One with no size, such as a pixel, converts only to itself.
#[derive(Debug, Clone, PartialEq)]
struct Base {
    name: String,
    size: Option<f64>,
}

impl Base {
    fn is_known(&self) -> bool {
        self.size.is_some() || self.name == "px"
    }

    fn over(&self, other: &Base) -> Option<f64> {
        self.size.zip(other.size).map(|(own, other)| own / other).or((self.name == other.name).then_some(1.0))
    }
}

/// What a unit is made of: for length, time and mass, a base and its power.
type Parts = [Option<(Base, i32)>; 3];

/// A unit without its brackets. Empty if it is a mark for none.
pub fn bare(unit: &str) -> &str {
    Some(unit.trim_matches(['(', ')', '[', ']', ' '])).filter(|&unit| unit != "-").unwrap_or_default()
}

fn known(name: &str) -> Option<(usize, f64)> {
    let find = |name: &str| KNOWN.iter().find(|unit| unit.0.split(' ').any(|spelling| spelling == name));
    find(name).or_else(|| find(&name.to_lowercase())).map(|&(_, kind, size)| (kind, size))
}

/// The names in `kg/m^3` or `m s⁻¹`, each with its power.
fn factors(unit: &str) -> Option<Vec<(String, i32)>> {
    let plain = |c| "⁻−¹²³·⋅*_".chars().zip("--123    ".chars()).find(|pair| pair.0 == c).map_or(c, |pair| pair.1);
    let unit: String = unit.replace("**", "").chars().filter(|&c| c != '^').map(plain).collect();
    let unit = SHORTHANDS.iter().find(|short| unit.eq_ignore_ascii_case(short.0)).map_or(&*unit, |short| short.1);
    let mut factors = Vec::new();
    for (index, part) in unit.replace(" per ", "/").split('/').enumerate() {
        for word in part.split_whitespace() {
            let (name, power) =
                word.split_at(word.find(|c: char| c == '-' || c.is_ascii_digit()).unwrap_or(word.len()));
            let power = if power.is_empty() { 1 } else { i32::from(power.parse::<i8>().ok()?) };
            factors.push((name.to_owned(), if index == 0 { power } else { -power }));
        }
    }
    Some(factors)
}

/// `None` unless the unit is one of this dimension. A name that is not known takes the place that the others leave.
fn parts(unit: &str, dimension: Dimension) -> Option<Parts> {
    let mut factors = factors(unit)?;
    factors.sort_by_key(|(name, _)| known(name).is_none());
    let mut parts = Parts::default();
    for (name, power) in factors {
        // The density of disks is a mass over an area.
        let fits = |kind: usize| power != 0 && (dimension[kind] == power || (dimension[kind], power) == (-3, -2));
        let found = known(&name);
        let kind = (0..3).find(|&kind| fits(kind) && parts[kind].is_none() && found.is_none_or(|it| it.0 == kind))?;
        let name = if found.is_some() { name } else { name.to_lowercase() };
        parts[kind] = Some((Base { name, size: found.map(|it| it.1) }, power));
    }
    (0..3).all(|kind| parts[kind].is_some() == (dimension[kind] != 0)).then_some(parts)
}

/// Whether a title's unit is a well-known one for its quantity.
pub fn suits(title: &Title) -> bool {
    let parts = title.meaning.dimension().and_then(|dimension| parts(&title.unit, dimension));
    parts.is_some_and(|parts| parts.iter().flatten().all(|(base, _)| base.is_known()))
}

#[derive(Debug, Default, PartialEq)]
pub struct Scales {
    /// What each column is multiplied by.
    pub factors: Vec<f64>,
    /// 3 if the density is stated by volume, and 2 if by area.
    pub density_dim: Option<usize>,
    pub note: Option<String>,
    /// The unit of length, time and mass, each with the column that sets it.
    system: [Option<(Base, usize)>; 3],
}

impl Scales {
    pub fn of(titles: &[Title]) -> Parsed<Scales> {
        let mut measured: Vec<(usize, Dimension)> =
            titles.iter().enumerate().filter_map(|(at, title)| Some((at, title.meaning.dimension()?))).collect();
        // The first to name a unit sets it.
        measured.sort_by_key(|&(at, _)| match titles[at].meaning {
            Meaning::Plain(Column::Position(axis)) => axis,
            Meaning::Plain(Column::Radius | Column::Diameter) => 3,
            Meaning::Plain(_) => 4,
            _ => 5,
        });
        let mut scales = Scales { factors: vec![1.0; titles.len()], ..Scales::default() };
        // For each base, a column that does not have the system's.
        let mut mixed = [None; 3];
        for &(at, dimension) in measured.iter().filter(|(at, _)| !titles[*at].unit.is_empty()) {
            let unit = &titles[at].unit;
            // A unit such as `a.u.` says nothing of its parts, and suits only a table that has no other.
            let opaque =
                || dimension.map(|power| (power != 0).then(|| (Base { name: unit.to_lowercase(), size: None }, power)));
            let parts = parts(unit, dimension).unwrap_or_else(opaque);
            if titles[at].meaning == Meaning::Density {
                scales.density_dim = parts[LENGTH].as_ref().filter(|it| it.0.size.is_some()).map(|it| -it.1 as usize);
            }
            for (kind, (base, power)) in parts.into_iter().enumerate().filter_map(|(kind, part)| Some((kind, part?))) {
                let (target, first) = scales.system[kind].get_or_insert((base.clone(), at));
                let ratio = base.over(target).ok_or_else(|| {
                    Fault::new(format!(
                        "the columns {} and {} have different units, which cannot be converted; give both in one \
                         system, such as m, s and kg",
                        titles[*first].with_unit(),
                        titles[at].with_unit()
                    ))
                })?;
                scales.factors[at] *= libm::pow(ratio, power.into());
                mixed[kind] = mixed[kind].or((ratio != 1.0).then_some((*first, at)));
            }
        }
        for &(at, dimension) in measured.iter().filter(|(at, _)| titles[*at].unit.is_empty()) {
            if let Some((first, second)) = (0..3).find_map(|kind| mixed[kind].filter(|_| dimension[kind] != 0)) {
                return Err(Fault::new(format!(
                    "the columns {} and {} have different units, and {} has none; give its unit in brackets",
                    titles[first].with_unit(),
                    titles[second].with_unit(),
                    quote(&titles[at].text)
                )));
            }
        }
        let converted = titles.iter().zip(&scales.factors).filter(|(_, factor)| **factor != 1.0);
        let converted: Vec<String> = converted.map(|(title, _)| title.with_unit()).collect();
        if !converted.is_empty() {
            let names: Vec<&str> = scales.system.iter().flatten().map(|(base, _)| base.name.as_str()).collect();
            scales.note = Some(format!(
                "the units are {}, also for the box and the options; converted to them: {}",
                names.join(", "),
                converted.join(", ")
            ));
        }
        Ok(scales)
    }

    /// What a length or a time in this unit is multiplied by. Columns with no unit are taken to have it, if it is known.
    pub fn factor(&self, unit: &str, dimension: Dimension) -> Option<f64> {
        let (kind, (base, _)) = (0..3).zip(parts(unit, dimension)?).find_map(|(kind, part)| Some((kind, part?)))?;
        self.system[kind].as_ref().map_or(base.is_known().then_some(1.0), |(target, _)| base.over(target))
    }

    /// What turns an angular velocity into radians for each unit of time. It does not set that unit, as only friction needs it.
    pub fn of_spin(&self, unit: &str) -> Option<f64> {
        let unit = if unit.eq_ignore_ascii_case("rpm") { "rev/min" } else { unit.trim_start_matches('1') };
        let (angle, time) = match &factors(unit)?[..] {
            [] => return Some(1.0),
            [(time, -1)] => (1.0, time.clone()),
            [(angle, 1), (time, -1)] => {
                let angles = [("rad", 1.0), ("deg", std::f64::consts::PI / 180.0), ("rev", std::f64::consts::TAU)];
                (angles.iter().find(|it| angle.to_lowercase().starts_with(it.0))?.1, time.clone())
            }
            _ => return None,
        };
        let own = if self.system[TIME].is_some() {
            self.factor(&time, [0, 1, 0])?
        } else {
            known(&time).filter(|it| it.0 == TIME)?.1 / 1e9
        };
        Some(angle / own)
    }
}

impl Title {
    pub fn with_unit(&self) -> String {
        if self.text.contains(&self.unit) {
            quote(&self.text)
        } else {
            quote(&format!("{} ({})", self.text, self.unit))
        }
    }
}
