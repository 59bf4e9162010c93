//! The results of a study: one row for each run, one column for each setting or quantity.

use super::{Case, Status, Store, Study};
use crate::Summary;
use serde_json::{Map, Value, json};

pub type Row = Map<String, Value>;

pub struct Table {
    pub(super) columns: Vec<String>,
    pub(super) rows: Vec<(Status, Row)>,
}

/// A summary as flat columns. An estimate gives `pressure` and `pressure_error`, a group `warp.efficiency`.
pub(super) fn columns(summary: &Summary, pace: f64) -> Row {
    let Ok(Value::Object(keys)) = serde_json::to_value(summary) else { return Row::new() };
    let mut row = Row::new();
    // A curve has no place in a row.
    for (name, value) in keys.into_iter().filter(|(name, _)| !summary.by_name.contains_key(name)) {
        match (name.as_str(), value) {
            // The memory is that of the whole sweep.
            ("scenario" | "peak_memory_bytes", _) => {}
            ("warp", Value::Object(profile)) => {
                let totals = profile.into_iter().filter(|(_, value)| value.is_number());
                row.extend(totals.map(|(part, value)| (format!("warp.{part}"), value)));
            }
            (_, value) => spread(name, value, &mut row),
        }
    }
    spread("seconds_per_time".into(), json!(pace), &mut row);
    row
}

fn spread(name: String, value: Value, row: &mut Row) {
    match value {
        Value::Null => {}
        Value::Object(parts) => parts.into_iter().for_each(|(part, value)| match part.as_str() {
            "value" => spread(name.clone(), value, row),
            // Kept even if there is none, so that its column stands beside the value's.
            "error" => _ = row.insert(format!("{name}_error"), value),
            _ => spread(format!("{name}.{part}"), value, row),
        }),
        Value::Array(lines) if !lines.is_empty() && lines.iter().all(Value::is_string) => {
            row.insert(name, json!(lines.iter().map(text).collect::<Vec<_>>().join(" | ")));
        }
        Value::Array(items) => (0..).zip(items).for_each(|(index, item)| spread(format!("{name}.{index}"), item, row)),
        scalar => _ = row.insert(name, scalar),
    }
}

pub(super) fn text(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        other => other.to_string(),
    }
}

impl Table {
    pub fn of(study: &Study, cases: &[Case], store: &Store) -> Table {
        let first = ["row", "status"].into_iter().chain(study.keys.iter().map(String::as_str)).chain(["seed"]);
        let mut names: Row = first.map(|name| (name.to_owned(), Value::Null)).collect();
        let row = |case: &Case| {
            let outcome = store.load(case);
            let mut row = outcome.values;
            row.keys().for_each(|name| _ = names.entry(name).or_insert(Value::Null));
            // Where a quantity has the name of a setting, as `temperature` has, the column holds the setting.
            row.extend(case.settings.iter().map(|(key, value)| (key.clone(), json!(value))));
            let head =
                [("row", json!(case.row)), ("status", json!(outcome.status)), ("seed", json!(case.scenario.seed))];
            row.extend(head.map(|(name, value)| (name.to_owned(), value)));
            row.extend(outcome.error.map(|error| ("error".to_owned(), json!(error))));
            (outcome.status, row)
        };
        let rows = cases.iter().map(row).collect();
        Table { columns: names.into_iter().map(|(name, _)| name).chain(["error".into()]).collect(), rows }
    }

    pub fn count(&self, status: Status) -> usize {
        self.with(status).count()
    }

    pub(super) fn with(&self, status: Status) -> impl Iterator<Item = &Row> {
        self.rows.iter().filter(move |row| row.0 == status).map(|(_, row)| row)
    }

    /// The finished runs whose columns each have one of the values that `only` lists.
    pub(super) fn select(&self, only: &toml::Table) -> Result<Vec<&Row>, String> {
        let mut rows: Vec<&Row> = self.with(Status::Done).collect();
        for (name, wanted) in super::file::flatten(only) {
            self.require(&name)?;
            let wanted = json!(wanted);
            let listed = wanted.as_array().map_or(std::slice::from_ref(&wanted), Vec::as_slice);
            rows.retain(|row| row.get(&name).is_some_and(|value| listed.iter().any(|other| same(value, other))));
        }
        Ok(rows)
    }

    pub(super) fn require(&self, name: &str) -> Result<(), String> {
        if self.columns.iter().any(|column| column == name) {
            return Ok(());
        }
        Err(format!("there is no column `{name}`. The columns are {}", self.columns.join(", ")))
    }

    pub fn csv(&self) -> String {
        let fields = |row: &Row| self.columns.iter().map(|name| row.get(name).map(text).unwrap_or_default()).collect();
        crate::files::csv_text([self.columns.clone()].into_iter().chain(self.rows.iter().map(|(_, row)| fields(row))))
    }
}

/// Equality in which 5 is 5.0.
pub(super) fn same(a: &Value, b: &Value) -> bool {
    a == b || a.as_f64().is_some_and(|number| b.as_f64() == Some(number))
}
