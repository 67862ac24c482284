//! The main loop.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crossbeam_channel::{Receiver, Sender, select};
use lsp_server::{Connection, ErrorCode, Message, Notification, Request, Response};
use lsp_types::{
    DidChangeTextDocumentParams, DidCloseTextDocumentParams, DidOpenTextDocumentParams, LogMessageParams,
    LspNotificationMethod, LspRequestMethod, MessageType, PublishDiagnosticsParams,
    TextDocumentContentChangeEvent, TextDocumentPositionParams, Uri,
};
use rayon::ThreadPool;
use serde_json::{Value, from_value, json};

use crate::checker::{self, Outcome, Subject};
use crate::document::Document;
use crate::places::{self, BuiltInFiles};
use crate::setup::Buffers;
use crate::{Choose, requests};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

pub struct Server<'a> {
    connection: Connection,
    choose: Choose<'a>,
    documents: BTreeMap<PathBuf, Document>,
    built_in: BuiltInFiles,
    subjects: Sender<Subject>,
    outcomes: Receiver<Outcome>,
    /// Whether the editor shows progress, and the token of what it is showing.
    shows_progress: bool,
    progress: Option<i32>,
    tokens: i32,
}

impl<'a> Server<'a> {
    /// Shakes hands with the editor.
    pub fn start(connection: Connection, choose: Choose<'a>, threads: ThreadPool) -> Result<Server<'a>> {
        let (id, editor) = connection.initialize_start()?;
        let info = json!({ "name": "gisel", "version": env!("CARGO_PKG_VERSION") });
        connection
            .initialize_finish(id, json!({ "capabilities": requests::capabilities(), "serverInfo": info }))?;
        let (subjects, outcomes) = checker::start(threads);
        Ok(Server {
            connection,
            choose,
            documents: BTreeMap::new(),
            built_in: BuiltInFiles::new()?,
            subjects,
            outcomes,
            shows_progress: editor["capabilities"]["window"]["workDoneProgress"] == true,
            progress: None,
            tokens: 0,
        })
    }

    /// Serves until the editor leaves. Tells whether it has asked for a shutdown first.
    pub fn run(mut self) -> Result<bool> {
        loop {
            // Of edits that come faster than they load, only the last is loaded.
            if self.connection.receiver.is_empty() {
                self.load_stale()?;
            }
            select! {
                recv(self.outcomes) -> outcome => self.take(outcome?)?,
                recv(self.connection.receiver) -> message => match message {
                    Ok(Message::Request(request)) if self.connection.handle_shutdown(&request)? => return Ok(true),
                    Ok(Message::Request(request)) => self.answer(request)?,
                    Ok(Message::Notification(note)) if note.method == "exit" => return Ok(false),
                    Ok(Message::Notification(note)) => {
                        if let Err(cause) = self.note(note) {
                            self.log(MessageType::Error, format!("a notification is malformed: {cause}"))?;
                        }
                    }
                    Ok(Message::Response(_)) => {}
                    Err(_) => return Ok(false),
                },
            }
        }
    }

    fn note(&mut self, Notification { method, params }: Notification) -> Result<()> {
        match LspNotificationMethod::from(&*method) {
            LspNotificationMethod::TextDocumentDidOpen => {
                let item = from_value::<DidOpenTextDocumentParams>(params)?.text_document;
                self.documents
                    .insert(places::path(&item.uri), Document::new(item.uri.clone(), &self.built_in));
                self.edit(&item.uri, item.version, |_| item.text)?;
            }
            LspNotificationMethod::TextDocumentDidChange => {
                let DidChangeTextDocumentParams { text_document: file, content_changes } =
                    from_value(params)?;
                for change in content_changes {
                    self.edit(&file.text_document_identifier.uri, file.version, |text| {
                        changed(text, change)
                    })?;
                }
            }
            LspNotificationMethod::TextDocumentDidClose => {
                let uri = from_value::<DidCloseTextDocumentParams>(params)?.text_document.uri;
                self.documents.remove(&places::path(&uri));
                self.invalidate(&places::path(&uri));
                self.notify("textDocument/publishDiagnostics", json!({ "uri": uri, "diagnostics": [] }))?;
            }
            _ => {}
        }
        Ok(())
    }

    fn edit(&mut self, uri: &Uri, version: i32, change: impl FnOnce(&str) -> String) -> Result<()> {
        let path = places::path(uri);
        let document = self.documents.get_mut(&path).ok_or_else(|| format!("{uri} is not open"))?;
        // Lines and columns stay as they are.
        let text = change(&document.text).replace("\r\n", "\n").replace('\r', "\n");
        (document.text, document.version) = (text.into(), version);
        self.invalidate(&path);
        Ok(())
    }

    /// Cancels the check of `path`, and of each file that reads it.
    fn invalidate(&mut self, path: &Path) {
        for (_, document) in self.documents.iter_mut().filter(|(own, it)| *own == path || it.reads(path)) {
            (document.is_stale, document.checking) = (true, None);
        }
    }

    fn load_stale(&mut self) -> Result<()> {
        if !self.documents.values().any(|document| document.is_stale) && self.is_busy() {
            return Ok(());
        }
        let buffers =
            Buffers(self.documents.iter().map(|(path, it)| (path.clone(), it.text.clone())).collect());
        for document in self.documents.values_mut().filter(|document| document.is_stale) {
            document.load(self.choose, &buffers);
            publish(&self.connection, document, &self.built_in)?;
            document.checking.iter().try_for_each(|it| self.subjects.send(Arc::downgrade(it)))?;
        }
        self.show_progress("")
    }

    /// Publishes what a stage has found, unless the file has changed since.
    fn take(&mut self, Outcome { subject, check, review, is_last }: Outcome) -> Result<()> {
        let is_meant =
            |it: &&mut Document| it.checking.as_ref().is_some_and(|it| Arc::downgrade(it).ptr_eq(&subject));
        let Some(document) = self.documents.values_mut().find(is_meant) else { return Ok(()) };
        document.reviews.insert(check, review);
        publish(&self.connection, document, &self.built_in)?;
        let (summary, name) = (document.summary(), places::path(&document.uri));
        if !is_last {
            return self.show_progress(&summary);
        }
        document.checking = None;
        self.log(MessageType::Info, format!("{}: {summary}", name.display()))?;
        self.show_progress(&summary)
    }

    /// Shows `summary` in a progress report, which lasts for as long as any file is being checked.
    fn show_progress(&mut self, summary: &str) -> Result<()> {
        let is_busy = self.shows_progress && self.is_busy();
        let (token, value) = match (self.progress, is_busy) {
            (None, true) => {
                self.tokens += 1;
                let create = json!({ "token": self.tokens });
                let request =
                    Request::new(self.tokens.into(), "window/workDoneProgress/create".to_owned(), create);
                self.connection.sender.send(request.into())?;
                (self.tokens, json!({ "kind": "begin", "title": "Checking the rules" }))
            }
            (Some(token), true) => (token, json!({ "kind": "report", "message": summary })),
            (Some(token), false) => (token, json!({ "kind": "end", "message": summary })),
            (None, false) => return Ok(()),
        };
        self.progress = is_busy.then_some(token);
        self.notify("$/progress", json!({ "token": token, "value": value }))
    }

    fn is_busy(&self) -> bool {
        self.documents.values().any(|document| document.checking.is_some())
    }

    fn answer(&mut self, Request { id, method, params }: Request) -> Result<()> {
        self.load_stale()?;
        let response = match self.result(&method, params) {
            Ok(result) => Response::new_ok(id, result),
            Err((code, message)) => Response::new_err(id, code as i32, message),
        };
        Ok(self.connection.sender.send(response.into())?)
    }

    fn result(&self, method: &str, params: Value) -> std::result::Result<Value, (ErrorCode, String)> {
        let answer: &dyn Fn(&Document, usize) -> Value = match LspRequestMethod::from(method) {
            LspRequestMethod::TextDocumentCompletion => &|it, at| json!(requests::completion(it, at)),
            LspRequestMethod::TextDocumentSignatureHelp => &|it, at| json!(requests::signature_help(it, at)),
            LspRequestMethod::TextDocumentHover => &|it, at| json!(requests::hover(it, at)),
            LspRequestMethod::TextDocumentDefinition => {
                &|it, at| json!(requests::definition(it, at, &self.built_in))
            }
            _ => return Err((ErrorCode::MethodNotFound, format!("gisel does not answer {method}"))),
        };
        let TextDocumentPositionParams { text_document, position } =
            from_value(params).map_err(|cause| (ErrorCode::InvalidParams, cause.to_string()))?;
        let document = self.documents.get(&places::path(&text_document.uri));
        let document = document
            .ok_or_else(|| (ErrorCode::InvalidParams, format!("{} is not open", text_document.uri)))?;
        Ok(answer(document, places::offset(&document.text, position)))
    }

    fn log(&self, kind: MessageType, message: String) -> Result<()> {
        self.notify("window/logMessage", json!(LogMessageParams { kind, message }))
    }

    fn notify(&self, method: &str, params: Value) -> Result<()> {
        Ok(self.connection.sender.send(Notification::new(method.to_owned(), params).into())?)
    }
}

fn publish(connection: &Connection, document: &Document, built_in: &BuiltInFiles) -> Result<()> {
    let (uri, version) = (document.uri.clone(), Some(document.version));
    let params = PublishDiagnosticsParams { uri, version, diagnostics: document.diagnostics(built_in) };
    Ok(connection
        .sender
        .send(Notification::new("textDocument/publishDiagnostics".to_owned(), params).into())?)
}

fn changed(text: &str, change: TextDocumentContentChangeEvent) -> String {
    match change {
        TextDocumentContentChangeEvent::TextDocumentContentChangeWholeDocument(whole) => whole.text,
        TextDocumentContentChangeEvent::TextDocumentContentChangePartial(part) => {
            let [start, end] = [part.range.start, part.range.end].map(|it| places::offset(text, it));
            [&text[..start], &part.text, &text[end.max(start)..]].concat()
        }
    }
}
