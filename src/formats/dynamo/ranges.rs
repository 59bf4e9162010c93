//! DynamO's `IDRange` and `IDPairRange`: the particles to which a species or an interaction applies.

use super::require_type;
use super::xml::Element;
use crate::formats::fault::{Fault, Parsed};
use crate::formats::text::integer;

/// Inclusive spans of particles, in order and apart.
#[derive(Clone)]
pub(super) struct Range(Vec<[u32; 2]>);

fn has_type(element: &Element, kind: &str) -> bool {
    element.get("Type").is_some_and(|own| own.eq_ignore_ascii_case(kind))
}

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

    /// The two ranges whose particles an `IDPairRange` pairs up.
    pub fn parse_pair(element: &Element) -> Parsed<[Range; 2]> {
        require_type(element, &["All", "None", "Single", "Pair"])?;
        let parts = element.all("IDRange").map(Range::parse).collect::<Parsed<Vec<_>>>()?;
        match &parts[..] {
            [] if has_type(element, "All") || has_type(element, "None") => {
                Range::parse(element).map(|r| [r.clone(), r])
            }
            [only] if has_type(element, "Single") => Ok([only.clone(), only.clone()]),
            [first, second] if has_type(element, "Pair") => Ok([first.clone(), second.clone()]),
            _ => Err(Fault::new("an IDPairRange of type Single holds one IDRange, and one of type Pair holds two")),
        }
    }

    pub fn contains(&self, particle: u32) -> bool {
        let begun = self.0.partition_point(|span| span[0] <= particle);
        self.0[..begun].last().is_some_and(|span| particle <= span[1])
    }
}
