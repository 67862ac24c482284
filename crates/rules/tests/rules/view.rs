//! Tools can read declarations back.

use gisel_mir::Type;
use gisel_rules::view::{Body, Declaration, Form, Operation};

#[test]
fn a_rule_keeps_its_arguments_and_conditions_in_a_branch_that_is_not_taken() {
    let table = crate::load(
        "if has(fast) { rules G_ADD { if !has(16-bit) { minScalar(0, s32) } } } else { let N = 1 }",
    );
    let [.., Declaration::If(outer, then, otherwise)] = &table.declarations()[..] else { panic!("no `if`") };
    assert!(matches!(outer.form(), Form::Has(feature) if feature.as_str() == "fast"));
    assert!(matches!(&otherwise[..], [Declaration::Let(heading, _)] if heading.place.file() == "test.rules"));
    let [Declaration::Rules(_, lines, _)] = &then[..] else { panic!("no block") };
    let [Declaration::If(inner, lines, _)] = &lines[..] else { panic!("no inner `if`") };
    assert_eq!(inner.text(), "!has(16-bit)");
    let [Declaration::Rule(_, "minScalar", arguments)] = &lines[..] else { panic!("no rule") };
    assert!(matches!([arguments[0].1.form(), arguments[1].1.form()], [Form::Int(0), Form::Type(Type::S32)]));
}

#[test]
fn a_clause_keeps_its_guard_and_statements() {
    let table = crate::load("expand f(%d, %x) if flag(afn) { %d = G_FABS %x }");
    let [.., Declaration::Clause(_, Some(guard), Body::Statements(lines))] = &table.declarations()[..] else {
        panic!("no clause")
    };
    let Operation::Emit { opcode, operands, .. } = &lines[0].operation else { panic!("no instruction") };
    assert_eq!((guard.text(), opcode.text(), lines[0].results[0].0), ("flag(afn)", "G_FABS", 0));
    assert!(matches!(operands[0].form(), Form::Local(1)));
}
