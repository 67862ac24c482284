//! Reads each function's instructions and resources off llc's assembly.

use std::collections::HashMap;

use gisel_simulator::{CostColumn, MachineCode};

/// The directives by which inline assembly gives an instruction's encoding.
const DATA: [&str; 7] = [".byte", ".short", ".word", ".long", ".quad", ".inst", ".insn"];

/// The functions of `assembly`, by name.
pub(super) fn functions<'a>(
    assembly: &'a str,
    columns: &'static [CostColumn],
) -> HashMap<&'a str, MachineCode> {
    let texts = assembly.split("-- Begin function ").skip(1).filter_map(|text| text.split_once('\n'));
    texts.map(|(name, text)| (name, function(text, columns))).collect()
}

fn function(text: &str, columns: &'static [CostColumn]) -> MachineCode {
    let (code, notes) = text.split_once("-- End function").unwrap_or((text, ""));
    let mut function = MachineCode::default();
    let mut parts = code.split("/*");
    let code = String::from_iter(
        parts.next().into_iter().chain(parts.map(|it| it.split_once("*/").map_or(it, |it| it.1))),
    );
    // Inline assembly comes as it was written: with any indentation, with labels before its instructions, and as data.
    let mut is_inline = false;
    for line in code.lines() {
        is_inline = match line.trim().trim_start_matches([';', '#']) {
            "ASMSTART" | "APP" => true,
            "ASMEND" | "NO_APP" => false,
            _ => is_inline,
        };
        let line = line.split([';', '#']).next().and_then(|code| code.split("//").next()).unwrap_or_default();
        let words: Vec<&str> = line.split_whitespace().collect();
        let (labels, rest) = words.split_at(words.iter().take_while(|word| word.ends_with(':')).count());
        function
            .lines
            .extend(labels.iter().filter(|label| label.starts_with(".LBB")).map(|&label| label.to_owned()));
        let is_code =
            |first: &&str| first.starts_with(char::is_alphabetic) || is_inline && DATA.contains(first);
        if rest.first().is_some_and(is_code) && rest.get(1) != Some(&"=") {
            function.lines.push(format!("  {}", rest.join(" ")));
            function.cost.instructions += 1;
        }
    }
    let figure =
        |column: &'static CostColumn| match notes.lines().find_map(|line| line.strip_prefix(column.label)) {
            None if column.is_optional => None,
            stated => Some((column, stated.and_then(|number| number.trim().parse().ok()))),
        };
    function.cost.figures = columns.iter().filter_map(figure).collect();
    function
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_instruction_counts_and_an_expression_is_unknown() {
        const fn column(label: &'static str, is_optional: bool) -> CostColumn {
            CostColumn { title: label, label, is_optional }
        }
        const COLUMNS: &[CostColumn] =
            &[column("; Bytes:", false), column("; Agprs:", true), column("; Vgprs:", false)];
        let assembly = "\t.globl\t\"a b\" ; -- Begin function a b\n\"a b\": ; @\"a b\"\n\t\tcode_version = 1\n; %bb.0:\n\
            \ts_nop 0 ; why\n.LBB0_1:\n\t;;#ASMSTART\ns_nop 1// more\n again: /* a\nb */ s_nop 2\n.long 3\n\t.p2align 2\n\t;;#ASMEND\n\
            .Lfunc_end0:\n; -- End function\n\ts_code_end\n; Bytes: 8\n; Vgprs: max(41, amdgpu.max_num_vgpr)\n";
        let function = &functions(assembly, COLUMNS)["a b"];
        assert_eq!(function.lines, ["  s_nop 0", ".LBB0_1:", "  s_nop 1", "  s_nop 2", "  .long 3"]);
        assert_eq!(function.cost.figures, [(&COLUMNS[0], Some(8)), (&COLUMNS[2], None)]);
    }
}
