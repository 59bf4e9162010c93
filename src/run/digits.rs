//! Numbers for people to read. Files and JSON keep every bit.

/// Six digits.
pub fn figure(x: f64) -> String {
    let rounded: f64 = format!("{x:.5e}").parse().unwrap_or(x);
    if x == 0.0 || (1e-4..1e7).contains(&x.abs()) { rounded.to_string() } else { format!("{rounded:e}") }
}

/// `1.25M` or `870k`.
pub fn abridged(x: f64) -> String {
    match x {
        1e6.. => format!("{:.2}M", x / 1e6),
        1e3.. => format!("{:.0}k", x / 1e3),
        _ => format!("{x:.0}"),
    }
}
