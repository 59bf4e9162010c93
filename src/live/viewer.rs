//! The thread of one connected viewer.

use super::hub::{Command, Hub, Picture};
use super::observer::{Observer, Wish};
use super::relevance::Pyramid;
use serde::Deserialize;
use std::io::{self, ErrorKind};
use std::net::TcpStream;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};
use tungstenite::handshake::{machine::TryParse, server};
use tungstenite::protocol::frame::coding::CloseCode;
use tungstenite::protocol::{CloseFrame, Role, WebSocketConfig};
use tungstenite::{Message, WebSocket};

const MOST_MESSAGE_BYTES: usize = 4096;
/// Messages in a second, and also the most in one burst.
const MOST_MESSAGES: f64 = 1000.0;
/// Frames that the viewer has not yet drawn. A slow one is sent fewer, never later ones.
const MOST_IN_FLIGHT: u32 = 3;
const PING_EVERY: Duration = Duration::from_secs(10);
const LONGEST_SILENCE: Duration = Duration::from_secs(60);
/// For a busy page to answer the closing of its socket.
const LONGEST_GOODBYE: Duration = Duration::from_secs(4);
/// Beside a batch run, a viewer rests this many times as long as it has worked.
const REST: u32 = 30;

/// A message from the page.
#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Request {
    View(Wish),
    /// The number of the latest frame that it has drawn.
    Drawn(u32),
    Command(Command),
    /// Whether to stay with the present picture, however the camera moves, while the run goes on.
    Hold(bool),
    /// Asks how far the run has come. The answer is text, and comes whether or not pictures do.
    Pulse(()),
}

struct Viewer<'a> {
    socket: WebSocket<TcpStream>,
    hub: &'a Hub,
    observer: Observer,
    view: Option<(Wish, Pyramid)>,
    /// What the last frame showed, or nothing if the camera has moved since.
    shown: Weak<Picture>,
    held: Option<Arc<Picture>>,
    drawn: u32,
    next_frame: Instant,
    heard: Instant,
    pinged: Instant,
    /// The messages that it may still send at once.
    allowance: f64,
}

/// `head` is the request for the socket, which has been read.
pub fn serve(stream: TcpStream, head: &[u8], hub: &Hub) -> io::Result<()> {
    // The wait for a message is also the wait for the next picture.
    stream.set_read_timeout(Some(Duration::from_millis(if hub.is_batch { 20 } else { 2 })))?;
    let limit = Some(MOST_MESSAGE_BYTES);
    let config = WebSocketConfig::default().max_message_size(limit).max_frame_size(limit).read_buffer_size(8192);
    let (_, request) = server::Request::try_parse(head).ok().flatten().ok_or(ErrorKind::InvalidData)?;
    server::create_response(&request).and_then(|it| server::write_response(&stream, &it)).map_err(io::Error::other)?;
    let socket = WebSocket::from_raw_socket(stream, Role::Server, Some(config));
    let now = Instant::now();
    let mut viewer = Viewer {
        socket,
        hub,
        observer: Observer::default(),
        view: None,
        shown: Weak::new(),
        held: None,
        drawn: 0,
        next_frame: now,
        heard: now,
        pinged: now,
        allowance: MOST_MESSAGES,
    };
    let (code, reason) = loop {
        let closing = hub.closed.load(Relaxed);
        if let Err(fault) = viewer.listen().and_then(|()| viewer.speak(closing)) {
            break (CloseCode::Policy, fault);
        }
        if closing {
            break (CloseCode::Normal, hub.ending.get().copied().unwrap_or("failed"));
        }
    };
    viewer.socket.close(Some(CloseFrame { code, reason: reason.into() })).map_err(io::Error::other)?;
    // Closing with bytes unread would reset the connection, and lose the reason.
    let began = Instant::now();
    while began.elapsed() < LONGEST_GOODBYE && viewer.socket.read().err().is_none_or(|it| is_timeout(&it)) {}
    Ok(())
}

