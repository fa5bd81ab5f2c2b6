//! Headless Chromium, driven through its debugging pipe.

use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Child, ChildStdout, Command, Stdio};

use serde_json::{Value, json};

pub struct Tab(Value);

pub struct Chromium {
    process: Child,
    answers: BufReader<ChildStdout>,
    session: Value,
    calls: u64,
    events: Vec<Value>,
    _profile: tempfile::TempDir,
}

impl Chromium {
    /// It can look up no name, so it reaches only 127.0.0.1. As root it starts only without its sandbox.
    pub fn start() -> Self {
        let profile = tempfile::tempdir().unwrap();
        let script = "[ \"$(id -u)\" = 0 ] && as_root=--no-sandbox
                      exec \"${CHROMIUM:-chromium}\" --headless $as_root --disable-gpu --no-proxy-server \
                      --disable-background-networking \
                      --host-resolver-rules='MAP * ~NOTFOUND, EXCLUDE 127.0.0.1' \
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
        it.add_tab();
        it
    }

    /// In a window of its own, since a hidden tab is not drawn. Calls then go to it.
    pub fn add_tab(&mut self) -> Tab {
        self.session = Value::Null;
        let blank = json!({"url": "about:blank", "newWindow": true});
        let target = self.call("Target.createTarget", blank)["targetId"].take();
        let attach = json!({"targetId": target, "flatten": true});
        self.session = self.call("Target.attachToTarget", attach)["sessionId"].take();
        for domain in ["Page", "Network", "Log", "Runtime"] {
            self.call(&format!("{domain}.enable"), json!({}));
        }
        Tab(self.session.clone())
    }

    pub fn on(&mut self, tab: &Tab) -> &mut Self {
        self.session = tab.0.clone();
        self
    }

    fn next_message(&mut self) -> Value {
        let mut message = Vec::new();
        self.answers.read_until(0, &mut message).unwrap();
        assert_eq!(message.pop(), Some(0), "Chromium has gone, or is not installed");
        serde_json::from_slice(&message).unwrap()
    }

    pub fn call(&mut self, method: &str, params: Value) -> Value {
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

    pub fn visit(&mut self, address: &str) {
        let earlier = self.events.len();
        self.call("Page.navigate", json!({"url": address}));
        while !self.events[earlier..].iter().any(|event| event["method"] == "Page.loadEventFired") {
            let event = self.next_message();
            assert_ne!(event["method"], "Page.javascriptDialogOpening");
            self.events.push(event);
        }
    }

    /// What any tab has logged or thrown.
    pub fn complaints(&self) -> Vec<&Value> {
        let methods = ["Log.entryAdded", "Runtime.exceptionThrown", "Runtime.consoleAPICalled"];
        self.events
            .iter()
            .filter(|it| methods.iter().any(|method| it["method"] == *method))
            .collect()
    }

    /// Fails if the page asks for anything more, or logs anything.
    pub fn open(&mut self, page: &Path) {
        self.events.clear();
        self.visit(&format!("file://{}", page.display()));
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
        let mut answer = self.call(
            "Runtime.evaluate",
            json!({"expression": expression, "returnByValue": true, "awaitPromise": true}),
        );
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
