//! The delay and loss of real traffic through `lagstorm proxy`, on loopback.
#![expect(
    clippy::disallowed_methods,
    clippy::disallowed_types,
    reason = "real time is the subject"
)]

use std::io::{self, BufRead, BufReader, ErrorKind};
use std::net::{SocketAddr, UdpSocket};
use std::process::{Child, Command, Stdio};
use std::thread;
use std::time::{Duration, Instant};

const PACKETS_PER_SECOND: u32 = 5000;
const SECONDS: u32 = 10;
const PACKETS: u32 = PACKETS_PER_SECOND * SECONDS;
const PAYLOAD_BYTES: usize = 100;
const MAX_MEDIAN_ERROR_MS: f64 = 1.0;
const MAX_STANDARD_ERRORS: f64 = 3.0;
/// A sender that falls further behind has not measured the stated rate.
const LEAST_RATE: f64 = 0.99 * PACKETS_PER_SECOND as f64;
/// A receiver that hears nothing for this long has heard everything.
const QUIET: Duration = Duration::from_secs(1);

#[derive(Clone, Copy)]
struct Setting {
    delay_ms: f64,
    loss_percent: f64,
}

const PERFECT: Setting = Setting { delay_ms: 0.0, loss_percent: 0.0 };
/// Unequal, so that a mix-up of the directions shows.
const BAD: [Setting; 2] =
    [Setting { delay_ms: 20.0, loss_percent: 2.0 }, Setting { delay_ms: 75.5, loss_percent: 10.0 }];

/// What one direction's packets met.
struct Figures {
    sent_per_second: f64,
    /// Of those that arrived, from the shortest.
    delays: Vec<Duration>,
}

pub(crate) fn measure() -> io::Result<Vec<String>> {
    println!("proxy: {PACKETS_PER_SECOND} packets a second each way at once, for {SECONDS} s\n");
    println!("{:29}{:>23}{:>31}", "", "delay, ms", "loss, %");
    println!("{:29}    set  median     p99  sent/s    set  found  allowed", "");
    let mut misses = Vec::new();
    for (case, settings) in
        [("no proxy", None), ("perfect", Some([PERFECT; 2])), ("bad", Some(BAD))]
    {
        let figures = exchange(settings)?;
        for (index, way) in ["to the server", "to the client"].into_iter().enumerate() {
            let setting = settings.map_or(PERFECT, |settings| settings[index]);
            misses.extend(judge(&format!("{case}, {way}"), setting, &figures[index]));
        }
    }
    println!();
    Ok(misses)
}

/// Prints a row, and gives what it missed.
fn judge(name: &str, Setting { delay_ms, loss_percent }: Setting, found: &Figures) -> Vec<String> {
    let Figures { sent_per_second, delays } = found;
    let [median, p99] = [50, 99].map(|percent| {
        delays.get(delays.len() * percent / 100).map_or(f64::INFINITY, |it| it.as_secs_f64() * 1e3)
    });
    let lost = 100.0 * (1.0 - delays.len() as f64 / f64::from(PACKETS));
    let allowed =
        MAX_STANDARD_ERRORS * (loss_percent * (100.0 - loss_percent) / f64::from(PACKETS)).sqrt();
    let margin = format!("±{allowed:.2}");
    println!(
        "{name:29}{delay_ms:7.1}{median:8.3}{p99:8.3}{sent_per_second:8.0}\
         {loss_percent:7.1}{lost:7.2}{margin:>9}"
    );
    let targets = [
        ((median - delay_ms).abs() <= MAX_MEDIAN_ERROR_MS, "the median delay is too far off"),
        ((lost - loss_percent).abs() <= allowed, "the loss is beyond sampling error"),
        (*sent_per_second >= LEAST_RATE, "the sender could not keep up its rate"),
    ];
    let missed = targets.into_iter().filter(|(is_met, _)| !is_met);
    missed.map(|(_, miss)| format!("{name}: {miss}")).collect()
}

