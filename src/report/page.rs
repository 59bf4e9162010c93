//! A page, built from the top down. Every method takes plain text and escapes it.

use super::plot::{COLOURS, key, legend};
use super::{HeatMap, Plot};
use quick_xml::escape::escape;

const STYLE: &str = include_str!("page.css");

pub(crate) struct Page {
    title: String,
    body: String,
}

/// The command of this process, if it is warpball's own.
pub(crate) static COMMAND: std::sync::OnceLock<String> = std::sync::OnceLock::new();

const UNITS: &str = "Those of the scenario's lengths, masses and kT. With the defaults a length is in diameters σ, an energy \
                     in kT, a time in σ √(m / kT) and a pressure in kT / σ³, or for disks kT / σ².";

/// Where a page's numbers come from. Only a run of balls or bodies has a warm-up, and with it units.
pub(crate) struct Provenance {
    pub seed: String,
    pub warmup: Option<String>,
    /// The text of a file that repeats the run.
    pub scenario: Option<String>,
}

impl Page {
    pub fn new(title: &str) -> Page {
        Page { title: escape(title).into(), body: String::new() }
    }

    fn push(&mut self, html: &str) -> &mut Page {
        self.body += html;
        self.body.push('\n');
        self
    }

    pub fn heading(&mut self, text: &str) -> &mut Page {
        self.push(&format!("<h2>{}</h2>", escape(text)))
    }

    /// Text between backticks is set as code.
    pub fn paragraph(&mut self, text: &str) -> &mut Page {
        self.push(&format!("<p>{}</p>", prose(text)))
    }

    /// A paragraph that stands out.
    pub fn callout(&mut self, text: &str) -> &mut Page {
        self.push(&format!("<p class=\"callout\">{}</p>", prose(text)))
    }

    pub fn provenance(&mut self, Provenance { seed, warmup, scenario }: Provenance) -> &mut Page {
        let units = if warmup.is_some() { UNITS } else { "Simulated time is in the model's own unit." };
        let facts = [
            ("command", COMMAND.get().cloned()),
            ("seed", Some(seed)),
            ("warm-up", warmup),
            ("units", Some(units.into())),
        ];
        let fact = |(name, text): (&str, Option<String>)| Some(format!("<dt>{name}</dt><dd>{}</dd>", escape(text?)));
        let keys = scenario
            .map(|text| format!("<details><summary>The scenario</summary><pre>{}</pre></details>", escape(text)));
        self.push(&format!(
            "<dl>{}</dl>{}",
            facts.into_iter().filter_map(fact).collect::<String>(),
            keys.unwrap_or_default()
        ))
    }

    /// With no header, the table is a list of names and values.
    pub fn table<Row: AsRef<[String]>>(&mut self, header: &[&str], rows: impl IntoIterator<Item = Row>) -> &mut Page {
        let head: String = header.iter().map(|name| format!("<th>{}</th>", escape(*name))).collect();
        let cells = |row: Row| row.as_ref().iter().map(|cell| format!("<td>{}</td>", escape(cell))).collect::<String>();
        let body: String = rows.into_iter().map(|row| format!("<tr>{}</tr>", cells(row))).collect();
        self.push(&format!(
            "<div class=\"table\"><table><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table></div>"
        ))
    }

    /// Figures that follow each other stand side by side. One with no data is left out.
    pub fn plot(&mut self, plot: &Plot, caption: &str) -> &mut Page {
        if plot.has_data() { self.figure(&plot.title, &plot.html(), caption) } else { self }
    }

    pub fn heat_map(&mut self, map: &HeatMap, caption: &str) -> &mut Page {
        if map.values.iter().any(|value| value.is_normal()) {
            self.figure(&map.title, &map.html(), caption)
        } else {
            self
        }
    }

    fn figure(&mut self, title: &str, html: &str, caption: &str) -> &mut Page {
        let (title, caption) = (escape(title), prose(caption));
        self.push(&format!("<figure><h3>{title}</h3>{html}<figcaption>{caption}</figcaption></figure>"))
    }

