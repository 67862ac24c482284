//! Ranks keep their order however instructions arrive.

use gisel_mir::{Function, Position, op};

#[test]
fn precedes_agrees_with_the_list_after_crowded_insertions() {
    // Always at the top, always before the last, and always in the very middle.
    let places: [fn(usize) -> usize; 3] = [|_| 0, |len| len - 1, |len| len / 2];
    for place in places {
        let mut function = Function::new("f");
        let block = function.add_block();
        let mut expected = vec![function.create_inst(op::G_TRAP, 0, [])];
        function.insert(expected[0], Position::End(block));
        for _ in 0..3000 {
            let (inst, at) = (function.create_inst(op::G_TRAP, 0, []), place(expected.len()));
            function.insert(inst, Position::Before(expected[at]));
            expected.insert(at, inst);
        }
        assert!(function.insts().eq(expected.iter().copied()));
        assert!(expected.windows(2).all(|pair| function.precedes(pair[0], pair[1])));
    }
}
