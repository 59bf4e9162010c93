//! The text dump of styles `atom` and `custom`: a few `ITEM:` blocks, the last of which is the atoms.

use std::io::{self, Write};

use super::{bounds, id_offset, set_bounds, types};
use crate::formats::fault::{Fault, Parsed};
use crate::formats::geometry::sides_of_cell;
use crate::formats::species::Labels;
use crate::formats::text::{Column, Digits, Lines, Table, as_count, joined, number, words, write_rows};
use crate::formats::{Frame, Want, check};

/// The column that keeps our ids when LAMMPS's must differ from them.
const OWN_ID: &str = "i_ball";

/// The lower-case words after `ITEM:`, if the line is the title of an item.
pub(in crate::formats) fn item(text: &str) -> Option<Vec<String>> {
    let (marker, title) = text.split_once(':')?;
    let is_item = marker.trim().eq_ignore_ascii_case("item");
    is_item.then(|| words(title).iter().map(|word| word.to_ascii_lowercase()).collect())
}

#[derive(Clone, Copy, PartialEq)]
enum Side {
    Periodic,
    Fixed,
    /// The bounds follow the centres, and are no walls.
    ShrinkWrapped,
}

struct Cell {
    bounds: [[f64; 2]; 3],
    /// Old dumps have no flags.
    sides: Option<[Side; 3]>,
    digits: Digits,
}

impl Cell {
    fn read(lines: &mut Lines, title: &[String]) -> Parsed<Cell> {
        let side = |flag: &String| match flag.as_bytes() {
            b"pp" => Some(Side::Periodic),
            b"ff" => Some(Side::Fixed),
            [b'f' | b's' | b'm', b'f' | b's' | b'm'] => Some(Side::ShrinkWrapped),
            _ => None,
        };
        let sides = title.iter().filter_map(side).collect::<Vec<_>>().try_into().ok();
        let mut cell = Cell { bounds: [[0.0; 2]; 3], sides, digits: Digits::default() };
        for axis in 0..3 {
            let line = lines.require("the bounds of the box")?;
            let values = words(line.text).iter().map(|field| cell.digits.read(field)).collect::<Parsed<Vec<f64>>>();
            cell.bounds[axis] = match values.map_err(|fault| fault.at(line.number))?[..] {
                [low, high] | [low, high, 0.0] => [low, high],
                [_, _, _] => return Err(Fault::triclinic().at(line.number)),
                [x, y, z, origin] => {
                    let mut edges = [0.0; 9];
                    edges[3 * axis..][..3].copy_from_slice(&[x, y, z]);
                    [origin, origin + sides_of_cell(&edges).map_err(|fault| fault.at(line.number))?[axis]]
                }
                _ => return Err(line.expected("the low and high bound of the box")),
            };
        }
        Ok(cell)
    }

    fn unscale(&self, frame: &mut Frame) {
        for position in &mut frame.positions {
            for (x, [low, high]) in position.iter_mut().zip(self.bounds) {
                *x = low + *x * (high - low);
            }
        }
        let longest = self.bounds.iter().map(|[low, high]| high - low).fold(0.0, f64::max);
        frame.precision.position = (frame.precision.position + f64::EPSILON) * longest;
    }

