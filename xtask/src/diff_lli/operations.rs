//! Each operation, in MIR and in LLVM IR.
//!
//! Both compute `%r` from `%a`, `%b` and `%c`. In MIR, `T` is the type under test. In IR, `T` is that
//! type as an integer or a float, and `I` always as an integer. `W` is an integer twice as wide.

/// What `T` ranges over.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Class {
    Integer,
    /// Integers of a whole number of 16-bit parts.
    Swappable,
    Float,
}

pub struct Operation {
    pub class: Class,
    pub mir: String,
    pub ir: String,
}

/// Opcodes with an IR instruction that takes two operands.
const INSTRUCTIONS: &[(Class, &str)] = &[
    (Class::Integer, "add sub mul udiv sdiv urem srem and or xor shl lshr ashr"),
    (Class::Float, "fadd fsub fmul fdiv frem"),
];

/// Opcodes with an intrinsic on so many operands of their own type, as `OPCODE:intrinsic`.
const INTRINSICS: &[(Class, usize, &str)] = &[
    (Class::Integer, 1, "CTPOP:ctpop BITREVERSE:bitreverse"),
    (Class::Swappable, 1, "BSWAP:bswap"),
    (Class::Integer, 2, "SMIN:smin SMAX:smax UMIN:umin UMAX:umax UADDSAT:uadd.sat SADDSAT:sadd.sat"),
    (Class::Integer, 2, "USUBSAT:usub.sat SSUBSAT:ssub.sat USHLSAT:ushl.sat SSHLSAT:sshl.sat"),
    (Class::Integer, 3, "FSHL:fshl FSHR:fshr"),
    (Class::Float, 1, "FABS:fabs FSQRT:sqrt FCEIL:ceil FFLOOR:floor FRINT:rint FNEARBYINT:nearbyint"),
    (Class::Float, 1, "INTRINSIC_TRUNC:trunc INTRINSIC_ROUND:round INTRINSIC_ROUNDEVEN:roundeven"),
    (Class::Float, 1, "FEXP:exp FEXP2:exp2 FEXP10:exp10 FLOG:log FLOG2:log2 FLOG10:log10 FSIN:sin FCOS:cos"),
    (Class::Float, 2, "FPOW:pow FCOPYSIGN:copysign FMINNUM:minnum FMAXNUM:maxnum FMINIMUM:minimum"),
    (Class::Float, 2, "FMAXIMUM:maximum FMINIMUMNUM:minimumnum FMAXIMUMNUM:maximumnum"),
    (Class::Float, 3, "FMA:fma"),
];

