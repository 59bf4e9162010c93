//! The flags of a scenario's keys, made from their declarations.

use crate::Scenario;
use crate::keys::{Choices, Heading, Key, join};
use clap::builder::{PossibleValue, TypedValueParser};
use clap::{Arg, ArgAction, ArgMatches, Command};
use toml::{Table, Value};

/// The flags under the headings `FIRST` to `LAST`, as a scenario that has just the keys that were given.
pub struct KeyFlags<const FIRST: u8, const LAST: u8>(pub Scenario);

#[derive(Clone)]
struct Flag {
    /// The key in full, such as `engine.threads`.
    path: String,
    long: String,
    key: &'static Key,
}

fn flags_of(keys: &'static [Key], table: &str) -> Vec<Flag> {
    let with_inner = |key: &'static Key| {
        let (path, long) = (join(table, key.name), key.long.unwrap_or(key.name).replace('_', "-"));
        let inner = flags_of(key.inner, &path);
        key.heading.map(|_| Flag { path, long, key }).into_iter().chain(inner)
    };
    keys.iter().flat_map(with_inner).collect()
}

/// How a user of the command gives a key, if it has a flag.
pub fn as_flag(path: &str, value: Option<&str>) -> Option<String> {
    let flag = flags_of(Scenario::KEYS, "").into_iter().find(|flag| flag.path == path)?;
    Some(format!("--{}{}", flag.long, value.map_or(String::new(), |value| format!(" {value}"))))
}

/// The key and the value that an argument from Python stands for. It may have the name of a flag, unless it is a table.
pub fn of_argument(name: &str, value: Value) -> (String, Value) {
    let is_table = value.is_table() || value.get(0).is_some_and(Value::is_table);
    match flags_of(Scenario::KEYS, "").into_iter().find(|flag| !is_table && flag.long == name.replace('_', "-")) {
        Some(flag) if flag.key.is_list && !value.is_array() => (flag.path, vec![value].into()),
        Some(flag) => (flag.path, value),
        None => (name.to_owned(), value),
    }
}

/// A comment of the reference as a line of help.
fn help(comment: &str) -> String {
    let word = |(place, piece): (usize, &str)| match place % 2 {
        1 => as_flag(piece, None).unwrap_or_else(|| piece.to_owned()),
        _ => piece.to_owned(),
    };
    comment.trim().trim_end_matches('.').split('`').enumerate().map(word).collect()
}

/// Takes a name of `choices` in any letter case.
pub fn choice<T>(choices: fn() -> Choices) -> impl TypedValueParser<Value = T>
where
    T: serde::de::DeserializeOwned + Clone + Send + Sync + 'static,
{
    clap::builder::PossibleValuesParser::new(possible(choices))
        .try_map(|name| Value::from(name.to_lowercase()).try_into())
}

fn possible(choices: fn() -> Choices) -> impl Iterator<Item = PossibleValue> {
    choices().into_iter().map(|(name, meaning)| PossibleValue::new(name).help(help(meaning)))
}

impl Flag {
    fn arg(&self) -> Arg {
        let Key { placeholder, is_list, default, heading, .. } = *self.key;
        let default = default.and_then(|value| value()).map(|value| match value {
            Value::Float(number) => crate::digits::exact(number),
            Value::Boolean(is_on) => if is_on { "on" } else { "off" }.to_owned(),
            other => other.as_str().map_or_else(|| other.to_string(), str::to_owned),
        });
        let heading = heading.and_then(|heading| match heading {
            Heading::General => None,
            Heading::Balls => Some(super::BALLS_HEADING),
            Heading::File => Some("Starting from a state file"),
            Heading::Laws => Some("Collisions, gravity and heat"),
            Heading::Measure => Some("Measurements"),
            Heading::Engine => Some("Engine (only `stepped` changes the trajectory)"),
            Heading::Output => Some("Output"),
            Heading::Checkpoints => Some("Checkpoints"),
        });
        let arg = Arg::new(self.long.clone())
            .long(self.long.clone())
            .short((self.long == "output").then_some('o'))
            .help_heading(heading)
            .help(help(self.key.help) + &default.map_or(String::new(), |value| format!(" [default: {value}]")));
        match (placeholder, is_list) {
            ("", _) => arg.action(ArgAction::SetTrue),
            (_, false) => arg.value_name(placeholder).value_parser(self.clone()),
            _ => arg.value_name(placeholder).value_parser(self.clone()).value_delimiter(',').action(ArgAction::Append),
        }
    }

