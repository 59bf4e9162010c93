//! DynamO's XML configurations, with their potentials, bonds and thermostat. Whatever a run cannot express is refused.

mod interaction;
mod ranges;
mod rules;
mod xml;

use std::io::Read;

use self::ranges::Range;
use self::rules::Rules;
use self::xml::Element;
use super::fault::{Fault, Parsed, quote};
use super::laws::Bath;
use super::text::{Digits, integer, is_infinity, number};
use super::{Frame, Species, check, species};

const REMOVE: &str = "remove it from the file to run the rest";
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

#[derive(Default)]
struct Reader {
    frame: Frame,
    masses: Vec<(Range, Quantity)>,
    species: Species,
    rules: Rules,
    /// With the dimensions in which it draws velocities, and its line.
    thermostat: Option<(Bath, usize, u32)>,
    position_digits: Digits,
    size_digits: Digits,
}

fn has_type(element: &Element, kind: &str) -> bool {
    element.get("Type").is_some_and(|own| own.eq_ignore_ascii_case(kind))
}

/// Refuses an element unless it has one of the given types.
fn require_type(element: &Element, modelled: &[&str]) -> Parsed<()> {
    if modelled.iter().any(|name| has_type(element, name)) {
        return Ok(());
    }
    let kind = element.get("Type").unwrap_or_default();
    let remedy =
        if modelled.is_empty() { REMOVE.into() } else { format!("the types read are {}", modelled.join(", ")) };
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
        inside("Locals").try_for_each(|local| require_type(local, &[]))?;
        // A chain only names molecules for DynamO's measurements. The bonds are interactions.
        inside("Topology").try_for_each(|structure| require_type(structure, &["Chain"]))?;
        for system in inside("SystemEvents") {
            reader.add_thermostat(system).map_err(|fault| fault.at(system.line))?;
        }
        if inside("Genus").count().max(inside("Interactions").count()) > MAX_RULES {
            return Err(Fault::new(format!("at most {MAX_RULES} species and {MAX_RULES} interactions are read")));
        }
        for species in inside("Genus") {
            reader.add_species(species).map_err(|fault| fault.at(species.line))?;
        }
        for interaction in inside("Interactions") {
            reader.rules.add(interaction, &mut reader.size_digits).map_err(|fault| fault.at(interaction.line))?;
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
        require_type(element, &["Point", "SphericalTop", "FixedCollider"])?;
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

    fn add_thermostat(&mut self, element: &Element) -> Parsed<()> {
        require_type(element, &["Andersen"])?;
        if self.thermostat.is_some() || !has_type(element.child("IDRange")?, "All") {
            return Err(Fault::unmodelled("a thermostat for some of the particles", "give one, with the IDRange All"));
        }
        let (temperature, interval) = (number(element.require("Temperature")?)?, number(element.require("MFT")?)?);
        if temperature <= 0.0 || interval <= 0.0 {
            return Err(Fault::new("the thermostat's Temperature and MFT must be positive"));
        }
        if element.get("SetPoint").is_some() {
            self.frame
                .notes
                .push("the thermostat keeps the rate that it has in the file, which DynamO would tune".into());
        }
        let dim = element.get("Dimensions").map_or(Ok(3), integer)?;
        self.thermostat = Some((Bath { temperature, rate: 1.0 / interval }, dim, element.line));
        Ok(())
    }

    fn push(&mut self, particle: &Element) -> Parsed<()> {
        // DynamO numbers particles by their order, whatever their ID attributes say.
        let row = check::count(self.frame.count() as u64 + 1)? as u32 - 1;
        let species = self.masses.iter().position(|(range, _)| range.contains(row));
        let species = species.ok_or_else(|| Fault::new(format!("particle {row} belongs to no <Species>")))?;
        if particle.get("Static").is_some() && self.masses[species].1 != Quantity::Fixed(f64::INFINITY) {
            return Err(Fault::unmodelled("static particles of finite mass", "make their species a FixedCollider"));
        }
        let sizing = self.rules.classify()?;
        let diameter = sizing.size() * sizing.scale.of(particle, &mut self.size_digits)?;

        let (frame, unwatched) = (&mut self.frame, &mut Digits::default());
        frame.positions.push(vector(particle.child("P")?, &mut self.position_digits)?);
        frame.velocities.get_or_insert_default().push(vector(particle.child("V")?, unwatched)?);
        frame.masses.get_or_insert_default().push(self.masses[species].1.of(particle, unwatched)?);
        frame.radii.get_or_insert_default().push(0.5 * diameter);
        frame.ids.get_or_insert_default().push(particle.get("ID").map_or(Ok(row), integer)?);
        frame.lines.push(particle.line);
        if let Some(spin) = particle.all("O").next() {
            let spins = frame.spins.get_or_insert_default();
            spins.resize(row as usize, [0.0; 3]);
            spins.push(vector(spin, unwatched)?);
        }
        self.species.index.push(species as u32);
        Ok(())
    }

    fn finish(mut self) -> Parsed<Frame> {
        self.rules.apply(&mut self.frame, &mut self.species, self.size_digits.precision())?;
        let species = Some(self.species).filter(|species| !species.index.is_empty());
        let mut frame = Frame { dim: 3, species, ..self.frame };
        frame.spins.iter_mut().for_each(|spins| spins.resize(frame.positions.len(), [0.0; 3]));
        frame.drop_placeholder_species("Bulk");
        frame.precision.position = self.position_digits.precision();
        frame.precision.radius = self.size_digits.precision();
        if frame.lengths.is_none() && !frame.bonds.is_empty() {
            give_room(&mut frame);
        } else if let Some(lengths) = frame.lengths {
            frame.set_box(lengths.map(|side| -0.5 * side), lengths);
        }
        choose_dimensions(&mut frame, self.thermostat.map(|(_, dim, _)| dim))?;
        if let Some((bath, dim, line)) = self.thermostat {
            if dim != frame.dim || frame.laws.tangential_restitution.is_some() {
                let feature = "a thermostat that leaves spins, or some components of the velocities, as they are";
                return Err(Fault::unmodelled(feature, REMOVE).at(line));
            }
            frame.laws.thermostat = Some(bath);
        }
        Ok(frame)
    }
}

/// The furthest that two balls which are not bonded feel each other.
fn reach(frame: &Frame) -> f64 {
    let ranges = frame.laws.potentials.iter().map(|(_, it)| it.steps.last().map_or(it.core, |step| step[0]));
    2.0 * frame.largest_radius() * ranges.fold(1.0, f64::max)
}

/// Stands in for unbounded space: a periodic box in which no molecule can reach its own image.
fn give_room(frame: &mut Frame) {
    let (molecules, diameter) = (frame.molecules(), 2.0 * frame.largest_radius());
    let mut spans = vec![0.0; frame.count()];
    for (kind, [a, _]) in frame.each_bond() {
        spans[molecules[a as usize] as usize] += diameter * frame.bonds[kind].length.map_or(0.0, |length| length[1]);
    }
    let extents = [0, 1, 2].map(|axis| frame.extent(axis));
    let widest = extents.iter().map(|(low, high)| high - low).chain(spans).fold(0.0, f64::max);
    let longest = frame.bonds.iter().flat_map(|bonds| bonds.length).map(|length| diameter * length[1]);
    let side = widest + 2.0 * longest.fold(reach(frame), f64::max);
    frame.set_box(extents.map(|(low, high)| 0.5 * (low + high - side)), [side; 3]);
    frame.periodic = Some([true; 3]);
    frame.notes.push(format!(
        "the file has no boundary, so its molecules get a periodic box of side {side:.1}, in which none can reach its own \
         image; --box sets another"
    ));
}

/// DynamO has only spheres. Its disks lie in one plane, of a box that is little deeper than their potential reaches.
fn choose_dimensions(frame: &mut Frame, of_thermostat: Option<usize>) -> Parsed<()> {
    let is_shallow = frame.lengths.is_some_and(|[.., depth]| depth <= 4.1 * reach(frame));
    let has_potentials = !frame.laws.potentials.is_empty();
    match of_thermostat {
        Some(3) => {}
        Some(2) if frame.is_flat() => frame.flatten()?,
        _ if has_potentials && is_shallow && frame.is_flat() => {
            frame.notes.push("read as 2-D: the balls lie in one plane of a shallow box".into());
            frame.flatten()?;
        }
        _ => frame.flatten_if_thin()?,
    }
    if frame.dim == 2 && frame.laws.tangential_restitution.is_some() {
        let remedy = "disks have another moment of inertia, so make the box deeper than two diameters";
        return Err(Fault::unmodelled("rough spheres (TangentialElasticity) in a plane", remedy));
    }
    Ok(())
}
