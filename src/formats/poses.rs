//! Rigid bodies as CSV or extended XYZ.

use super::Format;
use super::fault::{Fault, Parsed, quote};
use super::source::{Source, head};
use super::text::{Lines, as_count, integer, joined, number};
use crate::files::Rows;
use std::collections::VecDeque;
use std::path::Path;

/// The columns of CSV. The files of version 0.1.0 end at `mass`.
const HEADER: &str = "time,id,kind,x,y,z,qx,qy,qz,qw,vx,vy,vz,wx,wy,wz,mass,shape,sx,sy,sz,lx,ly,lz\n";
/// The properties of XYZ, each with its columns in CSV.
const PROPERTIES: [(&str, &str); 9] = [
    ("id:I:1", "id"),
    ("species:S:1", "kind"),
    ("pos:R:3", "x y z"),
    ("orientation:R:4", "qx qy qz qw"),
    ("velo:R:3", "vx vy vz"),
    ("angular_velocity:R:3", "wx wy wz"),
    ("mass:R:1", "mass"),
    ("shape:S:1", "shape"),
    ("size:R:3", "sx sy sz"),
];

/// One frame.
#[derive(Default)]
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
        let properties = PROPERTIES.map(|(property, _)| property).join(":");
        let keys = format!("Lattice=\"{x} 0 0 0 {y} 0 0 0 {z}\" Properties={properties} pbc=\"F F F\" Time={time}");
        format!("{count}\n{keys}\n{}", rows.into_text())
    }
}

/// Whether a file holds rigid bodies, and no balls that merely spin. A pipe is not looked at, as it can be read only once.
pub fn holds_bodies(path: &Path) -> bool {
    let start = path.is_file().then(|| head(Source::File(path.into()).text()?, 4096)).and_then(Result::ok);
    let start = String::from_utf8_lossy(&start.unwrap_or_default()).to_lowercase();
    let has = |word: &str| start.split(|c: char| !c.is_alphanumeric() && c != '_').any(|it| it == word);
    let marks = [["kind", "qw", "wx"], ["orientation", "angular_velocity", "velo"]];
    marks.into_iter().any(|words| words.into_iter().all(has)) && !has("radius") && !has("diameter")
}

/// Reads one frame: from 0, or from the end if negative.
pub fn read(path: &Path, frame: Option<i64>) -> crate::Result<Poses> {
    Source::new(path).and_then(|source| pick(&source, frame.unwrap_or(-1))).map_err(|fault| fault.in_file(path))
}

#[cfg(any(test, fuzzing))]
pub fn read_bytes(bytes: &[u8]) -> crate::Result<Poses> {
    pick(&Source::Memory(bytes.into()), -1).map_err(|fault| fault.in_file(Path::new("input")))
}

fn fields(text: &str) -> Vec<&str> {
    let parts = text.split([',', ';', '\t', ' ']).map(|field| field.trim_matches('"'));
    parts.filter(|field| !field.is_empty()).collect()
}

fn pick(source: &Source, wanted: i64) -> Parsed<Poses> {
    let (mut lines, mut columns) = (Lines::new(source.text()?), Vec::new());
    let (mut frames, mut count, mut declared) = (VecDeque::<Poses>::new(), 0, None);
    while let Some(line) = lines.content()? {
        let (fields, lower) = (fields(line.text), line.text.to_lowercase());
        let (mut frame, mut body, last_declared) = (None, None, declared);
        if let Some(properties) = lower.split_once("properties=").and_then(|(_, rest)| rest.split(' ').next()) {
            columns = xyz_columns(properties.trim_matches('"'));
            frame = Some(Poses { cage: xyz_cage(&lower).map_err(|fault| fault.at(line.number))?, ..Poses::default() });
        } else if let Some(bodies) = as_count(line.text) {
            if count > wanted && wanted >= 0 {
                break;
            }
            check_whole(frames.back(), last_declared).map_err(|fault| fault.at(line.number))?;
            declared = Some(bodies);
        } else if fields.iter().any(|field| field.eq_ignore_ascii_case("qw")) && fields[0].parse::<f64>().is_err() {
            columns = self::fields(&lower).into_iter().map(String::from).collect();
        } else if !columns.is_empty() {
            let (time, cage, row) = row(&columns, &fields).map_err(|fault| fault.at(line.number))?;
            let is_new = declared.is_none() && frames.back().is_none_or(|last| last.time != time);
            (frame, body) = (is_new.then(|| Poses { time, cage, bodies: Vec::new() }), Some(row));
        }
        if let Some(frame) = frame {
            if count > wanted && wanted >= 0 {
                break;
            }
            frames.drain(..usize::from(frames.len() as u64 >= wanted.min(-1).unsigned_abs()));
            frames.push_back(frame);
            count += 1;
        }
        frames.back_mut().into_iter().zip(body).for_each(|(frame, body)| frame.bodies.push(body));
    }
    check_whole(frames.back(), declared)?;
    frames.pop_front().filter(|_| (-count..count).contains(&wanted)).ok_or_else(|| match count {
        0 => Fault::new("it holds no rigid bodies; give a .csv or .xyz file that a run of them has written"),
        _ => Fault::new(format!("it holds {count} frames, and none is «frame={wanted}»; they count from 0")),
    })
}

