//! The measured part of a run's summary.

use super::Estimate;
use serde::{Deserialize, Serialize};

/// Means from the end of the warm-up to the end of the run. What does not exist, or was not asked for, is `None`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Estimates {
    /// The virial pressure over the box, or over what obstacles leave of it.
    pub pressure: Option<Estimate>,
    /// Z = PV / NkT.
    pub compressibility: Option<Estimate>,
    /// kT, which leaves out a total momentum that is conserved, and its degrees of freedom.
    pub mean_temperature: Option<Estimate>,
    /// Collisions per ball and unit of time. Each collision counts for two balls.
    pub collision_rate: Option<Estimate>,
    /// The inverse of the collision rate.
    pub mean_free_time: Option<Estimate>,
    /// The energy of the stepped potentials, per ball.
    pub potential_energy: Option<Estimate>,
    /// The root mean square radius of gyration of the molecules that bonds make.
    pub gyration_radius: Option<Estimate>,
    /// The kT of the spin of rough balls. Without them the JSON has no such key, since rigid bodies have their own.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub rotational_temperature: Option<Estimate>,
    /// The packing fraction, where the box or the number of balls changes.
    pub mean_packing_fraction: Option<Estimate>,
    /// The number of balls, where there are sources or sinks.
    pub mean_balls: Option<Estimate>,
    /// The balls that all sinks take in a unit of time.
    pub flow_rate: Option<Estimate>,
    /// The same for each sink, in the scenario's order.
    pub sink_flow_rate: Vec<Option<Estimate>>,
    /// The balls that all sources add in a unit of time.
    pub inflow_rate: Option<Estimate>,
    /// The force per area on each wall.
    pub wall_pressure: Option<Walls>,
    /// The normal force per area on each obstacle, in the scenario's order.
    pub obstacle_pressure: Vec<Option<Estimate>>,
    /// The net force on each obstacle, along each axis.
    pub obstacle_force: Vec<Vec<Option<Estimate>>>,
    /// The symmetric pressure tensor.
    pub pressure_tensor: Option<Tensor>,
    /// The kT of each species, in the scenario's order.
    pub species_temperature: Vec<Option<Estimate>>,
    /// g(r) at contact, if all balls have one size.
    pub contact_value: Option<Estimate>,
    /// The Z that the density of pairs at contact implies for elastic balls in equilibrium.
    pub contact_compressibility: Option<Estimate>,
    /// The global |psi6| of disks, or Q6 of spheres.
    pub bond_order: Option<Estimate>,
    /// The mean over balls of their own |psi6| or q6.
    pub local_bond_order: Option<Estimate>,
    /// The self-diffusion coefficient, from the slope of the mean squared displacement, once that is straight.
    pub diffusion: Option<Estimate>,
    /// The same for each species, if there are two to four.
    pub species_diffusion: Vec<Option<Estimate>>,
    /// The shear viscosity.
    pub viscosity: Option<Estimate>,
    /// The thermal conductivity: the heat flux over the gradient of kT.
    pub conductivity: Option<Estimate>,
    /// The excess over an ideal gas of the same number density, in kT. Of a mixture it is the mean over the balls.
    pub chemical_potential: Option<Estimate>,
    /// The same for each species, if there are two to four.
    pub species_chemical_potential: Vec<Option<Estimate>>,
    /// The energy that each thermal wall gives to the balls, per area and time.
    pub heat_flux: Option<Walls>,
    /// The lag at which the self-intermediate scattering function falls to 1/e.
    pub relaxation_time: Option<Estimate>,
    /// The same for each species, if there are two to four.
    pub species_relaxation_time: Vec<Option<Estimate>>,
    /// The share of the balls that are in a crystal.
    pub crystalline_fraction: Option<Estimate>,
}

