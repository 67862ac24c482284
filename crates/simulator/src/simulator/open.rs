//! Loads what is needed to run and check code that another tool has made, on machines that gisel may not know.

use std::fmt::Write;

use gisel_mir::{Diagnostic, Document, Module};
use gisel_rules::Table;

use super::{Choice, Simulator, joined};
use crate::Target;

#[doc(hidden)]
impl Simulator {
    /// This simulator for code that it only runs and checks. It needs no tables then: it takes any triple, stands in
    /// for an unknown processor with the nearest one, leaves out unknown features, and reads an
    /// [open dialect](gisel_mir::Dialect::open).
    pub fn open(self) -> Simulator {
        let triple = self.choice.triple.clone();
        self.changed(|this| this.is_open = true).on_target_of(&triple)
    }

    /// Whether it is [open](Self::open).
    pub fn is_open(&self) -> bool {
        self.is_open
    }

    /// The built-in target with a name that `architecture` starts with, or else one that knows only generic MIR.
    pub(super) fn nearest_target(&self, architecture: &str) -> Target {
        let names =
            self.by_triple.iter().flat_map(|target| target.names.iter().map(move |name| (name, target)));
        let nearest = names.filter(|(name, _)| architecture.starts_with(**name)).max_by_key(|it| it.0.len());
        nearest.map_or_else(|| Target::machine(architecture, ""), |it| (it.1.make)())
    }

    /// The table of as much of `asked` as `target` knows.
    pub(super) fn nearest_table(&self, target: &Target, asked: &Choice) -> Result<Table, Diagnostic> {
        let mut choice =
            Choice { cpu: String::new(), features: String::new(), abi: String::new(), ..asked.clone() };
        let mut table = self.table(target, &choice).or_else(|_| {
            let rest = choice.triple.find('-').map_or("", |at| &asked.triple[at..]);
            choice.triple = format!("{}{rest}", target.architecture());
            self.table(target, &choice)
        })?;
        let mut processors =
            Vec::from_iter(table.processors().iter().flat_map(|it| it.names.iter().copied()));
        let shared = |name: &str| name.bytes().zip(asked.cpu.bytes()).take_while(|(a, b)| a == b).count();
        processors.retain(|name| shared(name) > 0);
        processors.sort_by_key(|&name| (name == asked.cpu, shared(name)));
        let is_declared = |switch: &&str| {
            table.features().iter().any(|it| it.name == switch.trim_start_matches(['+', '-']))
        };
        let switches = Vec::from_iter(asked.features.split(',').filter(is_declared));

        let mut adopt = |change: &dyn Fn(&mut Choice)| {
            let mut changed = choice.clone();
            change(&mut changed);
            self.table(target, &changed).map(|loaded| (choice, table) = (changed, loaded)).is_ok()
        };
        _ = processors.iter().rev().any(|&name| adopt(&|it| it.cpu = name.to_owned()));
        if !switches.is_empty() && !adopt(&|it| it.features = switches.join(",")) {
            switches.iter().for_each(|switch| _ = adopt(&|it| it.features = joined(&it.features, switch)));
        }
        Ok(table)
    }

    /// This simulator under the oldest of the releases that know most of `module`.
    pub(super) fn on_nearest_release(&self, module: &Module) -> Simulator {
        let gaps = |simulator: &Simulator| {
            module.documents().iter().map(|it| simulator.gaps(module, it)).sum::<usize>()
        };
        let own = gaps(self);
        let later = self.later_releases().filter(|_| own > 0).map(|later| (gaps(&later), later));
        later.filter(|it| it.0 < own).min_by_key(|it| it.0).map_or_else(|| self.clone(), |it| it.1)
    }

    /// How much of `function` is unknown: its subtarget, some of its names, or its very syntax.
    fn gaps(&self, module: &Module, function: &Document) -> usize {
        let Ok(subtarget) = self.subtarget_for(module, function) else { return 3 };
        let unread = match function.parse_unverified(&subtarget.dialect().closed()) {
            Ok(_) => 0,
            Err(_) => 1 + usize::from(function.parse_unverified(subtarget.dialect()).is_err()),
        };
        usize::from(subtarget.stands_in()) + unread
    }
}

/// What the data layout of an IR module says, as rules: the byte order, and perhaps the sizes of pointers.
pub(super) fn layout_rules(layout: &str, with_pointers: bool) -> String {
    let mut rules = String::new();
    for part in layout.split('-') {
        let mut fields =
            part.strip_prefix('p').filter(|_| with_pointers).into_iter().flat_map(|it| it.split(':'));
        let space = fields.next().and_then(|it| if it.is_empty() { Some(0) } else { it.parse::<u16>().ok() });
        match (space, fields.next().and_then(|it| it.parse::<u8>().ok())) {
            (Some(0), Some(bits @ 1..)) => _ = writeln!(rules, "addrspace default: {bits}"),
            (Some(space), Some(bits @ 1..)) => _ = writeln!(rules, "addrspace {space}: {bits}"),
            _ if part == "E" => rules += "convention { byte-order: big }\n",
            _ => {}
        }
    }
    rules
}
