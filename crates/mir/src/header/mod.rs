//! What a function's document holds besides its body.

mod constants;
mod yaml;

use std::sync::Arc;

pub(crate) use yaml::{Node, Section, SectionCache};

use crate::{IrFunction, IrModule, Reg};

/// The YAML keys of a function, and the IR module of its file. Keys that are never set are printed
/// as they came. The name, registers, live-ins and body are in the [`Function`](crate::Function).
#[derive(Clone, Debug, Default)]
pub struct Header {
    pub(crate) sections: Vec<Arc<Section>>,
    /// The keys of `registers:` entries other than `id` and `class`, where there are any.
    pub(crate) register_details: Vec<(Reg, Vec<(String, Node)>)>,
    /// The entries of `stack:`, as far as the input had them.
    pub(crate) stack: Vec<Node>,
    module: Arc<IrModule>,
    ir_name: String,
}

impl Header {
    pub(crate) fn new(module: Arc<IrModule>, name: &str) -> Header {
        let sections = Vec::with_capacity(12);
        Header { sections, register_details: Vec::new(), stack: Vec::new(), module, ir_name: name.to_owned() }
    }

    /// The scalar at a dotted path such as `machineFunctionInfo.mode.ieee`. A number picks an
    /// entry of a list.
    pub fn get(&self, path: &str) -> Option<&str> {
        self.node(path)?.as_str()
    }

    /// Sets the scalar at a dotted path, and makes the maps on the way there.
    pub fn set(&mut self, path: &str, value: &str) {
        if self.get(path) == Some(value) {
            return;
        }
        let mut keys = path.split('.');
        let key = keys.next().unwrap_or_default();
        let place = if path.contains('.') { self.sections.len() } else { self.leading_scalars() };
        *keys.fold(self.edit(key, place), Node::entry) = Node::scalar(value);
    }

    /// The value of the top-level `key`, which is added at `place` if need be.
    fn edit(&mut self, key: &str, place: usize) -> &mut Node {
        let place = self.sections.iter().position(|section| section.key == key).unwrap_or_else(|| {
            self.sections.insert(place, Arc::new(Section::new(key)));
            place
        });
        Arc::make_mut(&mut self.sections[place]).edit()
    }

    /// The IR module of the file; empty if there is none.
    pub fn module(&self) -> &IrModule {
        &self.module
    }

    /// The IR function that this function was made from.
    pub fn ir(&self) -> Option<&IrFunction> {
        self.module.function(&self.ir_name)
    }

    /// How many sections come before the first list or map.
    pub(crate) fn leading_scalars(&self) -> usize {
        self.sections.iter().take_while(|section| section.value.as_str().is_some()).count()
    }

    fn node(&self, path: &str) -> Option<&Node> {
        let mut keys = path.split('.');
        let key = keys.next()?;
        keys.try_fold(&self.sections.iter().find(|section| section.key == key)?.value, Node::get)
    }
}

#[doc(hidden)]
impl Header {
    /// The scalar at a dotted path, read as a YAML boolean.
    pub fn flag(&self, path: &str) -> Option<bool> {
        match self.get(path)? {
            "true" | "True" | "TRUE" | "yes" | "Yes" | "YES" | "on" | "On" | "ON" | "y" | "Y" => Some(true),
            "false" | "False" | "FALSE" | "no" | "No" | "NO" | "off" | "Off" | "OFF" | "n" | "N" => {
                Some(false)
            }
            _ => None,
        }
    }

    /// Whether the path leads to anything, be it a scalar, a list or a map.
    pub fn contains(&self, path: &str) -> bool {
        self.node(path).is_some()
    }

    /// The top-level keys that `other` lacks, or has another value for.
    pub fn keys_unlike<'h>(&'h self, other: &'h Header) -> impl Iterator<Item = &'h str> {
        let unlike = self.sections.iter().filter(|it| other.node(&it.key) != Some(&it.value));
        unlike.map(|it| it.key.as_str())
    }

    /// The path of each key, and after a map's those of its own keys.
    pub fn paths(&self) -> Vec<String> {
        fn of(path: &str, node: &Node) -> Vec<String> {
            let inner = node.entries().iter().flat_map(|(key, value)| of(&format!("{path}.{key}"), value));
            [path.to_owned()].into_iter().chain(inner).collect()
        }
        self.sections.iter().flat_map(|section| of(&section.key, &section.value)).collect()
    }

    /// Removes the key at one of its [paths](Self::paths).
    pub fn remove(&mut self, path: &str) {
        let Some((parent, last)) = path.rsplit_once('.') else {
            return self.sections.retain(|section| section.key != path);
        };
        let mut keys = parent.split('.');
        let first = keys.next().unwrap_or_default();
        if let Some(section) = self.sections.iter_mut().find(|section| section.key == first)
            && let Node::Map(entries) = keys.fold(Arc::make_mut(section).edit(), Node::entry)
        {
            entries.retain(|(key, _)| key != last);
        }
    }
}
