//! Turns a legalized function into FileCheck patterns, as LLVM's `update_mir_test_checks.py` spells them.

use std::collections::{HashMap, HashSet};

use gisel_mir::{Document, Opcode};

/// The directives for one function, as suffix and pattern.
pub(super) type Expectation = Vec<(&'static str, String)>;

/// All that is checked of a function that cannot be legalized.
pub(super) const FAILED: &str = "failedISel: true";

/// How a test's directives are to be written.
pub(super) struct Style {
    /// Whether the test says that LLVM's script wrote them. They then pin numbers where that script does;
    /// otherwise they depend on none.
    pub is_generated: bool,
    /// The instruction flags after which the test leaves a result its number, as older scripts do.
    numbered_flags: HashSet<String>,
}

impl Style {
    pub(super) fn of(test: &str) -> Style {
        let is_generated = test.lines().take(2).any(|line| line.contains("update_mir_test_checks"));
        let directives = test.lines().filter(|line| is_generated && line.trim_start().starts_with(';'));
        let (mut numbered, mut named) =
            (HashSet::from_iter(is_generated.then_some("inbounds")), HashSet::new());
        for (results, rest) in
            directives.filter_map(|line| line.split_once(": ")?.1.trim_start().split_once(" = "))
        {
            match results.as_bytes() {
                [b'[', ..] => named.extend(flags(rest)),
                [b'%', b'0'..=b'9', ..] => numbered.extend(flags(rest).last()),
                _ => {}
            }
        }
        Style { is_generated, numbered_flags: numbered.difference(&named).map(|it| it.to_string()).collect() }
    }

    /// The directives for `document`. If the test has one block, they stand in it and leave out its label.
    pub(super) fn expectation(&self, document: &Document, has_one_block: bool) -> Expectation {
        let text = document.print();
        let name = text.lines().find_map(|line| line.strip_prefix("name:")).unwrap_or_default().trim();
        let label = ("-LABEL", format!("name: {}", escape(name)));
        // How far a failed function got is not part of the result.
        if !self.is_generated && document.has_failed() {
            return vec![label, ("", FAILED.into())];
        }
        let mut body: Vec<&str> =
            document.body().map_or("", |it| it.1).lines().skip(usize::from(has_one_block)).collect();
        while body.pop_if(|line| line.trim().is_empty()).is_some() {}
        body.drain(..body.iter().take_while(|line| line.trim().is_empty()).count());
        let margin = body.first().map_or(0, |line| line.len() - line.trim_start().len());
        let mut variables = Variables::named_after_definitions(&body, self);
        let directives = body.iter().enumerate().map(|(index, line)| {
            // The script cuts the margin off a new block's label too, and leaves `.1:`.
            let cut =
                line.get(margin..).filter(|_| self.is_generated || line.starts_with(&" ".repeat(margin)));
            let text = cut.unwrap_or(line.trim_start());
            let pattern =
                if line.trim().is_empty() { "{{  $}}".into() } else { variables.pattern(&escape(text)) };
            (if index == 0 { "" } else { "-NEXT" }, pattern)
        });
        [label].into_iter().chain(directives).collect()
    }
}

/// Whether `directive` has no wildcard, and the variables of its results are named after an opcode, as scripts do it.
pub(super) fn could_be_generated(directive: &str) -> bool {
    let (results, rest) = directive.split_once(" = ").unwrap_or_default();
    let own = rest.split(' ').nth(flags(rest).count()).unwrap_or_default();
    let is_opcode = |name: &str| {
        let (name, mut letters) =
            (name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '_'), own.chars());
        let abbreviates_own = name.chars().all(|wanted| letters.any(|letter| letter == wanted));
        abbreviates_own || Opcode::builtins().any(|opcode| stem(opcode.name()) == name)
    };
    let is_literal = |regex: &str| ["  $}}", "$}}", "[0-9]+}}", "\\"].iter().any(|it| regex.starts_with(it));
    directive.split("{{").skip(1).all(is_literal)
        && results.split("[[").skip(1).flat_map(|it| it.split(':').next()).all(is_opcode)
}

