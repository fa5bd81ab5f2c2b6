//! A server and its players, each on a thread of its own.

use std::io::{ErrorKind, Read, Write};
use std::net::{SocketAddr, TcpStream, UdpSocket};
use std::sync::{Arc, Mutex};
use std::thread::{JoinHandle, sleep, spawn};
use std::time::{Duration, Instant};

use lagstorm_core::Time;
use lagstorm_games::arena::Controls;
use lagstorm_serve::{Host, Settings, Totals};
use lagstorm_web::{ArenaClient, Session, Welcome};
use tokio::runtime::{Builder, Runtime};
use tokio::sync::oneshot;
use tungstenite::{Error, Message};

pub type Socket = tungstenite::WebSocket<TcpStream>;

pub const PATIENCE: Duration = Duration::from_secs(60);
const POLL: Duration = Duration::from_millis(4);

#[track_caller]
pub fn until(mut is_done: impl FnMut() -> bool) {
    let deadline = Instant::now() + PATIENCE;
    while !is_done() {
        assert!(Instant::now() < deadline, "waited in vain");
        sleep(POLL);
    }
}

pub fn runtime() -> Runtime {
    Builder::new_current_thread().enable_all().build().unwrap()
}

pub fn bind(runtime: &Runtime, change: impl FnOnce(&mut Settings)) -> Host {
    let (mut settings, _within) = (Settings::default(), runtime.enter());
    (settings.seats, settings.timeout) = (4, PATIENCE);
    change(&mut settings);
    Host::bind(([127, 0, 0, 1], 0).into(), settings).unwrap()
}

/// Where a server listens.
#[derive(Clone, Copy)]
pub struct Door(pub SocketAddr);

pub struct Running(oneshot::Sender<()>, JoinHandle<Totals>);

pub fn serve(change: impl FnOnce(&mut Settings)) -> (Door, Running) {
    let (runtime, (stop, stopped)) = (runtime(), oneshot::channel());
    let host = bind(&runtime, change);
    let door = Door(host.local_addr());
    (door, Running(stop, spawn(move || runtime.block_on(host.run(async { _ = stopped.await })))))
}

impl Running {
    pub fn stop(self) -> Totals {
        drop(self.0);
        self.1.join().unwrap()
    }
}

impl Door {
    pub fn connect(self) -> TcpStream {
        let stream = TcpStream::connect(self.0).unwrap();
        stream.set_read_timeout(Some(PATIENCE)).unwrap();
        stream.set_nodelay(true).unwrap();
        stream
    }

    /// The whole answer.
    pub fn exchange(self, request: &str) -> String {
        let (mut stream, mut answer) = (self.connect(), String::new());
        stream.write_all(request.as_bytes()).unwrap();
        stream.read_to_string(&mut answer).unwrap();
        answer
    }

    /// The status and the body, as in `200 text`.
    pub fn ask(self, method_and_path: &str, headers: &str) -> String {
        let answer = self.exchange(&format!("{method_and_path} HTTP/1.1\r\n{headers}\r\n"));
        format!("{} {}", &answer[9..12], answer.split_once("\r\n\r\n").unwrap().1.trim_end())
    }

    pub fn metric(self, name: &str) -> u64 {
        let (metrics, start) = (self.ask("GET /metrics", ""), format!("lagstorm_{name} "));
        metrics.lines().find_map(|line| line.strip_prefix(&start)).unwrap().parse().unwrap()
    }

    pub fn drops(self, cause: &str) -> u64 {
        self.metric(&format!("dropped_total{{cause=\"{cause}\"}}"))
    }

    pub fn socket(self, room: &str) -> Socket {
        let address = format!("ws://{}/rooms/{room}/socket", self.0);
        tungstenite::client(address, self.connect()).unwrap().0
    }

    pub fn seat(self, room: &str) -> (Welcome, Socket) {
        let mut socket = self.socket(room);
        (serde_json::from_slice(&socket.read().unwrap().into_data()).unwrap(), socket)
    }

    pub fn ticket(self, room: &str) -> (Welcome, UdpSocket) {
        let answer = self.ask(&format!("POST /rooms/{room}/tickets"), "");
        let welcome: Welcome = serde_json::from_str(answer.strip_prefix("200 ").unwrap()).unwrap();
        let socket = UdpSocket::bind("127.0.0.1:0").unwrap();
        socket.connect(("127.0.0.1", welcome.udp_port.unwrap())).unwrap();
        (welcome, socket)
    }
}

