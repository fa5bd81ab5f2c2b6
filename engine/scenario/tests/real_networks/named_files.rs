//! A scenario cannot publish a file: by naming it, by having it kept, or by having it refused.

use std::path::Path;

use lagstorm_scenario::{Error, GameInfo, Scenario, Template};

use crate::rig::{parse_beside, send};

const SECRET: &str = "hunter2";

/// Reads `inside/s.yaml`, which has the folder `outside` beside its own.
fn open(root: &Path, yaml: &str, allowed: &[&str]) -> Result<Scenario, Error> {
    let file = root.join("inside/s.yaml");
    std::fs::write(&file, yaml).unwrap();
    let allowed = Vec::from_iter(allowed.iter().map(|folder| root.join(folder)));
    Template::open_allowing(&file, &allowed)?.scenario(&[GameInfo::new("brawler")])
}

fn folders() -> tempfile::TempDir {
    let root = tempfile::tempdir().unwrap();
    for folder in ["inside", "inside-too", "outside"].map(|name| root.path().join(name)) {
        std::fs::create_dir(&folder).unwrap();
        std::fs::write(folder.join("t.csv"), "rtt\n20\n").unwrap();
        std::fs::write(folder.join("base.yaml"), "duration: 5s").unwrap();
    }
    root
}

#[track_caller]
fn assert_outside(refusal: Result<Scenario, Error>) {
    let message = refusal.unwrap_err().message;
    assert!(message.contains("leads outside") && message.contains("--allow-read"), "{message}");
}

#[test]
fn every_key_keeps_to_the_folders_that_are_allowed() {
    let root = folders();
    let absolute = root.path().join("outside").display().to_string();
    for yaml in [
        "network: {trace: '@/t.csv'}",
        "events: [{at: 1s, network: {trace: {file: '@/t.csv'}}}]",
        "extends: '@/base.yaml'",
        "inputs: {replay: '@/t.csv'}",
    ] {
        for folder in ["../outside", "..\\outside", "../inside/../outside", &absolute] {
            let yaml = yaml.replace('@', folder);
            assert_outside(open(root.path(), &yaml, &[]));
            assert_outside(open(root.path(), &yaml, &["inside-too"]));
            open(root.path(), &yaml, &["outside"]).unwrap();
        }
        assert_outside(open(root.path(), &yaml.replace('@', "../inside-too"), &[]));
        assert_outside(open(root.path(), &yaml.replace('@', "../missing"), &[]));
        open(root.path(), &yaml.replace('@', "../inside"), &[]).unwrap();
    }
}

#[cfg(unix)]
#[test]
fn links_are_followed_before_the_check() {
    let root = folders();
    for (target, link) in
        [("../outside/t.csv", "far.csv"), ("../outside", "door"), ("t.csv", "near.csv")]
    {
        std::os::unix::fs::symlink(target, root.path().join("inside").join(link)).unwrap();
    }
    for file in ["far.csv", "door/t.csv", "door/../inside-too/t.csv"] {
        assert_outside(open(root.path(), &format!("network: {{trace: {file}}}"), &[]));
    }
    open(root.path(), "network: {trace: near.csv}", &[]).unwrap();
}

#[test]
fn only_the_numbers_are_kept_and_they_play_alike() {
    for text in [
        "# @\ntime,rtt,note,loss %\n0,20.125,@,0\n0.3337,,@,\n1,1200.5,@,33.3\n1.5,9,@,100\n2,1.5,@,0\n",
        "PING @ (192.0.2.1)\n8 bytes from @: icmp_seq=2 ttl=9 time=20.5 ms\n@\n8 bytes from @: icmp_seq=9 ttl=9 time=1 ms",
        "Pinging @:\nRequest timed out.\nReply from @: bytes=32 time<1ms TTL=57\n",
        &format!("# @\n{}", String::from_iter((1..200).map(|ms| format!("{}\n", ms * 7)))),
    ] {
        let file = text.replace('@', SECRET);
        let scenario = parse_beside(&[("t", file.as_bytes())], "network: {trace: t}").unwrap();
        let [kept] = &scenario.attachments()[..] else { panic!("one file is kept") };
        assert!(!String::from_utf8_lossy(kept.bytes()).contains(SECRET));
        let again = parse_beside(&[(kept.name(), kept.bytes())], &scenario.to_yaml()).unwrap();
        assert_eq!((&again, again.conditions(0, 1)), (&scenario, scenario.conditions(0, 1)));
        assert_eq!(
            send(again.conditions(0, 1), 900, 9000),
            send(scenario.conditions(0, 1), 900, 9000)
        );
    }
}

#[test]
fn a_refusal_does_not_quote_the_file() {
    let root = folders();
    for text in [
        "TOKEN=@",
        "[http]\n\textraheader = AUTHORIZATION: basic @\n",
        "name: deploy\n@: 1\n",
        "@: 1\n@: 2\n",
        "user,@\n1,2\n3,@\n",
        "time,rtt\n0,20\n1,@\n",
        "@ icmp_seq=1 ttl=3\n@ icmp_seq=2 ttl=3\n",
    ] {
        std::fs::write(root.path().join("inside/f"), text.replace('@', SECRET)).unwrap();
        for yaml in [
            "extends: f",
            "network: {trace: f}",
            "network: {trace: {file: f, column: hunter}}",
            "network: {trace: {file: f, format: ping}}",
            "network: {trace: {file: f, format: mahimahi}}",
        ] {
            let refusal = format!("{:?}", open(root.path(), yaml, &[]).unwrap_err());
            assert!(!refusal.contains(SECRET), "{refusal}");
        }
    }
}
