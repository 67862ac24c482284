//! The edits that may make a function smaller.

use std::collections::{BTreeMap, HashMap, HashSet, VecDeque};
use std::iter::{once, successors};
use std::ops::Range;
use std::rc::Rc;

use gisel_mir::{Flags, Type, parse_type};
use gisel_simulator::Subtarget;

use super::listing::{Listing, definitions, is_label, uses, without_unused};

/// The results of one edit each, the boldest first. Those that take long to make are made on demand.
pub(super) fn of<'a>(listing: &'a Listing, subtarget: &'a Subtarget) -> impl Iterator<Item = Listing> + 'a {
    let Listing { header, lines } = listing;
    let definers =
        lines.iter().enumerate().flat_map(|(at, line)| definitions(line).map(move |it| (it.0, at)));
    let editor = Rc::new(Editor { lines, definers: definers.collect(), subtarget });
    let with_lines = |lines| Listing { lines, header: header.clone() };
    let roots = || (0..lines.len()).filter(|&at| lines[at].contains("G_") && !lines[at].contains("%bb."));

    let mut slices: Vec<Listing> = roots()
        .flat_map(|at| [0, 1].map(|depth| editor.slice(at, depth)))
        .flatten()
        .map(with_lines)
        .collect();
    slices.sort_by_key(Listing::size);
    let slicer = editor.clone();
    let whole_slices = roots().filter_map(move |at| slicer.slice(at, usize::MAX));
    let cuts = chunks(lines.len()).map(move |chunk| editor.without(chunk));
    let plain = (0..lines.len()).filter_map(|at| {
        let line = without_flags(&lines[at])?;
        Some([&lines[..at], &[line], &lines[at + 1..]].concat())
    });
    let headers = once(0..header.len()).chain((0..header.len()).map(|at| section(header, at)));
    let headers = headers.map(|cut| Listing {
        header: [&header[..cut.start], &header[cut.end..]].concat(),
        lines: lines.clone(),
    });
    slices.into_iter().chain(whole_slices.chain(cuts).chain(plain).map(with_lines)).chain(headers)
}

/// The halves of `0..count`, then its quarters, and so on down to single places.
fn chunks(count: usize) -> impl Iterator<Item = Range<usize>> {
    let sizes = successors(Some(count.div_ceil(2).max(1)), |&size| (size > 1).then(|| size.div_ceil(2)));
    sizes.flat_map(move |size| (0..count).step_by(size).map(move |start| start..count.min(start + size)))
}

/// A line of YAML, with those that are indented under it.
fn section(header: &[String], at: usize) -> Range<usize> {
    let depth = |line: &String| line.len() - line.trim_start().len();
    at..at + 1 + header[at + 1..].iter().take_while(|line| depth(line) > depth(&header[at])).count()
}

fn without_flags(line: &str) -> Option<String> {
    let (results, rest) = line.split_once(" = ")?;
    let (first, rest) = rest.split_once(' ')?;
    Flags::from_keyword(first).map(|_| format!("{results} = {rest}"))
}

struct Editor<'a> {
    lines: &'a [String],
    /// The line that defines each register.
    definers: HashMap<&'a str, usize>,
    subtarget: &'a Subtarget,
}

