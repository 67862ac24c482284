//! What a function may assume about denormal floats.

use crate::Function;

/// What becomes of a denormal.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum DenormalMode {
    /// It is kept.
    #[default]
    Ieee,
    /// It may become a zero of its own sign.
    PreserveSign,
    /// It may become +0.
    PositiveZero,
    /// The mode is not known until the function runs.
    Dynamic,
}

/// The modes of one floating-point format.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Denormals {
    /// For results.
    pub outputs: DenormalMode,
    /// For operands.
    pub inputs: DenormalMode,
}

impl Denormals {
    /// Reads `outputs,inputs` or `outputs|inputs`, or one word for both.
    fn read(text: &str) -> Denormals {
        let mut modes = text.split_terminator([',', '|']).map(|word| match word.trim() {
            "preserve-sign" | "preservesign" => DenormalMode::PreserveSign,
            "positive-zero" | "positivezero" => DenormalMode::PositiveZero,
            "dynamic" => DenormalMode::Dynamic,
            _ => DenormalMode::Ieee,
        });
        let outputs = modes.next().unwrap_or_default();
        Denormals { outputs, inputs: modes.next().unwrap_or(outputs) }
    }

    /// Whether operands or results may be flushed to zero.
    pub fn may_flush(self) -> bool {
        let flushes = |mode| matches!(mode, DenormalMode::PreserveSign | DenormalMode::PositiveZero);
        flushes(self.outputs) || flushes(self.inputs)
    }
}

#[doc(hidden)]
impl Function {
    /// What the function's IR attributes say about the denormals of floats of `bits` bits.
    pub fn denormals(&self, bits: u32) -> Denormals {
        const ENVIRONMENT: &str = "denormal_fpenv";
        let own = |key| self.header.ir()?.attribute(key);
        let has_environment = self.spelling().adds_attribute(ENVIRONMENT);
        let setting = if let Some(environment) = own(ENVIRONMENT).filter(|_| has_environment) {
            let single = environment.split(',').find_map(|part| Some(part.split_once(':')?.1));
            single.filter(|_| bits == 32).or_else(|| environment.split(',').find(|part| !part.contains(':')))
        } else {
            let get = |key| own(key).filter(|_| !has_environment).or_else(|| self.assumed_attribute(key));
            get("denormal-fp-math-f32").filter(|_| bits == 32).or_else(|| get("denormal-fp-math"))
        };
        setting.map(Denormals::read).unwrap_or_default()
    }
}