    /// One bar for each named row, divided among `parts` in proportion to the row's amounts.
    pub fn shares(&mut self, parts: &[&str], rows: impl IntoIterator<Item = (String, Vec<f64>)>) -> &mut Page {
        let coloured = || parts.iter().zip(COLOURS.iter().cycle());
        let bar = |(name, amounts): (String, Vec<f64>)| {
            let total: f64 = amounts.iter().sum();
            let piece = |((part, colour), amount): ((&&str, _), f64)| {
                let (part, percent) = (escape(*part), 100.0 * amount / total);
                format!("<i style=\"width:{percent:.2}%;background:{colour}\" title=\"{part}: {percent:.1}%\"></i>")
            };
            let pieces: String = coloured().zip(amounts).filter(|&(_, amount)| amount > 0.0).map(piece).collect();
            format!("<span>{}</span><div>{pieces}</div>", escape(&name))
        };
        let bars: String = rows.into_iter().map(bar).collect();
        let keys = legend(coloured().map(|(part, colour)| key(part, colour, false)));
        self.push(&format!("<div><div class=\"shares\">{bars}</div>{keys}</div>"))
    }

    /// The whole file.
    pub fn html(&self) -> String {
        let Page { title, body } = self;
        format!(
            "<!DOCTYPE html>\n<html lang=\"en\"><head><meta charset=\"utf-8\">\
             <meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\
             <title>{title}</title>\n<style>\n{STYLE}</style></head>\n<body><main><h1>{title}</h1>\n{body}</main></body></html>\n"
        )
    }
}

fn prose(text: &str) -> String {
    let set = |(index, part): (usize, &str)| match index % 2 {
        0 => escape(part).into(),
        _ => format!("<code>{}</code>", escape(part)),
    };
    text.split('`').enumerate().map(set).collect()
}

#[cfg(test)]
mod tests {
    use super::super::{Axis, Series};
    use super::*;

    #[test]
    fn text_stays_text_wherever_it_goes() {
        let text = "\"><script>'&";
        let names = || vec![text.to_owned()];
        let plot = Plot::new(text, Axis::linear(text), Axis::log(text)).with(Series::points(text, [(1.0, 1.0)]));
        let (title, x_label, y_label) = (text.into(), text.into(), text.into());
        let map =
            HeatMap { title, x_label, y_label, columns: names(), rows: names(), values: vec![1.0], from_zero: true };
        let mut page = Page::new(text);
        page.heading(text).paragraph(text).callout(&format!("`{text}`")).table(&[text], [names()]);
        page.plot(&plot, text).heat_map(&map, text).shares(&[text], [(text.to_owned(), vec![1.0])]);
        assert!(!page.html().contains("<script") && page.html().contains("&quot;&gt;&lt;script&gt;&apos;&amp;"));
    }

    #[test]
    fn values_that_an_axis_cannot_show_leave_gaps() {
        let points = [(1.0, 1.0), (2.0, f64::NAN), (3.0, 0.0), (4.0, 2.0), (f64::INFINITY, 1.0)];
        let plot = Plot::new("", Axis::linear(""), Axis::log(""))
            .with(Series::points("", points).joined().errors([2.0, 1.0, f64::NAN]))
            .with(Series::bars("", [(0.0, 1.0, 0.0), (1.0, 2.0, f64::NAN)]));
        let html = plot.html();
        assert!(!html.contains("NaN") && !html.contains("inf"));
        assert_eq!(html.matches("<circle").count(), 2);
        let empty =
            Plot::new("", Axis::linear(""), Axis::log("")).with(Series::points("", [(1.0, 0.0), (2.0, f64::NAN)]));
        assert!(!Page::new("").plot(&empty.with(Series::dashed("", points)), "").html().contains("<svg"));
    }
}