/// Reads on to the close frame, and gives its code and reason.
pub fn farewell(socket: &mut Socket) -> String {
    socket.get_ref().set_nonblocking(false).unwrap();
    loop {
        match socket.read() {
            Ok(Message::Close(Some(frame))) => return format!("{} {}", frame.code, frame.reason),
            // A read with a timeout is interrupted when the process is stopped and continued.
            Err(Error::Io(error)) if error.kind() == ErrorKind::Interrupted => {}
            other => _ = other.unwrap(),
        }
    }
}

pub enum Wire {
    Socket(Box<Socket>),
    Udp(UdpSocket),
}

impl Wire {
    pub fn send(&mut self, datagram: Vec<u8>) {
        match self {
            Self::Udp(socket) => _ = socket.send(&datagram),
            Self::Socket(socket) => _ = socket.send(Message::binary(datagram)),
        }
    }
}

/// A client that the test drives.
pub struct Client {
    pub session: Session,
    pub wire: Wire,
    pub now: Time,
    pub controls: Controls,
    began: Instant,
}

impl Client {
    pub fn over_websocket((welcome, socket): (Welcome, Socket)) -> Self {
        socket.get_ref().set_nonblocking(true).unwrap();
        Self::new(&welcome, Wire::Socket(socket.into()))
    }

    pub fn over_udp((welcome, socket): (Welcome, UdpSocket)) -> Self {
        socket.set_nonblocking(true).unwrap();
        Self::new(&welcome, Wire::Udp(socket))
    }

    fn new(welcome: &Welcome, wire: Wire) -> Self {
        let session = Session::new(welcome, lagstorm_net::entropy().unwrap()).unwrap();
        Self {
            session,
            wire,
            now: Time::ZERO,
            controls: Controls::default(),
            began: Instant::now(),
        }
    }

    pub fn socket(&mut self) -> &mut Socket {
        let Wire::Socket(socket) = &mut self.wire else { panic!("it is on UDP") };
        socket
    }

    /// Takes one message, if one has come.
    pub fn receive(&mut self) -> bool {
        let mut buffer = [0; 1200];
        match &mut self.wire {
            Wire::Udp(socket) => {
                let received = socket.recv(&mut buffer);
                received.map(|it| self.session.handle_datagram(self.now, &buffer[..it])).is_ok()
            }
            Wire::Socket(socket) => match socket.read() {
                Err(Error::Io(error)) if error.kind() == ErrorKind::WouldBlock => false,
                Ok(Message::Binary(datagram)) => {
                    self.session.handle_datagram(self.now, &datagram);
                    true
                }
                other => other.is_ok(),
            },
        }
    }

    pub fn leave(mut self) {
        self.session.leave().into_iter().for_each(|datagram| self.wire.send(datagram));
    }

    /// Runs its ticks until then, and gives the last datagram that it sent.
    pub fn act_at(&mut self, now: Time) -> Option<Vec<u8>> {
        let mut last = None;
        self.now = now;
        self.session.update(now, |_| self.controls);
        while let Some(datagram) = self.session.poll_transmit(now) {
            self.wire.send(last.insert(datagram).clone());
        }
        last
    }

    pub fn act(&mut self) -> Option<Vec<u8>> {
        self.act_at(Time::ZERO + self.began.elapsed())
    }

    pub fn step(&mut self) -> &Session {
        while self.receive() {}
        self.act();
        &self.session
    }

    pub fn joined(mut self) -> Self {
        until(|| self.step().client().avatar().is_some());
        self
    }

    pub fn play_on(self) -> Player {
        let client = Arc::new(Mutex::new(self.joined()));
        let played = Arc::downgrade(&client);
        spawn(move || {
            while played.upgrade().map(|it| _ = it.lock().unwrap().step()).is_some() {
                sleep(POLL);
            }
        });
        Player(client)
    }
}

/// A client that plays by itself, until this is dropped.
pub struct Player(Arc<Mutex<Client>>);

impl Player {
    pub fn with<T>(&self, look: impl FnOnce(&mut Client) -> T) -> T {
        look(&mut self.0.lock().unwrap())
    }

    pub fn into_client(self) -> Client {
        let mut shared = self.0;
        loop {
            match Arc::try_unwrap(shared) {
                Ok(client) => return client.into_inner().unwrap(),
                Err(in_use) => shared = in_use,
            }
        }
    }

    #[track_caller]
    pub fn until(&self, is_done: impl Fn(&ArenaClient, Time) -> bool) {
        until(|| self.with(|it| is_done(it.session.client(), it.now)));
    }

    /// Ten more of its inputs are played, and it has never lost its seat.
    #[track_caller]
    pub fn goes_on(&self) {
        let frame = self.with(|it| it.session.client().confirmed_frame().get());
        self.until(|client, _| client.confirmed_frame().get() > frame + 10);
        self.with(|it| assert_eq!(it.session.ending(), None));
    }
}
