//! From LLVM IR to the MIR that the legalizer gets.

use std::collections::HashMap;

use gisel_mir::{Diagnostic, Module};

use super::definitions::{blank, body_of, unquoted};
use super::process::{Ending, Exit};
use super::{GOES_ON, Llc};

/// A function that GlobalISel gave up on before the legalizer.
#[derive(Clone)]
pub struct Untranslated {
    pub name: String,
    pub cause: String,
    /// Its document, which is marked `failedISel`.
    pub text: String,
}

impl Untranslated {
    pub fn warning(&self, file: &str) -> Diagnostic {
        Diagnostic::new(format!("{file}: `{}` is left out, because {}", self.name, self.cause))
    }
}

/// Whether `bytes` are LLVM bitcode, bare or wrapped.
pub fn is_bitcode(bytes: &[u8]) -> bool {
    bytes.starts_with(b"BC\xc0\xde") || bytes.starts_with(b"\xde\xc0\x17\x0b")
}

impl Llc {
    /// The MIR of the IR or bitcode that the file `name` holds, and the functions that it lacks.
    pub fn translate(&self, name: &str, bytes: &[u8]) -> Result<(Module, Vec<Untranslated>), Diagnostic> {
        let ir = if is_bitcode(bytes) {
            self.disassemble(name, bytes)?
        } else {
            String::from_utf8_lossy(bytes).trim_start_matches('\u{feff}').to_owned()
        };
        let (ending, crashes) = self.surviving(name, &ir)?;
        let (name, mut kept, mut untranslated) = (format!("{name} as MIR"), String::new(), Vec::new());
        for text in ending.stdout.split_inclusive("\n...\n") {
            let has_failed =
                text.lines().any(|line| line.starts_with("failedISel:") && line.ends_with("true"));
            let part = (has_failed || !crashes.is_empty()).then(|| Module::split(&name, text)).transpose()?;
            let failure = part.iter().flat_map(Module::documents).find_map(|document| {
                let remark = || ending.remark(document.name()).unwrap_or("it gives no reason");
                let gave_up = || has_failed.then(|| format!("llc cannot translate it: {}", remark()));
                let cause = crashes.get(document.name()).cloned().or_else(gave_up)?;
                Some(Untranslated {
                    name: document.name().to_owned(),
                    cause,
                    text: document.print_as_failed(),
                })
            });
            match failure {
                Some(function) => untranslated.push(function),
                None => kept += text,
            }
        }
        Ok((Module::split(&name, kept)?, untranslated))
    }

    /// Translates `ir`, with an empty body for each function that llc crashes or hangs on, and with no
    /// signature if that is not enough. Also gives the cause for each of those.
    fn surviving(&self, name: &str, ir: &str) -> Result<(Ending, HashMap<String, String>), Diagnostic> {
        let options = [&GOES_ON[..], &["-stop-before=legalizer"]].concat();
        let (mut text, mut crashes) = (self.prepared(ir).into_owned(), HashMap::new());
        loop {
            let ending = self.run(&self.command(ir), &options, text.as_bytes())?;
            let culprit = ending.last_pass().map(|(_, function)| unquoted(function));
            let Some(culprit) = culprit.filter(|_| ending.exit != Exit::Fine) else {
                return Ok((ending.checked(name, ir)?, crashes));
            };
            let before = text.clone();
            if crashes.contains_key(&culprit) {
                blank(&mut text, &culprit);
            } else if let Some(body) = body_of(&text, &culprit) {
                text.replace_range(body, "  unreachable");
            }
            let is_first = !crashes.contains_key(&culprit);
            if text == before && !is_first {
                return Ok((ending.checked(name, ir)?, crashes));
            }
            crashes.entry(culprit).or_insert_with(|| ending.cause());
        }
    }

    /// llc prints the module of a MIR file as text, also if it stops before its first pass.
    fn disassemble(&self, name: &str, bitcode: &[u8]) -> Result<String, Diagnostic> {
        let triple = self.flags.iter().map(String::as_str).filter(|flag| flag.starts_with("-mtriple"));
        let options: Vec<&str> = triple.chain(["-O0", "-stop-before=pre-isel-intrinsic-lowering"]).collect();
        let ending = self.run(&[self.program.display().to_string()], &options, bitcode)?.checked(name, "")?;
        let module = ending.stdout.lines().skip(1).take_while(|line| *line != "...");
        Ok(module.flat_map(|line| [line.strip_prefix("  ").unwrap_or(line), "\n"]).collect())
    }
}

impl Ending {
    /// This run on `ir`, the text of the file `name`, unless it failed.
    fn checked(self, name: &str, ir: &str) -> Result<Ending, Diagnostic> {
        if let Some(cpu) = self.unknown_processor() {
            return Err(Diagnostic::new(format!(
                "cannot translate {name}: llc does not know the processor {cpu}"
            )));
        }
        if self.exit == Exit::Fine {
            return Ok(self);
        }
        if let Some((at, message)) = self.syntax_error(ir) {
            return Err(Diagnostic::at(name, ir, at..at, format!("llc cannot read this: {message}")));
        }
        let function =
            self.last_pass().map(|(_, name)| format!(" (in function: {name})")).unwrap_or_default();
        let error = Diagnostic::new(format!("cannot translate {name}: {}{function}", self.cause()));
        Err(if self.exit == Exit::Refused { error } else { error.into_unsupported() })
    }

    /// The offset in `ir` that a message of the form `<stdin>:LINE:COLUMN: error: ...` points at.
    fn syntax_error(&self, ir: &str) -> Option<(usize, &str)> {
        let (place, message) =
            self.stderr.split_once("<stdin>:")?.1.lines().next()?.split_once(": error: ")?;
        let (line, column) = place.split_once(':')?;
        let (line, column) = (line.parse::<usize>().ok()?.checked_sub(1)?, column.parse::<usize>().ok()?);
        let start: usize = ir.split_inclusive('\n').take(line).map(str::len).sum();
        Some((ir.floor_char_boundary(start + column.saturating_sub(1)), message))
    }
}
