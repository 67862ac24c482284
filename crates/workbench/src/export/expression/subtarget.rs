//! A target's features, opcodes and registers. A patch uses the back end's own names; other code looks them up.

use gisel_mir::Opcode;

use super::Expressions;
use crate::export::cpp::code::{Code, Fixed, Sort};
use crate::export::cpp::names::{camel_case, quoted};
use crate::export::error::{Result, refusal};

impl Expressions<'_> {
    pub fn opcode(&mut self, opcode: Opcode) -> Code {
        let name = self.catalog.table.dialect().spelling().name(opcode).to_owned();
        let code = match (Opcode::builtin(opcode.name()), self.back_end) {
            (Some(_), _) => Code::atom(Sort::Opcode, name),
            (None, Some(back_end)) => Code::atom(Sort::Opcode, format!("{}::{name}", back_end.name)),
            (None, None) => {
                let variable = format!("Opcode_{}", camel_case(&name.to_lowercase()));
                self.unit.constant(Sort::Opcode, &variable, &format!("findOpcode(ST, {})", quoted(&name)))
            }
        };
        Code { fixed: Some(Fixed::Opcode(opcode)), ..code }
    }

    pub(super) fn register(&mut self, name: &str) -> Code {
        match self.back_end {
            Some(back_end) => {
                Code::atom(Sort::Register, format!("Register({}::{})", back_end.name, name.to_uppercase()))
            }
            None => {
                let variable = format!("Reg_{}", camel_case(name));
                self.unit.constant(Sort::Register, &variable, &format!("findRegister(ST, {})", quoted(name)))
            }
        }
    }

    /// A feature called `os-NAME` stands for the triple's operating system.
    pub(super) fn feature(&mut self, name: &str) -> Result<Code> {
        if self.catalog.table.features().iter().all(|it| it.name != name) {
            return Err(refusal(format!("the unknown feature `{name}`")));
        }
        let accessor = self.back_end.and_then(|back_end| back_end.accessors.iter().find(|it| it.0 == name));
        let test = match (accessor, name.strip_prefix("os-")) {
            (Some((_, method)), _) => return Ok(Code::atom(Sort::Bool, format!("ST.{method}()"))),
            (_, Some(os)) => format!("ST.getTargetTriple().getOSName() == {}", quoted(os)),
            _ => format!("ST.checkFeatures({})", quoted(&format!("+{name}"))),
        };
        Ok(self.unit.constant(Sort::Bool, &format!("Feature{}", camel_case(name)), &test))
    }
}