fn escape(text: &str) -> String {
    text.replace("{{", r"{{\{\{}}").replace("[[", r"{{\[\[}}")
}

/// The words before the opcode, in what follows an instruction's `=`.
fn flags(instruction: &str) -> impl Iterator<Item = &str> {
    instruction.split(' ').take_while(|word| word.starts_with(|c: char| c.is_ascii_lowercase()))
}

/// A FileCheck variable for each numbered register.
struct Variables<'a> {
    names: HashMap<&'a str, String>,
    defined: HashSet<String>,
    pins_numbers: bool,
}

impl<'a> Variables<'a> {
    fn named_after_definitions(body: &[&'a str], style: &Style) -> Variables<'a> {
        let (mut names, mut taken, mut counts) = (HashMap::new(), HashSet::new(), HashMap::new());
        for (results, rest) in body.iter().filter_map(|line| line.split_once(" = ")) {
            if flags(rest).any(|flag| style.numbered_flags.contains(flag)) {
                continue;
            }
            let stem = stem(rest.split(' ').nth(flags(rest).count()).unwrap_or("V"));
            let is_numbered =
                |word: &&str| word.strip_prefix('%').is_some_and(|it| it.parse::<u32>().is_ok());
            for register in results.split([',', ':', ' ', '(']).filter(is_numbered) {
                // The third G_FLOG is FLOG2, so the first G_FLOG2 is FLOG2_.
                let separator = if stem.ends_with(|c: char| c.is_ascii_digit()) { "_" } else { "" };
                let count: &mut usize = counts.entry(stem).or_default();
                let candidates = std::iter::repeat_with(|| {
                    *count += 1;
                    if *count == 1 {
                        format!("{stem}{separator}")
                    } else {
                        format!("{stem}{separator}{}", *count - 1)
                    }
                });
                names.entry(register).or_insert_with(|| {
                    { candidates }
                        .find(|name| taken.insert(name.clone()))
                        .expect("there is no last candidate")
                });
            }
        }
        Variables { names, defined: HashSet::new(), pins_numbers: style.is_generated }
    }

    /// `line` with variables for its numbered registers.
    fn pattern(&mut self, line: &str) -> String {
        let (mut pattern, mut rest) = (String::new(), line);
        let results_end = line.find(" = ").unwrap_or(0);
        while let Some(sigil) = rest.find(['%', '!']) {
            let end = sigil + 1 + rest[sigil + 1..].bytes().take_while(u8::is_ascii_digit).count();
            let (word, is_result) = (&rest[sigil..end], line.len() - rest.len() + sigil < results_end);
            pattern += &rest[..sigil];
            pattern += &match self.names.get(word) {
                Some(name) if self.defined.contains(name) => format!("[[{name}]]"),
                Some(name) if is_result || !self.pins_numbers => {
                    self.defined.insert(name.clone());
                    format!("[[{name}:%[0-9]+]]")
                }
                _ if self.pins_numbers || word.len() == 1 => word.to_owned(),
                _ => format!("{}{{{{[0-9]+}}}}", &word[..1]),
            };
            rest = &rest[end..];
        }
        pattern + rest
    }
}

fn stem(opcode: &str) -> &str {
    match opcode.strip_prefix("G_").unwrap_or(opcode) {
        "CONSTANT" | "FCONSTANT" => "C",
        "IMPLICIT_DEF" => "DEF",
        "UNMERGE_VALUES" => "UV",
        "MERGE_VALUES" => "MV",
        "INSERT_VECTOR_ELT" => "IVEC",
        "EXTRACT_VECTOR_ELT" => "EVEC",
        "SHUFFLE_VECTOR" => "SHUF",
        "INTRINSIC" | "INTRINSIC_W_SIDE_EFFECTS" => "INT",
        name => name,
    }
}
