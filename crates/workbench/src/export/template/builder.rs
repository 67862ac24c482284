//! One instruction, as calls on a `MachineIRBuilder`.

use gisel_mir::{Flags, Opcode, ScalarKind, Symbol, op};

use crate::export::cpp::code::{Binding, Code, Sort};
use crate::export::cpp::names::quoted;
use crate::export::cpp::range::Range;
use crate::export::cpp::syntax::uses;
use crate::export::cpp::{integer, operators};
use crate::export::error::{Result, refusal};
use crate::export::expression::flag_names;

/// The builder's methods that take the results and then the sources, and whether each takes flags after those.
#[rustfmt::skip]
const METHODS: &[(Opcode, &str, bool)] = {
    use op::*;
    &[
        (G_ADD, "Add", true), (G_SUB, "Sub", true), (G_MUL, "Mul", true), (G_UMULH, "UMulH", true),
        (G_SMULH, "SMulH", true), (G_UREM, "URem", true), (G_AND, "And", false), (G_OR, "Or", true),
        (G_XOR, "Xor", false), (G_SHL, "Shl", true), (G_LSHR, "LShr", true), (G_ASHR, "AShr", true),
        (G_SMIN, "SMin", false), (G_SMAX, "SMax", false), (G_UMIN, "UMin", false), (G_UMAX, "UMax", false),
        (G_ABS, "Abs", false), (G_CTPOP, "CTPOP", false), (G_CTLZ, "CTLZ", false), (G_CTTZ, "CTTZ", false),
        (G_BSWAP, "BSwap", false), (G_BITREVERSE, "BitReverse", false), (G_ROTL, "RotateLeft", false),
        (G_ROTR, "RotateRight", false), (G_UADDO, "UAddo", false), (G_USUBO, "USubo", false),
        (G_SADDO, "SAddo", false), (G_SSUBO, "SSubo", false), (G_UADDE, "UAdde", false), (G_USUBE, "USube", false),
        (G_ANYEXT, "AnyExt", false), (G_SEXT, "SExt", false), (G_ZEXT, "ZExt", true), (G_TRUNC, "Trunc", true),
        (G_SEXT_INREG, "SExtInReg", false), (G_BITCAST, "Bitcast", false), (G_PTRTOINT, "PtrToInt", false),
        (G_INTTOPTR, "IntToPtr", false), (G_PTR_ADD, "PtrAdd", true), (COPY, "Copy", false),
        (G_SELECT, "Select", true), (G_FREEZE, "Freeze", false), (G_IMPLICIT_DEF, "Undef", false),
        (G_EXTRACT_VECTOR_ELT, "ExtractVectorElement", false), (G_INSERT_VECTOR_ELT, "InsertVectorElement", false),
        (G_FADD, "FAdd", true), (G_FSUB, "FSub", true), (G_FMUL, "FMul", true), (G_FDIV, "FDiv", true),
        (G_FMA, "FMA", true), (G_FMAD, "FMAD", true), (G_FNEG, "FNeg", true), (G_FABS, "FAbs", true),
        (G_FCOPYSIGN, "FCopysign", false), (G_FCANONICALIZE, "FCanonicalize", true), (G_FLDEXP, "FLdexp", true),
        (G_FFLOOR, "FFloor", true), (G_INTRINSIC_TRUNC, "IntrinsicTrunc", true), (G_FLOG2, "FLog2", true),
        (G_INTRINSIC_ROUNDEVEN, "IntrinsicRoundeven", true), (G_FEXP2, "FExp2", true),
        (G_FMINNUM, "FMinNum", true), (G_FMAXNUM, "FMaxNum", true), (G_IS_FPCLASS, "IsFPClass", false),
        (G_FPEXT, "FPExt", true), (G_FPTRUNC, "FPTrunc", true), (G_SITOFP, "SITOFP", false),
        (G_UITOFP, "UITOFP", false), (G_FPTOSI, "FPTOSI", false), (G_FPTOUI, "FPTOUI", false),
    ]
};

pub struct Instruction<'a> {
    pub opcode: Code,
    pub results: &'a [Code],
    pub sources: &'a [Code],
    pub flags: Option<String>,
    /// What stands inside each `target-flags(...)`, with the place of its source.
    pub target_flags: &'a [(usize, Symbol)],
    /// Whether a `bf16` constant has that format, and not the one of its size.
    pub heeds_kind: bool,
}

