//! What is written, and where. `cases/files` has more.

use std::fs;
use std::io::{self, Write};

use crate::function;

/// The commands come from the command line's own definition, so a new one cannot be forgotten.
#[test]
fn no_command_lets_its_output_replace_what_it_reads() {
    let folder = tempfile::tempdir().unwrap();
    let files = [("f.mir", function("f", "G_ADD", 2)), ("my.rules", "rules G_ADD { legal() }".to_owned())];
    let [input, rules] = files.each_ref().map(|(name, _)| folder.path().join(name).display().to_string());
    let definition = gisel_cli::CommandLine::new(&[], None).definition();
    let mut tried = Vec::new();
    for mut command in definition.get_subcommands().cloned() {
        command.build();
        if command.get_arguments().all(|arg| arg.get_short() != Some('o')) {
            continue;
        }
        let takes_files = command.get_positionals().any(|arg| arg.get_id() == "paths");
        let inputs = &[&*input][..usize::from(takes_files)];
        for output in [inputs, &[&*rules]].concat() {
            files.iter().for_each(|(name, text)| fs::write(folder.path().join(name), text).unwrap());
            let args = [&[command.get_name(), "--rules", &rules, "-o", output], inputs].concat();
            let mut errors = Vec::new();
            assert_eq!(gisel::cli::run(&args, b"", &mut Vec::new(), &mut errors), 2, "{args:?}");
            assert!(String::from_utf8(errors).unwrap().contains("would replace"), "{args:?}");
            assert!(
                files
                    .iter()
                    .all(|(name, text)| fs::read(folder.path().join(name)).unwrap() == text.as_bytes())
            );
        }
        tried.push(command.get_name().to_owned());
    }
    assert!(tried.len() >= 6, "{tried:?}");
}

#[test]
fn a_closed_pipe_ends_quietly_and_a_full_disk_does_not() {
    struct Failing(io::ErrorKind);
    impl Write for Failing {
        fn write(&mut self, _: &[u8]) -> io::Result<usize> {
            Err(self.0.into())
        }
        fn flush(&mut self) -> io::Result<()> {
            Ok(())
        }
    }
    for (kind, expected) in [(io::ErrorKind::BrokenPipe, (0, true)), (io::ErrorKind::StorageFull, (2, false))]
    {
        let mut stderr = Vec::new();
        let status = gisel::cli::run(["legalize"], b"name: f", &mut Failing(kind), &mut stderr);
        assert_eq!((status, stderr.is_empty()), expected);
    }
}
