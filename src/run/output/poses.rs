//! The states and trajectories of rigid bodies, as CSV or extended XYZ.

use crate::files::{Staged, is_stream};
use crate::formats::Format;
use crate::scenario::Output;
use crate::state::Pose;
use crate::{Error, Result};
use std::path::Path;

const CSV_HEADER: &str = "time,id,kind,x,y,z,qx,qy,qz,qw,vx,vy,vz,wx,wy,wz,mass\n";
const XYZ_COLUMNS: &str = "id:I:1:species:S:1:pos:R:3:orientation:R:4:velo:R:3:angular_velocity:R:3:mass:R:1";

pub struct Poses {
    pub time: f64,
    pub size: [f64; 3],
    pub names: Vec<String>,
    pub poses: Vec<Pose>,
}

/// Refuses formats that have no place for an orientation.
pub fn check(output: &Output) -> Result<()> {
    output.state.as_deref().map(|path| state_format(path, output)).transpose()?;
    output.trajectory.as_deref().map(trajectory_format).transpose().map(drop)
}

fn state_format(path: &Path, output: &Output) -> Result<Format> {
    format_of("«output.state»", path, output.format, Format::Csv)
}

pub fn trajectory_format(path: &Path) -> Result<Format> {
    format_of("«output.trajectory»", path, None, Format::Xyz)
}

fn format_of(key: &str, path: &Path, chosen: Option<Format>, for_stream: Format) -> Result<Format> {
    let end = path.extension().map(|end| end.to_string_lossy().to_ascii_lowercase());
    match (chosen, end.as_deref()) {
        (_, Some("gz" | "bz2" | "zst")) => None,
        (Some(format), _) => Some(format),
        (None, None) => is_stream(path).then_some(for_stream),
        (None, Some(_)) => Format::from_extension(path),
    }
    .filter(|format| matches!(format, Format::Csv | Format::Xyz))
    .ok_or_else(|| {
        Error::output(format!("{key} {}: rigid bodies are written only as plain .csv or .xyz", path.display()))
    })
}

pub fn header(format: Format) -> &'static str {
    if format == Format::Csv { CSV_HEADER } else { "" }
}

/// Appends numbers, each after a separator, with the fewest digits that read back to the same bits.
fn push(text: &mut String, separator: char, numbers: &[f64]) {
    for &number in numbers {
        text.push(separator);
        text.push_str(zmij::Buffer::new().format(number));
    }
}

impl Poses {
    pub fn text(&self, format: Format) -> String {
        let (time, [x, y, z]) = (self.time, self.size);
        let (mut text, lead, separator) = match format {
            Format::Csv => (String::new(), format!("{time:?},"), ','),
            _ => {
                let keys = format!("Lattice=\"{x:?} 0 0 0 {y:?} 0 0 0 {z:?}\" Properties={XYZ_COLUMNS} pbc=\"F F F\"");
                (format!("{}\n{keys} Time={time:?}\n", self.poses.len()), String::new(), ' ')
            }
        };
        for pose in &self.poses {
            text += &format!("{lead}{}{separator}{}", pose.id, self.names[pose.kind as usize]);
            for numbers in [&pose.position[..], &pose.orientation, &pose.velocity, &pose.spin, &[pose.mass]] {
                push(&mut text, separator, numbers);
            }
            text.push('\n');
        }
        text
    }

    pub fn stage(&self, path: &Path, output: &Output) -> Result<Staged> {
        let format = state_format(path, output)?;
        Staged::text(path, |out| write!(out, "{}{}", header(format), self.text(format)))
    }
}
