//! The files that grow during a run, written by a thread of their own behind a short queue.

use super::events::{EventLog, EventMark, Row};
use super::poses;
use super::text::{TextFile, TextMark};
use crate::formats::{Frame, Mark, TrajectoryWriter};
use crate::measure::LOG_HEADER;
use crate::run::balls::log_header;
use crate::scenario::Scenario;
use crate::state::{Contact, Event};
use crate::{Error, Result};
use crossbeam::channel::{Sender, bounded};
use serde::{Deserialize, Serialize};
use std::path::Path;
use std::thread::JoinHandle;

/// Where each file ended at a checkpoint. A file with no mark starts afresh.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Marks {
    pub trajectory: Option<TrajectoryMark>,
    pub events: Option<EventMark>,
    pub log: Option<TextMark>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(untagged)]
pub enum TrajectoryMark {
    Balls(Mark),
    Bodies(TextMark),
}

enum Trajectory {
    Balls(TrajectoryWriter),
    Bodies(TextFile),
}

pub enum Job {
    Frame(Box<Frame>),
    /// A frame of rigid bodies, as text.
    Poses(String),
    Events(Vec<Event>, Vec<Contact>),
    LogRows(String),
    /// Makes all that came before durable, and answers.
    Sync(Sender<Marks>),
    /// Does nothing. Once it has been taken from the queue, all that came before is written and freed.
    Wait,
}

/// A run that makes output faster than the disk takes it waits in `send`, so memory stays bounded.
#[derive(Default)]
pub struct Streams {
    /// Absent if there is nothing to write.
    writer: Option<(Sender<Job>, JoinHandle<Result<()>>)>,
}

impl Streams {
    pub fn open(scenario: &Scenario, marks: &Marks, dim: usize) -> Result<Streams> {
        let (output, has_bodies) = (&scenario.output, scenario.has_bodies());
        let text = |path: &Path, mark: Option<TextMark>, header: &str| match mark {
            Some(mark) => TextFile::reopen(path, mark),
            None => TextFile::create(path, header),
        };
        let trajectory = |path: &Path| match marks.trajectory {
            Some(TrajectoryMark::Bodies(mark)) => TextFile::reopen(path, mark).map(Trajectory::Bodies),
            Some(TrajectoryMark::Balls(mark)) => {
                TrajectoryWriter::reopen(path, super::trajectory_format(path)?, mark).map(Trajectory::Balls)
            }
            None if has_bodies => {
                TextFile::create(path, crate::formats::poses::header(poses::trajectory_format(path)?))
                    .map(Trajectory::Bodies)
            }
            None => TrajectoryWriter::create(path, super::trajectory_format(path)?).map(Trajectory::Balls),
        };
        let mark = marks.events.as_ref();
        let events =
            |path| if has_bodies { EventLog::of_bodies(path, mark) } else { EventLog::of_balls(path, mark, dim) };
        let mut files = Files {
            trajectory: output.trajectory.as_deref().map(trajectory).transpose()?,
            events: output.events.as_deref().map(events).transpose()?,
            log: output
                .log
                .as_deref()
                .map(|path| text(path, marks.log, &log_header(LOG_HEADER, scenario)))
                .transpose()?,
            dim,
        };
        if files.trajectory.is_none() && files.events.is_none() && files.log.is_none() {
            return Ok(Streams::default());
        }
        // One job is written while the run makes the next.
        let (queue, jobs) = bounded(0);
        let write = move || jobs.into_iter().try_for_each(|job| files.work(job)).and_then(|()| files.close());
        let thread = std::thread::Builder::new().name("writer".into()).spawn(write);
        let thread = thread.map_err(|error| Error::Failed(format!("cannot start the thread that writes: {error}")))?;
        Ok(Streams { writer: Some((queue, thread)) })
    }

    pub fn send(&mut self, job: Job) -> Result<()> {
        match &self.writer {
            Some((queue, _)) if queue.send(job).is_err() => self.close(),
            _ => Ok(()),
        }
    }

    /// Reports a write that has failed since the last call, without waiting.
    pub fn check(&mut self) -> Result<()> {
        if self.writer.as_ref().is_some_and(|(_, thread)| thread.is_finished()) { self.close() } else { Ok(()) }
    }

    /// Makes everything sent so far durable.
    pub fn sync(&mut self) -> Result<Marks> {
        let (reply, marks) = bounded(1);
        self.send(Job::Sync(reply))?;
        marks.recv().or_else(|_| self.close().map(|()| Marks::default()))
    }

    /// Waits until everything has been written.
    pub fn close(&mut self) -> Result<()> {
        let Some((queue, thread)) = self.writer.take() else { return Ok(()) };
        drop(queue);
        thread.join().unwrap_or_else(|_| Err(Error::Failed("the thread that writes the outputs panicked".into())))
    }
}

/// A run that fails still leaves whole rows and frames of all that it committed.
impl Drop for Streams {
    fn drop(&mut self) {
        let _ = self.close();
    }
}

struct Files {
    trajectory: Option<Trajectory>,
    events: Option<EventLog>,
    log: Option<TextFile>,
    dim: usize,
}

impl Files {
    fn work(&mut self, job: Job) -> Result<()> {
        match (job, &mut self.trajectory) {
            (Job::Frame(frame), Some(Trajectory::Balls(file))) => file.append(&frame),
            (Job::Poses(text), Some(Trajectory::Bodies(file))) => file.append(text),
            (Job::Events(events, contacts), _) => {
                let row = |index| Row::of(&events[index], contacts.get(index), self.dim);
                self.events.as_mut().map_or(Ok(()), |log| log.append(events.len(), row))
            }
            (Job::LogRows(rows), _) => self.log.as_mut().map_or(Ok(()), |file| file.append(&rows)),
            (Job::Sync(reply), _) => self.sync().map(|marks| drop(reply.send(marks))),
            (Job::Frame(_) | Job::Poses(_) | Job::Wait, _) => Ok(()),
        }
    }

    fn close(self) -> Result<()> {
        self.events.map_or(Ok(()), EventLog::close)
    }

    fn sync(&mut self) -> Result<Marks> {
        let sync = |trajectory: &mut Trajectory| match trajectory {
            Trajectory::Balls(file) => file.sync().map(TrajectoryMark::Balls),
            Trajectory::Bodies(file) => file.sync().map(TrajectoryMark::Bodies),
        };
        Ok(Marks {
            trajectory: self.trajectory.as_mut().map(sync).transpose()?,
            events: self.events.as_mut().map(EventLog::sync).transpose()?,
            log: self.log.as_mut().map(TextFile::sync).transpose()?,
        })
    }
}
