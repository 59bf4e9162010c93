//! Least squares with a constant, variance inflation factors, and backward elimination.

mod student;
#[cfg(test)]
mod tests;

/// A column with less than this share of its length outside the span of the earlier ones is one of their combinations.
const ALIASED: f64 = 1e-9;

#[derive(Clone, Copy)]
pub struct Limits {
    /// A term with a higher p-value goes. If absent, a term goes unless that would raise the mean square error.
    pub max_p: Option<f64>,
    pub max_vif: f64,
}

#[derive(Debug)]
pub struct Term {
    /// None for the constant.
    pub column: Option<usize>,
    pub coefficient: f64,
    pub error: f64,
    /// Two-sided.
    pub p: f64,
    /// NaN for the constant.
    pub vif: f64,
}

#[derive(Debug)]
pub struct Model {
    /// The constant first.
    pub terms: Vec<Term>,
    pub residuals: Vec<f64>,
    pub mse: f64,
    pub r_squared: f64,
    pub adjusted_r_squared: f64,
    pub aliased: Vec<usize>,
    pub eliminated: Vec<usize>,
}

impl Term {
    pub fn t(&self) -> f64 {
        self.coefficient / self.error
    }
}

fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

/// The sum of squares about the mean.
fn variation(values: &[f64]) -> f64 {
    let mean = values.iter().sum::<f64>() / values.len() as f64;
    values.iter().map(|value| (value - mean) * (value - mean)).sum()
}

/// X = QR, built a column at a time.
#[derive(Default)]
struct Factors {
    q: Vec<Vec<f64>>,
    /// By columns, each down to the diagonal.
    r: Vec<Vec<f64>>,
}

impl Factors {
    /// The components along Q, and what is left. Gram and Schmidt's method is accurate when it is applied twice.
    fn project(&self, column: &[f64]) -> (Vec<f64>, Vec<f64>) {
        let (mut along, mut rest) = (vec![0.0; self.q.len()], column.to_vec());
        for (index, q) in self.q.iter().enumerate().cycle().take(2 * self.q.len()) {
            let part = dot(q, &rest);
            along[index] += part;
            rest.iter_mut().zip(q).for_each(|(rest, q)| *rest -= part * q);
        }
        (along, rest)
    }

    /// False if the column is aliased, and so not taken.
    fn push(&mut self, column: &[f64]) -> bool {
        let (mut along, rest) = self.project(column);
        let length = dot(&rest, &rest).sqrt();
        let is_new = length > ALIASED * dot(column, column).sqrt();
        if is_new {
            along.push(length);
            self.r.push(along);
            self.q.push(rest.iter().map(|value| value / length).collect());
        }
        is_new
    }

    /// A row of the inverse of R.
    fn inverse_row(&self, row: usize) -> Vec<f64> {
        let mut inverse = Vec::new();
        for (index, column) in self.r.iter().enumerate() {
            inverse.push((f64::from(index == row) - dot(&inverse, column)) / column[index]);
        }
        inverse
    }
}

fn least_squares(columns: &[Vec<f64>], wanted: &[usize], response: &[f64]) -> Model {
    let mut factors = Factors::default();
    factors.push(&vec![1.0; response.len()]);
    let (kept, aliased): (Vec<usize>, _) = wanted.iter().partition(|&&column| factors.push(&columns[column]));
    let (along, residuals) = factors.project(response);
    let freedom = response.len() as f64 - factors.q.len() as f64;
    let (unexplained, total) = (dot(&residuals, &residuals), variation(response));
    let mse = unexplained / freedom;
    let term = |(row, column): (usize, Option<usize>)| {
        let inverse = factors.inverse_row(row);
        let (coefficient, variance) = (dot(&inverse, &along), dot(&inverse, &inverse));
        let (error, vif) = ((mse * variance).sqrt(), column.map_or(f64::NAN, |at| variance * variation(&columns[at])));
        Term { column, coefficient, error, p: student::p_value(coefficient / error, freedom), vif }
    };
    Model {
        terms: [None].into_iter().chain(kept.into_iter().map(Some)).enumerate().map(term).collect(),
        residuals,
        mse,
        r_squared: 1.0 - unexplained / total,
        adjusted_r_squared: 1.0 - mse * (response.len() - 1) as f64 / total,
        aliased,
        eliminated: Vec::new(),
    }
}

/// The least significant term if it is not worth keeping, or else the least significant of those that are collinear.
fn weakest(model: &Model, limits: Limits) -> Option<usize> {
    let least = |among: &dyn Fn(&Term) -> bool| {
        model.terms[1..].iter().filter(|term| among(term)).min_by(|a, b| a.t().abs().total_cmp(&b.t().abs()))?.column
    };
    // Removing a term lowers the mean square error just when its |t| is under 1.
    least(&|term| limits.max_p.map_or(term.t().abs() < 1.0, |most| term.p > most))
        .or_else(|| least(&|term| term.vif > limits.max_vif * (1.0 + 1e-9)))
}

/// Fits `response` on a constant and `columns`, and then removes terms one at a time if there are `limits`.
pub fn fit(columns: &[Vec<f64>], response: &[f64], limits: Option<Limits>) -> Result<Model, String> {
    let runs = response.len();
    if response.iter().all(|&value| value == response[0]) {
        return Err(format!("the response does not vary over the {runs} runs"));
    }
    let mut model = least_squares(columns, &(0..columns.len()).collect::<Vec<_>>(), response);
    if model.terms.len() >= runs {
        return Err(format!(
            "{runs} runs are too few to fit every term and an error: add replicates, or lower `interactions`"
        ));
    }
    let (aliased, mut eliminated) = (std::mem::take(&mut model.aliased), Vec::new());
    while let Some(weak) = limits.and_then(|limits| weakest(&model, limits)) {
        eliminated.push(weak);
        let kept: Vec<_> = model.terms.iter().filter_map(|term| term.column).filter(|&column| column != weak).collect();
        model = least_squares(columns, &kept, response);
    }
    Ok(Model { aliased, eliminated, ..model })
}