/// Declares a struct of six optional estimates that converts from and to an array.
macro_rules! six_estimates {
    ($(#[$doc:meta])* $name:ident { $($field:ident: $about:literal),* }) => {
        $(#[$doc])*
        #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
        #[non_exhaustive]
        pub struct $name {
            $(#[doc = $about] pub $field: Option<Estimate>),*
        }

        impl $name {
            pub(super) const NAMES: [&str; 6] = [$(stringify!($field)),*];

            pub(crate) fn from([$($field),*]: [Option<Estimate>; 6]) -> $name {
                $name { $($field),* }
            }

            pub(super) fn each_mut(&mut self) -> [&mut Option<Estimate>; 6] {
                [$(&mut self.$field),*]
            }

            fn named(&self) -> [(&'static str, Option<Estimate>); 6] {
                [$((stringify!($field), self.$field)),*]
            }
        }
    };
}

six_estimates! {
    /// The components of a symmetric tensor. Disks have none along z.
    Tensor {
        xx: "Normal, along x.", yy: "Normal, along y.", zz: "Normal, along z.",
        xy: "Shear in the xy plane.", xz: "Shear in the xz plane.", yz: "Shear in the yz plane."
    }
}

six_estimates! {
    /// A value for each face of the box that is a wall.
    Walls {
        x_low: "At x = 0.", x_high: "At the far end of x.", y_low: "At y = 0.", y_high: "At the far end of y.",
        z_low: "At z = 0.", z_high: "At the far end of z."
    }
}

impl Estimates {
    /// Those that exist, each with a label for people to read.
    pub(crate) fn labelled(&self) -> Vec<(String, Estimate)> {
        let plain = |(label, estimate): (&str, _)| (label.to_owned(), estimate);
        let always = [
            ("pressure", self.pressure),
            ("Z = PV/NkT", self.compressibility),
            ("mean kT", self.mean_temperature),
            ("rotational kT", self.rotational_temperature),
            ("potential energy", self.potential_energy),
            ("gyration radius", self.gyration_radius),
            ("collision rate", self.collision_rate),
            ("mean free time", self.mean_free_time),
            ("mean packing fraction", self.mean_packing_fraction),
            ("mean number of balls", self.mean_balls),
            ("inflow rate", self.inflow_rate),
            ("flow rate", self.flow_rate),
        ];
        let sinks = self.sink_flow_rate.iter().enumerate().filter(|_| self.sink_flow_rate.len() > 1);
        let walls = self.wall_pressure.iter().flat_map(Walls::named);
        let obstacles = self.obstacle_pressure.iter().enumerate();
        let tensor = self.pressure_tensor.iter().flat_map(Tensor::named);
        let species = self.species_temperature.iter().enumerate();
        let flux = self.heat_flux.iter().flat_map(Walls::named);
        let by_species = [
            ("diffusion", &self.species_diffusion),
            ("relaxation time", &self.species_relaxation_time),
            ("excess chemical potential", &self.species_chemical_potential),
        ];
        let by_species = by_species.into_iter().flat_map(|(label, each)| {
            each.iter().enumerate().map(move |(kind, &estimate)| (format!("{label} of species {kind}"), estimate))
        });
        let asked = [
            ("g at contact", self.contact_value),
            ("Z from contacts", self.contact_compressibility),
            ("bond order", self.bond_order),
            ("local bond order", self.local_bond_order),
            ("crystalline fraction", self.crystalline_fraction),
            ("diffusion", self.diffusion),
            ("relaxation time", self.relaxation_time),
            ("viscosity", self.viscosity),
            ("conductivity", self.conductivity),
            ("excess chemical potential", self.chemical_potential),
        ];
        (always.into_iter().map(plain))
            .chain(sinks.map(|(index, &estimate)| (format!("flow rate of sink {index}"), estimate)))
            .chain(walls.map(|(name, estimate)| (format!("pressure on {name}"), estimate)))
            .chain(obstacles.map(|(index, &estimate)| (format!("pressure on obstacle {index}"), estimate)))
            .chain(tensor.map(|(name, estimate)| (format!("pressure {name}"), estimate)))
            .chain(species.map(|(kind, &estimate)| (format!("kT of species {kind}"), estimate)))
            .chain(asked.into_iter().map(plain))
            .chain(by_species)
            .chain(flux.map(|(name, estimate)| (format!("heat flux in at {name}"), estimate)))
            .filter_map(|(label, estimate)| Some((label, estimate?)))
            .collect()
    }
}

/// The error to two digits and the value to the same place, as in `3.9841 ± 0.0023`.
impl std::fmt::Display for Estimate {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let magnitude = |x: f64| if x == 0.0 { 0 } else { libm::floor(libm::log10(x.abs())) as i32 };
        // An error that is only rounding says nothing.
        let error = self.error.filter(|&error| error > 1e-12 * self.value.abs());
        let first = magnitude(self.value.abs().max(error.unwrap_or(0.0)));
        let last = error.map_or(first - 5, |error| magnitude(error) - 1);
        let power = if (-4..7).contains(&first) { 0 } else { first };
        let (unit, digits) = (libm::exp10(f64::from(power)), (power - last).max(0) as usize);
        let suffix = if power == 0 { String::new() } else { format!("e{power}") };
        write!(f, "{:.digits$}{suffix}", self.value / unit)?;
        error.map_or(Ok(()), |error| write!(f, " ± {:.digits$}{suffix}", error / unit))
    }
}

#[cfg(test)]
mod tests {
    use super::Estimate;

    #[test]
    fn an_estimate_shows_the_digits_that_its_error_allows() {
        let shown = |value, error| Estimate::new(value, error).unwrap().to_string();
        assert_eq!(shown(3.984_123, Some(0.002_34)), "3.9841 ± 0.0023");
        assert_eq!(shown(-0.000_2, Some(0.013)), "-0.000 ± 0.013");
        assert_eq!(shown(2.5e-9, Some(1.2e-11)), "2.500e-9 ± 0.012e-9");
        assert_eq!(shown(1.0, Some(1e-17)), "1.00000");
        assert_eq!(shown(0.0, None), "0.00000");
    }
}
