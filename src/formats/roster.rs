//! One list of species for a whole trajectory. Writers number species by their place in a frame's list, so a frame
//! that lacks one would otherwise renumber the rest.

use super::species::Gatherer;
use super::{Format, Frame, Species};

#[derive(Default)]
pub(super) struct Roster {
    met: Gatherer,
    /// The name that the format's reader forgets in a frame that has no other.
    placeholder: Option<&'static str>,
}

impl Roster {
    pub fn of(format: Format, frames: impl Iterator<Item = Frame>) -> Roster {
        let placeholders = [(Format::Xyz, "X"), (Format::LammpsDump, "1"), (Format::Gsd, "A"), (Format::Sph, "a")];
        let placeholder = placeholders.into_iter().find(|(owner, _)| *owner == format).map(|(_, name)| name);
        let mut roster = Roster { placeholder, ..Roster::default() };
        for frame in frames {
            match &frame.species {
                Some(species) => species.names.iter().for_each(|name| _ = roster.met.place(name)),
                None if frame.count() > 0 => placeholder.into_iter().for_each(|name| _ = roster.met.place(name)),
                None => {}
            }
        }
        roster
    }

    pub fn mixes_numbers_and_names(&self) -> bool {
        let numbers = self.met.species.names.iter().filter(|name| name.parse::<u32>().is_ok()).count();
        0 < numbers && numbers < self.met.species.names.len()
    }

    /// The frame, with its species as places in the whole list.
    pub fn apply(&mut self, mut frame: Frame) -> Frame {
        let has_names = self.met.species.names.iter().any(|name| Some(name.as_str()) != self.placeholder);
        let index = match (frame.species.take(), self.placeholder) {
            (Some(Species { index, names }), _) => {
                let places: Vec<u32> = names.iter().map(|name| self.met.place(name)).collect();
                index.into_iter().map(|own| places[own as usize]).collect()
            }
            (None, _) if has_names && frame.count() == 0 => Vec::new(),
            (None, Some(placeholder)) if has_names => vec![self.met.place(placeholder); frame.count()],
            (None, _) => return frame,
        };
        Frame { species: Some(Species { index, names: self.met.species.names.clone() }), ..frame }
    }
}
