//! A timeline of each worker, in the Trace Event format that Perfetto loads.
//!
//! It covers the whole run in a bounded number of spans: whenever a worker's share is used up, its short spans are
//! merged with their neighbours. A merged span is named for its main phase, and keeps the time spent in each.

use super::Profile;
use super::log::{PHASES, Phase};
use crate::warp::{Cause, Envelope, Outbox, ProcessId};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};
use std::io::{self, Write};

/// Spans of all workers together. A span takes under 250 bytes of the file.
const MOST_SPANS: usize = 40_000;

/// The deepest rollbacks of all workers together. Each takes under 450 bytes.
const MOST_ARROWS: usize = 4_000;
/// The messages whose time of sending a worker remembers.
const REMEMBERED: usize = 1 << 12;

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

/// A rollback, and the message that caused it.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
struct Arrow {
    cascade: u32,
    sender: ProcessId,
    process: ProcessId,
    depth: u32,
    /// The message's simulated time.
    time: f64,
    is_straggler: bool,
    /// When a straggler was sent, if that is known, and when the rollback was over.
    sent: Option<f64>,
    at: f64,
}

/// A moment in microseconds, which wrap.
fn mark(seconds: f64) -> u32 {
    (seconds * 1e6) as u64 as u32
}

/// The timeline of one worker.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Trace {
    spans: Vec<Span>,
    capacity: usize,
    /// A span shorter than this takes in the next.
    resolution: f64,
    arrows: Vec<Arrow>,
    /// By the last bits of a message's `Cause::id`: that id, and its mark.
    #[serde(skip)]
    marks: Vec<(u32, u32)>,
}

impl Trace {
    pub(super) fn new(workers: usize) -> Trace {
        let (capacity, marks) = ((MOST_SPANS / workers).max(2), vec![(0, 0); REMEMBERED]);
        Trace { spans: Vec::new(), capacity, resolution: 0.0, arrows: Vec::new(), marks }
    }

    pub(super) fn note_mail<M>(&mut self, mail: &[Envelope<M>]) {
        for (mail, Cause { id, .. }) in mail.iter().filter(|mail| !mail.anti).map(|mail| (mail, Cause::of(mail))) {
            self.marks[id as usize % REMEMBERED] = (id, mail.mark);
        }
    }

    pub(super) fn note_outcome<M>(&mut self, out: &mut Outbox<M>, now: f64, origin: f64) {
        out.mail.iter_mut().filter(|mail| !mail.anti).for_each(|mail| mail.mark = mark(now));
        for undoing in &out.rollbacks {
            let Cause { id: cascade, sender, time, is_straggler } = undoing.cause;
            let (id, sent) = self.marks[cascade as usize % REMEMBERED];
            // The clock of another rank may be a little ahead.
            let age = f64::from((mark(now).wrapping_sub(sent) as i32).max(0) + 1) * 1e-6;
            let (sent, time) = ((is_straggler && id == cascade).then_some(now - age), origin + time);
            self.arrows.push(Arrow {
                cascade,
                sender,
                process: out.from,
                depth: undoing.depth,
                time,
                is_straggler,
                sent,
                at: now,
            });
        }
        let most = (self.capacity * MOST_ARROWS / MOST_SPANS).max(2);
        if self.arrows.len() > most {
            self.arrows.sort_by_key(|arrow| std::cmp::Reverse(arrow.depth));
            self.arrows.truncate(most / 2);
        }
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
        timelines.chain(counters).chain(self.arrows())
    }

    /// A mark for each rollback, and an arrow to it from where its cause was sent. That of an anti-message begins at the
    /// rollback that sent it.
    fn arrows(&self) -> Vec<Value> {
        let traces =
            || self.workers.iter().enumerate().filter_map(|(index, worker)| Some((index, worker.trace.as_ref()?)));
        let all: Vec<_> =
            traces().flat_map(|(index, trace)| trace.arrows.iter().map(move |arrow| (index, arrow))).collect();
        let mut by_cascade: FxHashMap<(u32, ProcessId), Vec<(usize, f64)>> = FxHashMap::default();
        all.iter()
            .for_each(|&(worker, it)| by_cascade.entry((it.cascade, it.process)).or_default().push((worker, it.at)));
        // An end of an arrow must lie within a span, so it is moved into the last that began before it.
        let within = |worker: usize, seconds: f64| {
            let spans = &self.workers.get(worker)?.trace.as_ref()?.spans;
            let span = spans[..spans.partition_point(|span| span.start < seconds - 4e-9)].last()?;
            Some(micros(seconds.min(span.end) - 2e-9))
        };
        let mut events = Vec::new();
        for (id, &(worker, arrow)) in all.iter().enumerate() {
            let Some(at) = within(worker, arrow.at) else { continue };
            let name = if arrow.is_straggler { "straggler" } else { "anti-message" };
            let args = json!({"sector": arrow.process, "sender": arrow.sender, "time": arrow.time, "states undone": arrow.depth, "cascade": arrow.cascade});
            events.push(
                json!({"name": "rollback", "ph": "i", "s": "t", "pid": 1, "tid": worker + 1, "ts": at, "args": args}),
            );
            let earlier =
                by_cascade.get(&(arrow.cascade, arrow.sender)).into_iter().flatten().filter(|it| it.1 < arrow.at);
            let source = match arrow.is_straggler {
                true => self.per_sector.get(arrow.sender as usize).map(|sender| sender.worker).zip(arrow.sent),
                false => earlier.copied().max_by(|a, b| a.1.total_cmp(&b.1)),
            };
            if let Some((from, sent)) =
                source.and_then(|(from, sent)| Some((from, within(from, sent)?))).filter(|it| it.1 < at)
            {
                events.push(
                    json!({"name": name, "cat": "cascade", "ph": "s", "id": id, "pid": 1, "tid": from + 1, "ts": sent}),
                );
                events.push(json!({"name": name, "cat": "cascade", "ph": "f", "bp": "e", "id": id, "pid": 1, "tid": worker + 1, "ts": at}));
            }
        }
        events
    }
}
