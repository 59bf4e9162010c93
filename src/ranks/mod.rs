//! The processes that share one run, and what they do together. A run in one process has a world of one *rank*, in
//! which every operation here is free.
//!
//! All ranks run the same code. An operation called *collective* must be reached by every rank, in the same order and
//! on the thread that called [`World::run`], so a branch around one must not depend on anything local, such as the
//! clock or a file. An error needs no such care: any rank may return one at any point, and the others follow it out.

mod collective;
mod ending;
mod items;
#[cfg(feature = "mpi")]
mod mpi;
mod network;
#[cfg(test)]
pub mod threads;
mod wire;

pub use network::{Lane, Network, Patience, Reduction};
pub(crate) use wire::wire_fields;
pub use wire::{Wire, pack, take_bytes, unpack};

use crate::Result;
use parking_lot::{Mutex, MutexGuard};
use std::collections::VecDeque;
use std::sync::OnceLock;
use std::time::Instant;

/// A handle on the ranks of this job.
#[derive(Clone, Copy, Default)]
pub struct World(Option<&'static Member>);

/// One rank's end of the network. It lasts as long as the process.
struct Member {
    rank: usize,
    size: usize,
    network: Mutex<Box<dyn Network>>,
    /// By sender: what has arrived on `Lane::Talk` and has not been asked for yet.
    unread: Mutex<Vec<VecDeque<Vec<u8>>>>,
    site: OnceLock<Site>,
}

/// Where a rank finds itself.
#[derive(Clone, Copy, Debug)]
pub struct Site {
    /// The ranks on its machine, itself included.
    pub housemates: usize,
    /// Those of them that may run on its cores, and how many of those have a lower rank.
    pub rivals: usize,
    pub earlier_rivals: usize,
    /// The seconds that a reduction over all ranks takes. Every rank has the same figure.
    pub latency: f64,
}

impl World {
    /// One process.
    pub const ALONE: World = World(None);

    /// Joins the ranks that a launcher has started. Call `leave` on the same thread.
    #[cfg(feature = "mpi")]
    pub fn join() -> Result<World> {
        mpi::Mpi::start().map(|mpi| World::over(Box::new(mpi)))
    }

    #[cfg(not(feature = "mpi"))]
    pub fn join() -> Result<World> {
        Err(crate::Error::setting(
            "--mpi needs a warpball that was built with MPI: `cargo build --release --features mpi`",
        ))
    }

    #[cfg(any(test, feature = "mpi"))]
    fn over(network: Box<dyn Network>) -> World {
        let (rank, size, host) = network.place();
        let (network, unread) = (Mutex::new(network), Mutex::new(vec![VecDeque::new(); size]));
        let member = Box::leak(Box::new(Member { rank, size, network, unread, site: OnceLock::new() }));
        let world = World(Some(member));
        member.site.get_or_init(|| world.find_site(host));
        world
    }

    #[cfg_attr(not(any(test, feature = "mpi")), expect(dead_code))]
    fn find_site(self, host: String) -> Site {
        let cores: Vec<usize> = core_affinity::get_core_ids().unwrap_or_default().iter().map(|core| core.id).collect();
        let all = self.all_gather((host.clone(), cores.clone()));
        let is_rival = |other: &&(String, Vec<usize>)| {
            other.0 == host && (cores.is_empty() || other.1.iter().any(|core| cores.contains(core)))
        };
        let timed = |_| {
            let began = Instant::now();
            self.barrier();
            began.elapsed().as_secs_f64()
        };
        // One rank or another finds a barrier open on arrival, so they are timed in pairs.
        let times: Vec<f64> = (0..8).map(timed).collect();
        let quickest = times.chunks(2).map(|pair| (pair[0] + pair[1]) / 2.0).fold(f64::INFINITY, f64::min);
        Site {
            housemates: all.iter().filter(|other| other.0 == host).count(),
            rivals: all.iter().filter(is_rival).count(),
            earlier_rivals: all[..self.rank()].iter().filter(is_rival).count(),
            latency: self.max(quickest),
        }
    }

    /// Shuts the network down, after `run`. It is collective, and the last thing that a rank does.
    pub fn leave(self) {
        if self.0.is_some() {
            self.network().close();
        }
    }

    pub fn rank(self) -> usize {
        self.0.map_or(0, |member| member.rank)
    }

    pub fn size(self) -> usize {
        self.0.map_or(1, |member| member.size)
    }

    pub fn is_alone(self) -> bool {
        self.size() == 1
    }

    /// Whether this is the rank that prints, and that reads and writes files.
    pub fn is_root(self) -> bool {
        self.rank() == 0
    }

    pub fn site(self) -> Site {
        let alone = Site { housemates: 1, rivals: 1, earlier_rivals: 0, latency: 0.0 };
        self.0.and_then(|member| member.site.get().copied()).unwrap_or(alone)
    }

    /// This rank's part of `count` things in a row.
    pub fn part_of(self, count: u64) -> std::ops::Range<u64> {
        let start = |rank: usize| (count * rank as u64).div_ceil(self.size() as u64);
        start(self.rank())..start(self.rank() + 1)
    }

    /// The rank in whose `part_of(count)` the index is.
    pub fn holder_of(self, index: u64, count: u64) -> usize {
        (index * self.size() as u64 / count) as usize
    }

    /// For any thread, one at a time. The world must not be `ALONE`.
    pub fn network(self) -> MutexGuard<'static, Box<dyn Network>> {
        self.member().network.lock()
    }

    fn member(self) -> &'static Member {
        self.0.expect("a lone process talks to nobody")
    }
}

impl std::fmt::Debug for World {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "rank {} of {}", self.rank(), self.size())
    }
}
