//! A worker's outgoing mail, sorted into batches. It holds a buffer only for the workers that it is writing to.

use super::{Batch, Link};
use crate::warp::Envelope;
use crate::warp::gvt::Ledger;
use rustc_hash::FxHashMap;

/// Emptied buffers kept for reuse. Mail flows both ways, so those that arrive make up for those that leave.
const MOST_SPARES: usize = 64;

/// Mail is held until the mean batch is this large, or for this many bursts. With 26 neighbours, sending after every
/// burst would give batches of two or three messages.
const FULL_BATCH: usize = 16;
const LONGEST_HOLD: u32 = 4;

pub(in crate::warp) struct Post<M> {
    /// By worker: the least time, and the mail.
    unsent: FxHashMap<u32, (f64, Vec<Envelope<M>>)>,
    spares: Vec<Vec<Envelope<M>>>,
    /// The messages unsent, and the bursts that the first has waited.
    held: (usize, u32),
}

impl<M> Post<M> {
    pub fn new() -> Self {
        Post { unsent: FxHashMap::default(), spares: Vec::new(), held: (0, 0) }
    }

    pub fn add(&mut self, worker: u32, mail: Envelope<M>) {
        let fresh = || (f64::INFINITY, self.spares.pop().unwrap_or_default());
        let (least, batch) = self.unsent.entry(worker).or_insert_with(fresh);
        *least = least.min(mail.time);
        batch.push(mail);
        self.held.0 += 1;
    }

    /// Notes the end of a burst, and says whether it is time to send.
    pub fn is_ripe(&mut self) -> bool {
        let (messages, bursts) = &mut self.held;
        *bursts += u32::from(*messages > 0);
        *bursts >= LONGEST_HOLD || *messages >= FULL_BATCH * self.unsent.len()
    }

    /// Sends everything, and says in how many batches. For GVT, no mail is later than `latest`.
    pub fn flush(&mut self, latest: f64, ledger: &mut Ledger, link: &mut impl Link<M>) -> u64 {
        let batches = self.unsent.len() as u64;
        self.held = (0, 0);
        for (worker, (least, mail)) in self.unsent.drain() {
            link.send(worker as usize, Batch { colour: ledger.sent(least.min(latest)), mail });
        }
        batches
    }

    pub fn recycle(&mut self, emptied: Vec<Envelope<M>>) {
        if self.spares.len() < MOST_SPARES {
            self.spares.push(emptied);
        }
    }
}
