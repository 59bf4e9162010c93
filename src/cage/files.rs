//! The text files of a run: states and trajectories as CSV or extended XYZ, and the event log.

use super::Pose;
use crate::bodies::{Body, Cage, Event};
use crate::files::{Staged, is_stream};
use crate::formats::Format;
use crate::physics::Kind;
use crate::run::{EventLog, EventMark, Row, TextFile, TextMark};
use crate::scenario::Output;
use crate::{Error, Result};
use serde::{Deserialize, Serialize};
use std::path::Path;

const CSV_HEADER: &str = "time,id,kind,x,y,z,qx,qy,qz,qw,vx,vy,vz,wx,wy,wz,mass\n";
const XYZ_COLUMNS: &str = "id:I:1:species:S:1:pos:R:3:orientation:R:4:velo:R:3:angular_velocity:R:3:mass:R:1";
const EVENT_COLUMNS: &str = "ax,ay,az,bx,by,bz,avx,avy,avz,bvx,bvy,bvz,awx,awy,awz,bwx,bwy,bwz,\
                             px,py,pz,nx,ny,nz,impulse";

pub struct Frame<'a> {
    pub time: f64,
    pub size: [f64; 3],
    pub names: &'a [String],
    pub poses: &'a [Pose],
}

/// Where each growing file ended at a checkpoint. A file with no mark starts afresh.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Marks {
    pub trajectory: Option<TextMark>,
    pub events: Option<EventMark>,
}

pub struct Streams {
    trajectory: Option<(TextFile, Format)>,
    events: Option<EventLog>,
}

/// Refuses formats that have no place for an orientation.
pub fn check(output: &Output) -> Result<()> {
    output.state.as_deref().map(|path| state_format(path, output)).transpose()?;
    output.trajectory.as_deref().map(trajectory_format).transpose().map(drop)
}

fn state_format(path: &Path, output: &Output) -> Result<Format> {
    format_of("--output", path, output.format, Format::Csv)
}

fn trajectory_format(path: &Path) -> Result<Format> {
    format_of("--trajectory", path, None, Format::Xyz)
}

fn format_of(flag: &str, path: &Path, chosen: Option<Format>, for_stream: Format) -> Result<Format> {
    let end = path.extension().map(|end| end.to_string_lossy().to_ascii_lowercase());
    match (chosen, end.as_deref()) {
        (_, Some("gz" | "bz2" | "zst")) => None,
        (Some(format), _) => Some(format),
        (None, None) => is_stream(path).then_some(for_stream),
        (None, Some(_)) => Format::from_extension(path),
    }
    .filter(|format| matches!(format, Format::Csv | Format::Xyz))
    .ok_or_else(|| {
        Error::Input(format!("{flag} {}: rigid bodies are written only as plain .csv or .xyz", path.display()))
    })
}

fn header(format: Format) -> &'static str {
    if format == Format::Csv { CSV_HEADER } else { "" }
}

/// Appends numbers, each after a separator, with the fewest digits that read back to the same bits.
fn push(text: &mut String, separator: char, numbers: &[f64]) {
    for &number in numbers {
        text.push(separator);
        text.push_str(zmij::Buffer::new().format(number));
    }
}

impl Frame<'_> {
    fn text(&self, format: Format) -> String {
        let (time, [x, y, z]) = (self.time, self.size);
        let (mut text, lead, separator) = match format {
            Format::Csv => (String::new(), format!("{time:?},"), ','),
            _ => {
                let keys = format!("Lattice=\"{x:?} 0 0 0 {y:?} 0 0 0 {z:?}\" Properties={XYZ_COLUMNS} pbc=\"F F F\"");
                (format!("{}\n{keys} Time={time:?}\n", self.poses.len()), String::new(), ' ')
            }
        };
        for pose in self.poses {
            text += &format!("{lead}{}{separator}{}", pose.id, self.names[pose.kind as usize]);
            for numbers in [&pose.position[..], &pose.orientation, &pose.velocity, &pose.spin, &[pose.mass]] {
                push(&mut text, separator, numbers);
            }
            text.push('\n');
        }
        text
    }
}

pub fn stage_state(path: &Path, output: &Output, frame: &Frame) -> Result<Staged> {
    let format = state_format(path, output)?;
    Staged::text(path, |out| write!(out, "{}{}", header(format), frame.text(format)))
}

impl Streams {
    pub fn open(output: &Output, marks: &Marks) -> Result<Streams> {
        let open = |path: &Path, mark: Option<TextMark>, header: &str| match mark {
            Some(mark) => TextFile::reopen(path, mark),
            None => TextFile::create(path, header),
        };
        let trajectory = |path: &Path| {
            let format = trajectory_format(path)?;
            open(path, marks.trajectory, header(format)).map(|file| (file, format))
        };
        Ok(Streams {
            trajectory: output.trajectory.as_deref().map(trajectory).transpose()?,
            events: output
                .events
                .as_deref()
                .map(|path| EventLog::open(path, marks.events.as_ref(), EVENT_COLUMNS, &[]))
                .transpose()?,
        })
    }

    pub fn write_frame(&mut self, frame: &Frame) -> Result<()> {
        self.trajectory.as_mut().map_or(Ok(()), |(file, format)| file.append(frame.text(*format)))
    }

    pub fn write_events(&mut self, cage: &Cage, events: &[Event]) -> Result<()> {
        self.events.as_mut().map_or(Ok(()), |log| log.append(events.iter().map(|event| event_row(cage, event))))
    }

    pub fn close(&mut self) -> Result<()> {
        self.events.take().map_or(Ok(()), EventLog::close)
    }

    /// Makes everything so far durable.
    pub fn sync(&mut self) -> Result<Marks> {
        Ok(Marks {
            trajectory: self.trajectory.as_mut().map(|(file, _)| file.sync()).transpose()?,
            events: self.events.as_mut().map(EventLog::sync).transpose()?,
        })
    }
}

/// As the event log names the kind of an event, and its other party.
pub fn other_party(event: &Event) -> (&'static str, u32) {
    if let Kind::Wall(wall) = event.key.kind() { ("wall", u32::from(wall.0)) } else { ("body", event.key.high()) }
}

fn event_row(cage: &Cage, event: &Event) -> Row {
    let (kind, other) = other_party(event);
    let motion = |body: Body| [body.x, body.v, body.spin(cage.solid(&body))];
    let (a, b) = (motion(event.a), event.b.map(motion));
    let parts = (0..3).flat_map(|part| [Some(a[part]), b.map(|b| b[part])]);
    let vectors = parts.chain([Some(event.point), Some(event.normal)]);
    let numbers = vectors.flat_map(|vector| vector.map_or([f64::NAN; 3], |vector| vector.to_array()));
    Row {
        time: event.key.time(),
        kind,
        a: event.a.id,
        b: Some(other),
        numbers: numbers.chain([event.impulse]).collect(),
    }
}
