//! FileCheck and the RUN-line runner, through their public API.

mod directives;
mod run_lines;
