//! `gisel report`.

mod sheet;

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use gisel_mir::{Diagnostic, Opcode, Type};
use gisel_simulator::Subtarget;
use gisel_workbench::{Frame, Universe};
use indexmap::IndexSet;
use rayon::prelude::*;
use serde::Serialize;

use self::sheet::{Sheet, to_json};
use crate::io::{Io, Result, Status};
use crate::options::{Jobs, SubtargetArgs};
use crate::show;

#[derive(clap::Args)]
#[command(
    after_help = "--mcpu takes a list, by default si,vi,gfx9. With --rules, each is shown without and with them."
)]
pub struct Args {
    /// Cover only these opcodes
    opcodes: Vec<String>,
    /// Where to write the page, or - for standard output
    #[arg(short, long, value_name = "FILE", default_value = "-")]
    output: PathBuf,
    /// Where a probe's values come from and go
    #[arg(long, value_parser = crate::query::frame(), default_value = "registers")]
    frame: Frame,
    #[command(flatten)]
    jobs: Jobs,
    #[command(flatten)]
    subtarget: SubtargetArgs,
}

/// What `page.js` draws.
#[derive(Serialize)]
struct PageData {
    subtargets: Vec<String>,
    /// Whether they come in pairs, without and with the overlays.
    overlaid: bool,
    frame: &'static str,
    types: Vec<String>,
    opcodes: Vec<Sheet>,
}

pub fn run(args: Args, io: &mut Io) -> Result<Status> {
    let (names, subtargets): (Vec<String>, Vec<Arc<Subtarget>>) =
        subtargets(&args.subtarget)?.into_iter().unzip();
    let universes: Vec<Universe> = subtargets.iter().map(|subtarget| Universe::new(subtarget)).collect();
    let mut opcodes: IndexSet<Opcode> = universes.iter().flat_map(Universe::opcodes).collect();
    opcodes.sort_by_key(|opcode| opcode.index());
    if !args.opcodes.is_empty() {
        // The last subtarget has the overlays, and with them the opcodes that they declare.
        let dialect = subtargets[subtargets.len() - 1].dialect();
        opcodes = IndexSet::from_iter(show::opcodes(dialect, &args.opcodes)?);
    }
    let (progress, done, total) = (show::progress_bar(io), AtomicUsize::new(0), opcodes.len());
    let sheets: Vec<Sheet> = args.jobs.install(|| {
        let sheets = Vec::from_iter(opcodes)
            .into_par_iter()
            .map(|opcode| Sheet::new(opcode, &subtargets, &universes, args.frame));
        let sheets = sheets.inspect(|_| progress(done.fetch_add(1, Ordering::Relaxed) + 1, total));
        sheets.filter(|sheet| !sheet.types.is_empty()).collect()
    })?;
    drop(progress);

    let mut types: IndexSet<Type> = sheets.iter().flat_map(|sheet| sheet.types.iter().copied()).collect();
    types.sort_by_key(|ty| ty.is_valid().then(|| column_order(*ty)));
    let types = types.into_iter().map(sheet::column_name).collect();
    let (overlaid, frame) = (!args.subtarget.rules.is_empty(), args.frame.name());
    let data = PageData { subtargets: names, overlaid, frame, types, opcodes: sheets };
    io.write(&args.output, |out| out.write_all(page(&data).as_bytes()))?;
    Ok(Status::Fine)
}

/// Each processor with its built-in rules and, if there are overlays, once more with those.
fn subtargets(args: &SubtargetArgs) -> std::result::Result<Vec<(String, Arc<Subtarget>)>, Diagnostic> {
    let plain = SubtargetArgs { rules: Vec::new(), ..args.clone() }.simulators(show::GENERATIONS)?;
    let overlays: String = args.rules.iter().map(|rules| format!(" + {}", rules.display())).collect();
    let mut subtargets = Vec::new();
    for ((name, plain), (_, overlaid)) in plain.into_iter().zip(args.simulators(show::GENERATIONS)?) {
        subtargets.push((name.clone(), plain.subtarget()?));
        if !overlays.is_empty() {
            subtargets.push((name + &overlays, overlaid.subtarget()?));
        }
    }
    Ok(subtargets)
}

/// Scalars, vectors by element, then pointers.
fn column_order(ty: Type) -> impl Ord {
    (
        ty.has_pointers(),
        ty.is_vector(),
        ty.has_pointers().then(|| ty.address_space()),
        ty.element_bits(),
        ty.lanes(),
    )
}

fn page(data: &PageData) -> String {
    include_str!("page.html")
        .replace("/* page.css */", include_str!("page.css"))
        .replace("/* page.js */", include_str!("page.js"))
        // With no `<` in it, no text of the user's can end the script element.
        .replace("/* data */", &to_json(data).replace('<', "\\u003c"))
}
