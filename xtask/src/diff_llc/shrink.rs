//! Cuts a function down while the tools still differ on it in the same way.
//!
//! It edits text, so that it works even where gisel's parser is at fault. An edit that breaks the
//! function costs nothing: llc rejects it, and it is not taken.

use std::collections::{BTreeSet, HashSet};
use std::mem::discriminant;
use std::sync::LazyLock;

use regex::Regex;

use super::{Comparison, Function, Tools, outcome};
use crate::Result;

const ROUNDS: usize = 12;
const CANDIDATES_A_ROUND: usize = 40;

pub fn shrink(tools: &Tools, original: &Comparison) -> Result<Option<Comparison>> {
    let same_way = |other: &Comparison| {
        other.differs()
            && discriminant(&other.llc) == discriminant(&original.llc)
            && discriminant(&other.gisel) == discriminant(&original.gisel)
    };
    let first_to_differ = |candidates: &[Listing]| -> Result<Option<Comparison>> {
        let functions =
            candidates.iter().enumerate().map(|(index, listing)| listing.function(index, original));
        Ok(tools.compare(&functions.collect::<Vec<_>>(), &original.flags)?.into_iter().find(same_way))
    };
    // A function from a file may differ only together with its IR module.
    let Some(mut best) = first_to_differ(&[Listing::read(&original.function.text)])? else { return Ok(None) };
    let mut tried = HashSet::new();
    for _ in 0..ROUNDS {
        let mut candidates = Listing::read(&best.function.text).smaller();
        candidates.retain(|candidate| !tried.contains(candidate));
        candidates.truncate(CANDIDATES_A_ROUND);
        match first_to_differ(&candidates)? {
            Some(smaller) => best = smaller,
            None if candidates.len() < CANDIDATES_A_ROUND => break,
            None => tried.extend(candidates),
        }
    }
    Ok(Some(best))
}

#[derive(Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
struct Listing {
    /// The YAML, apart from what [`Listing::function`] writes.
    header: Vec<String>,
    lines: Vec<String>,
}

impl Listing {
    fn read(document: &str) -> Listing {
        let mut is_kept = false;
        let header = document.lines().take_while(|line| !line.starts_with("body:")).filter(|line| {
            if !line.starts_with(' ') {
                is_kept = line.starts_with("stack:") || line.starts_with("machineFunctionInfo:");
            }
            is_kept
        });
        let is_code =
            |line: &&str| !["liveins:", "successors:", ";"].iter().any(|start| line.starts_with(start));
        Listing {
            header: header.map(String::from).collect(),
            lines: outcome::body_lines(document).filter(is_code).map(String::from).collect(),
        }
    }

    fn function(&self, index: usize, original: &Comparison) -> Function {
        let name = format!("shrunk{index}");
        let inputs = self.lines.iter().filter_map(|line| line.split_once("= COPY $"));
        let inputs: BTreeSet<String> = inputs.map(|(_, register)| format!("${register}")).collect();
        let mut text = format!("---\nname: {name}\ntracksRegLiveness: true\n");
        text.extend(self.header.iter().map(|line| format!("{line}\n")));
        text += "body: |\n";
        for line in &self.lines {
            let is_label = line.starts_with("bb.");
            text += &format!("{}{line}\n", if is_label { "  " } else { "    " });
            if is_label && !inputs.is_empty() && *line == self.lines[0] {
                text += &format!("    liveins: {}\n", Vec::from_iter(inputs.clone()).join(", "));
            }
        }
        Function { name, text: text + "...\n", groups: original.function.groups.clone() }
    }

    fn size(&self) -> (usize, usize, usize) {
        let computed = self.lines.iter().filter(|line| !line.contains("= COPY $")).count();
        (computed, self.lines.len(), self.header.iter().chain(&self.lines).map(String::len).sum())
    }

    /// The results of one edit each, smallest first.
    fn smaller(&self) -> Vec<Listing> {
        static FLAGS: LazyLock<Regex> = LazyLock::new(|| Regex::new("= ([a-z]+ )+").unwrap());
        let mut bodies = vec![self.lines.iter().map(|line| FLAGS.replace(line, "= ").into_owned()).collect()];
        for (index, line) in self.lines.iter().enumerate().filter(|(_, line)| !line.starts_with("bb.")) {
            if line.contains("G_") && !line.contains("%bb.") {
                bodies.extend([0, 1, usize::MAX].into_iter().filter_map(|depth| self.feeding(index, depth)));
            }
            if let Some(inputs) = as_inputs(line).filter(|_| !line.contains("%bb.")) {
                let mut lines = self.lines.clone();
                lines.remove(index);
                lines.splice(1..1, inputs);
                bodies.push(without_unused(lines));
            }
        }
        let mut found: Vec<Listing> =
            bodies.into_iter().map(|lines| Listing { lines, header: self.header.clone() }).collect();
        found.push(Listing { header: Vec::new(), lines: self.lines.clone() });
        found.retain(|listing| listing.size() < self.size());
        found.sort_by_cached_key(|listing| (listing.size(), listing.clone()));
        found.dedup();
        found
    }

