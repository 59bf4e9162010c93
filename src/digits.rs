//! Numbers as text.

/// Rounds in decimal, so that the result prints with no more digits than asked for.
pub fn significant(value: f64, digits: usize) -> f64 {
    format!("{value:.*e}", digits - 1).parse().unwrap_or(value)
}

/// The first multiple of `every` after `time`. It is rounded to 15 digits, so that the third tenth is the 0.3 that a
/// user types as the end time.
pub fn next_round_multiple(every: f64, time: f64) -> f64 {
    let (count, rounded) = ((time / every).floor(), |count: f64| significant(count * every, 15));
    [count, count + 1.0, count + 2.0].into_iter().map(rounded).find(|&later| later > time).unwrap_or(time.next_up())
}

/// With the fewest digits that read back to the same bits.
pub fn exact(value: f64) -> String {
    if value == 0.0 || (1e-4..1e7).contains(&value.abs()) { value.to_string() } else { format!("{value:e}") }
}

/// For a table in a file, where what is not a number is left empty.
pub fn cell(value: f64) -> String {
    if value.is_finite() { exact(value) } else { String::new() }
}

/// Six digits, for a result.
pub fn figure(value: f64) -> String {
    exact(significant(value, 6))
}

/// Four digits, for a message.
pub fn rounded(value: f64) -> String {
    exact(significant(value, 4))
}

/// For a table: four digits, or every digit of a count, and a dash for what is not a number.
pub fn number(value: f64) -> String {
    match value.abs() {
        size if !size.is_finite() => "–".to_owned(),
        size if (1e3..1e15).contains(&size) => with_commas(value),
        _ => rounded(value + 0.0),
    }
}

fn with_commas(value: f64) -> String {
    let mut text = format!("{value:.0}");
    let first_digit = usize::from(value < 0.0);
    for place in (first_digit + 1..=text.len() - 3).rev().step_by(3) {
        text.insert(place, ',');
    }
    text
}

/// `1.25M` or `870k`.
pub fn abridged(x: f64) -> String {
    match x {
        1e6.. => format!("{:.2}M", x / 1e6),
        1e3.. => format!("{:.0}k", x / 1e3),
        _ => format!("{x:.0}"),
    }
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