    fn apply(mut self, frame: &mut Frame) -> Parsed<()> {
        let slack = frame.precision.position + self.digits.precision();
        let hugs_the_centres = |axis: usize| {
            let ((least, most), [low, high]) = (frame.extent(axis), self.bounds[axis]);
            (least - low).abs() <= slack && (most - high).abs() <= slack
        };
        // LAMMPS has no flag for 2-D, but by convention such a box spans z from -0.5 to 0.5.
        let slab = self.bounds[2] == [-0.5, 0.5] || self.bounds[2] == [-frame.half_depth(), frame.half_depth()];
        let periodic_z = self.sides.is_none_or(|sides| sides[2] == Side::Periodic);
        let dim = if frame.dim == 2 || (slab && periodic_z && frame.is_flat()) { 2 } else { 3 };
        let unbounded = match self.sides {
            Some(sides) => sides[..dim].iter().all(|&side| side == Side::ShrinkWrapped),
            None => (0..dim).all(hugs_the_centres),
        };
        if unbounded {
            frame.notes.push("BOX BOUNDS is only the extent of the balls, so the file is read as having no box".into());
        } else {
            self.make_room_on_open_axes(frame, dim);
            set_bounds(frame, self.bounds);
            frame.periodic = self.sides.map(|sides| sides.map(|side| side == Side::Periodic));
            frame.precision.length = 2.0 * self.digits.precision();
        }
        if dim < frame.dim {
            frame.notes.push("read as 2-D: the balls lie in one plane of a thin box".into());
            return frame.flatten();
        }
        frame.flatten_if_thin()
    }

    fn make_room_on_open_axes(&mut self, frame: &mut Frame, dim: usize) {
        let margin = 2.0 * frame.half_depth();
        for axis in (0..dim).filter(|&axis| self.sides.is_some_and(|sides| sides[axis] == Side::ShrinkWrapped)) {
            let ((least, most), [low, high]) = (frame.extent(axis), self.bounds[axis]);
            self.bounds[axis] = [low.min(least - margin), high.max(most + margin)];
            let name = ["x", "y", "z"][axis];
            frame.notes.push(format!("the box is shrink-wrapped along {name}; walls are set just outside the balls"));
        }
    }
}

/// The table under `ITEM: ATOMS`, and whether its positions are fractions of the box.
fn table(names: &[String]) -> Parsed<(Table, bool)> {
    // Before columns had names, style `atom` was the only one.
    let unnamed = ["id", "type", "xs", "ys", "zs"].map(String::from);
    let names = if names.is_empty() { &unnamed } else { names };
    let has = |wanted: &str| names.iter().any(|name| name == wanted);
    if let Some(shape) = ["shapex", "blockiness1"].into_iter().find(|name| has(name)) {
        return Err(Fault::unmodelled(
            format!("aspherical particles (column `{shape}`)"),
            "dump spheres with a radius",
        ));
    }
    let suffix = ["", "u", "s", "su"].into_iter().find(|suffix| has(&format!("x{suffix}"))).unwrap_or_default();
    let species = ["typelabel", "element", "type"].into_iter().find(|name| has(name));
    let axis = |letter: &str| ["x", "y", "z"].iter().position(|axis| *axis == letter);
    let meaning = |name: &str| match name {
        "id" if has(OWN_ID) => Column::Skipped,
        "id" | OWN_ID => Column::Id,
        _ if Some(name) == species => Column::Species,
        "type" | "element" => Column::Skipped,
        "radius" => Column::Radius,
        "diameter" => Column::Diameter,
        "mass" => Column::Mass,
        _ => (name.strip_suffix(suffix).and_then(axis).map(Column::Position))
            .or_else(|| name.strip_prefix('v').and_then(axis).map(Column::Velocity))
            .or_else(|| name.strip_prefix('i').and_then(axis).filter(|_| !suffix.contains('u')).map(Column::Image))
            .unwrap_or(Column::Unknown),
    };
    Ok((Table::new(names.iter().map(|name| (meaning(name), name)))?, suffix.contains('s')))
}

