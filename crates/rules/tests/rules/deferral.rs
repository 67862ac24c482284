//! Which parts of a built-in table wait for their first use.

use gisel_mir::Diagnostic;
use gisel_rules::{Loader, NameKind, Origin, Table};

use crate::answer;

/// Only a load that reads the last two declarations fails.
const ROOT: &str = "let Word = s32
rules G_ADD, G_SUB {
  legalFor(Word)
}
rules G_ADD, G_SUB {
  if opcode == G_ADD {
    legalFor(s64)
  } else {
    lowerFor(s64) with step
  }
  inherited
  unsupported
}
expand step(%a, %b, %c) = unchanged
rules G_MUL {
  legalFor(Misspelled)
}
expand unused(%a) = misspelled
";

fn load(origin: Origin, overlay: &str) -> Result<Table, Diagnostic> {
    let loader = Loader::new(&[], "root").file("root", ROOT, origin).names(NameKind::Step, ["by_hand"]);
    loader.overlay("edit", overlay).deferring(true).load()
}

#[test]
fn deferred_blocks_are_laid_over_one_another_as_others_are() {
    let table = load(Origin::BuiltIn, "rules G_SUB {\n  legalFor(s8)\n  inherited\n}").unwrap();
    let answers = ["G_ADD s32", "G_ADD s64", "G_ADD s8", "G_SUB s8", "G_SUB s32", "G_SUB s64"]
        .map(|it| answer(&table, it));
    assert_eq!(answers, ["legal", "legal", "unsupported", "legal", "legal", "lower with step"]);
}

#[test]
fn an_overlay_that_only_adds_or_replaces_in_kind_leaves_the_rest_unread() {
    for overlay in ["", "let Own = 1", "expand own(%a) = unchanged", "expand step(%x, %y, %z) = inherited"] {
        assert!(load(Origin::BuiltIn, overlay).is_ok(), "{overlay}");
    }
}

#[test]
fn all_is_read_of_a_users_files_and_under_any_other_overlay() {
    let overlays = [
        "let Word = s64",
        "let size = 1",
        "let V2S16 = 1",
        "expand step(%a) = unchanged",
        "expand by_hand(%a) = unchanged",
        "if true {\n  addrspace 1: 32\n}",
    ];
    let loads = overlays.map(|overlay| load(Origin::BuiltIn, overlay));
    for loaded in loads.into_iter().chain([load(Origin::User, "")]) {
        let error = loaded.unwrap_err();
        let messages = Vec::from_iter(error.all().map(Diagnostic::message));
        assert_eq!(messages, ["unknown name `Misspelled`", "unknown template or recipe `misspelled`"]);
    }
}
