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
        if self.plain_register_lines(entry).is_some() {
            return Ok(());
        }
        self.for_each_item(entry, "`{ id: 0, class: _ }`", |parser, item| {
            let reg = parser.listed_register(item.number("id")?, class_of(item)?)?;
            let details: Vec<_> = details_of(item).cloned().collect();
            parser.function.header.register_details.extend((!details.is_empty()).then_some((reg, details)));
            Some(())
        })
    }

    /// This list is a quarter of llc's output, and its lines differ in little but the id. So YAML reads
    /// each distinct rest of a line once. `None` unless each line gives just an id and a class.
    fn plain_register_lines(&mut self, entry: &Entry) -> Option<()> {
        let (document, end) = (self.document, entry.range.end);
        let mut rest = document.source.text.as_bytes()[entry.value..end].strip_prefix(b"\n")?;
        let mut previous: Option<(&[u8], &str)> = None;
        while !rest.is_empty() {
            let start = end - rest.len();
            let (id, after_id @ [b',', ..]) = split_digits(rest.strip_prefix(b"  - { id: ")?)? else {
                return None;
            };
            let (tail, class) = match previous {
                Some(known @ (tail, _)) if after_id.starts_with(tail) => known,
                _ => {
                    let tail = &after_id[..=memchr::memchr(b'\n', after_id)?];
                    let line = document.list_line(start..end - after_id.len() + tail.len(), tail)?;
                    let [item] = line.as_list()? else { return None };
                    let says_nothing = |(key, value): &(String, Node)| {
                        key == "preferred-register" && value.as_str() == Some("")
                    };
                    let class = class_of(item).filter(|_| details_of(item).all(says_nothing))?;
                    *previous.insert((tail, Symbol::new(class).as_str()))
                }
            };
            self.listed_register(id, class)?;
            rest = &after_id[tail.len()..];
        }
        Some(())
    }

    #[inline]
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
                let optional = |key| if item.get(key).is_some() { item.number(key) } else { Some(0) };
                let mut object = StackObject::new(optional("size")?, optional("alignment")?.max(1));
                object.name =
                    item.get("name").and_then(Node::as_str).filter(|n| !n.is_empty()).map(Symbol::new);
                let slot = object.align.is_power_of_two().then(|| parser.function.stack.push(object))?;
                parser.function.header.stack.push(item.clone());
                parser.stack.insert(item.number("id")?, slot).is_none().then_some(())
            },
        )
    }

    /// llc numbers these objects backwards each time that it reads them.
    pub(super) fn fixed_stack_list(&mut self, entry: &Entry) -> Parsed<()> {
        let mut section = self.document.section(entry)?;
        let mut items = Vec::new();
        self.for_each_item(entry, "`{ id: 0, offset: 0, size: 4 }`", |_, item| {
            items.push((item.number("id")?, item.clone()));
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

fn class_of(register: &Node) -> Option<&str> {
    register.get("class")?.as_str().filter(|class| is_word(class, NAME))
}

/// What an item of `registers:` says beyond its id and class.
fn details_of(register: &Node) -> impl Iterator<Item = &(String, Node)> {
    register
        .entries()
        .iter()
        .filter(|(key, value)| key != "id" && key != "class" && value.as_list() != Some(&[]))
}
