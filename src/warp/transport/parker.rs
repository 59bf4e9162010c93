//! Where an idle worker sleeps. Ringing for a worker that is awake takes no lock.

use super::sync::{AtomicBool, Condvar, Mutex, Ordering, fence};

pub(super) struct Parker {
    asleep: AtomicBool,
    woken: Mutex<bool>,
    wake: Condvar,
}

impl Parker {
    pub fn new() -> Parker {
        Parker { asleep: AtomicBool::new(false), woken: Mutex::new(false), wake: Condvar::new() }
    }

    /// Sleeps until it is woken, unless there is `news` already. It may return early.
    pub fn sleep_unless(&self, news: impl FnOnce() -> bool) {
        self.asleep.store(true, Ordering::Relaxed);
        // With the fence in `ring`: either the sleeper sees the news, or the ringer sees the sleeper.
        fence(Ordering::SeqCst);
        if !news() {
            let mut woken = self.woken.lock();
            while !*woken {
                self.wake.wait(&mut woken);
            }
            *woken = false;
        }
        self.asleep.store(false, Ordering::Relaxed);
    }

    /// To be called after the news is published.
    pub fn unpark(&self) {
        fence(Ordering::SeqCst);
        if self.asleep.load(Ordering::Relaxed) {
            *self.woken.lock() = true;
            self.wake.notify_one();
        }
    }
}
