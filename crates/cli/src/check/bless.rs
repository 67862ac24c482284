//! Rewrites the directives of a test to describe what its RUN lines print now.

use std::collections::{BTreeSet, HashMap};

use gisel_filecheck::is_directive;

use super::expectation::{self, Expectation, function_name};

/// What one RUN line checks, and under which prefixes.
pub(super) struct Run<'a> {
    pub(super) prefixes: Vec<&'a str>,
    pub(super) output: String,
}

struct Expected<'a> {
    prefixes: &'a [&'a str],
    functions: HashMap<&'a str, Expectation>,
}

/// The new text of `test`. The directives for a run that prints no MIR, such as checks of an error
/// message, stay as they are.
pub(super) fn rewrite(test: &str, runs: &[Run<'_>]) -> Result<String, String> {
    let expected = runs
        .iter()
        .map(|run| Expected { prefixes: &run.prefixes, functions: expectation::of_output(&run.output) });
    let expected: Vec<Expected<'_>> = expected.filter(|run| !run.functions.is_empty()).collect();
    let mut prefixes: Vec<&str> = Vec::new();
    for prefix in expected.iter().flat_map(|run| run.prefixes) {
        if !prefixes.contains(prefix) {
            prefixes.push(prefix);
        }
    }
    let newline = if test.contains("\r\n") { "\r\n" } else { "\n" };

    let mut result = String::new();
    let mut unused = prefixes.clone();
    let (mut name, mut is_due) = (None, false);
    for line in without_directives(test, &prefixes) {
        let indent = &line[..line.len() - line.trim_start().len()];
        if let Some(name) = name.filter(|_| is_due && !line.trim().is_empty() && !indent.is_empty()) {
            for (index, (prefix, expectation)) in
                choose(name, &prefixes, &mut unused, &expected)?.into_iter().enumerate()
            {
                result.extend((index > 0).then(|| format!("{indent};{newline}")));
                result.extend(
                    expectation
                        .iter()
                        .map(|(suffix, text)| format!("{indent}; {prefix}{suffix}: {text}{newline}")),
                );
            }
            is_due = false;
        }
        name = function_name(line).or(name.filter(|_| !line.starts_with("---")));
        is_due |= line.starts_with("body:");
        result.extend([line, newline]);
    }
    Ok(result)
}

/// The lines of `test`, less the comments that are directives and the bare `;` that follow them.
fn without_directives<'a>(test: &'a str, prefixes: &[&str]) -> impl Iterator<Item = &'a str> {
    let mut is_removed = false;
    test.lines().filter(move |line| {
        let is_comment = line.trim_start().starts_with([';', '#']);
        is_removed = (is_comment && is_directive(line, prefixes)) || (is_removed && line.trim() == ";");
        !is_removed
    })
}

/// Gives each run one prefix for the function `name`. A prefix that checks nothing is an error, so
/// the `unused` ones get the first chance; after them, those that the most runs share.
fn choose<'a>(
    name: &str,
    prefixes: &[&'a str],
    unused: &mut Vec<&str>,
    runs: &'a [Expected<'_>],
) -> Result<Vec<(&'a str, &'a Expectation)>, String> {
    let mut by_reach = prefixes.to_vec();
    by_reach.sort_by_key(|prefix| std::cmp::Reverse(users(prefix, runs).len()));
    let unused_first = by_reach.iter().rev().filter(|prefix| unused.contains(prefix)).chain(&by_reach);
    let chosen = assign(name, unused_first.copied(), runs)
        .or_else(|_| assign(name, by_reach.iter().copied(), runs))?;
    unused.retain(|prefix| chosen.iter().all(|(other, _)| other != prefix));
    Ok(chosen)
}

/// Takes each prefix in turn whose runs agree and have none yet.
fn assign<'a>(
    name: &str,
    prefixes: impl Iterator<Item = &'a str>,
    runs: &'a [Expected<'_>],
) -> Result<Vec<(&'a str, &'a Expectation)>, String> {
    let mut uncovered: BTreeSet<usize> =
        (0..runs.len()).filter(|&run| runs[run].functions.contains_key(name)).collect();
    let mut chosen = Vec::new();
    for prefix in prefixes {
        let users = users(prefix, runs);
        if let Some(expectation) = runs[users[0]].functions.get(name)
            && users.iter().all(|run| uncovered.contains(run) && runs[*run].functions[name] == *expectation)
        {
            uncovered.retain(|run| !users.contains(run));
            chosen.push((users[0], (prefix, expectation)));
        }
    }
    if let Some(&run) = uncovered.first() {
        let shared = runs[run].prefixes.join(", ");
        return Err(format!(
            "the RUN lines that share {shared} differ on `{name}`; give each a prefix of its own"
        ));
    }
    chosen.sort_by_key(|&(run, _)| run);
    Ok(chosen.into_iter().map(|(_, assigned)| assigned).collect())
}

fn users(prefix: &str, runs: &[Expected<'_>]) -> Vec<usize> {
    (0..runs.len()).filter(|&run| runs[run].prefixes.contains(&prefix)).collect()
}
