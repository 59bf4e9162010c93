//! Extended XYZ: the count, a line of `key=value` pairs, then the columns that `Properties` lists.
//! Plain XYZ has a free comment instead, and the columns `species x y z`.

mod columns;
pub(super) mod elements;

use std::io::{self, Write};

use self::columns::Columns;
use super::fault::{Fault, Parsed, quote};
use super::species::Labels;
use super::text::{Digits, Fields, Lines, is_filler, joined, number, words, write_rows};
use super::{Frame, Want};

const PLAIN: &str = "species:S:1:pos:R:3";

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
    let mut columns = Columns::parse(properties.unwrap_or(PLAIN)).map_err(|fault| fault.at(line))?;
    // ASE ends the comment with pbc, and gives every real number eight decimals.
    if properties.is_some()
        && pairs.0.last().is_some_and(|(key, _)| key.eq_ignore_ascii_case("pbc"))
        && count > 0
        && let Some(row) = lines.content()?
    {
        columns.by_ase = columns.have_eight_decimals(&words(row.text));
        lines.put_back();
    }
    let mut table = columns.table().map_err(|fault| fault.at(line))?;
    table.read.open_ended = properties.is_none();
    lines.rows(count, |line| table.push(&words(line.text), line.number))?;

    let mut frame = columns.finish(table).map_err(|fault| fault.at(line))?;
    frame.time = pairs.get("Time").and_then(|time| number(time).ok());
    read_cell(&pairs, &mut frame).map_err(|fault| fault.at(line))?;
    read_bare_box(&comment, &mut frame);
    match pairs.get("dim") {
        Some("2") => frame.flatten()?,
        Some("3") => {}
        _ if frame.of_bodies.is_some() => {}
        _ => frame.flatten_if_thin()?,
    }
    Ok(Some(frame))
}

fn read_cell(pairs: &Pairs, frame: &mut Frame) -> Parsed<()> {
    let Some(lattice) = pairs.list("Lattice") else { return Ok(()) };
    let mut digits = Digits::default();
    let edges: [f64; 9] = match digits.read_all(&lattice)?[..] {
        [x, y, z] => [x, 0.0, 0.0, 0.0, y, 0.0, 0.0, 0.0, z],
        ref edges => edges.try_into().map_err(|_| Fault::new("Lattice must hold nine numbers, in quotes"))?,
    };
    if edges == [0.0; 9] {
        return Ok(());
    }
    let origin = pairs.list("Origin").map_or(Ok(vec![0.0; 3]), |origin| digits.read_all(&origin))?;
    let origin = origin.try_into().map_err(|_| Fault::new("Origin must hold three numbers, in quotes"))?;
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
    frame.set_cell(origin, &edges)
}

/// Many codes put the box's sides, and nothing else, in the comment of a plain file.
fn read_bare_box(comment: &str, frame: &mut Frame) {
    let mut digits = Digits::default();
    let Ok(Ok(lengths)) = digits.read_all(&words(comment)).map(<[f64; 3]>::try_from) else { return };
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
            row.numbers(&velocity.map(|component| if mass.is_finite() { component * mass } else { 0.0 }));
        }
        if let Some(radii) = &frame.radii {
            row.numbers(&[radii[ball]]);
        }
        row.integers(&[frame.id(ball)]);
        if let Some(images) = &frame.images {
            row.integers(&images[ball]);
        }
        if let Some(spins) = &frame.spins {
            row.numbers(&spins[ball]);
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
        (frame.spins.is_some(), ":angular_velocity:R:3"),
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
