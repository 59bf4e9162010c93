//! The data file of `read_data`: a title, header lines, then sections.

use std::collections::HashMap;
use std::io::{self, Write};

use super::topology::{self, RowsById, Topology};
use super::{READ_AS_DISKS, bounds, id_offset, is_slab, set_bounds, styles, types};
use crate::formats::fault::{Fault, Parsed, quote};
use crate::formats::geometry::{is_upright, volume};
use crate::formats::species::{self, Labels};
use crate::formats::text::{Digits, Line, Lines, Settings, integer, joined, number, words, write_rows};
use crate::formats::{Frame, check};

/// The density that gives a ball's mass back, to the bit if any does.
fn density(frame: &Frame, ball: usize) -> f64 {
    let (mass, volume) = (frame.mass(ball), volume(frame.radius(ball), 3));
    let nearest = mass / volume;
    [nearest, nearest.next_up(), nearest.next_down()].into_iter().find(|d| d * volume == mass).unwrap_or(nearest)
}

pub(in crate::formats) fn keeps_masses(frame: &Frame) -> bool {
    (0..frame.count()).all(|ball| density(frame, ball) * volume(frame.radius(ball), 3) == frame.mass(ball))
}

/// A line's leading numbers, and its other words in lower case.
fn values_and_keyword(text: &str) -> (Vec<&str>, String) {
    let fields = words(text);
    let is_value = |field: &&&str| number(field).is_ok() || field.parse::<f64>().is_ok();
    let (values, keyword) = fields.split_at(fields.iter().take_while(is_value).count());
    (values.to_vec(), keyword.join(" ").to_ascii_lowercase())
}

/// Whether a line is the header's `N atoms`.
pub(in crate::formats) fn is_atom_count(text: &str) -> bool {
    matches!(values_and_keyword(text), (values, keyword) if values.len() == 1 && keyword == "atoms")
}

#[derive(Default)]
struct Parts {
    settings: Settings,
    count: Option<usize>,
    type_count: usize,
    bounds: [Option<[f64; 2]>; 3],
    /// The other way to give a box: its three edges, and then its origin.
    cell: [Option<[f64; 3]>; 4],
    /// The tilts xy, xz and yz, and their line.
    tilts: Option<([f64; 3], u32)>,
    digits: Digits,
    type_masses: HashMap<String, f64>,
    type_labels: HashMap<String, String>,
    atoms: Option<Frame>,
    /// The Atoms section does not name its style.
    style_guessed: bool,
    is_hybrid: bool,
    topology: Topology,
    /// The sections of a force field, which bonds come with.
    skipped: Vec<String>,
}

pub(in crate::formats) fn read(lines: &mut Lines) -> Parsed<Option<Frame>> {
    let Some(title) = lines.raw()? else { return Ok(None) };
    let mut parts = Parts::default();
    parts.read_title(title)?;
    if is_atom_count(title.text) {
        parts.read_header(title)?;
    }
    while let Some(line) = lines.content()? {
        let at = line.number;
        let (values, keyword) = values_and_keyword(line.text);
        if !values.is_empty() {
            parts.read_header(line)
        } else if parts.count.is_none() {
            parts.read_title(line)
        } else {
            let style = line.text.split_once('#').map(|(_, style)| style.to_lowercase()).unwrap_or_default();
            parts.read_section(lines, &keyword, &words(&style))
        }
        .map_err(|fault| fault.at(at))?;
    }
    parts.finish().map(Some)
}

impl Parts {
    fn read_title(&mut self, line: Line) -> Parsed<()> {
        if line.text.to_ascii_lowercase().contains("warpball") { self.settings.read(line.text) } else { Ok(()) }
    }

