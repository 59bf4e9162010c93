//! STL, as text and binary. The normals are ignored: many programs write none, or wrong ones.

use std::io::{BufReader, ErrorKind, Read};

use super::{Shapes, check_size, in_range, point, polygon};
use crate::formats::fault::{Fault, Parsed};
use crate::formats::source::head;
use crate::formats::text::{Lines, words};

const TITLE: usize = 80;
const RECORD: usize = 50;

/// A binary file's title often begins with `solid` too, so the test is for control bytes in and after the count, whose
/// last byte is 0 or 1 in any file that we can hold.
pub(super) fn is_binary(head: &[u8]) -> bool {
    let is_utf16 = matches!(head, [0xff, 0xfe, ..] | [0xfe, 0xff, ..]);
    !is_utf16 && head.len() >= TITLE + 4 && head[TITLE..].iter().any(|&byte| byte <= 1)
}

pub(super) fn read_binary(input: Box<dyn Read>, notes: &mut Vec<String>) -> Parsed<Shapes> {
    let mut input = BufReader::new(input);
    let mut header = [0; TITLE + 4];
    input.read_exact(&mut header)?;
    let [.., a, b, c, d] = header;
    let count = u32::from_le_bytes([a, b, c, d]) as usize;
    check_size(0, count).map_err(|fault| fault.within(&format!("as binary STL, the file claims {count} triangles")))?;
    let mut triangles = Vec::new();
    let mut record = [0; RECORD];
    for found in 0..count {
        input.read_exact(&mut record).map_err(|error| match error.kind() {
            ErrorKind::UnexpectedEof => Fault::new(format!(
                "as binary STL, the file ends after {found} of {count} triangles; it is cut short, or is no mesh"
            )),
            _ => error.into(),
        })?;
        let numbers = record.as_chunks().0;
        let corner = |n: usize| in_range([0, 1, 2].map(|d| f32::from_le_bytes(numbers[3 * n + d]).into()));
        let corner = |n| corner(n).map_err(|fault| fault.within(&format!("triangle {found}, counted from 0")));
        triangles.push([corner(1)?, corner(2)?, corner(3)?]);
    }
    // Some programs pad the file. Anything else that could hold a triangle means that the count is wrong.
    let rest = head(input, 1 << 16)?;
    if rest.len() >= RECORD && rest.iter().any(|byte| !b"\0\x1a \r\n".contains(byte)) {
        return Err(Fault::new(format!(
            "as binary STL, the file goes on after its {count} triangles; export it again"
        )));
    }
    if !rest.is_empty() {
        notes.push("skipped some bytes after the last triangle".into());
    }
    Ok(Shapes { triangles, ..Shapes::default() })
}

/// Reads from the first facet on, through any number of solids.
pub(super) fn read_text(lines: &mut Lines, notes: &mut Vec<String>) -> Parsed<Shapes> {
    let (mut triangles, mut outline) = (Vec::new(), Vec::new());
    let (mut in_facet, mut ended, mut last) = (false, false, 0);
    while let Some(line) = lines.content()? {
        last = line.number;
        let fields = words(line.text);
        let keyword = fields.first().map(|word| word.to_ascii_lowercase()).unwrap_or_default();
        match (in_facet, keyword.as_str()) {
            (false, "facet") => (in_facet, ended) = (true, false),
            (false, "solid" | "color") => ended = false,
            (false, "endsolid" | "end") => ended = true,
            (false, other) if ended && !matches!(other, "vertex" | "outer" | "endloop" | "endfacet") => {}
            (false, _) => return Err(line.expected("`facet` or `endsolid`")),
            (true, "outer" | "endloop") => {}
            (true, "vertex") => outline.push(point(&fields[1..]).map_err(|fault| fault.at(last))?),
            (true, "endfacet") if outline.len() >= 3 => {
                polygon::cut(&mut outline, &mut triangles).map_err(|fault| fault.at(last))?;
                outline.clear();
                in_facet = false;
            }
            (true, _) => return Err(line.expected(if outline.len() < 3 { "`vertex x y z`" } else { "`endfacet`" })),
        }
        check_size(0, triangles.len() + outline.len().saturating_sub(2)).map_err(|fault| fault.at(last))?;
    }
    if in_facet {
        return Err(Fault::new("the file ends inside a facet; it is cut short").at(last));
    }
    if !ended {
        notes.push("the file ends without `endsolid`, so it may be cut short".into());
    }
    Ok(Shapes { triangles, ..Shapes::default() })
}
