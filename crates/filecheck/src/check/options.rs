//! FileCheck's command line.

use super::directive::{COMMENT_PREFIXES, is_word_byte};

/// What to check, and how strictly.
#[derive(Clone, Debug, Default)]
pub struct CheckOptions {
    /// The prefixes whose directives count. None means `CHECK`.
    pub check_prefixes: Vec<String>,
    /// Patterns that may not occur between matches.
    pub implicit_check_not: Vec<String>,
    /// Whether an empty output is checked rather than rejected.
    pub allow_empty: bool,
    /// Whether a match must cover a whole line, apart from spaces at its ends.
    pub match_full_lines: bool,
    /// Whether each `-LABEL` forgets the variables whose names do not start with `$`.
    pub enable_var_scope: bool,
}

impl CheckOptions {
    /// Reads FileCheck's arguments. Returns the options, and the arguments that name files.
    pub fn from_args(args: &[String]) -> Result<(CheckOptions, Vec<&str>), String> {
        let (mut options, mut files) = (CheckOptions::default(), Vec::new());
        let mut args = args.iter().map(String::as_str);
        while let Some(arg) = args.next() {
            let Some(flag) = arg.strip_prefix("--").or(arg.strip_prefix('-')) else {
                files.push(arg);
                continue;
            };
            let (name, attached) = flag.split_once('=').map_or((flag, None), |(name, v)| (name, Some(v)));
            let mut value = || attached.or_else(|| args.next()).ok_or(format!("`{arg}` needs a value"));
            match (name, attached) {
                ("check-prefix", _) => options.check_prefixes.push(value()?.into()),
                ("check-prefixes", _) => options.check_prefixes.extend(value()?.split(',').map(String::from)),
                ("implicit-check-not", _) => options.implicit_check_not.push(value()?.into()),
                ("allow-empty", None) => options.allow_empty = true,
                ("match-full-lines", None) => options.match_full_lines = true,
                ("enable-var-scope", None) => options.enable_var_scope = true,
                _ => {
                    return Err(format!(
                        "FileCheck's option `{arg}` is not supported; the options are --check-prefix, \
                         --check-prefixes, --implicit-check-not, --allow-empty, --match-full-lines and \
                         --enable-var-scope"
                    ));
                }
            }
        }
        Ok((options, files))
    }

    /// The prefixes in force.
    pub fn prefixes(&self) -> Vec<&str> {
        match self.check_prefixes.as_slice() {
            [] => vec!["CHECK"],
            prefixes => prefixes.iter().map(String::as_str).collect(),
        }
    }

    pub(super) fn validate(&self) -> Result<(), String> {
        for (index, prefix) in self.check_prefixes.iter().enumerate() {
            if prefix.is_empty() || !prefix.bytes().all(is_word_byte) {
                return Err(format!("`{prefix}` is not a prefix: use letters, digits, `-` and `_`"));
            }
            if self.check_prefixes[..index].contains(prefix) || COMMENT_PREFIXES.contains(&prefix.as_str()) {
                return Err(format!("the prefix `{prefix}` is already in use"));
            }
        }
        Ok(())
    }
}
