//! The event log's rows.

use crate::physics::Kind;
use crate::state::{Event, Party};

pub fn header(dim: usize) -> String {
    let columns =
        ["a", "b", "av", "bv"].iter().flat_map(|of| ["x", "y", "z"][..dim].iter().map(move |axis| [*of, axis]));
    columns.fold("time,kind,a,b".to_owned(), |line, [of, axis]| format!("{line},{of}{axis}")) + "\n"
}

/// Appends one line. Numbers have the fewest digits that read back to the same bits.
pub fn push_row(text: &mut String, event: &Event, dim: usize) {
    let (mut float, mut integer) = (zmij::Buffer::new(), itoa::Buffer::new());
    let other = match event.key.kind() {
        Kind::Wall(wall) => Some(u32::from(wall.0)),
        Kind::Obstacle(obstacle) => Some(u32::from(obstacle)),
        _ => event.b.map(|b| b.id),
    };
    text.push_str(float.format(event.time));
    text.extend([",", event.kind_name(), ","]);
    text.push_str(integer.format(event.a.id));
    text.push(',');
    text.push_str(other.map_or("", |other| integer.format(other)));
    let b = |part: fn(Party) -> [f64; 3]| event.b.map(part);
    for vector in [Some(event.a.x), b(|b| b.x), Some(event.a.v), b(|b| b.v)] {
        for axis in 0..dim {
            text.push(',');
            text.push_str(vector.map_or("", |vector| float.format(vector[axis])));
        }
    }
    text.push('\n');
}
