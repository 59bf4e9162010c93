//! Which processors pinned workers get.

use std::path::Path;

/// A logical processor.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Cpu {
    node: usize,
    /// The lowest id among the processors that share its core.
    core: usize,
    pub id: usize,
}

impl Cpu {
    /// As Linux describes it under `root`. Elsewhere each is a core of its own, and there is one node.
    pub fn read(root: &Path, id: usize) -> Cpu {
        let folder = root.join(format!("cpu{id}"));
        let siblings = std::fs::read_to_string(folder.join("topology/thread_siblings_list")).unwrap_or_default();
        let core = siblings.trim().split([',', '-']).next().and_then(|first| first.parse().ok());
        let mut entries = folder.read_dir().into_iter().flatten().flatten();
        let node = entries.find_map(|entry| entry.file_name().to_str()?.strip_prefix("node")?.parse().ok());
        Cpu { node: node.unwrap_or(0), core: core.unwrap_or(id), id }
    }
}

/// The processor of each of `workers`. A core's second thread is taken only once every core is in use, and a node only once
/// the one before is full. Neighbouring workers have neighbouring sectors, so each node gets one run of them.
pub(super) fn place(mut allowed: Vec<Cpu>, workers: usize) -> Vec<Cpu> {
    allowed.sort_unstable();
    let cores = allowed.chunk_by(|a, b| a.core == b.core);
    let mut ranked: Vec<(usize, Cpu)> = cores.flat_map(|threads| threads.iter().copied().enumerate()).collect();
    ranked.sort_unstable();
    let mut chosen: Vec<Cpu> = ranked.into_iter().map(|(_, cpu)| cpu).cycle().take(workers).collect();
    chosen.sort_unstable();
    chosen
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The ids that workers get on a machine whose processors have these nodes and these lists of siblings.
    fn placed(machine: &[(usize, String)], allowed: impl Iterator<Item = usize>, workers: usize) -> Vec<usize> {
        let root = temp_dir::TempDir::new().unwrap();
        for (id, (node, siblings)) in machine.iter().enumerate() {
            let folder = root.path().join(format!("cpu{id}"));
            ["topology".into(), format!("node{node}")]
                .iter()
                .for_each(|it| std::fs::create_dir_all(folder.join(it)).unwrap());
            std::fs::write(folder.join("topology/thread_siblings_list"), format!("{siblings}\n")).unwrap();
        }
        place(allowed.map(|id| Cpu::read(root.path(), id)).collect(), workers).iter().map(|cpu| cpu.id).collect()
    }

    #[test]
    fn whole_cores_come_before_their_siblings() {
        let adjacent: Vec<_> = (0..8).map(|id| (0, format!("{}-{}", id & !1, id | 1))).collect();
        assert_eq!(placed(&adjacent, 0..8, 4), [0, 2, 4, 6]);
        assert_eq!(placed(&adjacent, 0..8, 6), [0, 1, 2, 3, 4, 6]);
        // A job that is allowed only the second thread of a core has that core to itself.
        assert_eq!(placed(&adjacent, [1, 2, 3, 5].into_iter(), 3), [1, 2, 5]);
        assert_eq!(placed(&adjacent, 0..2, 4), [0, 0, 1, 1]);
    }

    #[test]
    fn neighbouring_workers_share_a_node() {
        // Two sockets whose cores alternate, with the second threads after all the first.
        let alternating: Vec<_> = (0..16).map(|id| (id % 2, format!("{},{}", id % 8, id % 8 + 8))).collect();
        assert_eq!(placed(&alternating, 0..16, 3), [0, 2, 4]);
        assert_eq!(placed(&alternating, 0..16, 8), [0, 2, 4, 6, 1, 3, 5, 7]);
        assert_eq!(placed(&alternating, 0..16, 16), [0, 8, 2, 10, 4, 12, 6, 14, 1, 9, 3, 11, 5, 13, 7, 15]);
    }

    #[test]
    fn an_unknown_machine_is_taken_in_order() {
        assert_eq!(placed(&[], [3, 1, 7].into_iter(), 2), [1, 3]);
    }
}
