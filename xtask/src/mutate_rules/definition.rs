//! The templates of the built-in rule files as text, and the functions that stand beside them.

use std::ops::Range;

use regex::Regex;
use walkdir::WalkDir;

use crate::{Result, workspace};

const FOLDERS: [&str; 2] = ["targets/generic/rules", "targets/amdgpu/rules"];

/// All clauses of one template in one file, or one `let` with parameters. As an overlay it replaces the original.
pub struct Definition {
    /// From the root of the repository.
    pub path: String,
    pub name: String,
    pub is_template: bool,
    pub text: String,
    pub clauses: Vec<Clause>,
}

pub struct Clause {
    /// Where it stands in the definition's text.
    pub range: Range<usize>,
    /// The line of the file on which it starts.
    pub line: usize,
}

/// Those of the prelude, of AMDGPU and of `lean`.
pub fn all() -> Result<Vec<Definition>> {
    let mut definitions = Vec::new();
    for entry in FOLDERS.iter().flat_map(|it| WalkDir::new(workspace::root().join(it)).sort_by_file_name()) {
        let entry = entry?;
        let path = entry.path().strip_prefix(workspace::root())?.display().to_string();
        if entry.file_type().is_file() && !path.contains("sound") {
            let own = of_file(&path, &std::fs::read_to_string(entry.path())?)?;
            if own.iter().any(|it| it.is_template) {
                definitions.extend(own);
            }
        }
    }
    Ok(definitions)
}

fn of_file(path: &str, text: &str) -> Result<Vec<Definition>> {
    // A declaration goes on over the lines that are indented or start with a closing bracket.
    let declaration = Regex::new(r"(?m)^(expand|let) (\w+)\(.*\n(?:[ )}].*\n)*")?;
    let (comment, mut definitions) = (Regex::new("#.*")?, Vec::<Definition>::new());
    for found in declaration.captures_iter(text) {
        let (whole, [keyword, name]) = found.extract();
        let line = text[..found.get(0).map_or(0, |it| it.start())].lines().count() + 1;
        let place = definitions.iter().position(|it| it.name == name).unwrap_or_else(|| {
            let (path, name, is_template) = (path.to_owned(), name.to_owned(), keyword == "expand");
            definitions.push(Definition {
                path,
                name,
                is_template,
                text: String::new(),
                clauses: Vec::new(),
            });
            definitions.len() - 1
        });
        let definition = &mut definitions[place];
        let start = definition.text.len();
        definition.text += &comment.replace_all(whole, "");
        definition.clauses.push(Clause { range: start..definition.text.len(), line });
    }
    Ok(definitions)
}
