//! What a format has no field for, kept in a comment: `box = 10 10 10`, `boundary = wall`, `time = 3`.

use super::{Digits, integer, joined, number};
use crate::formats::Frame;
use crate::formats::fault::{Fault, Parsed, quote};

const KEYS: [&str; 5] = ["box", "boundary", "time", "dim", "id_offset"];

#[derive(Default, Clone)]
pub struct Settings {
    lengths: Vec<f64>,
    length_digits: Digits,
    periodic: Vec<bool>,
    time: Option<f64>,
    dim: Option<usize>,
    /// What was added to every id, for a format whose ids start at 1.
    id_offset: u32,
}

impl Settings {
    /// The comments that state a frame's box, boundary and time, each if it is known.
    pub fn describe(frame: &Frame) -> [Option<String>; 3] {
        let word = |&periodic: &bool| if periodic { "periodic" } else { "wall" };
        let boundary = |axes: [bool; 3]| axes[..frame.dim].iter().map(word).collect::<Vec<_>>().join(" ");
        [
            frame.lengths.map(|lengths| format!("box = {}", joined(&lengths[..frame.dim]))),
            frame.periodic.map(|axes| format!("boundary = {}", boundary(axes))),
            frame.time.map(|time| format!("time = {}", joined(&[time]))),
        ]
    }

    /// Takes the settings from a comment that begins with one. Any other comment is prose.
    pub fn read(&mut self, comment: &str) -> Parsed<()> {
        let comment = comment.to_ascii_lowercase();
        // YADE's SpherePack gives its cell like this.
        let comment = comment.replace("##periodic::", "boundary periodic box");
        let comment = comment.rsplit("warpball").next().unwrap_or_default();
        let tokens: Vec<&str> = comment
            .split(|c: char| c.is_whitespace() || "#=:;\"[]()".contains(c))
            .map(|token| token.trim_matches(','))
            .filter(|token| !token.is_empty())
            .collect();
        if !tokens.first().is_some_and(|first| KEYS.contains(first)) {
            return Ok(());
        }
        tokens.chunk_by(|_, next| !KEYS.contains(next)).try_for_each(|setting| self.set(setting[0], &setting[1..]))
    }

    /// Takes the box from the title line of Pomelo's lists, and says whether this is one. One side stands for a cube.
    pub fn read_pomelo(&mut self, title: &str) -> Parsed<bool> {
        let title = title.to_ascii_lowercase();
        let tokens: Vec<&str> =
            title.split([' ', '\t', '=', ',', ';', '"']).filter(|token| !token.is_empty()).collect();
        let value = |key: &str| tokens.array_windows().find(|[name, _]| *name == key).map(|[_, value]| *value);
        if value("boundary_condition") != Some("periodic_cuboidal") {
            return Ok(false);
        }
        self.set("boundary", &["periodic"])?;
        self.set("box", &["boxsx", "boxsy", "boxsz"].into_iter().filter_map(value).collect::<Vec<_>>()).map(|()| true)
    }

    fn set(&mut self, key: &str, values: &[&str]) -> Parsed<()> {
        let list: Vec<&str> = match values {
            [only] => only.split([',', 'x']).collect(),
            _ => values.iter().copied().filter(|&value| value != "x").collect(),
        };
        let numeric = |text: &&str| text.starts_with(|c: char| c.is_ascii_digit() || "+-.".contains(c));
        match (key, values) {
            ("box", ["none"]) => self.lengths.clear(),
            ("boundary", ["none"]) => self.periodic.clear(),
            ("box", [first, ..]) if numeric(first) || matches!(*first, "nan" | "inf") => {
                self.length_digits = Digits::default();
                self.lengths = list.iter().map(|side| self.length_digits.read(side)).collect::<Parsed<_>>()?;
            }
            ("boundary", _) if values.len() == 1 || list.first().is_some_and(|first| boundary(first).is_ok()) => {
                self.periodic = list.into_iter().map(boundary).collect::<Parsed<_>>()?;
            }
            ("time", [only]) => self.time = number(only).ok(),
            ("dim", [only @ ("2" | "3")]) => self.dim = Some(integer(only)?),
            ("id_offset", [only]) => self.id_offset = integer(only)?,
            _ => {}
        }
        Ok(())
    }

    pub fn states_dim(&self) -> bool {
        self.dim.is_some()
    }

    pub fn apply(&self, frame: &mut Frame) -> Parsed<()> {
        if self.dim == Some(2) || (self.lengths.len() == 2 && frame.is_flat()) {
            frame.flatten()?;
        }
        if let Some(lengths) = per_axis(&self.lengths, frame.dim, "box")? {
            frame.lengths = Some(lengths);
            frame.precision.length = self.length_digits.precision();
        }
        frame.periodic = per_axis(&self.periodic, frame.dim, "boundary")?.or(frame.periodic);
        frame.time = frame.time.or(self.time);
        if let Some(ids) = frame.ids.as_mut().filter(|ids| ids.iter().all(|&id| id >= self.id_offset)) {
            ids.iter_mut().for_each(|id| *id -= self.id_offset);
        }
        Ok(())
    }
}

fn boundary(word: &str) -> Parsed<bool> {
    match word {
        "periodic" => Ok(true),
        "wall" | "walls" => Ok(false),
        _ => Err(Fault::new(format!("the boundary {} is unknown; write `periodic` or `wall`", quote(word)))),
    }
}

/// One value for all axes, or one for each.
fn per_axis<T: Copy + Default>(values: &[T], dim: usize, key: &str) -> Parsed<Option<[T; 3]>> {
    match values.len() {
        0 => Ok(None),
        given if given == 1 || given == dim => {
            Ok(Some(std::array::from_fn(|axis| if axis < dim { values[axis % given] } else { T::default() })))
        }
        given => Err(Fault::new(format!(
            "the `{key}` comment has {given} values but the balls are in {dim}-D; give one value, or one for each axis"
        ))),
    }
}