impl Instruction<'_> {
    /// The call that builds it.
    pub fn build(&self) -> Result<String> {
        use op::*;
        let Instruction { results, sources, .. } = *self;
        let opcode = self.opcode.opcode().filter(|_| self.target_flags.is_empty());
        let flags = self.flags.as_ref().map_or(String::new(), |flags| format!(", {flags}"));
        let listed = |codes: &[Code], each: fn(&Code) -> Result<String>| {
            codes.iter().map(each).collect::<Result<Vec<_>>>().map(|texts| texts.join(", "))
        };
        let defined = listed(results, |it| Ok(it.text.clone()))?;
        let is_alike = |it: &Code| it.sort == Sort::Type && it.text == results[0].text;
        Ok(match (opcode, results, sources) {
            (Some(G_CONSTANT), [result], [value]) => {
                format!(
                    "B.buildConstant({result}, {})",
                    integer::constant(value.clone(), &result.ty()?.element_size())?
                )
            }
            (Some(G_FCONSTANT), [result], [value]) => {
                format!("B.buildFConstant({result}, {})", self.float(&result.ty()?, value)?)
            }
            (None, ..) if ["G_CONSTANT", "G_FCONSTANT"].iter().any(|name| self.opcode.uses(name)) => {
                return Err(refusal("a constant whose opcode is computed"));
            }
            (Some(opcode), _, [name, ..]) if opcode.is_intrinsic() => {
                self.intrinsic(opcode, name, &defined)?
            }
            (Some(G_ICMP | G_FCMP), _, [order, operands @ ..]) => {
                let method = if opcode == Some(G_ICMP) { "ICmp" } else { "FCmp" };
                format!("B.build{method}({order}, {defined}, {}{flags})", listed(operands, source)?)
            }
            (Some(G_UNMERGE_VALUES), [part, _, ..], [whole])
                if results.iter().all(is_alike) && flags.is_empty() =>
            {
                format!("B.buildUnmerge({part}, {})", source(whole)?)
            }
            (Some(G_MERGE_VALUES | G_BUILD_VECTOR | G_CONCAT_VECTORS), _, [_, _, ..]) if flags.is_empty() => {
                format!("B.buildMergeLikeInstr({defined}, {{{}}})", listed(sources, source)?)
            }
            _ => {
                let is_plain = |(place, it): &(usize, &Code)| {
                    let operand = results.len() + place;
                    let is_register =
                        opcode.is_none_or(|it| it.signature().type_index(operand).is_some() || it == COPY);
                    (it.sort != Sort::Operand || is_register)
                        && self.target_flags.iter().all(|flags| flags.0 != *place)
                };
                let plain = sources.iter().enumerate().take_while(is_plain).count();
                let method = METHODS.iter().find(|it| Some(it.0) == opcode && (it.2 || flags.is_empty()));
                match method.filter(|_| plain == sources.len()) {
                    Some((_, method, _)) if sources.is_empty() => format!("B.build{method}({defined})"),
                    Some((_, method, _)) => {
                        format!("B.build{method}({defined}, {}{flags})", listed(sources, source)?)
                    }
                    None => {
                        // CSE and folding must not see an instruction that lacks some of its operands.
                        let builder = if plain == sources.len() { "B." } else { "B.MachineIRBuilder::" };
                        let first = listed(&sources[..plain], typed_source)?;
                        format!(
                            "{builder}buildInstr({}, {{{defined}}}, {{{first}}}{flags}){}",
                            self.opcode,
                            self.added(plain)?
                        )
                    }
                }
            }
        })
    }

    fn intrinsic(&self, opcode: Opcode, name: &Code, defined: &str) -> Result<String> {
        let results = match self.results {
            [only] if only.sort == Sort::Register => defined.to_owned(),
            all if all.iter().all(|it| it.sort == Sort::Register) => {
                format!("ArrayRef<Register>{{{defined}}}")
            }
            _ => format!("{{{defined}}}"),
        };
        let [has_effects, is_convergent] =
            ["SIDE_EFFECTS", "CONVERGENT"].map(|word| opcode.name().contains(word));
        let traits = match has_effects || is_convergent {
            true => format!(", /*HasSideEffects=*/{has_effects}, /*isConvergent=*/{is_convergent}"),
            false => String::new(),
        };
        let flags = self.flags.as_ref().map_or(String::new(), |flags| format!(".setMIFlags({flags})"));
        Ok(format!("B.buildIntrinsic({name}, {results}{traits}){}{flags}", self.added(1)?))
    }

    /// The calls that add the sources from the `first` on.
    fn added(&self, first: usize) -> Result<String> {
        let add = |(place, code): (usize, &Code)| {
            let flags = self.target_flags.iter().find(|it| it.0 == place);
            let names = flags.map(|it| {
                Vec::from_iter(it.1.as_str().split(',').map(|name| quoted(name.trim()))).join(", ")
            });
            Ok(match (code.sort, names) {
                (Sort::Operand, Some(names)) => format!(".add(withTargetFlags(ST, {code}, {{{names}}}))"),
                (_, Some(names)) => {
                    format!(
                        ".add(withTargetFlags(ST, MachineOperand::CreateImm({}), {{{names}}}))",
                        source(code)?
                    )
                }
                (Sort::Operand, _) => format!(".add({code})"),
                (Sort::Predicate, _) => format!(".addPredicate({code})"),
                (Sort::Register | Sort::Destination, _) => format!(".addUse({})", code.register()?),
                _ => format!(".addImm({})", source(code)?),
            })
        };
        self.sources.iter().enumerate().skip(first).map(add).collect()
    }

    /// What `buildFConstant` takes to make `value` in the type `ty`.
    fn float(&self, ty: &Code, value: &Code) -> Result<String> {
        let size = ty.element_size();
        let may_be_bfloat =
            self.heeds_kind && ty.fixed_type().is_none_or(|it| it.kind() == ScalarKind::BFloat);
        let format = match may_be_bfloat {
            true => format!(
                "{}.getScalarType().isBFloat16() ? APFloat::BFloat() : getFormat({ty})",
                ty.within(Binding::Atom)
            ),
            false => format!("getFormat({ty})"),
        };
        let (float, is_short) = (|| operators::float(value.clone()), size.is_in(Range(16, 64)));
        // Only a float of 128 bits holds more of an integer than a `double` does.
        let is_long_integer = value.sort.is_integer() && !value.is_in(Range(-(1 << 53), 1 << 53));
        Ok(match value.sort {
            Sort::FloatBits => {
                format!("APFloat({format}, {}.zextOrTrunc({size}))", value.within(Binding::Atom))
            }
            _ if is_short && !may_be_bfloat => float()?.text,
            _ if is_long_integer => format!(
                "{}.toFloat({format})",
                integer::converted(value.clone(), Sort::Wide).within(Binding::Atom)
            ),
            _ => format!("roundTo({format}, {})", float()?),
        })
    }
}

