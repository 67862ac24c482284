//! `gisel rules`.

use gisel_legalizer::Combine;
use gisel_mir::Opcode;
use gisel_rules::{Rule, Table};
use indexmap::IndexSet;

use crate::context::Context;
use crate::io::{Io, Result, Status};
use crate::options::{SubtargetArgs, query};
use crate::print::{self, Paint};

/// Longer rules do not push the origins of all others aside.
const ALIGNED_WIDTH: usize = 72;

#[derive(clap::Args)]
pub struct Args {
    /// Show only these opcodes
    #[arg(value_name = "OPCODE")]
    opcodes: Vec<String>,
    /// List something else than rules
    #[arg(long, value_name = "WHAT", conflicts_with = "opcodes")]
    list: Option<Listing>,
    #[command(flatten)]
    subtarget: SubtargetArgs,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Listing {
    /// The names that --mcpu takes
    Processors,
    /// The names that -mattr and has(...) take, and whether the processor has each
    Features,
    /// The artifact combines, and whether each is on
    Combines,
    /// The templates, recipes, steps and facts that rules can name
    Names,
}

pub fn run(args: &Args, cx: &Context, io: &mut Io) -> Result<Status> {
    let subtarget = cx.one_simulator(&args.subtarget)?.subtarget()?;
    let (table, hooks) = (subtarget.table(), subtarget.hooks());
    let sign = |is_on| if is_on { '+' } else { '-' };
    let rows: Vec<Vec<String>> = match args.list {
        None => {
            let wanted = query::opcodes(table.dialect(), &args.opcodes)?;
            writeln!(io.stdout, "{}", Paint::of(io).dim(format!("# {subtarget}")))?;
            return rules(table, &wanted, io).map(|()| Status::Fine);
        }
        Some(Listing::Processors) => table.processors().iter().map(|it| vec![it.names.join(", ")]).collect(),
        Some(Listing::Features) => (table.features().iter())
            .map(|it| vec![format!("{}{}", sign(table.has_feature(it.name)), it.name), it.meaning.clone()])
            .collect(),
        Some(Listing::Combines) => (Combine::ALL.iter())
            .map(|it| {
                vec![format!("{}{it}", sign(table.is_combine_enabled(it.name()))), it.meaning().to_owned()]
            })
            .collect(),
        Some(Listing::Names) => {
            let row = |kind: &'static str| move |name| vec![kind.to_owned(), format!("{name}")];
            let templates = table
                .templates()
                .map(|(name, at)| [row("template")(name), vec![format!("{}:{}", at.file, at.line)]].concat());
            let rust = hooks.recipe_names().map(row("recipe")).chain(hooks.step_names().map(row("step")));
            let mut rows: Vec<_> = templates.chain(rust).chain(hooks.fact_names().map(row("fact"))).collect();
            rows.sort();
            rows
        }
    };
    print::table(io.stdout, &rows, 0..0).map(|()| Status::Fine)
}

fn rules(table: &Table, wanted: &[Opcode], io: &mut Io) -> Result<()> {
    let paint = Paint::of(io);
    for opcode in if wanted.is_empty() { table.opcodes() } else { wanted.to_vec() } {
        let signature = paint.dim(format!("# {}", opcode.signature()));
        writeln!(io.stdout, "\nrules {} {{  {signature}", paint.bold(opcode))?;
        lines(table.rules(opcode).iter().map(|&rule| table.rule(rule)).collect(), "  ", io)?;
        writeln!(io.stdout, "}}")?;
        for action in [gisel_rules::Action::Lower, gisel_rules::Action::Custom] {
            if let Some(name) = table.expansion(opcode, action) {
                writeln!(io.stdout, "{action} {opcode} with {name}")?;
            }
        }
    }
    if wanted.is_empty() {
        writeln!(io.stdout)?;
        let intrinsics: IndexSet<_> = table.intrinsics().iter().map(|&(_, rule)| rule).collect();
        lines(intrinsics.into_iter().map(|rule| table.rule(rule)).collect(), "", io)?;
    }
    Ok(())
}

fn lines(rules: Vec<&Rule>, indent: &str, io: &mut Io) -> Result<()> {
    let widths = rules.iter().map(|rule| rule.to_string().len());
    let (paint, width) = (Paint::of(io), widths.filter(|&width| width <= ALIGNED_WIDTH).max().unwrap_or(0));
    for rule in rules {
        writeln!(io.stdout, "{indent}{rule:width$}  {}", paint.dim(format!("# {}", print::place(rule))))?;
    }
    Ok(())
}
