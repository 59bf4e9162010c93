//! Ranks as threads of one process, so that tests need no MPI. Messages are held up at random.

use super::{Lane, Network, Reduction, World};
use crate::Result;
use parking_lot::Mutex;
use rand_xoshiro::SplitMix64;
use rand_xoshiro::rand_core::{Rng, SeedableRng};
use std::collections::VecDeque;
use std::sync::Arc;

#[derive(Default)]
struct Ether {
    /// By receiver, lane and sender.
    messages: Vec<[Vec<VecDeque<Vec<u8>>>; 2]>,
    /// The parts so far of every reduction.
    reductions: Vec<Vec<Reduction>>,
}

struct Thread {
    rank: usize,
    size: usize,
    ether: Arc<Mutex<Ether>>,
    reductions_ended: usize,
    random: SplitMix64,
}

impl Network for Thread {
    fn place(&self) -> (usize, usize, String) {
        (self.rank, self.size, String::new())
    }

    fn send(&mut self, to: usize, lane: Lane, bytes: Vec<u8>) {
        self.ether.lock().messages[to][lane as usize][self.rank].push_back(bytes);
    }

    fn try_receive(&mut self, lane: Lane) -> Option<(usize, Vec<u8>)> {
        let first = Some(self.random.next_u64() as usize % (2 * self.size)).filter(|&first| first < self.size)?;
        let queues = &mut self.ether.lock().messages[self.rank][lane as usize];
        (first..self.size).chain(0..first).find_map(|from| Some((from, queues[from].pop_front()?)))
    }

    fn is_flushed(&mut self) -> bool {
        true
    }

    fn begin_reduction(&mut self, part: Reduction) {
        let reductions = &mut self.ether.lock().reductions;
        reductions.resize(reductions.len().max(self.reductions_ended + 1), Vec::new());
        reductions[self.reductions_ended].push(part);
    }

    fn try_reduction(&mut self) -> Option<Reduction> {
        let ether = self.ether.lock();
        let parts = ether.reductions.get(self.reductions_ended).filter(|parts| parts.len() == self.size)?;
        self.reductions_ended += 1;
        let merge = |a: Reduction, b: Reduction| Reduction {
            least: [0, 1].map(|index| a.least[index].min(b.least[index])),
            sum: a.sum + b.sum,
        };
        parts.iter().copied().reduce(merge)
    }

    fn close(&mut self) {}
}

/// Does `work` on each of `size` ranks, and gives the root's result or the job's error.
pub fn on_ranks<T: Send>(size: usize, work: impl Fn(World) -> Result<T> + Sync) -> Result<T> {
    let lanes = || [(); 2].map(|()| vec![VecDeque::new(); size]);
    let ether = Arc::new(Mutex::new(Ether { messages: (0..size).map(|_| lanes()).collect(), ..Ether::default() }));
    let rank = |rank: usize| {
        let random = SplitMix64::seed_from_u64(rank as u64);
        let world = World::over(Box::new(Thread { rank, size, ether: ether.clone(), reductions_ended: 0, random }));
        let mut result = None;
        world.run(|| work(world).map(|value| result = Some(value)))?;
        Ok(result.expect("no rank failed"))
    };
    std::thread::scope(|scope| {
        (1..size).for_each(|other| drop(scope.spawn(move || rank(other))));
        rank(0)
    })
}

mod tests {
    use super::on_ranks;
    use crate::Error;

    #[test]
    fn a_reduction_merges_in_rank_order_on_any_number_of_ranks() {
        for size in 1..=7 {
            let check = on_ranks(size, |world| {
                assert_eq!(world.all_gather(world.rank()), (0..size).collect::<Vec<_>>());
                let mut dealt = world.deal(world.part_of(40_000).collect(), |_, &item| item as usize % size);
                dealt.sort_unstable();
                assert!(dealt.into_iter().eq((world.rank() as u64..40_000).step_by(size)));
                Ok(())
            });
            check.unwrap();
        }
    }

    #[test]
    fn an_error_on_any_rank_frees_those_that_wait_for_it() {
        for culprit in 0..5 {
            let ended = on_ranks(5, |world| {
                world.barrier();
                if world.rank() == culprit { Err(Error::setting("no")) } else { Ok(world.sum(1)) }
            });
            let expected = if culprit == 0 { "no".into() } else { format!("on rank {culprit}: no") };
            assert!(matches!(ended, Err(Error::Input(message)) if *message == expected));
        }
    }
}
