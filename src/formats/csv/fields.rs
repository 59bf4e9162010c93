//! The cells of a line.

use crate::formats::text::{Fields, number};

/// In order of preference. A space stands for any run of blanks.
pub const SEPARATORS: [u8; 5] = *b"\t;,| ";

/// The fields of a line, trimmed and without their quotes.
pub fn split(text: &str, separator: u8) -> Fields<'_> {
    let mut fields = Fields::new();
    let (mut start, mut quoted) = (0, false);
    let twin = if separator == b' ' { b'\t' } else { separator };
    for at in memchr::memchr3_iter(separator, twin, b'"', text.as_bytes()).chain([text.len()]) {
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

/// The same, less the empty fields at the end that spreadsheets leave.
pub fn filled(text: &str, separator: u8) -> Fields<'_> {
    let mut fields = split(text, separator);
    while fields.last() == Some(&"") {
        fields.pop();
    }
    fields
}

/// How many fields are numbers, finite or not.
pub fn numbers(fields: &[&str]) -> usize {
    fields.iter().filter(|field| number(field).is_ok() || field.parse::<f64>().is_ok()).count()
}

/// The separator under which a line has most numbers.
pub fn best_separator(text: &str) -> u8 {
    let best = SEPARATORS.into_iter().rev().max_by_key(|&separator| numbers(&split(text, separator)));
    // Columns that are lined up with tabs may have several between them.
    best.filter(|&separator| separator != b'\t' || filled(text, b'\t').iter().all(|field| !field.is_empty()))
        .unwrap_or(b' ')
}
