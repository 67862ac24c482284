//! The commands. Each has a file or a folder.

mod asm;
mod audit;
mod check;
mod diff;
mod explain;
mod export;
mod legalize;
mod lint;
mod lsp;
mod query;
mod reduce;
mod report;
mod rules;
mod run;
mod suggest;
mod verify;

use clap_complete::Generator;

use crate::context::Context;
use crate::files::Layout;
use crate::io::{Io, Result, Status};

#[derive(clap::Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Legalize a file of MIR or LLVM IR, as `llc -run-pass=legalizer` does
    Legalize(legalize::Args),
    /// Legalize, and let llc finish: the assembly, or what it costs
    Asm(asm::Args),
    /// Run the RUN lines and FileCheck directives of tests
    Check(check::Args),
    /// Write an HTML page that shows what becomes of each opcode at each type
    Report(report::Args),
    /// Show each step of legalization, with the rule that caused it
    Explain(explain::Args),
    /// Show what becomes of one instruction on several processors
    Query(query::Args),
    /// Print the flattened rules of a processor
    Rules(rules::Args),
    /// Find the faults of a rule set
    Lint(lint::Args),
    /// Compare two processors, or one without and with an overlay
    Diff(diff::Args),
    /// Execute a function on given registers and memory
    Run(run::Args),
    /// Check that legalization keeps the meaning of each function
    Verify(verify::Args),
    /// Check each GlobalISel pass of a real llc, on any target
    Audit(audit::Args),
    /// Write overlays as C++ for LLVM, or as a plugin for llc
    Export(export::Args),
    /// Shrink a function while it keeps failing, looping or being refuted
    Reduce(reduce::Args),
    /// Search for cheaper rules, and verify them
    Suggest(suggest::Args),
    /// Serve an editor: errors, findings and verdicts while you type rules
    Lsp(lsp::Args),
    /// Print a completion script for a shell
    Completions {
        /// The shell to write the script for
        shell: clap_complete::Shell,
    },
}

impl Command {
    pub fn layout(&self) -> Layout {
        match self {
            Command::Legalize(_) => Layout::ResultForEach { extension: "mir", can_join: false },
            Command::Asm(_) => Layout::ResultForEach { extension: "s", can_join: true },
            Command::Check(_) => Layout::Tests,
            Command::Audit(_) => Layout::Folder,
            _ => Layout::OneResult,
        }
    }

    pub fn run(&self, cx: &Context, io: &mut Io) -> Result<Status> {
        match self {
            Command::Legalize(args) => legalize::run(args, cx, io),
            Command::Asm(args) => asm::run(args, cx, io),
            Command::Check(args) => check::run(args, cx, io),
            Command::Report(args) => report::run(args, cx, io),
            Command::Explain(args) => explain::run(args, cx, io),
            Command::Query(args) => query::run(args, cx, io),
            Command::Rules(args) => rules::run(args, cx, io),
            Command::Lint(args) => lint::run(args, cx, io),
            Command::Diff(args) => diff::run(args, cx, io),
            Command::Export(args) => export::run(args, cx, io),
            Command::Reduce(args) => reduce::run(args, cx, io),
            Command::Suggest(args) => suggest::run(args, cx, io),
            Command::Run(args) => run::run(args, cx, io),
            Command::Audit(args) => audit::run(args, cx, io),
            Command::Verify(args) => verify::run(args, cx, io),
            Command::Lsp(args) => lsp::run(args, cx, io),
            Command::Completions { shell } => {
                let mut whole = (cx.definition)(cx.targets).bin_name("gisel");
                whole.build();
                Ok(shell.try_generate(&whole, io.stdout).map(|()| Status::Fine)?)
            }
        }
    }
}
