//! The network over MPI: the one file that knows it.
//!
//! How it keeps to the standard:
//! - *Threads.* Any worker may call, but only under the world's lock, which is `MPI_THREAD_SERIALIZED`. The thread that
//!   initialises also finalises.
//! - *Order.* Messages from one rank with one tag are matched in the order sent. They may complete in any order, so
//!   they are handed over in the order matched.
//! - *Counts* are C `int`s, so a message travels in pieces. A piece shorter than `PIECE` is its last.
//! - *Buffers* are on the heap, and are neither touched nor freed until a test has found their request complete.
//! - *Shutdown* comes after every message has been received and every request has completed.
//! - *Errors* are fatal, as they are by default, so no return code needs reading.
//!
//! The requests of the `mpi` crate borrow their buffers for a scope, which a queue of them cannot do. They are made
//! through its raw bindings.

use super::{Lane, Network, Reduction};
use crate::{Error, Result};
use mpi::collective::SystemOperation;
use mpi::environment::Universe;
use mpi::topology::SimpleCommunicator;
use mpi::traits::{AsRaw, Communicator, Equivalence};
use mpi::{Threading, ffi};
use rustc_hash::FxHashMap;
use std::collections::VecDeque;
use std::mem::MaybeUninit;
use std::time::{Duration, Instant};

const PIECE: usize = 1 << 20;

struct Request(ffi::MPI_Request);

impl Request {
    /// `begin` must fill in the handle.
    fn new(begin: impl FnOnce(*mut ffi::MPI_Request) -> i32) -> Request {
        // SAFETY: the constant is set before `main`.
        let mut handle = unsafe { ffi::RSMPI_REQUEST_NULL };
        begin(&raw mut handle);
        Request(handle)
    }

    fn is_complete(&mut self) -> bool {
        let mut complete = 0;
        // SAFETY: the handle is a live request, or the null one that completing it has left, which tests as complete.
        unsafe { ffi::MPI_Test(&raw mut self.0, &raw mut complete, ffi::RSMPI_STATUS_IGNORE) };
        complete != 0
    }
}

#[derive(Default)]
struct Inbox {
    /// Pieces and their senders, in the order matched.
    arriving: VecDeque<(Request, usize, Vec<u8>)>,
    /// By sender, the pieces so far of a long message.
    begun: FxHashMap<usize, Vec<u8>>,
}

pub(super) struct Mpi {
    universe: Option<Universe>,
    world: SimpleCommunicator,
    /// Each message, with the requests of its pieces.
    leaving: VecDeque<(Vec<Request>, Vec<u8>)>,
    inboxes: [Inbox; 2],
    /// The least and the sum, with this rank's part and then the result.
    reducing: Option<([Request; 2], Box<[Reduction; 2]>)>,
}

// SAFETY: handles are plain numbers or pointers, which `MPI_THREAD_SERIALIZED` lets any thread use, one at a time.
unsafe impl Send for Mpi {}

impl Mpi {
    pub fn start() -> Result<Mpi> {
        let (universe, granted) = mpi::initialize_with_threading(Threading::Serialized)
            .ok_or_else(|| Error::Failed("MPI has been started already in this process".into()))?;
        if granted < Threading::Serialized {
            return Err(Error::Failed(format!(
                "this MPI grants the thread level {granted:?}, and warpball needs Serialized: build with another MPI"
            )));
        }
        let (world, leaving) = (universe.world(), VecDeque::new());
        Ok(Mpi { universe: Some(universe), world, leaving, inboxes: Default::default(), reducing: None })
    }

    /// Begins to receive the next piece that has been announced, if there is one.
    fn probe(&mut self, lane: Lane) -> Option<(Request, usize, Vec<u8>)> {
        let (mut found, mut message, mut status) = (0, MaybeUninit::uninit(), MaybeUninit::uninit());
        let (byte, world) = (u8::equivalent_datatype().as_raw(), self.world.as_raw());
        // SAFETY: a probe that finds something fills in the message and the status. The buffer has the length of that
        // message, and goes with the request.
        unsafe {
            let (source, tag) = (ffi::RSMPI_ANY_SOURCE, lane as i32);
            ffi::MPI_Improbe(source, tag, world, &raw mut found, message.as_mut_ptr(), status.as_mut_ptr());
            if found == 0 {
                return None;
            }
            let mut count = 0;
            ffi::MPI_Get_count(status.as_ptr(), byte, &raw mut count);
            let mut bytes = vec![0_u8; count as usize];
            let buffer = bytes.as_mut_ptr().cast();
            let request = Request::new(|request| ffi::MPI_Imrecv(buffer, count, byte, message.as_mut_ptr(), request));
            Some((request, (*status.as_ptr()).MPI_SOURCE as usize, bytes))
        }
    }
}

