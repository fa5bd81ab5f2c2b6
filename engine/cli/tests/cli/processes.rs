//! Commands that run in the background, and what every match between them must show.

#![allow(clippy::disallowed_methods)]

use std::fs::File;
use std::process::{Child, Command};
use std::time::Duration;

use serde_json::Value;

use crate::sandbox::Sandbox;

const POLL: Duration = Duration::from_millis(20);
const POLLS: usize = 6000;

/// The others stall for a killed peer until its successor calls, so a slow machine changes nothing.
pub const PATIENT: &str = "--disconnect-timeout 100s --wait 100s";
pub const FRAMES: u64 = 420;

/// A running `lagstorm --json`, which is killed when this is dropped.
pub struct Process<'a> {
    sandbox: &'a Sandbox,
    child: Child,
    name: String,
}

impl<'a> Process<'a> {
    pub fn start(sandbox: &'a Sandbox, args: &str) -> Self {
        Self::start_in(None, sandbox, args)
    }

    pub fn start_in(namespace: Option<&str>, sandbox: &'a Sandbox, args: &str) -> Self {
        let mut words = namespace.map_or(vec![], |name| vec!["ip", "netns", "exec", name]);
        words.push(env!("CARGO_BIN_EXE_lagstorm"));
        let name = format!("process-{}", sandbox.files().len());
        let file = |stream| File::create_new(sandbox.path(&format!("{name}.{stream}"))).unwrap();
        let child = Command::new(words[0])
            .args(&words[1..])
            .args(shlex::split(args).unwrap())
            .arg("--json")
            .current_dir(sandbox.path(""))
            .env_remove("CLICOLOR_FORCE")
            .env_remove("LAGSTORM_ROOM")
            .stdout(file("out"))
            .stderr(file("err"))
            .spawn()
            .unwrap();
        Self { sandbox, child, name }
    }

    pub fn log(&self) -> String {
        self.sandbox.read(&format!("{}.err", self.name))
    }

    pub fn poll<T>(&mut self, what: &str, check: impl Fn(&mut Self) -> Option<T>) -> T {
        for _ in 0..POLLS {
            let has_ended = self.child.try_wait().unwrap().is_some();
            match check(self) {
                Some(found) => return found,
                None if has_ended => break,
                None => std::thread::sleep(POLL),
            }
        }
        panic!("waited in vain for {what}:\n{}", self.log());
    }

    /// Waits for a whole line that has `text`, and gives the word after it.
    pub fn word_after(&mut self, text: &str) -> String {
        self.poll(text, |process| {
            let log = process.log();
            let (line, _) = log.split_once(text)?.1.split_once('\n')?;
            Some(line.split(' ').next()?.to_owned())
        })
    }

    pub fn await_frame(&mut self, frame: u64) {
        let shown = |line: &str| line.strip_prefix("frame ")?.split(' ').next()?.parse().ok();
        self.poll("a frame", |process| {
            process.log().lines().find_map(|l| shown(l).filter(|&n: &u64| n >= frame))
        });
    }

    /// Its exit status.
    pub fn wait(&mut self) -> i32 {
        self.poll("the end", |process| process.child.try_wait().unwrap()).code().unwrap()
    }

    /// Its exit status and its document.
    pub fn finish(&mut self) -> (i32, Value) {
        let status = self.wait();
        let document = serde_json::from_str(&self.sandbox.read(&format!("{}.out", self.name)));
        (status, document.unwrap_or_else(|_| panic!("{}", self.log())))
    }

    pub fn pass(&mut self) -> Value {
        let (status, document) = self.finish();
        assert!(status == 0 && document["passed"] == true, "{}", self.log());
        document
    }

    pub fn press_ctrl_c(&self) {
        self.signal("INT");
    }

    pub fn terminate(&self) {
        self.signal("TERM");
    }

    pub fn suspend_for(&self, time: Duration) {
        self.signal("STOP");
        std::thread::sleep(time);
        self.signal("CONT");
    }

    fn signal(&self, name: &str) {
        let kill = format!("kill -{name} {}", self.child.id());
        assert!(Command::new("sh").args(["-c", &kill]).status().unwrap().success());
    }
}

impl Drop for Process<'_> {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

pub fn new_code(sandbox: &Sandbox) -> String {
    sandbox.lagstorm("match --new-code").stdout.trim().to_owned()
}

/// Waits for all, which must end on one checksum. Every replay in the sandbox must verify.
pub fn end_together(sandbox: &Sandbox, processes: &mut [Process], replays: usize) -> Vec<Value> {
    let documents: Vec<_> = processes.iter_mut().map(Process::pass).collect();
    let checksum = &documents[0]["final_checksum"];
    let agree = checksum.is_string() && documents.iter().all(|d| d["final_checksum"] == *checksum);
    assert!(agree, "{}", processes.iter().map(Process::log).collect::<Vec<_>>().join("\n"));
    let files: Vec<_> = sandbox.files().into_iter().filter(|f| f.ends_with(".jsonl")).collect();
    assert_eq!(files.len(), replays, "{files:?}");
    for file in files {
        let output = sandbox.lagstorm(&format!("replay {file} --json"));
        assert_eq!(output.status, 0, "{file}: {}", output.stderr);
        let is_its_own = |d: &&Value| file.ends_with(d["replay"].as_str().unwrap());
        let finisher = documents.iter().find(is_its_own);
        let least = finisher.map_or(Some(1), |document| document["final_frame"].as_u64());
        assert!(output.json()["last_frame"].as_u64() >= least, "{file}: {}", output.stderr);
    }
    documents
}

/// Plays a match with one process in each namespace, and kills and restarts the last.
pub fn play_with_a_restart(sandbox: &Sandbox, way: &str, places: &[Option<&str>]) -> Vec<Value> {
    let (code, players) = (new_code(sandbox), places.len());
    let start = |index: usize| {
        let shared = format!("--room {code} --players {players} --frames {FRAMES} {PATIENT}");
        Process::start_in(places[index], sandbox, &format!("match {way} --name n{index} {shared}"))
    };
    let mut processes: Vec<_> = (0..players).map(start).collect();
    let mut victim = processes.pop().unwrap();
    let slot = victim.word_after("This is ");
    victim.await_frame(60);
    drop(victim);
    processes.push(start(players - 1));

    let documents = end_together(sandbox, &mut processes, players + 1);
    assert_eq!(documents[players - 1]["slot"], slot);
    for (index, document) in documents.iter().enumerate() {
        assert_eq!(document["members"].as_array().unwrap().len(), players, "{document}");
        assert_eq!(document["joins"][0]["peer"], slot, "{document}");
        assert!(index == players - 1 || document["drops"][0]["peer"] == slot, "{document}");
    }
    documents
}

pub fn assert_paths(documents: &[Value], path: &str) {
    for document in documents {
        let links = document["links"].as_object().unwrap();
        assert_eq!(links.len(), documents.len() - 1, "{document}");
        assert!(links.values().all(|link| link["path"] == path), "{document}");
    }
}
