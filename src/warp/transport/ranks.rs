//! The transport between ranks. Inside a rank the workers keep their channels and their board; a *gateway* carries the
//! batches that are for other ranks, and turns the sum of the board into one part of a reduction over all of them.
//!
//! There is no thread for this: every worker polls the gateway between bursts, and the first also while it waits.
//!
//! Every rank takes part in every reduction, so a run can end only at one. A rank whose workers have returned early
//! says so in its next part, and the result ends the run for all.

use super::threads::ThreadLink;
use super::{Batch, Exchange, Link};
use crate::ranks::{Lane, Patience, Reduction, Wire, World, wire_fields};
use crate::warp::Envelope;
use crate::warp::gvt::{Bulletin, Report};
use parking_lot::Mutex;

/// How a run ended on all ranks.
#[derive(Clone, Copy, PartialEq, Eq)]
enum End {
    Reached,
    Halted,
}

/// One run's account.
struct Traffic {
    until: f64,
    /// Batches sent to each rank, and received from all.
    sent: Vec<u64>,
    received: u64,
    wave: Bulletin,
    is_reducing: bool,
    end: Option<End>,
}

impl Traffic {
    fn new(world: World, gvt: f64, until: f64) -> Traffic {
        let (sent, wave) = (vec![0; world.size()], Bulletin::first(gvt));
        Traffic { until, sent, received: 0, wave, is_reducing: false, end: None }
    }
}

pub(in crate::warp) struct Gateway<M> {
    world: World,
    /// Workers on each rank.
    threads: usize,
    // Only a kernel that has a gateway needs messages that can be sent.
    pack: fn(usize, &Batch<M>) -> Vec<u8>,
    unpack: fn(&[u8]) -> (usize, Batch<M>),
    traffic: Mutex<Traffic>,
}

fn pack<M: Wire>(worker: usize, batch: &Batch<M>) -> Vec<u8> {
    let mut bytes = Vec::with_capacity(5 + size_of_val(&batch.mail[..]));
    (worker as u32).put(&mut bytes);
    batch.colour.put(&mut bytes);
    batch.mail.iter().for_each(|mail| mail.put(&mut bytes));
    bytes
}

fn unpack<M: Wire>(mut bytes: &[u8]) -> (usize, Batch<M>) {
    let (worker, colour) = (u32::take(&mut bytes), bool::take(&mut bytes));
    let mut mail = Vec::with_capacity(bytes.len() / size_of::<Envelope<M>>() * 5 / 4);
    mail.extend(crate::ranks::unpack::<Envelope<M>>(bytes));
    (worker as usize, Batch { colour, mail })
}

wire_fields!(Envelope<M> { from, to, time, anti, message, mark });

impl<M> Gateway<M> {
    pub fn new(world: World, threads: usize) -> Self
    where
        M: Wire,
    {
        Gateway { world, threads, pack, unpack, traffic: Mutex::new(Traffic::new(world, 0.0, 0.0)) }
    }

    /// Prepares for a run. It is collective, since a rank that has failed meanwhile would never report to a wave.
    pub fn restart(&mut self, gvt: f64, until: f64) {
        self.world.barrier();
        *self.traffic.get_mut() = Traffic::new(self.world, gvt, until);
    }

    /// `worker` counts within this rank.
    pub fn link<'a>(&'a self, exchange: &'a Exchange<M>, worker: usize) -> RankLink<'a, M> {
        RankLink { gateway: self, exchange, local: exchange.link(worker), is_sentry: worker == 0 }
    }

