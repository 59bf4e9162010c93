//! Extended XYZ: the count, a line of `key=value` pairs, then the columns that `Properties` lists.
//! Plain XYZ has a free comment instead, and the columns `species x y z`.

use std::io::{self, Write};

use super::fault::{Fault, Parsed, quote};
use super::geometry::sides_of_cell;
use super::species::Labels;
use super::text::{Column, Digits, Fields, Lines, Table, integer, is_filler, joined, number, words, write_rows};
use super::{Frame, Want};

const PLAIN: &str = "species:S:1:pos:R:3";
/// The most columns that `Properties` may declare.
const MAX_COLUMNS: usize = 10_000;

/// The `key=value` pairs of a comment line.
struct Pairs<'a>(Vec<(&'a str, &'a str)>);

impl<'a> Pairs<'a> {
    fn parse(mut rest: &'a str) -> Pairs<'a> {
        let mut pairs = Vec::new();
        while let Some((before, after)) = rest.split_once('=') {
            let key = before.trim_end().rsplit(is_gap).next().unwrap_or_default().trim_matches(['"', '#']);
            let value;
            (value, rest) = split_value(after.trim_start());
            pairs.push((key, value));
        }
        Pairs(pairs)
    }

    fn get(&self, wanted: &str) -> Option<&'a str> {
        self.0.iter().find(|(key, _)| key.eq_ignore_ascii_case(wanted)).map(|&(_, value)| value)
    }

    /// The entries of an array, written `"1 2 3"` or `[1, 2, 3]`.
    fn list(&self, key: &str) -> Option<Fields<'a>> {
        let value = self.get(key)?;
        let entries = value.split(|c| is_gap(c) || "[],".contains(c)).filter(|entry| !entry.is_empty());
        Some(if value.starts_with('[') { entries.collect() } else { words(value) })
    }
}

fn is_gap(c: char) -> bool {
    c.is_whitespace() || c == ';'
}

/// The value at the start of `text`, without quotes, and what follows it.
fn split_value(text: &str) -> (&str, &str) {
    let close = match text.chars().next() {
        Some(quote @ ('"' | '\'')) => quote,
        Some('{') => '}',
        Some('[') => {
            let mut depth = 0;
            let end = text.find(|c| {
                depth += i32::from(c == '[') - i32::from(c == ']');
                depth == 0
            });
            return text.split_at(end.unwrap_or(text.len()));
        }
        _ => return text.split_once(is_gap).unwrap_or((text, "")),
    };
    let mut escaped = false;
    let closes = |c| {
        let closes = c == close && !escaped;
        escaped = c == '\\' && !escaped;
        closes
    };
    text[1..].split_once(closes).unwrap_or((&text[1..], ""))
}

/// The table that `Properties` describes, and whether its velocity columns are really momenta.
fn table(properties: &str) -> Parsed<(Table, bool)> {
    let lower = properties.to_ascii_lowercase();
    let parts: Vec<&str> = lower.split(':').collect();
    let (triples, []) = parts.as_chunks::<3>() else {
        return Err(Fault::new(format!("Properties must be name:type:count triples, not {}", quote(properties))));
    };
    let has = |names: &[&str]| triples.iter().any(|[name, ..]| names.contains(name));
    let velocity_names = ["velo", "vel", "velocity", "velocities", "v"];
    let (has_velocities, has_names) = (has(&velocity_names), has(&["species_name"]));
    let mut columns = Vec::new();
    for &[name, _, width] in triples {
        let width: usize = integer(width)?;
        if width > MAX_COLUMNS - columns.len() || name.len() > 256 {
            return Err(Fault::new(format!("Properties may declare {MAX_COLUMNS} columns, with names of 256 bytes")));
        }
        if matches!(name, "aspherical_shape" | "asphericalshape") {
            return Err(Fault::unmodelled(format!("ellipsoids (column `{name}`)"), "give each ball a radius instead"));
        }
        let meaning = |axis| match (name, width) {
            ("pos" | "position" | "positions", 2 | 3) => Column::Position(axis),
            (_, 2 | 3) if velocity_names.contains(&name) => Column::Velocity(axis),
            ("momenta", 3) if has_velocities => Column::Skipped,
            ("momenta", 3) => Column::Velocity(axis),
            ("image" | "map_shift", 3) => Column::Image(axis),
            ("radius" | "radii", 1) => Column::Radius,
            ("diameter", 1) => Column::Diameter,
            ("mass" | "masses", 1) => Column::Mass,
            ("id", 1) => Column::Id,
            ("species", 1) if has_names => Column::Skipped,
            ("species" | "species_name" | "type" | "element" | "z", 1) => Column::Species,
            _ => Column::Unknown,
        };
        columns.extend((0..width).map(|axis| (meaning(axis), name)));
    }
    Ok((Table::new(columns)?, has(&["momenta"]) && !has_velocities))
}