/// The rest, with `;` between instructions. `%r` is an integer here.
#[rustfmt::skip]
const OTHERS: &[(Class, &str, &str)] = &[
    (Class::Integer, "%r:_(T) = G_ABS %a", "%r = call T @llvm.abs(T %a, i1 0)"),
    (Class::Integer, "%r:_(T) = G_CTLZ %a", "%r = call T @llvm.ctlz(T %a, i1 0)"),
    (Class::Integer, "%r:_(T) = G_CTTZ %a", "%r = call T @llvm.cttz(T %a, i1 0)"),
    (Class::Integer, "%r:_(T) = G_ROTL %a, %b", "%r = call T @llvm.fshl(T %a, T %a, T %b)"),
    (Class::Integer, "%r:_(T) = G_ROTR %a, %b", "%r = call T @llvm.fshr(T %a, T %a, T %b)"),
    (Class::Integer, "%r:_(s8) = G_SCMP %a, %b", "%r = call i8 @llvm.scmp(T %a, T %b)"),
    (Class::Integer, "%r:_(s8) = G_UCMP %a, %b", "%r = call i8 @llvm.ucmp(T %a, T %b)"),
    (Class::Integer, "%r:_(s256) = G_SEXT %a", "%r = sext T %a to i256"),
    (Class::Integer, "%r:_(T) = G_SEXT_INREG %a, 3", "%x = trunc T %a to i3; %r = sext i3 %x to T"),
    (Class::Integer, "%r:_(T) = G_UMULH %a, %b",
        "%x = zext T %a to W; %y = zext T %b to W; %p = mul W %x, %y; %h = lshr W %p, N; %r = trunc W %h to T"),
    (Class::Integer, "%r:_(T) = G_SMULH %a, %b",
        "%x = sext T %a to W; %y = sext T %b to W; %p = mul W %x, %y; %h = lshr W %p, N; %r = trunc W %h to T"),
    (Class::Integer, "%r:_(s32) = G_SITOFP %a", "%x = sitofp T %a to float; %r = bitcast float %x to i32"),
    (Class::Integer, "%r:_(s32) = G_UITOFP %a", "%x = uitofp T %a to float; %r = bitcast float %x to i32"),
    (Class::Integer, "%r:_(s64) = G_SITOFP %a", "%x = sitofp T %a to double; %r = bitcast double %x to i64"),
    (Class::Integer, "%r:_(s64) = G_UITOFP %a", "%x = uitofp T %a to double; %r = bitcast double %x to i64"),
    (Class::Float, "%r:_(T) = G_FNEG %a", "%x = fneg T %a; %r = bitcast T %x to I"),
    (Class::Float, "%r:_(s32) = G_FPTOSI %a", "%r = fptosi T %a to i32"),
    (Class::Float, "%r:_(s64) = G_FPTOUI %a", "%r = fptoui T %a to i64"),
    (Class::Float, "%r:_(s13) = G_FPTOSI_SAT %a", "%r = call i13 @llvm.fptosi.sat(T %a)"),
    (Class::Float, "%r:_(s64) = G_FPTOUI_SAT %a", "%r = call i64 @llvm.fptoui.sat(T %a)"),
    (Class::Float, "%r:_(s1) = G_IS_FPCLASS %a, 341", "%r = call i1 @llvm.is.fpclass(T %a, i32 341)"),
    (Class::Float, "%r:_(s1) = G_IS_FPCLASS %a, 211", "%r = call i1 @llvm.is.fpclass(T %a, i32 211)"),
    (Class::Float, "%n:_(s8) = G_TRUNC %b; %r:_(T) = G_FLDEXP %a, %n",
        "%n = trunc I %raw.b to i8; %e = sext i8 %n to i32; %x = call T @llvm.ldexp(T %a, i32 %e); %r = bitcast T %x to I"),
    (Class::Float, "%m:_(T), %r:_(s32) = G_FFREXP %a", "%x = call {T, i32} @llvm.frexp(T %a); %r = extractvalue {T, i32} %x, 1"),
];

pub fn all() -> Vec<Operation> {
    let mut all = Vec::new();
    let mut add = |class, mir: String, ir: String| all.push(Operation { class, mir, ir });
    let as_integer = "%r = bitcast T %x to I";
    for &(class, names) in INSTRUCTIONS {
        for name in names.split(' ') {
            let mir = format!("%r:_(T) = G_{} %a, %b", name.to_uppercase());
            add(class, mir, format!("%x = {name} T %a, %b; {as_integer}"));
        }
    }
    for &(class, count, pairs) in INTRINSICS {
        let operands = &["%a", "%b", "%c"][..count];
        for (opcode, name) in pairs.split(' ').filter_map(|pair| pair.split_once(':')) {
            let call = format!("%x = call T @llvm.{name}(T {}); {as_integer}", operands.join(", T "));
            add(class, format!("%r:_(T) = G_{opcode} {}", operands.join(", ")), call);
        }
    }
    for name in ["uadd", "sadd", "usub", "ssub", "umul", "smul"] {
        let call = format!(
            "%x = call {{T, i1}} @llvm.{name}.with.overflow(T %a, T %b); %r = extractvalue {{T, i1}} %x, 1"
        );
        add(Class::Integer, format!("%v:_(T), %r:_(s1) = G_{}O %a, %b", name.to_uppercase()), call);
    }
    for predicate in gisel::mir::Predicate::ALL {
        let (class, name) =
            if predicate.is_float() { (Class::Float, "fcmp") } else { (Class::Integer, "icmp") };
        let mir = format!("%r:_(s1) = G_{} {predicate}, %a, %b", name.to_uppercase());
        add(class, mir, format!("%r = {name} {} T %a, %b", predicate.name()));
    }
    OTHERS.iter().for_each(|&(class, mir, ir)| add(class, mir.to_owned(), ir.to_owned()));
    all
}