pub(in crate::formats) fn read(lines: &mut Lines, want: Want) -> Parsed<Option<Frame>> {
    lines.skip_title(|text| item(text).is_some(), "`ITEM: TIMESTEP`")?;
    let Some(first) = lines.content()? else { return Ok(None) };
    if item(first.text).is_none() && !"ITEM:".starts_with(first.text) {
        return Err(first.expected("`ITEM: TIMESTEP` or the end of the file (is NUMBER OF ATOMS too small?)"));
    }
    lines.put_back();
    let (mut count, mut cell, mut time) = (None, None, None);
    let (names, line) = loop {
        let line = lines.require("`ITEM: ATOMS`")?;
        let (Some(title), at) = (item(line.text), line.number) else { continue };
        match title.iter().map(String::as_str).collect::<Vec<_>>()[..] {
            ["time"] => time = number(lines.require("the time")?.text.trim_matches([' ', '\t', ';'])).ok(),
            ["number", "of", "atoms"] => {
                let line = lines.require("the number of atoms")?;
                let declared = as_count(line.text).ok_or_else(|| line.expected("the number of atoms"))?;
                count = Some(check::count(declared).map_err(|fault| fault.at(line.number))?);
            }
            ["box", ..] if want == Want::Parse => cell = Some(Cell::read(lines, &title)?),
            ["atoms", ..] => break (title[1..].to_vec(), at),
            ["entries", ..] => return Err(Fault::new("this dump holds local entries; dump the atoms instead").at(at)),
            _ => {}
        }
    };
    let count = count.ok_or_else(|| Fault::new("`ITEM: NUMBER OF ATOMS` must come before the atoms").at(line))?;
    if want == Want::Skip {
        return lines.skip_rows(count);
    }
    let (mut table, scaled) = table(&names).map_err(|fault| fault.at(line))?;
    lines.rows(count, |line| table.push_line(line))?;

    let mut frame = Frame { time, ..table.finish()? };
    frame.drop_placeholder_species("1");
    let cell = cell.ok_or_else(|| Fault::new("`ITEM: BOX BOUNDS` must come before the atoms").at(line))?;
    if scaled {
        cell.unscale(&mut frame);
    }
    cell.apply(&mut frame)?;
    Ok(Some(frame))
}

/// ASE and OVITO fail on any column of text but `element`, so other names than numbers and elements are lost.
pub(in crate::formats) fn renames_species(frame: &Frame) -> bool {
    types(frame).renamed && Labels::elements(frame).renamed
}

pub(in crate::formats) fn write(out: &mut dyn Write, frame: &Frame, step: u64) -> io::Result<()> {
    let (types, elements, offset) = (types(frame), Labels::elements(frame), id_offset(frame));
    let has_elements = frame.species.is_some() && !elements.renamed;
    if frame.is_first_part() {
        write_head(out, frame, step, has_elements)?;
    }
    write_rows(out, frame.count(), b' ', |ball, row| {
        row.integers(&[u64::from(frame.id(ball)) + offset]).text(types.of(ball));
        row.numbers(&frame.positions[ball]).motion_and_size(frame, ball, 3);
        if let Some(images) = &frame.images {
            row.integers(&images[ball]);
        }
        if offset > 0 {
            row.integers(&[frame.id(ball)]);
        }
        if has_elements {
            row.text(elements.of(ball));
        }
    })
}

fn write_head(out: &mut dyn Write, frame: &Frame, step: u64, has_elements: bool) -> io::Result<()> {
    if let Some(time) = frame.time {
        writeln!(out, "ITEM: TIME\n{}", joined(&[time]))?;
    }
    writeln!(out, "ITEM: TIMESTEP\n{step}\nITEM: NUMBER OF ATOMS\n{}", frame.span().1)?;
    let flag = |axis: usize| match frame.periodic {
        _ if axis == frame.dim => "pp",
        _ if frame.lengths.is_none() => "ss",
        Some(periodic) if !periodic[axis] => "ff",
        _ => "pp",
    };
    writeln!(out, "ITEM: BOX BOUNDS {}", [0, 1, 2].map(flag).join(" "))?;
    bounds(frame).iter().try_for_each(|bounds| writeln!(out, "{}", joined(bounds)))?;
    let optional = [
        (frame.velocities.is_some(), "vx vy vz"),
        (frame.radii.is_some(), "radius"),
        (frame.masses.is_some(), "mass"),
        (frame.images.is_some(), "ix iy iz"),
        (id_offset(frame) > 0, OWN_ID),
        (has_elements, "element"),
    ];
    let optional: String = optional.iter().filter(|column| column.0).flat_map(|column| [" ", column.1]).collect();
    writeln!(out, "ITEM: ATOMS id type x y z{optional}")
}