fn is_timeout(error: &tungstenite::Error) -> bool {
    use ErrorKind::{Interrupted, TimedOut, WouldBlock};
    matches!(error, tungstenite::Error::Io(error) if matches!(error.kind(), WouldBlock | TimedOut | Interrupted))
}

/// An error is the reason for which the connection is closed.
impl Viewer<'_> {
    fn listen(&mut self) -> Result<(), &'static str> {
        let message = match self.socket.read() {
            Ok(message) => message,
            Err(error) if is_timeout(&error) && self.heard.elapsed() < LONGEST_SILENCE => return Ok(()),
            Err(tungstenite::Error::Capacity(_)) => return Err("a message was too long"),
            Err(_) => return Err("the connection was lost"),
        };
        let silence = std::mem::replace(&mut self.heard, Instant::now()).elapsed().as_secs_f64();
        self.allowance = (self.allowance + silence * MOST_MESSAGES).min(MOST_MESSAGES) - 1.0;
        if self.allowance < 0.0 {
            return Err("messages came too fast");
        }
        let Message::Text(text) = message else { return Ok(()) };
        match serde_json::from_str(&text).map_err(|_| "a message was not understood")? {
            Request::View(wish) => {
                let pyramid =
                    Pyramid::of(&wish.camera).filter(|_| wish.rate > 0.0).ok_or("the camera is impossible")?;
                (self.view, self.shown) = (Some((wish, pyramid)), Weak::new());
            }
            Request::Drawn(frame) => self.drawn = frame,
            Request::Command(command) => self.hub.command(command),
            Request::Hold(holds) => (self.held, self.shown) = (self.hub.picture().filter(|_| holds), Weak::new()),
            Request::Pulse(()) => {
                let (time, since) = self.hub.progress.lock().unzip();
                let pulse = serde_json::json!({ "time": time, "still": since.map(|it| it.elapsed().as_secs_f64()) });
                self.socket.send(Message::text(pulse.to_string())).map_err(|_| "the connection was lost")?;
            }
        }
        Ok(())
    }

    /// Sends a frame if one is due. The `last` waits for nothing.
    fn speak(&mut self, last: bool) -> Result<(), &'static str> {
        let (now, lost) = (Instant::now(), |_| "the connection was lost");
        if now > self.pinged + PING_EVERY {
            self.pinged = now;
            self.socket.send(Message::Ping(Default::default())).map_err(lost)?;
        }
        let is_ready =
            last || (now >= self.next_frame && self.observer.frames.wrapping_sub(self.drawn) < MOST_IN_FLIGHT);
        let Some((wish, pyramid)) = self.view.as_ref().filter(|_| is_ready) else { return Ok(()) };
        let held = self.held.clone().filter(|_| !last);
        self.hub.wanted.fetch_or(held.is_none(), Relaxed);
        let picture = held.or_else(|| self.hub.picture());
        let Some(picture) = picture.filter(|picture| Arc::as_ptr(picture) != self.shown.as_ptr()) else {
            return Ok(());
        };
        let frame = self.observer.frame(&picture, pyramid, wish, self.held.is_some());
        self.shown = Arc::downgrade(&picture);
        drop(picture);

        // Sending takes about as long again, unless the viewer is slow, which costs the run nothing.
        let (cost, period) = (2 * now.elapsed(), Duration::from_secs_f64(1.0 / wish.rate.clamp(0.01, 240.0)));
        self.hub.charge(cost);
        // A frame that is a little late does not delay the next.
        self.next_frame = (self.next_frame + period).max(now + period / 2);
        if self.hub.is_batch && self.held.is_none() {
            self.next_frame = self.next_frame.max(now + cost * REST * self.hub.viewers.load(Relaxed) as u32);
        }
        self.socket.send(Message::binary(frame)).map_err(lost)
    }
}
