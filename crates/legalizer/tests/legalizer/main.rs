//! The engine by itself, on tiny tables.

mod quirks;

use gisel_legalizer::{Failure, FailureKind, Hooks, Legalizer, LegalizerOptions};
use gisel_mir::{Diagnostic, Opcode, Properties, op, parse_functions};
use gisel_rules::{Loader, NameKind, Table};

const BASE: &str = "feature fast \"\"\nprocessor default: +fast\naddrspace 0: 32\nlet StackSpace = 0\nlet StackAlign = 32\n\
                    let isAllowedAccess = true\nlet isFastAccess = true\nlet isFreeTruncation = true\n";

/// A table in which every opcode that `rules` does not name is legal.
fn table(rules: &str, hooks: &Hooks) -> Result<Table, Diagnostic> {
    let is_open = |opcode: &Opcode| {
        opcode.is(Properties::GENERIC)
            && !opcode.is_intrinsic()
            && !rules.contains(&format!("rules {opcode} "))
    };
    let others: Vec<&str> = Opcode::builtins().filter(is_open).map(Opcode::name).collect();
    let overlay = format!("{rules}\nrules {} {{\n  alwaysLegal()\n}}", others.join(", "));
    Loader::new(&[("base.rules", BASE)], "base.rules")
        .names(NameKind::Recipe, hooks.recipe_names())
        .parameters(hooks.declared_parameters())
        .overlay("test.rules", &overlay)
        .load()
}

/// The legalized form of `insts`, which `; ` separates.
fn legalize(rules: &str, hooks: &Hooks, insts: &str) -> Result<String, Failure> {
    let table = table(rules, hooks).unwrap_or_else(|error| panic!("{error}"));
    let mir = format!("name: f\nbody: |\n  bb.0:\n    {}\n", insts.replace("; ", "\n    "));
    let functions = parse_functions("f.mir", &mir, table.dialect());
    let mut function = functions.unwrap_or_else(|error| panic!("{error}")).remove(0);
    Legalizer::new(&table, hooks, &LegalizerOptions::default()).run(&mut function)?;
    Ok(function.display_body())
}

#[test]
fn a_recipe_that_forgets_to_erase_is_an_error() {
    let mut hooks = Hooks::default();
    hooks.recipe("forgetful", |rw, inst| {
        rw.undef(rw.reg(inst, 0));
        Ok(())
    });
    for (opcode, ty) in [(op::G_FREEZE, "s32"), (op::G_TRUNC, "s16")] {
        let rules = format!("rules {opcode} {{\n  custom() with forgetful\n}}");
        let insts = format!("%0:_(s32) = COPY $r0; %1:_({ty}) = {opcode} %0; RET %1");
        let failure = legalize(&rules, &hooks, &insts).unwrap_err();
        assert_eq!(failure.kind(), FailureKind::BadRecipe);
        assert_eq!(failure.reason(), "the recipe defined %1 anew, but did not erase the instruction");
    }
}

#[test]
fn a_parameter_of_the_wrong_type_is_refused_at_load() {
    let hooks = Hooks::default();
    for (name, _) in hooks.declared_parameters() {
        let error = table(&format!("let {name} = s32"), &hooks).err().unwrap_or_else(|| panic!("{name}"));
        assert!(error.message().contains(name) && error.to_string().contains("test.rules:1"), "{error}");
    }
}

#[test]
fn a_switch_that_cannot_be_evaluated_is_an_error() {
    let rules = "let DropsPoisonFlags = 1 / (size(0) - 16) == 0\nrules G_ADD {\n  legalFor(s32)\n  minScalar(0, s32)\n}";
    let insts = "%0:_(s16) = COPY $r0; %1:_(s16) = nuw G_ADD %0, %0; RET %1";
    let failure = legalize(rules, &Hooks::default(), insts).unwrap_err();
    assert!(failure.reason().contains("test.rules:1"), "{}", failure.reason());
}
