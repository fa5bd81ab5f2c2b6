//! The load test, on a few clients. Whether a budget holds is for `just load` to say.

use std::io::{self, BufRead, BufReader, Write};
use std::net::TcpListener;
use std::time::Duration;

use lagstorm_serve::load::{self, Plan, Report, Transport};

use crate::rig::*;

fn run(door: Door, clients: usize, change: impl FnOnce(&mut Plan)) -> io::Result<Report> {
    let mut plan = Plan::new(door.0, clients);
    (plan.step, plan.hold) = (2, Duration::from_millis(1500));
    change(&mut plan);
    runtime().block_on(load::run(&plan, std::future::pending(), |_| {}))
}

/// It gives each request the answer for its path, or else passes it on to `door`.
fn mock(door: Door, mut answer: impl FnMut(&str) -> Option<String> + Send + 'static) -> Door {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap();
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let lines = BufReader::new(&stream).lines().map_while(Result::ok);
            let head: Vec<String> = lines.take_while(|line| !line.is_empty()).collect();
            let (request, _) = head[0].rsplit_once(' ').unwrap();
            let body = answer(request).unwrap_or_else(|| door.ask(request, "")[4..].to_owned());
            _ = write!(stream, "HTTP/1.1 200 OK\r\nContent-Length: {}\r\n\r\n{body}", body.len());
        }
    });
    Door(address)
}

#[test]
fn it_ramps_up_real_clients_and_leaves_nothing_behind() {
    // Two ticks a second leave room for the slowest machine.
    let (door, running) = serve(|settings| (settings.seats, settings.tick_rate) = (2, 2));
    let report = run(door, 3, |plan| plan.transport = Transport::Mixed).unwrap();
    let steps = &report.rounds[0].steps;
    assert!(report.passed && report.rounds[0].left.unwrap().is_nothing(), "{report:?}");
    assert_eq!(Vec::from_iter(steps.iter().map(|it| [it.clients, it.rooms])), [[2, 1], [3, 2]]);
    for step in steps {
        assert!(step.ticks > 0 && step.tick_ms.max.is_finite(), "{step:?}");
        assert!(step.bytes_down > 0.0 && step.bytes_up > 0.0 && step.snapshots > 0.0, "{step:?}");
    }
    assert_eq!(running.stop().joins, 3);
}

#[test]
fn it_stops_at_the_step_whose_ticks_break_the_budget() {
    let (door, _running) = serve(|_| {});
    let mut scrapes = 0;
    let slowing = mock(door, move |request| {
        scrapes += u64::from(request == "GET /metrics");
        // Of each 100 ticks, 1 is late until two clients have joined, and then 2 are.
        let (all, late) = (100 * scrapes, scrapes + scrapes.saturating_sub(3));
        let buckets = [("0.01", 60 * scrapes), ("0.05", all - late), ("0.1", all), ("+Inf", all)]
            .map(|(bound, ticks)| {
                format!("lagstorm_tick_seconds_bucket{{le=\"{bound}\"}} {ticks}\n")
            });
        (request == "GET /metrics").then(|| buckets.concat() + "lagstorm_tick_budget_seconds 0.05")
    });
    let report = run(slowing, 100, |it| (it.transport, it.hold) = (Transport::Udp, Duration::ZERO));
    let report = report.unwrap();
    let percentiles = report.rounds[0].steps.iter().map(|it| it.tick_ms);
    assert_eq!(
        Vec::from_iter(percentiles.map(|it| [it.p50, it.p90, it.p99, it.max])),
        [[10.0, 50.0, 50.0, 100.0], [10.0, 50.0, 100.0, 100.0]]
    );
    assert_eq!((report.passed, report.broke_at), (false, Some(4)));
    let failure = report.failure.unwrap();
    assert_eq!(failure, "it broke at 4 clients: over 1% of ticks took longer than 50.0 ms");
}

#[test]
fn its_clients_make_the_server_rewind_and_it_can_be_interrupted() {
    let (door, _running) = serve(|_| {});
    let mut plan = Plan::new(door.0, 4);
    (plan.step, plan.hold) = (4, PATIENCE);
    let rewound = async {
        while door.metric("rewinds_total") == 0 {
            tokio::time::sleep(Duration::from_millis(50)).await;
        }
    };
    let report = runtime().block_on(load::run(&plan, rewound, |_| {})).unwrap();
    assert_eq!((report.failure.as_deref(), report.broke_at), (Some("it was interrupted"), None));
}

#[test]
fn a_server_that_stops_answering_has_broken_at_that_step() {
    let (door, _running) = serve(|_| {});
    let mut scrapes = 0;
    let failing = mock(door, move |request| {
        scrapes += u64::from(request == "GET /metrics");
        (scrapes > 1).then(String::new)
    });
    let report = run(failing, 100, |it| (it.transport, it.hold) = (Transport::Udp, Duration::ZERO));
    assert_eq!(report.unwrap().broke_at, Some(2));
}

#[test]
fn it_stops_when_the_server_turns_a_client_away() {
    for transport in [Transport::Ws, Transport::Udp] {
        let (door, _running) = serve(|settings| settings.clients = 1);
        let report = run(door, 100, |it| (it.transport, it.hold) = (transport, Duration::ZERO));
        let failure = report.unwrap().failure.unwrap();
        assert!(failure.starts_with("it broke at 2 clients: 1 of them had no seat"), "{failure}");
        assert!(failure.ends_with("the server has as many clients as it allows"), "{failure}");
    }
}

#[test]
fn it_refuses_another_kind_of_server_and_rooms_that_are_too_small() {
    let (door, _running) = serve(|_| {});
    let refusal =
        |door, per_room| run(door, 9, |it| it.per_room = per_room).unwrap_err().to_string();
    assert_eq!(refusal(door, Some(5)), "5 clients do not fit in the server's rooms of 4 seats");
    for path in ["/health", "/metrics"] {
        let other = mock(door, move |request| request.ends_with(path).then(|| "<html>".to_owned()));
        assert!(refusal(other, None).contains(&format!("{path} is not of `lagstorm serve`")));
    }
}