impl Editor<'_> {
    /// One block with the instruction at `last` and what feeds it. Where possible, instructions that
    /// are more than `depth` steps away become inputs.
    fn slice(&self, last: usize, depth: usize) -> Option<Vec<String>> {
        let mut inputs = Inputs::new(self.subtarget, 0);
        let (mut kept, mut pending) = (BTreeMap::new(), VecDeque::from([(last, 0)]));
        while let Some((at, distance)) = pending.pop_front() {
            let line = &self.lines[at];
            if kept.contains_key(&at) {
                continue;
            }
            // Old inputs are renewed too, so that no two share a register. A constant is as small as an input.
            let is_leaf = line.contains("%bb.") || line.contains("= COPY $");
            let is_far = distance > depth && uses(line).next().is_some();
            match (is_leaf || is_far).then(|| inputs.replacing(line)).flatten() {
                Some(lines) => _ = kept.insert(at, lines),
                None if line.contains("%bb.") => return None,
                None => {
                    kept.insert(at, vec![line.clone()]);
                    pending.extend(
                        uses(line).filter_map(|name| Some((*self.definers.get(name)?, distance + 1))),
                    );
                }
            }
        }
        let root = kept.remove(&last)?;
        let results: Vec<String> =
            definitions(&self.lines[last]).map(|it| format!(" implicit {}", it.0)).collect();
        let exit = format!("{}{}", self.subtarget.convention().exit(), results.join(","));
        let lines =
            ["bb.0:".to_owned()].into_iter().chain(kept.into_values().flatten()).chain(root).chain([exit]);
        Some(without_unused(lines.collect()))
    }

    /// The function with inputs in place of the instructions of `chunk`, where that is possible.
    fn without(&self, chunk: Range<usize>) -> Vec<String> {
        let mut inputs = Inputs::new(self.subtarget, self.first_free_word());
        let (mut entry, mut rest) = (Vec::new(), Vec::new());
        for (at, line) in self.lines.iter().enumerate() {
            let is_cut = chunk.contains(&at)
                && !is_label(line)
                && !line.contains("%bb.")
                && !line.contains("= COPY $");
            match is_cut.then(|| inputs.replacing(line)).flatten() {
                Some(lines) => entry.extend(lines),
                None => rest.push(line.clone()),
            }
        }
        let after_label = rest.len().min(1);
        rest.splice(after_label..after_label, entry);
        without_unused(rest)
    }

    /// The first word of the convention's registers after all that the function mentions.
    fn first_free_word(&self) -> u32 {
        const WORDS: u32 = 256;
        let convention = self.subtarget.convention();
        let words = self.lines.iter().flat_map(|line| line.split(|c: char| !c.is_ascii_alphanumeric()));
        let (words, word): (HashSet<&str>, _) = (words.collect(), Type::scalar(convention.word_bits()));
        let is_taken =
            |&first: &u32| convention.register(first, word).is_some_and(|name| words.contains(&*name));
        (0..WORDS).rfind(is_taken).map_or(0, |last| last + 1)
    }
}

/// Hands out registers that no other new input has.
struct Inputs<'a> {
    subtarget: &'a Subtarget,
    next_word: u32,
}

impl<'a> Inputs<'a> {
    fn new(subtarget: &'a Subtarget, next_word: u32) -> Inputs<'a> {
        Inputs { subtarget, next_word }
    }

    /// Instructions that take what `line` defines from registers, if its types allow.
    fn replacing(&mut self, line: &str) -> Option<Vec<String>> {
        let each: Option<Vec<Vec<String>>> =
            definitions(line).map(|(name, ty)| self.input(name, ty)).collect();
        each.map(|lines| lines.concat())
    }

    fn input(&mut self, name: &str, spelled: &str) -> Option<Vec<String>> {
        let (convention, ty) =
            (self.subtarget.convention(), parse_type(spelled, self.subtarget.dialect()).ok()?);
        let word = convention.word_bits();
        let words = ty.bits().div_ceil(word);
        // Some processors want tuples to start at an even register.
        let first = self.next_word.next_multiple_of(words.min(2));
        let lines = match convention.register(first, ty) {
            Some(register) => vec![format!("{name}:_({spelled}) = COPY ${register}")],
            None if ty.is_scalar() && !ty.bits().is_multiple_of(word) => {
                let (wide, carrier) =
                    (format!("%wide{}", name.trim_start_matches('%')), Type::scalar(words * word));
                let copy = format!("{wide}:_({carrier}) = COPY ${}", convention.register(first, carrier)?);
                vec![copy, format!("{name}:_({spelled}) = G_TRUNC {wide}")]
            }
            None => return None,
        };
        self.next_word = first + words;
        Some(lines)
    }
}

#[cfg(test)]
mod tests {
    use gisel_simulator::Simulator;

    use super::*;

    #[test]
    fn an_instruction_is_cut_out_of_its_chain_with_an_input_for_each_operand() {
        let listing = Listing::read(
            "name: f\nbody: |\n  bb.0:\n    liveins: $vgpr4\n    %0:_(s32) = COPY $vgpr4\n    %1:_(s64) = G_ZEXT %0\n    \
             %2:_(s64) = G_SEXT %0\n    %3:_(s64) = G_MUL %1, %2\n    S_NOP 0, implicit %3\n",
        );
        let alone = [
            "bb.0:",
            "%1:_(s64) = COPY $vgpr0_vgpr1",
            "%2:_(s64) = COPY $vgpr2_vgpr3",
            "%3:_(s64) = G_MUL %1, %2",
            "SI_RETURN implicit %3",
        ];
        let subtarget = Simulator::amdgpu("gfx900").subtarget().unwrap();
        assert!(of(&listing, &subtarget).any(|candidate| candidate.lines == alone));
    }
}
