//! Serves the page's files, and hands each WebSocket to `viewer`.

use super::gate::{Gate, Knock};
use super::hub::{Hub, Seat};
use super::viewer;
use crate::{Error, Result};
use std::io::{self, Read, Write};
use std::net::{Ipv4Addr, SocketAddr, TcpListener, TcpStream};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::{Duration, Instant};

pub const MOST_VIEWERS: usize = 8;
const MOST_CONNECTIONS: usize = 48;
/// Cookies of other servers on localhost come too.
const MOST_HEAD_BYTES: usize = 32 << 10;
/// For a whole request to arrive.
const HEAD_TIME: Duration = Duration::from_secs(5);
/// For a client that takes no bytes at all.
const WRITE_TIME: Duration = Duration::from_secs(20);

macro_rules! files {
    ($($name:literal),*) => { [$(($name, include_str!(concat!("page/", $name)))),*] };
}
const FILES: [(&str, &str); 13] = files![
    "index.html",
    "style.css",
    "main.js",
    "camera.js",
    "colours.js",
    "controls.js",
    "legend.js",
    "link.js",
    "motion.js",
    "plots.js",
    "render.js",
    "shaders.js",
    "world.js"
];

const POLICY: &str = "Content-Security-Policy: default-src 'self'; img-src data:; frame-ancestors 'none'\r\n\
    Referrer-Policy: no-referrer\r\nX-Content-Type-Options: nosniff\r\nCache-Control: no-store\r\nConnection: close";

/// Listens until the hub is closed. Returns the page's address, and whether other machines can reach it.
pub fn start(host: &str, port: u16, hub: Arc<Hub>) -> Result<(String, bool)> {
    let refused =
        |error| Error::setting(format!("cannot listen on {host}, port {port}: {error}. Change --port or --bind"));
    let listener = TcpListener::bind((host.trim_matches(['[', ']']), port)).map_err(refused)?;
    let mut address = listener.set_nonblocking(true).and_then(|()| listener.local_addr()).map_err(refused)?;
    let is_public = !address.ip().is_loopback();
    let gate = Gate::new(is_public.then(|| host.to_owned()))?;
    if address.ip().is_unspecified() {
        address = SocketAddr::new(Ipv4Addr::LOCALHOST.into(), address.port());
    }
    let url = format!("http://{address}/{}/", gate.token);
    let listen = move || {
        let (connections, gate, hub) = (AtomicUsize::new(0), &gate, &*hub);
        std::thread::scope(|scope| {
            while !hub.closed.load(Relaxed) {
                let Ok((stream, _)) = listener.accept() else {
                    std::thread::sleep(Duration::from_millis(25));
                    continue;
                };
                if let Some(seat) = Seat::take(&connections, MOST_CONNECTIONS) {
                    // A connection that fails concerns only its client.
                    let serve = move || drop((answer(stream, gate, hub), seat));
                    let _ = std::thread::Builder::new().name("viewer".into()).spawn_scoped(scope, serve);
                }
            }
        });
    };
    let spawned = std::thread::Builder::new().name("server".into()).spawn(listen);
    spawned.map(|_| (url, is_public)).map_err(|error| Error::Failed(format!("cannot start the viewer: {error}")))
}

fn answer(mut stream: TcpStream, gate: &Gate, hub: &Hub) -> io::Result<()> {
    stream.set_nonblocking(false)?;
    stream.set_nodelay(true)?;
    stream.set_write_timeout(Some(WRITE_TIME))?;
    let head = read_head(&mut stream)?;
    let mut headers = [httparse::EMPTY_HEADER; 64];
    let mut request = httparse::Request::new(&mut headers);
    if !request.parse(&head).is_ok_and(|status| status.is_complete()) || request.method != Some("GET") {
        return respond(stream, "400 Bad Request", "plain", "the viewer takes only GET requests of up to 32 KiB");
    }
    let header = |name: &str| {
        let found = request.headers.iter().find(|header| header.name.eq_ignore_ascii_case(name));
        found.map(|header| std::str::from_utf8(header.value).unwrap_or(""))
    };
    let is_socket = header("upgrade").is_some();
    match gate.admit(Knock {
        path: request.path.unwrap_or(""),
        host: header("host"),
        origin: header("origin"),
        is_socket,
    }) {
        Err(why) => respond(stream, "403 Forbidden", "plain", why),
        Ok("") => respond(stream, &format!("307 Temporary Redirect\r\nLocation: /{}/", gate.token), "plain", ""),
        Ok("/stream") if is_socket => match Seat::take(&hub.viewers, MOST_VIEWERS) {
            Some(_seat) => viewer::serve(stream, &head, hub),
            None => respond(stream, "503 Service Unavailable", "plain", "the run has all the viewers that it takes"),
        },
        Ok(path) => {
            let name = if path == "/" { Some("index.html") } else { path.strip_prefix('/') };
            let Some((name, text)) = FILES.iter().find(|file| Some(file.0) == name) else {
                return respond(stream, "404 Not Found", "plain", "the viewer has no such file");
            };
            let ending = name.rsplit('.').next().unwrap_or("plain");
            respond(stream, "200 OK", if ending == "js" { "javascript" } else { ending }, text)
        }
    }
}

fn read_head(stream: &mut TcpStream) -> io::Result<Vec<u8>> {
    let (began, mut head, mut chunk) = (Instant::now(), Vec::new(), [0; 4096]);
    while head.len() < MOST_HEAD_BYTES && memchr::memmem::find(&head, b"\r\n\r\n").is_none() {
        // A timeout of zero is an error, which ends the connection.
        stream.set_read_timeout(Some(HEAD_TIME.saturating_sub(began.elapsed())))?;
        match stream.read(&mut chunk)? {
            0 => break,
            count => head.extend(&chunk[..count]),
        }
    }
    Ok(head)
}

fn respond(mut stream: TcpStream, status: &str, kind: &str, body: &str) -> io::Result<()> {
    let about = format!("Content-Type: text/{kind}; charset=utf-8\r\nContent-Length: {}", body.len());
    stream.write_all(format!("HTTP/1.1 {status}\r\n{about}\r\n{POLICY}\r\n\r\n{body}").as_bytes())
}