    fn read_header(&mut self, line: Line) -> Parsed<()> {
        let (values, keyword) = values_and_keyword(line.text);
        let bound = ["xlo xhi", "ylo yhi", "zlo zhi"].iter().position(|name| *name == keyword);
        let vector = ["avec", "bvec", "cvec", "abc origin"].iter().position(|name| *name == keyword);
        match (keyword.as_str(), &values[..], bound) {
            ("atoms", [count], _) if self.atoms.is_none() => self.count = Some(check::count(integer(count)?)?),
            ("atom types", [count], _) => self.type_count = integer(count)?,
            (_, [_, _], Some(axis)) => self.bounds[axis] = self.digits.read_all(&values)?.try_into().ok(),
            ("xy xz yz", [xy, xz, yz], _) => self.tilts = Some(([number(xy)?, number(xz)?, number(yz)?], line.number)),
            (_, [_, _, _], _) if let Some(vector) = vector => {
                self.cell[vector] = self.digits.read_all(&values)?.try_into().ok()
            }
            ("bonds", [count], _) if self.atoms.is_none() => self.topology.count = integer(count)?,
            ("bond types", [count], _) if self.atoms.is_none() => self.topology.type_count = integer(count)?,
            ("angles" | "dihedrals" | "impropers" | "ellipsoids" | "lines" | "triangles" | "bodies", [n], _) => {
                if integer::<u64>(n)? > 0 {
                    return Err(Fault::unmodelled(keyword, "give a file of free spheres"));
                }
            }
            _ if keyword.ends_with(" types") || keyword.starts_with("extra ") || self.count.is_none() => {}
            _ => return Err(line.expected("a header line or the title of a section (is a count too small?)")),
        }
        Ok(())
    }

    fn read_section(&mut self, lines: &mut Lines, title: &str, style: &[&str]) -> Parsed<()> {
        match title {
            "atoms" => self.read_atoms(lines, style),
            "velocities" => self.read_velocities(lines),
            "bonds" => self.topology.read_bonds(lines, self.atoms.as_ref()),
            "bond type labels" => self.topology.read_labels(lines),
            "bond coeffs" | "pair coeffs" | "pairij coeffs" if self.topology.count > 0 => {
                let rows = match title {
                    "bond coeffs" => self.topology.type_count,
                    "pair coeffs" => self.type_count,
                    _ => self.type_count.saturating_mul(self.type_count + 1) / 2,
                };
                self.skipped.push(quote(title));
                (0..rows).try_for_each(|_| lines.require("the end of a section").map(drop))
            }
            "masses" | "atom type labels" => (0..self.type_count).try_for_each(|_| {
                let line = lines.require("the end of a section")?;
                let [name, value] = words(line.text)[..] else { return Err(line.expected("a type and its value")) };
                if title == "masses" {
                    self.type_masses.insert(name.into(), number(value).map_err(|fault| fault.at(line.number))?);
                } else {
                    species::check_name(value)?;
                    self.type_labels.insert(name.into(), value.into());
                }
                Ok(())
            }),
            _ => Err(Fault::unmodelled(format!("the section {}", quote(title)), "remove it to run hard spheres")),
        }
    }

    fn read_atoms(&mut self, lines: &mut Lines, style: &[&str]) -> Parsed<()> {
        let mut frame = styles::read_atoms(lines, self.count.unwrap_or(0), style, self.topology.count > 0)?;
        // LAMMPS allows every id to be 0, for atoms that have none.
        frame.ids.take_if(|ids| ids.len() > 1 && ids.iter().all(|&id| id == 0));
        (self.style_guessed, self.is_hybrid) = (style.is_empty(), style.first() == Some(&"hybrid"));
        self.atoms = Some(frame);
        Ok(())
    }

