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
    /// Those of the box and of the time, if they have one.
    units: [Option<String>; 2],
    /// On the first comment that begins like a setting and has a number, but is none.
    note: Option<String>,
    pub dim: Option<usize>,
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
        let mut tokens: Vec<&str> = comment
            .split(|c: char| c.is_whitespace() || "#=:;\"[]()".contains(c))
            .map(|token| token.trim_matches(','))
            .filter(|token| !token.is_empty())
            .collect();
        if !tokens.first().is_some_and(|first| KEYS.contains(first)) {
            return Ok(());
        }
        tokens.chunk_by_mut(|_, next| !KEYS.contains(next)).try_for_each(|setting| {
            // A unit in brackets after the key means the same as one after the values.
            let is_bracketed =
                |unit: &&str| [format!("({unit})"), format!("[{unit}]")].iter().any(|it| comment.contains(it));
            if setting.get(1).is_some_and(|unit| !is_numeric(unit) && is_bracketed(unit)) {
                setting[1..].rotate_left(1);
            }
            self.set(setting[0], &setting[1..])
        })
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
            [only] | [only, _] if values[1..].iter().all(|unit| key == "box" && !is_numeric(unit)) => {
                only.split([',', 'x']).chain(values.get(1).copied()).collect()
            }
            _ => values.iter().copied().filter(|&value| value != "x").collect(),
        };
        let (numbers, unit) = split_unit(if key == "box" { &list } else { values });
        match (key, values) {
            ("box", ["none"]) => self.lengths.clear(),
            ("boundary", ["none"]) => self.periodic.clear(),
            ("box", [first, ..]) if is_numeric(first) => {
                (self.length_digits, self.units[0]) = (Digits::default(), unit);
                self.lengths = self.length_digits.read_all(&numbers)?;
            }
            ("boundary", _) if values.len() == 1 || list.first().is_some_and(|first| boundary(first).is_ok()) => {
                self.periodic = list.into_iter().map(boundary).collect::<Parsed<_>>()?;
            }
            ("time", _) if numbers.len() == 1 && is_numeric(numbers[0]) => {
                (self.time, self.units[1]) = (number(numbers[0]).ok(), unit)
            }
            ("dim", [only @ ("2" | "3")]) => self.dim = Some(integer(only)?),
            ("id_offset", [only]) => self.id_offset = integer(only)?,
            _ if self.note.is_none() && values.iter().any(|value| is_numeric(value)) => {
                self.note = Some(format!("the comment {} is not used", quote(&format!("{key} {}", values.join(" ")))));
            }
            _ => {}
        }
        Ok(())
    }

    /// `factor` converts a unit, with these powers of length, time and mass, to the frame's own.
    pub fn apply(&self, frame: &mut Frame, factor: impl Fn(&str, [i32; 3]) -> Option<f64>) -> Parsed<()> {
        let [of_box, of_time] = [(&self.units[0], [1, 0, 0]), (&self.units[1], [0, 1, 0])].map(|(unit, powers)| {
            let cause =
                |unit| format!("comment is in {}, which cannot be converted to the columns' units", quote(unit));
            unit.as_ref().map_or(Ok(1.0), |unit| factor(unit, powers).ok_or_else(|| cause(unit)))
        });
        if self.dim == Some(2) || (self.lengths.len() == 2 && frame.is_flat()) {
            frame.flatten()?;
        }
        if let Some(lengths) = per_axis(&self.lengths, frame.dim, "box")? {
            let factor = of_box.map_err(|cause| Fault::new(format!("the `box` {cause}; give it in those")))?;
            frame.lengths = Some(lengths.map(|side| factor * side));
            frame.precision.length = factor * self.length_digits.precision();
        }
        frame.periodic = per_axis(&self.periodic, frame.dim, "boundary")?.or(frame.periodic);
        frame.time = frame.time.or(self.time.zip(of_time.as_ref().ok()).map(|(time, factor)| factor * time));
        frame.notes.extend(self.time.and(of_time.err()).map(|cause| format!("the `time` {cause}, and is not used")));
        frame.notes.extend(self.note.clone());
        if let Some(ids) = frame.ids.as_mut().filter(|ids| ids.iter().all(|&id| id >= self.id_offset)) {
            ids.iter_mut().for_each(|id| *id -= self.id_offset);
        }
        Ok(())
    }
}

fn is_numeric(text: &str) -> bool {
    text.starts_with(|c: char| c.is_ascii_digit() || "+-.".contains(c)) || matches!(text, "nan" | "inf")
}

/// Takes the last value's unit off all that have it, as in `4 5 mm`, `4mm 5mm` and `4 mm 5 mm`.
fn split_unit<'a>(values: &[&'a str]) -> (Vec<&'a str>, Option<String>) {
    let last = values.last().filter(|last| last.parse::<f64>().is_err()).unwrap_or(&"");
    let unit = &last[last.trim_end_matches(char::is_alphabetic).len()..];
    let numbers = values.iter().map(|value| value.strip_suffix(unit).unwrap_or(value));
    (numbers.filter(|text| !text.is_empty()).collect(), (!unit.is_empty()).then(|| unit.into()))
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
