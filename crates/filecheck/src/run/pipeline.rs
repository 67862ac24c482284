//! Parses the text of one `RUN:` line.

use crate::CheckOptions;

#[derive(Debug)]
pub(super) struct Command {
    pub(super) program: Program,
    /// Whether `not` stands before it.
    pub(super) negated: bool,
    /// The file after `<`.
    pub(super) stdin: Option<String>,
    pub(super) stdout: Sink,
    pub(super) stderr: Sink,
}

#[derive(Debug)]
pub(super) enum Program {
    Tool { name: String, args: Vec<String> },
    FileCheck { options: CheckOptions, file: String },
}

/// Where a stream goes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Sink {
    Pipe,
    /// Messages are still shown if the command fails.
    Nowhere,
    File(String),
}

#[derive(Debug, PartialEq, Eq)]
enum Token {
    Word(String),
    Operator(&'static str),
}

/// Longer operators come before their own beginnings. Those that [`Context::command`] does not
/// know are listed so that they are refused.
const OPERATORS: [&str; 15] =
    ["2>&1", "1>&2", ">&2", "2>>", ">>", "2>", "1>", "&&", "||", "|", "<", ">", "&", ";", "`"];

pub(super) struct Context<'a> {
    pub(super) test: &'a str,
    pub(super) temporary: &'a str,
    pub(super) tools: &'a [&'a str],
}

impl Context<'_> {
    pub(super) fn parse(&self, line: &str) -> Result<Vec<Command>, String> {
        tokens(line)?.split(|token| *token == Token::Operator("|")).map(|part| self.command(part)).collect()
    }

    fn command(&self, tokens: &[Token]) -> Result<Command, String> {
        let (mut stdin, mut stdout, mut stderr) = (None, Sink::Pipe, Sink::Nowhere);
        let mut words = Vec::new();
        let mut tokens = tokens.iter();
        while let Some(token) = tokens.next() {
            let mut file = || match tokens.next() {
                Some(Token::Word(word)) => Ok(word.as_str()),
                _ => Err("a redirection has no file"),
            };
            match *token {
                Token::Word(ref word) => words.push(self.substitute(word)),
                Token::Operator("<") => stdin = Some(self.substitute(file()?)),
                Token::Operator(">" | "1>") => stdout = self.sink(file()?)?,
                Token::Operator("2>") => stderr = self.sink(file()?)?,
                Token::Operator("2>&1") => stderr = stdout.clone(),
                Token::Operator(other) => {
                    return Err(format!(
                        "`{other}` is not supported; the operators are |, <, >, 2> and 2>&1"
                    ));
                }
            }
        }
        let nots = words.iter().take_while(|word| *word == "not").count();
        let (name, args) = words[nots..].split_first().ok_or("a command is missing")?;
        Ok(Command { program: self.program(name, args)?, negated: nots % 2 == 1, stdin, stdout, stderr })
    }

    fn program(&self, name: &str, args: &[String]) -> Result<Program, String> {
        if name == "FileCheck" {
            let (options, files) = CheckOptions::from_args(args)?;
            let [file] = files[..] else {
                return Err("FileCheck needs one file of checks, such as %s".into());
            };
            Ok(Program::FileCheck { options, file: file.to_owned() })
        } else if self.tools.contains(&name) {
            Ok(Program::Tool { name: name.to_owned(), args: args.to_vec() })
        } else {
            let tools = self.tools.join(", ");
            Err(format!("`{name}` is not supported; the commands are {tools}, FileCheck and not"))
        }
    }

    fn sink(&self, word: &str) -> Result<Sink, String> {
        match word {
            "/dev/null" => Ok(Sink::Nowhere),
            _ if word.starts_with("%t") => Ok(Sink::File(self.substitute(word))),
            _ => Err(format!("output cannot go to `{word}`; use /dev/null or a name that starts with %t")),
        }
    }

    /// Substituting after the line is split keeps a path with spaces or quotes in one word.
    fn substitute(&self, word: &str) -> String {
        let folder = self.test.rsplit_once('/').map_or(".", |(folder, _)| folder);
        let mut result = String::new();
        let mut rest = word;
        while let Some((before, after)) = rest.split_once('%') {
            let (value, len) = match after.bytes().next() {
                Some(b's') => (self.test, 1),
                Some(b'S' | b'p') => (folder, 1),
                Some(b't') => (self.temporary, 1),
                Some(b'%') => ("%", 1),
                _ => ("%", 0),
            };
            result.extend([before, value]);
            rest = &after[len..];
        }
        result + rest
    }
}

/// Finds the operators outside quotes, and leaves the words between them to `shlex`.
fn tokens(line: &str) -> Result<Vec<Token>, &'static str> {
    let words = |text| {
        shlex::split(text).map(|words| words.into_iter().map(Token::Word)).ok_or("a quote is not closed")
    };
    let bytes = line.as_bytes();
    let (mut tokens, mut start, mut at, mut quote) = (Vec::new(), 0, 0, None);
    while let Some(&byte) = bytes.get(at) {
        let starts_word = at == start || bytes[at - 1].is_ascii_whitespace();
        let may_be_operator = quote.is_none() && (starts_word || !byte.is_ascii_digit());
        if may_be_operator
            && let Some(operator) = OPERATORS.iter().find(|o| bytes[at..].starts_with(o.as_bytes()))
        {
            tokens.extend(words(&line[start..at])?);
            tokens.push(Token::Operator(operator));
            at += operator.len();
            start = at;
            continue;
        }
        match byte {
            b'\\' if quote != Some(b'\'') => at += 1,
            b'"' | b'\'' if quote.is_none() => quote = Some(byte),
            _ if quote == Some(byte) => quote = None,
            _ => {}
        }
        at += 1;
    }
    tokens.extend(words(&line[start..])?);
    Ok(tokens)
}
