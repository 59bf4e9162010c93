//! DynamO's `IDRange` and `IDPairRange`: the particles to which a species or an interaction applies.

use super::xml::Element;
use super::{has_type, require_type};
use crate::formats::fault::{Fault, Parsed};
use crate::formats::text::integer;

/// Inclusive spans of particles, in order and apart.
#[derive(Clone)]
pub(super) struct Range(Vec<[u32; 2]>);

fn gather(element: &Element, spans: &mut Vec<[u32; 2]>) -> Parsed<()> {
    require_type(element, &["All", "None", "Ranged", "List", "Union"])?;
    if has_type(element, "All") {
        spans.push([0, u32::MAX]);
    } else if has_type(element, "Ranged") {
        spans.push([integer(element.require("Start")?)?, integer(element.require("End")?)?]);
    }
    for id in element.all("ID") {
        spans.push([integer(id.require("val")?)?; 2]);
    }
    element.all("IDRange").try_for_each(|part| gather(part, spans))
}

impl Range {
    pub fn parse(element: &Element) -> Parsed<Range> {
        let mut spans = Vec::new();
        gather(element, &mut spans)?;
        spans.sort_unstable();
        spans.dedup_by(|next, kept| {
            let overlaps = next[0] <= kept[1];
            if overlaps {
                kept[1] = kept[1].max(next[1]);
            }
            overlaps
        });
        Ok(Range(spans))
    }

    fn below(&self, count: u32) -> impl Iterator<Item = u32> {
        self.0.iter().flat_map(move |span| span[0]..span[1].saturating_add(1).min(count))
    }

    pub fn contains(&self, particle: u32) -> bool {
        let begun = self.0.partition_point(|span| span[0] <= particle);
        self.0[..begun].last().is_some_and(|span| particle <= span[1])
    }
}

/// The particles from `first` to `last`, in chains of `length`.
#[derive(Clone, Copy)]
pub(super) struct Chains {
    first: u32,
    last: u32,
    length: u32,
}

impl Chains {
    fn parse(element: &Element) -> Parsed<Chains> {
        let [first, last, length] = ["Start", "End", "Interval"].map(|name| integer::<u32>(element.require(name)?));
        let (first, last, length) = (first?, last?, length?);
        if first > last || !(u64::from(last - first) + 1).is_multiple_of(length.into()) {
            let message = format!("the particles from {first} to {last} do not make whole chains of {length}");
            return Err(Fault::new(message).at(element.line));
        }
        Ok(Chains { first, last, length })
    }

    /// The particle so many places further along its chain, if the chain goes that far.
    fn after(self, particle: u32, places: u32) -> Option<u32> {
        let is_inside = (self.first..=self.last).contains(&particle);
        (is_inside && places < self.length - (particle - self.first) % self.length).then(|| particle + places)
    }
}

/// An `IDPairRange`, or one part of it. A pair has its lower particle first.
pub(super) enum Pairs {
    /// Every particle of one range with every one of the other.
    Across([Range; 2]),
    /// Each particle with itself, which gives it a size and nothing more.
    Own(Range),
    /// Those that are so many places apart along one chain.
    Along(Chains, u32),
    /// In order.
    Listed(Vec<[u32; 2]>),
}

impl Pairs {
    pub fn parse(element: &Element) -> Parsed<Vec<Pairs>> {
        let types = ["All", "None", "Single", "Pair", "Self", "Chains", "Rings", "ChainEnds", "List", "Union"];
        require_type(element, &types)?;
        let kind = types.into_iter().find(|kind| has_type(element, kind)).unwrap_or_default();
        let ranges = element.all("IDRange").map(Range::parse).collect::<Parsed<Vec<_>>>()?;
        Ok(match (kind, &ranges[..]) {
            ("All" | "None", []) => vec![Pairs::Across([Range::parse(element)?, Range::parse(element)?])],
            ("Single", [only]) => vec![Pairs::Across([only.clone(), only.clone()])],
            ("Pair", [first, second]) => vec![Pairs::Across([first.clone(), second.clone()])],
            ("Self", [only]) => vec![Pairs::Own(only.clone())],
            ("Chains" | "Rings" | "ChainEnds", []) => {
                let chains = Chains::parse(element)?;
                let places = [(kind != "ChainEnds").then_some(1), (kind != "Chains").then_some(chains.length - 1)];
                places.into_iter().flatten().map(|places| Pairs::Along(chains, places)).collect()
            }
            ("List", []) => {
                let pair = |pair: &Element| {
                    let [a, b] = ["ID1", "ID2"].map(|name| integer::<u32>(pair.require(name)?));
                    a.and_then(|a| b.map(|b| [a.min(b), a.max(b)])).map_err(|fault| fault.at(pair.line))
                };
                let mut pairs = element.all("IDPair").map(pair).collect::<Parsed<Vec<_>>>()?;
                pairs.sort_unstable();
                vec![Pairs::Listed(pairs)]
            }
            ("Union", []) => element
                .all("IDPairRange")
                .map(Pairs::parse)
                .collect::<Parsed<Vec<_>>>()?
                .into_iter()
                .flatten()
                .collect(),
            _ => {
                let message =
                    "an IDPairRange holds one IDRange if it is Single or Self, two if Pair, and otherwise none";
                return Err(Fault::new(message).at(element.line));
            }
        })
    }

    /// Whether the first range, or the second, holds a particle. Chains and lists have no ranges.
    pub fn has_on_side(&self, side: usize, particle: u32) -> bool {
        match self {
            Pairs::Across(ranges) => ranges[side].contains(particle),
            Pairs::Own(range) => range.contains(particle),
            Pairs::Along(..) | Pairs::Listed(_) => false,
        }
    }

    /// Whether it holds a pair of two different particles.
    pub fn contains(&self, [a, b]: [u32; 2]) -> bool {
        match self {
            Pairs::Across([one, other]) => {
                (one.contains(a) && other.contains(b)) || (one.contains(b) && other.contains(a))
            }
            Pairs::Own(_) => false,
            Pairs::Along(chains, places) => chains.after(a, *places) == Some(b),
            Pairs::Listed(pairs) => pairs.binary_search(&[a, b]).is_ok(),
        }
    }

    /// Its pairs among the first `count` particles. Some may come twice, or have one particle twice.
    pub fn among(&self, count: u32) -> impl Iterator<Item = [u32; 2]> {
        let pairs: Box<dyn Iterator<Item = [u32; 2]>> = match self {
            Pairs::Across([one, other]) => {
                let others: Vec<u32> = other.below(count).collect();
                Box::new(
                    one.below(count).flat_map(move |a| others.clone().into_iter().map(move |b| [a.min(b), a.max(b)])),
                )
            }
            Pairs::Own(_) => Box::new(std::iter::empty()),
            Pairs::Along(chains, places) => Box::new((0..count).filter_map(|a| Some([a, chains.after(a, *places)?]))),
            Pairs::Listed(pairs) => Box::new(pairs.iter().copied()),
        };
        pairs.filter(move |pair| pair[1] < count)
    }
}
