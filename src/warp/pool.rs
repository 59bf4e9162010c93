//! The worker threads. They last as long as the kernel, so that a run costs no more than waking them.

use super::KernelError;
use super::topology::{Cpu, place};
use crate::ranks::World;
use parking_lot::Mutex;
use std::panic::{AssertUnwindSafe, catch_unwind};

/// The number of cores that this program may use, allowing for its affinity mask and its cgroup's quota.
pub fn available_threads() -> usize {
    // Finding the quota reads several files.
    static CORES: std::sync::OnceLock<usize> = std::sync::OnceLock::new();
    *CORES.get_or_init(|| std::thread::available_parallelism().map_or(1, usize::from))
}

/// This rank's share of them, when other ranks may run on the same cores.
pub(crate) fn own_cores(world: World) -> usize {
    (available_threads() / world.site().rivals).max(1)
}

/// Without a pool, all work is done on the caller's thread.
pub(super) struct Pool(Option<rayon::ThreadPool>);

impl Pool {
    /// Ranks that may run on the same cores pin their workers one after another.
    pub fn new(threads: usize, pin: bool, world: World) -> Result<Pool, KernelError> {
        // The caller's thread is never pinned: every thread that it started later would inherit its one core.
        if threads == 1 && !pin {
            return Ok(Pool(None));
        }
        let builder = rayon::ThreadPoolBuilder::new().num_threads(threads).thread_name(|index| format!("warp-{index}"));
        let refused = |error| KernelError::Threads(format!("cannot start {threads} threads: {error}; ask for fewer"));
        let pool = builder.build().map_err(refused)?;
        if pin {
            let (allowed, site) = (core_affinity::get_core_ids().unwrap_or_default(), world.site());
            let allowed = allowed.iter().map(|core| Cpu::read("/sys/devices/system/cpu".as_ref(), core.id)).collect();
            let cpus = place(allowed, site.rivals * threads);
            let bind = |cpu: &Cpu| core_affinity::set_for_current(core_affinity::CoreId { id: cpu.id });
            let first = site.earlier_rivals * threads;
            if pool.broadcast(|thread| cpus.get(first + thread.index()).is_some_and(bind)).contains(&false) {
                return Err(KernelError::Threads("this system will not pin threads to cores; run unpinned".into()));
            }
        }
        Ok(Pool(Some(pool)))
    }

    /// Does `task` to each item, always on the same thread for the same position. A panic becomes an error.
    pub fn each<T: Send, R: Send>(
        &self,
        items: impl IntoIterator<Item = T>,
        task: impl Fn(T) -> Result<R, KernelError> + Sync,
    ) -> Result<Vec<R>, KernelError> {
        let Some(pool) = &self.0 else {
            return items.into_iter().map(|item| guarded(|| task(item))).collect();
        };
        let items: Vec<_> = items.into_iter().map(|item| Mutex::new(Some(item))).collect();
        let take = |index: usize| items[index].lock().take().expect("each thread takes one item");
        pool.broadcast(|thread| guarded(|| task(take(thread.index())))).into_iter().collect()
    }
}

pub(super) fn guarded<R>(task: impl FnOnce() -> Result<R, KernelError>) -> Result<R, KernelError> {
    // What the panic left half done is never run again: the kernel refuses to go on.
    catch_unwind(AssertUnwindSafe(task)).unwrap_or_else(|panic| {
        let text = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
        Err(KernelError::Panicked(text.unwrap_or("no message").to_owned()))
    })
}