    fn read_velocities(&mut self, lines: &mut Lines) -> Parsed<()> {
        let frame = self.atoms.as_mut().ok_or_else(|| Fault::new("the Velocities section must come after Atoms"))?;
        let (mut rows, count) = (RowsById::of(frame)?, frame.count());
        let (mut velocities, mut spins, mut doubt) = (vec![None; count], None, None);
        lines.rows(count, |line| {
            let [id, vx, vy, vz, ref spin @ ..] = words(line.text)[..] else {
                return Err(line.expected("id vx vy vz"));
            };
            let row = rows.find(id)? as usize;
            match <[&str; 3]>::try_from(spin).map(|spin| spin.map(number)) {
                Ok([Ok(0.0), Ok(0.0), Ok(0.0)]) => {}
                Ok([Ok(x), Ok(y), Ok(z)]) => spins.get_or_insert_with(|| vec![[0.0; 3]; count])[row] = [x, y, z],
                _ if spin.is_empty() => {}
                _ => _ = doubt.get_or_insert(line.number),
            }
            match velocities[row].replace([number(vx)?, number(vy)?, number(vz)?]) {
                Some(_) => Err(Fault::new(format!("atom {id} already has a velocity"))),
                None => Ok(()),
            }
        })?;
        (frame.velocities, frame.spins) = (velocities.into_iter().collect(), spins);
        if let Some(line) = doubt {
            frame.doubt_spins(format!("line {line} does not have three numbers after its velocity"));
        }
        Ok(())
    }

    fn finish(mut self) -> Parsed<Frame> {
        let mut frame = match (self.atoms.take(), self.count) {
            (Some(frame), _) => frame,
            (None, Some(0)) => Frame { dim: 3, ..Frame::default() },
            (None, _) => return Err(Fault::new("a LAMMPS data file needs a line `N atoms` and an Atoms section")),
        };
        self.apply_types(&mut frame)?;
        frame.bonds = self.topology.finish()?;
        if !self.skipped.is_empty() {
            frame.notes.push(format!("the force field is not used: {}", self.skipped.join(", ")));
        }
        let depth = self.apply_box(&mut frame)?;
        frame.precision.length = 2.0 * self.digits.precision();
        self.settings.apply(&mut frame, |_, _| None)?;
        if self.settings.dim.is_some() {
            return Ok(frame);
        }
        if is_slab(&frame, depth) {
            frame.notes.push(READ_AS_DISKS.into());
            frame.flatten()?;
        }
        frame.flatten_if_thin().map(|()| frame)
    }

    /// Sets the box, with LAMMPS's defaults for what is left out, and returns its bounds along z.
    fn apply_box(&self, frame: &mut Frame) -> Parsed<[f64; 2]> {
        if self.cell == [None; 4] {
            let bounds = self.bounds.map(|bounds| bounds.unwrap_or([-0.5, 0.5]));
            let [_, y, z] = bounds.map(|[low, high]| high - low);
            if let Some(([xy, xz, yz], line)) = self.tilts
                && !(is_upright(xy, y) && is_upright(xz, z) && is_upright(yz, z))
            {
                return Err(Fault::triclinic().at(line));
            }
            set_bounds(frame, bounds);
            return Ok(bounds[2]);
        }
        if self.bounds != [None; 3] || self.tilts.is_some() {
            return Err(Fault::new("the box is given both by bounds (`xlo xhi`) and by edges (`avec`); remove one"));
        }
        let edges = std::array::from_fn(|at| self.cell[at / 3].map_or(f64::from(at % 4 == 0), |edge| edge[at % 3]));
        // LAMMPS puts the origin of disks at z = -0.5, and they need no third edge.
        let origin = self.cell[3].unwrap_or([0.0, 0.0, if self.cell[2].is_none() { -0.5 } else { 0.0 }]);
        frame.set_cell(origin, &edges)?;
        Ok([origin[2], origin[2] + edges[8]])
    }

    fn apply_types(&self, frame: &mut Frame) -> Parsed<()> {
        let Some(species) = &mut frame.species else { return Ok(()) };
        let label = |name: &String| self.type_labels.get(name).unwrap_or(name).clone();
        species.names = species.names.iter().map(label).collect();
        if !self.type_masses.is_empty() && frame.radii.is_none() {
            let by_label: HashMap<String, f64> = self.type_masses.iter().map(|(name, &m)| (label(name), m)).collect();
            let mass = |&index: &u32| by_label.get(&species.names[index as usize]).copied();
            let masses = species.index.iter().map(mass).collect::<Option<_>>();
            frame.masses = Some(masses.ok_or_else(|| Fault::new("the Masses section lacks a type that Atoms uses"))?);
        } else if !self.type_masses.is_empty() && self.style_guessed {
            return Err(Fault::new(
                "the atom style is ambiguous: the columns fit both sphere and full, and there is a Masses section; \
                 if these are spheres, write `Atoms # sphere`",
            ));
        } else if !self.type_masses.is_empty() && !self.is_hybrid {
            frame.notes.push("the Masses section is not used: a sphere's mass follows from its density".into());
        }
        frame.drop_placeholder_species("1");
        Ok(())
    }
}

