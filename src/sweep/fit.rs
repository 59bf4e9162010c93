//! A response surface in the manner of Paulo and Malone: coded factors, their squares and interactions.

use super::regression::{self, Limits, Model};
use super::table::{Row, Table};
use crate::digits::number;
use crate::{Error, Result};
use serde::Deserialize;
use std::fmt;

const MAX_FACTORS: usize = 8;
const MAX_INTERACTION: usize = 3;

pub const HEADER: [&str; 6] = ["term", "coefficient", "error", "t", "p", "vif"];

/// A `[[fit]]` of the study file.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct FitSpec {
    response: String,
    factors: Vec<String>,
    /// Fits the logarithm of the response.
    #[serde(default)]
    log: bool,
    squares: Option<bool>,
    /// The most factors in one product.
    interactions: Option<usize>,
    eliminate: Option<bool>,
    max_p: Option<f64>,
    max_vif: Option<f64>,
    #[serde(default)]
    only: toml::Table,
}

pub struct Fit {
    pub response: String,
    /// Each factor's name, and its values that are coded -1 and 1.
    coding: Vec<(String, f64, f64)>,
    /// Of every candidate term.
    names: Vec<String>,
    pub observed: Vec<f64>,
    pub model: Model,
    /// Finished runs in which a factor or the response is no number.
    left_out: usize,
}

impl FitSpec {
    pub fn check(&self) -> Result<()> {
        let fault = if !(1..=MAX_FACTORS).contains(&self.factors.len()) {
            format!("give from 1 to {MAX_FACTORS} factors")
        } else if self.interactions.is_some_and(|most| !(1..=MAX_INTERACTION).contains(&most)) {
            format!("interactions must be from 1, for none, to {MAX_INTERACTION}")
        } else if self.max_p.is_some_and(|p| !(0.0..=1.0).contains(&p)) {
            "max_p must be from 0 to 1".into()
        } else if self.max_vif.is_some_and(|vif| !(1.0..=f64::INFINITY).contains(&vif)) {
            "max_vif must be 1 or more, or inf".into()
        } else {
            return Ok(());
        };
        Err(Error::setting(format!("the fit of {}: {fault}", self.response)))
    }

    /// Each term as the factors that it multiplies, simplest first.
    fn terms(&self) -> Vec<Vec<usize>> {
        let count = self.factors.len();
        let mut products: Vec<Vec<usize>> = (0..count).map(|factor| vec![factor]).collect();
        let mut terms = products.clone();
        terms.extend((0..count).filter(|_| self.squares != Some(false)).map(|factor| vec![factor; 2]));
        for order in 1..self.interactions.unwrap_or(MAX_INTERACTION) {
            let longer = |term: Vec<usize>| (term[order - 1] + 1..count).map(move |next| [&term[..], &[next]].concat());
            products = products.into_iter().flat_map(longer).collect();
            terms.extend(products.iter().cloned());
        }
        terms
    }

    fn name(&self, term: &[usize]) -> String {
        match *term {
            [a, b] if a == b => format!("{}^2", self.factors[a]),
            _ => term.iter().map(|&factor| self.factors[factor].as_str()).collect::<Vec<_>>().join("*"),
        }
    }

    fn observation(&self, row: &Row) -> Option<(Vec<f64>, f64)> {
        let response = row.get(&self.response)?.as_f64()?;
        let response = Some(if self.log { libm::log(response) } else { response }).filter(|value| value.is_finite())?;
        Some((self.factors.iter().map(|name| row.get(name)?.as_f64()).collect::<Option<_>>()?, response))
    }

