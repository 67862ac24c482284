//! Turns a legalized function into FileCheck patterns that do not depend on register numbers.

use std::collections::{HashMap, HashSet};

/// The directives for one function, as suffix and pattern.
pub(super) type Expectation = Vec<(&'static str, String)>;

/// The expectation for each function in a tool's output.
pub(super) fn of_output(output: &str) -> HashMap<&str, Expectation> {
    let documents: Vec<(&str, &str)> = output
        .split("\n---")
        .filter_map(|document| Some((document.lines().find_map(function_name)?, document)))
        .collect();
    let expectation = |&(name, document): &(&str, &str)| {
        let written = document.lines().find_map(|line| line.strip_prefix("name:")).unwrap_or(name).trim();
        let starts_another = documents.iter().any(|(other, _)| *other != name && other.starts_with(name));
        let label = format!("name: {}{}", escape(written), if starts_another { "{{$}}" } else { "" });
        [("-LABEL", label)].into_iter().chain(of_document(document)).collect()
    };
    documents.iter().map(|document| (document.0, expectation(document))).collect()
}

/// The name that a line of YAML gives to a function.
pub(super) fn function_name(line: &str) -> Option<&str> {
    let value = line.strip_prefix("name:")?;
    Some(value.split(" #").next()?.trim().trim_matches(['\'', '"']))
}

fn of_document(document: &str) -> Expectation {
    // How far a failed function got is not part of the result.
    if document.lines().any(|line| line.split_whitespace().eq(["failedISel:", "true"])) {
        return vec![("", "failedISel: true".into())];
    }
    let body = document.lines().skip_while(|line| !line.starts_with("body:")).skip(1);
    let mut body: Vec<&str> = body.take_while(|line| line.starts_with(' ')).map(str::trim).collect();
    while body.pop_if(|line| line.is_empty()).is_some() {}
    let mut variables = Variables::named_after_definitions(&body);
    let directives = body.iter().enumerate().map(|(index, line)| {
        let pattern = if line.is_empty() { "{{  $}}".into() } else { variables.pattern(&escape(line)) };
        (if index == 0 { "" } else { "-NEXT" }, pattern)
    });
    directives.collect()
}

fn escape(text: &str) -> String {
    text.replace("{{", r"{{\{\{}}").replace("[[", r"{{\[\[}}")
}

/// A FileCheck variable for each numbered register.
struct Variables<'a> {
    names: HashMap<&'a str, String>,
    defined: HashSet<String>,
}

impl<'a> Variables<'a> {
    fn named_after_definitions(body: &[&'a str]) -> Variables<'a> {
        let (mut names, mut counts) = (HashMap::new(), HashMap::new());
        for (results, rest) in body.iter().filter_map(|line| line.split_once(" = ")) {
            let opcode = rest.split(' ').find(|word| word.starts_with(|c: char| c.is_ascii_uppercase()));
            let stem = stem(opcode.unwrap_or("V"));
            for register in results.split([',', ':', ' ']).filter(|word| word.starts_with('%')) {
                let count = counts.entry(stem).and_modify(|count| *count += 1).or_insert(0);
                let separator = if stem.ends_with(|c: char| c.is_ascii_digit()) { "_" } else { "" };
                // The third G_FLOG is FLOG2, so the first G_FLOG2 is FLOG2_.
                let name = if *count == 0 {
                    format!("{stem}{separator}")
                } else {
                    format!("{stem}{separator}{count}")
                };
                names.entry(register).or_insert(name);
            }
        }
        Variables { names, defined: HashSet::new() }
    }

    /// `line` with variables for its numbered registers, and any number for its metadata.
    fn pattern(&mut self, line: &str) -> String {
        let (mut pattern, mut rest) = (String::new(), line);
        while let Some(sigil) = rest.find(['%', '!']) {
            let end = sigil + 1 + rest[sigil + 1..].bytes().take_while(u8::is_ascii_digit).count();
            pattern += &rest[..sigil];
            match &rest[sigil..end] {
                alone @ ("%" | "!") => pattern += alone,
                node if node.starts_with('!') => pattern += "!{{[0-9]+}}",
                register => match self.names.get(register) {
                    Some(name) if self.defined.insert(name.clone()) => {
                        pattern += &format!("[[{name}:%[0-9]+]]")
                    }
                    Some(name) => pattern += &format!("[[{name}]]"),
                    None => pattern += "%{{[0-9]+}}",
                },
            }
            rest = &rest[end..];
        }
        pattern + rest
    }
}

fn stem(opcode: &str) -> &str {
    match opcode.trim_start_matches("G_").trim_start_matches("AMDGPU_") {
        "CONSTANT" | "FCONSTANT" => "C",
        "IMPLICIT_DEF" => "DEF",
        "UNMERGE_VALUES" => "UV",
        "MERGE_VALUES" => "MV",
        "BUILD_VECTOR" => "BV",
        "CONCAT_VECTORS" => "CV",
        name if name.starts_with("INTRINSIC") => "INT",
        name => name,
    }
}