/// The comment line, which may be blank, or may have blank rows above it.
fn comment(lines: &mut Lines) -> Parsed<(String, u32)> {
    let Some(first) = lines.raw()? else { return Err(Fault::cut_short("the file ends before the comment line")) };
    let mut comment = (first.text.to_owned(), first.number);
    if is_filler(&comment.0)
        && !comment.0.contains('=')
        && let Some(next) = lines.content()?
    {
        let fields = words(next.text);
        let is_row = fields.get(1..4).is_some_and(|position| position.iter().any(|x| number(x).is_ok()));
        if next.text.contains('=') || (!is_row && fields.len() > 1) {
            comment = (next.text.to_owned(), next.number);
        } else {
            drop(fields);
            lines.put_back();
        }
    }
    Ok(comment)
}

pub(super) fn read(lines: &mut Lines, want: Want) -> Parsed<Option<Frame>> {
    let Some(count) = lines.count()? else { return Ok(None) };
    let (comment, line) = comment(lines)?;
    if want == Want::Skip {
        return lines.skip_rows(count);
    }
    let pairs = Pairs::parse(&comment);
    let properties = pairs.get("Properties");
    let (mut table, has_momenta) = table(properties.unwrap_or(PLAIN)).map_err(|fault| fault.at(line))?;
    if properties.is_none() {
        table = table.open_ended();
    }
    lines.rows(count, |line| table.push_line(line))?;

    let mut frame = table.finish()?;
    frame.drop_placeholder_species("X");
    frame.time = pairs.get("Time").and_then(|time| number(time).ok());
    if has_momenta {
        divide_momenta_by_masses(&mut frame);
    }
    read_cell(&pairs, &mut frame).map_err(|fault| fault.at(line))?;
    read_bare_box(&comment, &mut frame);
    match pairs.get("dim") {
        Some("2") => frame.flatten()?,
        Some("3") => {}
        _ => frame.flatten_if_thin()?,
    }
    Ok(Some(frame))
}

fn divide_momenta_by_masses(frame: &mut Frame) {
    let Some(masses) = &frame.masses else {
        return frame.notes.push("the file has momenta but no masses, so they are read as velocities".into());
    };
    for (momentum, &mass) in frame.velocities.iter_mut().flatten().zip(masses).filter(|(_, mass)| **mass > 0.0) {
        *momentum = momentum.map(|component| component / mass);
    }
}

fn read_cell(pairs: &Pairs, frame: &mut Frame) -> Parsed<()> {
    let Some(lattice) = pairs.list("Lattice") else { return Ok(()) };
    let mut digits = Digits::default();
    let lengths = match digits.read_all(&lattice)? {
        Some(edges) => sides_of_cell(&edges)?,
        None => digits.read_all(&lattice)?.ok_or_else(|| Fault::new("Lattice must hold nine numbers, in quotes"))?,
    };
    if lengths == [0.0; 3] {
        return Ok(());
    }
    let origin = pairs.list("Origin").map(|origin| digits.read_all(&origin)).transpose()?.flatten();
    frame.set_box(origin.unwrap_or_default(), lengths);
    frame.precision.length = digits.precision();

    let flag = |text: &&str| match text.to_ascii_lowercase().as_str() {
        "t" | "true" | "1" => Some(true),
        "f" | "false" | "0" => Some(false),
        _ => None,
    };
    let flags: Option<Vec<bool>> = pairs.list("pbc").map_or(Some(vec![true]), |flags| flags.iter().map(flag).collect());
    frame.periodic = Some(match flags.as_deref() {
        Some(&[all]) => [all; 3],
        Some(&[x, y, z]) => [x, y, z],
        _ => return Err(Fault::new("pbc must hold three flags, such as pbc=\"T T F\"")),
    });
    Ok(())
}

