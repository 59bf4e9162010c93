//! Rigid bodies as CSV or extended XYZ. They are read as a table of balls, which keeps the columns that no ball has.

use super::fault::{Fault, Parsed, quote};
use super::read::Input;
use super::source::{Source, head};
use super::text::{Column, joined, number};
use super::{Format, Frame, ReadOptions};
use crate::files::Rows;
use std::path::Path;

/// The columns of CSV. The files of version 0.1.0 end at `mass`.
const HEADER: &str = "time,id,kind,x,y,z,qx,qy,qz,qw,vx,vy,vz,wx,wy,wz,mass,shape,sx,sy,sz,lx,ly,lz\n";
const PROPERTIES: &str =
    "id:I:1:species:S:1:pos:R:3:orientation:R:4:velo:R:3:angular_velocity:R:3:mass:R:1:shape:S:1:size:R:3";

/// One frame.
#[derive(Debug, PartialEq)]
pub struct Poses {
    pub time: f64,
    pub cage: Option<[f64; 3]>,
    pub bodies: Vec<BodyRow>,
}

#[derive(Debug, PartialEq)]
pub struct BodyRow {
    pub id: u32,
    pub name: String,
    pub position: [f64; 3],
    pub orientation: [f64; 4],
    pub velocity: [f64; 3],
    pub spin: [f64; 3],
    pub mass: f64,
    /// The shape's name in a scenario, and its size along three axes.
    pub shape: Option<(String, [f64; 3])>,
}

pub fn header(format: Format) -> &'static str {
    if format == Format::Csv { HEADER } else { "" }
}

impl Poses {
    pub fn text(&self, format: Format) -> String {
        let (is_csv, cage @ [x, y, z]) = (format == Format::Csv, self.cage.unwrap_or_default());
        let mut rows = Rows::new(if is_csv { b',' } else { b' ' });
        for body in &self.bodies {
            rows.numbers(&[self.time][..usize::from(is_csv)]).integers(&[body.id]).text(&body.name);
            rows.numbers(&body.position).numbers(&body.orientation).numbers(&body.velocity).numbers(&body.spin);
            rows.numbers(&[body.mass]);
            body.shape.iter().for_each(|(shape, size)| _ = rows.text(shape).numbers(size));
            rows.numbers(if is_csv { &cage } else { &[] }).end();
        }
        if is_csv {
            return rows.into_text();
        }
        let ([x, y, z, time], count) = ([x, y, z, self.time].map(|value| joined(&[value])), self.bodies.len());
        let keys = format!("Lattice=\"{x} 0 0 0 {y} 0 0 0 {z}\" Properties={PROPERTIES} pbc=\"F F F\" Time={time}");
        format!("{count}\n{keys}\n{}", rows.into_text())
    }
}

/// A column's title in lower case, without its unit.
fn name(title: &str) -> String {
    title.split([' ', '(', '[']).next().unwrap_or_default().to_lowercase()
}

/// Whether these are the columns of rigid bodies, and not of balls that merely spin.
pub(super) fn are_named(columns: &[(Column, String)]) -> bool {
    let count = |names: &[&str]| columns.iter().filter(|(_, title)| names.contains(&&*name(title))).count();
    let has_size = columns.iter().any(|(column, _)| matches!(column, Column::Radius | Column::Diameter));
    let lacks_only_shapes = !has_size && count(&["wx", "angular_velocity"]) > 0 && count(&["kind", "velo"]) > 0;
    count(&["qx", "qy", "qz", "qw", "orientation"]) >= 3 && (count(&["shape"]) > 0 || lacks_only_shapes)
}

/// Whether a file holds rigid bodies. A pipe is not looked at, as it can be read only once.
pub fn holds_bodies(path: &Path, format: Option<Format>, columns: &[String]) -> bool {
    // A glance at the top spares most files of balls a second reading.
    let start = path.is_file().then(|| head(Source::File(path.into()).text()?, 1 << 16)).and_then(Result::ok);
    let start = String::from_utf8_lossy(&start.unwrap_or_default()).to_lowercase();
    ["qw", "qx", "orientation"].iter().any(|word| start.contains(word))
        && Input::open(path, format, columns).and_then(|it| it.frame(Some(0))).is_ok_and(|it| it.of_bodies.is_some())
}

