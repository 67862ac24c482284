//! Drives headless Chromium through its DevTools pipe.

mod page;

use std::io::{BufRead, BufReader, Write};
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;
use std::process::{Child, ChildStdin, Command, Stdio};
use std::sync::mpsc::{Receiver, channel};
use std::time::Duration;

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::{Result, workspace};

const PATIENCE: Duration = Duration::from_secs(120);
const FLAGS: &str = "--headless --remote-debugging-pipe --disable-gpu --disable-quic --no-first-run \
    --disable-background-networking --disable-component-update --disable-sync";
const KEY_CODES: &[(&str, u32)] = &[
    ("Tab", 9),
    ("Enter", 13),
    ("Escape", 27),
    ("End", 35),
    ("Home", 36),
    ("ArrowUp", 38),
    ("ArrowRight", 39),
    ("ArrowDown", 40),
];

#[derive(clap::Args)]
pub struct Args {
    /// Where to put the main screenshot [default: in the task's folder under target]
    #[arg(long)]
    pub screenshot: Option<PathBuf>,
    /// The browser
    #[arg(long, default_value = "chromium")]
    pub chromium: String,
    #[command(flatten)]
    pub gisel: workspace::Gisel,
}

/// A browser with one tab.
pub struct Browser {
    process: Child,
    requests: ChildStdin,
    messages: Receiver<Vec<u8>>,
    tab: Option<Value>,
    next_id: u64,
    /// What the browser has reported unasked.
    pub events: Vec<Value>,
    _profile: TempDir,
}

impl Browser {
    pub fn start(program: &str) -> Result<Browser> {
        let profile = tempfile::tempdir()?;
        let is_root = profile.path().metadata()?.uid() == 0;
        // Chromium reads requests from descriptor 3, and answers on 4.
        let mut process = Command::new("sh")
            .args(["-c", "exec \"$@\" 3<&0 4>&1 </dev/null >/dev/null 2>&1", "sh", program])
            .args(FLAGS.split_whitespace())
            .args(is_root.then_some("--no-sandbox"))
            .arg(format!("--user-data-dir={}", profile.path().display()))
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()?;
        let (requests, answers) = process.stdin.take().zip(process.stdout.take()).expect("both are piped");
        let (sender, messages) = channel();
        std::thread::spawn(move || {
            BufReader::new(answers).split(0).map_while(|m| m.ok()).try_for_each(|m| sender.send(m))
        });

        let mut browser = Browser {
            process,
            requests,
            messages,
            tab: None,
            next_id: 0,
            events: Vec::new(),
            _profile: profile,
        };
        let target = browser.call("Target.createTarget", json!({ "url": "about:blank" }));
        let target = target.map_err(|error| format!("cannot start {program}: {error}"))?;
        let attached = browser
            .call("Target.attachToTarget", json!({ "targetId": target["targetId"], "flatten": true }))?;
        browser.tab = Some(attached["sessionId"].clone());
        Ok(browser)
    }

    pub fn call(&mut self, method: &str, params: Value) -> Result<Value> {
        self.next_id += 1;
        let mut request = json!({ "id": self.next_id, "method": method, "params": params });
        if let Some(tab) = &self.tab {
            request["sessionId"] = tab.clone();
        }
        self.requests.write_all(format!("{request}\0").as_bytes())?;
        loop {
            let mut message: Value = serde_json::from_slice(&self.messages.recv_timeout(PATIENCE)?)?;
            match message.get("error") {
                _ if message["id"] != self.next_id => self.events.push(message),
                Some(error) => return Err(format!("{method}: {error}").into()),
                None => return Ok(message["result"].take()),
            }
        }
    }

    /// The value of a JavaScript expression in the page.
    pub fn evaluate(&mut self, expression: &str) -> Result<Value> {
        let mut answer =
            self.call("Runtime.evaluate", json!({ "expression": expression, "returnByValue": true }))?;
        match answer.get("exceptionDetails") {
            Some(details) => Err(format!("{expression}: {}", details["exception"]["description"]).into()),
            None => Ok(answer["result"]["value"].take()),
        }
    }

    /// Presses and releases each of `keys`, such as `Tab` or `ArrowDown`.
    pub fn press(&mut self, keys: &[&str]) -> Result<()> {
        for key in keys {
            let (_, code) = KEY_CODES.iter().find(|(name, _)| name == key).ok_or("unknown key")?;
            for kind in ["keyDown", "keyUp"] {
                // A button takes Enter as a character.
                let text = if *key == "Enter" { "\r" } else { "" };
                let event = json!({ "type": kind, "key": key, "text": text, "windowsVirtualKeyCode": code });
                self.call("Input.dispatchKeyEvent", event)?;
            }
        }
        Ok(())
    }

    /// Clicks the middle of the element that `selector` finds.
    pub fn click(&mut self, selector: &str) -> Result<()> {
        let middle = self.evaluate(&format!(
            "{{ const e = document.querySelector({}); e.scrollIntoView({{ block: 'nearest' }});
               const r = e.getBoundingClientRect(); [r.x + r.width / 2, r.y + r.height / 2] }}",
            json!(selector)
        ))?;
        for kind in ["mousePressed", "mouseReleased"] {
            let event =
                json!({ "type": kind, "x": middle[0], "y": middle[1], "button": "left", "clickCount": 1 });
            self.call("Input.dispatchMouseEvent", event)?;
        }
        Ok(())
    }
}

impl Drop for Browser {
    fn drop(&mut self) {
        self.tab = None;
        if self.call("Browser.close", json!({})).is_err() {
            let _ = self.process.kill();
        }
        let _ = self.process.wait();
    }
}
