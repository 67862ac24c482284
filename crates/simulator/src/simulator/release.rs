//! Finds the target and the release of LLVM that a file needs, where the user has chosen none.

use gisel_mir::{Diagnostic, Document, Module};

use super::Simulator;
use crate::{BuiltInTarget, Target};

impl Simulator {
    /// The releases of LLVM that the target models, oldest first.
    pub fn releases(&self) -> Result<Vec<u32>, Diagnostic> {
        // Nothing that is deferred is read for this.
        self.target.loader().rule_files(&*self.rule_files).open(self.is_open).deferring(true).releases()
    }

    /// This simulator, with the release that `module` needs unless one is chosen: the first later one that
    /// reads a function which the oldest cannot. [`map_functions`](Self::map_functions) does this by itself.
    pub fn reading(&self, module: &Module) -> Simulator {
        self.on_target_for(module).on_release_for(module)
    }
}

#[doc(hidden)]
impl Simulator {
    /// This simulator, with the target that the triple of `module` names if it is [to follow](Self::among) that.
    pub fn on_target_for(&self, module: &Module) -> Simulator {
        self.clone().on_target_of(self.triple_of(module))
    }

    /// Gives all `sides` of a comparison one release: the latest that any of them needs.
    pub fn on_one_release(sides: &mut [Simulator]) {
        let needed = |side: &Simulator| match side.choice.release {
            None if sides.len() > 1 && side.load(&side.choice).is_err() => side.later_release_that_loads(),
            chosen => chosen,
        };
        let release = sides.iter().filter_map(needed).max();
        for side in sides.iter_mut().filter(|side| !side.is_release_chosen()) {
            *side = side.clone().llvm(release);
        }
    }

    /// This simulator under each release after the oldest; under none if a release is chosen.
    pub fn later_releases(&self) -> impl Iterator<Item = Simulator> {
        let releases =
            if self.is_release_chosen() { Vec::new() } else { self.releases().unwrap_or_default() };
        releases.into_iter().skip(1).map(|release| self.clone().llvm(release))
    }

    pub(super) fn on_target_of(self, triple: &str) -> Simulator {
        match self.other_target(triple) {
            Some(target) => self.changed(|this| this.target = target.into()),
            None => self,
        }
    }

    pub(super) fn other_target(&self, triple: &str) -> Option<Target> {
        let name = triple.split('-').next().filter(|&name| name != self.target.architecture());
        match name? {
            name if self.is_open && !name.is_empty() && !self.by_triple.is_empty() => {
                Some(self.nearest_target(name))
            }
            name => BuiltInTarget::find(self.by_triple, name),
        }
    }

    pub(super) fn triple_of<'a>(&'a self, module: &'a Module) -> &'a str {
        module.ir().triple().filter(|_| self.choice.triple.is_empty()).unwrap_or(&self.choice.triple)
    }

    fn on_release_for(&self, module: &Module) -> Simulator {
        if self.is_open && !self.is_release_chosen() {
            return self.on_nearest_release(module);
        }
        let mut unread = module.documents().iter().filter(|it| !self.can_read(module, it)).peekable();
        if self.is_release_chosen() || unread.peek().is_none() {
            return self.clone();
        }
        let reads_more = |later: &Simulator| unread.clone().any(|it| later.can_read(module, it));
        self.later_releases().find(reads_more).unwrap_or_else(|| self.clone())
    }

    pub(super) fn later_release_that_loads(&self) -> Option<u32> {
        self.later_releases().find(|later| later.load(&later.choice).is_ok())?.choice.release
    }

    fn can_read(&self, module: &Module, function: &Document) -> bool {
        self.subtarget_for(module, function)
            .is_ok_and(|subtarget| function.parse(subtarget.dialect()).is_ok())
    }

    pub(crate) fn is_release_chosen(&self) -> bool {
        self.choice.release.is_some()
    }
}
