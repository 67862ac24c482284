//! Templates expand into a plain builder, which does neither folding nor CSE.

use gisel_mir::{
    Builder, Diagnostic, Dst, Flags, Function, MemOperand, Opcode, Operand, Reg, Symbol, Type, op,
};
use gisel_rules::{Answer, Host, Loader, Origin, Query, Table};
use smallvec::SmallVec;

use crate::load;

struct Recorder<'a> {
    table: &'a Table,
    builder: Builder<'a>,
}

impl Host for Recorder<'_> {
    fn function(&mut self) -> &mut Function {
        self.builder.function
    }

    fn emit(
        &mut self,
        opcode: Opcode,
        results: &[Dst],
        sources: &[Operand],
        flags: Flags,
        _: Option<MemOperand>,
    ) -> SmallVec<[Reg; 2]> {
        let inst = self.builder.inst(opcode, results, sources);
        self.function().set_flags(inst, flags);
        self.function().defs(inst).collect()
    }

    fn insert(&mut self, inst: gisel_mir::Inst) {
        self.builder.function.insert(inst, self.builder.position);
    }

    fn constant(&mut self, opcode: Opcode, result: Dst, element: Operand) -> Reg {
        self.emit(opcode, &[result], &[element], Flags::empty(), None)[0]
    }

    fn answer(&mut self, query: &Query) -> Answer {
        self.table.answer(query)
    }

    fn fact(&mut self, name: Symbol, _: &[Operand]) -> Result<Option<i128>, Diagnostic> {
        Ok((name.as_str() == "seven").then_some(7))
    }

    fn call(
        &mut self,
        _: Symbol,
        results: &[Dst],
        arguments: &[Operand],
    ) -> Result<SmallVec<[Reg; 2]>, Diagnostic> {
        Ok(self.emit(op::G_FREEZE, results, arguments, Flags::empty(), None))
    }
}

/// Expands `f` for `%0 = nnan afn G_FNEG %1` on `ty`. Gives the new code, or else the outcome.
fn expand(ty: Type, text: &str) -> String {
    expand_in(&load(text), ty)
}

pub fn expand_in(table: &Table, ty: Type) -> String {
    let mut function = Function::new("f");
    let operands = [function.new_reg(ty).into(), function.new_reg(ty).into()];
    let inst = function.create_inst(op::G_FNEG, 1, operands);
    function.set_flags(inst, Flags::NNAN | Flags::AFN);
    let mut host = Recorder { table, builder: Builder::in_new_block(&mut function) };
    let outcome = table.expand(table.template("f".into()).unwrap(), inst, &mut host);
    let code: Vec<_> =
        function.insts().map(|inst| function.display_inst(inst).replace("%1:_", "%1")).collect();
    match outcome {
        Err(error) => format!("{}: {}", error.location().unwrap(), error.message()),
        Ok(outcome) if code.is_empty() => format!("{outcome:?}"),
        Ok(_) => code.join("\n"),
    }
}

#[test]
fn statements_build_in_order_with_their_flags() {
    let text = "expand f(%d, %x) {
        let Half = scalar(size(%x) / 2)
        %late:s32 = reserve
        %lo:Half, %_:Half = G_UNMERGE_VALUES %x
        %late = inherit(-afn) nsz G_FPEXT %lo
        %c:s1 = inherit(afn, ninf) G_FCMP floatpred(olt), %late, %x
        %d = inherit (if opcode == G_FNEG then G_SEXT_INREG else G_ADD) %late, seven() + 1
    }";
    let expected = "\
%3:_(s16), %4:_(s16) = G_UNMERGE_VALUES %1(s32)
%2:_(s32) = nnan nsz G_FPEXT %3(s16)
%5:_(s1) = afn G_FCMP floatpred(olt), %2(s32), %1
%0:_(s32) = nnan afn G_SEXT_INREG %2, 8";
    assert_eq!(expand(Type::S32, text), expected);
}

