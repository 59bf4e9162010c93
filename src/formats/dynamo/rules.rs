//! From DynamO's list of interactions, of which the first that holds for a pair counts, to radii, bonds and a potential for
//! each pair of species.

use std::collections::BTreeMap;
use std::rc::Rc;

use super::MAX_RULES;
use super::interaction::Interaction;
use super::ranges::Pairs;
use super::xml::Element;
use crate::formats::bonds::check_counts;
use crate::formats::fault::{Fault, Parsed};
use crate::formats::laws::{Laws, Steps};
use crate::formats::text::Digits;
use crate::formats::{Bonds, Frame, Species};

/// The most species between which potentials can differ.
const MAX_SPECIES: usize = 99;
/// The most pairs, for each particle, that the ranges of bonds may hold.
const MAX_LISTED: usize = 64;

/// Which rules hold a ball in their first range, and in their second.
type Membership = [u128; 2];

/// An interaction whose pairs are a union has a rule for each part.
struct Rule {
    pairs: Pairs,
    interaction: Rc<Interaction>,
}

#[derive(Default)]
pub(super) struct Rules {
    rules: Vec<Rule>,
    /// The distinct memberships met so far, and the place of each ball's.
    classes: Vec<Membership>,
    class_of: Vec<u8>,
}

impl Rules {
    pub fn add(&mut self, element: &Element, digits: &mut Digits) -> Parsed<()> {
        let interaction = Rc::new(Interaction::parse(element, digits)?);
        let parts = Pairs::parse(element.child("IDPairRange")?)?;
        self.rules.extend(parts.into_iter().map(|pairs| Rule { pairs, interaction: interaction.clone() }));
        if self.rules.len() > MAX_RULES {
            return Err(Fault::new(format!("at most {MAX_RULES} interactions, or parts of their ranges, are read")));
        }
        Ok(())
    }

    /// Takes the next ball, and gives the interaction that decides its size.
    pub fn classify(&mut self) -> Parsed<&Interaction> {
        let row = self.class_of.len() as u32;
        let holds = |side: usize| self.rules.iter().map(move |rule| u128::from(rule.pairs.has_on_side(side, row)));
        let membership = [0, 1].map(|side| holds(side).rev().fold(0, |bits, bit| bits << 1 | bit));
        let class = self.classes.iter().position(|class| *class == membership).unwrap_or(self.classes.len());
        if class == MAX_RULES {
            return Err(Fault::new(format!("the interactions divide the particles into more than {MAX_RULES} kinds")));
        }
        self.classes.extend((class == self.classes.len()).then_some(membership));
        self.class_of.push(class as u8);
        self.sizing(class)
    }

    /// In order, the rules whose ranges pair every ball of one class with every ball of another.
    fn between(&self, a: usize, b: usize) -> impl Iterator<Item = &Rule> {
        let [a, b] = [a, b].map(|class| self.classes[class]);
        let bits = (a[0] & b[1]) | (a[1] & b[0]);
        self.rules.iter().enumerate().filter(move |(place, _)| bits >> place & 1 == 1).map(|(_, rule)| rule)
    }

    /// A ball's diameter is that of its own core. One that passes through its like takes the next that is given for it.
    fn sizing(&self, class: usize) -> Parsed<&Interaction> {
        let own = || self.between(class, class).map(|rule| &*rule.interaction);
        let is_void = |it: &Interaction| it.potential.core == 0.0 && it.potential.steps.is_empty();
        let [first, second] = self.classes[class];
        let any = self.rules.iter().enumerate().filter(|(place, _)| (first | second) >> place & 1 == 1);
        let mut sized = own().chain(any.map(|(_, rule)| &*rule.interaction)).filter(|it| !is_void(it));
        let free = own().find(|it| it.bond.is_none() && !is_void(it));
        own().next().map(|first| free.or_else(|| sized.next()).unwrap_or(first)).ok_or_else(lacks_interaction)
    }

    /// The interaction of the pairs of two classes that are not bonded, if there are any.
    fn unbonded(&self, a: usize, b: usize) -> Parsed<Option<&Interaction>> {
        let mut rules = self.between(a, b).filter(|rule| !matches!(rule.pairs, Pairs::Own(_))).peekable();
        if rules.peek().is_none() && (a != b || self.class_of.iter().filter(|&&it| usize::from(it) == a).count() > 1) {
            return Err(lacks_interaction());
        }
        Ok(rules.next().map(|rule| &*rule.interaction).filter(|it| it.bond.is_none()))
    }

    /// Gives the frame its bonds and laws. A species whose balls differ in their potentials is split.
    pub fn apply(&self, frame: &mut Frame, species: &mut Species, precision: f64) -> Parsed<()> {
        let (classes, mut used) = (self.classes.len(), Vec::new());
        let mut table = vec![vec![None; classes]; classes];
        for (a, b) in (0..classes).flat_map(|a| (0..=a).map(move |b| (a, b))) {
            if let Some(interaction) = self.unbonded(a, b)? {
                table[a][b] = Some(interaction.potential_between([self.sizing(a)?, self.sizing(b)?], precision)?);
                table[b][a] = table[a][b].clone();
                used.extend((interaction.potential.core > 0.0).then_some(interaction));
            }
        }
        frame.bonds = self.bonds(&mut used)?;
        frame.laws = Laws { potentials: self.potentials(&table, species)?, ..collisions(&used)? };
        Ok(())
    }

