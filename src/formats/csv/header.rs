//! What the titles of a table's columns mean.

use super::fields::{SEPARATORS, filled};
use super::units::{self, Dimension, Scales};
use crate::formats::fault::{Fault, Parsed, quote};
use crate::formats::text::{Column, Table};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Meaning {
    /// What the tables of all formats know.
    Plain(Column),
    Momentum(usize),
    Density,
    Frame,
    Time,
}

pub const RADIUS: Meaning = Meaning::Plain(Column::Radius);
pub const DIAMETER: Meaning = Meaning::Plain(Column::Diameter);
pub const MASS: Meaning = Meaning::Plain(Column::Mass);
pub const UNKNOWN: Meaning = Meaning::Plain(Column::Unknown);
const SKIPPED: Meaning = Meaning::Plain(Column::Skipped);

/// These count only where no other column tells the same, and the earlier gives way to the later.
const VAGUE: [&str; 7] = ["particle", "timestamp", "iter", "iteration", "snapshot", "timestep", "step"];
/// The names, and the parts of names, of the column that makes a table of sizes a histogram or a sieve curve.
const WEIGHTS: [&str; 2] = [
    "n ni np num number numbers nparticles numparticles particles f p pdf cdf psd q q0 q1 q2 q3 w wt amount",
    "count freq frac share percent pct passing retained finer undersize cumul weight prob proportion numberof",
];

impl Meaning {
    fn of(name: &str) -> Meaning {
        let component = |stems: &[&str]| {
            let is_stem = |stem: Option<&str>| stem.is_some_and(|stem| stems.contains(&stem));
            [('x', '0'), ('y', '1'), ('z', '2')].iter().position(|&(letter, digit)| {
                is_stem(name.strip_suffix(letter))
                    || is_stem(name.strip_prefix(letter))
                    || (name.len() > 3 && is_stem(name.strip_suffix(digit)))
            })
        };
        let momentum = ["px", "py", "pz"].iter().position(|&short| short == name);
        if let Some(axis) = momentum.or_else(|| component(&["mom", "momentum", "momenta"])) {
            return Meaning::Momentum(axis);
        }
        Meaning::Plain(match name {
            "density" | "massdensity" | "rho" => return Meaning::Density,
            "step" | "timestep" | "iter" | "iteration" | "snapshot" => return Meaning::Frame,
            "frame" | "frameid" | "frameidx" | "frameindex" => return Meaning::Frame,
            "frameno" | "framenr" | "framenum" | "framenumber" => return Meaning::Frame,
            "time" | "simtime" | "simulationtime" | "timestamp" => return Meaning::Time,
            "radius" | "radii" | "rad" | "r" => Column::Radius,
            "diameter" | "diameters" | "diam" | "d" => Column::Diameter,
            "mass" | "masses" | "m" => Column::Mass,
            "id" | "particle" | "particleid" | "particleidentifier" => Column::Id,
            "species" | "type" | "particletype" | "matid" => Column::Species,
            _ => component(&["", "r", "pos", "position", "points", "coord", "center", "centre"])
                .map(Column::Position)
                .or_else(|| component(&["v", "vel", "velo", "velocity"]).map(Column::Velocity))
                .or_else(|| component(&["image"]).map(Column::Image))
                .unwrap_or(Column::Unknown),
        })
    }

    /// That of the quantity, if it has a unit.
    pub fn dimension(self) -> Option<Dimension> {
        match self {
            Meaning::Plain(Column::Position(_)) | RADIUS | DIAMETER => Some([1, 0, 0]),
            Meaning::Plain(Column::Velocity(_)) => Some([1, -1, 0]),
            MASS => Some([0, 0, 1]),
            Meaning::Momentum(_) => Some([1, -1, 1]),
            Meaning::Density => Some([-3, 0, 1]),
            Meaning::Time => Some([0, 1, 0]),
            _ => None,
        }
    }
}

#[derive(Debug, Clone, PartialEq)]
pub struct Title {
    pub text: String,
    /// In lower case, without punctuation.
    pub name: String,
    pub meaning: Meaning,
    pub unit: String,
}

impl Title {
    /// Reads `Pos_X (mm)`, `x [mm]`, `x_mm` and `x / mm` alike.
    pub fn new(text: &str) -> Title {
        let with = |name: &str, unit: &str| {
            let name: String = name.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect();
            Title { text: text.into(), meaning: Meaning::of(&name), name, unit: units::bare(unit).into() }
        };
        // `d (mm),N` is two titles, and so the row `1,5` is two numbers.
        let has_more = |unit: &str| unit.contains("),") || unit.contains("],");
        let is_index = |unit: &str| unit.starts_with(['0', '1', '2']) && !unit.starts_with("1/");
        let whole = match text.split_once(['(', '[']) {
            Some((name, unit)) if !is_index(unit) && !has_more(unit) => with(name, unit),
            _ => with(text, ""),
        };
        if whole.meaning != UNKNOWN {
            return whole;
        }
        let mut suffixed = text.match_indices(['_', '/', ' ', ',']).take(4).map(|(at, _)| {
            let unit = text[at + 1..].trim_start_matches("in ").replace("_per_", "/");
            with(&text[..at], &unit.rsplit_once('_').map_or(unit.clone(), |(over, under)| format!("{over}/{under}")))
        });
        // `x_in` is as likely to stand beside `x_out`.
        let has_unit = |title: &Title| title.unit != "in" && units::suits(title);
        suffixed.find(has_unit).unwrap_or(whole)
    }

    pub fn is_size(&self) -> bool {
        matches!(self.meaning, RADIUS | DIAMETER)
    }

