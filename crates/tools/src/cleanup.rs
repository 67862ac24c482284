//! Leaves no temporary file and no child process behind after Ctrl-C or SIGTERM.

use std::io;
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};

static IS_WANTED: AtomicBool = AtomicBool::new(false);
static PENDING: Mutex<Vec<Leftover>> = Mutex::new(Vec::new());

/// What a signal would otherwise leave behind.
#[derive(Clone, PartialEq, Eq)]
pub enum Leftover {
    /// A temporary file or folder.
    Path(PathBuf),
    /// A child process, with the group that it leads.
    Process(u32),
}

/// While this lives, a signal removes its leftover.
pub struct Guard(Leftover);

/// Has this process clean up when it is interrupted. That is for a program to ask, and never for a library.
pub fn on_signals() {
    IS_WANTED.store(true, Ordering::Relaxed);
}

/// Makes something and notes its leftover, with no moment between the two at which a signal would miss it.
pub fn guarded<T>(
    make: impl FnOnce() -> io::Result<T>,
    leftover: impl FnOnce(&T) -> Leftover,
) -> io::Result<(T, Guard)> {
    let mut pending = pending();
    #[cfg(unix)]
    listen()?;
    let made = make()?;
    let leftover = leftover(&made);
    pending.push(leftover.clone());
    Ok((made, Guard(leftover)))
}

pub(crate) fn is_wanted() -> bool {
    IS_WANTED.load(Ordering::Relaxed)
}

fn pending() -> MutexGuard<'static, Vec<Leftover>> {
    PENDING.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Starts the thread that cleans up, the first time that there is something to guard.
#[cfg(unix)]
fn listen() -> io::Result<()> {
    use signal_hook::consts::{SIGINT, SIGTERM};
    static LISTENS: AtomicBool = AtomicBool::new(false);
    if !is_wanted() || LISTENS.swap(true, Ordering::Relaxed) {
        return Ok(());
    }
    let mut signals = signal_hook::iterator::Signals::new([SIGINT, SIGTERM])?;
    let clean_up = move || {
        let signal = signals.forever().next().unwrap_or(SIGTERM);
        // The lock is held to the end. So no other thread starts anything, or reports on a child that was killed.
        let pending = pending();
        for leftover in pending.iter().rev() {
            match leftover {
                Leftover::Path(path) => {
                    _ = std::fs::remove_file(path).or_else(|_| std::fs::remove_dir_all(path))
                }
                Leftover::Process(id) => self::signal(*id, rustix::process::Signal::KILL),
            }
        }
        _ = signal_hook::low_level::emulate_default_handler(signal);
    };
    std::thread::Builder::new().spawn(clean_up).map(drop)
}

/// Sends `signal` to the group that the child `id` leads, or else to the child alone.
#[cfg(unix)]
pub(crate) fn signal(id: u32, signal: rustix::process::Signal) {
    use rustix::process::{Pid, kill_process, kill_process_group};
    if let Some(id) = Pid::from_raw(id as i32) {
        _ = if is_wanted() { kill_process_group(id, signal) } else { kill_process(id, signal) };
    }
}

impl Drop for Guard {
    fn drop(&mut self) {
        pending().retain(|it| *it != self.0);
    }
}