    fn potentials(&self, table: &[Vec<Option<Steps>>], species: &mut Species) -> Parsed<Vec<(Vec<String>, Steps)>> {
        let mut all = table.iter().flatten().flatten();
        let first = all.next().unwrap_or(const { &Steps::HARD });
        if all.all(|other| other == first) {
            return Ok((*first != Steps::HARD).then(|| (Vec::new(), first.clone())).into_iter().collect());
        }
        // Each kind is a species of the file, and the first class that has the potentials of its balls.
        let alike: Vec<usize> =
            table.iter().map(|row| table.iter().take_while(|other| *other != row).count()).collect();
        let (mut kinds, mut names) = (Vec::<(u32, usize)>::new(), Vec::new());
        for (index, &class) in species.index.iter_mut().zip(&self.class_of) {
            let kind = (*index, alike[usize::from(class)]);
            *index = kinds.iter().position(|other| *other == kind).unwrap_or(kinds.len()) as u32;
            if *index as usize == MAX_SPECIES {
                return Err(Fault::new(format!("potentials can differ between at most {MAX_SPECIES} species")));
            } else if *index as usize == kinds.len() {
                let own = &species.names[kind.0 as usize];
                let mut spellings = (1..).map(|count| if count == 1 { own.clone() } else { format!("{own}-{count}") });
                let is_free = |name: &String| !names.contains(name) && (name == own || !species.names.contains(name));
                names.extend(spellings.find(is_free));
                kinds.push(kind);
            }
        }
        species.names = names;
        let pairs = (0..kinds.len()).flat_map(|b| (0..=b).map(move |a| [a, b]));
        let potential = |[a, b]: [usize; 2]| {
            let steps = table[kinds[a].1][kinds[b].1].clone().filter(|steps| *steps != Steps::HARD)?;
            Some((vec![species.names[a].clone(), species.names[b].clone()], steps))
        };
        Ok(pairs.filter_map(potential).collect())
    }

    /// Those of each length, from every pair for which a bond or a list is the first rule that holds.
    fn bonds<'a>(&'a self, used: &mut Vec<&'a Interaction>) -> Parsed<Vec<Bonds>> {
        let (count, mut met) = (self.class_of.len(), 0);
        let mut by_length = BTreeMap::<_, Vec<[u32; 2]>>::new();
        for (place, Rule { pairs, interaction }) in self.rules.iter().enumerate() {
            if interaction.bond.is_none() && matches!(pairs, Pairs::Across(_)) {
                continue;
            }
            let mut is_used = false;
            for pair in pairs.among(count as u32) {
                met += 1;
                if met > MAX_LISTED * count {
                    let message = format!("the ranges of the bonds hold over {MAX_LISTED} pairs for each particle");
                    return Err(Fault::new(message).at(interaction.line));
                }
                if pair[0] == pair[1] || self.rules[..place].iter().any(|earlier| earlier.pairs.contains(pair)) {
                    continue;
                }
                let Some(longest) = interaction.bond else {
                    let feature = "an interaction other than SquareBond between listed pairs or along chains";
                    return Err(Fault::unmodelled(feature, "give it between ranges of particles").at(interaction.line));
                };
                let [a, b] = pair.map(|row| self.sizing(self.class_of[row as usize].into()));
                let unit = interaction.unit([a?, b?])?;
                by_length.entry([unit, unit * longest].map(f64::to_bits)).or_default().push(pair);
                is_used = true;
            }
            check_counts(met as u64, by_length.len())?;
            used.extend(is_used.then_some(&**interaction));
        }
        let group = |(length, mut pairs): ([u64; 2], Vec<[u32; 2]>)| {
            pairs.sort_unstable();
            pairs.dedup();
            Bonds { pairs, length: Some(length.map(f64::from_bits)), name: None }
        };
        Ok(by_length.into_iter().map(group).collect())
    }
}

fn lacks_interaction() -> Fault {
    Fault::new("some particles have no <Interaction>")
}

/// A run has one rule for all collisions at a core, and the outer wall of a bond is elastic.
fn collisions(used: &[&Interaction]) -> Parsed<Laws> {
    let (restitution, slip) = used.first().map_or((1.0, 1.0), |first| (first.restitution, first.slip));
    for it in used {
        let name = if it.restitution == restitution { "TangentialElasticity" } else { "Elasticity" };
        let fault = if (it.restitution, it.slip) != (restitution, slip) {
            Fault::unmodelled(format!("interactions that differ in their {name}"), "give all the same")
        } else if it.bond.is_some() && (restitution, slip) != (1.0, 1.0) {
            Fault::unmodelled("a SquareBond with an Elasticity other than 1", "make every interaction elastic")
        } else if !(0.0..=1.0).contains(&restitution) || slip.abs() > 1.0 {
            Fault::new("Elasticity must be from 0 to 1, and TangentialElasticity from -1 to 1")
        } else {
            continue;
        };
        return Err(fault.at(it.line));
    }
    let (restitution, slip) = ((restitution != 1.0).then_some(restitution), (slip != 1.0).then_some(slip));
    Ok(Laws { restitution, tangential_restitution: slip.map(|kept| 0.0 - kept), ..Laws::default() })
}
