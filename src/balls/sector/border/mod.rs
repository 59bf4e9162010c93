//! What a sector knows of the others: who sees which of its balls, and what they have told it of theirs.

mod inbox;
mod zones;

pub use inbox::{Inbox, Message, fingerprint};
pub use zones::Zones;

use super::extras::Store;
use super::history::{BallRecord, Site};
use super::{Mailer, Slot};
use crate::physics::{BallId, Key};
use crate::space::Layout;
use crate::warp::ProcessId;
use rustc_hash::FxHashMap;
use std::sync::Arc;

pub struct Border {
    pub zones: Zones,
    pub inbox: Inbox,
    /// Every ball that another sector has seen, and so every ball that mail can be about.
    pub slots: FxHashMap<BallId, Slot>,
    /// Balls that may be out of sight, and the slots of those forgotten.
    pub departed: Vec<Slot>,
    pub vacant: Vec<Slot>,
    /// Room for the slots of a batch of mail.
    pub addressees: Vec<Slot>,
}

impl Border {
    pub fn new(layout: Arc<Layout>, sector: ProcessId) -> Border {
        Border {
            zones: Zones::new(layout, sector),
            inbox: Inbox::default(),
            slots: FxHashMap::default(),
            departed: Vec::new(),
            vacant: Vec::new(),
            addressees: Vec::new(),
        }
    }

    /// Whether a message is the next step of a ball in this state. If not, one of two sectors is wrong, and the message
    /// waits in case it is this one.
    #[inline(always)]
    pub fn applies(&self, message: &Message, record: &BallRecord) -> bool {
        match message.struck {
            0 => !record.site.is_owned(),
            struck => {
                record.site.is_owned()
                    && struck == fingerprint(&record.ball)
                    && self.zones.of(record.site).zone == message.zone
            }
        }
    }

    /// Of a collision that is computed here: the ghost's owner, if that does not see the other ball and must be sent a hit.
    #[inline(always)]
    pub fn blind_owner(&self, [a, b]: [Site; 2]) -> Option<ProcessId> {
        let (own, ghost) = if a.is_owned() { (a, b) } else { (b, a) };
        let owner = self.zones.of(ghost).owner;
        (!ghost.is_owned() && !self.zones.of(own).watchers.contains(&owner)).then_some(owner)
    }

    /// Whether this sector reports a collision that it computes. If both owners compute it, the lower id's does.
    #[inline(always)]
    pub fn reports(&self, [low, high]: [Site; 2]) -> bool {
        low.is_owned() || self.blind_owner([low, high]).is_some()
    }

    #[inline(always)]
    pub fn message<const H: bool>(&self, key: Key, (record, extras): (&BallRecord, &Store<H>), struck: u64) -> Message {
        let (extra, zone) = (extras.get(&record.ball).copied(), self.zones.of(record.site).zone);
        Message { key, ball: record.ball, extra, zone, struck }
    }

    /// Sends the state that an owned ball has just taken, coming from the site `old`.
    #[inline(always)]
    pub fn tell<const H: bool>(
        &self,
        (record, extras): (&BallRecord, &Store<H>),
        key: Key,
        old: Site,
        informed: ProcessId,
        out: &mut Mailer,
    ) {
        self.each_to_tell([old, record.site], informed, |to| {
            out.send(to, key.time(), self.message(key, (record, extras), 0));
        });
    }

    /// Sends what a collision has made of its balls. `struck` is the fingerprint that a ghost among them had.
    #[inline(always)]
    pub fn tell_collision<const H: bool>(
        &self,
        ([a, b], extras): ([&BallRecord; 2], &Store<H>),
        key: Key,
        struck: u64,
        out: &mut Mailer,
    ) {
        for (record, other) in [(a, b.site), (b, a.site)] {
            if record.site.is_watched() {
                self.tell((record, extras), key, record.site, self.zones.of(other).owner, out);
            } else if !record.site.is_owned()
                && let Some(owner) = self.blind_owner([record.site, other])
            {
                out.send(owner, key.time(), self.message(key, (record, extras), struck));
            }
        }
    }

    /// Visits who must be told of an owned ball's step from one site to another: all who see it before or after, but for
    /// `informed`, which computes the collision itself.
    #[inline(always)]
    pub fn each_to_tell(&self, [before, after]: [Site; 2], informed: ProcessId, mut tell: impl FnMut(ProcessId)) {
        let old = &self.zones.of(before).watchers;
        let new = if before.zone() == after.zone() { &[] } else { &*self.zones.of(after).watchers };
        for &sector in old.iter().filter(|&&sector| sector != informed) {
            tell(sector);
        }
        for &sector in new.iter().filter(|sector| !old.contains(sector)) {
            tell(sector);
        }
    }
}