#[test]
fn an_alias_copies_only_into_a_given_register() {
    let text = "expand same(%d, %x) { %d = %x }
        expand apply(%d, %x, what) { %d = what %x }
        expand f(%d, %x) {
          %a:s32 = call same(%x)
          %b:s32 = call apply(%a, G_FABS)
          %c:s32 = call freeze(%b)
          %e = if flag(nnan, afn) then %c else %x
          %d = call same(%e)
        }";
    assert_eq!(
        expand(Type::S32, text),
        "%2:_(s32) = G_FABS %1\n%3:_(s32) = G_FREEZE %2\n%0:_(s32) = COPY %3(s32)"
    );
}

#[test]
fn constants_take_the_width_of_their_result() {
    for (bits, source, expected) in [
        (12, "G_CONSTANT splatByte(0x55)", "i12 1365"),
        (8, "G_CONSTANT highBits(4) | 1", "i8 -15"),
        (200, "G_CONSTANT ~lowBits(200)", "i200 0"),
        (130, "G_CONSTANT lowBits(size(%x) - 1)", "i130 680564733841876926926749214863536422911"),
        (1025, "G_CONSTANT bit(1024) >> 1020", "i1025 16"),
        (1025, "G_CONSTANT -2", "i1025 -2"),
        (16, "G_FCONSTANT 1", "half 0xH3C00"),
        (32, "G_FCONSTANT -0x1.8p+3", "float -1.200000e+01"),
        (32, "G_FCONSTANT bits(0x3f000000)", "float 5.000000e-01"),
        (64, "G_FCONSTANT 0x1p-1074 * 0x1p+1023 * 0x1p+53", "double 4.000000e+00"),
    ] {
        let code = expand(Type::scalar(bits), &format!("expand f(%d, %x) {{ %d = {source} }}"));
        assert!(code.ends_with(expected), "{source} gives {code}");
    }
}

#[test]
fn the_first_clause_whose_guard_holds_is_used() {
    let text = "rules G_ADD { legalFor(s8) }
        expand f(%d, %x, %y) = unchanged
        expand f(%d, %x) if unknowable() + 1 > 0 || known(unknowable()) = unchanged
        expand f(%d, %x) if isLegal(G_ADD, %x) = by_hand
        expand f(%d, %x) if size(0) == 16 = unchanged";
    let outcomes = [Type::S8, Type::S16, Type::S32].map(|ty| expand(ty, text));
    assert_eq!(outcomes, ["Recipe(\"by_hand\")", "Unchanged", "NoClause"]);
}

#[test]
fn faults_point_into_the_template() {
    for (body, expected) in [
        ("", "1:8: this clause never defines result 0"),
        ("%d = G_FCONSTANT 1.0", "1:37: no float has 8 bits"),
        ("%d = G_ADD %x, 1", "1:20: source 1 of G_ADD must be a register"),
        ("%d = G_ZEXT %x", "1:20: G_ZEXT needs a wider result"),
        ("%d = G_ICMP 3, %x, %x", "1:20: G_ICMP needs an `intpred(...)`"),
        ("%d = G_FABS %d", "1:20: this uses a register before it is defined"),
        ("%x = G_CONSTANT 1\n%d = %x", "1:20: this defines a register that is a source"),
        ("%r:s8 = reserve\n%d = %x", "1:8: this leaves a result or a reserved register without a definition"),
        ("%d = call f(%x)", "1:20: calls nest deeper than the limit of 200 levels"),
    ] {
        assert_eq!(
            expand(Type::S8, &format!("expand f(%d, %x) {{ {body} }}")),
            format!("test.rules:{expected}")
        );
    }
}

#[test]
fn only_built_in_files_skip_the_audit() {
    const ILL_TYPED: &str = "expand f(%d, %x) { %d = G_ZEXT %x }";
    let outcome = |loader: Loader| expand_in(&loader.load().unwrap(), Type::S8);
    let (refused, built) = ("root:1:20: G_ZEXT needs a wider result", "%0:_(s8) = G_ZEXT %1(s8)");
    let listed = || Loader::new(&[("root", ILL_TYPED)], "root");
    assert_eq!(outcome(listed()), refused);
    assert_eq!(outcome(Loader::new(&[], "root").file("root", ILL_TYPED, Origin::User)), refused);
    assert_eq!(outcome(Loader::new(&[], "root").file("root", ILL_TYPED.to_owned(), Origin::BuiltIn)), built);
}
