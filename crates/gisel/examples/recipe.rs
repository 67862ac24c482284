//! Registers a predicate and a recipe, both in Rust, and names them in a rule.

use gisel::legalizer::Outcome;
use gisel::mir::Inst;
use gisel::{Rewriter, Simulator, Target, op};

const RULES: &str = "
rules G_MUL {
  customIf(isWord) with multiply_by_shifts
  inherited
}";

const MIR: &str = "
name: times_ten
body: |
  bb.0:
    %0:_(s32) = COPY $vgpr0
    %1:_(s32) = G_CONSTANT i32 10
    %2:_(s32) = G_MUL %0, %1
    $vgpr0 = COPY %2
";

/// Runs the example.
pub fn main() -> Result<(), gisel::Error> {
    let mut target = Target::amdgpu();
    target.add_predicate("isWord", |query| query.types[0].is_scalar() && query.types[0].bits() == 32);
    target.hooks_mut().recipe("multiply_by_shifts", multiply_by_shifts);

    let legal = Simulator::new(target).cpu("fiji").rules("shifts.rules", RULES).legalize(MIR)?;
    print!("{legal}");
    assert!(legal.matches("G_SHL").count() == 2 && !legal.contains("G_MUL"));
    Ok(())
}

/// Adds one shifted copy for each set bit of a constant factor. That takes a loop, which a template
/// cannot have. Any other product is accepted as it is.
fn multiply_by_shifts(rw: &mut Rewriter<'_>, inst: Inst) -> Outcome {
    let [product, x, factor] = [0, 1, 2].map(|operand| rw.reg(inst, operand));
    let Some(factor) = gisel::Function::constant(rw, factor) else { return Ok(()) };
    let ty = rw.ty(product);
    let mut sum = None;
    for bit in (0..factor.width()).filter(|&bit| factor.bit(bit)) {
        let amount = rw.constant(ty, bit);
        let term = rw.op(op::G_SHL, ty, &[x, amount]);
        sum = Some(sum.map_or(term, |sum| rw.op(op::G_ADD, ty, &[sum, term])));
    }
    let sum = sum.unwrap_or_else(|| rw.constant(ty, 0));
    rw.copy(product, sum);
    rw.erase(inst);
    Ok(())
}
