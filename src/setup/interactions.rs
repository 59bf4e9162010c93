//! The potentials and the bonds of a run, from its keys and its balls.

use super::fit::{self, AXES};
use crate::Result;
use crate::digits::rounded;
use crate::error::refuse;
use crate::physics::{BallId, Bonds, Domain, Dynamics, FixedBall, Interactions, Potential};
use crate::scenario::{Scenario, Species};
use crate::state::Balls;

/// The table of the pairs of species has the square of this many entries, in every sector.
const MAX_SPECIES: usize = 100;

/// `None` if all balls are hard, and their diameters add up. With any bonds, all the balls must be here.
pub(super) fn of(
    scenario: &Scenario,
    kinds: &[Species],
    domain: &Domain,
    balls: &(impl Balls + ?Sized),
) -> Result<Option<Interactions>> {
    let mut potentials = vec![scenario.common_potential()];
    let by_species = by_species(scenario, kinds, &mut potentials)?;
    let bonds = bonds(scenario, balls, &mut potentials)?;
    if potentials.iter().all(|potential| *potential == Potential::hard(1.0)) || balls.count() == 0 {
        return Ok(None);
    }
    let interactions = Interactions::new(domain, potentials, by_species, bonds);
    check_fit(&interactions, domain, balls)?;
    Ok(Some(interactions))
}

/// A fixed ball is an obstacle, which is met by the radii alone.
pub(super) fn check_fixed(dynamics: &Dynamics) -> Result<()> {
    let Some(all) = &dynamics.interactions else { return Ok(()) };
    let species = 0..all.by_species.len().max(1) as u16;
    let is_soft =
        |ball: &&FixedBall| species.clone().any(|it| *all.of_species(ball.species, it) != Potential::hard(1.0));
    if let Some(ball) = dynamics.fixed_balls().iter().find(is_soft) {
        refuse!(
            "ball {} is fixed, and a fixed ball is always hard: give each «pair» the moving species that it is between, or \
             give that ball a large finite mass",
            ball.id
        );
    }
    Ok(())
}

/// Of the balls that the decision or the source `key` adds.
pub(super) fn check_newcomer(key: &str, radius: f64, dynamics: &Dynamics) -> Result<()> {
    let Dynamics { domain, interactions, .. } = dynamics;
    for potential in interactions.iter().flat_map(|all| &all.potentials).filter(|it| !it.is_bond) {
        if potential.core() > 1.0 {
            refuse!("«{key}» adds balls wherever their radii fit: give no «pair» a core above 1");
        }
        if (0..3).any(|d| domain.periodic[d] && domain.size[d] < 4.1 * potential.range() * radius) {
            refuse!("the potential of a ball of «{key}.radius» would reach over half the box: give a smaller one");
        }
    }
    Ok(())
}

fn add(potentials: &mut Vec<Potential>, potential: Potential) -> u16 {
    let place = potentials.iter().position(|other| *other == potential).unwrap_or(potentials.len());
    potentials.extend((place == potentials.len()).then_some(potential));
    place as u16
}

fn by_species(scenario: &Scenario, kinds: &[Species], potentials: &mut Vec<Potential>) -> Result<Vec<Vec<u16>>> {
    let named = || scenario.pair.iter().enumerate().filter(|(_, pair)| !pair.between.is_empty());
    if named().next().is_none() {
        return Ok(Vec::new());
    }
    if kinds.len() > MAX_SPECIES {
        refuse!("a «pair» can name its species among at most {MAX_SPECIES}, and there are {}: use fewer", kinds.len());
    }
    let names: Vec<_> = kinds.iter().enumerate().map(|(index, kind)| kind.name_at(index)).collect();
    let mut table = vec![vec![0; names.len()]; names.len()];
    for (index, pair) in named() {
        let [Some(a), Some(b)] = [0, 1].map(|side| names.iter().position(|name| *name == pair.between[side])) else {
            refuse!(
                "«pair.{index}.between» is {}, and the run has only {}: name two of them",
                pair.between.join(" and "),
                names.join(", ")
            );
        };
        table[a][b] = add(potentials, pair.potential());
        table[b][a] = table[a][b];
    }
    Ok(table)
}

fn bonds(scenario: &Scenario, balls: &(impl Balls + ?Sized), potentials: &mut Vec<Potential>) -> Result<Bonds> {
    if !scenario.has_bonds() {
        return Ok(Bonds::default());
    }
    let mut ids: Vec<BallId> = balls.here().iter().map(|ball| ball.id).collect();
    ids.sort_unstable();
    let mut pairs = Vec::new();
    if let Some(beads) = scenario.chain.filter(|&beads| beads > 1) {
        if !ids.len().is_multiple_of(beads as usize) {
            let whole = ids.len().next_multiple_of(beads as usize);
            refuse!("{} balls do not make whole chains of «chain={beads}»: give «balls={whole}»", ids.len());
        }
        let kind = add(potentials, scenario.bond_potential(None));
        pairs.extend(ids.chunks(beads as usize).flat_map(|chain| chain.windows(2)).map(|two| ([two[0], two[1]], kind)));
    }
    for (index, bond) in scenario.bond.iter().enumerate().filter(|(_, bond)| !bond.pairs.is_empty()) {
        let kind = add(potentials, scenario.bond_potential(bond.length.as_ref()));
        for &[a, b] in &bond.pairs {
            if a == b || [a, b].iter().any(|id| ids.binary_search(id).is_err()) {
                refuse!(
                    "«bond.{index}.pairs» has [{a}, {b}]: give the ids of two different moving balls, which count from {}",
                    ids.first().unwrap_or(&0)
                );
            }
            pairs.push(([a.min(b), a.max(b)], kind));
        }
    }
    pairs.sort_unstable();
    if let Some([([a, b], _), _]) = pairs.windows(2).find(|two| two[0].0 == two[1].0 && two[0].1 != two[1].1) {
        refuse!("balls {a} and {b} have two bonds of different lengths: keep one «bond»");
    }
    Ok(Bonds::new(pairs.into_iter()))
}

/// A pair must meet through one periodic image only, and every shell must be far thicker than a step.
fn check_fit(all: &Interactions, domain: &Domain, balls: &(impl Balls + ?Sized)) -> Result<()> {
    let (smallest, largest) = balls.range(|ball| 2.0 * ball.radius);
    for potential in &all.potentials {
        let (what, reach) = (if potential.is_bond { "a bond" } else { "the potential" }, potential.range() * largest);
        if let Some(axis) = (0..3).find(|&d| domain.periodic[d] && domain.size[d] < 2.05 * reach) {
            refuse!(
                "{what} reaches {}, and must be shorter than half the periodic box of {} along {}: shorten it, or give more \
                 «balls» or a larger «box»",
                rounded(reach),
                fit::sides(domain),
                AXES[axis]
            );
        }
        if potential.edges.windows(2).any(|two| (two[1] - two[0]) * smallest < 1024.0 * all.slack) {
            refuse!(
                "{what} has a shell too thin to tell from rounding in a box of {}, between balls of diameter {}: widen it, \
                 or give a larger «radius» or a smaller «box»",
                fit::sides(domain),
                rounded(smallest)
            );
        }
    }
    Ok(())
}
