//! Global variables, and functions as things that have an address.

use super::{IrModule, IrType};
use crate::{ApInt, Dialect};

/// A global variable, an alias or a function.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct IrGlobal {
    /// Where it lies.
    pub address_space: u32,
    /// How it links.
    pub linkage: Linkage,
    /// Who sees it.
    pub visibility: Visibility,
    /// Whether it is `dso_local`, be that written or implied by linkage or visibility.
    pub is_dso_local: bool,
    /// Whether it is a function.
    pub is_function: bool,
    /// Whether it is defined in another module.
    pub is_declaration: bool,
    /// Whether it is `constant`.
    pub is_constant: bool,
    /// Whether it has an initializer other than `undef` or `poison`.
    pub has_initializer: bool,
    /// The type of a variable's value.
    pub ty: Option<IrType>,
    /// The alignment in bytes, if one is written.
    pub explicit_align: Option<u64>,
    /// The half-open interval of `!absolute_symbol`.
    pub absolute_symbol: Option<(ApInt, ApInt)>,
}

/// The linkage of a global, as far as code generation tells kinds apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Linkage {
    /// `external`, which is the default.
    External,
    /// `extern_weak`
    ExternWeak,
    /// `private` or `internal`.
    Local,
    /// `available_externally`
    AvailableExternally,
    /// `weak`, `linkonce`, their `_odr` forms, `common` or `appending`.
    Mergeable,
}

/// The visibility of a global.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Visibility {
    /// `default`
    Default,
    /// `hidden`
    Hidden,
    /// `protected`
    Protected,
}

impl IrGlobal {
    /// The size of a variable in bytes.
    pub fn size(&self, dialect: &Dialect) -> u64 {
        self.ty.as_ref().map_or(0, |ty| ty.size(dialect))
    }

    /// The alignment in bytes: the written one, or else the type's.
    pub fn align(&self, dialect: &Dialect) -> u64 {
        self.explicit_align.or_else(|| Some(self.ty.as_ref()?.align(dialect))).unwrap_or(1)
    }

    pub(super) fn read(module: &IrModule, start: usize) -> Option<IrGlobal> {
        let mut tokens = module.tokens(start);
        let first = tokens.next()?;
        let mut global = IrGlobal::new(!first.starts_with('@'), first == "declare");
        loop {
            match tokens.next()? {
                "external" => global.is_declaration |= !global.is_function,
                "extern_weak" => (global.linkage, global.is_declaration) = (Linkage::ExternWeak, true),
                "private" | "internal" => global.linkage = Linkage::Local,
                "available_externally" => global.linkage = Linkage::AvailableExternally,
                "weak" | "weak_odr" | "linkonce" | "linkonce_odr" | "common" | "appending" => {
                    global.linkage = Linkage::Mergeable;
                }
                "hidden" => global.visibility = Visibility::Hidden,
                "protected" => global.visibility = Visibility::Protected,
                "dso_local" => global.is_dso_local = true,
                "addrspace" if !global.is_function => {
                    global.address_space = tokens.number_in_parentheses()?
                }
                kind @ ("global" | "constant" | "alias" | "ifunc") => {
                    global.is_constant = kind == "constant";
                    global.ty = IrType::read(module, &mut tokens);
                    global.has_initializer =
                        !global.is_declaration && !matches!(tokens.peek(), "undef" | "poison");
                    break;
                }
                name if name.starts_with('@') => break,
                _ => {}
            }
        }
        while !global.is_function && !tokens.at_line_end() {
            match tokens.next()? {
                "(" | "[" | "{" | "<" => drop(tokens.list()),
                "align" => {
                    global.explicit_align = tokens.number().filter(|align: &u64| align.is_power_of_two())
                }
                "!absolute_symbol" => {
                    let bounds = module.integers(tokens.node()?)?;
                    global.absolute_symbol = <[ApInt; 2]>::try_from(bounds).ok().map(Into::into);
                }
                _ => {}
            }
        }
        global.is_dso_local |= global.linkage == Linkage::Local
            || (global.visibility != Visibility::Default && global.linkage != Linkage::ExternWeak);
        Some(global)
    }

    fn new(is_function: bool, is_declaration: bool) -> IrGlobal {
        IrGlobal {
            address_space: 0,
            linkage: Linkage::External,
            visibility: Visibility::Default,
            is_dso_local: false,
            is_function,
            is_declaration,
            is_constant: false,
            has_initializer: false,
            ty: None,
            explicit_align: None,
            absolute_symbol: None,
        }
    }
}
