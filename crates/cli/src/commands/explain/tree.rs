//! An explanation, drawn as a tree.

use console::Color;
use gisel_legalizer::{Task, TaskResult};
use gisel_rules::Answer;
use gisel_simulator::Unlegalized;
use gisel_workbench::{ExplainedStep, Explanation};

use super::view::View;
use crate::print;

/// A line of text, and the lines that hang from it.
struct Branch(String, Vec<Branch>);

impl Branch {
    fn draw(&self, first: &str, rest: &str, out: &mut String) {
        out.extend([first, &self.0, "\n"]);
        for (index, child) in self.1.iter().enumerate() {
            let (fork, stem) =
                if index + 1 == self.1.len() { ("└─ ", "   ") } else { ("├─ ", "│  ") };
            child.draw(&format!("{rest}{fork}"), &format!("{rest}{stem}"), out);
        }
    }
}

pub fn function(view: &View, name: &str, trees: &[Explanation], failure: Option<&Unlegalized>) -> String {
    let mut out = format!("{}\n", view.paint.bold(format!("function {name} on {}", view.subtarget)));
    trees.iter().for_each(|tree| view.instruction(tree).draw("", "", &mut out));
    out.extend(failure.map(|failure| format!("{} {failure}\n", view.paint.colour(Color::Red, "error:"))));
    out
}

impl View<'_> {
    /// An instruction with a single leaf takes one line.
    fn instruction(&self, tree: &Explanation) -> Branch {
        let mut branches: Vec<Branch> = tree.steps.iter().map(|step| self.step(step)).collect();
        if tree.is_cut_short || tree.is_swept {
            let note = if tree.is_cut_short { "and so on" } else { "removed by another step" };
            branches.push(Branch(self.paint.dim(note), Vec::new()));
        }
        match &branches[..] {
            [Branch(only, below)] if below.is_empty() => {
                Branch(format!("{}  ; {only}", tree.text), Vec::new())
            }
            _ => Branch(tree.text.clone(), branches),
        }
    }

    fn step(&self, step: &ExplainedStep) -> Branch {
        let (paint, leaf) = (self.paint, |text| Branch(text, Vec::new()));
        let mut label = match (step.task, step.result) {
            (Task::Legalize(_, answer), _) => self.action(answer, step),
            (_, TaskResult::Combined(combine)) => paint.colour(Color::Yellow, format!("combine {combine}")),
            (Task::Combine, _) => paint.dim("no combine applies"),
            _ => paint.dim("dead"),
        };
        if step.result == TaskResult::Failed {
            label += &paint.colour(Color::Red, ", which fails");
        }
        if let Some(reason) = step.llc_cannot {
            label += &paint.colour(Color::Yellow, format!(", which llc cannot do: {reason}"));
        }
        let passed = |(rule, why)| leaf(paint.dim(format!("not {rule} at {}: {why}", print::place(rule))));
        let edited = step.edited.iter().map(|text| leaf(format!("{} {text}", paint.dim("now"))));
        let reused = step.cse_hits.iter().map(|text| leaf(format!("{} {text}", paint.dim("reuses"))));
        let made = step.made.iter().map(|made| self.instruction(made));
        Branch(
            label,
            self.passed(step).into_iter().map(passed).chain(edited).chain(reused).chain(made).collect(),
        )
    }

    fn action(&self, answer: Answer, step: &ExplainedStep) -> String {
        let mut label =
            self.paint.answer(Answer { with: step.expansions.last().copied().or(answer.with), ..answer });
        if let Some(rule) = answer.rule.map(|rule| self.subtarget.table().rule(rule)) {
            label += &self.paint.dim(format!(" by {rule} at {}", print::place(rule)));
        }
        label
    }
}
