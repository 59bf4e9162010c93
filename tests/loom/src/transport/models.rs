//! loom fails a model that deadlocks, so a lost wake-up is a failure too.

use super::board::Board;
use super::parker::Parker;
use super::sync::{AtomicBool, AtomicUsize, Ordering};
use crate::gvt::{Bulletin, Ledger, Report};
use std::sync::Arc;

const UNKNOWN: Bulletin = Bulletin { wave: 0, colour: false, gvt: 0.0 };

/// Runs `work` on each of some threads, in every interleaving with at most so many preemptions.
fn check<S: Send + Sync + 'static>(threads: usize, preemptions: usize, share: fn() -> S, work: fn(&S, usize)) {
    let mut builder = loom::model::Builder::new();
    builder.preemption_bound = Some(preemptions);
    builder.check(move || {
        let shared = Arc::new(share());
        let spawn = |index| {
            let shared = shared.clone();
            loom::thread::spawn(move || work(&shared, index))
        };
        let others: Vec<_> = (1..threads).map(spawn).collect();
        work(&shared, 0);
        others.into_iter().for_each(|thread| thread.join().unwrap());
    });
}

fn board(workers: usize) -> Board {
    let mut board = Board::new(workers, 2);
    board.restart(0.0);
    board
}

/// Reports, then sleeps until the next wave.
fn take_part(board: &Board, worker: usize, known: &mut Bulletin, report: Report) {
    if let Some(total) = board.report(worker, report) {
        board.publish(known.next(total));
    }
    while board.wave() == known.wave {
        board.parker(worker).sleep_unless(|| board.wave() != known.wave);
    }
    board.read(worker, known);
}

#[test]
fn a_sleeper_never_misses_its_news() {
    let work = |(parker, news): &(Parker, AtomicUsize), thread| {
        if thread == 0 {
            while news.load(Ordering::Relaxed) < 2 {
                parker.sleep_unless(|| news.load(Ordering::Relaxed) == 2);
            }
        } else {
            news.fetch_add(1, Ordering::Relaxed);
            parker.unpark();
        }
    };
    check(3, 4, || (Parker::new(), AtomicUsize::new(0)), work);
}

#[test]
fn a_wave_sums_every_report_and_wakes_every_worker_through_two_levels() {
    let work = |board: &Board, worker| {
        let mut known = UNKNOWN;
        board.read(worker, &mut known);
        take_part(board, worker, &mut known, Report { least: [5.0, 3.0, 4.0][worker], in_flight: [2, -1, -1][worker] });
        assert_eq!(known, Bulletin { wave: 2, colour: false, gvt: 3.0 });
    };
    check(3, 2, || board(3), work);
}

#[test]
fn a_halt_wakes_those_who_wait_for_a_wave_that_will_never_end() {
    let work = |(board, halted): &(Board, AtomicBool), worker| {
        if worker == 0 {
            halted.store(true, Ordering::Relaxed);
            return board.ring_all();
        }
        assert_eq!(board.report(worker, Report { least: 1.0, in_flight: 0 }), None);
        while !halted.load(Ordering::Relaxed) {
            board.parker(worker).sleep_unless(|| halted.load(Ordering::Relaxed));
        }
    };
    check(3, 3, || (board(3), AtomicBool::new(false)), work);
}

/// Worker 0 has an event at time 1, which sends worker 1 a message for time 2, before or after its first report.
/// Worker 1 never executes it, so GVT must come to 2 exactly, whenever the message is seen.
fn exchange_one_message(board: &Board, wire: &AtomicUsize, worker: usize, send_in_wave: u64) {
    let (mut ledger, mut known, mut floor) = (Ledger::new(), UNKNOWN, [1.0, 9.0][worker]);
    board.read(worker, &mut known);
    while known.gvt < 2.0 {
        assert!(known.wave < 8 && ledger.owes_report(known));
        if worker == 0 && known.wave == send_in_wave {
            wire.fetch_add(1 + usize::from(ledger.sent(2.0)), Ordering::Release);
            floor = 9.0;
        }
        // The message is slow: it takes a whole wave, if it misses the one in which it is sent.
        if worker == 1
            && known.wave != send_in_wave + 1
            && let sent @ 1.. = wire.swap(0, Ordering::Acquire)
        {
            ledger.received(sent == 2);
            floor = 2.0;
        }
        let report = ledger.report(known, floor);
        take_part(board, worker, &mut known, report);
    }
    assert_eq!(known.gvt, 2.0);
}

#[test]
fn gvt_never_passes_a_message_in_flight() {
    let share = || (board(2), AtomicUsize::new(0));
    check(2, 3, share, |(board, wire), worker| exchange_one_message(board, wire, worker, 1));
    check(2, 2, share, |(board, wire), worker| exchange_one_message(board, wire, worker, 2));
}
