//! What a profile means: the losses of a run, ranked by what mending each would gain, and the flags to try.

use crate::digits::{number, significant};
use crate::warp::{Profile, Synchronisation};

/// A loss below this share of the workers' time is not worth a change of flags.
const NEGLIGIBLE: f64 = 0.1;

/// Above this share, half the threads would be about as fast.
const CRIPPLING: f64 = 0.4;

/// What was run, which decides the flags that can be advised.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Workload {
    Balls { balanced: bool, by_sector: bool },
    Bodies,
    Phold,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Loss {
    Undoing,
    Borders,
    Imbalance,
    Synchronising,
    Stops,
}

/// A loss, and what to do about it.
pub(super) struct Finding {
    loss: Loss,
    pub cause: &'static str,
    /// Of the workers' time.
    pub share: f64,
    /// The most that mending it could multiply the speed by.
    pub gain: f64,
    pub advice: String,
    /// What shows it, if its share does not.
    evidence: Option<String>,
}

/// Each loss, with its seconds and its gain.
fn losses(profile: &Profile) -> [(Loss, f64, f64); 5] {
    let (seconds, threads) = (&profile.seconds, profile.threads);
    let (working, total) = (seconds.working(), seconds.total());
    let imbalance = (profile.imbalance.unwrap_or(0.0) * working).min(seconds.waiting);
    // Workers wait for each other's work, so waiting shrinks with it.
    let of_work =
        |loss: Loss, lost: f64| (loss, lost, (total / (total - lost * (total - seconds.output) / working)).min(1e3));
    let of_time = |loss: Loss, lost: f64| (loss, lost, total / (total - lost));
    let mut synchronising = of_time(Loss::Synchronising, seconds.waiting - imbalance + seconds.gvt);
    // A worker that the system has put aside is still on its stopwatch. No flag wins that time back, nor all the waiting for it.
    let on_core = if profile.processor_seconds > 0.0 { profile.processor_seconds.min(working) } else { working };
    if threads > profile.cores || on_core < 0.9 * working {
        let fewer = if threads > profile.cores { profile.cores } else { threads.div_ceil(2) };
        synchronising.2 = (total / (on_core * threads as f64 / fewer as f64 + seconds.output)).max(1.0);
    }
    [
        of_work(Loss::Undoing, seconds.undo),
        of_work(Loss::Borders, seconds.duplicated + seconds.messages),
        of_time(Loss::Imbalance, imbalance),
        synchronising,
        of_time(Loss::Stops, seconds.output),
    ]
}

/// Every loss of a hundredth or more, the one whose mending would gain most first. A replay has none.
pub(super) fn ranked(profile: &Profile, workload: Workload) -> Vec<Finding> {
    let (&Profile { threads, cores, .. }, total) = (profile, profile.seconds.total());
    if profile.total.steps == 0 || total == 0.0 || profile.projection.is_some() || threads < profile.workers.len() {
        return Vec::new();
    }
    let finding = |(loss, lost, gain): (Loss, f64, f64)| {
        let (share, (cause, advice)) = (lost / total, explain(loss, lost / total, profile, workload));
        Finding { loss, cause, share, gain, advice, evidence: None }
    };
    let mut all = losses(profile).map(finding);
    let (worth_it, waiting) = (1.0 / (1.0 - NEGLIGIBLE), percent(profile.seconds.waiting / total));
    let most = all.iter().filter(|it| it.loss != Loss::Stops).map(|it| it.gain).fold(worth_it, f64::max);
    let [undoing, _, imbalance, synchronising, _] = &mut all;
    if threads > cores {
        let shared = if cores == 1 { "one core".to_owned() } else { format!("{cores} cores") };
        synchronising.evidence =
            Some(format!("{threads} take turns on {shared}, and wait for each other {waiting} of the time"));
        (synchronising.cause, synchronising.gain) = ("too many threads", synchronising.gain.max(worth_it));
        synchronising.advice = format!("Try `--threads {}`", cores / profile.ranks.max(1));
        // Their times differ by their turns, and not by their loads.
        imbalance.gain = 1.0;
    } else if let Some(evidence) = too_wide(profile) {
        (undoing.cause, undoing.gain, undoing.evidence) = ("likely a window that is too wide", most, Some(evidence));
        undoing.advice = "Leave out `--window`, so that it tunes itself".into();
        synchronising.gain = 1.0;
    }
    all.sort_by(|a, b| b.gain.total_cmp(&a.gain));
    let mut ranking: Vec<Finding> = Vec::new();
    for finding in all.into_iter().filter(|it| it.gain >= 1.01) {
        ranking.extend(ranking.iter().all(|earlier| earlier.cause != finding.cause).then_some(finding));
    }
    ranking
}

