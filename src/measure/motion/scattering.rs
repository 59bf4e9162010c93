//! The self-intermediate scattering function, and the time in which it relaxes.

use crate::measure::Estimate;

/// The mean of `cos(k · moved)` over all directions of `k` in some axes, where `phase` is the product of their lengths.
pub fn over_directions(axes: usize, phase: f64) -> f64 {
    match axes {
        1 => libm::cos(phase),
        2 => libm::j0(phase),
        _ if phase > 0.0 => libm::sin(phase) / phase,
        _ => 1.0,
    }
}

/// The lag at which the function first falls to 1/e, or why there is none.
///
/// Between two lags it is taken for `exp(-(lag / time)^power)`, which is exact for free flight and for diffusion.
pub fn relaxation_time(curve: &[(f64, Estimate)]) -> Result<Estimate, String> {
    let level = libm::exp(-1.0);
    let Some(after) = curve.iter().position(|(_, point)| point.value <= level) else {
        let (lag, least) = curve.last().map_or((0.0, 1.0), |(lag, point)| (*lag, point.value));
        return Err(format!(
            "at the longest lag, {lag}, the scattering function is still {least:.2}, above 1/e: raise --time, or \
             measure.max_lag if it is given"
        ));
    };
    let straightened = |index: usize| {
        let (lag, point) = curve[index];
        (libm::log(lag), libm::log(-libm::log(point.value.clamp(1e-3, 1.0))))
    };
    let power = |(x0, y0): (f64, f64), (x1, y1): (f64, f64)| (y1 - y0) / (x1 - x0);
    let (above, below) = (straightened(after.max(1) - 1), straightened(after));
    let time = libm::exp(above.0 - above.1 / power(above, below));
    // Noise can make the step between two close lags seem steep, and so the error small.
    let wide = power(straightened(after.max(3) - 2), straightened((after + 1).min(curve.len() - 1)));
    let least = if wide > 0.0 { wide.min(power(above, below)) } else { power(above, below) };
    let noise = curve[after.max(1) - 1].1.error.zip(curve[after].1.error).map(|(a, b)| a.max(b));
    Estimate::new(time, noise.map(|noise| time * noise / (level * least)))
        .ok_or_else(|| "the scattering function has relaxed by the first lag: lower measure.max_lag".into())
}