/// Many codes put the box's sides, and nothing else, in the comment of a plain file.
fn read_bare_box(comment: &str, frame: &mut Frame) {
    let mut digits = Digits::default();
    let Ok(Some(lengths)) = digits.read_all::<3>(&words(comment)) else { return };
    let holds_the_balls = |origin: &[f64; 3]| {
        (0..3).all(|axis| {
            let ((low, high), slack) = (frame.extent(axis), 0.1 * lengths[axis]);
            low >= origin[axis] - slack && high <= origin[axis] + lengths[axis] + slack
        })
    };
    let origin = [[0.0; 3], lengths.map(|side| -0.5 * side)].into_iter().find(holds_the_balls);
    match origin.filter(|_| lengths[0] > 0.0 && lengths[1] > 0.0) {
        Some(origin) => {
            frame.set_box(origin, lengths);
            frame.precision.length = digits.precision();
            frame.notes.push(format!("the comment line {} is read as the sides of the box", quote(comment)));
        }
        None => frame.notes.push(format!("the comment line {} is no box around these balls", quote(comment))),
    }
}

pub(super) fn write(out: &mut dyn Write, frame: &Frame) -> io::Result<()> {
    let (elements, names) = (Labels::elements(frame), Labels::words(frame));
    let (moves, has_masses) = (frame.velocities.is_some(), frame.masses.is_some());

    if frame.is_first_part() {
        write_head(out, frame, elements.renamed)?;
    }
    write_rows(out, frame.count(), b' ', |ball, row| {
        let (velocity, mass) = (frame.velocity(ball), frame.mass(ball));
        row.text(elements.of(ball)).numbers(&frame.positions[ball]);
        if moves {
            row.numbers(&velocity);
        }
        if has_masses {
            row.numbers(&[mass, mass]);
        }
        if moves && has_masses {
            row.numbers(&velocity.map(|component| component * mass));
        }
        if let Some(radii) = &frame.radii {
            row.numbers(&[radii[ball]]);
        }
        row.integers(&[frame.id(ball)]);
        if let Some(images) = &frame.images {
            row.integers(&images[ball]);
        }
        if elements.renamed {
            row.text(names.of(ball));
        }
    })
}

fn write_head(out: &mut dyn Write, frame: &Frame, renamed: bool) -> io::Result<()> {
    let (moves, has_masses) = (frame.velocities.is_some(), frame.masses.is_some());
    writeln!(out, "{}", frame.span().1)?;
    if let Some([x, y, z]) = frame.lengths {
        let z = if frame.dim == 2 { 2.0 * frame.half_depth() } else { z };
        write!(out, "Lattice=\"{}\" ", joined(&[x, 0.0, 0.0, 0.0, y, 0.0, 0.0, 0.0, z]))?;
    }
    // OVITO reads velo and mass, and ASE reads momenta and masses.
    let optional = [
        (moves, ":velo:R:3"),
        (has_masses, ":mass:R:1:masses:R:1"),
        (moves && has_masses, ":momenta:R:3"),
        (frame.radii.is_some(), ":radius:R:1"),
        (true, ":id:I:1"),
        (frame.images.is_some(), ":image:I:3"),
        (renamed, ":species_name:S:1"),
    ];
    write!(out, "Properties={PLAIN}{}", optional.map(|(present, text)| if present { text } else { "" }).concat())?;
    if let Some(periodic) = frame.periodic.filter(|_| frame.lengths.is_some()) {
        let flags = [0, 1, 2].map(|axis| if periodic[axis] && axis < frame.dim { "T" } else { "F" });
        write!(out, " pbc=\"{}\"", flags.join(" "))?;
    }
    if let Some(time) = frame.time {
        write!(out, " Time={}", joined(&[time]))?;
    }
    writeln!(out, " dim={}", frame.dim)
}
