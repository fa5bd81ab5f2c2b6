//! Headless Chromium, driven through its debugging pipe.

use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Child, ChildStdout, Command, Stdio};

use serde_json::{Value, json};

pub struct Chromium {
    process: Child,
    answers: BufReader<ChildStdout>,
    session: Value,
    calls: u64,
    events: Vec<Value>,
    _profile: tempfile::TempDir,
}

impl Chromium {
    /// It can look up no name, so it reaches no network. As root it starts only without its sandbox.
    pub fn start() -> Self {
        let profile = tempfile::tempdir().unwrap();
        let script = "[ \"$(id -u)\" = 0 ] && as_root=--no-sandbox
                      exec \"${CHROMIUM:-chromium}\" --headless $as_root --disable-gpu --no-proxy-server \
                      --disable-background-networking --host-resolver-rules='MAP * ~NOTFOUND' \
                      --remote-debugging-pipe --user-data-dir=\"$0\" 3<&0 4>&1 </dev/null >/dev/null 2>&1";
        let mut shell = Command::new("sh");
        shell.args(["-c", script]).arg(profile.path()).stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut process = shell.spawn().unwrap();
        let answers = BufReader::new(process.stdout.take().unwrap());
        let mut it = Self {
            process,
            answers,
            session: Value::Null,
            calls: 0,
            events: vec![],
            _profile: profile,
        };
        let target =
            it.call("Target.createTarget", json!({"url": "about:blank"}))["targetId"].take();
        it.session = it.call("Target.attachToTarget", json!({"targetId": target, "flatten": true}))
            ["sessionId"]
            .take();
        for domain in ["Page", "Network", "Log"] {
            it.call(&format!("{domain}.enable"), json!({}));
        }
        it
    }

    fn next_message(&mut self) -> Value {
        let mut message = Vec::new();
        self.answers.read_until(0, &mut message).unwrap();
        assert_eq!(message.pop(), Some(0), "Chromium has gone, or is not installed");
        serde_json::from_slice(&message).unwrap()
    }

    fn call(&mut self, method: &str, params: Value) -> Value {
        self.calls += 1;
        let mut request = json!({"id": self.calls, "method": method, "params": params});
        if !self.session.is_null() {
            request["sessionId"] = self.session.clone();
        }
        write!(self.process.stdin.as_mut().unwrap(), "{request}\0").unwrap();
        loop {
            let mut message = self.next_message();
            if message["id"] == self.calls {
                assert!(message["error"].is_null(), "{message}");
                return message["result"].take();
            }
            self.events.push(message);
        }
    }

    /// Fails if the page asks for anything more, or logs anything.
    pub fn open(&mut self, page: &Path) {
        self.events.clear();
        self.call("Page.navigate", json!({"url": format!("file://{}", page.display())}));
        while !self.events.iter().any(|event| event["method"] == "Page.loadEventFired") {
            let event = self.next_message();
            assert_ne!(event["method"], "Page.javascriptDialogOpening");
            self.events.push(event);
        }
        let of =
            |method: &str| self.events.iter().filter(|event| event["method"] == method).count();
        assert_eq!(
            [of("Network.requestWillBeSent"), of("Log.entryAdded")],
            [1, 0],
            "{:?}",
            self.events
        );
    }

    pub fn set_screen(&mut self, width: u32, scheme: &str) {
        let size = json!({"width": width, "height": 900, "deviceScaleFactor": 1, "mobile": false});
        self.call("Emulation.setDeviceMetricsOverride", size);
        self.call(
            "Emulation.setEmulatedMedia",
            json!({"features": [{"name": "prefers-color-scheme", "value": scheme}]}),
        );
    }

    /// `all(selector)` gives the elements that match, and `seen(selector)` the texts of those that show.
    pub fn evaluate(&mut self, expression: &str) -> Value {
        let expression = format!(
            "{{ const all = it => [...document.querySelectorAll(it)];
                const seen = it => all(it).filter(e => e.checkVisibility()).map(e => e.textContent);
                {expression} }}"
        );
        let mut answer =
            self.call("Runtime.evaluate", json!({"expression": expression, "returnByValue": true}));
        assert!(answer["exceptionDetails"].is_null(), "{answer}");
        answer["result"]["value"].take()
    }
}

impl Drop for Chromium {
    /// It ends when its pipe does.
    fn drop(&mut self) {
        drop(self.process.stdin.take());
        let _ = self.process.wait();
    }
}
