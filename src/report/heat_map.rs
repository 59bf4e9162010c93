//! A table of values shown as shades.

use super::plot::{BOTTOM, LEFT, RIGHT, TOP, framed, key, legend, x_tick, y_tick};
use crate::digits::number;
use quick_xml::escape::escape;

/// The most labels along one side.
const MOST_LABELS: usize = 10;

#[derive(Clone, Debug, Default)]
pub(crate) struct HeatMap {
    pub title: String,
    pub x_label: String,
    pub y_label: String,
    /// The names of the columns, from the left.
    pub columns: Vec<String>,
    /// The names of the rows, from the bottom.
    pub rows: Vec<String>,
    /// Row by row. A value that is not finite leaves its cell blank.
    pub values: Vec<f64>,
    /// Whether the lightest shade is 0, rather than the least value.
    pub from_zero: bool,
}

impl HeatMap {
    pub(super) fn html(&self) -> String {
        let known = || self.values.iter().copied().filter(|value| value.is_finite());
        let low = known().fold(if self.from_zero { 0.0 } else { f64::NAN }, f64::min);
        let high = known().fold(low, f64::max);
        let share = |value: f64| if high > low { (value - low) / (high - low) } else { 0.0 };
        let (width, height) = ((RIGHT - LEFT) / self.columns.len() as f64, (BOTTOM - TOP) / self.rows.len() as f64);
        let places = (0..self.rows.len()).flat_map(|row| (0..self.columns.len()).map(move |column| (row, column)));
        let mut body = String::new();
        for ((row, column), &value) in places.zip(&self.values).filter(|(_, value)| value.is_finite()) {
            let (x, y) = (LEFT + column as f64 * width, BOTTOM - (row + 1) as f64 * height);
            let title = escape(format!("{}, {}: {}", self.columns[column], self.rows[row], number(value)));
            body += &format!(
                "<rect x=\"{x:.2}\" y=\"{y:.2}\" width=\"{width:.2}\" height=\"{height:.2}\" fill=\"{}\">\
                 <title>{title}</title></rect>",
                shade(share(value))
            );
        }
        body.extend(labelled(&self.columns).map(|(place, name)| x_tick(LEFT + place * width, name)));
        body.extend(labelled(&self.rows).map(|(place, name)| y_tick(BOTTOM - place * height, name)));
        let stops: &[f64] = if high > low { &[0.0, 0.25, 0.5, 0.75, 1.0] } else { &[0.0] };
        let keys = stops.iter().map(|&share| key(&number(low + share * (high - low)), &shade(share), false));
        framed(&self.title, &self.x_label, &self.y_label, &body) + &legend(keys)
    }
}

/// As many of the names as fit, each with the position of its cell's middle.
fn labelled(names: &[String]) -> impl Iterator<Item = (f64, &str)> {
    let every = names.len().div_ceil(MOST_LABELS).max(1);
    names.iter().enumerate().step_by(every).map(|(index, name)| (index as f64 + 0.5, name.as_str()))
}

/// From pale yellow to dark red.
fn shade(share: f64) -> String {
    format!("hsl({:.0} 85% {:.0}%)", 50.0 - 55.0 * share, 92.0 - 62.0 * share)
}
