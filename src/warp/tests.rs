//! The kernel against a serial run of the same model, and against processes that misbehave.

use super::model::Host;
use super::*;
use crate::ranks::threads::on_ranks;
use std::time::{Duration, Instant};

/// A small PHOLD. Some seeds have no lookahead, and some have nothing but ties.
fn phold(seed: u64) -> Phold {
    let (lookahead, mean) = [(0.1, 0.9), (0.0, 1.0), (1.0, 0.0)][seed as usize % 3];
    let (entities, population) = (2 + (seed * 7 % 60) as u32, 1 + (seed % 2) as u32);
    Phold { entities, population, remote: [0.25, 1.0][(seed / 6 % 2) as usize], mean, lookahead, seed }
}

fn threads(threads: usize) -> Settings {
    Settings { threads, widest_window: 4.0, ..Settings::default() }
}

fn kernel_of(model: &Phold, hosts: u32, settings: Settings) -> Kernel<Host<'_, Phold>> {
    Kernel::new(settings, hosts as usize, |id| Host::new(model, id, hosts)).unwrap()
}

#[track_caller]
fn assert_serial_result(kernel: &Kernel<Host<'_, Phold>>, model: &Phold, until: f64) {
    let states: Vec<_> = kernel.processes().flat_map(Host::states).cloned().collect();
    let serial = simulate_serial(model, until).unwrap();
    assert_eq!(Phold::checksum(&states), Phold::checksum(&serial.states), "{model:?}");
    assert!(kernel.processes().all(|host| host.history_bytes() == 0));
}

fn run_checked(model: &Phold, hosts: u32, until: f64, settings: Settings) -> Profile {
    let mut kernel = kernel_of(model, hosts, settings);
    assert_eq!(kernel.run(until, None), Ok(Outcome::Reached));
    assert_serial_result(&kernel, model, until);
    let profile = kernel.profile();
    assert_eq!(profile.total.committed, simulate_serial(model, until).unwrap().committed);
    profile
}

#[test]
fn hostile_schedules_give_the_serial_result_through_every_kind_of_rollback() {
    let run = |seed| {
        let settings = Settings { hostile: Some(seed), widest_window: 10.0, ..Settings::default() };
        run_checked(&phold(seed), 2 + (seed % 7) as u32, 20.0, settings).total
    };
    let totals: Vec<_> = (0..600).map(run).collect();
    let counts: [fn(&Activity) -> u64; 4] =
        [|a| a.stragglers, |a| a.anti_messages, |a| a.primary_rollbacks, |a| a.secondary_rollbacks];
    for count in counts {
        assert!(totals.iter().filter(|total| count(total) > 0).count() > 300);
    }
    assert_eq!(run(7), totals[7], "a schedule replays from its seed");
}

#[test]
fn any_number_of_threads_and_processes_gives_the_serial_result() {
    for (seed, (workers, hosts)) in (0..).zip([(1, 1), (1, 9), (2, 2), (2, 11), (3, 2), (8, 20), (64, 64)].repeat(3)) {
        let stride = if seed % 2 == 0 { 0.5 } else { f64::INFINITY };
        run_checked(&Phold { entities: 200, ..phold(seed) }, hosts, 20.0, Settings { stride, ..threads(workers) });
    }
}

#[test]
fn gvt_holds_however_slow_mail_is_beside_the_waves() {
    let mut repeated_waves = 0;
    for seed in 0..60 {
        let (latency, hop) = [(1e-3, 1e-6), (1e-7, 1e-4), (3e-6, 1e-6)][seed as usize / 20];
        let replay = Some(Costs { step: 1e-6, burst: 1e-6, latency, hop, ..Costs::default() });
        let profile = run_checked(&phold(seed), 12, 6.0, Settings { replay, ..threads(2 + seed as usize % 11) });
        repeated_waves += profile.gvt_waves - profile.gvt_rounds;
    }
    assert!(repeated_waves > 1000);
}

