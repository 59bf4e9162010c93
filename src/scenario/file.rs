//! Scenarios as text: files, single keys, and one laid over another.

use super::{Output, Scenario, VERSION};
use crate::error::refuse;
use crate::keys::join;
use crate::{Error, Result};
use serde::Deserialize;
use std::io::Read;
use std::path::Path;
use toml::{Table, Value};

/// A summary with all its measurements is far smaller.
const MAX_BYTES: u64 = 64 << 20;

impl Scenario {
    /// Reads the text of a scenario file. Paths are left as they are written.
    pub fn from_toml(text: &str) -> Result<Scenario> {
        let text = text.trim_start_matches('\u{feff}');
        Scenario::from_table(parse_toml(text)?).map_err(|error| {
            match error.key().and_then(|key| offset_of(key, text)) {
                Some(offset) => error.at(line_at(offset, text)),
                None => error,
            }
        })
    }

    /// What is wrong with the scenario that is the table `name` of a file, with its line.
    #[cfg(feature = "cli")]
    pub(crate) fn fault_in(text: &str, name: &str) -> Option<Error> {
        let text = text.trim_start_matches('\u{feff}');
        let error = Scenario::from_table(text.parse::<Table>().ok()?.get(name)?.as_table()?.clone()).err()?;
        let offset = offset_of(&join(name, error.key()?), text)?;
        Some(error.at(line_at(offset, text)))
    }

    /// From dotted keys and their values. A table adds to the keys that are in it already.
    #[cfg(feature = "cli")]
    pub(crate) fn of_keys(keys: Vec<(String, Value)>) -> Result<Scenario> {
        let mut root = Value::Table(Table::new());
        for (key, value) in keys {
            match (slot(&mut root, if value.is_str() { full_key(&key) } else { &key })?, value) {
                (Value::Table(held), Value::Table(more)) => merge(held, &more),
                (place, value) => *place = value,
            }
        }
        Scenario::default().with_keys(root)
    }

    /// Every scenario is read through this one type, since each further one would compile all the keys again.
    pub(crate) fn from_table(table: Table) -> Result<Scenario> {
        let root = Value::Table(table);
        let refusal =
            |error: toml::de::Error| Error::setting(explain(error.message())).about(culprit(&root, "", &|it| it));
        root.clone().try_into().map_err(refusal)
    }

    /// Reads a scenario file, or the scenario in the JSON summary of a run, less that run's outputs.
    ///
    /// Paths count from the file's folder.
    pub fn from_file(path: impl AsRef<Path>) -> Result<Scenario> {
        let path = path.as_ref();
        let read = |text: String| {
            let text = text.trim_start_matches('\u{feff}');
            if text.trim_start().starts_with('{') { Scenario::from_summary(text) } else { Scenario::from_toml(text) }
        };
        let mut scenario = read_text(path).and_then(read).map_err(|error| error.at(path.display()))?;
        scenario.anchor_paths(path.parent().unwrap_or(Path::new("")));
        Ok(scenario)
    }

    /// The scenario that a command's INPUT stands for: a scenario file, a summary, or else a state file to start from.
    pub fn from_input(path: impl AsRef<Path>) -> Result<Scenario> {
        let path = path.as_ref();
        if path.extension().is_some_and(|end| end.eq_ignore_ascii_case("toml") || end.eq_ignore_ascii_case("json")) {
            return Scenario::from_file(path);
        }
        Ok(Scenario { input: Some(path.to_owned()), ..Scenario::default() })
    }

    /// The text of a scenario file that reads back as this one.
    pub fn to_toml(&self) -> Result<String> {
        toml::to_string(self).map_err(|error| Error::setting(format!("cannot write the scenario: {error}")))
    }

    /// Sets one key, such as `density`, `engine.threads` or `species.0.radius`, from the text of its value.
    ///
    /// The text is a TOML value, or a string that needs no quotes. A key displaces its rival, as in [`Self::overlay`].
    pub fn set(&mut self, key: &str, text: &str) -> Result<()> {
        let key = key.trim().replace('-', "_");
        let attempt = |value: Value| {
            let mut root = Value::Table(self.to_table()?);
            *slot(&mut root, full_key(&key))? = value;
            self.with_keys(root)
        };
        let plain = || attempt(Value::from(text.trim()));
        let typed = match text.trim().parse() {
            Ok(value) => attempt(value).or_else(|error| plain().or(Err(error))),
            Err(_) => plain(),
        };
        let mut changed = typed.map_err(|error| error.at(format!("cannot set {key} to `{text}`")))?;
        changed.drop_rivals(self, |name| name == key);
        *self = changed;
        Ok(())
    }

