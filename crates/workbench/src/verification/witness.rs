//! A refutation in words.

use std::fmt;

use gisel_interp::{Approximation, FLUSHES};
use gisel_mir::ApInt;

use super::{Case, Mismatch, Report};

/// The verdict, and under it the inputs, the mismatch and the blamed step of a refutation.
impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.verdict)?;
        let Some(refutation) = self.verdict.refutation() else { return Ok(()) };
        refutation.example.iter().try_for_each(|example| write!(f, ": {example}"))?;
        if !matches!(refutation.mismatch, Mismatch::Invalid(_)) {
            let given: String =
                run_options(&refutation.case).as_chunks().0.iter().map(describe_input).collect();
            let rest = if given.is_empty() { "all zero" } else { "all else zero" };
            write!(f, "\ninputs: {given}{rest}")?;
        }
        write!(f, "\n{}", refutation.mismatch)?;
        self.blame.iter().try_for_each(|blame| write!(f, "\n{blame}"))
    }
}

/// The options of `gisel run` that give `case` again.
pub fn run_options(case: &Case) -> Vec<String> {
    let list =
        |values: &[ApInt], show: fn(&ApInt) -> String| values.iter().map(show).collect::<Vec<_>>().join(",");
    let mut registers: Vec<_> =
        case.inputs.registers.iter().map(|(name, lanes)| (name.as_str(), lanes)).collect();
    registers.sort_by_key(|&(name, _)| (name.len(), name));
    let mut words = Vec::new();
    for (name, lanes) in registers {
        words.extend(["--reg".to_owned(), format!("{name}={}", list(lanes, |lane| format!("{lane:#x}")))]);
    }
    let bytes: Vec<_> = case.inputs.memory.iter().collect();
    for run in bytes.chunk_by(|(a, _), (b, _)| (a.0, a.1.wrapping_add(1)) == **b) {
        let (digits, (space, address)): (String, _) =
            (run.iter().map(|(_, byte)| format!("{byte:02x}")).collect(), run[0].0);
        words.extend(["--memory".to_owned(), format!("{space}:{address:#x}={digits}")]);
    }
    words.extend(case.mask.iter().flat_map(|mask| ["--mask".to_owned(), format!("{mask:#x}")]));
    let estimates = match case.approximation {
        Approximation::Low => Some("low".to_owned()),
        Approximation::High => Some("high".to_owned()),
        Approximation::Mixed(seed) => Some(seed.to_string()),
        _ => None,
    };
    let exploited =
        case.exploited_flags.keywords().map(str::to_owned).reduce(|all, flag| format!("{all},{flag}"));
    let opaque_seed = case.inputs.opaque_seed.map(|seed| seed.to_string());
    for (option, value) in
        [("--estimates", estimates), ("--exploit", exploited), ("--opaque-seed", opaque_seed)]
    {
        words.extend(value.into_iter().flat_map(|value| [option.to_owned(), value]));
    }
    for (key, result) in &case.inputs.opaque_results {
        words.extend(["--opaque-result".to_owned(), format!("{key:#x}={result:#x}")]);
    }
    let flushed = FLUSHES.iter().enumerate().filter(|(bit, _)| case.flushes >> bit & 1 == 1).map(|it| *it.1);
    words.extend(
        (case.flushes != 0)
            .then(|| ["--flush".to_owned(), Vec::from_iter(flushed).join(",")])
            .into_iter()
            .flatten(),
    );
    let undef_bits =
        list(&case.inputs.undef_bits, |bits| format!("0x{bits:00$x}", bits.width().div_ceil(4) as usize));
    words.extend(["--undef".to_owned(), if undef_bits.is_empty() { "0".to_owned() } else { undef_bits }]);
    words
}

fn describe_input([option, value]: &[String; 2]) -> String {
    match option.as_str() {
        "--reg" => format!("${}, ", value.replacen('=', " = ", 1)),
        "--undef" if value == "0" => String::new(),
        "--estimates" => format!("the hardware's estimates {value}, "),
        "--flush" => format!("denormal {value} flushed, "),
        "--exploit" => format!("{value} exploited, "),
        "--undef" => format!("undef bits {value}, "),
        _ => format!("{} {}, ", option.trim_start_matches('-'), value.replacen('=', " = ", 1)),
    }
}