#[test]
fn a_replay_ends_whichever_costs_are_zero_or_negligible() {
    for (seed, least) in (0..256).zip([0.0, 1e-30].into_iter().cycle()) {
        let [step, message, transfer, batch, burst, latency, hop] =
            std::array::from_fn(|index| if seed >> (index + 1) & 1 == 1 { 1e-6 } else { least });
        let replay = Some(Costs { step, message, transfer, batch, burst, latency, hop, launch: 0.0 });
        run_checked(&phold(seed), 6, 3.0, Settings { replay, ..threads(3) });
    }
}

#[test]
fn a_replay_of_independent_equal_work_divides_it_by_the_cores() {
    let model = Phold { entities: 6400, population: 1, remote: 0.0, mean: 0.0, lookahead: 1.0, seed: 0 };
    for cores in [1, 4, 64] {
        let replay = Some(Costs { step: 1e-6, ..Costs::default() });
        let seconds = run_checked(&model, 64, 10.5, Settings { replay, ..threads(cores) }).projection.unwrap().seconds;
        assert!((seconds * cores as f64 / 0.064 - 1.0).abs() < 1e-9, "{cores} cores take {seconds}");
    }
}

#[test]
fn a_conservative_run_never_rolls_back() {
    for (seed, workers) in [(0, 1), (0, 2), (1, 2), (3, 3)] {
        let model = Phold { entities: 40, ..phold(seed) };
        let settings = Settings { sync: Synchronisation::Conservative, lookahead: model.lookahead, ..threads(workers) };
        let total = run_checked(&model, 4, 10.0, settings).total;
        assert!(total.messages > 0 && total.stragglers == 0 && total.rolled_back == 0, "{total:?}");
    }
}

#[test]
fn a_tiny_history_budget_slows_a_run_but_does_not_change_it() {
    let model = Phold { entities: 500, ..phold(0) };
    for workers in [1, 2] {
        let free = run_checked(&model, 4, 8.0, threads(workers));
        let tight = run_checked(&model, 4, 8.0, Settings { history_bytes: Some(4000), ..threads(workers) });
        assert!(tight.budget_stalls > 0 && free.budget_stalls == 0);
        assert!(tight.total.peak_history_bytes * 3 < free.total.peak_history_bytes);
        run_checked(&model, 4, 2.0, Settings { history_bytes: Some(0), ..threads(workers) });
    }
}

#[test]
fn history_does_not_grow_with_the_length_of_a_run() {
    let peak = |until| run_checked(&Phold { entities: 500, ..phold(0) }, 4, until, threads(1)).total.peak_history_bytes;
    assert!(peak(400.0) < peak(40.0) * 11 / 10);
}

#[test]
fn a_tuned_window_undoes_far_less_than_a_huge_one_whose_waste_is_bounded_too() {
    let model = Phold { entities: 1000, ..phold(1) };
    let efficiency = |window| {
        let settings = Settings { window, widest_window: 10.0, ..threads(1) };
        // Long enough that the first window, which is the widest, counts for little.
        run_checked(&model, 4, 400.0, settings).total.efficiency.unwrap()
    };
    let (tuned, huge) = (efficiency(None), efficiency(Some(10.0)));
    assert!(1.0 - huge > 2.0 * (1.0 - tuned) && huge > 0.6, "{tuned} {huge}");
}

#[test]
fn pauses_and_stops_lose_no_mail() {
    let model = Phold { entities: 300, ..phold(1) };
    for settings in [threads(1), threads(2), threads(5), Settings { hostile: Some(3), ..threads(1) }] {
        let (mut kernel, mut pauses) = (kernel_of(&model, 6, settings), 0);
        for until in [0.0, 2.5, 2.5, 7.0, 20.0] {
            while kernel.run(until, Some(Instant::now() + Duration::from_micros(pauses % 50))) == Ok(Outcome::Paused) {
                pauses += 1;
            }
            assert_serial_result(&kernel, &model, until);
        }
        assert!(pauses > 0);
    }
}

