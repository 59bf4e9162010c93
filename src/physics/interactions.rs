//! What holds between two balls besides contact: a stepped potential for each pair of species, and bonds.

use super::{Ball, BallId, Domain};
use serde::{Deserialize, Serialize};
use std::sync::Arc;

/// Concentric *shells* round a hard core, each with its own energy. Distances are multiples of the sum of the radii.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Potential {
    /// The core, and then the outer edge of each shell, rising.
    pub edges: Vec<f64>,
    /// Of each shell. Beyond the last it is 0.
    pub energies: Vec<f64>,
    /// Whether it has one shell, which the pair cannot leave.
    pub is_bond: bool,
}

impl Potential {
    pub fn hard(core: f64) -> Potential {
        Potential { edges: vec![core], energies: Vec::new(), is_bond: false }
    }

    pub fn bond([shortest, longest]: [f64; 2]) -> Potential {
        Potential { edges: vec![shortest, longest], energies: vec![0.0], is_bond: true }
    }

    pub fn core(&self) -> f64 {
        self.edges[0]
    }

    pub fn range(&self) -> f64 {
        self.edges[self.edges.len() - 1]
    }

    /// The shell after the last is all that lies outside.
    pub fn energy(&self, shell: usize) -> f64 {
        self.energies.get(shell).copied().unwrap_or(0.0)
    }
}

/// For each ball, the balls that it is bonded to.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Bonds {
    /// Both ways round, and sorted: two ids, and the place of their potential.
    links: Vec<(BallId, BallId, u16)>,
    /// Where the links of each run of `1 << shift` ids begin, and where the last end.
    starts: Vec<u32>,
    shift: u32,
}

impl Bonds {
    pub fn new(pairs: impl Iterator<Item = ([BallId; 2], u16)>) -> Bonds {
        let mut links: Vec<_> = pairs.flat_map(|([a, b], kind)| [(a, b, kind), (b, a, kind)]).collect();
        links.sort_unstable();
        links.dedup();
        let Some(&(last, ..)) = links.last() else { return Bonds::default() };
        let shift = (last as usize / links.len() + 1).next_power_of_two().ilog2();
        let start = |run: u32| links.partition_point(|link| link.0 >> shift < run) as u32;
        Bonds { starts: (0..=(last >> shift) + 1).map(start).collect(), links, shift }
    }

    #[inline]
    fn kind(&self, a: BallId, b: BallId) -> Option<u16> {
        let run = (a >> self.shift) as usize;
        let links = &self.links[*self.starts.get(run)? as usize..*self.starts.get(run + 1)? as usize];
        links.binary_search_by_key(&(a, b), |link| (link.0, link.1)).ok().map(|place| links[place].2)
    }

    /// Each once, in order, with the place of its potential.
    pub fn pairs(&self) -> impl Iterator<Item = ([BallId; 2], u16)> {
        self.links.iter().filter(|link| link.0 < link.1).map(|&(a, b, kind)| ([a, b], kind))
    }

    pub fn is_empty(&self) -> bool {
        self.links.is_empty()
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Interactions {
    pub potentials: Vec<Potential>,
    /// The place of the potential of each pair of species, by rows. With none, all pairs have the first.
    pub by_species: Vec<Vec<u16>>,
    /// A bond takes the place of its pair's potential.
    #[serde(with = "super::obstacle::shared")]
    pub bonds: Arc<Bonds>,
    /// Half the thickness of a step: a length far above the rounding of any position.
    pub slack: f64,
}

impl Interactions {
    pub fn new(domain: &Domain, potentials: Vec<Potential>, by_species: Vec<Vec<u16>>, bonds: Bonds) -> Interactions {
        let longest = domain.size[..domain.dim].iter().copied().fold(0.0, f64::max);
        Interactions { potentials, by_species, bonds: Arc::new(bonds), slack: longest / (1_u64 << 38) as f64 }
    }

    #[inline]
    pub fn between(&self, a: &Ball, b: &Ball) -> &Potential {
        match self.bonds.kind(a.id, b.id) {
            Some(kind) => &self.potentials[usize::from(kind)],
            None => self.of_species(a.species, b.species),
        }
    }

    #[inline]
    pub fn of_species(&self, a: u16, b: u16) -> &Potential {
        &self.potentials[self.by_species.get(usize::from(a)).map_or(0, |row| row[usize::from(b)].into())]
    }

    /// The longest range of any pair, as a multiple of the sum of its radii.
    pub fn range(&self) -> f64 {
        self.potentials.iter().map(Potential::range).fold(1.0, f64::max)
    }

    /// The size of the greatest energy of any shell.
    pub fn depth(&self) -> f64 {
        self.potentials
            .iter()
            .flat_map(|potential| &potential.energies)
            .fold(0.0, |most, energy| energy.abs().max(most))
    }

    /// What the engines take for granted, for balls of so many species.
    pub fn is_sound(&self, species: usize) -> bool {
        let (Bonds { links, starts, shift }, kinds) = (&*self.bonds, self.potentials.len());
        let is_whole = |Potential { edges, energies, .. }: &Potential| {
            edges.len() == energies.len() + 1
                && edges.is_sorted()
                && edges.iter().chain(energies).all(|x| x.is_finite())
        };
        let is_row = |row: &Vec<u16>| row.len() >= species && row.iter().all(|&kind| usize::from(kind) < kinds);
        (kinds > 0 && self.potentials.iter().all(is_whole) && self.slack.is_normal())
            && (self.by_species.is_empty() || self.by_species.len() >= species && self.by_species.iter().all(is_row))
            && (*shift < 32 && starts.is_sorted() && starts.last().is_none_or(|&end| end as usize <= links.len()))
            && links.iter().all(|link| usize::from(link.2) < kinds)
    }
}

/// The sphere that a ball's neighbours must touch before anything can happen between them.
#[derive(Clone, Copy, Debug)]
pub struct Influence {
    stretch: f64,
    margin: f64,
}

impl Influence {
    pub fn of(interactions: Option<&Interactions>) -> Influence {
        let (stretch, margin) = interactions.map_or((1.0, 0.0), |all| (all.range(), 4.0 * all.slack));
        Influence { stretch, margin }
    }

    #[inline(always)]
    pub fn radius(self, radius: f64) -> f64 {
        radius * self.stretch + self.margin
    }
}
