//! CSV: a header names the columns, and comments hold the box, boundary and time.
//!
//! A trajectory is one long table, whose column `frame` tells its frames apart.

use std::io::{self, Write};

use super::Frame;
use super::fault::{Fault, Parsed, quote};
use super::species::Labels;
use super::text::{Column, Fields, Line, Lines, MAX_TITLE, Settings, Table, is_filler, number, write_rows};

/// In order of preference. A space stands for any run of blanks.
const SEPARATORS: [u8; 5] = *b"\t;,| ";
const HEADER: &str = "a header that names the columns, such as x,y,z,vx,vy,vz,radius,mass,id";

/// The fields of a line, trimmed and without their quotes.
fn split(text: &str, separator: u8) -> Fields<'_> {
    let mut fields = Fields::new();
    let (mut start, mut quoted) = (0, false);
    for at in memchr::memchr2_iter(separator, b'"', text.as_bytes()).chain([text.len()]) {
        if text.as_bytes().get(at) == Some(&b'"') {
            quoted = !quoted;
        } else if !quoted || at == text.len() {
            let field = text[start..at].trim();
            if !field.is_empty() || separator != b' ' {
                fields.push(field.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')).map_or(field, str::trim));
            }
            start = at + 1;
        }
    }
    fields
}

/// A column's name in lower case without punctuation, and its unit: `Pos_X (mm)` gives `posx` and `mm`.
fn name_and_unit(title: &str) -> (String, &str) {
    let (name, unit) = match title.split_once(['(', '[']) {
        Some((name, unit)) if !unit.starts_with(['0', '1', '2']) => (name, unit.trim_end_matches([')', ']']).trim()),
        _ => (title, ""),
    };
    (name.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect(), unit)
}

fn meaning(name: &str) -> Column {
    let component = |stems: &[&str]| {
        let is_stem = |stem: Option<&str>| stem.is_some_and(|stem| stems.contains(&stem));
        [('x', '0'), ('y', '1'), ('z', '2')].iter().position(|&(letter, digit)| {
            is_stem(name.strip_suffix(letter))
                || is_stem(name.strip_prefix(letter))
                || (name.len() > 3 && is_stem(name.strip_suffix(digit)))
        })
    };
    match name {
        "radius" | "radii" | "rad" | "r" => Column::Radius,
        "diameter" | "diam" | "d" => Column::Diameter,
        "mass" | "masses" | "m" => Column::Mass,
        "id" | "particleid" | "particleidentifier" => Column::Id,
        "species" | "type" | "particletype" => Column::Species,
        _ => (component(&["", "r", "pos", "position", "points", "coord", "center", "centre"]).map(Column::Position))
            .or_else(|| component(&["v", "vel", "velo", "velocity"]).map(Column::Velocity))
            .or_else(|| component(&["image"]).map(Column::Image))
            .unwrap_or(Column::Unknown),
    }
}

/// The separator under which a line is a header, if it is one.
pub(super) fn header_separator(text: &str) -> Option<u8> {
    SEPARATORS.into_iter().find(|&separator| {
        let columns: Vec<Column> =
            split(text, separator).iter().map(|title| meaning(&name_and_unit(title).0)).collect();
        columns.contains(&Column::Position(0)) && columns.contains(&Column::Position(1))
    })
}

struct Header {
    separator: u8,
    columns: Vec<(Column, String)>,
    /// Where a trajectory has its frame number and time.
    frame: Option<usize>,
    time: Option<usize>,
}

impl Header {
    fn parse(text: &str, separator: u8) -> Parsed<Header> {
        let mut titles = split(text, separator);
        while titles.last() == Some(&"") {
            titles.pop();
        }
        let names: Vec<String> = titles.iter().map(|title| name_and_unit(title).0).collect();
        let find = |wanted: &str| names.iter().position(|name| name == wanted);
        let mut columns: Vec<_> = names.iter().zip(titles).map(|(name, title)| (meaning(name), title.into())).collect();
        if let (Some(red), Some(_), Some(_)) = (find("r"), find("g"), find("b")) {
            columns[red].0 = Column::Unknown;
        }
        let frame = find("frame");
        let time = frame.and(find("time"));
        frame.into_iter().chain(time).for_each(|index| columns[index].0 = Column::Skipped);
        check_unambiguous(&columns)?;
        Ok(Header { separator, columns, frame, time })
    }
}

fn check_unambiguous(columns: &[(Column, String)]) -> Parsed<()> {
    let known: Vec<_> =
        columns.iter().filter(|(column, _)| !matches!(column, Column::Unknown | Column::Skipped)).collect();
    let is_length = |column| matches!(column, Column::Position(_) | Column::Radius | Column::Diameter);
    for (index, (column, title)) in known.iter().enumerate() {
        for (earlier, earlier_title) in &known[..index] {
            let both = || format!("the columns {} and {}", quote(earlier_title), quote(title));
            if column == earlier {
                return Err(Fault::new(format!("{} mean the same, which is ambiguous; rename one", both())));
            }
            let units = [name_and_unit(title).1, name_and_unit(earlier_title).1];
            if is_length(*column) && is_length(*earlier) && units[0] != units[1] && !units.contains(&"") {
                return Err(Fault::new(format!("{} have different units; give all lengths in one", both())));
            }
        }
    }
    Ok(())
}

pub(super) struct Reader {
    lines: Lines,
    settings: Settings,
    header: Header,
    finished: bool,
}

