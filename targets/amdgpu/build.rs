//! Lists the rule files, so that the library embeds each of them.

use std::fmt::Write;
use std::path::Path;
use std::{env, fs, io};

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=rules");
    let mut names = Vec::new();
    collect("", &mut names)?;
    names.sort();
    let mut list = String::from("&[");
    for name in names {
        let path = format!("concat!(env!(\"CARGO_MANIFEST_DIR\"), \"/rules/{name}\")");
        write!(list, "({name:?}, include_str!({path})),").map_err(io::Error::other)?;
    }
    let out = env::var_os("OUT_DIR").ok_or(io::ErrorKind::NotFound)?;
    fs::write(Path::new(&out).join("rule_files.rs"), list + "]")
}

fn collect(folder: &str, names: &mut Vec<String>) -> io::Result<()> {
    for entry in fs::read_dir(Path::new("rules").join(folder))? {
        let entry = entry?;
        let name = format!("{folder}{}", entry.file_name().display());
        if entry.file_type()?.is_dir() {
            collect(&format!("{name}/"), names)?;
        } else if name.ends_with(".rules") {
            names.push(name);
        }
    }
    Ok(())
}
