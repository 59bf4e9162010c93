//! One `<Interaction>`: its potential, and what a collision at its core does.

use super::xml::Element;
use super::{Quantity, has_type, require_type};
use crate::formats::fault::{Fault, Parsed, quote};
use crate::formats::laws::Steps;
use crate::formats::text::{Digits, number};

const MAX_STEPS: usize = 250;
/// DynamO's own packer makes a hard core from a step of 1e300.
const IMPENETRABLE: f64 = 1e100;

pub(super) struct Interaction {
    /// The unit of the distances in `potential`.
    pub scale: Quantity,
    pub potential: Steps,
    /// If it is a bond, its longest length. The core is its shortest.
    pub bond: Option<f64>,
    pub restitution: f64,
    /// The share of their slip that surfaces keep: 1 if they are smooth.
    pub slip: f64,
    pub line: u32,
}

/// An attribute that DynamO would also take from each particle.
fn constant(element: &Element, name: &str, default: Option<f64>) -> Parsed<f64> {
    if let (None, Some(default)) = (element.get(name), default) {
        return Ok(default);
    }
    let text = element.require(name)?;
    number(text)
        .map_err(|_| Fault::unmodelled(format!("a {name} of {}", quote(text)), "give one number for all particles"))
}

fn lambda(element: &Element) -> Parsed<f64> {
    let lambda = constant(element, "Lambda", None)?;
    if lambda >= 1.0 { Ok(lambda) } else { Err(Fault::new(format!("Lambda is {lambda}; it must be 1 or more"))) }
}

fn stepped(element: &Element) -> Parsed<Steps> {
    let (potential, unit) = (element.child("Potential")?, constant(element, "EnergyScale", None)?);
    require_type(potential, &["Stepped"])?;
    if !potential.require("Direction")?.eq_ignore_ascii_case("Left") {
        return Err(Fault::unmodelled(
            "a stepped potential whose Direction is not Left",
            "use a SquareBond for a bond",
        ));
    }
    let step = |step: &Element| {
        let (distance, energy) = (number(step.require("R")?)?, step.require("E")?);
        Ok([distance, unit * if energy.parse() == Ok(f64::INFINITY) { f64::INFINITY } else { number(energy)? }])
    };
    let placed = |element: &Element| step(element).map_err(|fault: Fault| fault.at(element.line));
    let mut steps = potential.all("Step").map(placed).collect::<Parsed<Vec<_>>>()?;
    steps.sort_by(|a, b| a[0].total_cmp(&b[0]));
    let core = steps.iter().filter(|step| step[1] >= IMPENETRABLE).fold(0.0, |core, step| step[0].max(core));
    steps.retain(|step| step[0] > core);
    if steps.len() > MAX_STEPS {
        return Err(Fault::new(format!("the potential has {} steps, and the most is {MAX_STEPS}", steps.len())));
    }
    Ok(Steps { core, steps })
}

impl Interaction {
    pub fn parse(element: &Element, digits: &mut Digits) -> Parsed<Interaction> {
        require_type(element, &["HardSphere", "SquareWell", "Stepped", "SquareBond", "Null"])?;
        let mut length = |name| element.require(name).map(|text| Quantity::parse(text, digits));
        let (scale, potential) = if has_type(element, "Null") {
            (Quantity::Fixed(0.0), Steps { core: 0.0, steps: Vec::new() })
        } else if has_type(element, "Stepped") {
            (length("LengthScale")?, stepped(element)?)
        } else if has_type(element, "SquareWell") {
            let well = [lambda(element)?, -constant(element, "WellDepth", None)?];
            let steps = [well].into_iter().filter(|&[width, energy]| width > 1.0 && energy != 0.0).collect();
            (length("Diameter")?, Steps { core: 1.0, steps })
        } else {
            (length("Diameter")?, Steps::HARD)
        };
        Ok(Interaction {
            scale,
            potential,
            bond: has_type(element, "SquareBond").then(|| lambda(element)).transpose()?,
            restitution: constant(element, "Elasticity", Some(1.0))?,
            slip: constant(element, "TangentialElasticity", Some(1.0))?,
            line: element.line,
        })
    }

    /// The diameter, in units of `scale`, of a ball that has this interaction with its like.
    pub fn size(&self) -> f64 {
        if self.potential.core > 0.0 { self.potential.core } else { 1.0 }
    }

    /// The unit of its distances over the contact distance of two balls, which take their sizes from these interactions.
    pub fn unit(&self, [a, b]: [&Interaction; 2]) -> Parsed<f64> {
        match (&a.scale, &b.scale, &self.scale) {
            (_, _, Quantity::Fixed(0.0)) => Ok(0.0),
            (Quantity::Fixed(of_a), Quantity::Fixed(of_b), Quantity::Fixed(own)) => {
                let unit = own / (0.5 * (of_a * a.size() + of_b * b.size()));
                let fault = || Fault::unmodelled("a distance between two points", "give them a positive Diameter");
                if unit > 0.0 && unit.is_finite() { Ok(unit) } else { Err(fault().at(self.line)) }
            }
            (of_a, of_b, own) if of_a == own && of_b == own && a.size() == b.size() => Ok(1.0 / a.size()),
            _ => Err(Fault::unmodelled(
                "non-additive diameters that differ from particle to particle",
                "take every Diameter from one property, or give each as a number",
            )
            .at(self.line)),
        }
    }

    /// In contact distances. A core that is within `precision` of the sum of the radii is that sum.
    pub fn potential_between(&self, sizes: [&Interaction; 2], precision: f64) -> Parsed<Steps> {
        let (unit, Steps { core, steps }) = (self.unit(sizes)?, &self.potential);
        let is_additive = match (&sizes[0].scale, &sizes[1].scale, &self.scale) {
            (Quantity::Fixed(a), Quantity::Fixed(b), Quantity::Fixed(own)) => {
                (0.5 * (a * sizes[0].size() + b * sizes[1].size()) - own * core).abs() <= 4.0 * precision
            }
            _ => unit > 0.0 && *core == sizes[0].size(),
        };
        let scaled = |distance: f64| if is_additive && *core > 0.0 { distance / core } else { distance * unit };
        Ok(Steps { core: scaled(*core), steps: steps.iter().map(|&[at, energy]| [scaled(at), energy]).collect() })
    }
}
