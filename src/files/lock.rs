//! One writer for each output, on any file system.
//!
//! The lock of `NAME` is the file `.NAME.lock` beside it. Creating that is atomic even where `flock` is missing, or does
//! not reach other machines. What is hard is to tell whether the owner of one that exists has been killed. On its own
//! machine the system knows. From any other it is taken to be dead once it has stopped touching the file.

use super::place::through_links;
use parking_lot::Mutex;
use std::fs::{self, File, TryLockError};
use std::io::{self, ErrorKind, Read, Seek, Write};
use std::path::{Path, PathBuf};
use std::sync::Once;
use std::time::{Duration, Instant, SystemTime};

/// An owner touches its locks this often, and is dead after this long a silence.
const PULSE: Duration = Duration::from_secs(1);
const SILENCE: Duration = Duration::from_secs(30);

/// This process's locks, by their paths.
static HELD: Mutex<Vec<(PathBuf, File)>> = Mutex::new(Vec::new());

/// Held until it is dropped or the process ends, however that happens.
pub struct Lock(PathBuf);

impl Lock {
    /// Gives none if another run holds it.
    pub fn take(output: &Path) -> io::Result<Option<Lock>> {
        Lock::take_with(output, File::try_lock, SILENCE)
    }

    fn take_with(output: &Path, flock: Flock, silence: Duration) -> io::Result<Option<Lock>> {
        let target = std::path::absolute(through_links(output))?;
        let path = target.with_file_name(format!(".{}.lock", target.file_name().unwrap_or_default().display()));
        let file = loop {
            match create(&path, flock) {
                Err(error) if error.kind() == ErrorKind::AlreadyExists => {}
                created => break Some(created?),
            }
            match take_over(&path, flock, silence) {
                // Its owner has just finished.
                Err(error) if error.kind() == ErrorKind::NotFound && !path.is_symlink() => {}
                taken => break taken?,
            }
        };
        let Some(file) = file else { return Ok(None) };
        static PULSING: Once = Once::new();
        PULSING.call_once(|| drop(std::thread::Builder::new().name("locks".into()).spawn(pulse)));
        HELD.lock().push((path.clone(), file));
        Ok(Some(Lock(path)))
    }
}

type Flock = fn(&File) -> Result<(), TryLockError>;

fn machine() -> String {
    fs::read_to_string("/proc/sys/kernel/hostname").unwrap_or_default().trim().to_owned()
}

/// Writes who the owner is, in words that no other will use.
fn sign(file: &mut File) -> io::Result<()> {
    let now = SystemTime::now().duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default();
    file.rewind()?;
    file.set_len(0)?;
    file.write_all(format!("{} {} {}\n", std::process::id(), now.as_nanos(), machine()).as_bytes())
}

fn create(path: &Path, flock: Flock) -> io::Result<File> {
    let mut file = File::create_new(path)?;
    // A rival that finds the file still empty lets go at once.
    while let Err(TryLockError::WouldBlock) = flock(&file) {
        std::thread::yield_now();
    }
    sign(&mut file).inspect_err(|_| drop(fs::remove_file(path))).map(|()| file)
}

/// Gives the lock that exists, if its owner is dead.
fn take_over(path: &Path, flock: Flock, silence: Duration) -> io::Result<Option<File>> {
    let (mut file, mut owner) = (File::options().read(true).write(true).open(path)?, String::new());
    let is_flocked = match flock(&file) {
        Err(TryLockError::WouldBlock) => return Ok(None),
        outcome => outcome.is_ok(),
    };
    (&file).take(1024).read_to_string(&mut owner)?;
    let words: Vec<&str> = owner.trim_end_matches('\n').splitn(3, ' ').collect();
    let is_known_dead = matches!(words[..], [process, _, place] if place == machine()
        && (is_flocked || Path::new("/proc/self").exists() && !Path::new("/proc").join(process).exists()));
    if !is_known_dead {
        let _ = file.unlock();
        if has_pulse(path, silence)? || matches!(flock(&file), Err(TryLockError::WouldBlock)) {
            return Ok(None);
        }
    }
    // Of several who have found it dead, one makes this file. A later one finds the lock signed anew.
    let turn = path.with_extension(format!("{:x}", crc32fast::hash(owner.as_bytes()) >> 16));
    match File::create_new(&turn) {
        Err(error) if error.kind() == ErrorKind::AlreadyExists => return Ok(None),
        created => drop(created?),
    }
    let signed = fs::read_to_string(path).and_then(|now| (now == owner).then(|| sign(&mut file)).transpose());
    fs::remove_file(&turn)?;
    Ok(signed?.map(|()| file))
}