    /// Replaces what is here by whatever `flags` gives.
    ///
    /// A key displaces its rival: `speed` and `temperature`, `box` and `aspect`, and `box` and `density` where this
    /// scenario sizes its box by only one of them.
    pub fn overlay(&mut self, flags: &Scenario) -> Result<()> {
        let (mut root, given) = (self.to_table()?, flags.to_table()?);
        merge(&mut root, &given);
        let mut changed = self.with_keys(Value::Table(root))?;
        changed.drop_rivals(self, |name| given.contains_key(name));
        changed.rule = flags.rule.clone().or(changed.rule);
        *self = changed;
        Ok(())
    }

    /// Makes relative paths count from `folder`.
    pub(crate) fn anchor_paths(&mut self, folder: &Path) {
        self.output.dashes_to_stdout();
        let meshes = self.obstacle.iter_mut().map(|obstacle| &mut obstacle.file).filter(|file| *file != Path::new(""));
        let hulls = self.body.iter_mut().filter_map(|body| body.mesh.as_mut());
        for path in self.input.iter_mut().chain(meshes).chain(hulls).chain(self.output.paths_mut()) {
            *path = folder.join(&path);
        }
    }

    fn from_summary(text: &str) -> Result<Scenario> {
        let bad = |error: serde_json::Error| Error::setting(explain(&error.to_string()));
        let summary: serde_json::Value = serde_json::from_str(text).map_err(bad)?;
        let Some(keys) = summary.get("scenario") else {
            refuse!("this JSON has no `scenario`: give a TOML scenario, or what `warpball run --json` printed");
        };
        check_version(keys.get("version").and_then(serde_json::Value::as_i64))?;
        Ok(Scenario { output: Output::default(), ..Scenario::from_table(Table::deserialize(keys).map_err(bad)?)? })
    }

    pub(crate) fn to_table(&self) -> Result<Table> {
        crate::keys::to_table(self, "")
    }

    fn with_keys(&self, root: Value) -> Result<Scenario> {
        let Value::Table(table) = root else { unreachable!("keys are set in a table") };
        Ok(Scenario { rule: self.rule.clone(), ..Scenario::from_table(table)? })
    }

    fn drop_rivals(&mut self, old: &Scenario, given: impl Fn(&str) -> bool) {
        let displaces = |key: &str, rival: &str| given(key) && !given(rival);
        let counted = old.balls.is_some() || old.input.is_some() || old.species.iter().any(|kind| kind.count.is_some());
        let counted = counted || old.has_bodies();
        if displaces("speed", "temperature") {
            self.temperature = None;
        }
        if displaces("temperature", "speed") {
            self.speed = None;
        }
        if displaces("box", "aspect") {
            self.aspect = None;
        }
        if displaces("box", "density") && old.lengths.is_none() && counted {
            self.density = None;
        }
        if displaces("density", "box") && old.density.is_none() && counted {
            // The box keeps its shape.
            let shape = self.lengths.take().filter(|_| !self.input_places_balls());
            self.aspect = self.aspect.take().or(shape);
        }
    }
}

/// Reads a scenario, or a file that holds one. An error names the line.
pub(crate) fn parse_toml<T: serde::de::DeserializeOwned>(text: &str) -> Result<T> {
    let text = text.trim_start_matches('\u{feff}');
    let placed = |error: toml::de::Error| {
        Error::setting(explain(error.message())).at(line_at(error.span().map_or(0, |span| span.start), text))
    };
    // A newer file would otherwise be blamed for its first new key.
    check_version(text.parse::<Table>().map_err(placed)?.get("version").and_then(Value::as_integer))?;
    toml::from_str(text).map_err(placed)
}

fn line_at(offset: usize, text: &str) -> String {
    let number = text.as_bytes()[..offset.min(text.len())].split(|&byte| byte == b'\n').count();
    let line: String = text.lines().nth(number - 1).unwrap_or("").trim().chars().take(80).collect();
    format!("line {number}, `{line}`")
}

