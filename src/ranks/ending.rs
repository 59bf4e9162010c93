//! How the ranks end together, however each of them ends.
//!
//! A rank that is through, well or badly, sends every other a *farewell* that says how. A rank that waits for a message
//! and finds a farewell instead unwinds, and sends its own. So no rank is left waiting, each closes its files as it
//! would after an error of its own, and all know the one outcome to report.

use super::collective::{decode, encode};
use super::{Lane, World};
use crate::{Error, Result};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use std::panic::{AssertUnwindSafe, catch_unwind};

/// The last byte of a farewell.
pub(super) const FAREWELL: u8 = 1;

/// What a rank unwinds with when it follows another out.
pub(super) struct Followed;

/// An error as another rank hears of it.
#[derive(Serialize, Deserialize)]
struct Complaint {
    rank: usize,
    is_input: bool,
    message: String,
}

impl Complaint {
    fn of(world: World, error: &Error) -> Complaint {
        Complaint { rank: world.rank(), is_input: matches!(error, Error::Input(_)), message: error.to_string() }
    }

    /// The rank that made it keeps its `own`.
    fn error(self, world: World, own: Option<Error>) -> Error {
        match own.filter(|_| self.rank == world.rank()) {
            Some(own) => own,
            None if self.is_input => Error::setting(format!("on rank {}: {}", self.rank, self.message)),
            None => Error::Failed(format!("on rank {}: {}", self.rank, self.message)),
        }
    }
}

impl World {
    /// Does this rank's `work`. Every rank then gets the error of the lowest that had one, or else the result of the
    /// lowest that has one.
    pub fn run<T: Serialize + DeserializeOwned>(self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        if self.is_alone() {
            return work();
        }
        // What a panic leaves half done is dropped, and never used again.
        let own = match catch_unwind(AssertUnwindSafe(work)) {
            Ok(result) => Some(result),
            Err(panic) if panic.is::<Followed>() => None,
            Err(_) => Some(Err(Error::Failed("warpball panicked".into()))),
        };
        let told = own.as_ref().map(|result| result.as_ref().map_err(|error| Complaint::of(self, error)));
        let mut first = None;
        for farewell in self.farewells(encode(&told)) {
            match decode::<Option<Result<T, Complaint>>>(&farewell) {
                Some(Err(complaint)) => return Err(complaint.error(self, own.and_then(Result::err))),
                ending => first = first.or(ending.and_then(Result::ok)),
            }
        }
        Ok(first.expect("a rank that follows has a leader"))
    }

    /// Those of all ranks, in rank order. What was sent before them is dropped unread.
    fn farewells(self, own: Vec<u8>) -> Vec<Vec<u8>> {
        for rank in (0..self.size()).filter(|&rank| rank != self.rank()) {
            self.network().send(rank, Lane::Talk, [&own[..], &[FAREWELL]].concat());
        }
        let of = |rank: usize| {
            let unread = &mut self.member().unread.lock()[rank];
            let mut bytes = std::iter::from_fn(|| unread.pop_front()).find(|bytes| bytes.last() == Some(&FAREWELL))?;
            bytes.pop();
            Some(bytes)
        };
        let all = (0..self.size()).map(|rank| if rank == self.rank() { own.clone() } else { self.wait(|| of(rank)) });
        let all = all.collect();
        self.flush();
        all
    }

    /// Makes one rank's error every rank's, for a caller that goes on after it. It is collective.
    pub fn agree(self, result: Result<()>) -> Result<()> {
        let first = self.first(result.as_ref().err().map(|error| Complaint::of(self, error)));
        first.map_or(Ok(()), |complaint| Err(complaint.error(self, result.err())))
    }
}