pub(super) fn percent(share: f64) -> String {
    if share.is_finite() { format!("{:.1}%", 100.0 * share) } else { number(share) }
}

/// Each loss that is worth a change of flags, and what to try. Flags stand between backticks.
pub(crate) fn diagnose(profile: &Profile, workload: Workload) -> String {
    let threads = profile.threads;
    if profile.total.steps == 0 || profile.seconds.total() == 0.0 {
        return "Nothing was executed, so there is no loss to name.".to_owned();
    }
    if let Some(projection) = profile.projection {
        let seconds = number(projection.seconds);
        return format!(
            "This is a replay, projected to take {seconds} s on {threads} cores. The times below are not theirs."
        );
    }
    if threads < profile.workers.len() {
        return format!(
            "The engine went down from {most} threads to {threads}, since more did not pay. To see where they lose their \
             time, give `--threads {most}`.",
            most = profile.workers.len()
        );
    }
    let worth_it = ranked(profile, workload).into_iter().filter(|it| it.gain >= 1.0 / (1.0 - NEGLIGIBLE));
    let told = |(place, Finding { cause, share, gain, advice, evidence, .. }): (usize, Finding)| {
        let evidence = evidence.unwrap_or_else(|| format!("{} of the workers' time", percent(share)));
        let opening = if place == 0 { "The main loss is" } else { "The next is" };
        format!("{opening} {cause}: {evidence}. Without it the run would be up to {gain:.1} times as fast. {advice}.")
    };
    worth_it.enumerate().map(told).reduce(|text, next| text + " " + &next).unwrap_or_else(|| {
        let forward = percent(profile.seconds.forward / profile.seconds.total());
        format!("No loss is worth a change of flags: {forward} of the workers' time went on forward work.")
    })
}

/// The signs that a fixed window let workers drift apart. Much of that cost has no line of its own: a long history
/// falls out of cache and takes longer to search, which slows every kind of work.
fn too_wide(profile: &Profile) -> Option<String> {
    if profile.window.tuned || profile.sync == Synchronisation::Conservative {
        return None;
    }
    let undone = profile.total.states_undone as f64 / profile.total.states_saved.max(1) as f64;
    let lateness = profile.total.straggler_lateness.p90.unwrap_or(0.0);
    let drifted = profile.window.widest.is_some_and(|widest| lateness > widest);
    (drifted || undone > NEGLIGIBLE).then(|| {
        let (lateness, undone) = (number(significant(lateness, 2)), percent(undone));
        let megabytes = number(significant(profile.total.peak_history_bytes as f64 / 1e6, 2));
        format!("a tenth of the stragglers were over {lateness} late, {undone} of the work was undone, and history reached {megabytes} MB")
    })
}

fn explain(loss: Loss, share: f64, profile: &Profile, workload: Workload) -> (&'static str, String) {
    let Profile { threads, sectors, window, .. } = *profile;
    let fewer_threads = if share > CRIPPLING {
        format!("Try `--threads {}`", (threads / profile.ranks.max(1)).div_ceil(2))
    } else {
        "A larger model would lose less; fewer threads would lose less but finish later".to_owned()
    };
    match (loss, workload) {
        (Loss::Stops, _) => (
            "stops, for output and measurements",
            "Try a larger `--every`, `--sample-every` or `--checkpoint-every`, fewer measurements, or no `--events`"
                .into(),
        ),
        _ if profile.sync == Synchronisation::Conservative => {
            ("the conservative method, which waits at every lookahead", "Try `--sync optimistic`".into())
        }
        _ if profile.budget_stalls > profile.gvt_rounds / 2 => {
            let more = 16 * profile.total.peak_history_bytes.max(profile.history_budget_bytes.unwrap_or(0));
            let megabytes = more.div_ceil(1_000_000).max(1);
            ("a history budget that holds sectors at GVT", format!("Try `--history-memory {megabytes}MB`"))
        }
        (Loss::Undoing | Loss::Synchronising, Workload::Balls { by_sector: true, .. }) => {
            ("rolling back whole sectors", "Try `--rollback ball`".into())
        }
        (Loss::Undoing, _) => {
            let narrower = window.mean.map(|width| format!("Try `--window {}`", significant(width / 2.0, 2)));
            ("work that is undone", narrower.unwrap_or_else(|| "Try a narrower `--window`".into()))
        }
        (Loss::Borders, Workload::Balls { .. } | Workload::Bodies) if sectors > threads => {
            ("sectors that are too thin, with many ghosts and messages", format!("Try `--sectors {threads}`"))
        }
        (Loss::Borders, Workload::Balls { .. } | Workload::Bodies) if is_sliced(profile) => (
            "sectors that are too thin, with many ghosts and messages",
            format!("Try `--sectors {sectors}`, which picks a compact shape"),
        ),
        (Loss::Borders, Workload::Balls { .. } | Workload::Bodies) => {
            ("the borders of sectors, with their ghosts and messages", fewer_threads)
        }
        (Loss::Borders, Workload::Phold) => ("messages between threads", fewer_threads),
        (Loss::Imbalance, Workload::Balls { balanced: false, .. }) => ("an uneven load", "Try `--balance on`".into()),
        (Loss::Imbalance, Workload::Balls { .. }) => {
            ("an uneven load", format!("Try `--sectors {}`, which gives balancing more to move", 4 * sectors))
        }
        (Loss::Imbalance, Workload::Phold | Workload::Bodies) => {
            ("cores of uneven speed", "Try `--pin` on an idle machine".into())
        }
        (Loss::Synchronising, _) if !window.tuned => {
            ("a window that is too narrow", "Leave out `--window`, so that it tunes itself".into())
        }
        (Loss::Synchronising, _) => (
            "too many threads for the work, or for the cores that were free",
            format!("{fewer_threads}. On an idle machine, `--pin` may help"),
        ),
    }
}