/// The call that stands for the Rust step `name`, if the builder has one.
pub fn step(name: &str, results: &[Code], arguments: &[Code]) -> Result<Option<String>> {
    Ok(Some(match (name, results, arguments) {
        ("splat_by_shuffle", [result], [lane]) => format!("B.buildShuffleSplat({result}, {})", source(lane)?),
        ("unshared_constant", [result], [value]) => {
            let value = integer::converted(integer::of(value.clone())?, Sort::Int64);
            let bits = format!("APInt(64, {value}, true).sextOrTrunc({})", result.ty()?.element_size());
            format!("B.MachineIRBuilder::buildConstant({result}, *ConstantInt::get(B.getContext(), {bits}))")
        }
        ("reissue", ..) => {
            let opcode = Code::atom(Sort::Opcode, "MI.getOpcode()");
            let it = Instruction {
                opcode,
                results,
                sources: arguments,
                flags: None,
                target_flags: &[],
                heeds_kind: false,
            };
            let defined = Vec::from_iter(results.iter().map(|it| &*it.text)).join(", ");
            let call =
                format!("B.MachineIRBuilder::buildInstr({}, {{{defined}}}, {{}}, MI.getFlags())", it.opcode);
            call + &it.added(0)? + ".cloneMemRefs(MI)"
        }
        _ => return Ok(None),
    }))
}

/// The call that gives an instruction the replaced one's memory operand, or a `part` of it: an offset and a type.
pub fn access(is_wanted: bool, part: Option<(Code, Code)>) -> Result<String> {
    let Some((offset, ty)) = part else {
        return Ok(if is_wanted { ".cloneMemRefs(MI)" } else { "" }.to_owned());
    };
    let offset = integer::narrowed(offset, Range::INT32)?;
    Ok(format!(
        ".addMemOperand(B.getMF().getMachineMemOperand(*MI.memoperands_begin(), {offset}, {}))",
        ty.ty()?
    ))
}

/// `code` as an argument of the builder. An instruction stands for its first result there.
pub fn source(code: &Code) -> Result<String> {
    match code.sort {
        Sort::Predicate => Ok(code.text.clone()),
        Sort::Register | Sort::Destination | Sort::Operand => {
            let register = code.register()?;
            Ok(register
                .strip_suffix(".getReg(0)")
                .filter(|name| uses(name, name))
                .unwrap_or(&register)
                .to_owned())
        }
        _ => Ok(integer::narrowed(code.clone(), Range::INT64)?.text),
    }
}

/// The same as a `SrcOp`, which takes no shorter integer than `int64_t`.
fn typed_source(code: &Code) -> Result<String> {
    let is_number = code.sort.is_integer() || code.sort == Sort::Bool;
    source(code).map(|text| if is_number { format!("int64_t({text})") } else { text })
}

/// The flags that are written out, and those of `inherit` that the replaced instruction has.
pub fn flags(written: Flags, inherit: Flags) -> Option<String> {
    let mask = |flags| match &Vec::from_iter(flag_names(flags))[..] {
        [only] => only.clone(),
        several => format!("({})", several.join(" | ")),
    };
    let others = Flags::all() - inherit;
    let inherited = match (flag_names(inherit).count(), flag_names(others).count()) {
        (0, _) => None,
        (_, 0) => Some("MI.getFlags()".to_owned()),
        (some, more) if some < more => Some(format!("MI.getFlags() & {}", mask(inherit))),
        _ => Some(format!("MI.getFlags() & ~{}", mask(others))),
    };
    let inherited =
        inherited.map(|it| if it.contains('&') && !written.is_empty() { format!("({it})") } else { it });
    let all = Vec::from_iter(inherited.into_iter().chain(flag_names(written)));
    (!all.is_empty()).then(|| all.join(" | "))
}
