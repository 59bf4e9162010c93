//! The viewer's server, through sockets on loopback. `scripts/viewer` checks the page itself.

use crate::binary::{BINARY, Folder, physics_of};
use serde_json::{Value, json};
use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::{Child, ChildStderr, Command, Stdio};
use std::time::Duration;
use tungstenite::client::IntoClientRequest;
use tungstenite::{Message, WebSocket};

struct Served {
    child: Child,
    _stderr: BufReader<ChildStderr>,
    host: String,
    token: String,
}

struct Viewer {
    socket: WebSocket<TcpStream>,
    /// The header of the latest frame.
    header: Value,
}

impl Served {
    fn start(folder: &Folder, line: &str) -> Served {
        let mut command = Command::new(BINARY);
        command.args(line.split_whitespace()).arg("--no-open").current_dir(folder.path(""));
        let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        let mut stderr = BufReader::new(child.stderr.take().unwrap());
        let url =
            (&mut stderr).lines().find_map(|line| Some(line.unwrap().strip_prefix("viewer: http://")?.to_owned()));
        let url = url.expect("no address was printed");
        let (host, token) = url.trim_end_matches('/').split_once('/').unwrap();
        assert!(host.starts_with("127.0.0.1:") && token.len() == 32);
        Served { child, _stderr: stderr, host: host.into(), token: token.into() }
    }

    fn connection(&self) -> TcpStream {
        let stream = TcpStream::connect(&self.host).unwrap();
        stream.set_read_timeout(Some(Duration::from_secs(120))).unwrap();
        stream
    }

    fn get(&self, path: &str, host: &str) -> String {
        let (mut stream, mut answer) = (self.connection(), String::new());
        stream.write_all(format!("GET {path} HTTP/1.1\r\nHost: {host}\r\n\r\n").as_bytes()).unwrap();
        stream.read_to_string(&mut answer).map(|_| answer).unwrap()
    }

    fn socket_from(&self, origin: &str) -> Result<WebSocket<TcpStream>, String> {
        let mut request = format!("ws://{}/{}/stream", self.host, self.token).into_client_request().unwrap();
        request.headers_mut().insert("Origin", format!("http://{origin}").parse().unwrap());
        tungstenite::client(request, self.connection()).map(|(socket, _)| socket).map_err(|error| error.to_string())
    }

    fn viewer(&self) -> Viewer {
        let mut viewer = Viewer { socket: self.socket_from(&self.host).unwrap(), header: Value::Null };
        let camera =
            json!({"eye": [0, 0, 99], "forward": [0, 0, -1], "up": [0, 1, 0], "fov": 1, "width": 900, "height": 900});
        viewer.send(json!({"view": {"camera": camera, "rate": 240, "method": "filtered"}}));
        viewer.until(|_| true);
        viewer
    }

    /// Interrupts it, and gives its summary.
    fn interrupt(mut self) -> Value {
        assert!(Command::new("sh").args(["-c", &format!("kill -INT {}", self.child.id())]).status().unwrap().success());
        serde_json::from_reader(self.child.stdout.take().unwrap()).unwrap()
    }
}

impl Drop for Served {
    fn drop(&mut self) {
        let _ = self.child.kill().and_then(|()| self.child.wait());
    }
}

impl Viewer {
    fn send(&mut self, message: Value) {
        self.socket.send(Message::text(message.to_string())).unwrap();
    }

    fn until(&mut self, is_reached: impl Fn(&Value) -> bool) -> &Value {
        loop {
            let Message::Binary(frame) = self.socket.read().unwrap() else { continue };
            let length = u32::from_le_bytes(*frame.first_chunk().unwrap()) as usize;
            self.header = serde_json::from_slice(&frame[4..4 + length]).unwrap();
            self.send(json!({"drawn": self.header["frame"]}));
            if is_reached(&self.header) {
                return &self.header;
            }
        }
    }

    fn decide(&mut self, order: Value) -> String {
        let before = self.header["decisions"].clone();
        self.send(json!({"command": {"decide": order}}));
        self.until(|header| header["decisions"] != before)["outcome"].as_str().unwrap().to_owned()
    }

