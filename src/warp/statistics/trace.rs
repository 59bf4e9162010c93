//! A timeline of each worker, in the Trace Event format that Perfetto loads.
//!
//! It covers the whole run in a bounded number of spans: whenever a worker's share is used up, its short spans are
//! merged with their neighbours. A merged span is named for its main phase, and keeps the time spent in each.

use super::Profile;
use super::log::{PHASES, Phase};
use crate::warp::ProcessId;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};
use std::io::{self, Write};

/// Spans of all workers together. A span takes under 250 bytes of the file.
const MOST_SPANS: usize = 40_000;

const NAMES: [&str; PHASES] = ["events", "messages", "GVT", "commit", "waiting"];

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
struct Span {
    start: f64,
    end: f64,
    seconds: [f64; PHASES],
    process: Option<ProcessId>,
}

impl Span {
    fn main_phase(&self) -> usize {
        (0..PHASES).max_by(|&a, &b| self.seconds[a].total_cmp(&self.seconds[b])).unwrap_or(0)
    }

    fn absorb(&mut self, next: &Span) {
        if self.process.is_none() || next.end - next.start > self.end - self.start {
            self.process = next.process.or(self.process);
        }
        self.end = next.end;
        self.seconds.iter_mut().zip(next.seconds).for_each(|(sum, seconds)| *sum += seconds);
    }

    fn event(&self, worker: usize) -> Value {
        let phase = self.main_phase();
        let process = self.process.filter(|_| phase != Phase::Waiting as usize);
        let spent = NAMES.iter().zip(self.seconds).filter(|&(_, seconds)| seconds > 0.0);
        let mut args: Map<_, _> = spent.map(|(name, seconds)| (format!("{name} us"), micros(seconds).into())).collect();
        args.extend(process.map(|id| ("sector".to_owned(), id.into())));
        // Both ends are rounded alike, or neighbours would overlap by a nanosecond.
        let duration = (nanos(self.end) - nanos(self.start)) / 1e3;
        json!({"name": NAMES[phase], "ph": "X", "pid": 1, "tid": worker + 1, "ts": micros(self.start), "dur": duration, "args": args})
    }
}

fn nanos(seconds: f64) -> f64 {
    (seconds * 1e9).round()
}

fn micros(seconds: f64) -> f64 {
    nanos(seconds) / 1e3
}

/// The timeline of one worker.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Trace {
    spans: Vec<Span>,
    capacity: usize,
    /// A span shorter than this takes in the next.
    resolution: f64,
}

impl Trace {
    pub(super) fn new(workers: usize) -> Trace {
        Trace { spans: Vec::new(), capacity: (MOST_SPANS / workers).max(2), resolution: 0.0 }
    }

    pub(super) fn record(&mut self, phase: Phase, process: Option<ProcessId>, start: f64, end: f64) {
        let mut span = Span { start, end, seconds: [0.0; PHASES], process };
        span.seconds[phase as usize] = end - start;
        self.push(span);
        while self.spans.len() > self.capacity {
            self.resolution = (2.0 * self.resolution).max((end - self.spans[0].start) / self.capacity as f64).max(1e-9);
            std::mem::take(&mut self.spans).into_iter().for_each(|span| self.push(span));
        }
    }

    fn push(&mut self, span: Span) {
        match self.spans.last_mut() {
            // A stop between two spans stays visible as a gap, unless it too is below the resolution.
            Some(last) if span.start - last.start < self.resolution => last.absorb(&span),
            _ => self.spans.push(span),
        }
    }
}

impl Profile {
    /// Writes the workers' timelines as JSON for Perfetto, in under 12 MB however long the run was.
    /// Without [`Settings::trace`](crate::warp::Settings::trace) it has only the counters.
    ///
    /// # Errors
    /// The writer fails.
    pub fn write_trace(&self, mut writer: impl Write) -> io::Result<()> {
        let title = json!({"name": "process_name", "ph": "M", "pid": 1, "args": {"name": "Time Warp"}});
        write!(writer, "{{\"traceEvents\":[\n{title}")?;
        for event in self.trace_events() {
            writer.write_all(b",\n")?;
            serde_json::to_writer(&mut writer, &event)?;
        }
        writer.write_all(b"\n]}\n")?;
        writer.flush()
    }

    fn trace_events(&self) -> impl Iterator<Item = Value> {
        let timelines = self.workers.iter().enumerate().flat_map(|(index, worker)| {
            let args = json!({"name": format!("worker {index}")});
            let name = json!({"name": "thread_name", "ph": "M", "pid": 1, "tid": index + 1, "args": args});
            let spans = worker.trace.iter().flat_map(|trace| &trace.spans);
            std::iter::once(name).chain(spans.map(move |span| span.event(index)))
        });
        let counters = self.workers.iter().take(1).flat_map(|worker| &worker.samples).flat_map(|sample| {
            let values = [
                ("GVT", sample.gvt),
                ("window of worker 0", sample.window),
                ("history of worker 0", sample.history_bytes as f64),
            ];
            values.into_iter().filter(|(_, value)| value.is_finite()).map(|(name, value)| {
                json!({"name": name, "ph": "C", "pid": 1, "ts": micros(sample.seconds), "args": {"value": value}})
            })
        });
        timelines.chain(counters)
    }
}
