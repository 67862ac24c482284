//! `--watch`.

use std::fs;
use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};
use std::sync::mpsc::channel;
use std::time::Duration;

#[test]
fn saving_an_included_file_runs_the_command_again() {
    let folder = tempfile::tempdir().unwrap();
    let save = |name: &str, text: &str| fs::write(folder.path().join(name), text).unwrap();
    save("top.rules", "include \"part.rules\"\n");
    save("part.rules", "rules G_ADD {\n  inherited\n}\n");
    let mut command = Command::new(env!("CARGO_BIN_EXE_gisel"));
    command.args("query G_ADD s8 --mcpu vi --rules top.rules --watch".split(' ')).current_dir(&folder);
    let mut child = command.stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
    let ((sender, lines), errors) = (channel(), BufReader::new(child.stderr.take().unwrap()));
    std::thread::spawn(move || errors.lines().map_while(Result::ok).try_for_each(|line| sender.send(line)));

    let mut statuses = Vec::new();
    for next in ["rules G_ADD {\n  typo\n", "rules G_ADD {\n  unsupported()\n}\n", ""] {
        let mut received = std::iter::from_fn(|| lines.recv_timeout(Duration::from_secs(120)).ok());
        statuses.extend(received.find(|line| line.starts_with("exit status")));
        save("part.rules", next);
    }
    child.kill().unwrap();
    child.wait().unwrap();
    assert_eq!(
        statuses,
        [0, 2, 1].map(|status| format!("exit status {status}; watching 2 files, until Ctrl-C"))
    );
}