/// No two machines' clocks are compared. Opening the file makes a network file system look at it again.
fn has_pulse(path: &Path, silence: Duration) -> io::Result<bool> {
    let touched = || File::open(path)?.metadata()?.modified();
    let (began, first) = (Instant::now(), touched()?);
    while began.elapsed() < silence {
        std::thread::sleep(PULSE / 10);
        if touched()? != first {
            return Ok(true);
        }
    }
    Ok(false)
}

fn pulse() {
    loop {
        std::thread::sleep(PULSE);
        HELD.lock().iter().for_each(|(_, file)| drop(file.set_modified(SystemTime::now())));
    }
}

fn release((path, file): (PathBuf, File)) {
    let _ = fs::remove_file(path);
    // Closing alone would leave it locked by any child process that is being started.
    let _ = file.unlock();
}

/// No lock is taken while the result is held.
pub(super) fn release_all() -> impl Sized {
    let mut held = HELD.lock();
    held.drain(..).for_each(release);
    held
}

impl Drop for Lock {
    fn drop(&mut self) {
        HELD.lock().extract_if(.., |(path, _)| *path == self.0).for_each(release);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const NO_FLOCK: Flock = |_| Err(TryLockError::Error(ErrorKind::Unsupported.into()));
    /// As where each machine has locks of its own.
    const LOCAL_FLOCK: Flock = |_| Ok(());

    #[test]
    fn an_output_has_one_writer_with_flock_and_without() {
        for flock in [File::try_lock, NO_FLOCK] {
            let folder = temp_dir::TempDir::new().unwrap();
            let take = || Lock::take_with(&folder.path().join("a.csv"), flock, SILENCE).unwrap();
            let locks: Vec<_> = std::thread::scope(|scope| {
                [(); 4].map(|()| scope.spawn(take)).into_iter().filter_map(|job| job.join().unwrap()).collect()
            });
            assert_eq!(locks.len(), 1);
            drop(locks);
            assert_eq!(folder.path().read_dir().unwrap().count(), 0);
            assert!(take().is_some());
        }
    }

    #[test]
    #[cfg(target_os = "linux")]
    fn the_lock_of_a_killed_run_passes_to_one_successor() {
        let here = format!("{} 1 {}\n", u32::MAX, machine());
        for (owner, flock) in [(&*here, File::try_lock as Flock), (&here, NO_FLOCK), ("7 1 another\n", File::try_lock)]
        {
            let folder = temp_dir::TempDir::new().unwrap();
            fs::write(folder.path().join(".a.lock"), owner).unwrap();
            let take = || Lock::take_with(&folder.path().join("a"), flock, 5 * PULSE / 2).unwrap();
            let locks: Vec<_> = std::thread::scope(|scope| {
                [(); 3].map(|()| scope.spawn(take)).into_iter().filter_map(|job| job.join().unwrap()).collect()
            });
            assert_eq!(locks.len(), 1, "{owner}");
        }
    }

    #[test]
    fn a_run_on_another_machine_keeps_its_lock_while_it_lives() {
        let folder = temp_dir::TempDir::new().unwrap();
        let (output, _held) = (folder.path().join("a"), Lock::take(&folder.path().join("a")).unwrap());
        fs::write(folder.path().join(".a.lock"), "7 1 another\n").unwrap();
        assert!(Lock::take_with(&output, LOCAL_FLOCK, SILENCE).unwrap().is_none());
    }
}
