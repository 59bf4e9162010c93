//! What the columns of `Properties` mean, and what they imply.

use super::elements;
use crate::formats::fault::{Fault, Parsed, quote};
use crate::formats::text::{Column, integer};
use crate::formats::twins::{Law, Relation, TwinTable};
use crate::formats::{Frame, Species};

/// The most columns that `Properties` may declare.
const MAX_COLUMNS: usize = 10_000;
const VELOCITY: [&str; 5] = ["velo", "vel", "velocity", "velocities", "v"];
/// Of columns with one meaning, these are read first. They are ASE's own, but for our names of species.
const PREFERRED: [&str; 5] = ["pos", "masses", "radius", "species_name", "species"];

struct Property {
    name: String,
    is_real: bool,
    first: usize,
    width: usize,
}

pub(super) struct Columns {
    properties: Vec<Property>,
    /// ASE wrote the file. It carries columns that it does not know, such as `velo` and `mass`, through any edit.
    pub by_ase: bool,
}

impl Columns {
    pub fn parse(text: &str) -> Parsed<Columns> {
        let lower = text.to_ascii_lowercase();
        let parts: Vec<&str> = lower.split(':').collect();
        let (triples, []) = parts.as_chunks::<3>() else {
            return Err(Fault::new(format!("Properties must be name:type:count triples, not {}", quote(text))));
        };
        let (mut properties, mut first) = (Vec::new(), 0);
        for &[name, kind, width] in triples {
            let width: usize = integer(width)?;
            if width > MAX_COLUMNS - first || name.len() > 256 {
                let limit = format!("Properties may declare {MAX_COLUMNS} columns, with names of 256 bytes");
                return Err(Fault::new(limit));
            }
            if matches!(name, "aspherical_shape" | "asphericalshape") {
                let remedy = "give each ball a radius instead";
                return Err(Fault::unmodelled(format!("ellipsoids (column `{name}`)"), remedy));
            }
            properties.push(Property { name: name.into(), is_real: kind == "r", first, width });
            first += width;
        }
        Ok(Columns { properties, by_ase: false })
    }

    pub fn have_eight_decimals(&self, row: &[&str]) -> bool {
        let has_eight = |text: &&str| text.split_once(['.', ',']).is_some_and(|(_, decimals)| decimals.len() == 8);
        let mut reals = self.properties.iter().filter(|property| property.is_real);
        reals.all(|real| row.get(real.first..real.first + real.width).is_some_and(|row| row.iter().all(has_eight)))
    }

    /// The property of this width with the earliest of these names.
    fn find(&self, names: &[&str], width: usize) -> Option<&Property> {
        names.iter().find_map(|name| self.properties.iter().find(|found| found.name == *name && found.width == width))
    }

    fn velocities(&self) -> Option<&Property> {
        self.find(&VELOCITY, 3).or(self.find(&VELOCITY, 2))
    }

    fn masses(&self) -> Option<&Property> {
        self.find(&["masses", "mass"], 1)
    }

    fn momenta(&self) -> Option<&Property> {
        self.find(&["momenta"], 3)
    }

    fn reads_momenta(&self) -> bool {
        self.momenta().is_some() && (self.by_ase || self.velocities().is_none())
    }