/// Sends both ways at once, through a proxy if there are settings for one.
fn exchange(settings: Option<[Setting; 2]>) -> io::Result<[Figures; 2]> {
    let (client, server) = (UdpSocket::bind("127.0.0.1:0")?, UdpSocket::bind("127.0.0.1:0")?);
    client.set_read_timeout(Some(QUIET))?;
    server.set_read_timeout(Some(QUIET))?;
    let to = server.local_addr()?;
    let proxy = settings.map(|settings| Proxy::start(settings, to)).transpose()?;
    client.connect(proxy.as_ref().map_or(to, |(_, address)| *address))?;
    // The server learns where to answer from an empty packet, which is not counted.
    let greet = |_| client.send(&[]).and_then(|_| server.recv_from(&mut [0; 1])).ok();
    let (_, answer_to) = (0..10).find_map(greet).ok_or(io::Error::other("nothing gets through"))?;
    server.connect(answer_to)?;

    let origin = Instant::now();
    thread::scope(|scope| {
        let threads = [(&client, &server), (&server, &client)].map(|(from, to)| {
            (scope.spawn(move || send(from, origin)), scope.spawn(move || receive(to, origin)))
        });
        let [to_server, to_client] = threads.map(|(sender, receiver)| {
            let sent_per_second = sender.join().expect("it does not panic")?;
            let delays = receiver.join().expect("it does not panic")?;
            io::Result::Ok(Figures { sent_per_second, delays })
        });
        Ok([to_server?, to_client?])
    })
}

/// Each packet starts with the time that it was sent. Gives the rate achieved.
fn send(socket: &UdpSocket, origin: Instant) -> io::Result<f64> {
    let mut payload = [0; PAYLOAD_BYTES];
    for number in 1..=PACKETS {
        let due = Duration::from_secs(number.into()) / PACKETS_PER_SECOND;
        thread::sleep(due.saturating_sub(origin.elapsed()));
        payload[..8].copy_from_slice(&(origin.elapsed().as_nanos() as u64).to_le_bytes());
        socket.send(&payload)?;
    }
    Ok(f64::from(PACKETS) / origin.elapsed().as_secs_f64())
}

fn receive(socket: &UdpSocket, origin: Instant) -> io::Result<Vec<Duration>> {
    let (mut delays, mut payload) = (Vec::with_capacity(PACKETS as usize), [0; PAYLOAD_BYTES]);
    loop {
        match socket.recv(&mut payload) {
            Ok(PAYLOAD_BYTES) => {
                let sent_at = u64::from_le_bytes(std::array::from_fn(|at| payload[at]));
                delays.push(origin.elapsed() - Duration::from_nanos(sent_at));
            }
            Ok(_) => {}
            Err(error) if matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::TimedOut) => {
                delays.sort();
                return Ok(delays);
            }
            Err(error) => return Err(error),
        }
    }
}

/// The real binary, which is killed when this is dropped.
struct Proxy(Child);

impl Proxy {
    fn start([up, down]: [Setting; 2], to: SocketAddr) -> io::Result<(Self, SocketAddr)> {
        let rule = |from, Setting { delay_ms, loss_percent }| {
            format!("{{from: {from}, delay: {delay_ms}ms, loss: {loss_percent}%}}")
        };
        let folder = tempfile::tempdir()?;
        let file = folder.path().join("accuracy.yaml");
        std::fs::write(&file, format!("links: [{}, {}]", rule("p1", up), rule("p2", down)))?;
        let mut command = Command::new(env!("CARGO_BIN_EXE_lagstorm"));
        command.arg("proxy").arg(file).args(["--to", &to.to_string(), "--for", "2m", "--json"]);
        let mut proxy = Self(command.stdout(Stdio::null()).stderr(Stdio::piped()).spawn()?);
        let mut line = String::new();
        BufReader::new(proxy.0.stderr.as_mut().expect("it is piped")).read_line(&mut line)?;
        let address = line.strip_prefix("Listening on ").and_then(|rest| rest.split(' ').next());
        match address.and_then(|address| address.parse().ok()) {
            Some(address) => Ok((proxy, address)),
            None => Err(io::Error::other(format!("the proxy did not start: {line}"))),
        }
    }
}

impl Drop for Proxy {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}