    fn reason_for_closing(mut self) -> String {
        loop {
            if let Message::Close(frame) = self.socket.read().unwrap() {
                return frame.unwrap().reason.to_string();
            }
        }
    }
}

#[test]
fn decisions_from_the_page_replay_to_the_same_digest_even_across_a_checkpoint() {
    let folder = Folder::new();
    let run = "view --balls 300 --density 0.2 --thermostat andersen --sectors 2 --threads 2 --pace 6 --json";
    let line = format!("{run} --checkpoint c.ckpt --continue --record script.toml");
    let served = Served::start(&folder, &format!("{line} --paused"));
    let mut viewer = served.viewer();
    assert!(viewer.decide(json!({"action": "remove", "ball": 299})).contains("recorded"));
    assert!(viewer.decide(json!({"action": "kick", "ball": 299, "velocity": [1, 0, 0]})).contains("no ball 299"));
    assert!(viewer.decide(json!({"action": "add", "position": [1, 1, 1e6]})).contains("outside the box"));
    assert!(viewer.decide(json!({"action": "melt"})).contains("melt"));
    assert!(viewer.decide(json!({"action": "add", "shape": "box"})).contains("for rigid bodies"));
    viewer.send(json!({"command": {"pause": false}}));
    viewer.until(|header| header["time"].as_f64() > Some(0.3));
    viewer.decide(json!({"action": "kick", "position": [4, 4, 4], "within": 3, "velocity": [9, 0, 0]}));
    let first = served.interrupt();
    assert_eq!(first["digest"], folder.json("run script.toml --engine oracle")["digest"]);

    let served = Served::start(&folder, &line);
    let mut viewer = served.viewer();
    viewer.decide(json!({"action": "add", "count": 3}));
    assert_eq!(viewer.header["count"], 302);
    let later = viewer.header["time"].as_f64().unwrap() + 0.3;
    viewer.until(|header| header["time"].as_f64() > Some(later));
    let (mut live, replay) = (served.interrupt(), folder.json("run script.toml --engine serial --output end.csv"));
    live["finished"] = true.into();
    assert_eq!(physics_of(&live), physics_of(&replay));
    let ids = warpball::formats::read(&folder.path("end.csv"), Default::default()).unwrap().ids.unwrap();
    assert_eq!(ids[298..], [298, 300, 301, 302]);
}

#[test]
fn a_cage_that_is_stopped_in_its_warm_up_replays_though_it_is_sampled_very_often() {
    let folder = Folder::new();
    folder.write("s.toml", "[[body]]\ncount = 5");
    let served = Served::start(&folder, "view s.toml --warmup 900 --sample-every 1e-5 --record r.toml --json");
    served.viewer().until(|header| header["time"].as_f64() > Some(0.0));
    assert_eq!(served.interrupt()["digest"], folder.json("run r.toml")["digest"]);
}

#[test]
fn a_rewind_takes_a_listeners_entities_back_but_not_its_clock() {
    let (folder, listener) = (Folder::new(), std::net::UdpSocket::bind("127.0.0.1:0").unwrap());
    listener.set_read_timeout(Some(Duration::from_secs(120))).unwrap();
    folder.json("run --balls 1 --box 1000 --speed 1 --time 4 --trajectory t.xyz --every 1");
    let served = Served::start(&folder, &format!("view t.xyz --paused --dis {}", listener.local_addr().unwrap()));
    let moved_from = |place: &[u8]| loop {
        let mut pdu = [0; 144];
        listener.recv(&mut pdu).unwrap();
        if pdu[48..72] != *place {
            break (u32::from_be_bytes(*pdu[4..].first_chunk().unwrap()), pdu[48..72].to_vec());
        }
    };
    let (mut viewer, first) = (served.viewer(), moved_from(&[]));
    viewer.send(json!({"command": {"step": null}}));
    let second = moved_from(&first.1);
    viewer.send(json!({"command": {"back": null}}));
    let third = moved_from(&second.1);
    assert!(first.0 < second.0 && second.0 <= third.0);
    assert_eq!(first.1, third.1);
}