/// Whether many sectors lie in a single row.
fn is_sliced(profile: &Profile) -> bool {
    profile.sectors >= 8 && profile.grid.is_some_and(|grid| grid.contains(&profile.sectors))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::warp::TimeSplit;

    /// The diagnosis of a healthy run with one thing changed.
    fn with(fault: impl FnOnce(&mut Profile)) -> String {
        let seconds = TimeSplit { forward: 9.0, duplicated: 0.5, waiting: 0.5, ..TimeSplit::default() };
        let mut profile = Profile { threads: 4, cores: 4, sectors: 4, gvt_rounds: 100, seconds, ..Profile::default() };
        (profile.total.steps, profile.total.states_saved, profile.window.tuned) = (1000, 1000, true);
        fault(&mut profile);
        diagnose(&profile, Workload::Balls { balanced: false, by_sector: false })
    }

    #[test]
    fn each_fault_is_named_with_its_flag() {
        let cases = [
            (with(|_| {}), "No loss", "90.0%"),
            (with(|p| p.threads = 16), "too many threads", "`--threads 4`"),
            (with(|p| p.seconds.waiting = 9.0), "too many threads", "`--threads 2`"),
            (with(|p| (p.seconds.waiting, p.imbalance) = (9.0, Some(0.9))), "uneven load", "`--balance on`"),
            (with(|p| (p.seconds.duplicated, p.sectors) = (9.0, 512)), "too thin", "`--sectors 4`"),
            (with(|p| (p.total.states_undone, p.window.tuned) = (500, false)), "too wide", "Leave out `--window`"),
            (with(|p| (p.seconds.waiting, p.window.tuned) = (9.0, false)), "too narrow", "Leave out `--window`"),
            (with(|p| (p.seconds.waiting, p.budget_stalls) = (9.0, 900)), "budget", "`--history-memory"),
            (with(|p| (p.seconds.gvt, p.sync) = (9.0, Synchronisation::Conservative)), "conservative", "`--sync"),
            (with(|p| p.seconds.duplicated = 2.0), "borders", "A larger model"),
            (with(|p| p.seconds.output = 9.0), "stops", "`--every`"),
        ];
        for (sentence, cause, flag) in cases {
            assert!(sentence.contains(cause) && sentence.contains(flag), "{sentence}");
        }
    }

    #[test]
    fn thin_sectors_on_a_busy_machine_outrank_the_waiting() {
        let thin = |p: &mut Profile| (p.sectors, p.seconds.duplicated, p.seconds.waiting) = (64, 9.0, 25.0);
        let busy = with(|p| (_, p.processor_seconds) = (thin(p), 14.0));
        let places =
            ["The main loss is sectors that are too thin", "2.0 times", "The next is too many threads", "1.5 times"];
        assert!(places.map(|part| busy.find(part).expect(&busy)).is_sorted(), "{busy}");
        assert!(with(thin).starts_with("The main loss is too many threads"));
    }
}
