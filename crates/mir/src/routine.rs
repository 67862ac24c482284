//! The routines of the C library and of the compiler's runtime that stand in for instructions.

use std::sync::LazyLock;

use crate::op::*;
use crate::{Opcode, Predicate, Properties, counted};

/// A library routine, under the name that LLVM calls it by.
#[derive(Clone, Debug)]
pub struct Routine {
    /// Such as `__divsi3` or `sinf`.
    pub name: String,
    /// The instruction that it computes.
    pub opcode: Opcode,
    /// For a comparison: the relation of its arguments, and how its result then compares with zero.
    pub relation: Option<(Predicate, Predicate)>,
    /// One for each register source of the instruction.
    pub parameters: Vec<CType>,
    /// What it returns: the instruction's first result, unless it is a comparison.
    pub result: Option<CType>,
    /// The remaining results. It stores each through a pointer that follows the parameters.
    pub stored: Vec<CType>,
}

/// How a routine sees a value, with its size in bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum CType {
    /// An integer that is passed with undef bits above it.
    Bits(u32),
    /// An integer that is passed sign-extended.
    Signed(u32),
    /// An integer that is passed zero-extended.
    Unsigned(u32),
    /// A float.
    Float(u32),
    /// A pointer or a length, whose size is the target's.
    Address,
}

impl CType {
    /// The size, unless it is the target's.
    pub fn bits(self) -> Option<u32> {
        match self {
            CType::Bits(bits) | CType::Signed(bits) | CType::Unsigned(bits) | CType::Float(bits) => {
                Some(bits)
            }
            CType::Address => None,
        }
    }

    fn with_bits(self, bits: u32) -> CType {
        match self {
            CType::Bits(_) | CType::Address => CType::Bits(bits),
            CType::Signed(_) => CType::Signed(bits),
            CType::Unsigned(_) => CType::Unsigned(bits),
            CType::Float(_) => CType::Float(bits),
        }
    }
}

/// Each size, with the letters that stand for it in the runtime's names.
const INTEGERS: [(u32, &str); 3] = [(32, "si"), (64, "di"), (128, "ti")];
const FLOATS: [(u32, &str); 4] = [(16, "hf"), (32, "sf"), (64, "df"), (128, "tf")];

const INTEGER_ARITHMETIC: [(Opcode, &str); 5] =
    [(G_MUL, "mul"), (G_SDIV, "div"), (G_UDIV, "udiv"), (G_SREM, "mod"), (G_UREM, "umod")];
const FLOAT_ARITHMETIC: [(Opcode, &str); 4] =
    [(G_FADD, "add"), (G_FSUB, "sub"), (G_FMUL, "mul"), (G_FDIV, "div")];

#[rustfmt::skip]
const COMPARISONS: [(&str, Predicate, Predicate); 7] = {
    use Predicate::*;
    [("eq", FOeq, Eq), ("ne", FUne, Ne), ("ge", FOge, Sge), ("lt", FOlt, Slt), ("le", FOle, Sle),
     ("gt", FOgt, Sgt), ("unord", FUno, Ne)]
};

/// Functions of the C library whose parameters and result are all of one float type.
#[rustfmt::skip]
const MATHEMATICS: &[(Opcode, &str)] = &[
    (G_FREM, "fmod"), (G_FMA, "fma"), (G_FSQRT, "sqrt"), (G_FPOW, "pow"),
    (G_FEXP, "exp"), (G_FEXP2, "exp2"), (G_FEXP10, "exp10"), (G_FLOG, "log"), (G_FLOG2, "log2"), (G_FLOG10, "log10"),
    (G_FSIN, "sin"), (G_FCOS, "cos"), (G_FTAN, "tan"), (G_FSINH, "sinh"), (G_FCOSH, "cosh"), (G_FTANH, "tanh"),
    (G_FASIN, "asin"), (G_FACOS, "acos"), (G_FATAN, "atan"), (G_FATAN2, "atan2"),
    (G_FCEIL, "ceil"), (G_FFLOOR, "floor"), (G_FRINT, "rint"), (G_FNEARBYINT, "nearbyint"),
    (G_INTRINSIC_TRUNC, "trunc"), (G_INTRINSIC_ROUND, "round"), (G_INTRINSIC_ROUNDEVEN, "roundeven"),
    (G_FMINNUM, "fmin"), (G_FMAXNUM, "fmax"), (G_FMINIMUMNUM, "fminimum_num"), (G_FMAXIMUMNUM, "fmaximum_num"),
];

const ROUNDINGS: [(Opcode, &str); 4] = [
    (G_LROUND, "lround"),
    (G_LLROUND, "llround"),
    (G_INTRINSIC_LRINT, "lrint"),
    (G_INTRINSIC_LLRINT, "llrint"),
];