    /// Passes on the batches that have arrived, and the result of a wave.
    fn poll(&self, traffic: &mut Traffic, exchange: &Exchange<M>) {
        let mut network = self.world.network();
        while let Some((_, bytes)) = network.try_receive(Lane::Mail) {
            let (worker, batch) = (self.unpack)(&bytes);
            exchange.deliver(worker, batch);
            traffic.received += 1;
        }
        let Some(total) = traffic.is_reducing.then(|| network.try_reduction()).flatten() else { return };
        traffic.is_reducing = false;
        let [least, all_running] = total.least;
        if all_running == 0 {
            traffic.end = Some(End::Halted);
            return exchange.halt();
        }
        traffic.wave = traffic.wave.next(Report { least: f64::from_bits(least as u64), in_flight: total.sum });
        traffic.end = (traffic.wave.gvt >= traffic.until).then_some(End::Reached);
        exchange.publish(traffic.wave);
    }

    /// Gives this rank's part: the sum of its workers' reports, or none if they have halted.
    fn reduce(&self, traffic: &mut Traffic, report: Option<Report>) {
        // Times are never negative, so their bits are in the same order as they are.
        let part = report.map_or(Reduction { least: [0, 0], sum: 0 }, |report| Reduction {
            least: [report.least.abs().to_bits() as i64, 1],
            sum: report.in_flight,
        });
        self.world.network().begin_reduction(part);
        traffic.is_reducing = true;
    }

    /// Once this rank's workers have returned, ends the run on all ranks with no batch left between them, and says
    /// whether GVT reached its end.
    pub fn settle(&self, exchange: &Exchange<M>) -> bool {
        let (traffic, patience) = (&mut *self.traffic.lock(), Patience::new());
        while traffic.end.is_none() {
            if !traffic.is_reducing {
                self.reduce(traffic, None);
            }
            patience.pause();
            self.poll(traffic, exchange);
        }
        if traffic.end == Some(End::Reached) {
            return true;
        }
        // A reduction would wait for this rank's batches to leave, and a long one leaves only once it is being received.
        for rank in (0..self.world.size()).filter(|&rank| rank != self.world.rank()) {
            self.world.send(rank, crate::ranks::pack(&[traffic.sent[rank]]));
        }
        let from = |rank: usize| u64::take(&mut &self.world.receive(rank)[..]);
        let due: u64 = (0..self.world.size()).filter(|&rank| rank != self.world.rank()).map(from).sum();
        let patience = Patience::new();
        while traffic.received < due {
            patience.pause();
            self.poll(traffic, exchange);
        }
        false
    }
}

/// One worker's connection to those of all ranks, which are numbered rank by rank.
pub(in crate::warp) struct RankLink<'a, M> {
    gateway: &'a Gateway<M>,
    exchange: &'a Exchange<M>,
    local: ThreadLink<'a, M>,
    /// Whether it stays awake to poll for the others.
    is_sentry: bool,
}

impl<M> RankLink<'_, M> {
    fn poll(&self) {
        if let Some(mut traffic) = self.gateway.traffic.try_lock() {
            self.gateway.poll(&mut traffic, self.exchange);
        }
    }

    /// As `ThreadLink::wait`.
    pub fn wait(&mut self) {
        if !self.is_sentry {
            return self.local.wait();
        }
        let patience = Patience::new();
        while !self.local.has_news() {
            patience.pause();
            self.poll();
        }
    }
}

impl<M> Link<M> for RankLink<'_, M> {
    fn send(&mut self, worker: usize, batch: Batch<M>) {
        let Gateway { world, threads, pack, traffic, .. } = self.gateway;
        let (rank, worker) = (worker / threads, worker % threads);
        if rank == world.rank() {
            return self.local.send(worker, batch);
        }
        let bytes = pack(worker, &batch);
        traffic.lock().sent[rank] += 1;
        world.network().send(rank, Lane::Mail, bytes);
    }

    fn try_receive(&mut self) -> Option<Batch<M>> {
        self.local.try_receive()
    }

    fn bulletin(&mut self) -> Bulletin {
        self.poll();
        self.local.bulletin()
    }

    fn report(&mut self, report: Report) {
        if let Some(total) = self.local.add_report(report) {
            self.gateway.reduce(&mut self.gateway.traffic.lock(), Some(total));
        }
    }
}
