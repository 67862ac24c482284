//! The answers to an editor's questions about a place in a file.

use gisel_workbench::{Paragraph, Signature, Term, TermKind};
use lsp_types::{
    CompletionItem, CompletionItemKind, CompletionOptions, Hover, Location, MarkupContent, MarkupKind,
    ParameterInformation, ParameterInformationLabel, ServerCapabilities, SignatureHelp, SignatureHelpOptions,
    SignatureInformation, TextDocumentSyncKind, TextDocumentSyncOptions, TextEdit,
};

use crate::document::Document;
use crate::places::{self, BuiltInFiles};

pub fn capabilities() -> ServerCapabilities {
    let characters = |all: &str| Some(all.chars().map(String::from).collect());
    let sync = TextDocumentSyncOptions {
        open_close: Some(true),
        change: Some(TextDocumentSyncKind::Full),
        ..TextDocumentSyncOptions::default()
    };
    ServerCapabilities {
        text_document_sync: Some(sync.into()),
        completion_provider: Some(CompletionOptions {
            trigger_characters: characters("%@"),
            ..Default::default()
        }),
        signature_help_provider: Some(SignatureHelpOptions {
            trigger_characters: characters("(,"),
            ..Default::default()
        }),
        hover_provider: Some(true.into()),
        definition_provider: Some(true.into()),
        ..ServerCapabilities::default()
    }
}

pub fn completion(document: &Document, offset: usize) -> Vec<CompletionItem> {
    let (word, terms) = document.assistant().complete(offset);
    let range = places::range(&document.text, word.start..offset);
    let item = |term: Term| CompletionItem {
        kind: Some(match term.kind {
            TermKind::Keyword => CompletionItemKind::Keyword,
            TermKind::Rule => CompletionItemKind::Method,
            TermKind::Function => CompletionItemKind::Function,
            TermKind::Opcode => CompletionItemKind::EnumMember,
            TermKind::Type => CompletionItemKind::Struct,
            TermKind::Local => CompletionItemKind::Variable,
            _ => CompletionItemKind::Constant,
        }),
        documentation: markdown(&term.description()).map(Into::into),
        text_edit: Some(TextEdit { range, new_text: term.name.clone() }.into()),
        detail: Some(term.spelling),
        label: term.name,
        ..CompletionItem::default()
    };
    terms.into_iter().map(item).collect()
}

pub fn signature_help(document: &Document, offset: usize) -> Option<SignatureHelp> {
    let Signature { term, parameters, active } = document.assistant().signature(offset)?;
    // Names are ASCII, so bytes count as UTF-16 units do.
    let parameter = |range: std::ops::Range<usize>| ParameterInformation {
        label: ParameterInformationLabel::Tuple((range.start as u32, range.end as u32)),
        documentation: None,
    };
    let signature = SignatureInformation {
        documentation: (!term.prose.is_empty()).then(|| marked_up(term.prose).into()),
        label: term.spelling,
        parameters: Some(parameters.into_iter().map(parameter).collect()),
        active_parameter: None,
    };
    Some(SignatureHelp {
        signatures: vec![signature],
        active_signature: Some(0),
        active_parameter: Some((active as u32).into()),
    })
}

pub fn hover(document: &Document, offset: usize) -> Option<Hover> {
    let (word, paragraphs) = document.assistant().describe(offset);
    Some(Hover { contents: markdown(&paragraphs)?.into(), range: Some(places::range(&document.text, word)) })
}

pub fn definition(document: &Document, offset: usize, built_in: &BuiltInFiles) -> Vec<Location> {
    document
        .assistant()
        .definitions_at(offset)
        .iter()
        .filter_map(|it| document.locate(it, built_in))
        .collect()
}

fn markdown(paragraphs: &[Paragraph]) -> Option<MarkupContent> {
    // No line of a rule file starts with a backquote, so none can close the fence.
    let paragraph = |paragraph: &Paragraph| match paragraph {
        Paragraph::Code(code) => format!("```giselrules\n{code}\n```"),
        Paragraph::Prose(prose) => prose.clone(),
    };
    (!paragraphs.is_empty()).then(|| marked_up(Vec::from_iter(paragraphs.iter().map(paragraph)).join("\n\n")))
}

fn marked_up(value: String) -> MarkupContent {
    MarkupContent { kind: MarkupKind::Markdown, value }
}
