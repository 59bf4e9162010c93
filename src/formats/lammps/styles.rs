//! The Atoms section of a data file, whose columns depend on the atom style.

use crate::formats::Frame;
use crate::formats::fault::{Fault, Parsed, quote};
use crate::formats::text::{Column, Line, Lines, Table, number, words};

const MOLECULE: &str = "molecule";
const CHARGE: &str = "q";

/// The columns between the id and the image counts.
fn titles(style: &[&str]) -> Option<String> {
    let own = |style: &&str| match *style {
        "atomic" => Some(""),
        "sphere" | "granular" => Some("diameter density"),
        "bond" | "angle" | "molecular" => Some("molecule"),
        "charge" => Some("q"),
        "full" => Some("molecule q"),
        _ => None,
    };
    match style {
        ["hybrid", parts @ ..] => {
            let parts = parts.iter().map(own).collect::<Option<Vec<_>>>()?.join(" ");
            // A column that two of the styles have stands once.
            let mut titles = vec!["type", "x", "y", "z"];
            parts.split_whitespace().for_each(|title| titles.extend((!titles.contains(&title)).then_some(title)));
            (titles.len() > 4).then(|| titles.join(" "))
        }
        ["bpm/sphere", ..] => Some("molecule type diameter density x y z".into()),
        [style, ..] => own(style).map(|own| match own.strip_prefix(MOLECULE) {
            Some(rest) => format!("{MOLECULE} type {rest} x y z"),
            None => format!("type {own} x y z"),
        }),
        [] => None,
    }
}

/// One way to read the rows.
struct Reading {
    table: Table,
    molecule: Option<usize>,
    charge: Option<usize>,
}

impl Reading {
    fn new(titles: &str, width: usize) -> Parsed<Reading> {
        let mut titles: Vec<&str> = ["id"].into_iter().chain(titles.split_whitespace()).collect();
        titles.extend(if width > titles.len() { &["ix", "iy", "iz"][..] } else { &[] });
        let column = |title: &str| match title {
            "id" => Column::Id,
            "type" => Column::Species,
            "diameter" => Column::Diameter,
            // It is multiplied by the volume afterwards.
            "density" => Column::Mass,
            _ if let Some(axis) = ["x", "y", "z"].iter().position(|it| *it == title) => Column::Position(axis),
            _ => ["ix", "iy", "iz"].iter().position(|it| *it == title).map_or(Column::Skipped, Column::Image),
        };
        let [molecule, charge] = [MOLECULE, CHARGE].map(|wanted| titles.iter().position(|title| *title == wanted));
        Ok(Reading { table: Table::new(titles.iter().map(|&title| (column(title), title)))?, molecule, charge })
    }

    fn push(&mut self, line: Line) -> Parsed<()> {
        let fields = words(line.text);
        self.table.push(&fields, line.number)?;
        if let Some(field) = self.molecule.map(|at| fields[at]).filter(|field| field.parse::<i64>().is_err()) {
            return Err(Fault::new(format!(
                "{} is not the number of a molecule; is the atom style right?",
                quote(field)
            )));
        }
        match self.charge.map(|at| number(fields[at])).transpose()? {
            Some(0.0) | None => Ok(()),
            Some(_) => Err(Fault::unmodelled("charges", "set them to 0 to run hard spheres")),
        }
    }
}

/// Reads the rows, in the style that the section's comment names, or else that their width and the file's bonds leave.
pub(super) fn read_atoms(lines: &mut Lines, count: usize, style: &[&str], has_bonds: bool) -> Parsed<Frame> {
    let mut width = 7;
    if count > 0 {
        width = words(lines.require("the atoms")?.text).len();
        lines.put_back();
    }
    let styles: &[&[&str]] = match (style, width, has_bonds) {
        ([], 7 | 10, false) => &[&["sphere"]],
        ([], 5 | 8, false) => &[&["atomic"]],
        ([], 6 | 9, true) => &[&["molecular"]],
        ([], 7 | 10, true) => &[&["full"]],
        // LAMMPS itself writes no more than this word.
        (["hybrid"], 8 | 11, true) => &[&["hybrid", "sphere", "bond"], &["hybrid", "bond", "sphere"]],
        _ => &[style],
    };
    let unknown = || {
        let style = if style.is_empty() { format!("with {width} columns") } else { quote(&style.join(" ")) };
        let remedy =
            "name one of sphere, atomic, bond, molecular and full, or a hybrid as in `Atoms # hybrid sphere bond`";
        Fault::unmodelled(format!("the atom style {style}"), remedy)
    };
    let reading = |style: &&[&str]| Reading::new(&titles(style).ok_or_else(unknown)?, width);
    let mut readings = styles.iter().map(reading).collect::<Parsed<Vec<_>>>()?;
    lines.rows(count, |line| {
        let mut fault = None;
        readings.retain_mut(|reading| reading.push(line).map_err(|found| fault = Some(found)).is_ok());
        fault.filter(|_| readings.is_empty()).map_or(Ok(()), Err)
    })?;
    let mut frames = readings.into_iter().map(|reading| reading.table.finish()).collect::<Parsed<Vec<_>>>()?;
    frames.dedup_by(|a, b| (&a.radii, &a.masses) == (&b.radii, &b.masses));
    let ambiguous =
        "the order of the hybrid's columns is ambiguous; write `Atoms # hybrid sphere bond` or `# hybrid bond sphere`";
    let [mut frame] = <[Frame; 1]>::try_from(frames).map_err(|_| Fault::new(ambiguous))?;
    frame.weigh_by_density();
    Ok(frame)
}
