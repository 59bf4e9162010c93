//! The share of the balls that are in a crystal: those whose harmonics agree with most of their neighbours'. For spheres it
//! is the criterion of ten Wolde, Ruiz-Montero and Frenkel.

use super::bonds::Bonding;
use super::neighbourhood::Neighbourhood;
use super::order::{CHUNK, Harmonics, first_reach, length, mean_harmonics};
use crate::space::pairs::Reach;
use crate::state::{Balls, State};
use rayon::prelude::*;
use smallvec::SmallVec;

struct Site {
    harmonics: Harmonics,
    neighbours: SmallVec<[u32; 14]>,
    /// No ball beyond this has had a say in either.
    furthest: f64,
}

/// A disk's harmonics have only a phase to agree in, which a fluid's often do by chance, so their lengths count too.
fn is_solid_bond(dim: usize, a: &Harmonics, b: &Harmonics) -> bool {
    let product: f64 = a.iter().zip(b).map(|(a, b)| a * b).sum();
    product > if dim == 2 { 0.5 } else { 0.7 * length(a) * length(b) }
}

/// `None` if the balls are too few to have neighbours all round. It is collective.
pub fn crystalline_fraction(state: &State, bonding: Bonding) -> Option<f64> {
    let (domain, mut reach) = (&state.dynamics.domain, 2.0 * first_reach(state)?);
    let least_bonds = if domain.dim == 2 { 4 } else { 7 };
    loop {
        let near = Neighbourhood::of(state, Reach::centres(reach));
        let pairs = near.pairs();
        let order: Vec<usize> = pairs.in_space_order().collect();
        let sites_of = |chunk: &[usize]| {
            let mut search = bonding.search(domain, &pairs);
            let site = |&index: &usize| {
                let (bonds, furthest) = search.of(state.present(near.ball(index)).x);
                let neighbours = bonds.iter().map(|bond| bond.place as u32).collect();
                Site { harmonics: mean_harmonics(domain.dim, bonds), neighbours, furthest }
            };
            chunk.iter().map(site).collect::<Vec<_>>()
        };
        let chunks: Vec<Vec<Site>> = order.par_chunks(CHUNK).map(sites_of).collect();
        let at = |place: usize| &chunks[place / CHUNK][place % CHUNK];
        let (mut crystalline, mut needed) = (0, 0.0_f64);
        for own in (0..order.len()).filter(|&place| order[place] < state.balls.len()).map(at) {
            let others = || own.neighbours.iter().map(|&place| at(place as usize));
            let solid = others().filter(|other| is_solid_bond(domain.dim, &own.harmonics, &other.harmonics));
            crystalline += u64::from(solid.count() >= least_bonds);
            needed = needed.max(own.furthest + others().map(|other| other.furthest).fold(0.0, f64::max));
        }
        // The halo must hold the neighbours' neighbours.
        let needed = state.world.max(needed);
        if state.world.is_alone() || needed <= reach {
            return Some(state.world.sum(crystalline) as f64 / state.count() as f64);
        }
        reach = needed;
    }
}