    fn put(&self, value: Value, root: &mut Table) {
        let (table, name) = self.path.rsplit_once('.').unwrap_or(("", &self.path));
        let table =
            if table.is_empty() { Some(root) } else { root.entry(table).or_insert(Table::new().into()).as_table_mut() };
        table.expect("a key that holds others has no flag").insert(name.to_owned(), value);
    }

    /// The first reading of the text that the key takes.
    fn read(&self, text: &str) -> Result<Value, String> {
        if text.is_empty() && !self.key.is_list {
            return Err("it is empty: give a value, or leave out the flag".into());
        }
        let number = text.parse().map(Value::Integer).or(text.parse().map(Value::Float)).ok();
        let mut refusal = String::new();
        for value in [Value::from(text), Value::from(text.trim().to_lowercase())].into_iter().chain(number) {
            let mut root = Table::new();
            self.put(if self.key.is_list { vec![value.clone()].into() } else { value.clone() }, &mut root);
            match Scenario::from_table(root) {
                Ok(_) => return Ok(value),
                Err(error) if refusal.is_empty() || refusal.starts_with("invalid type") => refusal = error.to_string(),
                Err(_) => {}
            }
        }
        // The text is shown already, and its type in a scenario means nothing here.
        let wanted = refusal.rsplit_once(", expected ").filter(|_| refusal.starts_with("invalid "));
        Err(wanted.map_or(refusal.clone(), |(_, wanted)| format!("give {wanted}")))
    }

    fn given(&self, matches: &ArgMatches) -> Option<Value> {
        match (self.key.placeholder, self.key.is_list) {
            ("", _) => matches.get_flag(&self.long).then_some(true.into()),
            (_, false) => matches.get_one(&self.long).cloned(),
            _ => matches.get_many(&self.long).map(|values| Value::Array(values.cloned().collect())),
        }
    }
}

impl TypedValueParser for Flag {
    type Value = Value;

    fn parse_ref(&self, command: &Command, arg: Option<&Arg>, text: &std::ffi::OsStr) -> Result<Value, clap::Error> {
        let flag = self.clone();
        (move |text: &str| flag.read(text)).parse_ref(command, arg, text)
    }

    fn possible_values(&self) -> Option<Box<dyn Iterator<Item = PossibleValue> + '_>> {
        Some(Box::new(possible(self.key.choices?)))
    }
}

fn flags_between(first: u8, last: u8) -> Vec<Flag> {
    let mut flags = flags_of(Scenario::KEYS, "");
    flags.retain(|flag| flag.key.heading.is_some_and(|heading| (first..=last).contains(&(heading as u8))));
    flags.sort_by_key(|flag| flag.key.heading);
    flags
}

impl<const FIRST: u8, const LAST: u8> clap::FromArgMatches for KeyFlags<FIRST, LAST> {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let mut root = Table::new();
        for flag in flags_between(FIRST, LAST) {
            flag.given(matches).into_iter().for_each(|value| flag.put(value, &mut root));
        }
        let scenario = Scenario::from_table(root);
        let mut scenario = scenario.map_err(|error| clap::Error::raw(clap::error::ErrorKind::InvalidValue, error))?;
        scenario.output.dashes_to_stdout();
        Ok(KeyFlags(scenario))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|flags| *self = flags)
    }
}

impl<const FIRST: u8, const LAST: u8> clap::Args for KeyFlags<FIRST, LAST> {
    fn augment_args(command: Command) -> Command {
        command.args(flags_between(FIRST, LAST).iter().map(Flag::arg))
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}