impl Network for Mpi {
    fn place(&self) -> (usize, usize, String) {
        let host = mpi::environment::processor_name().unwrap_or_default();
        (self.world.rank() as usize, self.world.size() as usize, host)
    }

    fn send(&mut self, to: usize, lane: Lane, bytes: Vec<u8>) {
        let (byte, world) = (u8::equivalent_datatype().as_raw(), self.world.as_raw());
        let send_piece = |start: usize| {
            let piece = &bytes[start..bytes.len().min(start + PIECE)];
            let (buffer, count) = (piece.as_ptr().cast(), piece.len() as i32);
            // SAFETY: `leaving` keeps the bytes, unchanged, until the request is complete.
            Request::new(|request| unsafe {
                ffi::MPI_Isend(buffer, count, byte, to as i32, lane as i32, world, request)
            })
        };
        let requests = (0..=bytes.len()).step_by(PIECE).map(send_piece).collect();
        self.leaving.push_back((requests, bytes));
    }

    fn try_receive(&mut self, lane: Lane) -> Option<(usize, Vec<u8>)> {
        self.is_flushed();
        while let Some(piece) = self.probe(lane) {
            self.inboxes[lane as usize].arriving.push_back(piece);
        }
        let Inbox { arriving, begun } = &mut self.inboxes[lane as usize];
        while let Some((_, from, mut bytes)) = arriving.pop_front_if(|(request, ..)| request.is_complete()) {
            let is_last = bytes.len() < PIECE;
            if let Some(mut earlier) = begun.remove(&from) {
                earlier.append(&mut bytes);
                bytes = earlier;
            }
            if is_last {
                return Some((from, bytes));
            }
            begun.insert(from, bytes);
        }
        None
    }

    fn is_flushed(&mut self) -> bool {
        while self.leaving.pop_front_if(|(requests, _)| requests.iter_mut().all(Request::is_complete)).is_some() {}
        self.leaving.is_empty()
    }

    fn begin_reduction(&mut self, part: Reduction) {
        assert!(self.reducing.is_none(), "a reduction is under way");
        let (integer, world) = (i64::equivalent_datatype().as_raw(), self.world.as_raw());
        let begin = |from: *const i64, into: *mut i64, count: i32, how: SystemOperation| {
            // SAFETY: both point to `count` integers in `reducing`, which nothing touches until the request is complete.
            Request::new(|request| unsafe {
                ffi::MPI_Iallreduce(from.cast(), into.cast(), count, integer, how.as_raw(), world, request)
            })
        };
        let null = || Request::new(|_| 0);
        let (requests, buffers) = self.reducing.insert(([null(), null()], Box::new([part; 2])));
        let [part, result] = &mut **buffers;
        *requests = [
            begin(part.least.as_ptr(), result.least.as_mut_ptr(), 2, SystemOperation::min()),
            begin(&raw const part.sum, &raw mut result.sum, 1, SystemOperation::sum()),
        ];
    }

    fn try_reduction(&mut self) -> Option<Reduction> {
        let (_, buffers) = self.reducing.take_if(|(requests, _)| requests.iter_mut().all(Request::is_complete))?;
        Some(buffers[1])
    }

    fn close(&mut self) {
        // A launcher may kill the job as soon as one rank exits with an error, so none exits before the root has spoken.
        let (began, patience, world) = (Instant::now(), super::Patience::new(), self.world.as_raw());
        // SAFETY: a barrier has no buffers.
        let mut barrier = Request::new(|request| unsafe { ffi::MPI_Ibarrier(world, request) });
        while !barrier.is_complete() {
            patience.pause();
        }
        // MPICH 4.0 over UCX and TCP hangs in `MPI_Finalize` if one rank says goodbye while another is still polling in
        // the barrier: the first then stops listening. So all keep silent until all must have left it.
        std::thread::sleep(Duration::from_millis(100) + began.elapsed().min(Duration::from_secs(1)));
        self.universe = None;
    }
}