    pub fn is_weight(&self) -> bool {
        let [mut names, mut parts] = WEIGHTS.map(|words| words.split(' '));
        self.text.contains('%') || names.any(|name| name == self.name) || parts.any(|part| self.name.contains(part))
    }
}

/// The titles on a line. Between blanks, a unit in brackets belongs to the title before it.
pub fn titles(text: &str, separator: u8) -> Vec<Title> {
    let fields = filled(text, separator);
    let joined = fields.chunk_by(|_, next| separator == b' ' && next.starts_with(['(', '[']));
    joined.map(|words| Title::new(&words.join(" "))).collect()
}

pub fn names_positions(titles: &[Title]) -> bool {
    (0..2).all(|axis| titles.iter().any(|title| title.meaning == Meaning::Plain(Column::Position(axis))))
}

/// The separator under which a line is a header that names x and y, if it is one.
pub fn header_separator(text: &str) -> Option<u8> {
    SEPARATORS.into_iter().find(|&separator| names_positions(&titles(text, separator)))
}

#[derive(Debug, PartialEq)]
pub struct Header {
    pub separator: u8,
    pub titles: Vec<Title>,
    pub scales: Scales,
    /// Rows may have more fields than there are titles.
    pub open_ended: bool,
}

impl Header {
    pub fn new(mut titles: Vec<Title>, separator: u8) -> Parsed<Header> {
        let find = |titles: &[Title], wanted: &[&str]| titles.iter().position(|title| wanted.contains(&&*title.name));
        if let [Some(red), Some(_), Some(_)] = ["r", "g", "b"].map(|name| find(&titles, &[name])) {
            titles[red].meaning = UNKNOWN;
        }
        // A lone capital T is a temperature.
        let shouts = titles.iter().all(|title| !title.text.starts_with(char::is_lowercase));
        let time = find(&titles, &["t"]).filter(|&at| shouts || titles[at].text.starts_with('t'));
        let is_clock = |title: &Title| title.meaning == Meaning::Time && title.name != "timestamp";
        if let Some(at) = time.filter(|_| !titles.iter().any(is_clock)) {
            titles[at].meaning = Meaning::Time;
        }
        let role = |title: &Title| if title.meaning == Meaning::Time { Meaning::Frame } else { title.meaning };
        for at in VAGUE.map(|name| find(&titles, &[name])).into_iter().flatten() {
            if titles.iter().filter(|title| role(title) == role(&titles[at])).count() > 1 {
                titles[at].meaning = UNKNOWN;
            }
        }
        titles.iter_mut().filter(|title| title.name.is_empty()).for_each(|title| title.meaning = SKIPPED);
        check_distinct(&titles)?;
        Ok(Header { separator, scales: Scales::of(&titles)?, titles, open_ended: false })
    }

    pub fn find(&self, meaning: Meaning) -> Option<usize> {
        self.titles.iter().position(|title| title.meaning == meaning)
    }

    /// The column that tells frames apart.
    pub fn key(&self) -> Option<usize> {
        self.find(Meaning::Frame).or(self.find(Meaning::Time))
    }

    pub fn has_velocities(&self) -> bool {
        (0..3).any(|axis| self.find(Meaning::Plain(Column::Velocity(axis))).is_some())
    }

    /// Whether the table is plainly a list of sizes. Two unknown columns might be positions by other names.
    pub fn lists_sizes(&self) -> bool {
        let is_vector = |title: &Title| {
            matches!(title.meaning, Meaning::Plain(Column::Position(_) | Column::Velocity(_)) | Meaning::Momentum(_))
        };
        self.titles.iter().any(Title::is_size)
            && !self.titles.iter().any(is_vector)
            && self.titles.iter().filter(|title| title.meaning == UNKNOWN).count() < 2
    }

    /// An empty table of these columns. Momenta stand in for velocities until the masses are known.
    pub fn table(&self) -> Parsed<Table> {
        let columns = self.titles.iter().map(|title| {
            let column = match title.meaning {
                DIAMETER if self.find(RADIUS).is_some() => Column::Skipped,
                Meaning::Plain(column) => column,
                Meaning::Momentum(axis) if !self.has_velocities() => Column::Velocity(axis),
                _ => Column::Skipped,
            };
            (column, title.text.as_str())
        });
        let mut table = Table::new(columns)?;
        // The columns that only rigid bodies have are not converted.
        let own = self.find(Meaning::Plain(Column::Position(0))).map_or("", |x| &self.titles[x].unit);
        let differs = |it: &&Title| it.meaning == UNKNOWN && !["", own, "rad/s", "1/s"].contains(&&*it.unit);
        let converted = self.titles.iter().zip(&self.scales.factors).find(|it| *it.1 != 1.0).map(|it| it.0);
        if let Some(title) = self.titles.iter().find(differs).or(converted).filter(|_| table.holds_bodies()) {
            return Err(Fault::new(format!("rigid bodies need one system of units; convert {}", title.with_unit())));
        }
        (table.open_ended, table.factors) = (self.open_ended, self.scales.factors.clone());
        table.convert_spins(|at| self.scales.of_spin(&self.titles[at].unit));
        Ok(table)
    }
}

fn check_distinct(titles: &[Title]) -> Parsed<()> {
    let known: Vec<_> = titles.iter().filter(|title| !matches!(title.meaning, UNKNOWN | SKIPPED)).collect();
    for (index, title) in known.iter().enumerate() {
        if let Some(earlier) = known[..index].iter().find(|earlier| earlier.meaning == title.meaning) {
            return Err(Fault::new(format!(
                "the columns {} and {} mean the same, which is ambiguous; rename one, or name them with «columns»",
                quote(&earlier.text),
                quote(&title.text)
            )));
        }
    }
    Ok(())
}
