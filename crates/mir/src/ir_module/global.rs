//! Global variables, and functions as things that have an address.

use super::{IrModule, IrType};
use crate::{ApInt, Dialect};

/// A global variable, an alias or a function.
#[derive(Clone, Debug, Default)]
pub struct IrGlobal {
    /// Where it lies.
    pub address_space: u32,
    /// Whether its linkage is `external`, which is the default.
    pub is_external: bool,
    /// Whether it is `dso_local`, be that written or implied by linkage or visibility.
    pub is_dso_local: bool,
    /// The type of a variable's value.
    pub ty: Option<IrType>,
    /// The alignment in bytes, if one is written.
    pub explicit_align: Option<u64>,
    /// The half-open interval of `!absolute_symbol`.
    pub absolute_symbol: Option<(ApInt, ApInt)>,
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
        let is_function = !tokens.next()?.starts_with('@');
        let (mut global, mut linkage, mut has_default_visibility) = (IrGlobal::default(), "external", true);
        loop {
            match tokens.next()? {
                word @ ("private" | "internal" | "extern_weak" | "available_externally") => linkage = word,
                "weak" | "weak_odr" | "linkonce" | "linkonce_odr" | "common" | "appending" => {
                    linkage = "weak"
                }
                "hidden" | "protected" => has_default_visibility = false,
                "dso_local" => global.is_dso_local = true,
                "addrspace" if !is_function => global.address_space = tokens.number_in_parentheses()?,
                "global" | "constant" | "alias" | "ifunc" => {
                    global.ty = IrType::read(module, &mut tokens);
                    break;
                }
                name if name.starts_with('@') => break,
                _ => {}
            }
        }
        while !is_function && !tokens.at_line_end() {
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
        global.is_external = linkage == "external";
        global.is_dso_local |=
            matches!(linkage, "private" | "internal") || !has_default_visibility && linkage != "extern_weak";
        Some(global)
    }
}