/// The first key at or below `path` that no scenario can take. `wrap` makes a whole scenario of a value at `path`.
fn culprit(value: &Value, path: &str, wrap: &dyn Fn(Value) -> Value) -> String {
    let fails = |value: Value| wrap(value).try_into::<Scenario>().is_err();
    let found = match value {
        Value::Table(table) if !fails(Table::new().into()) => table.iter().find_map(|(name, value)| {
            let alone = |value| Value::Table(Table::from_iter([(name.clone(), value)]));
            fails(alone(value.clone())).then(|| culprit(value, &join(path, name), &|value| wrap(alone(value))))
        }),
        Value::Array(items) if !fails(vec![Table::new()].into()) => (0..).zip(items).find_map(|(index, item)| {
            let within = |item: Value| wrap(vec![item].into());
            fails(vec![item.clone()].into()).then(|| culprit(item, &format!("{path}.{index}"), &within))
        }),
        _ => None,
    };
    found.unwrap_or_else(|| path.to_owned())
}

/// Where a key stands in the text of a file.
fn offset_of(key: &str, text: &str) -> Option<usize> {
    let root = toml::de::DeTable::parse(text).ok()?;
    let mut names = key.split('.');
    let top = root.get_ref().get(names.next()?)?;
    let found = names.try_fold(top, |value, name| {
        value.get_ref().get(name).or_else(|| value.get_ref().get(name.parse::<usize>().ok()?))
    });
    Some(found.unwrap_or(top).span().start)
}

/// For `#[serde(with)]`: a scenario inside something else, by way of a table.
pub(crate) mod as_table {
    use super::{Scenario, Table};
    use serde::{Deserialize, Deserializer, Serialize, Serializer, de, ser};

    pub fn serialize<S: Serializer>(scenario: &Scenario, serializer: S) -> Result<S::Ok, S::Error> {
        scenario.to_table().map_err(ser::Error::custom)?.serialize(serializer)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Scenario, D::Error> {
        let placed = |error: crate::Error| de::Error::custom(format!("{}: {error}", error.key().unwrap_or_default()));
        Scenario::from_table(Table::deserialize(deserializer)?).map_err(placed)
    }
}

pub(crate) fn check_version(version: Option<i64>) -> Result<()> {
    match version {
        Some(version) if !(1..=i64::from(VERSION)).contains(&version) => refuse!(
            "the scenario has version {version}, and this warpball reads up to version {VERSION}: \
             use a newer warpball, or correct `version`"
        ),
        _ => Ok(()),
    }
}

pub(crate) fn read_text(path: &Path) -> Result<String> {
    let mut text = String::new();
    let read = |file| encoding_rs_io::DecodeReaderBytes::new(file).take(MAX_BYTES + 1).read_to_string(&mut text);
    if let Err(error) = std::fs::File::open(path).and_then(read) {
        refuse!("cannot read it: {error}");
    }
    if text.len() as u64 > MAX_BYTES {
        refuse!("it is over {} MiB, and so no scenario: name a state file with the key `input`", MAX_BYTES >> 20);
    }
    if text.trim().is_empty() {
        refuse!("it is empty: write its keys, such as `balls = 1000`");
    }
    Ok(text)
}

/// The key that a flag's name stands for, where the two differ.
fn full_key(key: &str) -> &str {
    match key {
        "engine" => "engine.kind",
        "obstacle" => "obstacle.0.file",
        "output" => "output.state",
        "thermostat" => "thermostat.kind",
        "wall_temperature" => "wall_temperature.all",
        _ => key,
    }
}

/// The place of a dotted key, made if need be.
fn slot<'a>(root: &'a mut Value, key: &str) -> Result<&'a mut Value> {
    key.split('.').try_fold(root, |value, name| match value {
        Value::Table(table) => {
            let is_list = matches!(name, "species" | "body" | "obstacle" | "decision" | "stage" | "source" | "sink");
            let empty = if is_list { Value::Array(Vec::new()) } else { Value::Table(Table::new()) };
            Ok(table.entry(name).or_insert(empty))
        }
        Value::Array(items) => {
            let named = items.iter().position(|item| item.get("name").and_then(Value::as_str) == Some(name));
            match named.or(name.parse().ok()) {
                Some(index) if index < items.len() => Ok(&mut items[index]),
                Some(index) if index == items.len() => Ok(items.push_mut(Value::Table(Table::new()))),
                _ => refuse!("the list has no item `{name}`: give a name, or a number from 0 to {}", items.len()),
            }
        }
        _ => refuse!("`{name}` follows a key that is no table"),
    })
}

