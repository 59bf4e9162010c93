//! Text and numbers as a page shows them.

/// Makes any text safe inside an element or a quoted attribute.
pub(crate) fn escape(text: &str) -> String {
    let entities = [("&", "&amp;"), ("<", "&lt;"), (">", "&gt;"), ("\"", "&quot;"), ("'", "&#39;")];
    entities.iter().fold(text.to_owned(), |text, (special, entity)| text.replace(special, entity))
}

/// Four significant digits, or every digit of a count, and a dash for what is not a number.
pub(crate) fn number(value: f64) -> String {
    match value.abs() {
        size if !size.is_finite() => "–".to_owned(),
        0.0 => "0".to_owned(),
        size if (1e3..1e15).contains(&size) => with_commas(value),
        size if (1e-3..1e3).contains(&size) => significant(value, 4).to_string(),
        _ => format!("{:e}", significant(value, 4)),
    }
}

/// Rounds in decimal, so that the result prints with no more digits than asked for.
pub(super) fn significant(value: f64, digits: usize) -> f64 {
    format!("{value:.*e}", digits - 1).parse().unwrap_or(value)
}

fn with_commas(value: f64) -> String {
    let mut text = format!("{value:.0}");
    let first_digit = usize::from(value < 0.0);
    for place in (first_digit + 1..=text.len() - 3).rev().step_by(3) {
        text.insert(place, ',');
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_are_short_and_counts_are_whole() {
        let values = [0.0, 0.1 + 0.2, -123.456, 999.99, 1234.0, -123_456.0, 1.23456e-7, 1e20, f64::NAN];
        assert_eq!(values.map(number), ["0", "0.3", "-123.5", "1000", "1,234", "-123,456", "1.235e-7", "1e20", "–"]);
    }
}