impl Reader {
    /// Reads up to the first row. The header is the last line above it that names x and y, so that a
    /// title is passed over. Failing that it is such a comment, as NumPy writes it.
    pub fn open(mut lines: Lines) -> Parsed<Reader> {
        let mut settings = Settings::default();
        let mut header: Option<(String, u8, u32)> = None;
        let (mut no_header, mut header_is_plain, mut titles) = (None, false, 0);
        while let Some(line) = lines.raw()? {
            let text = line.text.trim_start_matches(['#', '%', '/', ' ']);
            if is_filler(line.text) {
                read_comment(&mut settings, line)?;
            } else if starts_the_rows(line.text, header.as_ref().map(|header| header.1)) {
                lines.put_back();
                break;
            } else {
                no_header.get_or_insert_with(|| line.expected(HEADER));
                titles += 1;
                if titles > MAX_TITLE {
                    return Err(no_header.unwrap_or_else(|| line.expected(HEADER)));
                }
            }
            let may_be_header = !(is_filler(line.text) && header_is_plain);
            if let Some(separator) = header_separator(text).filter(|_| may_be_header) {
                header_is_plain = !is_filler(line.text);
                header = Some((text.to_owned(), separator, line.number));
            } else if let Some((_, separator, _)) = header.as_ref().filter(|_| !is_filler(line.text)) {
                check_not_a_row(line, *separator)?;
            }
        }
        let Some((text, separator, line)) = header else {
            return Err(no_header.unwrap_or_else(|| Fault::new(format!("the file lacks {HEADER}"))));
        };
        let header = Header::parse(&text, separator).map_err(|fault| fault.at(line))?;
        Table::new(header.columns.clone()).map_err(|fault| fault.at(line))?;
        Ok(Reader { lines, settings, header, finished: false })
    }

    pub fn next(&mut self) -> Parsed<Option<Frame>> {
        if std::mem::replace(&mut self.finished, true) {
            return Ok(None);
        }
        let mut table = Table::new(self.header.columns.clone())?;
        let (mut label, mut time) = (None, None);
        while let Some(line) = self.lines.raw()? {
            if is_filler(line.text) {
                read_comment(&mut self.settings, line)?;
                continue;
            }
            let fields = split(line.text, self.header.separator);
            let field = |index: Option<usize>| fields.get(index?).copied();
            if let Some(this) = field(self.header.frame)
                && *label.get_or_insert_with(|| this.to_owned()) != this
            {
                drop(fields);
                self.lines.put_back();
                self.finished = false;
                break;
            }
            time = time.or_else(|| number(field(self.header.time)?).ok());
            table.push(&fields, line.number)?;
        }
        let mut frame = Frame { time, ..table.finish()? };
        self.settings.apply(&mut frame)?;
        Ok(Some(frame))
    }
}

fn read_comment(settings: &mut Settings, line: Line) -> Parsed<()> {
    settings.read(line.text).map_err(|fault| fault.at(line.number))
}

/// Whether a line below a header has a number in it. A row of units has none.
fn starts_the_rows(text: &str, separator: Option<u8>) -> bool {
    separator.is_some_and(|separator| split(text, separator).iter().any(|field| number(field).is_ok()))
}

/// A line with digits but no number is a damaged row, which must not be passed over like a row of units.
fn check_not_a_row(line: Line, separator: u8) -> Parsed<()> {
    let damaged = |field: &&str| field.starts_with(|c: char| c.is_numeric() || c == '-' && field.len() > 1);
    if split(line.text, separator).iter().any(|field| damaged(field) || field.parse::<f64>().is_ok()) {
        return Err(line.expected("a row of finite numbers, separated like the header"));
    }
    Ok(())
}

/// Writes a state, or with `index` that frame of a trajectory.
pub(super) fn write(out: &mut dyn Write, frame: &Frame, index: Option<u64>) -> io::Result<()> {
    let dim = frame.dim;
    let labels = Labels::words(frame);
    let needs_images = index.is_some() || frame.part.is_some_and(|part| part.has_images);
    let images = frame.images.as_ref().filter(|images| needs_images || images.iter().any(|image| *image != [0; 3]));
    if index.unwrap_or(0) == 0 && frame.is_first_part() {
        let comments = Settings::describe(frame);
        for comment in comments[..if index.is_some() { 2 } else { 3 }].iter().flatten() {
            writeln!(out, "# {comment}")?;
        }
        let groups: [(bool, &[&str]); 8] = [
            (index.is_some(), &["frame", "time"]),
            (true, &["x", "y", "z"][..dim]),
            (frame.velocities.is_some(), &["vx", "vy", "vz"][..dim]),
            (frame.radii.is_some(), &["radius"]),
            (frame.masses.is_some(), &["mass"]),
            (true, &["id"]),
            (frame.species.is_some(), &["species"]),
            (images.is_some(), &["image_x", "image_y", "image_z"][..dim]),
        ];
        let titles: Vec<&str> = groups.iter().filter(|group| group.0).flat_map(|group| group.1).copied().collect();
        writeln!(out, "{}", titles.join(","))?;
    }
    write_rows(out, frame.count(), b',', |ball, row| {
        if let Some(index) = index {
            row.integers(&[index]).numbers(&[frame.time.unwrap_or(index as f64)]);
        }
        row.numbers(&frame.positions[ball][..dim]).motion_and_size(frame, ball, dim).integers(&[frame.id(ball)]);
        if frame.species.is_some() {
            row.text(labels.of(ball));
        }
        if let Some(images) = images {
            row.integers(&images[ball][..dim]);
        }
    })
}
