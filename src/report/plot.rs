//! Lines, points with error bars, and histograms, on a pair of axes.

use super::axis::{Axis, Scale};
use crate::digits::number;
use quick_xml::escape::escape;

pub(super) const WIDTH: f64 = 520.0;
pub(super) const HEIGHT: f64 = 320.0;
pub(super) const LEFT: f64 = 74.0;
pub(super) const RIGHT: f64 = WIDTH - 16.0;
pub(super) const TOP: f64 = 8.0;
pub(super) const BOTTOM: f64 = HEIGHT - 44.0;

/// After Okabe and Ito: colour-blind readers can tell them apart.
pub(super) const COLOURS: [&str; 8] =
    ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#333333", "#aaaaaa"];

#[derive(Clone, Copy, Debug, PartialEq)]
enum Mark {
    Line,
    Dashed,
    Points,
    LineAndPoints,
    Bars,
}

/// One set of data. A value that is not finite leaves a gap, and a series with an empty name is not in the legend.
#[derive(Clone, Debug)]
pub(crate) struct Series {
    name: String,
    mark: Mark,
    points: Vec<(f64, f64)>,
    /// For each point: its error, or the right edge of its bar.
    extras: Vec<f64>,
    colour: Option<usize>,
}

impl Series {
    pub fn line(name: impl Into<String>, points: impl IntoIterator<Item = (f64, f64)>) -> Series {
        let points = points.into_iter().collect();
        Series { name: name.into(), mark: Mark::Line, points, extras: Vec::new(), colour: None }
    }

    /// For a theory, a fit or an ideal.
    pub fn dashed(name: impl Into<String>, points: impl IntoIterator<Item = (f64, f64)>) -> Series {
        Series { mark: Mark::Dashed, ..Series::line(name, points) }
    }

    pub fn points(name: impl Into<String>, points: impl IntoIterator<Item = (f64, f64)>) -> Series {
        Series { mark: Mark::Points, ..Series::line(name, points) }
    }

    /// A histogram, from each bar's left edge, right edge and height.
    pub fn bars(name: impl Into<String>, bars: impl IntoIterator<Item = (f64, f64, f64)>) -> Series {
        let (points, extras): (Vec<_>, _) = bars.into_iter().map(|(left, right, top)| ((left, top), right)).unzip();
        Series { mark: Mark::Bars, extras, ..Series::line(name, points) }
    }

    /// Shows the points and a line through them.
    pub fn joined(self) -> Series {
        Series { mark: Mark::LineAndPoints, ..self }
    }

    /// Adds a bar of plus and minus its error to each point.
    pub fn errors(self, errors: impl IntoIterator<Item = f64>) -> Series {
        Series { extras: errors.into_iter().collect(), ..self }
    }

    /// Takes the colour of the series at this position, rather than its own.
    pub fn colour(self, index: usize) -> Series {
        Series { colour: Some(index), ..self }
    }

    /// All that the axes must show.
    fn extent(&self) -> impl Iterator<Item = (f64, f64)> {
        let ends = self.points.iter().zip(&self.extras).flat_map(|(&(x, y), &extra)| match self.mark {
            Mark::Bars => [(extra, 0.0), (extra, y / 2.0)],
            _ => [(x, y - extra), (x, y + extra)],
        });
        self.points.iter().copied().chain(ends)
    }

    fn svg(&self, colour: &str, xs: &Scale, ys: &Scale) -> String {
        let marks = match self.mark {
            Mark::Line => self.path(xs, ys, ""),
            Mark::Dashed => self.path(xs, ys, " stroke-dasharray=\"6 4\""),
            Mark::Points => self.dots(xs, ys),
            Mark::LineAndPoints => self.path(xs, ys, "") + &self.dots(xs, ys),
            Mark::Bars => self.rectangles(xs, ys),
        };
        let errors = if self.mark == Mark::Bars { String::new() } else { self.error_bars(xs, ys) };
        format!("<g stroke=\"{colour}\" fill=\"{colour}\">{errors}{marks}</g>")
    }

    fn path(&self, xs: &Scale, ys: &Scale, style: &str) -> String {
        let (mut path, mut command) = (String::new(), 'M');
        for &(x, y) in &self.points {
            let pixels = xs.pixel(x).zip(ys.pixel(y));
            path.extend(pixels.map(|(x, y)| format!("{command}{x:.1} {y:.1}")));
            command = if pixels.is_some() { 'L' } else { 'M' };
        }
        format!("<path d=\"{path}\" fill=\"none\" stroke-width=\"1.6\" stroke-linejoin=\"round\"{style}/>")
    }

    fn dots(&self, xs: &Scale, ys: &Scale) -> String {
        let dot = |&(x, y): &(f64, f64)| {
            let (left, top, x, y) = (xs.pixel(x)?, ys.pixel(y)?, number(x), number(y));
            Some(format!("<circle cx=\"{left:.1}\" cy=\"{top:.1}\" r=\"2.4\"><title>{x}, {y}</title></circle>"))
        };
        self.points.iter().filter_map(dot).collect()
    }

    fn error_bars(&self, xs: &Scale, ys: &Scale) -> String {
        let bar = |(&(x, y), error): (&(f64, f64), &f64)| {
            let (x, top, bottom) = (xs.pixel(x)?, ys.pixel(y + error)?, ys.pixel(y - error).unwrap_or(BOTTOM));
            Some(format!("<path d=\"M{:.1} {top:.1}h6m-3 0V{bottom:.1}m-3 0h6\"/>", x - 3.0))
        };
        self.points.iter().zip(&self.extras).filter_map(bar).collect()
    }

