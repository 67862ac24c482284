//! The first line of an IR function: its convention, arguments, attributes and metadata.

use std::sync::Arc;

use super::tokens::{Tokens, unquote};
use super::{IrModule, IrType};

/// The calling conventions whose names do not end in `cc` start with one of these.
const CONVENTION_PREFIXES: [&str; 3] = ["amdgpu_", "spir_", "ptx_"];

/// The declaration of an IR function.
#[derive(Clone, Debug)]
pub struct IrFunction {
    /// The name of each argument, without its `%`, and its type. An unnamed argument has a number.
    pub arguments: Vec<(String, IrType)>,
    convention: String,
    attributes: Vec<Arc<Attributes>>,
    metadata: Vec<(String, Vec<i64>)>,
}

/// Attributes with their values. One that has none has the empty one.
#[derive(Debug, Default)]
pub(super) struct Attributes(Vec<(Box<str>, Box<str>)>);

impl IrFunction {
    /// The value of a function attribute, written in place or in a group. It is empty for an
    /// attribute such as `optnone` or `"amdgpu-no-queue-ptr"`.
    pub fn attribute(&self, key: &str) -> Option<&str> {
        let mut all = self.attributes.iter().flat_map(|group| &group.0);
        all.rfind(|(name, _)| **name == *key).map(|(_, value)| &**value)
    }

    /// The type of the argument called `name`.
    pub fn argument(&self, name: &str) -> Option<&IrType> {
        self.arguments.iter().find(|(own, _)| own == name).map(|(_, ty)| ty)
    }

    /// The calling convention, such as `amdgpu_kernel`. The default is `ccc`, and one given by number is like `cc91`.
    pub fn calling_convention(&self) -> &str {
        &self.convention
    }

    /// The integers of an attachment such as `reqd_work_group_size`.
    pub fn metadata_ints(&self, name: &str) -> Option<&[i64]> {
        self.metadata.iter().find(|(key, _)| key == name).map(|(_, values)| &values[..])
    }

    pub(super) fn read(module: &IrModule, start: usize) -> Option<IrFunction> {
        let mut tokens = module.tokens(start);
        let is_definition = tokens.next().filter(|first| !first.starts_with('@'))? == "define";
        let mut convention = String::from("ccc");
        for word in tokens.by_ref().take_while(|word| !word.starts_with('@')) {
            let is_prefixed = CONVENTION_PREFIXES.iter().any(|prefix| word.starts_with(prefix));
            if convention == "cc" {
                convention.push_str(word);
            } else if is_prefixed || word.starts_with("cc") || word.ends_with("cc") {
                word.clone_into(&mut convention);
            }
        }
        let arguments = tokens.eat("(").then(|| tokens.list())?;
        let mut unnamed = 0;
        let arguments = arguments.into_iter().filter_map(|text| read_argument(module, text, &mut unnamed));
        let mut function = IrFunction {
            arguments: arguments.collect(),
            convention,
            attributes: Vec::new(),
            metadata: Vec::new(),
        };
        let mut own = Attributes::default();
        while is_definition || !tokens.at_line_end() {
            match tokens.next()? {
                "{" => break,
                group if group.starts_with('#') => {
                    function.attributes.extend(module.index().groups.get(group).cloned())
                }
                name if name.starts_with('!') => {
                    let values = module.integers(tokens.node()?).unwrap_or_default();
                    let values: Vec<i64> = values.iter().filter_map(|value| value.to_i64()).collect();
                    function.metadata.extend((!values.is_empty()).then(|| (name[1..].to_owned(), values)));
                }
                key => own.add(key, &mut tokens),
            }
        }
        function.attributes.push(Arc::new(own));
        Some(function)
    }
}

fn read_argument(module: &IrModule, text: &str, unnamed: &mut usize) -> Option<(String, IrType)> {
    let mut tokens = Tokens::new(text);
    let ty = IrType::read(module, &mut tokens)?;
    // The name comes last, after any attributes.
    let mut name = tokens.last().and_then(|last| last.strip_prefix('%')).unwrap_or_default().to_owned();
    if name.bytes().all(|byte| byte.is_ascii_digit()) {
        name = unnamed.to_string();
        *unnamed += 1;
    }
    Some((name, ty))
}

impl Attributes {
    /// Reads what follows `attributes #0 = {`.
    pub fn read_group(mut tokens: Tokens) -> Attributes {
        let mut attributes = Attributes::default();
        while let Some(key) = tokens.next().filter(|&key| key != "}") {
            attributes.add(key, &mut tokens);
        }
        attributes
    }

    fn add(&mut self, key: &str, tokens: &mut Tokens) {
        let value = match () {
            () if tokens.eat("=") => unquote(tokens.next().unwrap_or_default()),
            () if tokens.eat("(") => tokens.list().join(", ").into(),
            () => "".into(),
        };
        self.0.push((unquote(key).into(), value.into()));
    }
}
