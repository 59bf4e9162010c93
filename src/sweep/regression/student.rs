//! The tails of Student's t distribution.

/// The chance of a |t| this large or larger.
pub fn p_value(t: f64, freedom: f64) -> f64 {
    let (x, a, b) = (freedom / (freedom + t * t), 0.5 * freedom, 0.5);
    // The fraction converges quickly on this side of the mean, and symmetry gives the other.
    if x < (a + 1.0) / (a + b + 2.0) { incomplete_beta(x, a, b) } else { 1.0 - incomplete_beta(1.0 - x, b, a) }
}

/// The regularised function, by the continued fraction of DLMF 8.17.22.
fn incomplete_beta(x: f64, a: f64, b: f64) -> f64 {
    const PAIRS: u32 = 500;
    let tail = (0..PAIRS).rev().map(f64::from).fold(1.0, |tail, m| {
        let odd = -(a + m) * (a + b + m) * x / ((a + 2.0 * m) * (a + 2.0 * m + 1.0));
        let even = (m + 1.0) * (b - m - 1.0) * x / ((a + 2.0 * m + 1.0) * (a + 2.0 * m + 2.0));
        1.0 + odd / (1.0 + even / tail)
    });
    let log_beta = libm::lgamma(a) + libm::lgamma(b) - libm::lgamma(a + b);
    libm::exp(a * libm::log(x) + b * libm::log1p(-x) - log_beta) / (a * tail)
}
