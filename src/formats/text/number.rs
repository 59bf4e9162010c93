//! Numbers as people and programs write them, and what their digits say of their precision.

use crate::formats::fault::{Fault, Parsed, quote};

/// A finite number, also with a decimal comma, a Fortran exponent or a typographic minus.
pub fn number(text: &str) -> Parsed<f64> {
    let respelled = || text.trim().replace(',', ".").replace(['D', 'd'], "e").replace('\u{2212}', "-").parse();
    match text.parse::<f64>().or_else(|_| respelled()) {
        Ok(value) if value.is_finite() => Ok(value),
        Ok(_) => Err(Fault::new(format!("{} is not a finite number", quote(text)))),
        Err(_) if text.is_empty() => Err(Fault::new("a number is missing")),
        Err(_) => Err(Fault::new(format!("{} is not a number", quote(text)))),
    }
}

/// The same, or `inf` for a fixed ball.
pub fn mass(text: &str) -> Parsed<f64> {
    if is_infinity(text) { Ok(f64::INFINITY) } else { number(text) }
}

/// Whether it spells out infinity, and is not merely too large.
pub fn is_infinity(text: &str) -> bool {
    ["inf", "infinity"].iter().any(|word| text.trim_start_matches('+').eq_ignore_ascii_case(word))
}

/// A whole number that fits `T`, also if it is written as `12.0` or `1.2e1`.
pub fn integer<T: TryFrom<i64>>(text: &str) -> Parsed<T> {
    let from_float = || number(text).ok().filter(|value| value.fract() == 0.0).map(|value| value as i64);
    let value = text.parse().ok().or_else(from_float);
    let value = value.ok_or_else(|| Fault::new(format!("{} is not a whole number", quote(text))))?;
    T::try_from(value).map_err(|_| Fault::new(format!("{} is out of range", quote(text))))
}

/// Watches the numbers of one quantity to learn how finely they were written.
///
/// Whether the writer kept a fixed number of decimals or of significant digits, the coarsest step is
/// that of the longest number's last digit, at the size of the largest number.
#[derive(Default, Clone, Copy)]
pub struct Digits {
    most_significant: usize,
    largest: f64,
    farthest_from_single: f64,
}

impl Digits {
    pub fn read(&mut self, text: &str) -> Parsed<f64> {
        let value = number(text)?;
        if text.len() > self.most_significant {
            let mantissa = text.bytes().take_while(|byte| !byte.is_ascii_alphabetic());
            let significant = mantissa.filter(u8::is_ascii_digit).skip_while(|&digit| digit == b'0').count();
            self.most_significant = self.most_significant.max(significant);
        }
        self.largest = self.largest.max(value.abs());
        self.farthest_from_single = self.farthest_from_single.max((value - f64::from(value as f32)).abs());
        Ok(value)
    }

    pub fn read_all(&mut self, fields: &[&str]) -> Parsed<Vec<f64>> {
        fields.iter().map(|field| self.read(field)).collect()
    }

    fn step(self) -> f64 {
        libm::exp10(libm::log10(self.largest).floor() + 1.0 - self.most_significant as f64)
    }

    /// Half a step of the last digit, however few there are. Only numbers of one digit count as exact.
    pub fn rounding(self) -> f64 {
        if self.most_significant < 2 { 0.0 } else { 0.5 * self.step() }
    }

    /// The most by which rounding can have moved one of the numbers.
    pub fn precision(self) -> f64 {
        let of_double = f64::EPSILON * self.largest;
        let step = self.step();
        // People type 1.25 or 100.5 and mean it; programs that round keep more digits than that.
        let typed = self.most_significant < 4 || (self.most_significant < 6 && step > 0.05);
        if typed {
            return of_double;
        }
        let of_digits = 0.5 * step + of_double;
        let was_single = self.farthest_from_single <= of_digits;
        of_digits + if was_single { f64::from(f32::EPSILON) * self.largest } else { 0.0 }
    }
}