    /// One block with the instruction at `last` and what feeds it. Where possible, instructions that
    /// are more than `depth` steps away become inputs.
    fn feeding(&self, last: usize, depth: usize) -> Option<Vec<String>> {
        let results: String =
            definitions(&self.lines[last]).map(|(name, _)| format!(", implicit {name}")).collect();
        let mut lines = vec![format!("S_ENDPGM 0{results}"), self.lines[last].clone()];
        let mut wanted: Vec<(&str, usize)> = uses(&self.lines[last]).map(|name| (name, 1)).collect();
        for line in self.lines[..last].iter().rev() {
            let users =
                wanted.iter().filter(|(name, _)| definitions(line).any(|(defined, _)| defined == *name));
            let Some(distance) = users.map(|&(_, distance)| distance).min() else { continue };
            match as_inputs(line).filter(|_| distance > depth || line.contains("%bb.")) {
                Some(inputs) => lines.extend(inputs),
                None if line.contains("%bb.") => return None,
                None => {
                    lines.push(line.clone());
                    wanted.extend(uses(line).map(|name| (name, distance + 1)));
                }
            }
        }
        lines.push("bb.0:".into());
        lines.reverse();
        Some(without_unused(lines))
    }
}

/// The name and type of each virtual register that `line` defines.
fn definitions(line: &str) -> impl Iterator<Item = (&str, &str)> {
    let results = line.split_once(" = ").map_or("", |(results, _)| results);
    results.split(", ").filter_map(|result| {
        let (name, class_and_type) = result.split_once(':')?;
        Some((name, class_and_type.split_once('(').map_or("", |(_, ty)| ty.trim_end_matches(')'))))
    })
}

fn uses(line: &str) -> impl Iterator<Item = &str> {
    let operands = line.split_once(" = ").map_or(line, |(_, operands)| operands);
    operands.split([' ', ',', '(', ':']).filter(|word| word.starts_with('%') && !word.contains('.'))
}

/// Copies from registers that define what `line` defines, if the sizes allow.
fn as_inputs(line: &str) -> Option<Vec<String>> {
    let input = |(name, ty): (&str, &str)| {
        let (lanes, element) = ty.trim_matches(['<', '>']).split_once(" x ").unwrap_or(("1", ty));
        let bits = match element.split_at_checked(1)? {
            ("p", space) => gisel_random::pointer(space.parse().ok()?).bits(),
            (_, bits) => bits.parse().ok()?,
        };
        let registers = gisel_random::register_tuple(0, bits.checked_mul(lanes.parse().ok()?)?)?;
        Some(format!("{name}:_({ty}) = COPY {registers}"))
    };
    definitions(line).map(input).collect()
}

fn without_unused(lines: Vec<String>) -> Vec<String> {
    let used: HashSet<&str> = lines.iter().flat_map(|line| uses(line)).collect();
    let is_needed =
        |line: &&String| !line.starts_with('%') || definitions(line).any(|(name, _)| used.contains(name));
    let kept: Vec<String> = lines.iter().filter(is_needed).cloned().collect();
    if kept.len() == lines.len() { kept } else { without_unused(kept) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_instruction_can_be_cut_out_of_its_chain() {
        let listing = Listing::read(
            "name: f\nbody: |\n  bb.0:\n    liveins: $vgpr4\n    %0:_(s32) = COPY $vgpr4\n    \
             %1:_(s64) = G_ZEXT %0\n    %2:_(s7) = G_TRUNC %1\n    %3:_(s7) = G_ABS %2\n    S_NOP 0, implicit %3\n",
        );
        let alone =
            ["bb.0:", "%1:_(s64) = COPY $vgpr0_vgpr1", "%2:_(s7) = G_TRUNC %1", "%3:_(s7) = G_ABS %2"];
        assert!(
            listing.smaller().iter().any(|candidate| candidate.lines.starts_with(&alone.map(String::from)))
        );
    }
}