pub fn read(path: &Path, options: ReadOptions, columns: &[String], notes: &mut Vec<String>) -> crate::Result<Poses> {
    let input = Input::open(path, options.format, columns);
    input.and_then(|input| poses(input.frame(options.frame)?, notes)).map_err(|fault| fault.in_file(path))
}

#[cfg(any(test, fuzzing))]
pub fn read_bytes(bytes: &[u8], frame: Option<i64>, notes: &mut Vec<String>) -> crate::Result<Poses> {
    let input = Input::new(Source::Memory(bytes.into()), "input".as_ref(), None, &[]);
    input.and_then(|input| poses(input.frame(frame)?, notes)).map_err(|fault| fault.in_file("input".as_ref()))
}

fn poses(mut frame: Frame, notes: &mut Vec<String>) -> Parsed<Poses> {
    let lacks = |name: &str| Fault::new(format!("rigid bodies need a column `{name}`; add it"));
    let columns = frame.of_bodies.as_ref().ok_or_else(|| {
        Fault::new("it holds no rigid bodies, which have the columns qx, qy, qz, qw and shape; give a file of them")
    })?;
    // A vector is a column for each component in CSV, and one property in XYZ.
    let find = |names: &str| -> Vec<_> {
        names.split(' ').flat_map(|wanted| columns.iter().filter(move |(title, _)| name(title) == wanted)).collect()
    };
    let [kind, shape, orientation, spin, size, cage] =
        ["kind", "shape", "qx qy qz qw orientation", "wx wy wz angular_velocity", "sx sy sz size", "lx ly lz"]
            .map(find);
    let body = |row: usize| {
        let species = frame.species.as_ref().map(|species| &species.names[species.index[row] as usize]);
        let shape = shape.first().map(|(_, shapes)| shapes[row].to_lowercase());
        let body = BodyRow {
            id: frame.ids.as_ref().ok_or_else(|| lacks("id"))?[row],
            name: kind.first().map(|(_, kinds)| &kinds[row]).or(species).ok_or_else(|| lacks("kind"))?.clone(),
            position: Some(frame.positions[row]).filter(|_| frame.dim == 3).ok_or_else(|| lacks("z"))?,
            orientation: vector(&orientation, "qx, qy, qz and qw", row)?,
            velocity: frame.velocities.as_ref().ok_or_else(|| lacks("vx"))?[row],
            spin: vector(&spin, "wx, wy and wz", row)?,
            mass: frame.masses.as_ref().ok_or_else(|| lacks("mass"))?[row],
            shape: shape.map(|shape| vector(&size, "sx, sy and sz", row).map(|size| (shape, size))).transpose()?,
        };
        Ok((body, (!cage.is_empty()).then(|| vector(&cage, "lx, ly and lz", row)).transpose()?))
    };
    let placed = |row| body(row).map_err(|fault: Fault| fault.at(frame.lines[row]));
    let (bodies, cages): (Vec<_>, Vec<_>) = (0..frame.count()).map(placed).collect::<Parsed<_>>()?;
    if let Some(row) = cages.iter().position(|cage| *cage != cages[0]) {
        return Err(Fault::new("the cage differs from that of the frame's first row; correct it").at(frame.lines[row]));
    }
    notes.append(&mut frame.notes);
    Ok(Poses { time: frame.time.unwrap_or(0.0), cage: cages.first().copied().flatten().or(frame.lengths), bodies })
}

fn vector<const N: usize>(columns: &[&(String, Vec<String>)], names: &str, row: usize) -> Parsed<[f64; N]> {
    let read = |(title, fields): &&(String, Vec<String>)| {
        number(&fields[row]).map_err(|fault| fault.within(&format!("column {}", quote(title))))
    };
    let values = columns.iter().map(read).collect::<Parsed<Vec<_>>>()?;
    values.try_into().map_err(|_| Fault::new(format!("rigid bodies need the columns {names}, once each; correct them")))
}
