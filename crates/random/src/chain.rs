//! A long block, for showing how cost grows.

/// A function called `name` with `length` additions and multiplications of `<4 x s16>`, each of which
/// reads the one before and one shared operand. A pass that scans blocks or use lists is quadratic on it.
pub fn chain(name: &str, length: usize) -> String {
    let mut text = format!(
        "---\nname: {name}\nbody: |\n  bb.0:\n    liveins: $vgpr0_vgpr1, $vgpr2_vgpr3\n    \
         %0:_(<4 x s16>) = COPY $vgpr0_vgpr1\n    %1:_(<4 x s16>) = COPY $vgpr2_vgpr3\n"
    );
    for (previous, opcode) in (1..=length).zip(["G_ADD", "G_MUL"].into_iter().cycle()) {
        text += &format!("    %{}:_(<4 x s16>) = {opcode} %{previous}, %0\n", previous + 1);
    }
    text + &format!("    $vgpr0_vgpr1 = COPY %{}\n...\n", length + 1)
}
