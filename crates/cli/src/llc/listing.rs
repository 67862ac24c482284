//! Reads each function's instructions and resources off llc's assembly.

use std::collections::HashMap;

use serde::Serialize;

/// One function of the assembly.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct MachineCode {
    /// Its instructions and the labels of its blocks, without comments.
    pub lines: Vec<String>,
    pub cost: Cost,
}

/// What a function takes. A figure is unknown if llc states none, or leaves it to the linker because
/// of a call. Registers and scratch include those of the functions that it calls.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Cost {
    pub instructions: u64,
    pub bytes: Option<u64>,
    pub vgprs: Option<u64>,
    pub sgprs: Option<u64>,
    /// In bytes for each lane.
    pub scratch: Option<u64>,
}

impl Cost {
    /// The headings of [`Cost::figures`].
    pub const TITLES: [&str; 5] = ["instructions", "bytes", "VGPRs", "SGPRs", "scratch"];

    pub fn figures(self) -> [Option<u64>; 5] {
        [Some(self.instructions), self.bytes, self.vgprs, self.sgprs, self.scratch]
    }

    /// The sum of each figure, over the functions for which it is known.
    pub fn total(costs: impl Iterator<Item = Cost>) -> Cost {
        let add = |a: Option<u64>, b: Option<u64>| a.into_iter().chain(b).reduce(u64::saturating_add);
        costs.fold(Cost::default(), |a, b| Cost {
            instructions: a.instructions + b.instructions,
            bytes: add(a.bytes, b.bytes),
            vgprs: add(a.vgprs, b.vgprs),
            sgprs: add(a.sgprs, b.sgprs),
            scratch: add(a.scratch, b.scratch),
        })
    }

    /// This cost, less the figures that `other` does not know.
    pub fn comparable_with(self, other: Cost) -> Cost {
        Cost {
            instructions: self.instructions,
            bytes: other.bytes.and(self.bytes),
            vgprs: other.vgprs.and(self.vgprs),
            sgprs: other.sgprs.and(self.sgprs),
            scratch: other.scratch.and(self.scratch),
        }
    }
}

/// The functions of `assembly`, by name.
pub(super) fn functions(assembly: &str) -> HashMap<&str, MachineCode> {
    let texts = assembly.split("-- Begin function ").skip(1).filter_map(|text| text.split_once('\n'));
    texts.map(|(name, text)| (name, function(text))).collect()
}

fn function(text: &str) -> MachineCode {
    let (code, notes) = text.split_once("-- End function").unwrap_or((text, ""));
    let mut function = MachineCode::default();
    for line in code.lines() {
        let words: Vec<&str> = line.split_whitespace().take_while(|it| !it.starts_with([';', '#'])).collect();
        let Some(first) = words.first() else { continue };
        if first.starts_with(".LBB") {
            function.lines.push(words.join(" "));
        } else if line.starts_with('\t') && first.starts_with(char::is_alphabetic) && !first.ends_with(':') {
            function.lines.push(format!("  {}", words.join(" ")));
            function.cost.instructions += 1;
        }
    }
    let figure = |label: &str| notes.lines().find_map(|line| line.strip_prefix(label))?.trim().parse().ok();
    function.cost.bytes = figure("; codeLenInByte =");
    function.cost.vgprs = figure("; NumVgprs:");
    function.cost.sgprs = figure("; TotalNumSgprs:");
    function.cost.scratch = figure("; ScratchSize:");
    function
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_instructions_count_and_an_expression_is_unknown() {
        let assembly = "\t.globl\t\"a b\" ; -- Begin function a b\n\"a b\": ; @\"a b\"\n; %bb.0:\n\ts_nop 0 ; why\n\
            .LBB0_1:\n\t; wave barrier\n\ts_endpgm\n\t.amdhsa_kernel a\n\t\t.amdhsa_next_free_vgpr 9\n.Lfunc_end0:\n\
            ; -- End function\n\ts_code_end\n; codeLenInByte = 8\n; TotalNumSgprs: 6\n\
            ; NumVgprs: max(41, amdgpu.max_num_vgpr)\n; ScratchSize: 16\n";
        let function = &functions(assembly)["a b"];
        assert_eq!(function.lines, ["  s_nop 0", ".LBB0_1:", "  s_endpgm"]);
        assert_eq!(function.cost.figures(), [Some(2), Some(8), None, Some(6), Some(16)]);
    }
}
