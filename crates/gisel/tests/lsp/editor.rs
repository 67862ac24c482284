//! An editor's side of the protocol, on the standard input and output of `gisel lsp`.

use std::io::{BufRead, BufReader, Read, Write};
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{Receiver, channel};
use std::time::Duration;

use serde_json::{Value, json};
use tempfile::TempDir;

/// Only a server that hangs takes this long.
const PATIENCE: Duration = Duration::from_secs(300);

pub struct Editor {
    pub server: Child,
    messages: Receiver<Value>,
    folder: TempDir,
    /// The last version of a file, or number of a request.
    count: i64,
    /// The latest diagnostics, by URI.
    published: serde_json::Map<String, Value>,
}

impl Editor {
    pub fn start(options: &[&str]) -> Editor {
        let folder = tempfile::Builder::new().prefix("rules é ").tempdir().unwrap();
        let mut command = Command::new(env!("CARGO_BIN_EXE_gisel"));
        command.arg("lsp").args(options).env("TMPDIR", folder.path());
        let mut server = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let (mut output, (sender, messages)) = (BufReader::new(server.stdout.take().unwrap()), channel());
        std::thread::spawn(move || {
            std::iter::from_fn(|| read(&mut output)).try_for_each(|it| sender.send(it))
        });
        let mut editor = Editor { server, messages, folder, count: 0, published: Default::default() };
        let greeting = editor
            .request("initialize", json!({ "capabilities": { "window": { "workDoneProgress": true } } }));
        assert_eq!(greeting["result"]["serverInfo"]["name"], "gisel");
        editor.notify("initialized", json!({}));
        editor
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn uri(&self, name: &str) -> String {
        match name.starts_with("file:") {
            true => name.to_owned(),
            false => {
                format!("file://{}", self.path(name).display()).replace(' ', "%20").replace('é', "%C3%A9")
            }
        }
    }

    /// Opens or changes a file, and gives the errors that it has at once.
    pub fn write(&mut self, name: &str, text: &str) -> Vec<Value> {
        self.count += 1;
        let (uri, version) = (self.uri(name), self.count);
        if self.published.contains_key(&uri) {
            let change = json!({ "textDocument": { "uri": uri, "version": version }, "contentChanges": [{ "text": text }] });
            self.notify("textDocument/didChange", change);
        } else {
            let item = json!({ "uri": uri, "languageId": "giselrules", "version": version, "text": text });
            self.notify("textDocument/didOpen", json!({ "textDocument": item }));
        }
        self.until(|message| message["params"]["version"] == version);
        self.diagnostics(name)
    }

    pub fn diagnostics(&self, name: &str) -> Vec<Value> {
        self.published[&self.uri(name)].as_array().unwrap().clone()
    }

    /// Waits for the next stage of the check.
    pub fn next_diagnostics(&mut self, name: &str) -> Vec<Value> {
        self.until(|message| message["method"] == "textDocument/publishDiagnostics");
        self.diagnostics(name)
    }

    /// Waits for the next change of the progress line, and gives its kind and its message.
    pub fn next_progress(&mut self) -> String {
        let value = &self.until(|message| message["method"] == "$/progress")["params"]["value"];
        ["kind", "message"].map(|key| value[key].as_str().unwrap_or_default()).join(" ")
    }

    /// Waits for lint and verify, and gives their summary.
    pub fn verdict(&mut self, name: &str) -> String {
        let start = format!("{}: ", self.path(name).display());
        let summary =
            |message: &Value| Some(message["params"]["message"].as_str()?.strip_prefix(&start)?.to_owned());
        summary(&self.until(|message| summary(message).is_some())).unwrap()
    }

    /// Writes `marked` without its `^`, and asks about that place.
    pub fn ask(&mut self, method: &str, name: &str, marked: &str) -> Value {
        self.write(name, &marked.replace('^', ""));
        let before = marked.split('^').next().unwrap();
        self.ask_at(
            method,
            name,
            before.matches('\n').count(),
            before.rsplit('\n').next().unwrap().encode_utf16().count(),
        )
    }

    pub fn ask_at(&mut self, method: &str, name: &str, line: usize, character: usize) -> Value {
        let place = json!({ "textDocument": { "uri": self.uri(name) }, "position": { "line": line, "character": character } });
        let mut response = self.request(&format!("textDocument/{method}"), place);
        assert_eq!(response["error"], Value::Null);
        response["result"].take()
    }

    pub fn request(&mut self, method: &str, params: Value) -> Value {
        self.count += 1;
        let id = self.count;
        self.send(json!({ "jsonrpc": "2.0", "id": id, "method": method, "params": params }));
        self.until(|message| message["id"] == id && message["method"].is_null())
    }

    pub fn notify(&mut self, method: &str, params: Value) {
        self.send(json!({ "jsonrpc": "2.0", "method": method, "params": params }));
    }

    fn send(&mut self, message: Value) {
        let text = message.to_string();
        let framed = format!("Content-Length: {}\r\n\r\n{text}", text.len());
        self.server.stdin.as_mut().unwrap().write_all(framed.as_bytes()).unwrap();
    }

    fn until(&mut self, is_meant: impl Fn(&Value) -> bool) -> Value {
        loop {
            let message = self.messages.recv_timeout(PATIENCE).expect("the server answers");
            if message["method"] == "textDocument/publishDiagnostics" {
                let uri = message["params"]["uri"].as_str().unwrap().to_owned();
                self.published.insert(uri, message["params"]["diagnostics"].clone());
            }
            if is_meant(&message) {
                return message;
            }
        }
    }
}

impl Drop for Editor {
    fn drop(&mut self) {
        _ = self.server.kill();
        _ = self.server.wait();
    }
}

fn read(output: &mut BufReader<impl Read>) -> Option<Value> {
    let headers = Vec::from_iter(output.lines().map_while(Result::ok).take_while(|line| !line.is_empty()));
    let mut body =
        vec![0; headers.iter().find_map(|line| line.strip_prefix("Content-Length: ")?.parse().ok())?];
    output.read_exact(&mut body).ok()?;
    serde_json::from_slice(&body).ok()
}