#[test]
fn a_rebuilt_kernel_follows_its_owners_and_keeps_its_profile() {
    let model = phold(5);
    let mut kernel = kernel_of(&model, 2, Settings { pin: true, ..threads(2) });
    kernel.run(10.0, None).unwrap();
    let first = kernel.profile().total.committed;
    kernel.rebuild(3, Some(&[1, 0, 1]), |id| Host::new(&model, id, 3)).unwrap();
    kernel.run(10.0, None).unwrap();
    assert_serial_result(&kernel, &model, 10.0);
    assert_eq!(kernel.profile().total.committed, 2 * first);
    let homes = kernel.visit(|id, _| format!("{id} {}", std::thread::current().name().unwrap())).unwrap();
    assert_eq!(homes, ["0 warp-1", "1 warp-0", "2 warp-1"]);
    let misfit = kernel.rebuild(2, Some(&[0, 2]), |id| Host::new(&model, id, 2));
    assert!(matches!(misfit, Err(KernelError::Settings(_))));
}

#[test]
fn the_profile_accounts_for_all_time_and_every_straggler() {
    let profile = run_checked(&Phold { entities: 400, ..phold(1) }, 4, 50.0, threads(2));
    assert!((profile.seconds.total() / (2.0 * profile.wall_seconds) - 1.0).abs() < 1e-6);
    let blamed: u64 = profile.per_sector.iter().flat_map(|sector| &sector.stragglers_from).map(|from| from.1).sum();
    assert!(blamed > 0 && blamed == profile.total.stragglers);
    let depth = &profile.total.rollback_depth;
    let undone = depth.mean.unwrap() * depth.count as f64;
    assert!((undone / profile.total.states_undone as f64 - 1.0).abs() < 0.06);
}

#[test]
fn a_trace_covers_a_long_run_in_a_bounded_size() {
    let settings = Settings { trace: true, window: Some(0.0), ..threads(1) };
    let profile = run_checked(&Phold { entities: 100, ..phold(0) }, 2, 1500.0, settings);
    let mut text = Vec::new();
    profile.write_trace(&mut text).unwrap();
    let trace: serde_json::Value = serde_json::from_slice(&text).unwrap();
    let durations: Vec<f64> =
        trace["traceEvents"].as_array().unwrap().iter().filter_map(|e| e["dur"].as_f64()).collect();
    assert!(profile.total.steps > 100_000 && durations.len() <= 40_000 && text.len() < 12 << 20);
    assert!(durations.iter().sum::<f64>() / 1e6 > 0.99 * profile.seconds.working());
}

#[derive(Clone, Copy, PartialEq)]
enum Fault {
    None,
    Panic,
    FailCommit,
    SendIntoPast,
    Refuse,
    Loop,
}

/// Has an event at every whole time, and its fault at time 50.
struct Ticker {
    time: f64,
    fault: Fault,
}

impl Process for Ticker {
    type Message = ();

    fn receive(&mut self, _: &Envelope<()>, _: &mut Outbox<()>) {}

    fn advance(&mut self, before: f64, _: u32, out: &mut Outbox<()>) -> u32 {
        match if self.time == 50.0 { self.fault } else { Fault::None } {
            _ if self.time >= before => return 0,
            Fault::Panic => panic!("planted"),
            Fault::Refuse => return 0,
            Fault::Loop => return 1,
            Fault::SendIntoPast => out.send(0, 1.0, ()),
            Fault::None | Fault::FailCommit => {}
        }
        self.time += 1.0;
        1
    }

    fn earliest(&mut self) -> f64 {
        self.time
    }

    fn commit(&mut self, gvt: f64) -> Result<(), String> {
        if self.fault == Fault::FailCommit && gvt > 50.0 { Err("disk full".into()) } else { Ok(()) }
    }

