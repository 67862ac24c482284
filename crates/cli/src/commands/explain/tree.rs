//! An explanation, drawn as a tree.

use console::Color;
use gisel_simulator::Unlegalized;
use gisel_workbench::{Branch, Explanation, Tone};

use super::view::View;
use crate::print::Paint;

pub fn function(view: &View, name: &str, trees: &[Explanation], failure: Option<&Unlegalized>) -> String {
    let mut out = format!("{}\n", view.paint.bold(format!("function {name} on {}", view.subtarget)));
    for tree in trees {
        draw(&Branch::new(tree, view.subtarget.table(), view.why), ["", ""], view.paint, &mut out);
    }
    out.extend(failure.map(|failure| format!("{} {failure}\n", view.paint.colour(Color::Red, "error:"))));
    out
}

/// `first` stands before the branch's own line, and `rest` before those under it.
fn draw(branch: &Branch, [first, rest]: [&str; 2], paint: Paint, out: &mut String) {
    out.push_str(first);
    out.extend(branch.line.iter().map(|(tone, text)| match *tone {
        Tone::Plain => text.clone(),
        Tone::Aside | Tone::Rule(_) => paint.dim(text),
        Tone::Answer(action) => paint.colour(Paint::colour_of(action), text),
        Tone::Notable => paint.colour(Color::Yellow, text),
        Tone::Failure => paint.colour(Color::Red, text),
    }));
    out.push('\n');
    for (index, child) in branch.branches.iter().enumerate() {
        let (fork, stem) =
            if index + 1 == branch.branches.len() { ("└─ ", "   ") } else { ("├─ ", "│  ") };
        draw(child, [&format!("{rest}{fork}"), &format!("{rest}{stem}")], paint, out);
    }
}
