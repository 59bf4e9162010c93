//! DynamO's XML configurations, if they describe additive, elastic hard spheres and nothing more.

mod ranges;
mod xml;

use std::io::Read;

use self::ranges::Range;
use self::xml::Element;
use super::fault::{Fault, Parsed, quote};
use super::text::{Digits, integer, is_infinity, number};
use super::{Frame, Species, check, species};

const REMOVE: &str = "remove it from the file to run plain hard spheres";
/// The most species, and the most interactions. Interactions are told apart by the bits of a `u128`.
const MAX_RULES: usize = 128;

pub(super) fn read(input: Box<dyn Read>) -> Parsed<Frame> {
    let mut reader: Option<Reader> = None;
    let mut parser = xml::Parser::new(input);
    while let Some(element) = parser.next_named(&["Simulation", "Pt"])? {
        match (element.name.as_str(), &mut reader) {
            ("Simulation", None) => Reader::new(&element).map(|new| reader = Some(new)),
            ("Pt", Some(reader)) => reader.push(&element),
            _ => Err(Fault::new("one <Simulation> must come before the particles")),
        }
        .map_err(|fault| fault.at(element.line))?;
    }
    let reader = reader.ok_or_else(|| Fault::new("no <Simulation> element: this is not a DynamO configuration"))?;
    reader.finish()
}

/// A diameter or a mass: one number, or the name of an attribute of each particle.
#[derive(PartialEq)]
enum Quantity {
    Fixed(f64),
    PerParticle(String),
}

impl Quantity {
    fn parse(text: &str, digits: &mut Digits) -> Quantity {
        digits.read(text).map_or_else(|_| Quantity::PerParticle(text.into()), Quantity::Fixed)
    }

    fn of(&self, particle: &Element, digits: &mut Digits) -> Parsed<f64> {
        match self {
            Quantity::Fixed(value) => Ok(*value),
            Quantity::PerParticle(name) => digits.read(particle.require(name)?),
        }
    }
}

struct Interaction {
    diameter: Quantity,
    /// It applies to a ball of one range with a ball of the other.
    ranges: [Range; 2],
    line: u32,
}

/// Which interactions hold a ball in their first range, and in their second.
type Membership = [u128; 2];

#[derive(Default)]
struct Reader {
    frame: Frame,
    masses: Vec<(Range, Quantity)>,
    species: Species,
    interactions: Vec<Interaction>,
    /// The distinct memberships met so far.
    classes: Vec<Membership>,
    position_digits: Digits,
    size_digits: Digits,
}

/// Refuses an element unless it has one of the given types.
fn require_type(element: &Element, modelled: &[&str]) -> Parsed<()> {
    let kind = element.get("Type").unwrap_or_default();
    if modelled.iter().any(|name| name.eq_ignore_ascii_case(kind)) {
        return Ok(());
    }
    let remedy = match modelled.first() {
        Some(name) => format!("only Type=\"{name}\" is read"),
        None => REMOVE.into(),
    };
    Err(Fault::unmodelled(format!("the {} of type {}", quote(&element.name), quote(kind)), &remedy).at(element.line))
}

fn vector(element: &Element, digits: &mut Digits) -> Parsed<[f64; 3]> {
    let mut component = |name| digits.read(element.require(name)?).map_err(|fault| fault.at(element.line));
    Ok([component("x")?, component("y")?, component("z")?])
}

impl Reader {
    fn new(simulation: &Element) -> Parsed<Reader> {
        let mut reader = Reader::default();
        let inside = |name: &'static str| simulation.all(name).flat_map(|group| &group.children);
        simulation.all("Dynamics").try_for_each(|dynamics| require_type(dynamics, &["Newtonian"]))?;
        inside("Globals").try_for_each(|global| require_type(global, &["Cells", "PBCSentinel"]))?;
        ["Locals", "SystemEvents", "Topology"].into_iter().flat_map(inside).try_for_each(|e| require_type(e, &[]))?;
        if inside("Genus").count().max(inside("Interactions").count()) > MAX_RULES {
            return Err(Fault::new(format!("at most {MAX_RULES} species and {MAX_RULES} interactions are read")));
        }
        for species in inside("Genus") {
            reader.add_species(species).map_err(|fault| fault.at(species.line))?;
        }
        for interaction in inside("Interactions") {
            reader.add_interaction(interaction).map_err(|fault| fault.at(interaction.line))?;
        }
        let boundary = simulation.child("BC")?;
        require_type(boundary, &["PBC", "None"])?;
        if require_type(boundary, &["PBC"]).is_ok() {
            let mut digits = Digits::default();
            reader.frame.lengths = Some(vector(simulation.child("SimulationSize")?, &mut digits)?);
            reader.frame.precision.length = digits.precision();
            reader.frame.periodic = Some([true; 3]);
        }
        Ok(reader)
    }

