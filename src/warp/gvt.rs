//! Global virtual time by Mattern's colours and counts ("Efficient algorithms for distributed snapshots and global
//! virtual time approximation"). Nobody stops, and nothing assumes shared memory or a bound on the delay of mail.
//!
//! Every worker reports once in each *wave*, when it pleases, and the reports are summed. A batch of mail has the
//! colour of its sender, who takes the wave's colour on reporting. If the sum shows that every batch of the old colour
//! has arrived, then each message is accounted for, by its receiver if old and by its sender if new: the least time
//! reported is a GVT, and the next wave has the other colour. If not, the wave is repeated in the same colour.

/// What one worker, or several together, tell a wave.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Report {
    /// The least time of anything left to do, or sent in the wave's colour.
    pub least: f64,
    /// Batches of the old colour: those sent less those received.
    pub in_flight: i64,
}

/// The wave in progress, and the result of those before it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Bulletin {
    pub wave: u64,
    pub colour: bool,
    pub gvt: f64,
}

impl Bulletin {
    pub fn first(gvt: f64) -> Bulletin {
        Bulletin { wave: 1, colour: true, gvt }
    }

    /// What follows from the sum of all reports to this wave.
    pub fn next(self, total: Report) -> Bulletin {
        let wave = self.wave + 1;
        match total.in_flight {
            0 => Bulletin { wave, colour: !self.colour, gvt: total.least.max(self.gvt) },
            _ => Bulletin { wave, ..self },
        }
    }
}

/// One worker's account of its mail.
pub(super) struct Ledger {
    colour: bool,
    /// Batches sent less batches received, by colour.
    balance: [i64; 2],
    /// The least time sent in the present colour.
    least_sent: f64,
    /// The last wave reported to.
    reported: u64,
}

impl Ledger {
    pub fn new() -> Ledger {
        Ledger { colour: false, balance: [0; 2], least_sent: f64::INFINITY, reported: 0 }
    }

    /// Counts a batch whose earliest message has time `least`, and gives its colour.
    pub fn sent(&mut self, least: f64) -> bool {
        self.balance[usize::from(self.colour)] += 1;
        self.least_sent = self.least_sent.min(least);
        self.colour
    }

    pub fn received(&mut self, colour: bool) {
        self.balance[usize::from(colour)] -= 1;
    }

    pub fn owes_report(&self, bulletin: Bulletin) -> bool {
        self.reported != bulletin.wave
    }

    /// Whether the wave only repeats one that found mail in flight.
    pub fn is_repeat(&self, bulletin: Bulletin) -> bool {
        self.colour == bulletin.colour
    }

    /// `floor` is the least time of this worker's events and of the mail that it has taken in. It holds no unsent mail.
    pub fn report(&mut self, bulletin: Bulletin, floor: f64) -> Report {
        if !self.is_repeat(bulletin) {
            (self.colour, self.least_sent) = (bulletin.colour, f64::INFINITY);
        }
        self.reported = bulletin.wave;
        // A colour's balance is never cleared: over all workers it sums to 0 before the colour is used again.
        Report { least: floor.min(self.least_sent), in_flight: self.balance[usize::from(!self.colour)] }
    }
}
