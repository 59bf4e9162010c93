//! Closed forms that tables and plots show beside what was measured.

use super::census::Census;
use crate::physics::Rule;
use crate::state::State;
use std::f64::consts::{PI, TAU};

/// The density of speeds in equilibrium, where `variance` is kT / mass.
pub fn maxwell(dim: usize, variance: f64, speed: f64) -> f64 {
    let shell = if dim == 2 { speed / variance } else { (2.0 / (PI * variance)).sqrt() * speed * speed / variance };
    shell * libm::exp(-speed * speed / (2.0 * variance))
}

/// The packing fraction of equal balls whose pressure, times the volume of one, is `reduced` times kT. Beyond freezing it
/// is that of a crystal, by the theory of free volume.
pub fn packing_at(dim: usize, reduced: f64) -> f64 {
    let (freezing, melting, closest) =
        if dim == 2 { (0.7, 0.72, PI / 12f64.sqrt()) } else { (0.494, 0.545, PI / 18f64.sqrt()) };
    let fluid = |packing: f64| Fluid { dim, packing, diameter: 1.0, mass: 1.0 }.compressibility();
    if reduced > freezing * fluid(freezing) {
        return (1.0 / (dim as f64 / reduced + 1.0 / closest)).max(melting);
    }
    // Undamped, this would swing.
    (0..64).fold(reduced.min(freezing), |packing, _| packing * (reduced / (packing * fluid(packing))).sqrt().sqrt())
}

/// An even, elastic fluid of equal balls.
#[derive(Clone, Copy, Debug)]
pub struct Fluid {
    dim: usize,
    packing: f64,
    diameter: f64,
    mass: f64,
}

impl Fluid {
    /// `None` unless the state is one, in a periodic box and below freezing.
    pub fn of(state: &State) -> Option<Fluid> {
        let (dynamics, census, packing) = (&state.dynamics, Census::of(state), state.packing_fraction());
        let dim = dynamics.domain.dim;
        let open = !dynamics.domain.has_walls() && dynamics.obstacles.is_none();
        let even = open && packing < if dim == 2 { 0.7 } else { 0.494 };
        let elastic = matches!(dynamics.rule, Rule::Elastic) && dynamics.restitution == 1.0 && !dynamics.has_extras();
        let fluid = Fluid { dim, packing, diameter: census.least_diameter, mass: census.least_mass };
        (even && elastic && census.count > 1 && census.one_size && census.one_mass).then_some(fluid)
    }

