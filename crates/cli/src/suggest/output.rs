//! What `gisel suggest` prints.

use std::collections::BTreeMap;

use gisel_rules::Query;
use gisel_workbench::suggest::{Demand, Override};
use gisel_workbench::verification::Verdict;
use serde::Serialize;

use super::Args;
use super::corpus::Effect;
use super::ranking::{Entry, Ranking};
use crate::io::{Io, Result};
use crate::json::{self, AnswerJson, QueryJson};
use crate::show::{self, Paint, counted};

/// The rules of the winner, under a comment that says what is known of them.
pub fn overlay(ranking: &Ranking) -> Option<String> {
    let (winner, verdict) = ranking.winner()?;
    let unit = if winner.machine.is_some() { "machine instruction" } else { "instruction" };
    let now = ranking.current.0.cost.map_or("a failure".to_owned(), |cost| cost.to_string());
    let Ranking { query, processor, .. } = ranking;
    let mut text = format!("# {query} on {processor}: {} in place of {now}; ", counted(winner.cost?, unit));
    text += &format!("{verdict}.\n");
    if let Some((frame, [old, new])) = ranking.drawback {
        text += &format!("# With --frame {} its MIR is longer: {new} in place of {old}.\n", frame.name());
    }
    Some(text + &winner.candidate.overlay())
}

/// One query's table, unless JSON is wanted.
pub fn print_ranking(ranking: &Ranking, args: &Args, io: &mut Io) -> Result<()> {
    if args.json {
        return Ok(());
    }
    let (paint, Ranking { query, processor, frame, current, best, dropped, .. }) = (Paint::of(io), ranking);
    writeln!(io.stdout, "{}", paint.bold(format!("{query} on {processor}, frame {}", frame.name())))?;
    let row = |mir: String, machine: String, check: &str, way: String| {
        [mir].into_iter().chain(args.asm.then_some(machine)).chain([check.to_owned(), way]).collect()
    };
    let figure = |count: Option<usize>| count.map_or("fails".to_owned(), |count| count.to_string());
    let priced = |it: &Entry, check, way| row(figure(it.candidate.count), figure(it.machine), check, way);
    let mut rows: Vec<Vec<String>> = vec![row("MIR".into(), "machine".into(), "", "way".into())];
    rows.push(priced(&current.0, "now", current.1.clone()));
    rows.extend(
        best.iter().map(|(it, check)| priced(it, check.name(), way(*query, &it.candidate.overrides))),
    );
    let listed = dropped.iter().filter(|_| args.all);
    rows.extend(
        listed.map(|(overrides, why)| row(String::new(), String::new(), why, way(*query, overrides))),
    );
    show::table(io.stdout, &rows, if args.asm { &[0, 1] } else { &[0] })?;

    let mut reasons = BTreeMap::<&str, usize>::new();
    dropped.iter().for_each(|(_, why)| *reasons.entry(why).or_default() += 1);
    let reasons: String = reasons.iter().map(|(why, times)| format!(", {times} {why}")).collect();
    let total = counted(best.len() + dropped.len(), "candidate");
    writeln!(io.stdout, "{}\n", paint.dim(format!("{total}: {} verified{reasons}", best.len())))?;
    Ok(io.stdout.flush()?)
}

/// The same, after what the query costs the files.
pub fn print_demand(demand: Demand, ranking: &Ranking, args: &Args, io: &mut Io) -> Result<()> {
    if !args.json {
        let (times, cost) = (counted(demand.times, "time"), counted(demand.cost, "instruction"));
        write!(io.stdout, "asked {times}, for about {cost}: ")?;
    }
    print_ranking(ranking, args, io)
}

pub fn print_conclusion(overlay: &str, effect: Option<Effect>, io: &mut Io) -> Result<()> {
    write!(io.stdout, "{}", if overlay.is_empty() { "nothing cheaper was found\n" } else { overlay })?;
    let Some(Effect { counts: [old, new], broken, unsearched }) = effect else { return Ok(()) };
    if !overlay.is_empty() {
        writeln!(io.stdout, "\nwith these rules the files have {new} instructions of MIR in place of {old}")?;
        if new > old {
            writeln!(
                io.stdout,
                "that is more; `gisel diff --asm` tells whether the machine code is longer too"
            )?;
        }
    }
    if broken > 0 {
        writeln!(io.stdout, "they break the legalization of {}", counted(broken, "function"))?;
    }
    if unsearched > 0 {
        writeln!(io.stdout, "the time limit left {unsearched} of the queries unsearched")?;
    }
    Ok(())
}

/// The answers in a row, each with its query unless that is the one searched.
fn way(searched: Query, overrides: &[Override]) -> String {
    let step = |(query, answer): &Override| match *query == searched {
        true => answer.to_string(),
        false => format!("{query}: {answer}"),
    };
    overrides.iter().map(step).collect::<Vec<_>>().join("; ")
}

pub fn print_json(rankings: &[Ranking], overlay: &str, files: Option<Effect>, io: &mut Io) -> Result<()> {
    let steps = |overrides: &[Override]| {
        let step = |&(query, answer): &Override| StepJson {
            query: query.into(),
            answer: AnswerJson::new(answer, None),
        };
        overrides.iter().map(step).collect()
    };
    let entry = |entry: &Entry, verdict: Option<&Verdict>| CandidateJson {
        steps: steps(&entry.candidate.overrides),
        count: entry.candidate.count,
        machine: entry.machine,
        verdict: verdict.map(Verdict::name),
    };
    let search = |it: &Ranking| SearchJson {
        query: it.query.into(),
        processor: it.processor.clone(),
        frame: it.frame.name(),
        current: entry(&it.current.0, None),
        candidates: it.best.iter().map(|(best, verdict)| entry(best, Some(verdict))).collect(),
        dropped: it.dropped.iter().map(|(it, reason)| DroppedJson { steps: steps(it), reason }).collect(),
    };
    let overlay = Some(overlay).filter(|text| !text.is_empty());
    json::print(io, SuggestJson { searches: rankings.iter().map(search).collect(), overlay, files })
}

#[derive(Serialize)]
struct SuggestJson<'a> {
    searches: Vec<SearchJson>,
    overlay: Option<&'a str>,
    files: Option<Effect>,
}

#[derive(Serialize)]
struct SearchJson {
    query: QueryJson,
    processor: String,
    frame: &'static str,
    current: CandidateJson,
    candidates: Vec<CandidateJson>,
    dropped: Vec<DroppedJson>,
}

#[derive(Serialize)]
struct CandidateJson {
    steps: Vec<StepJson>,
    count: Option<usize>,
    machine: Option<usize>,
    verdict: Option<&'static str>,
}

#[derive(Serialize)]
struct DroppedJson {
    steps: Vec<StepJson>,
    reason: &'static str,
}

#[derive(Serialize)]
struct StepJson {
    query: QueryJson,
    answer: AnswerJson,
}