    pub fn fit(&self, table: &Table) -> Result<Fit, String> {
        self.factors.iter().chain([&self.response]).try_for_each(|name| table.require(name))?;
        let rows = table.select(&self.only)?;
        let (points, observed): (Vec<_>, Vec<_>) = rows.iter().filter_map(|row| self.observation(row)).unzip();
        let mut coding = Vec::new();
        for (factor, name) in self.factors.iter().enumerate() {
            let values = || points.iter().map(|point| point[factor]);
            let (low, high) = (values().fold(f64::INFINITY, f64::min), values().fold(f64::NEG_INFINITY, f64::max));
            if high - low <= 1e-12 * high.abs() {
                let runs = points.len();
                return Err(format!("{name} does not vary over the {runs} runs that have a number for every factor"));
            }
            coding.push((name.clone(), low, high));
        }
        let coded = |point: &[f64], factor: usize| {
            let (_, low, high) = coding[factor];
            (2.0 * point[factor] - low - high) / (high - low)
        };
        let terms = self.terms();
        let product = |term: &[usize], point: &[f64]| term.iter().map(|&factor| coded(point, factor)).product();
        let columns: Vec<Vec<f64>> =
            terms.iter().map(|term| points.iter().map(|point| product(term, point)).collect()).collect();
        let limits = Limits { max_p: self.max_p, max_vif: self.max_vif.unwrap_or(5.0) };
        Ok(Fit {
            response: if self.log { format!("ln {}", self.response) } else { self.response.clone() },
            model: regression::fit(&columns, &observed, Some(limits).filter(|_| self.eliminate != Some(false)))?,
            names: terms.iter().map(|term| self.name(term)).collect(),
            left_out: rows.len() - observed.len(),
            coding,
            observed,
        })
    }
}

impl Fit {
    /// Under `HEADER`.
    pub fn rows(&self, show: impl Fn(f64) -> String) -> Vec<Vec<String>> {
        let row = |term: &regression::Term| {
            let name = term.column.map_or("constant", |column| &self.names[column]);
            let values = [term.coefficient, term.error, term.t(), term.p, term.vif];
            [name.to_owned()].into_iter().chain(values.map(&show)).collect()
        };
        self.model.terms.iter().map(row).collect()
    }

    /// Sentences on the quality of the fit, the coding and what was left out.
    pub fn remarks(&self) -> Vec<String> {
        let Model { r_squared, adjusted_r_squared, mse, aliased, eliminated, .. } = &self.model;
        let [r_squared, adjusted, spread] = [*r_squared, *adjusted_r_squared, mse.sqrt()].map(number);
        let code = |(name, low, high): &(String, f64, f64)| format!("{name} {} and {}", number(*low), number(*high));
        let list = |label: &str, terms: &[usize]| {
            let names: Vec<_> = terms.iter().map(|&term| self.names[term].as_str()).collect();
            (!names.is_empty()).then(|| format!("{label}: {}.", names.join(", ")))
        };
        let remarks = [
            Some(format!("{} runs. R² {r_squared}, adjusted {adjusted}, root MSE {spread}.", self.observed.len())),
            Some(format!("Coded -1 and 1: {}.", self.coding.iter().map(code).collect::<Vec<_>>().join("; "))),
            (self.left_out > 0).then(|| format!("{} runs have no number for a factor or the response.", self.left_out)),
            list("The design cannot tell from simpler terms", aliased),
            list("Eliminated, in order", eliminated),
        ];
        remarks.into_iter().flatten().collect()
    }
}

impl fmt::Display for Fit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let rows = [vec![HEADER.map(String::from).to_vec()], self.rows(number)].concat();
        let width = rows.iter().map(|row| row[0].len()).max().unwrap_or(0);
        writeln!(f, "Regression of {}", self.response)?;
        for row in rows {
            writeln!(f, "{:width$}{}", row[0], row[1..].iter().map(|cell| format!("{cell:>13}")).collect::<String>())?;
        }
        self.remarks().iter().try_for_each(|remark| writeln!(f, "{remark}"))
    }
}

/// One line for each term of each numbered fit.
pub fn csv(fits: &[(usize, Fit)]) -> String {
    let header =
        ["fit", "response"].into_iter().chain(HEADER).chain(["runs", "r_squared", "adjusted_r_squared", "mse"]);
    let exact = crate::digits::cell;
    let mut table = vec![header.map(String::from).collect()];
    for (number, fit) in fits {
        let quality = [fit.model.r_squared, fit.model.adjusted_r_squared, fit.model.mse].map(exact);
        let (head, runs) = ([number.to_string(), fit.response.clone()], [fit.observed.len().to_string()]);
        table.extend(fit.rows(exact).iter().map(|row| [&head[..], row, &runs, &quality].concat()));
    }
    crate::files::csv_text(table)
}
