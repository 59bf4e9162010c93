//! Where an idle worker sleeps. Ringing for a worker that is awake takes no lock.

use super::sync::{AtomicBool, Condvar, Mutex, Ordering, fence};

pub(super) struct Bell {
    asleep: AtomicBool,
    rung: Mutex<bool>,
    wake: Condvar,
}

impl Bell {
    pub fn new() -> Bell {
        Bell { asleep: AtomicBool::new(false), rung: Mutex::new(false), wake: Condvar::new() }
    }

    /// Sleeps until the bell rings, unless there is `news` already. It may return early.
    pub fn sleep_unless(&self, news: impl FnOnce() -> bool) {
        self.asleep.store(true, Ordering::Relaxed);
        // With the fence in `ring`: either the sleeper sees the news, or the ringer sees the sleeper.
        fence(Ordering::SeqCst);
        if !news() {
            let mut rung = self.rung.lock();
            while !*rung {
                self.wake.wait(&mut rung);
            }
            *rung = false;
        }
        self.asleep.store(false, Ordering::Relaxed);
    }

    /// To be called after the news is published.
    pub fn ring(&self) {
        fence(Ordering::SeqCst);
        if self.asleep.load(Ordering::Relaxed) {
            *self.rung.lock() = true;
            self.wake.notify_one();
        }
    }
}
