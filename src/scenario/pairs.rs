//! What holds between two balls besides contact: stepped potentials and bonds.

use super::{CollisionKind, EngineName, PerAxis, Scenario, Start};
use crate::Result;
use crate::error::refuse;
use crate::keys::{key, table};
use crate::physics::Potential;

/// A shell's number must fit in a byte.
const MAX_STEPS: usize = 250;
const MAX_TABLES: usize = 5000;
/// The longest range and the longest bond, in contact distances. A ball then has thousands of neighbours.
pub(crate) const MAX_RANGE: f64 = 20.0;
const BOND_LENGTH: [f64; 2] = [0.9, 1.1];

table! {
    /// The potential between two species. Distances are multiples of the sum of the two radii.
    pub struct Pair {
        /// The names of the two species. With none, it holds between all that have no table of their own.
        pub between: Vec<String>,
        /// The distance of the hard core. With 0 the two pass through each other.
        pub core: Option<f64> = 1.0 => key().within(0.0, MAX_RANGE),
        /// From the core outward, each step's distance and the energy of the pair just inside it.
        pub steps: Vec<[f64; 2]> => key().signed(),
    }
}

table! {
    /// Bonds of one length.
    pub struct Bond {
        /// The ids of the two balls of each.
        pub pairs: Vec<[u32; 2]>,
        /// The shortest and the longest distance, as multiples of the sum of the two radii. `bond_length` by default.
        pub length: Option<PerAxis<f64>> => key().within(0.0, MAX_RANGE),
    }
}

impl Pair {
    /// Neighbouring shells of one energy are one shell.
    pub(crate) fn potential(&self) -> Potential {
        let mut potential = Potential::hard(self.core());
        for (index, &[edge, energy]) in self.steps.iter().enumerate() {
            if energy != self.steps.get(index + 1).map_or(0.0, |next| next[1]) {
                potential.edges.push(edge);
                potential.energies.push(energy);
            }
        }
        potential
    }

    fn check(&self, key: &str) -> Result<()> {
        if !matches!(self.between.len(), 0 | 2) {
            refuse!("«{key}.between» has {} names: give two species, which may be the same", self.between.len());
        }
        if self.steps.len() > MAX_STEPS {
            refuse!("«{key}.steps» has {} steps, and the most is {MAX_STEPS}: use wider ones", self.steps.len());
        }
        let edges: Vec<f64> = [self.core()].into_iter().chain(self.steps.iter().map(|step| step[0])).collect();
        if let Some(two) = edges.windows(2).find(|two| two[1] <= two[0] || two[1] > MAX_RANGE) {
            refuse!(
                "«{key}.steps» has the distance {} after {}: give each step as [distance, energy], with distances that \
                 rise from the core's to at most {MAX_RANGE}",
                two[1],
                two[0]
            );
        }
        Ok(())
    }
}

fn check_length(key: &str, length: &Option<PerAxis<f64>>) -> Result<()> {
    match length.as_ref().map(|length| &length.0[..]) {
        None => Ok(()),
        Some(&[shortest, longest]) if shortest < longest => Ok(()),
        Some(_) => refuse!("«{key}» needs the shortest length and then a longer one, such as 0.9,1.1"),
    }
}

impl Scenario {
    /// The potential of the pairs of species that no table names.
    pub(crate) fn common_potential(&self) -> Potential {
        let well = self.well.map(|width| Pair { steps: vec![[width, -self.well_depth()]], ..Pair::default() });
        well.as_ref()
            .or(self.pair.iter().find(|pair| pair.between.is_empty()))
            .map_or(Potential::hard(1.0), Pair::potential)
    }

    /// Of a bond that has this length of its own, or none.
    pub(crate) fn bond_potential(&self, own: Option<&PerAxis<f64>>) -> Potential {
        Potential::bond(own.or(self.bond_length.as_ref()).map_or(BOND_LENGTH, |length| [length.0[0], length.0[1]]))
    }

    pub(crate) fn has_bonds(&self) -> bool {
        self.chain.is_some_and(|beads| beads > 1) || self.bond.iter().any(|bond| !bond.pairs.is_empty())
    }

    /// The first key given of the laws that only the exact engines have.
    pub(crate) fn exact_law(&self) -> Option<&'static str> {
        let keys = [
            ("well", self.well.is_some()),
            ("pair", !self.pair.is_empty()),
            ("chain", self.chain.is_some()),
            ("bond", !self.bond.is_empty()),
            ("friction", self.roughness().or(self.wall_roughness()).is_some()),
        ];
        keys.into_iter().find_map(|(key, is_given)| is_given.then_some(key))
    }

    pub(crate) fn check_pairs(&self) -> Result<()> {
        if let Some(key) =
            self.exact_law().filter(|_| self.engine.studies_cells() || self.engine.name() == EngineName::Stepped)
        {
            refuse!(
                "«{key}» does not work with «engine.cells» or «engine.kind=stepped», which are studies of smooth, hard balls"
            );
        }
        if self.pair.len().max(self.bond.len()) > MAX_TABLES {
            refuse!("there are over {MAX_TABLES} tables «pair» or «bond»: put the bonds of one length in one table");
        }
        if self.well == Some(1.0) {
            refuse!("«well=1» has no width: give its outer edge in contact distances, such as 1.5");
        }
        if self.well_depth.is_some() && self.well.is_none() {
            refuse!("«well_depth» needs the width of the well: give «well», such as 1.5");
        }
        fn sorted(pair: &Pair) -> Option<(&String, &String)> {
            pair.between.iter().min().zip(pair.between.iter().max())
        }
        for (index, pair) in self.pair.iter().enumerate() {
            pair.check(&format!("pair.{index}"))?;
            if let Some(other) = self.pair[..index].iter().position(|other| sorted(other) == sorted(pair)) {
                refuse!("«pair.{other}» and «pair.{index}» are between the same species: keep one of them");
            }
            if pair.between.is_empty() && self.well.is_some() {
                refuse!(
                    "«well» and «pair.{index}» both hold between all species: keep one, or give «pair.{index}.between»"
                );
            }
        }
        check_length("bond_length", &self.bond_length)?;
        (0..)
            .zip(&self.bond)
            .try_for_each(|(index, bond)| check_length(&format!("bond.{index}.length"), &bond.length))?;
        if self.bond_length.is_some() && !self.has_bonds() && self.input.is_none() {
            refuse!("«bond_length» is given, but nothing is bonded: give «chain», or a table «bond»");
        }
        let is_plain = matches!(self.start, None | Some(Start::Random | Start::Fluid | Start::Sediment));
        if self.has_bonds() && !(is_plain && self.region.is_none()) {
            refuse!(
                "bonded balls start as random walks through the box, or from a state file: leave out «start» and «region»"
            );
        }
        if self.start == Some(Start::Jammed) && self.pair.iter().any(|pair| pair.core() != 1.0) {
            refuse!(
                "«start=jammed» grows balls whose diameters add up: leave out the core of each «pair», or give a «density»"
            );
        }
        if self.roughness().is_some() && self.collision() != CollisionKind::Elastic {
            refuse!(
                "«friction» and «tangential_restitution» need «collision=elastic»; for walls alone give «wall_friction»"
            );
        }
        Ok(())
    }
}
