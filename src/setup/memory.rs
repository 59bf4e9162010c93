//! Refuses a run that cannot fit in memory, before it allocates.

use crate::Result;
use crate::error::refuse;
use crate::ranks::World;
use crate::scenario::{EngineName, Scenario};
use std::path::Path;

/// Peak bytes a ball, set-up and outputs included.
const SERIAL_BYTES: u64 = 440;
const PARALLEL_BYTES: u64 = 600;
/// What steps, bonds or friction add.
const EXTRA_BYTES: u64 = 300;

/// Across ranks, every machine is taken to be like this one.
pub(super) fn check(world: World, scenario: &Scenario, count: u64) -> Result<()> {
    let engine = &scenario.engine;
    let parallel = engine.name() == EngineName::Warp && (engine.threads != Some(1) || !world.is_alone());
    let housemates = if world.is_alone() { 1 } else { world.site().housemates as u64 };
    let in_all = |(bytes, whose): (u64, &'static str)| match world.size() as u64 {
        1 => (bytes, whose),
        ranks => ((bytes / housemates).saturating_mul(ranks), "the ranks together have"),
    };
    let extra = if scenario.exact_law().is_some() { EXTRA_BYTES } else { 0 };
    check_against(count, (parallel, extra), limit(housemates, |path| std::fs::read_to_string(path).ok()).map(in_all))
}

fn check_against(count: u64, (parallel, extra): (bool, u64), limit: Option<(u64, &str)>) -> Result<()> {
    let each = extra + if parallel { PARALLEL_BYTES } else { SERIAL_BYTES };
    let gigabytes = |bytes: f64| crate::digits::rounded(bytes / 1e9);
    if let Some((bytes, whose)) = limit.filter(|&(bytes, _)| count > bytes / each) {
        let serial =
            if parallel && count <= bytes / (SERIAL_BYTES + extra) { ", or «engine.kind=serial»" } else { "" };
        refuse!(
            "{count} balls need about {} GB of memory, and {whose} {} GB: use «balls={}» or fewer{serial}",
            gigabytes(count as f64 * each as f64),
            gigabytes(bytes as f64),
            bytes / each
        );
    }
    let most = crate::physics::MAX_BALLS;
    if count > u64::from(most) {
        refuse!("{count} balls are more than the {most} that can be numbered: lower «balls»");
    }
    Ok(())
}

/// The least of the limits that Linux reports for so many processes on this machine together, and whose it is.
fn limit(processes: u64, read: impl Fn(&Path) -> Option<String>) -> Option<(u64, &'static str)> {
    let field = |path: &Path, label: &str| -> Option<u64> {
        read(path)?.lines().find_map(|line| line.strip_prefix(label))?.split_whitespace().next()?.parse().ok()
    };
    let address_space = field("/proc/self/limits".as_ref(), "Max address space");
    let mut limits = vec![
        (field("/proc/meminfo".as_ref(), "MemTotal:").map(|kibibytes| kibibytes * 1024), "this machine has"),
        (address_space.map(|each| each.saturating_mul(processes)), "`ulimit -v` allows"),
    ];
    for line in read("/proc/self/cgroup".as_ref()).unwrap_or_default().lines() {
        let (root, file, group) = match line.splitn(3, ':').collect::<Vec<_>>()[..] {
            [_, "", group] => ("/sys/fs/cgroup", "memory.max", group),
            [_, "memory", group] => ("/sys/fs/cgroup/memory", "memory.limit_in_bytes", group),
            _ => continue,
        };
        // A batch system sets its limit on the job, some levels above the process.
        for group in Path::new(group.trim_start_matches('/')).ancestors() {
            limits.push((field(&Path::new(root).join(group).join(file), ""), "this job's cgroup allows"));
        }
    }
    limits.into_iter().filter_map(|(bytes, whose)| Some((bytes?, whose))).min()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_rank_on_a_machine_has_its_own_address_space() {
        let read = |path: &Path| path.ends_with("limits").then(|| "Max address space  2000  2000  bytes".to_owned());
        assert_eq!(limit(4, read), Some((8000, "`ulimit -v` allows")));
    }

    #[test]
    fn the_limit_of_a_batch_job_counts_though_it_is_set_on_a_parent_group() {
        let found = limit(1, |path| {
            let text = match path.to_str()? {
                "/proc/meminfo" => "MemTotal:       24000000 kB\nMemFree: 1 kB\n",
                "/proc/self/limits" => "Max address space         unlimited            unlimited            bytes\n",
                "/proc/self/cgroup" => "0::/slurm/job_7/step_0\n",
                "/sys/fs/cgroup/slurm/job_7/step_0/memory.max" => "max\n",
                "/sys/fs/cgroup/slurm/job_7/memory.max" => "2000000000\n",
                _ => return None,
            };
            Some(text.to_owned())
        });
        assert_eq!(found, Some((2_000_000_000, "this job's cgroup allows")));
        let count = 2_000_000_000 / SERIAL_BYTES;
        assert!(check_against(count, (false, 0), found).is_ok());
        assert!(check_against(count, (true, 0), found).unwrap_err().to_string().contains("or `engine.kind = serial`"));
    }
}