impl Routine {
    /// Every routine. One with an exponent or a `long` is there for each size that LLVM may give that,
    /// the usual one first.
    pub fn all() -> &'static [Routine] {
        static ALL: LazyLock<Vec<Routine>> = LazyLock::new(|| {
            let mut all = Routines::default();
            all.integers();
            all.floats();
            all.conversions();
            all.blocks();
            all.0
        });
        &ALL
    }

    /// The routine `name` that computes `opcode` on one of `types` for each type index. It sees each operand as
    /// LLVM's routines for that opcode do, if there are any. The error is its cause in words.
    pub fn computing(name: &str, opcode: Opcode, types: &[CType]) -> Result<Routine, String> {
        let (signature, llvms) = (opcode.signature(), Routine::all().iter().find(|it| it.opcode == opcode));
        let indices: Option<Vec<usize>> =
            (0..signature.num_operands()).map(|operand| signature.type_index(operand)).collect();
        let acts = Properties::LOAD | Properties::STORE | Properties::TERMINATOR | Properties::SIDE_EFFECTS;
        let is_function = !signature.is_variadic() && signature.num_defs() > 0 && !opcode.is(acts);
        let Some(indices) = indices.filter(|_| is_function && opcode.is(Properties::GENERIC)) else {
            let advice = llvms.map(|it| format!("; name one of LLVM's routines, such as `{}`", it.name));
            return Err(format!("{opcode} is no function of registers alone{}", advice.unwrap_or_default()));
        };
        if types.len() != signature.num_types() {
            return Err(format!(
                "{opcode} takes {}, not {}",
                counted(signature.num_types(), "type"),
                types.len()
            ));
        }
        let mut usual =
            llvms.into_iter().flat_map(|it| it.result.iter().chain(&it.stored).chain(&it.parameters));
        let seen_as = |index: usize| {
            usual.next().zip(types[index].bits()).map_or(types[index], |(usual, bits)| usual.with_bits(bits))
        };
        let mut stored: Vec<CType> = indices.into_iter().map(seen_as).collect();
        let parameters = stored.split_off(signature.num_defs());
        let result = llvms.is_none_or(|it| it.result.is_some()).then(|| stored.remove(0));
        Ok(Routine { name: name.to_owned(), opcode, relation: None, parameters, result, stored })
    }
}

#[derive(Default)]
struct Routines(Vec<Routine>);

impl Routines {
    fn add(
        &mut self,
        opcode: Opcode,
        name: String,
        result: impl Into<Option<CType>>,
        parameters: &[CType],
    ) -> &mut Routine {
        let (parameters, result) = (parameters.to_vec(), result.into());
        self.0.push_mut(Routine { name, opcode, relation: None, parameters, result, stored: Vec::new() })
    }

    fn integers(&mut self) {
        for (bits, mode) in INTEGERS {
            let integer = CType::Bits(bits);
            for (opcode, stem) in INTEGER_ARITHMETIC {
                self.add(opcode, format!("__{stem}{mode}3"), integer, &[integer; 2]);
            }
            self.add(G_CTLZ_ZERO_UNDEF, format!("__clz{mode}2"), integer, &[integer]);
        }
    }

    fn floats(&mut self) {
        for (&(bits, mode), suffix) in FLOATS[1..].iter().zip(["f", "", "l"]) {
            let (float, int) = (CType::Float(bits), CType::Signed(32));
            for (opcode, stem) in FLOAT_ARITHMETIC {
                self.add(opcode, format!("__{stem}{mode}3"), float, &[float; 2]);
            }
            for (stem, relation, sign) in COMPARISONS {
                self.add(G_FCMP, format!("__{stem}{mode}2"), int, &[float; 2]).relation =
                    Some((relation, sign));
            }
            for &(opcode, stem) in MATHEMATICS {
                let parameters = vec![float; opcode.signature().num_operands() - 1];
                self.add(opcode, format!("{stem}{suffix}"), float, &parameters);
            }
            for (opcode, stem) in ROUNDINGS {
                for &long in if stem.starts_with("ll") { &[64][..] } else { &[64, 32] } {
                    self.add(opcode, format!("{stem}{suffix}"), CType::Signed(long), &[float]);
                }
            }
            for exponent in [32, 16, 64].map(CType::Signed) {
                self.add(G_FPOWI, format!("__powi{mode}2"), float, &[float, exponent]);
                self.add(G_FLDEXP, format!("ldexp{suffix}"), float, &[float, exponent]);
            }
            self.add(G_FMODF, format!("modf{suffix}"), float, &[float]).stored = vec![float];
            self.add(G_FSINCOS, format!("sincos{suffix}"), None, &[float]).stored = vec![float; 2];
        }
    }

    fn conversions(&mut self) {
        for (place, (bits, mode)) in FLOATS.into_iter().enumerate() {
            let float = CType::Float(bits);
            for &(wide_bits, wide_mode) in &FLOATS[place + 1..] {
                let wide = CType::Float(wide_bits);
                self.add(G_FPEXT, format!("__extend{mode}{wide_mode}2"), wide, &[float]);
                self.add(G_FPTRUNC, format!("__trunc{wide_mode}{mode}2"), float, &[wide]);
            }
            for (size, integer) in INTEGERS {
                self.add(G_FPTOSI, format!("__fix{mode}{integer}"), CType::Signed(size), &[float]);
                self.add(G_FPTOUI, format!("__fixuns{mode}{integer}"), CType::Unsigned(size), &[float]);
                self.add(G_SITOFP, format!("__float{integer}{mode}"), float, &[CType::Signed(size)]);
                self.add(G_UITOFP, format!("__floatun{integer}{mode}"), float, &[CType::Unsigned(size)]);
            }
        }
    }

    fn blocks(&mut self) {
        use CType::{Address, Bits};
        self.add(G_MEMCPY, "memcpy".into(), None, &[Address; 3]);
        self.add(G_MEMMOVE, "memmove".into(), None, &[Address; 3]);
        self.add(G_MEMSET, "memset".into(), None, &[Address, Bits(8), Address]);
        self.add(G_BZERO, "bzero".into(), None, &[Address; 2]);
    }
}
