//! Runs the `warpball` binary in a folder of its own, as a user would.

use serde_json::Value;
use std::path::PathBuf;
use std::process::{Child, Command, Output, Stdio};
use std::time::{Duration, Instant};

pub const BINARY: &str = env!("CARGO_BIN_EXE_warpball");

pub struct Folder(temp_dir::TempDir);

/// How a command ended.
#[derive(Debug)]
pub struct Outcome {
    /// Absent after death by a signal.
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

/// A command that is running. It is killed if a test fails first.
pub struct Running(Option<Child>);

impl Folder {
    pub fn new() -> Folder {
        Folder(temp_dir::TempDir::new().unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        std::fs::write(self.path(name), content).unwrap();
    }

    pub fn bytes(&self, name: &str) -> Vec<u8> {
        std::fs::read(self.path(name)).unwrap_or_else(|error| panic!("{name}: {error}"))
    }

    pub fn text(&self, name: &str) -> String {
        String::from_utf8(self.bytes(name)).unwrap()
    }

    /// The names of the files, sorted.
    pub fn names(&self) -> Vec<String> {
        let entries = std::fs::read_dir(self.0.path()).unwrap();
        let mut names: Vec<_> = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }

    /// Starts `warpball` with the words of `line`.
    pub fn spawn(&self, line: &str) -> Running {
        self.start(Command::new(BINARY).args(line.split_whitespace()))
    }

    pub fn run(&self, line: &str) -> Outcome {
        self.spawn(line).wait()
    }

    /// Runs a script in which `$W` is the binary.
    pub fn shell(&self, script: &str) -> Outcome {
        self.start(Command::new("sh").args(["-c", script]).env("W", BINARY)).wait()
    }

    /// The JSON of a command that must succeed.
    #[track_caller]
    pub fn json(&self, line: &str) -> Value {
        let outcome = self.run(&format!("{line} --json"));
        assert_eq!(outcome.status, Some(0), "{line}: {outcome:?}");
        outcome.json()
    }

    fn start(&self, command: &mut Command) -> Running {
        let command = command.current_dir(self.0.path()).stdin(Stdio::null());
        Running(Some(command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()))
    }
}

impl Running {
    pub fn wait(mut self) -> Outcome {
        let Output { status, stdout, stderr } = self.0.take().unwrap().wait_with_output().unwrap();
        let text = |bytes: Vec<u8>| String::from_utf8_lossy(&bytes).into_owned();
        Outcome { status: status.code(), stdout: text(stdout), stderr: text(stderr) }
    }

    /// Sends a signal by its name, such as `TERM`, and waits for the end.
    pub fn signal(self, name: &str) -> Outcome {
        let id = self.0.as_ref().unwrap().id();
        assert!(Command::new("sh").args(["-c", &format!("kill -{name} {id}")]).status().unwrap().success());
        self.wait()
    }

    /// Waits until `condition` holds or the command has ended.
    pub fn until(mut self, condition: impl Fn() -> bool) -> Running {
        let began = Instant::now();
        while !condition() && self.0.as_mut().unwrap().try_wait().unwrap().is_none() {
            assert!(began.elapsed() < Duration::from_secs(300), "the command gets nowhere");
            std::thread::sleep(Duration::from_millis(1));
        }
        self
    }
}

/// By SIGKILL.
impl Drop for Running {
    fn drop(&mut self) {
        if let Some(child) = &mut self.0 {
            let _ = child.kill().and_then(|()| child.wait());
        }
    }
}

impl Outcome {
    /// All of stdout must be one JSON value.
    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error}: {self:?}"))
    }

    /// Asserts the exit status, and that stderr holds each of `words`.
    #[track_caller]
    pub fn ends(&self, status: i32, words: &[&str]) -> &Outcome {
        assert_eq!(self.status, Some(status), "{self:?}");
        assert!(words.iter().all(|word| self.stderr.contains(word)), "wanted {words:?} in {self:?}");
        assert!(!self.stderr.contains("panicked"), "{self:?}");
        self
    }
}

/// A summary less the keys that depend on the engine, the machine or the files.
pub fn physics_of(summary: &Value) -> Value {
    let varying = "engine sector_crossings cell_crossings pair_tests setup_seconds run_seconds collisions_per_second \
                   checkpoint_seconds peak_memory_bytes simd warp scenario";
    let mut physics = summary.clone();
    for key in varying.split_whitespace() {
        physics.as_object_mut().unwrap().remove(key).unwrap_or_else(|| panic!("no {key} in {summary}"));
    }
    physics
}