    fn history_bytes(&self) -> usize {
        0
    }

    fn counters(&self) -> Counters {
        Counters::default()
    }
}

/// The error of a run that would otherwise never end.
fn failure(settings: Settings, fault: Fault) -> KernelError {
    let make = |id| Ticker { time: 0.0, fault: if id == 5 { fault } else { Fault::None } };
    let mut kernel = Kernel::new(settings, 8, make).unwrap();
    let error = kernel.run(f64::INFINITY, None).unwrap_err();
    assert_eq!(kernel.run(1.0, None), Err(error.clone()));
    error
}

#[test]
fn one_failing_process_ends_the_whole_run_with_its_error() {
    for settings in [threads(1), threads(2), threads(8), Settings { hostile: Some(1), ..threads(1) }] {
        assert_eq!(failure(settings.clone(), Fault::Panic), KernelError::Panicked("planted".into()));
        assert_eq!(failure(settings.clone(), Fault::FailCommit), KernelError::Model("disk full".into()));
        assert!(matches!(failure(settings, Fault::SendIntoPast), KernelError::Contract(_)));
    }
    assert!(matches!(failure(threads(2), Fault::Refuse), KernelError::Contract(_)));
}

#[test]
fn a_failing_process_ends_the_run_on_every_rank() {
    for fault in [Fault::Panic, Fault::FailCommit] {
        let message = on_ranks(3, |world| {
            let make = |id| Ticker { time: 0.0, fault: if id == 5 { fault } else { Fault::None } };
            Ok(Kernel::across(world, threads(2), 8, make)?.run(f64::INFINITY, None).unwrap_err().to_string())
        });
        assert_eq!(message.unwrap(), failure(threads(2), fault).to_string());
    }
}

#[test]
fn ranks_that_pause_at_their_own_deadlines_lose_no_mail() {
    for seed in 0..12 {
        let (model, ranks, each) = (phold(seed), 2 + seed as usize % 4, 1 + seed as usize / 6);
        let hosts = model.entities.min((ranks * each) as u32);
        let across = on_ranks(ranks, |world| {
            let mut kernel = Kernel::across(world, threads(each), hosts as usize, |id| Host::new(&model, id, hosts))?;
            for pause in 0..5 {
                let deadline = Instant::now() + Duration::from_micros(300);
                kernel.run(4.0, Some(deadline).filter(|_| pause % ranks == world.rank()))?;
            }
            assert_eq!(kernel.run(4.0, None)?, Outcome::Reached);
            let states: Vec<_> = kernel.processes().flat_map(Host::states).cloned().collect();
            Ok((Phold::checksum(&world.all_gather(states).concat()), kernel.profile().total.committed))
        });
        let serial = simulate_serial(&model, 4.0).unwrap();
        assert_eq!(across.unwrap(), (Phold::checksum(&serial.states), serial.committed), "{model:?}");
    }
}

#[test]
fn the_hostile_scheduler_fails_a_run_that_stops_advancing() {
    let error = failure(Settings { hostile: Some(9), ..threads(1) }, Fault::Loop);
    assert_eq!(error, KernelError::Stalled("GVT stopped at 50 under hostile schedule 9".into()));
}

#[test]
fn a_model_that_runs_out_of_events_reaches_the_end_of_time() {
    for workers in [1, 2] {
        let finish = simulate(&Phold { population: 0, ..phold(1) }, f64::INFINITY, threads(workers)).unwrap();
        assert_eq!((finish.committed, finish.profile.unwrap().total.efficiency), (0, None));
    }
}

#[test]
fn settings_out_of_range_are_refused() {
    for settings in [threads(0), threads(1 << 20), Settings { window: Some(f64::NAN), ..threads(1) }] {
        assert!(matches!(simulate(&phold(0), 1.0, settings), Err(KernelError::Settings(_))));
    }
}