    pub fn table(&self) -> Parsed<TwinTable> {
        let (reads_momenta, masses) = (self.reads_momenta(), self.masses());
        let meaning = |name: &str, width, axis| match (name, width) {
            ("pos" | "position" | "positions", 2 | 3) => Column::Position(axis),
            (_, 2 | 3) if VELOCITY.contains(&name) => match (reads_momenta, masses) {
                (false, _) => Column::Velocity(axis),
                (true, Some(_)) => Column::Skipped,
                (true, None) => Column::Unknown,
            },
            ("momenta", 3) if reads_momenta => Column::Velocity(axis),
            ("momenta", 3) => Column::Skipped,
            ("image" | "map_shift", 3) => Column::Image(axis),
            ("radius" | "radii", 1) => Column::Radius,
            ("diameter", 1) => Column::Diameter,
            ("mass" | "masses", 1) => Column::Mass,
            ("id", 1) => Column::Id,
            ("species" | "species_name" | "type" | "element" | "z", 1) => Column::Species,
            _ => Column::Unknown,
        };
        let mut columns = Vec::new();
        for Property { name, width, .. } in &self.properties {
            columns.extend((0..*width).map(|axis| (meaning(name, *width, axis), name.as_str())));
        }
        let mut table = TwinTable::new(columns, &PREFERRED)?;
        table.author = self.by_ase.then_some("ASE");
        match (self.velocities(), self.momenta(), masses) {
            (Some(velocities), Some(momenta), Some(masses)) => {
                table.relations.extend((0..velocities.width).map(|axis| Relation {
                    product: momenta.first + axis,
                    law: Law::Momentum(masses.first),
                    base: velocities.first + axis,
                }))
            }
            (Some(Property { name, .. }), Some(_), None) if !self.by_ase => {
                return Err(Fault::new(format!(
                    "the columns `{name}` and `momenta` both give the motion, and no masses tell whether they agree; \
                     add a column `masses`, or remove one of the two"
                )));
            }
            _ => {}
        }
        Ok(table)
    }

    pub fn finish(&self, table: TwinTable) -> Parsed<Frame> {
        let (mut frame, labels) = table.finish()?;
        if self.find(&["masses"], 1).is_none() && frame.count() > 0 {
            self.weigh_elements(&mut frame, &labels)?;
        }
        if self.reads_momenta() {
            frame.divide_by_masses();
        }
        if self.by_ase && frame.ids.take_if(|ids| has_repeats(ids)).is_some() {
            frame.notes.push("ids repeat, as they do when ASE copies atoms, so the balls are numbered anew".into());
        }
        frame.take_species(labels)?;
        frame.drop_placeholder_species("X");
        Ok(frame)
    }

    /// Without a column `masses`, ASE means the elements' own, and its momenta are made with them.
    fn weigh_elements(&self, frame: &mut Frame, labels: &[(String, Species)]) -> Parsed<()> {
        let column = |wanted: &str| labels.iter().find(|(name, _)| name == wanted).map(|(_, species)| species);
        let Some(Species { index, names }) = column("z").or(column("species")) else { return Ok(()) };
        let is_symbol = |name: &str| column("z").is_some() || name.starts_with(char::is_alphabetic);
        let mass = |name: &String| elements::mass(name).filter(|_| is_symbol(name)).ok_or_else(|| quote(name));
        let own: Result<Vec<f64>, String> = names.iter().map(mass).collect();
        // Beside our own names, the symbols only fill a column.
        let are_meant = column("species_name").is_none();
        let of_balls = |own: &[f64]| index.iter().map(|&species| own[species as usize]).collect::<Vec<_>>();
        let differ = |own: &[f64], stated: &[f64]| own.iter().zip(stated).any(|(a, b)| (a - b).abs() > 1e-6 * a);
        match (own, &frame.masses) {
            (Ok(own), Some(stated)) if self.by_ase && self.reads_momenta() && differ(&of_balls(&own), stated) => {
                let name = self.masses().map_or("density", |column| &column.name);
                return Err(Fault::new(format!(
                    "the column `{name}` disagrees with the elements' own masses, with which ASE made `momenta`; \
                     call set_masses in ASE before setting the velocities, or remove `{name}`"
                )));
            }
            (Ok(own), None) if own.iter().all(|&mass| mass == 1.0) => {}
            (Ok(own), None) if self.reads_momenta() || (self.by_ase && are_meant) => {
                frame.masses = Some(of_balls(&own));
                frame.notes.push("the file has no masses, so each ball has its element's, as in ASE".into());
            }
            (Ok(own), None) if own.len() > 1 && are_meant => {
                frame.notes.push("the file has no masses, and those of its elements are not used".into());
            }
            (Err(name), None) if self.reads_momenta() => {
                return Err(Fault::new(format!(
                    "the file has `momenta` but no masses, and the species {name} is no element; add a column `masses`"
                )));
            }
            _ => {}
        }
        Ok(())
    }
}

fn has_repeats(ids: &[u32]) -> bool {
    let mut sorted = ids.to_vec();
    sorted.sort_unstable();
    sorted.array_windows().any(|[a, b]| a == b)
}
