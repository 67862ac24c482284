//! The lists of a header that the body refers to.

use std::sync::Arc;

use cranelift_entity::EntityRef;

use super::Parser;
use super::cursor::{NAME, Parsed, REGISTER, is_word, split_digits};
use super::register::MAX_NUMBER;
use crate::header::Node;
use crate::text::module::Entry;
use crate::{Reg, StackObject, Symbol};

impl Parser<'_> {
    pub(super) fn register_list(&mut self, entry: &Entry) -> Parsed<()> {
        if self.register_list_as_llc_prints_it(entry).is_some() {
            return Ok(());
        }
        self.for_each_item(entry, "`{ id: 0, class: _ }`", |parser, item| {
            let (Node::Map(keys), id) = (item, number(item, "id")?) else { return None };
            let class = item.get("class")?.as_str().filter(|class| is_word(class, NAME))?;
            let reg = parser.listed_register(id, class)?;
            let is_detail =
                |key: &str, value: &Node| key != "id" && key != "class" && value.as_list() != Some(&[]);
            let details: Vec<_> = keys.iter().filter(|(key, value)| is_detail(key, value)).cloned().collect();
            parser.function.header.register_details.extend((!details.is_empty()).then_some((reg, details)));
            Some(())
        })
    }

    /// This list is a quarter of llc's output, and too slow to read as general YAML.
    fn register_list_as_llc_prints_it(&mut self, entry: &Entry) -> Option<()> {
        let text = &self.document.source.text[entry.value..entry.range.end];
        let mut rest = text.as_bytes();
        while let Some(item) = rest.strip_prefix(b"\n  - { id: ") {
            let (id, after_id) = split_digits(item)?;
            if let Some(next) = after_id.strip_prefix(b", class: _ }") {
                (_, rest) = (self.listed_register(id, "_")?, next);
                continue;
            }
            let class = after_id.strip_prefix(b", class: ")?;
            let length = class.iter().position(|&byte| !(byte.is_ascii_alphanumeric() || byte == b'_'))?;
            rest = &class[length..];
            rest = rest.strip_prefix(b", preferred-register: ''").unwrap_or(rest);
            rest = rest.strip_prefix(b", flags: [  ]").unwrap_or(rest).strip_prefix(b" }")?;
            self.listed_register(id, str::from_utf8(&class[..length]).ok()?)?;
        }
        (rest == b"\n").then_some(())
    }

    #[inline(always)]
    fn listed_register(&mut self, id: u64, class: &str) -> Option<Reg> {
        let reg = (id <= MAX_NUMBER && !class.is_empty()).then(|| self.numbered_register(id as u32))?;
        if class != "_" {
            self.function.set_reg_class(reg, Some(Symbol::new(class)));
        }
        Some(reg)
    }

    pub(super) fn live_in_list(&mut self, entry: &Entry) -> Parsed<()> {
        self.for_each_item(entry, "`{ reg: '$r0', virtual-reg: '%0' }`", |parser, item| {
            let name = item.get("reg")?.as_str()?.strip_prefix('$').filter(|name| is_word(name, REGISTER))?;
            let physical = parser.function.physical_reg(name);
            let copy = match item.get("virtual-reg").map_or(Some(""), Node::as_str)? {
                "" => None,
                name => Some(parser.mentioned_register(name.strip_prefix('%')?)?),
            };
            parser.function.live_ins.push((physical, copy));
            Some(())
        })
    }

    fn mentioned_register(&mut self, name: &str) -> Option<Reg> {
        if name.starts_with(|first: char| first.is_ascii_digit()) {
            return self.listed_register(name.parse().ok()?, "_");
        }
        is_word(name, REGISTER).then(|| self.register_called(Symbol::new(name).as_str()))
    }

    pub(super) fn stack_list(&mut self, entry: &Entry) -> Parsed<()> {
        self.for_each_item(
            entry,
            "`{ id: 0, size: 4, alignment: 4 }` with an id of its own",
            |parser, item| {
                let optional = |key| if item.get(key).is_some() { number(item, key) } else { Some(0) };
                let mut object = StackObject::new(optional("size")?, optional("alignment")?.max(1));
                object.name =
                    item.get("name").and_then(Node::as_str).filter(|n| !n.is_empty()).map(Symbol::new);
                let slot = object.align.is_power_of_two().then(|| parser.function.stack.push(object))?;
                parser.function.header.stack.push(item.clone());
                parser.stack.insert(number(item, "id")?, slot).is_none().then_some(())
            },
        )
    }

    /// llc numbers these objects backwards each time that it reads them.
    pub(super) fn fixed_stack_list(&mut self, entry: &Entry) -> Parsed<()> {
        let mut section = self.document.section(entry)?;
        let mut items = Vec::new();
        self.for_each_item(entry, "`{ id: 0, offset: 0, size: 4 }`", |_, item| {
            items.push((number(item, "id")?, item.clone()));
            Some(())
        })?;
        if !items.is_empty() {
            let renumbered = items.into_iter().rev().enumerate().map(|(place, (id, mut item))| {
                self.fixed_stack.insert(id, place);
                *item.entry("id") = Node::scalar(place);
                item
            });
            *Arc::make_mut(&mut section).edit() = Node::List(renumbered.collect());
        }
        self.function.header.sections.push(section);
        Ok(())
    }

    /// Up to LLVM 21 the two shrink-wrapping points were strings, and llc 22 wants lists. All versions
    /// accept their absence.
    pub(super) fn frame_info(&mut self, entry: &Entry) -> Parsed<()> {
        let is_outdated = |(key, value): &(String, Node)| {
            matches!(&**key, "savePoint" | "restorePoint") && value.as_str() == Some("")
        };
        let mut section = self.document.section(entry)?;
        if let Node::Map(keys) = &section.value
            && keys.iter().any(is_outdated)
        {
            let current = keys.iter().filter(|key| !is_outdated(key)).cloned().collect();
            *Arc::make_mut(&mut section).edit() = Node::Map(current);
        }
        self.function.header.sections.push(section);
        Ok(())
    }

    /// Keeps jump tables in step with the body.
    pub(super) fn renumber_blocks_in_header(&mut self) {
        for section in self.function.header.sections.iter_mut().filter(|section| section.key == "jumpTable") {
            Arc::make_mut(section).edit().for_each_scalar(&mut |text| {
                let number = text.strip_prefix("%bb.").and_then(|rest| rest.split('.').next()?.parse().ok());
                if let Some(block) = number.and_then(|number| self.blocks.get(&number)) {
                    *text = format!("%bb.{}", block.index());
                }
            });
        }
    }

    fn for_each_item(
        &mut self,
        entry: &Entry,
        example: &str,
        mut read: impl FnMut(&mut Self, &Node) -> Option<()>,
    ) -> Parsed<()> {
        let section = self.document.section(entry)?;
        let items = section.value.as_list().ok_or_else(|| self.entry_error(entry, "expected a list"))?;
        match items.iter().position(|item| read(self, item).is_none()) {
            Some(place) => Err(self.entry_error(entry, format!("entry {} is not like {example}", place + 1))),
            None => Ok(()),
        }
    }
}

fn number(item: &Node, key: &str) -> Option<u64> {
    item.get(key)?.as_str()?.parse().ok()
}
