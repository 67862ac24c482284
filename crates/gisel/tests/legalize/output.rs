use std::fs;
use std::io::{self, Write};

use crate::{function, legalize};

#[test]
fn the_input_can_be_the_output_and_survives_a_failure() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("f.mir");
    let in_place = format!("{0} -o {0}", path.display());
    for (opcode, status) in [("G_FTAN", 1), ("G_NOTHING", 2), ("G_FNEG", 0)] {
        let mir = function("f", opcode, 1);
        fs::write(&path, &mir).unwrap();
        assert_eq!(legalize(&in_place, "").0, status);
        assert_eq!(fs::read_to_string(&path).unwrap(), if status == 0 { legalize("", &mir).1 } else { mir });
        assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);
    }
}

#[cfg(unix)]
#[test]
fn links_and_permissions_are_kept() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let folder = tempfile::tempdir().unwrap();
    let (file, link) = (folder.path().join("file"), folder.path().join("link"));
    fs::write(&file, "old").unwrap();
    fs::set_permissions(&file, PermissionsExt::from_mode(0o640)).unwrap();
    symlink(&file, &link).unwrap();
    assert_eq!(legalize(&format!("-o {}", link.display()), "name: f").0, 0);
    assert!(link.is_symlink() && fs::read_to_string(&file).unwrap().starts_with("---"));
    assert_eq!(fs::metadata(&file).unwrap().permissions().mode() & 0o777, 0o640);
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

#[test]
fn files_that_are_too_large_or_not_text_are_refused() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let refusal = || legalize(&file.path().display().to_string(), "").2;
    fs::write(&file, b"name: f\n# caf\xe9").unwrap();
    assert!(refusal().contains("this is not UTF-8 text") && refusal().contains(":2:6"), "{}", refusal());
    file.as_file().set_len(gisel::Module::MAX_BYTES as u64 + 1).unwrap();
    assert!(refusal().contains("larger than the limit of 256 MiB"));
}