    fn add_species(&mut self, element: &Element) -> Parsed<()> {
        require_type(element, &["Point", "FixedCollider"])?;
        let name = element.require("Name")?;
        species::check_name(name)?;
        self.species.names.push(name.into());
        let is_fixed = require_type(element, &["Point"]).is_err() || element.get("Mass").is_some_and(is_infinity);
        let mass = match is_fixed {
            true => Quantity::Fixed(f64::INFINITY),
            false => Quantity::parse(element.require("Mass")?, &mut Digits::default()),
        };
        self.masses.push((Range::parse(element.child("IDRange")?)?, mass));
        Ok(())
    }

    fn add_interaction(&mut self, element: &Element) -> Parsed<()> {
        require_type(element, &["HardSphere"])?;
        if element.get("Elasticity").is_some_and(|value| !number(value).is_ok_and(|value| value == 1.0)) {
            return Err(Fault::unmodelled("an Elasticity other than 1 in a state file", REMOVE));
        }
        if element.get("TangentialElasticity").is_some() {
            return Err(Fault::unmodelled("rough spheres (TangentialElasticity)", REMOVE));
        }
        let diameter = Quantity::parse(element.require("Diameter")?, &mut self.size_digits);
        let ranges = Range::parse_pair(element.child("IDPairRange")?)?;
        self.interactions.push(Interaction { diameter, ranges, line: element.line });
        Ok(())
    }

    /// The first interaction that applies to a pair, as in DynamO.
    fn between(&self, a: Membership, b: Membership) -> Parsed<&Interaction> {
        let first = ((a[0] & b[1]) | (a[1] & b[0])).trailing_zeros();
        self.interactions.get(first as usize).ok_or_else(|| Fault::new("some particles have no <Interaction>"))
    }

    fn push(&mut self, particle: &Element) -> Parsed<()> {
        // DynamO numbers particles by their order, whatever their ID attributes say.
        let row = check::count(self.frame.count() as u64 + 1)? as u32 - 1;
        let species = self.masses.iter().position(|(range, _)| range.contains(row));
        let species = species.ok_or_else(|| Fault::new(format!("particle {row} belongs to no <Species>")))?;
        if particle.get("Static").is_some() && self.masses[species].1 != Quantity::Fixed(f64::INFINITY) {
            return Err(Fault::unmodelled("static particles of finite mass", "make their species a FixedCollider"));
        }
        let membership = self.classify(row)?;
        let mut size_digits = self.size_digits;
        let diameter = self.between(membership, membership)?.diameter.of(particle, &mut size_digits)?;
        self.size_digits = size_digits;

        let (frame, unwatched) = (&mut self.frame, &mut Digits::default());
        frame.positions.push(vector(particle.child("P")?, &mut self.position_digits)?);
        frame.velocities.get_or_insert_default().push(vector(particle.child("V")?, unwatched)?);
        frame.masses.get_or_insert_default().push(self.masses[species].1.of(particle, unwatched)?);
        frame.radii.get_or_insert_default().push(0.5 * diameter);
        frame.ids.get_or_insert_default().push(particle.get("ID").map_or(Ok(row), integer)?);
        frame.lines.push(particle.line);
        self.species.index.push(species as u32);
        Ok(())
    }

    fn classify(&mut self, row: u32) -> Parsed<Membership> {
        let holds = |side: usize| self.interactions.iter().map(move |rule| u128::from(rule.ranges[side].contains(row)));
        let membership = [0, 1].map(|side| holds(side).rev().fold(0, |bits, bit| bits << 1 | bit));
        if !self.classes.contains(&membership) {
            self.classes.push(membership);
        }
        if self.classes.len() > MAX_RULES {
            return Err(Fault::new(format!("the interactions divide the particles into more than {MAX_RULES} kinds")));
        }
        Ok(membership)
    }

    /// A radius a ball can only express contact distances that are the mean of two diameters.
    fn check_additive(&self, a: Membership, b: Membership) -> Parsed<()> {
        let cross = self.between(a, b)?;
        let additive = match (&self.between(a, a)?.diameter, &self.between(b, b)?.diameter, &cross.diameter) {
            (Quantity::Fixed(a), Quantity::Fixed(b), Quantity::Fixed(cross)) => {
                (0.5 * (a + b) - cross).abs() <= 4.0 * self.size_digits.precision()
            }
            (a, b, cross) => a == cross && b == cross,
        };
        let remedy = "make the diameter between two species the mean of their own";
        if additive { Ok(()) } else { Err(Fault::unmodelled("non-additive diameters", remedy).at(cross.line)) }
    }

    fn finish(self) -> Parsed<Frame> {
        for (index, &a) in self.classes.iter().enumerate() {
            self.classes[..index].iter().try_for_each(|&b| self.check_additive(a, b))?;
        }
        let species = Some(self.species).filter(|species| !species.index.is_empty());
        let mut frame = Frame { dim: 3, species, ..self.frame };
        frame.drop_placeholder_species("Bulk");
        frame.precision.position = self.position_digits.precision();
        frame.precision.radius = self.size_digits.precision();
        if let Some(lengths) = frame.lengths {
            frame.set_box(lengths.map(|side| -0.5 * side), lengths);
        }
        frame.flatten_if_thin()?;
        Ok(frame)
    }
}