/// LAMMPS refuses a label that begins with a digit.
fn is_label(name: &str) -> bool {
    species::is_word(name) && !name.starts_with(|c: char| c.is_ascii_digit())
}

/// The type labels to write, if the species are not numbers.
pub(in crate::formats) fn labels(frame: &Frame) -> Option<Labels<'_>> {
    types(frame).renamed.then(|| Labels::new(frame, is_label, |index| format!("type{}", index + 1)))
}

pub(in crate::formats) fn write(out: &mut dyn Write, frame: &Frame) -> io::Result<()> {
    let frame = &*frame.enclosed();
    let (types, offset) = (types(frame), id_offset(frame));
    let [_, boundary, time] = Settings::describe(frame);
    let settings: String = [boundary, time].into_iter().flatten().map(|setting| setting + ", ").collect();
    writeln!(out, "LAMMPS data file by warpball: dim = {}, {settings}id_offset = {offset}\n", frame.dim)?;
    let type_count = types.names.iter().filter_map(|name| name.parse::<usize>().ok()).max().unwrap_or(1);
    writeln!(out, "{} atoms\n{type_count} atom types", frame.count())?;
    let molecules = (frame.bond_count() > 0).then(|| frame.molecules());
    if molecules.is_some() {
        writeln!(out, "{} bonds\n{} bond types", frame.bond_count(), frame.bonds.len())?;
    }
    writeln!(out)?;
    for (bounds, axis) in bounds(frame).iter().zip(["x", "y", "z"]) {
        writeln!(out, "{} {axis}lo {axis}hi", joined(bounds))?;
    }
    if let Some(labels) = labels(frame) {
        writeln!(out, "\nAtom Type Labels\n")?;
        (1..).zip(&labels.names).try_for_each(|(number, label)| writeln!(out, "{number} {label}"))?;
    }
    if frame.count() == 0 {
        return Ok(());
    }
    let id = |ball| [u64::from(frame.id(ball)) + offset];
    if molecules.is_some() {
        topology::write_labels(out, frame, is_label)?;
        // LAMMPS demands these of a hybrid, and uses the spheres' own.
        writeln!(out, "\nMasses\n")?;
        (1..=type_count).try_for_each(|number| writeln!(out, "{number} 1.0"))?;
    }
    writeln!(out, "\nAtoms # {}\n", if molecules.is_some() { "hybrid sphere bond" } else { "sphere" })?;
    write_rows(out, frame.count(), b' ', |ball, row| {
        let (size, position) = ([2.0 * frame.radius(ball), density(frame, ball)], &frame.positions[ball]);
        row.integers(&id(ball)).text(types.of(ball));
        match &molecules {
            Some(molecules) => row.numbers(position).numbers(&size).integers(&[molecules[ball] + 1]),
            None => row.numbers(&size).numbers(position),
        };
        if let Some(images) = &frame.images {
            row.integers(&images[ball]);
        }
    })?;
    if frame.velocities.is_some() || frame.spins.is_some() {
        writeln!(out, "\nVelocities\n")?;
        write_rows(out, frame.count(), b' ', |ball, row| {
            row.integers(&id(ball)).numbers(&frame.velocity(ball));
            _ = if frame.spins.is_some() { row.numbers(&frame.spin(ball)) } else { row.text("0 0 0") };
        })?;
    }
    if molecules.is_some() { topology::write_bonds(out, frame, offset) } else { Ok(()) }
}
