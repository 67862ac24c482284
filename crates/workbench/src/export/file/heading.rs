//! The comments at the top of an export: what it is, what it replaces, and what it leaves out.

use gisel_mir::Diagnostic;
use gisel_rules::view::{self, Place};
use indexmap::IndexMap;

use super::Parts;
use crate::export::cpp::layout::lay_out;
use crate::export::cpp::syntax::{comment, enumeration};
use crate::export::edits::{Edits, Name};

/// What LLVM leaves to a target, and where it asks.
const CHOICES: [(&str, &str); 16] = [
    ("TrueIsAllOnes", "setBooleanContents"),
    ("IgnoresUpperConditionBits", "setBooleanContents"),
    ("TestsAllConditionBits", "the selected instructions"),
    ("PrefersSignExtension", "isSExtCheaperThanZExt"),
    ("SignExtendsUnsignedArguments", "shouldSignExtendTypeInLibCall"),
    ("PassesByPointer", "the calling convention"),
    ("LacksLibrary", "RuntimeLibcalls.td"),
    ("isAllowedAccess", "allowsMisalignedMemoryAccesses"),
    ("isFastAccess", "allowsMisalignedMemoryAccesses"),
    ("isFreeTruncation", "isTruncateFree"),
    ("VectorIndexSize", "getVectorIdxWidth"),
    ("MaxIntegerAlign", "the data layout"),
    ("StackAlign", "the data layout"),
    ("StackSpace", "the data layout"),
    ("ConstantPoolPointerSpace", "the data layout"),
    ("ConstantPoolMemorySpace", "the data layout"),
];

/// A list under a `title`, or nothing if it has no items.
pub fn section(title: &str, items: impl IntoIterator<Item = String>) -> String {
    match String::from_iter(items.into_iter().map(|item| comment("// -", &item))) {
        items if items.is_empty() => items,
        items => lay_out(&format!("//\n{}{items}", comment("//", title))),
    }
}

/// `file:line`.
pub fn position(diagnostic: &Diagnostic) -> String {
    diagnostic.location().map_or(String::new(), |it| format!("{}:{}", it.file, it.line))
}

/// What the rules say and the code does not.
pub struct Omission {
    pub what: Diagnostic,
    /// The comment above it.
    pub reason: String,
    /// Whether it is one of the things that LLVM asks another part of a back end about.
    pub is_choice: bool,
}

impl Omission {
    fn of(place: Place<'_>, what: String, is_choice: bool) -> Omission {
        Omission { what: place.error(what), reason: place.comment().join(" "), is_choice }
    }

    pub fn unexplained(what: Diagnostic) -> Omission {
        Omission { what, reason: String::new(), is_choice: false }
    }

    pub fn item(&self) -> String {
        format!("{} ({}). {}", self.what.message(), position(&self.what), self.reason)
    }
}

impl Parts<'_, '_> {
    pub(super) fn title(&self) -> String {
        let release = self.subtarget.table().release().map_or(String::new(), |release| format!(" {release}"));
        let files = Some(enumeration(&self.expressions.catalog.files)).filter(|files| !files.is_empty());
        let files = files.unwrap_or("no rules".to_owned());
        lay_out(&comment("//", &format!("Exported by gisel from {files}, for LLVM{release}.")))
    }

    /// The new definitions of what LLVM has as C++, each with what uses it.
    pub(super) fn edits(&self) -> String {
        let catalog = self.expressions.catalog;
        let is_in_rust = |name| {
            self.expressions
                .hooks
                .recipe_names()
                .chain(self.expressions.hooks.step_names())
                .any(|it| it == name)
        };
        let lets = catalog.lets.iter().filter_map(|(&name, all)| {
            let last = all.last().filter(|it| !it.is_llvms && !self.is_switch(name.as_str()))?;
            let is_built_in = view::Function::called(name.as_str(), last.it.0.parameters).is_some();
            (all[0].is_llvms || is_built_in).then_some((Name::Let(name), last.place))
        });
        let templates = catalog.templates.iter().filter_map(|(&name, levels)| {
            let last = levels.last()?.first().filter(|it| !it.is_llvms)?;
            (levels[0][0].is_llvms || is_in_rust(name)).then_some((Name::Template(name), last.place))
        });
        let item = |(name, place): (Name, Place)| {
            let users = match self.table.users.get(&name) {
                Some(users) => format!("for {}", enumeration(users)),
                None => format!("which LLVM does not use on {}", self.subtarget.processor()),
            };
            format!("`{}` ({}), {users}.", name.symbol(), position(&place.error("")))
        };
        section("It has new code for what LLVM has already:", lets.chain(templates).map(item))
    }

    fn is_switch(&self, name: &str) -> bool {
        self.expressions.hooks.declared_parameters().any(|parameter| parameter.0 == name)
    }

    /// The exported `let`s that gisel's Rust code reads, itself or through one of LLVM's.
    pub(super) fn switches(&self, edits: &Edits) -> Vec<Omission> {
        let (catalog, mut readers) = (self.expressions.catalog, IndexMap::<_, Vec<&str>>::new());
        for (name, _) in self.expressions.hooks.declared_parameters() {
            edits
                .behind([Name::Let(name.into())])
                .for_each(|edit| readers.entry(edit.symbol()).or_default().push(name));
        }
        let mut omissions = Vec::new();
        for (name, definitions) in &catalog.lets {
            let Some(readers) = readers.get_mut(name) else { continue };
            readers.sort_unstable();
            for place in definitions.iter().filter(|it| !it.is_llvms).map(|it| it.place) {
                let line = place.line();
                omissions.push(match CHOICES.iter().find(|it| it.0 == name.as_str()) {
                    Some((_, hook)) => {
                        Omission::of(place, format!("`{line}`, which LLVM takes from {hook}"), true)
                    }
                    None if readers.contains(&name.as_str()) => {
                        Omission::of(place, format!("`{line}`, a switch that has no C++"), false)
                    }
                    None => Omission::of(
                        place,
                        format!(
                            "the effect of `{name}` on {}, which Rust code reads",
                            enumeration(&*readers)
                        ),
                        false,
                    ),
                });
            }
        }
        omissions
    }

    /// The declarations that are no rules or templates, by what they are.
    pub(super) fn others(&self) -> Vec<(&'static str, Place<'_>)> {
        let catalog = self.expressions.catalog;
        let declaring = catalog.intrinsics.iter().filter(|it| !it.is_llvms && it.it.changes_declarations());
        catalog.others.iter().copied().chain(declaring.map(|it| ("an intrinsic", it.place))).collect()
    }

    /// All that a patch or a plugin with this `code` leaves out.
    pub(super) fn omissions(&self, code: &str, edits: &Edits) -> Vec<Omission> {
        let others = self.others().into_iter().map(|(what, place)| {
            Omission::of(place, format!("`{}`, which declares {what}", place.line()), false)
        });
        let rest = self.table.omissions.iter().cloned().chain(self.missing(code)).map(Omission::unexplained);
        self.switches(edits).into_iter().chain(others).chain(rest).collect()
    }
}

/// The list of `omissions` for the heading, and each as a warning.
pub fn left_out(omissions: &[Omission]) -> (String, Vec<Diagnostic>) {
    let warning =
        |it: &Omission| it.what.clone().with_message(format!("the C++ leaves out {}", it.what.message()));
    let title = "It leaves out the following, so LLVM will differ from gisel until that is written by hand:";
    (section(title, omissions.iter().map(Omission::item)), omissions.iter().map(warning).collect())
}