    /// Whose equation of state `compressibility` is.
    pub fn authors(&self) -> &'static str {
        if self.dim == 2 { "Henderson" } else { "Carnahan-Starling" }
    }

    fn contact_value(&self) -> f64 {
        let (packing, free) = (self.packing, 1.0 - self.packing);
        if self.dim == 2 {
            (1.0 - 7.0 * packing / 16.0) / (free * free)
        } else {
            (1.0 - packing / 2.0) / (free * free * free)
        }
    }

    pub fn compressibility(&self) -> f64 {
        1.0 + 2.0 * (self.dim - 1) as f64 * self.packing * self.contact_value()
    }

    /// The excess over an ideal gas, in kT, that follows from `compressibility`.
    pub fn chemical_potential(&self) -> f64 {
        let (packing, free) = (self.packing, 1.0 - self.packing);
        let free_energy = if self.dim == 2 {
            (9.0 * packing / free - 7.0 * libm::log1p(-packing)) / 8.0
        } else {
            packing * (4.0 - 3.0 * packing) / (free * free)
        };
        free_energy + self.compressibility() - 1.0
    }

    /// The viscosity and the conductivity in Enskog's theory, which Gass worked out for disks.
    pub fn enskog_transport(&self, temperature: f64) -> [f64; 2] {
        let terms = if self.dim == 2 {
            [[1.022 / 2.0 * self.mass, 1.0, 0.8729], [1.029 * 2.0, 1.5, 0.8718]]
        } else {
            [[1.016 * 5.0 / 16.0 * self.mass, 0.8, 0.761], [1.025 * 75.0 / 64.0, 1.2, 0.755]]
        };
        let section = if self.dim == 2 { self.diameter } else { self.diameter * self.diameter };
        let unit = (temperature / (PI * self.mass)).sqrt() / (section * self.contact_value());
        let excess = self.compressibility() - 1.0;
        terms.map(|[dilute, first, second]| unit * dilute * (1.0 + excess * (first + excess * second)))
    }

    /// The rate at which a ball forgets its velocity in Enskog's theory: 2 / dim of the collision rate.
    fn friction(&self, temperature: f64) -> f64 {
        4.0 * (self.compressibility() - 1.0) * (temperature / (PI * self.mass)).sqrt() / self.diameter
    }

    pub fn enskog_vacf(&self, temperature: f64, lag: f64) -> f64 {
        self.dim as f64 * temperature / self.mass * libm::exp(-self.friction(temperature) * lag)
    }

    pub fn enskog_msd(&self, temperature: f64, lag: f64) -> f64 {
        let friction = self.friction(temperature);
        2.0 * self.enskog_vacf(temperature, 0.0) * (lag + libm::expm1(-friction * lag) / friction) / friction
    }

    /// S(k) in the Percus-Yevick approximation, which has a closed form for spheres only.
    pub fn structure_factor(&self, wavenumber: f64) -> Option<f64> {
        (self.dim == 3).then(|| 1.0 / (1.0 - self.direct_correlation(wavenumber * self.diameter)))
    }

    /// The Percus-Yevick g(r) of spheres, from contact outward.
    pub fn radial_distribution(&self) -> Option<impl Fn(f64) -> f64> {
        const STEP: f64 = 0.05;
        // Beyond contact g - 1 is the indirect correlation, whose transform falls off quickly.
        let term = |index: u32| {
            let k = STEP * (f64::from(index) + 0.5);
            let direct = self.direct_correlation(k);
            (k, STEP * k * direct * direct / (1.0 - direct))
        };
        let terms: Vec<_> = (self.dim == 3).then(|| (0..3000).map(term).collect())?;
        Some(move |distance: f64| {
            let r = distance / self.diameter;
            let transform = terms.iter().map(|(k, term)| term * libm::sin(k * r)).sum::<f64>();
            if r * STEP < 1.0 { 1.0 + transform / (6.0 * TAU * self.packing * r) } else { 1.0 }
        })
    }

    /// The number density times the transform of Wertheim's direct correlation function, with `k` in inverse diameters.
    fn direct_correlation(&self, k: f64) -> f64 {
        const INTERVALS: u32 = 512;
        let (packing, square) = (self.packing, |x: f64| x * x);
        let free = square(square(1.0 - packing));
        let (a, b) = (square(1.0 + 2.0 * packing) / free, -6.0 * packing * square(1.0 + packing / 2.0) / free);
        let simpson = |index: u32| {
            let r = f64::from(index) / f64::from(INTERVALS);
            let weight = if index == INTERVALS { 1.0 } else { f64::from(2 + 2 * (index % 2)) };
            -weight * (a + b * r + 0.5 * packing * a * r * r * r) * r * libm::sin(k * r) / k
        };
        24.0 * packing * (1..=INTERVALS).map(simpson).sum::<f64>() / f64::from(3 * INTERVALS)
    }
}

#[cfg(test)]
mod tests {
    use super::Fluid;

    #[test]
    fn percus_yevick_has_its_known_compressibility_and_contact_value() {
        let fluid = Fluid { dim: 3, packing: 0.3, diameter: 2.0, mass: 1.0 };
        assert!((fluid.structure_factor(1e-4).unwrap() / (0.2401 / 2.56) - 1.0).abs() < 1e-6);
        assert!((fluid.radial_distribution().unwrap()(2.0) / (1.15 / 0.49) - 1.0).abs() < 0.01);
    }
}
