//! What a profile means: the main loss of a run, and the flag to try.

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

/// Each loss as a share of the workers' time.
fn losses(profile: &Profile) -> [(Loss, f64); 5] {
    let seconds = &profile.seconds;
    let imbalance = (profile.imbalance.unwrap_or(0.0) * seconds.working()).min(seconds.waiting);
    [
        (Loss::Undoing, seconds.undo),
        (Loss::Borders, seconds.duplicated + seconds.messages),
        (Loss::Imbalance, imbalance),
        (Loss::Synchronising, seconds.waiting - imbalance + seconds.gvt),
        (Loss::Stops, seconds.output),
    ]
    .map(|(loss, lost)| (loss, lost / seconds.total()))
}

pub(super) fn percent(share: f64) -> String {
    if share.is_finite() { format!("{:.1}%", 100.0 * share) } else { number(share) }
}

/// A sentence on the main loss, and one on what to try. Flags stand between backticks.
pub(crate) fn diagnose(profile: &Profile, workload: Workload) -> String {
    let Profile { threads, cores, .. } = *profile;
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
    // Times say little here: a worker that the system has put aside is still on its stopwatch.
    if threads > cores {
        return format!(
            "The main loss is too many threads: {threads} take turns on {}, and wait for each other {} of the time. \
             Try `--threads {}`.",
            if cores == 1 { "one core".to_owned() } else { format!("{cores} cores") },
            percent(profile.seconds.waiting / profile.seconds.total()),
            cores / profile.ranks.max(1)
        );
    }
    let (loss, share) = losses(profile).into_iter().max_by(|a, b| a.1.total_cmp(&b.1)).unwrap_or((Loss::Stops, 0.0));
    if let Some(evidence) = too_wide(profile).filter(|_| loss != Loss::Stops) {
        return format!(
            "The main loss is likely a window that is too wide: {evidence}. Leave out `--window`, so that it tunes itself."
        );
    }
    if share < NEGLIGIBLE {
        let forward = percent(profile.seconds.forward / profile.seconds.total());
        return format!("No loss is worth a change of flags: {forward} of the workers' time went on forward work.");
    }
    let (cause, advice) = explain(loss, share, profile, workload);
    format!("The main loss is {cause}: {} of the workers' time. {advice}.", percent(share))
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
}