pub(super) fn merge(base: &mut Table, over: &Table) {
    for (key, value) in over {
        match (base.get_mut(key), value) {
            (Some(Value::Table(base)), Value::Table(over)) => merge(base, over),
            _ => drop(base.insert(key.clone(), value.clone())),
        }
    }
}

/// Turns serde's complaint about a name into a suggestion.
fn explain(message: &str) -> String {
    const COUNT: &str = "a whole number, 0 or more";
    let mut quoted = message.split('`').skip(1).step_by(2);
    let (Some(wrong), true) = (quoted.next(), message.starts_with("unknown ")) else {
        let words = [("f64", "a number"), ("i64", "a whole number"), ("usize", COUNT), ("u64", COUNT), ("u32", COUNT)];
        let plain = |text: String, &(name, word): &(&str, &str)| {
            text.replace(&format!("expected {name}"), &format!("expected {word}"))
        };
        return words.iter().fold(message.trim().to_owned(), plain);
    };
    // Only a program can give a collision rule of its own.
    let known: Vec<&str> = quoted.filter(|name| *name != "custom").collect();
    let is_key = message.starts_with("unknown field");
    let (noun, list) = (if is_key { "key" } else { "value" }, known.join(", "));
    let word = wrong.to_ascii_lowercase().replace('-', "_");
    let synonym = SYNONYMS.iter().find(|(words, key)| words.contains(&word.as_str()) && known.contains(key));
    let spelled = || closest(&word, &known).map(|name| format!("did you mean `{name}`?"));
    let hint = synonym
        .map(|(_, key)| format!("did you mean `{key}`?"))
        .or_else(|| (is_key && !known.contains(&word.as_str())).then(|| home_of(&word)).flatten())
        .or_else(spelled);
    format!("unknown {noun} `{wrong}`: {}", hint.unwrap_or(format!("the {noun}s here are {list}")))
}

/// What other programs call our keys.
const SYNONYMS: [(&[&str], &str); 13] = [
    (&["mesh", "meshes", "geometry"], "obstacle"),
    (&["mesh", "path", "stl", "obj"], "file"),
    (&["move", "offset", "position", "origin", "center", "centre"], "translation"),
    (&["fill", "container", "invert"], "inside"),
    (&["n", "count", "particles", "atoms", "spheres", "disks"], "balls"),
    (&["n", "number", "balls"], "count"),
    (&["phi", "eta", "packing", "packing_fraction", "volume_fraction"], "density"),
    (&["kt", "temp"], "temperature"),
    (&["l", "size", "length", "lengths"], "box"),
    (&["r", "diameter", "sigma"], "radius"),
    (&["t", "duration", "end", "end_time"], "time"),
    (&["fraction", "weight"], "share"),
    (&["name", "type", "engine"], "kind"),
];

fn closest<'a>(word: &str, known: &[&'a str]) -> Option<&'a str> {
    let scored = known.iter().map(|&name| (strsim::jaro_winkler(word, name), name));
    scored.filter(|&(score, _)| score > 0.8).max_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, name)| name)
}

/// Says where a key that is spelled right, but is in the wrong table, belongs.
fn home_of(key: &str) -> Option<String> {
    let has = |keys: &[crate::keys::Key]| keys.iter().any(|known| known.name == key && !known.help.is_empty());
    if has(Scenario::KEYS) {
        return Some("it belongs at the top of the file, before any table".into());
    }
    let tables = ["engine", "output", "measure", "thermostat", "attractor", "growth", "cloud", "region"];
    let holds = |table: &&str| Scenario::KEYS.iter().any(|known| known.name == *table && has(known.inner));
    let table = tables.into_iter().find(holds)?;
    Some(format!("did you mean `{table}.{key}`, in the table [{table}]?"))
}
