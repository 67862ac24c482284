//! The language server for rule files. It speaks the protocol; the workbench knows the answers.
//!
//! The main thread loads each edit and answers requests, which takes milliseconds. lint and verify run on the threads
//! of the `checker`, and the next edit cancels them.

mod checker;
mod document;
mod places;
mod requests;
mod server;
mod setup;

use std::fmt::Display;
use std::path::Path;

use gisel_mir::Diagnostic;
use gisel_simulator::Simulator;
use lsp_server::Connection;
use rayon::ThreadPool;

use crate::server::Server;

/// Gives the simulators for a file, one for each processor. It gets the file's own options, as they would stand on a
/// command line, and the folder that paths among those start from.
pub type Choose<'a> = &'a dyn Fn(&[String], &Path) -> Result<Vec<Simulator>, Diagnostic>;

/// Serves one editor on standard input and output, and checks rules on `threads`. Tells whether the editor took its
/// leave as the protocol asks.
pub fn serve(choose: Choose, threads: ThreadPool) -> Result<bool, Diagnostic> {
    let (connection, streams) = Connection::stdio();
    let failed = |cause: &dyn Display| Diagnostic::new(format!("cannot talk to the editor: {cause}"));
    let served = Server::start(connection, choose, threads).and_then(Server::run);
    // After a breach of the protocol, the reader may wait for ever.
    let is_shut_down = served.map_err(|cause| failed(&cause))?;
    streams.join().map_err(|cause| failed(&cause))?;
    Ok(is_shut_down)
}
