//! What llc says, read once.

use std::collections::HashMap;

use gisel_mir::unquote;

use crate::process::{Ending, Exit};

/// One run of llc.
pub struct Reply {
    /// Its MIR or assembly.
    pub output: String,
    /// How it ended.
    pub exit: Exit,
    /// The processor that it does not know. It only warns, and goes on with another.
    pub unknown_processor: Option<String>,
    /// A feature that it does not know, and ignores.
    pub(crate) unknown_feature: Option<String>,
    /// The functions that GlobalISel gave up on.
    pub(crate) fallbacks: Vec<String>,
    pub(crate) errors: Vec<LlcError>,
    /// The passes that it dumped the code after, in order.
    pub(crate) dumps: Vec<String>,
    /// The first remark on each function.
    pub(crate) remarks: HashMap<String, String>,
    /// The pass that was running when it crashed or was ended.
    pass: Option<String>,
    /// The function of that pass, or the one that the machine verifier refused.
    function: Option<String>,
}

/// A line that reports an error, without its label.
pub(crate) struct LlcError {
    pub text: String,
    pub function: Option<String>,
    /// The line and column in the input.
    pub place: Option<(usize, usize)>,
}

impl From<Ending> for Reply {
    fn from(Ending { stdout, stderr, exit }: Ending) -> Reply {
        let (unknown_processor, unknown_feature, fallbacks, errors, dumps, remarks, pass, function) =
            Default::default();
        let mut reply = Reply {
            output: stdout,
            exit,
            unknown_processor,
            unknown_feature,
            fallbacks,
            errors,
            dumps,
            remarks,
            pass,
            function,
        };
        stderr.lines().for_each(|line| reply.read(line));
        reply
    }
}

impl Reply {
    fn read(&mut self, line: &str) {
        let remark =
            line.strip_prefix("remark: ").and_then(|it| it.split_once(": ")).map(|(_place, text)| text);
        let running = line.split_once("Running pass '").and_then(|it| it.1.split_once("' on function '@"));
        let removal = remark.and_then(|text| text.strip_prefix("removing function '")?.rsplit_once("': "));
        if let Some((function, text)) = removal.or(remark.and_then(with_function).map(|it| (it.1, it.0))) {
            self.remarks.entry(function.to_owned()).or_insert_with(|| text.to_owned());
        } else if let Some(text) = remark {
            // With a place in the source, a remark names no function. The warning after it does.
            self.remarks.entry(String::new()).or_insert_with(|| text.to_owned());
        } else if let Some((_, function)) = line.split_once(" used fallback path for ") {
            let unnamed = self.remarks.remove("");
            self.remarks.extend(unnamed.map(|text| (function.to_owned(), text)));
            self.fallbacks.push(function.to_owned());
        } else if let Some((processor, _)) = line.split_once(" is not a recognized processor") {
            self.unknown_processor = Some(processor.to_owned());
        } else if let Some((feature, _)) = line.split_once(" is not a recognized feature") {
            self.unknown_feature = Some(feature.to_owned());
        } else if let Some((pass, function)) = running {
            self.pass = Some(pass.to_owned());
            self.function.get_or_insert_with(|| unquote(function.trim_end_matches('\'')).into_owned());
        } else if let Some(title) = line.strip_prefix("# *** IR Dump After ") {
            self.dumps
                .extend(title.rsplit_once('(').and_then(|it| it.1.split_once(')')).map(|it| it.0.to_owned()));
        } else if let Some((_, assertion)) = line.split_once(": Assertion ") {
            self.errors.push(LlcError {
                text: format!("assertion {assertion}"),
                function: None,
                place: None,
            });
        } else if let Some(function) = line.strip_prefix("- function:") {
            self.function = Some(function.trim().to_owned());
        } else {
            self.errors.extend(LlcError::read(line));
        }
    }

    /// Whether it ended with status 0.
    pub fn is_fine(&self) -> bool {
        self.exit == Exit::Status(0)
    }

    /// The function that it failed on, if it names one.
    pub fn function_at_fault(&self) -> Option<&str> {
        self.errors.iter().find_map(|it| it.function.as_deref()).or(self.function.as_deref())
    }

    /// Why GlobalISel gave up on the function `name`.
    pub(crate) fn remark(&self, name: &str) -> &str {
        self.remarks.get(name).map_or("it gives no reason", String::as_str)
    }

    /// What went wrong, as a sentence about llc.
    pub fn cause(&self) -> String {
        let pass = self.pass.as_ref().map(|pass| format!(" in the pass `{pass}`")).unwrap_or_default();
        let error = self.errors.first().map(|error| format!(": {}", error.text)).unwrap_or_default();
        match self.exit {
            Exit::Hung => format!("llc hangs{pass}, or needs more than --llc-timeout"),
            Exit::Status(0 | 1) => format!("llc refuses it{error}"),
            Exit::Status(_) | Exit::Crashed => format!("llc crashes{pass}{error}"),
        }
    }
}

impl LlcError {
    /// Which part of the input it points into, of those that start at `first_lines`.
    pub fn part_among(&self, first_lines: &[usize]) -> Option<usize> {
        first_lines.iter().rposition(|&first| self.place.is_some_and(|(line, _)| first <= line))
    }

    fn read(line: &str) -> Option<LlcError> {
        let (_, text) =
            ["error: ", "LLVM ERROR: ", "*** "].iter().find_map(|label| line.rsplit_once(label))?;
        let text = text.trim_end_matches(" ***");
        let named = || text.split_once("in function ")?.1.split(' ').next();
        let place = line.split_once("<stdin>:").and_then(|(_, place)| {
            let mut numbers = place.split(':').map(str::parse);
            numbers.next()?.ok().zip(numbers.next()?.ok())
        });
        let function = with_function(text).map(|it| it.1).or_else(named).map(str::to_owned);
        Some(LlcError { text: text.to_owned(), function, place })
    }
}

/// Splits `TEXT (in function: NAME)`.
fn with_function(message: &str) -> Option<(&str, &str)> {
    message.strip_suffix(')')?.rsplit_once(" (in function: ")
}

#[test]
fn a_remark_with_a_place_in_the_source_is_on_the_function_that_falls_back() {
    let stderr =
        "remark: k.cl:1:2: unable to map\nwarning: Instruction selection used fallback path for f".into();
    assert_eq!(
        Reply::from(Ending { stdout: String::new(), stderr, exit: Exit::Status(0) }).remark("f"),
        "unable to map"
    );
}
