//! What `diff-llc` prints and writes.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::fs;

use rayon::prelude::*;
use similar::TextDiff;

use super::outcome::Outcome;
use super::{Comparison, Tools, shrink};
use crate::{Result, workspace};

const DIFF_LINES: usize = 40;

/// Shrinks and shows `count` differences, as unlike each other as possible, and writes each as a test.
pub fn show_differences(tools: &Tools, comparisons: &[Comparison], count: usize) -> Result<()> {
    let mut differences: Vec<&Comparison> = comparisons.iter().filter(|c| c.differs()).collect();
    differences.sort_by_key(|c| (c.function.groups.len(), c.function.text.len()));
    let (mut groups, mut texts) = (BTreeSet::new(), BTreeSet::new());
    differences.sort_by_cached_key(|c| (!texts.insert(&c.function.text), !groups.insert(&c.function.groups)));
    differences.truncate(count);

    let folder = workspace::output_folder("diff-llc/tests")?;
    let shrunk = differences.par_iter().map(|original| shrink::shrink(tools, original));
    for (original, shrunk) in differences.iter().zip(shrunk.collect::<Result<Vec<_>>>()?) {
        println!("=== {}", title(original));
        if let Some(small) = &shrunk {
            let name = title(original).replace(|c: char| !c.is_alphanumeric() && c != '_', " ");
            let name = name.split_whitespace().filter(|word| !["mtriple", "mcpu", "amdgcn"].contains(word));
            let name: String = name.collect::<Vec<_>>().join("-").chars().take(150).collect();
            let path = folder.join(name + ".mir").display().to_string();
            fs::write(&path, as_test(small))?;
            let bless = [&tools.gisel.command[0], "check", "--bless", "--llc", &tools.llc.command[0], &path];
            if let Err(error) = workspace::output(&bless, "") {
                eprintln!("cannot bless the test: {error}");
            }
            print!("{path}\n{}", small.function.text);
        }
        let Comparison { llc, gisel, .. } = shrunk.as_ref().unwrap_or(original);
        let (llc, gisel) = (llc.to_string(), gisel.to_string());
        let diff = TextDiff::from_lines(&llc, &gisel);
        let diff = diff.unified_diff().context_radius(2).header("llc", "gisel").to_string();
        // Each side gets its share, so that a long expansion does not hide the other.
        for run in diff.lines().collect::<Vec<_>>().chunk_by(|a, b| a.get(..1) == b.get(..1)).take(8) {
            run.iter().take(DIFF_LINES / 2).for_each(|line| println!("{line}"));
        }
        println!();
    }
    Ok(())
}

fn title(Comparison { function, flags, .. }: &Comparison) -> String {
    format!("{} {} {}", function.groups.join(" "), function.name, flags.join(" "))
}

/// A test that has yet to get its directives.
fn as_test(Comparison { function, flags, .. }: &Comparison) -> String {
    let command = format!("llc {} -run-pass=legalizer -global-isel-abort=0 %s -o -", flags.join(" "));
    format!("# RUN: {command} | FileCheck %s --match-full-lines\n\n{}", function.text)
}

pub fn show_skipped(comparisons: &[Comparison]) {
    for comparison in comparisons.iter().filter(|c| c.is_skipped()) {
        print!("skipped {}: {}", title(comparison), comparison.llc);
    }
}

/// How many differ, of how many.
#[derive(Clone, Copy, Default)]
struct Tally(usize, usize);

/// Prints the differences by group, and the totals. Returns the percentage that match.
pub fn show_totals(comparisons: &[Comparison]) -> Option<f64> {
    let compared: Vec<&Comparison> = comparisons.iter().filter(|c| !c.is_skipped()).collect();
    let mut groups: BTreeMap<&str, ([Tally; 2], BTreeSet<&str>)> = BTreeMap::new();
    for comparison in &compared {
        for group in BTreeSet::from_iter(&comparison.function.groups) {
            let (tallies, cpus) = groups.entry(group).or_default();
            let tally = &mut tallies[usize::from(comparison.function.groups.len() > 1)];
            *tally = Tally(tally.0 + usize::from(comparison.differs()), tally.1 + 1);
            if comparison.differs() {
                cpus.extend(comparison.flags.iter().filter_map(|flag| flag.strip_prefix("-mcpu=")));
            }
        }
    }
    let mut rows: Vec<_> =
        groups.into_iter().filter(|(_, ([alone, chained], _))| alone.0 + chained.0 > 0).collect();
    rows.sort_by_key(|(_, ([alone, chained], _))| Reverse((alone.0, 1000 * chained.0 / chained.1.max(1))));
    if !rows.is_empty() {
        println!("{:40} {:>13} {:>13}", "differences", "alone", "in chains");
    }
    for (group, (tallies, cpus)) in rows {
        let [alone, chained] =
            tallies.map(|Tally(n, of)| if of == 0 { String::new() } else { format!("{n} of {of}") });
        println!("{group:40} {alone:>13} {chained:>13}  {}", Vec::from_iter(cpus).join(" "));
    }

    let matching = compared.iter().filter(|c| !c.differs()).count();
    let both_unable = compared.iter().filter(|c| c.llc == Outcome::Unable && !c.differs()).count();
    let (total, skipped) = (compared.len(), comparisons.len() - compared.len());
    let share = (total > 0).then(|| 100.0 * matching as f64 / total as f64);
    print!("{matching} of {total} functions match llc ({:.2}%); ", share.unwrap_or(0.0));
    println!("in {both_unable} of those, neither can legalize");
    if skipped > 0 {
        println!("{skipped} more are skipped because llc broke down (--show-skipped)");
    }
    share
}