fn check_whole(frame: Option<&Poses>, declared: Option<u64>) -> Parsed<()> {
    match declared.zip(frame.map(|frame| frame.bodies.len() as u64)) {
        Some((declared, found)) if declared != found => {
            Err(Fault::new(format!("a frame declares {declared} bodies and has {found}; choose an earlier «frame»")))
        }
        _ => Ok(()),
    }
}

fn xyz_columns(properties: &str) -> Vec<String> {
    let titles = |property: &[&str]| match PROPERTIES
        .iter()
        .find(|known| known.0.eq_ignore_ascii_case(&property.join(":")))
    {
        Some((_, columns)) => columns.split(' ').map(String::from).collect(),
        None => vec![String::new(); property.last().and_then(|width| width.parse::<u8>().ok()).map_or(0, usize::from)],
    };
    properties.split(':').collect::<Vec<_>>().chunks(3).flat_map(titles).collect()
}

fn xyz_cage(comment: &str) -> Parsed<Option<[f64; 3]>> {
    let Some(lattice) = comment.split_once("lattice=\"").and_then(|(_, rest)| rest.split('"').next()) else {
        return Ok(None);
    };
    match fields(lattice).into_iter().map(number).collect::<Parsed<Vec<_>>>()?[..] {
        [x, 0.0, 0.0, 0.0, y, 0.0, 0.0, 0.0, z] => Ok(Some([x, y, z])),
        _ => Err(Fault::triclinic()),
    }
}

/// A body, after the time and the cage that its row gives.
fn row(columns: &[String], fields: &[&str]) -> Parsed<(f64, Option<[f64; 3]>, BodyRow)> {
    if fields.len() != columns.len() {
        let (found, wanted) = (fields.len(), columns.len());
        return Err(Fault::new(format!("the row has {found} fields, and there are {wanted} columns; correct it")));
    }
    let has = |name: &str| columns.iter().any(|column| column == name);
    let text = |name: &str| {
        let place = columns.iter().position(|column| column == name);
        place
            .map(|place| fields[place])
            .ok_or_else(|| Fault::new(format!("rigid bodies need a column `{name}`; add it")))
    };
    let value = |name: &str| match number(text(name)?)? {
        value if value.is_finite() => Ok(value),
        _ => Err(Fault::new(format!("{name} is {}; it must be finite", quote(text(name)?)))),
    };
    let vector =
        |of: &str| Ok::<_, Fault>([value(&format!("{of}x"))?, value(&format!("{of}y"))?, value(&format!("{of}z"))?]);
    let [qx, qy, qz] = vector("q")?;
    let body = BodyRow {
        id: integer(text("id")?)?,
        name: text("kind")?.to_owned(),
        position: vector("")?,
        orientation: [qx, qy, qz, value("qw")?],
        velocity: vector("v")?,
        spin: vector("w")?,
        mass: value("mass")?,
        shape: if has("shape") { Some((text("shape")?.to_lowercase(), vector("s")?)) } else { None },
    };
    Ok((if has("time") { value("time")? } else { 0.0 }, has("lx").then(|| vector("l")).transpose()?, body))
}

#[cfg(test)]
mod tests {
    use super::*;
    use rand_xoshiro::rand_core::{Rng, SeedableRng};

    #[test]
    fn every_frame_comes_back_with_its_bits_and_a_file_cut_within_a_row_is_refused() {
        let mut random = rand_xoshiro::Xoshiro256PlusPlus::seed_from_u64(5);
        let mut draw = || (random.next_u64() as i64) as f64 * 1e-18;
        let mut body = |id| {
            let [position, velocity, spin] = [(); 3].map(|()| [(); 3].map(|()| draw()));
            let (name, shape) = (format!("kind_{id}"), Some(("box".into(), [1.0, 2.0, 0.5])));
            BodyRow { id, name, position, orientation: [(); 4].map(|()| draw()), velocity, spin, mass: 2.5, shape }
        };
        let mut frame = |time: u32| Poses {
            time: time.into(),
            cage: Some([9.0, 8.0, 7.0]),
            bodies: (time..5).map(&mut body).collect(),
        };
        let frames = [frame(0), frame(1), frame(2)];
        for format in [Format::Csv, Format::Xyz] {
            let text = frames.iter().fold(header(format).to_owned(), |text, frame| text + &frame.text(format));
            for text in [text.clone(), format!("\u{feff}A title\n\n{}", text.replace('\n', "\r\n").replace(',', ";"))] {
                let read =
                    |wanted| pick(&Source::Memory(text.as_bytes().into()), wanted).ok().map(|it| (it.cage, it.bodies));
                for (wanted, frame) in (-3..3).zip(frames.iter().cycle()) {
                    assert!(
                        read(wanted).is_some_and(|it| it.0 == frame.cage && it.1 == frame.bodies),
                        "{format} {wanted}"
                    );
                }
                assert!(read(3).is_none() && read(-4).is_none());
            }
            assert!((15..100).all(|cut| read_bytes(&text.as_bytes()[..text.len() - cut]).is_err()));
        }
    }
}