#[test]
fn viewers_that_meddle_stall_or_vanish_leave_a_batch_run_as_it_was() {
    let (folder, run) = (Folder::new(), "run --balls 2000 --density 0.2 --threads 1");
    let served = Served::start(&folder, &format!("{run} --time 1e6 --serve --json"));
    let (_stalled, _silent, mut meddler) = (served.viewer(), served.connection(), served.viewer());
    drop(served.viewer());
    meddler.send(json!({"command": {"pause": true}}));
    meddler.send(json!({"command": {"decide": {"action": "remove", "ball": 0}}}));
    let header = meddler.until(|header| header["frame"] == 4);
    assert_eq!((&header["paused"], &header["count"]), (&false.into(), &2000.into()));
    let watched = served.interrupt();
    assert_eq!(watched["digest"], folder.json(&format!("{run} --time {}", watched["time"]))["digest"]);
}

#[test]
fn the_server_turns_away_strangers_crowds_and_floods() {
    let served = Served::start(&Folder::new(), "view --balls 10 --paused");
    let page = format!("/{}/", served.token);
    assert!(served.get(&page, "localhost:1234").contains("<title>warpball</title>"));
    assert!(served.get("/", &served.host).starts_with("HTTP/1.1 403"));
    assert!(served.get(&page, "site.example").starts_with("HTTP/1.1 403"));
    assert!(served.get(&format!("{page}../Cargo.toml"), &served.host).starts_with("HTTP/1.1 404"));
    assert!(served.socket_from("site.example").unwrap_err().contains("403"));

    let mut viewers: Vec<_> = (0..8).map(|_| served.viewer()).collect();
    assert!(served.socket_from(&served.host).unwrap_err().contains("503"));
    for (message, reason) in [(json!("x".repeat(5000)), "too long"), (json!({"what": 1}), "not understood")] {
        viewers[0].send(message);
        assert!(viewers.remove(0).reason_for_closing().contains(reason));
    }
    for _ in 0..5000 {
        viewers[0].socket.write(Message::text("{\"drawn\":1}")).unwrap();
    }
    viewers[0].socket.flush().unwrap();
    assert!(viewers.remove(0).reason_for_closing().contains("too fast"));
    viewers[0].send(json!({"command": {"step": null}}));
    viewers[0].until(|header| header["time"] != 0.0);
}

#[test]
fn a_trajectory_is_replayed_frame_by_frame_and_rewound() {
    let folder = Folder::new();
    folder.write("s.toml", "balls = 50\ntime = 1\n[[decision]]\ntime = 0.7\naction = 'remove'\nball = 3");
    folder.json("run s.toml --trajectory t.xyz --every 0.5");
    let served = Served::start(&folder, "view t.xyz --paused");
    let mut viewer = served.viewer();
    for (time, count) in [(0.5, 50), (1.0, 49)] {
        viewer.send(json!({"command": {"step": null}}));
        assert_eq!(viewer.until(|header| header["time"] == time)["count"], count);
    }
    assert!(viewer.decide(json!({"action": "add"})).contains("cannot be changed"));
    assert_eq!(viewer.header["ended"], true);
    viewer.send(json!({"command": {"seek": 0}}));
    assert_eq!(viewer.until(|header| header["time"] == 0.0)["count"], 50);
    folder.run("view t.xyz --gravity 1 --no-open").ends(2, &["is a trajectory", "--frame -1"]);
}

#[test]
fn bad_watching_options_are_refused_before_the_run() {
    let (folder, taken) = (Folder::new(), std::net::TcpListener::bind("127.0.0.1:0").unwrap());
    let port = taken.local_addr().unwrap().port();
    folder.write("old.toml", "precious");
    folder.run(&format!("run --serve --port {port} --log log.csv")).ends(2, &["cannot listen", "--port"]);
    folder.run("run --port 1").ends(2, &["--serve"]);
    folder.run("run --dis 127.0.0.1").ends(2, &["HOST:PORT"]);
    folder.run("view --pace 0").ends(2, &["above 0"]);
    folder.run("view --no-open --record old.toml").ends(2, &["--record old.toml", "--force"]);
    assert_eq!((folder.names(), folder.text("old.toml")), (vec!["old.toml".to_owned()], "precious".to_owned()));
}
