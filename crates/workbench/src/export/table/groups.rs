//! The opcodes that LLVM declares together, and what a patch must do about them.
//!
//! Such opcodes share one list of rules, so a rule for one of them would hold for all.

use crate::export::cpp::syntax::{comment, enumeration};

/// The groups of one back end in one release. Which of them holds may depend on the subtarget.
pub struct Groups(Option<Vec<Vec<&'static str>>>);

impl Groups {
    /// From a line for each group, if they are known.
    pub fn new(text: Option<&'static str>) -> Groups {
        Groups(text.map(|text| text.lines().map(|line| line.split_whitespace().collect()).collect()))
    }

    /// Each group that `opcode` is in on some subtarget.
    pub fn of<'a>(&'a self, opcode: &'a str) -> Vec<Vec<&'a str>> {
        let found = Vec::from_iter(self.0.iter().flatten().filter(|group| group.contains(&opcode)).cloned());
        if found.is_empty() { vec![vec![opcode]] } else { found }
    }

    /// The comment that says how `opcodes` get a declaration of their own. `is_changed` tells all that get one.
    pub fn instructions(&self, opcodes: &[String], is_changed: impl Fn(&str) -> bool) -> String {
        let mut groups = Vec::new();
        for opcode in opcodes {
            let own = self.of(opcode);
            let new = own.iter().filter(|group| groups.iter().all(|(known, _)| known != *group));
            groups.extend(Vec::from_iter(new.map(|group| (group.clone(), own.len() > 1))));
        }
        let alone = Vec::from_iter(groups.iter().filter(|it| it.0.len() == 1 && !it.1).map(|it| it.0[0]));
        let mut text = match (&self.0, enumeration(&alone)) {
            (_, alone) if alone.is_empty() => alone,
            (Some(_), alone) => comment("//", &format!("This replaces any declaration of {alone}.")),
            (None, alone) => comment(
                "//",
                &format!("Take {alone} out of any other declaration, whose other opcodes keep its rules."),
            ),
        };
        for (group, varies) in groups.iter().filter(|it| it.0.len() > 1) {
            let taken = Vec::from_iter(group.iter().filter(|&it| opcodes.iter().any(|own| own == it)));
            let kept = Vec::from_iter(group.iter().filter(|it| !is_changed(it)));
            let what = match (taken.len() == group.len(), &kept[..]) {
                (true, _) => "This replaces that declaration".to_owned(),
                (_, []) => format!("Take {} out of that list", enumeration(taken)),
                (_, [only]) => {
                    format!("Take {} out of that list; {only} keeps its rules", enumeration(taken))
                }
                _ => format!(
                    "Take {} out of that list; {} keep their rules",
                    enumeration(taken),
                    enumeration(&kept)
                ),
            };
            let place = if *varies { " on some subtargets" } else { "" };
            text +=
                &comment("//", &format!("LLVM declares {{{}}} together{place}. {what}.", group.join(", ")));
        }
        text
    }
}