    fn rectangles(&self, xs: &Scale, ys: &Scale) -> String {
        let bar = |(&(from, height), &to): (&(f64, f64), &f64)| {
            let (left, right, top) = (xs.pixel(from)?, xs.pixel(to)?, ys.pixel(height)?);
            let base = ys.pixel(0.0).unwrap_or(BOTTOM);
            let title = format!("<title>{} to {}: {}</title>", number(from), number(to), number(height));
            let outline = format!("M{left:.1} {base:.1}V{top:.1}H{right:.1}V{base:.1}z");
            Some(format!("<path d=\"{outline}\" fill-opacity=\"0.6\" stroke-width=\"0.5\">{title}</path>"))
        };
        self.points.iter().zip(&self.extras).filter_map(bar).collect()
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Plot {
    pub(super) title: String,
    x: Axis,
    y: Axis,
    series: Vec<Series>,
}

impl Plot {
    pub fn new(title: impl Into<String>, x: Axis, y: Axis) -> Plot {
        Plot { title: title.into(), x, y, series: Vec::new() }
    }

    pub fn with(mut self, series: Series) -> Plot {
        self.series.push(series);
        self
    }

    fn coloured(&self) -> impl Iterator<Item = (&Series, &'static str)> {
        let colour = |index: usize, series: &Series| COLOURS[series.colour.unwrap_or(index) % COLOURS.len()];
        self.series.iter().enumerate().map(move |(index, series)| (series, colour(index, series)))
    }

    /// Whether anything but a theory could be drawn.
    pub(super) fn has_data(&self) -> bool {
        let can_show = |&(x, y): &(f64, f64)| self.x.can_show(x) && self.y.can_show(y);
        self.series.iter().any(|it| match it.mark {
            Mark::Dashed => false,
            Mark::Line => it.points.windows(2).any(|pair| pair.iter().all(can_show)),
            _ => it.points.iter().any(can_show),
        })
    }

    pub(super) fn html(&self) -> String {
        let extent = || self.series.iter().flat_map(Series::extent);
        let xs = self.x.fit(extent().map(|(x, _)| x), LEFT, RIGHT);
        let ys = self.y.fit(extent().map(|(_, y)| y), BOTTOM, TOP);
        let mut body = grid(&xs, &ys);
        body.extend(self.coloured().map(|(series, colour)| series.svg(colour, &xs, &ys)));
        let named = self.coloured().filter(|(series, _)| !series.name.is_empty());
        let keys = named.map(|(series, colour)| key(&series.name, colour, series.mark == Mark::Dashed));
        framed(&self.title, &self.x.label, &self.y.label, &body) + &legend(keys)
    }
}

fn grid(xs: &Scale, ys: &Scale) -> String {
    let uprights = xs.ticks().into_iter().filter_map(|(value, label)| {
        let x = xs.pixel(value)?;
        Some(format!("<path class=\"grid\" d=\"M{x:.1} {TOP}V{BOTTOM}\"/>") + &x_tick(x, &label))
    });
    let levels = ys.ticks().into_iter().filter_map(|(value, label)| {
        let y = ys.pixel(value)?;
        Some(format!("<path class=\"grid\" d=\"M{LEFT} {y:.1}H{RIGHT}\"/>") + &y_tick(y, &label))
    });
    uprights.chain(levels).collect()
}

pub(super) fn x_tick(x: f64, label: &str) -> String {
    format!("<text x=\"{x:.1}\" y=\"{}\" text-anchor=\"middle\">{}</text>", BOTTOM + 16.0, escape(label))
}

pub(super) fn y_tick(y: f64, label: &str) -> String {
    format!("<text x=\"{}\" y=\"{:.1}\" text-anchor=\"end\">{}</text>", LEFT - 6.0, y + 4.0, escape(label))
}

/// The SVG element round `body`, with a frame and the names of the axes.
pub(super) fn framed(title: &str, x_label: &str, y_label: &str, body: &str) -> String {
    let (title, x_label, y_label) = (escape(title), escape(x_label), escape(y_label));
    let (centre, middle, foot) = ((LEFT + RIGHT) / 2.0, (TOP + BOTTOM) / 2.0, HEIGHT - 8.0);
    format!(
        "<svg viewBox=\"0 0 {WIDTH} {HEIGHT}\" role=\"img\" aria-label=\"{title}\">{body}\
         <path class=\"frame\" d=\"M{LEFT} {TOP}H{RIGHT}V{BOTTOM}H{LEFT}z\"/>\
         <text x=\"{centre}\" y=\"{foot}\" text-anchor=\"middle\">{x_label}</text>\
         <text transform=\"translate(14 {middle}) rotate(-90)\" text-anchor=\"middle\">{y_label}</text></svg>"
    )
}

pub(super) fn key(name: &str, colour: &str, dashed: bool) -> String {
    let style = if dashed { "3px dotted" } else { "8px solid" };
    format!("<span><i style=\"border-top:{style} {colour}\"></i>{}</span>", escape(name))
}

pub(super) fn legend(keys: impl Iterator<Item = String>) -> String {
    format!("<div class=\"legend\">{}</div>", keys.collect::<String>())
}
