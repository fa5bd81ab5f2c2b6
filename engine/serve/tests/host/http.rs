//! The page, the origin check, the metrics, and requests that make no sense.

use std::io::{Read, Write};
use std::time::Duration;

use lagstorm_serve::{Module, Origin};

use crate::rig::*;

#[test]
fn without_the_module_the_page_says_how_to_build_it() {
    let (door, _running) = serve(|_| {});
    let answer = door.ask("GET /?room=a", "");
    assert!(answer.starts_with("503 ") && answer.contains("`just play`"), "{answer}");
}

#[test]
fn the_page_is_its_own_files_and_no_others() {
    let folder = tempfile::tempdir().unwrap();
    assert!(Module::read(folder.path()).err().unwrap().to_string().contains("client.js"));
    for name in ["client.js", "client_bg.wasm", "other.js"] {
        std::fs::write(folder.path().join(name), name).unwrap();
    }
    let (door, _running) = serve(|it| it.module = Module::read(folder.path()).ok());
    for (path, media_type, text) in [
        ("/", "text/html", "<canvas"),
        ("/style.css", "text/css", "canvas"),
        ("/main.js", "text/javascript", "import"),
        ("/client.js", "text/javascript", "client.js"),
        ("/client_bg.wasm", "application/wasm", "client_bg.wasm"),
    ] {
        let answer = door.exchange(&format!("GET {path} HTTP/1.1\r\n\r\n"));
        let parts = ["200 OK", &format!("content-type: {media_type}"), "default-src 'self'", text];
        assert!(parts.iter().all(|part| answer.contains(part)), "{answer}");
    }
    assert_eq!(door.ask("HEAD /", ""), "200 ");
    for path in ["/other.js", "/../Cargo.toml", "//", "/rooms/a"] {
        assert!(door.ask(&format!("GET {path}"), "").starts_with("404 "), "{path}");
    }
}

#[test]
fn only_the_servers_own_page_and_the_listed_sites_may_connect() {
    let listed = vec!["https://Example.com:443/".parse().unwrap()];
    let (door, _running) = serve(|it| (it.origins, it.seats) = (listed, 8));
    for (host, origin, is_allowed) in [
        ("127.0.0.1:9", "http://127.0.0.1:9", true),
        ("localhost", "http://localhost", true),
        ("[::1]:9", "http://[::1]:9", true),
        ("behind.a.proxy", "https://example.com", true),
        ("127.0.0.1:9", "http://127.0.0.1:8", false),
        ("127.0.0.1:9", "http://example.com", false),
        ("127.0.0.1:9", "https://example.com.test", false),
        ("127.0.0.1:9", "null", false),
        ("rebound.test:9", "http://rebound.test:9", false),
    ] {
        let headers = format!("Host: {host}\r\nOrigin: {origin}\r\n");
        for request in ["POST /rooms/a/tickets", "GET /rooms/a/socket"] {
            assert_eq!(!door.ask(request, &headers).starts_with("403"), is_allowed, "{origin}");
        }
    }
    assert_eq!(door.metric("refused_total{cause=\"origin\"}"), 10);
    for text in
        ["example.com", "ftp://a", "https://a/page", "https://*.a", "http://u@a", "http://a:x"]
    {
        assert!(text.parse::<Origin>().is_err(), "{text}");
    }
}

#[test]
fn a_request_that_makes_no_sense_is_answered_or_timed_out() {
    let (door, running) = serve(|settings| settings.timeout = Duration::from_millis(300));
    assert!(door.exchange("\x16\x03\x01 hello\r\n\r\n").starts_with("HTTP/1.1 400"));
    assert!(door.ask("GET /", &format!("A: {}\r\n", "a".repeat(99_000))).starts_with("431"));
    assert_eq!(door.ask("GET /rooms/a/tickets", ""), "405 use POST here");
    assert_eq!(door.ask("POST /health", ""), "405 use GET, HEAD here");
    assert!(door.ask("GET /rooms/a/socket", "").starts_with("400 "));
    assert_eq!(door.exchange("GET /health HTTP/1.1\r\nNever: ends"), "");

    let mut unfinished = door.connect();
    unfinished.write_all(b"GET /").unwrap();
    running.stop();
    assert_eq!(unfinished.read(&mut [0]).unwrap_or(0), 0);
}

#[test]
fn the_metrics_are_in_prometheuss_text_format() {
    let (door, _running) = serve(|_| {});
    Client::over_websocket(door.seat("a")).play_on().goes_on();
    let (answer, mut family, mut buckets) = (door.ask("GET /metrics", ""), "", Vec::new());
    for line in answer.strip_prefix("200 ").unwrap().lines() {
        match line.split(' ').collect::<Vec<_>>()[..] {
            ["#", "HELP", _, _, ..] => {}
            ["#", "TYPE", name, "counter" | "gauge" | "histogram"] => family = name,
            [name, value] if name.starts_with(family) => {
                let value: f64 = value.parse().unwrap();
                buckets.extend(name.contains("_seconds_bucket").then_some(value));
                if name == "lagstorm_tick_seconds_count" {
                    assert!(buckets.is_sorted() && buckets.last() == Some(&value) && value > 10.0);
                }
            }
            _ => panic!("{line}"),
        }
    }
    assert!(answer.contains("lagstorm_tick_seconds_bucket{le=\"+Inf\"}"));
    assert!(door.metric("sent_bytes_total").min(door.metric("received_bytes_total")) > 100);
}
