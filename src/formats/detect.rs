//! Tells a format from the start of a file. The file's name only settles what the content leaves open.

use super::fault::{Fault, Parsed};
use super::lammps::{data, dump};
use super::source::{Source, head};
use super::text::{as_count, is_filler, number, words};
use super::{Format, algs4, csv, gsd, xyzd};

const HEAD_BYTES: u64 = 1 << 16;
const HEAD_LINES: usize = 200;

pub(super) fn detect(source: &Source, named: Option<Format>) -> Parsed<Format> {
    if xyzd::is_plausible(&head(source.stream()?, HEAD_BYTES)?) {
        return Ok(Format::Xyzd);
    }
    let head = head(source.text()?, HEAD_BYTES)?;
    if head.starts_with(&gsd::MAGIC) {
        return Ok(Format::Gsd);
    }
    let text = String::from_utf8_lossy(&head).replace('\u{a0}', " ");
    if text.starts_with("# vtk DataFile") || text.contains("<VTKFile") {
        return Ok(Format::Vtk);
    }
    if named == Some(Format::Xyzd) && text.contains(|c: char| c.is_control() && !c.is_whitespace()) {
        return Ok(Format::Xyzd);
    }
    if text.trim().is_empty() {
        return Err(Fault::new("the file is empty"));
    }
    if text.contains('\0') {
        let message =
            "the file holds binary data (NUL bytes) but is neither GSD nor xyzd; save the state as text or GSD";
        return named.filter(|&format| format == Format::Gsd).ok_or_else(|| Fault::new(message));
    }
    // So many files are called .txt that the name alone says nothing.
    let fallback = named.filter(|&format| !matches!(format, Format::Algs4 | Format::Xyzd));
    of_text(&text, named).or(fallback).ok_or_else(|| {
        Fault::new(format!(
            "the content is in no known format; if it is a state file, name its format with «format» ({}). \
             A table needs a header such as x,y,z,radius, or «columns»",
            Format::names()
        ))
    })
}

fn of_text(text: &str, named: Option<Format>) -> Option<Format> {
    let lines: Vec<&str> = text.split(['\n', '\r']).filter(|line| !line.trim().is_empty()).take(HEAD_LINES).collect();
    let lower = text.to_ascii_lowercase();
    if lower.contains("<dynamoconfig") {
        return Some(Format::Dynamo);
    }
    if lines.iter().any(|line| data::is_atom_count(line)) && (lower.contains("xlo") || lower.contains("avec")) {
        return Some(Format::LammpsData);
    }
    let is_header = |line: &str| csv::header_separator(line).is_some();
    let count = lines.iter().position(|line| as_count(line).is_some());
    let above_count = &lines[..count.unwrap_or(lines.len())];
    if above_count.iter().any(|line| dump::item(line).is_some_and(|title| !title.is_empty())) && lower.contains("atoms")
    {
        return Some(Format::LammpsDump);
    }
    // In a list of sizes a whole number is no count.
    let is_list = |count: usize| {
        let below: Vec<_> = lines[count..].iter().filter(|line| !is_filler(line)).map(|line| words(line)).collect();
        below.iter().all(|fields| matches!(fields[..], [only] if number(only).is_ok()))
            && (below.len() > 2 || lines[..count].iter().any(|line| csv::names_sizes(line)))
    };
    match count {
        Some(count) if is_list(count) || is_table(&lines, count) => Some(Format::Csv),
        Some(count) if !(named == Some(Format::Csv) && lines.iter().any(|line| is_header(line))) => {
            Some(of_counted(&lines[count + 1..], named))
        }
        _ if lines.iter().any(|line| is_header(line)) => Some(Format::Csv),
        // Rows with no count above them may be a damaged file of the format that its name gives.
        _ if named
            .is_some_and(|named| !matches!(named, Format::Algs4 | Format::Xyz | Format::Xyzd | Format::LammpsData)) =>
        {
            named
        }
        _ => lines
            .iter()
            .any(|line| !is_filler(line) && csv::is_row(line, None) || csv::names_sizes(line))
            .then_some(Format::Csv),
    }
}

/// Whether a lone number is a table's last row, cut short, or the count of a list whose rows begin with x.
fn is_table(lines: &[&str], count: usize) -> bool {
    let (above, below) = (&lines[..count], &lines[count + 1..]);
    let begins_with_x = |line: &&str| match words(line)[..] {
        [x, _, _, _] => number(x).is_ok_and(|x| x.fract() != 0.0),
        _ => false,
    };
    above.array_windows().any(|[header, row]| csv::header_separator(header).is_some() && csv::is_row(row, None))
        || (below.get(1).is_some_and(begins_with_x) && !below[0].to_lowercase().contains("properties"))
}

/// Tells apart the three formats that open with a count, by the two lines after it.
fn of_counted(lines: &[&str], named: Option<Format>) -> Format {
    let mut content = lines.iter().filter(|line| !is_filler(line)).map(|line| words(line));
    let (first, second) = (content.next().unwrap_or_default(), content.next().unwrap_or_default());
    let numbers = first.iter().filter(|field| number(field).is_ok()).count();
    let is_box = numbers == first.len() && matches!(numbers, 2 | 3 | 9);
    let has_letter = second.first().is_some_and(|name| matches!(name.as_bytes(), [b'a'..=b'z']));
    let has_name = second.first().is_some_and(|name| number(name).is_err());
    if lines.first().is_some_and(|line| line.contains('=')) && named != Some(Format::Sph) {
        Format::Xyz
    } else if is_box && second.len() >= 5 && (has_letter || (has_name && named != Some(Format::Xyz))) {
        Format::Sph
    } else if algs4::is_row_width(first.len())
        && numbers == first.len()
        && (second.is_empty() || second.len() == numbers)
    {
        if second.is_empty() && named == Some(Format::Sph) { Format::Sph } else { Format::Algs4 }
    } else {
        match named {
            Some(Format::Sph) if second.len() != 4 || has_letter => Format::Sph,
            Some(Format::Algs4) if first.is_empty() || numbers > 4 => Format::Algs4,
            _ if is_box && second.is_empty() => Format::Sph,
            _ => Format::Xyz,
        }
    }
}
