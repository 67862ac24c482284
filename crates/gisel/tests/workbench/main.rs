//! The workbench's commands, the examples, and the commands that the documentation shows.

mod commands;
mod documentation;
mod editors;
mod examples;
mod export;
mod lint;
#[cfg(unix)]
mod machine_code;
mod own_rules;
mod suggest;
mod sweeps;
mod targets;

use serde_json::Value;

/// What a command gave: its exit status, its output and its errors.
struct Ran(u8, String, String);

/// Runs `command` on `stdin`. In it, `RULES` stands for a file that holds `rules`.
fn gisel(command: &str, rules: &str, stdin: &str) -> Ran {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("my.rules");
    std::fs::write(&path, rules).unwrap();
    let words = shlex::split(command).unwrap();
    let args = words.iter().map(|word| if word == "RULES" { path.as_os_str() } else { word.as_ref() });
    let (mut output, mut errors) = (Vec::new(), Vec::new());
    let status = gisel::cli::run(args, stdin.as_bytes(), &mut output, &mut errors);
    let text = |bytes| String::from_utf8(bytes).unwrap().replace(path.to_str().unwrap(), "my.rules");
    Ran(status, text(output), text(errors))
}

impl Ran {
    fn json(&self) -> Value {
        serde_json::from_str(&self.1).unwrap_or_else(|_| panic!("no JSON: {}{}", self.1, self.2))
    }
}
