//! Writes a state, or a trajectory as one long table.

use std::io::{self, Write};

use crate::formats::Frame;
use crate::formats::species::Labels;
use crate::formats::text::{Settings, joined, write_rows};

/// Begins the comment that stands for a frame with no rows.
pub const EMPTY_FRAME: &str = "# no balls in frame ";

/// The box and the columns that hold at some point of a trajectory, so that only a change is written.
#[derive(Debug, Clone, Copy, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub(in crate::formats) struct Stated {
    /// The CRC-32 of the comments, and that of the header.
    comments: u32,
    header: u32,
    has_images: bool,
}

impl Stated {
    /// What holds once `frame` is written below what `earlier` describes.
    pub fn after(earlier: Option<Stated>, frame: &Frame) -> Stated {
        let has_images = frame.images.is_some() || earlier.is_some_and(|earlier| earlier.has_images);
        let [comments, header] = [bounds(frame), header(frame, true, has_images)];
        Stated {
            comments: crc32fast::hash(comments.as_bytes()),
            header: crc32fast::hash(header.as_bytes()),
            has_images,
        }
    }

    pub fn has_other_columns(self, other: Stated) -> bool {
        self.header != other.header
    }
}

/// Comments that replace any earlier box and boundary.
fn bounds(frame: &Frame) -> String {
    let [lengths, periodic, _] = Settings::describe(frame);
    format!(
        "# {}\n# {}\n",
        lengths.as_deref().unwrap_or("box = none"),
        periodic.as_deref().unwrap_or("boundary = none")
    )
}

fn header(frame: &Frame, is_trajectory: bool, has_images: bool) -> String {
    let dim = frame.dim;
    let groups: [(bool, &[&str]); 9] = [
        (is_trajectory, &["frame", "time"]),
        (true, &["x", "y", "z"][..dim]),
        (frame.velocities.is_some(), &["vx", "vy", "vz"][..dim]),
        (frame.radii.is_some(), &["radius"]),
        (frame.masses.is_some(), &["mass"]),
        (true, &["id"]),
        (frame.species.is_some(), &["species"]),
        (has_images, &["image_x", "image_y", "image_z"][..dim]),
        (frame.spins.is_some(), &["wx", "wy", "wz"][frame.first_spin_axis()..]),
    ];
    groups.iter().filter(|group| group.0).flat_map(|group| group.1).copied().collect::<Vec<_>>().join(",")
}

/// Writes a state, or with `index` that frame of a trajectory. A later frame is taken to have the box and the columns
/// of the one before it, unless `earlier` says what those were.
pub(in crate::formats) fn write(
    out: &mut dyn Write,
    frame: &Frame,
    index: Option<u64>,
    earlier: Option<Stated>,
) -> io::Result<()> {
    let (dim, labels, now) = (frame.dim, Labels::words(frame), Stated::after(earlier, frame));
    let has_crossed = || frame.images.iter().flatten().any(|image| *image != [0; 3]);
    let has_images =
        now.has_images && (index.is_some() || frame.part.is_some_and(|part| part.has_images) || has_crossed());
    let header = header(frame, index.is_some(), has_images);
    if index.unwrap_or(0) == 0 && frame.is_first_part() {
        for comment in Settings::describe(frame)[..if index.is_some() { 2 } else { 3 }].iter().flatten() {
            writeln!(out, "# {comment}")?;
        }
        writeln!(out, "{header}")?;
    } else if let Some(earlier) = earlier {
        if earlier.comments != now.comments {
            write!(out, "{}", bounds(frame))?;
        }
        if earlier.has_other_columns(now) {
            writeln!(out, "{header}")?;
        }
    }
    let time = index.map(|index| frame.time.unwrap_or(index as f64));
    if let Some((index, time)) = index.zip(time).filter(|_| frame.count() == 0) {
        writeln!(out, "{EMPTY_FRAME}{index} at time {}", joined(&[time]))?;
    }
    write_rows(out, frame.count(), b',', |ball, row| {
        if let Some((index, time)) = index.zip(time) {
            row.integers(&[index]).numbers(&[time]);
        }
        row.numbers(&frame.positions[ball][..dim]).motion_and_size(frame, ball, dim).integers(&[frame.id(ball)]);
        if frame.species.is_some() {
            row.text(labels.of(ball));
        }
        if has_images {
            row.integers(&frame.images.as_ref().map_or([0; 3], |images| images[ball])[..dim]);
        }
        if let Some(spins) = &frame.spins {
            row.numbers(&spins[ball][frame.first_spin_axis()..]);
        }
    })
}
