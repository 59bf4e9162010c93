//! Fetching what the next few events will need, in two stages. It is what keeps a million balls nearly as fast as ten
//! thousand.

use super::calendar::{Due, FORESIGHT, Next};
use super::search::Finder;
use super::{Core, Slot};

/// With fewer balls than this, neighbours stay near enough in cache that fetching them ahead costs more than it saves.
const CACHED: usize = 3_000;

impl<const HISTORY: bool> Core<HISTORY> {
    #[inline(always)]
    pub(super) fn look_ahead(&self, finder: &mut impl Finder) {
        if let Some(due) = self.calendar.upcoming(FORESIGHT - 1) {
            self.prefetch_ball(finder, due.slot);
            self.prefetch_ball(
                finder,
                std::hint::select_unpredictable(due.partner < Next::SOLO, due.partner, due.slot),
            );
        }
        if self.history.slots().len() > CACHED
            && let Some(&Due { key, slot, partner }) = self.calendar.upcoming(FORESIGHT / 2)
        {
            finder.prefetch_neighbours(slot, partner == Next::RESCAN, || self.subject(slot, key.time()));
            if partner < Next::SOLO {
                finder.prefetch_neighbours(partner, false, || self.subject(partner, key.time()));
            }
        }
    }

    #[inline(always)]
    pub(super) fn prefetch_ball(&self, finder: &impl Finder, slot: Slot) {
        self.history.prefetch(slot);
        self.calendar.prefetch(slot);
        finder.prefetch_ball(slot);
    }
}
