//! The text dump of styles `atom` and `custom`: a few `ITEM:` blocks, the last of which is the atoms.

use std::io::{self, Write};

use super::cell::Cell;
use super::{bounds, id_offset, types};
use crate::formats::fault::{Fault, Parsed};
use crate::formats::species::Labels;
use crate::formats::text::{Column, Lines, as_count, joined, number, words, write_rows};
use crate::formats::twins::{Relation, TwinTable};
use crate::formats::{Frame, Want, check};

/// The column that keeps our ids when LAMMPS's must differ from them.
const OWN_ID: &str = "i_ball";

/// The lower-case words after `ITEM:`, if the line is the title of an item.
pub(in crate::formats) fn item(text: &str) -> Option<Vec<String>> {
    let (marker, title) = text.split_once(':')?;
    let is_item = marker.trim().eq_ignore_ascii_case("item");
    is_item.then(|| words(title).iter().map(|word| word.to_ascii_lowercase()).collect())
}

/// What the columns under `ITEM: ATOMS` hold. Each axis has its own kind of coordinate, as in `xu yu z`.
struct Columns {
    table: TwinTable,
    /// Whether the coordinate is a fraction of the box.
    scaled: [bool; 3],
    /// The axes whose images follow from an unwrapped coordinate beside the wrapped one, each with that field.
    unwrapped: Vec<(usize, usize)>,
}

fn columns(names: &[String], species: &[&str], cell: &Cell) -> Parsed<Columns> {
    const AXES: [&str; 3] = ["x", "y", "z"];
    const KINDS: [&str; 4] = ["", "u", "s", "su"];
    // Before columns had names, style `atom` was the only one.
    let unnamed = ["id", "type", "xs", "ys", "zs"].map(String::from);
    let names = if names.is_empty() { &unnamed } else { names };
    let field = |wanted: &str| names.iter().position(|name| name == wanted);
    let has = |wanted: &str| field(wanted).is_some();
    if let Some(shape) = ["shapex", "blockiness1"].into_iter().find(|name| has(name)) {
        return Err(Fault::unmodelled(
            format!("aspherical particles (column `{shape}`)"),
            "dump spheres with a radius",
        ));
    }
    let kinds = AXES.map(|x| KINDS.into_iter().find(|kind| has(&format!("{x}{kind}"))).unwrap_or(""));
    let positions = [0, 1, 2].map(|axis| format!("{}{}", AXES[axis], kinds[axis]));
    let lacks_images = |&axis: &usize| kinds[axis].is_empty() && !has(&format!("i{}", AXES[axis]));
    let unwrapped: Vec<_> =
        (0..3).filter(lacks_images).filter_map(|axis| Some((axis, field(&format!("{}u", AXES[axis]))?))).collect();
    let has_own_id = has(OWN_ID);
    let axis = |letter: &str| AXES.iter().position(|axis| *axis == letter);
    let meaning = |at: usize, name: &str| match name {
        _ if unwrapped.iter().any(|&(_, field)| field == at) => Column::Skipped,
        "id" if has_own_id => Column::Skipped,
        "id" | OWN_ID => Column::Id,
        "typelabel" | "element" | "type" => Column::Species,
        "radius" => Column::Radius,
        "diameter" => Column::Diameter,
        "mass" => Column::Mass,
        _ => (positions.iter().position(|position| position == name).map(Column::Position))
            .or_else(|| name.strip_prefix('v').and_then(axis).map(Column::Velocity))
            .or_else(|| name.strip_prefix('i').and_then(axis).filter(|&d| !kinds[d].contains('u')).map(Column::Image))
            .unwrap_or(Column::Unknown),
    };
    let meanings = names.iter().enumerate().map(|(at, name)| (meaning(at, name), name.as_str())).collect();
    let mut table = TwinTable::new(meanings, &[&["radius"], species].concat())?;
    for (axis, x) in AXES.into_iter().enumerate() {
        table.relations.extend(KINDS.into_iter().filter(|&kind| kind != kinds[axis]).filter_map(|kind| {
            let law = cell.law(axis, [kinds[axis], kind], field(&format!("i{x}")))?;
            Some(Relation { product: field(&format!("{x}{kind}"))?, law, base: field(&positions[axis])? })
        }));
    }
    Ok(Columns { table, scaled: kinds.map(|kind| kind.contains('s')), unwrapped })
}

/// Reads a frame, with the columns that are preferred for the names of its `species`.
pub(in crate::formats) fn read(lines: &mut Lines, want: Want, species: &[&str]) -> Parsed<Option<Frame>> {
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
    let cell = cell.ok_or_else(|| Fault::new("`ITEM: BOX BOUNDS` must come before the atoms").at(line))?;
    let Columns { mut table, scaled, unwrapped } = columns(&names, species, &cell).map_err(|fault| fault.at(line))?;
    let mut far = [const { Vec::new() }; 3];
    lines.rows(count, |line| {
        let fields = words(line.text);
        table.push(&fields, line.number)?;
        unwrapped.iter().try_for_each(|&(axis, field)| number(fields[field]).map(|x| far[axis].push(x)))
    })?;

    let (mut frame, labels) = table.finish()?;
    frame.time = time;
    frame.take_species(labels)?;
    frame.drop_placeholder_species("1");
    cell.unscale(&mut frame, scaled);
    cell.count_images(&mut frame, &far);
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
        if let Some(spins) = &frame.spins {
            row.numbers(&spins[ball]);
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
        (frame.spins.is_some(), "omegax omegay omegaz"),
        (id_offset(frame) > 0, OWN_ID),
        (has_elements, "element"),
    ];
    let optional: String = optional.iter().filter(|column| column.0).flat_map(|column| [" ", column.1]).collect();
    writeln!(out, "ITEM: ATOMS id type x y z{optional}")
}
