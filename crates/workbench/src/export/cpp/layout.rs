//! Breaks long lines as LLVM's style does.
//!
//! A statement is split at its weakest operator or at its last bracket. Where there are several ways, the one whose
//! breaks are fewest and least nested wins.

const COLUMNS: usize = 80;
const CONTINUATION: usize = 4;

/// From the weakest to the strongest.
const OPERATORS: [&[&str]; 10] = [
    &[" || "],
    &[" && "],
    &[" | "],
    &[" ^ "],
    &[" & "],
    &[" == ", " != "],
    &[" < ", " <= ", " > ", " >= "],
    &[" << ", " >> "],
    &[" + ", " - "],
    &[" * ", " / ", " % "],
];

/// What a break costs: in each bracket around it, for being the first of its list, and in some places.
const NESTED: usize = 20;
const FIRST: usize = 15;
const AFTER_BRACKET: usize = 19;
const AFTER_PARAMETERS_BRACKET: usize = 100;
const BEFORE_MEMBER: usize = 60;
const AFTER_RETURN_TYPE: usize = 60;
const PAST_LIMIT: usize = 100_000;

/// Past this many nested choices, only one way is tried.
const CHOICES: usize = 6;

/// Where a piece of text starts.
#[derive(Clone, Copy)]
struct Spot {
    column: usize,
    /// What a continued line is indented from.
    margin: usize,
    /// How much must follow it on its last line.
    tail: usize,
    /// How much further than its first operand an operator's second stands, and what a break after its bracket costs more.
    inset: usize,
    reluctance: usize,
    depth: usize,
    choices: usize,
}

/// Text with its line breaks.
struct Laid {
    text: String,
    /// The column after it.
    end: usize,
    cost: usize,
}

/// `code`, whose statements and comments have one line each, within the limit wherever it can be broken.
pub fn lay_out(code: &str) -> String {
    let line = |line: &str| {
        let (text, column) = (line.trim_start(), line.len() - line.trim_start().len());
        match text.split_once(' ') {
            _ if line.chars().count() <= COLUMNS => format!("{line}\n"),
            Some((marker @ ("//" | "///"), words)) => fill_comment(&line[..column + marker.len()], words),
            _ => format!("{}{}\n", &line[..column], statement(text, column)),
        }
    };
    match Vec::from_iter(code.lines().skip_while(|line| line.starts_with("//")))[..] {
        // A short function has one line.
        [head, body, "}"] if head.len() + body.len() < COLUMNS && !body.contains("//") => {
            let comments = code.lines().take_while(|line| line.starts_with("//")).map(line);
            String::from_iter(comments) + &format!("{head} {} }}\n", body.trim_start())
        }
        _ => code.lines().map(line).collect(),
    }
}

fn fill_comment(start: &str, text: &str) -> String {
    let words = text.trim_start();
    let hanging = " ".repeat(text.len() - words.len() + if words.starts_with("- ") { 2 } else { 0 });
    let mut lines = vec![format!("{start}{}", &text[..text.len() - words.len()])];
    for (index, word) in words.split_whitespace().enumerate() {
        let last = lines.len() - 1;
        // A backslash at the end of a line would swallow the next.
        let is_full =
            lines[last].chars().count() + word.chars().count() >= COLUMNS && !lines[last].ends_with('\\');
        match is_full && index > 0 {
            true => lines.push(format!("{start}{hanging} {word}")),
            false => lines[last] += &format!(" {word}"),
        }
    }
    lines.join("\n") + "\n"
}

fn statement(line: &str, column: usize) -> String {
    let ends = [" const override;", " const {", " {", ";"];
    let (text, end) = ends.iter().find_map(|end| Some((line.strip_suffix(end)?, *end))).unwrap_or((line, ""));
    let at = Spot { column, margin: column, tail: end.len(), inset: 0, reluctance: 0, depth: 0, choices: 0 };
    let laid = if let Some(condition) = text.strip_prefix("if (").and_then(|rest| rest.strip_suffix(')')) {
        let inside = Spot { margin: column + 4, tail: at.tail + 1, depth: 1, ..at };
        Laid::flat("if (", column).then(condition, inside).with(")")
    } else if let Some(value) = text.strip_prefix("return ") {
        Laid::flat("return ", column).then(value, at)
    } else if let [left, right] = split(text, &[" = "])[..] {
        let below = Spot { margin: column + CONTINUATION, ..at };
        let left = || Laid::flat(left.trim_end(), column);
        left().with(" ").then(right, at).or(left().broken(below.margin, at, FIRST + 2).then(right, below))
    } else if let (0, Some(name)) = (column, text.split('(').next().and_then(|head| head.rfind(' '))) {
        let at = Spot { reluctance: AFTER_PARAMETERS_BRACKET, ..at };
        let apart =
            Laid::flat(&text[..name], 0).broken(0, at, FIRST + AFTER_RETURN_TYPE).then(&text[name + 1..], at);
        bracket(text, at).or(apart)
    } else {
        lay(text, at)
    };
    laid.text + end
}

fn lay(text: &str, at: Spot) -> Laid {
    if at.column + text.len() + at.tail <= COLUMNS {
        return Laid::flat(text, at.column);
    }
    if let Some((head, value)) = lambda(text) {
        let body = " ".repeat(at.margin + 2) + &statement(value, at.margin + 2);
        let text = format!("{head} {{\n{body}\n{}}}", " ".repeat(at.margin));
        return Laid { cost: overflow(&text, at.column), text, end: at.margin + 1 };
    }
    if let [_, _, ..] = split(text, &[" ? "])[..] {
        return choice(text, at);
    }
    for (strength, operators) in OPERATORS.into_iter().enumerate() {
        if let operands @ [_, _, ..] = &split(text, operators)[..] {
            return fill(operands, at, strength + 4, FIRST);
        }
    }
    match &split(text, &[")."])[..] {
        [_] => bracket(text, at),
        calls => chain(calls, at),
    }
}

/// The head of a lambda, and its one statement.
fn lambda(text: &str) -> Option<(&str, &str)> {
    text.strip_suffix(" }").filter(|_| text.starts_with('['))?.split_once(" { ")
}

/// `a ? b : c`, with the signs under one another. If `c` is another choice, each condition starts a line.
fn choice(text: &str, at: Spot) -> Laid {
    let (mut arms, mut last) = (Vec::new(), text);
    while let [condition, _, ..] = split(last, &[" ? "])[..] {
        let value = split(&last[condition.len()..], &[" : "])[0];
        last = &last[condition.len() + value.len()..];
        arms.push((condition.trim_end_matches([' ', '?']), value.trim_end_matches([' ', ':'])));
    }
    let at = Spot { inset: CONTINUATION, choices: at.choices + 1, ..at };
    let operand = |laid: Laid, text: &str, at: Spot| {
        let margin = laid.end;
        laid.then(text, Spot { margin, ..at })
    };
    let (open, below) = (Spot { tail: 0, ..at }, at.column + CONTINUATION);
    let mut laid = Laid::flat("", at.column);
    for (index, &(condition, value)) in arms.iter().enumerate() {
        let is_last = index + 1 == arms.len();
        let finish = |laid: Laid, column: usize, cost: usize| {
            let laid = operand(laid.with("? "), value, open).broken(
                if is_last { column } else { at.column },
                at,
                cost,
            );
            if is_last { operand(laid.with(": "), last, at) } else { laid.with(": ") }
        };
        let start = laid.end;
        let test = lay(condition, Spot { column: start, inset: 2 * CONTINUATION, ..open });
        let apart = finish(test.broken(below, at, FIRST + 3), below, 3);
        let sign = start + condition.len() + 1;
        laid = laid.append(match at.choices <= CHOICES && sign < COLUMNS {
            true => finish(Laid::flat(condition, start).with(" "), sign, FIRST + 3).or(apart),
            false => apart,
        });
    }
    laid
}

/// As many of `parts` on each line as fit. Each ends in its comma or operator, and a blank.
fn fill(parts: &[&str], at: Spot, cost: usize, mut first_cost: usize) -> Laid {
    let (mut laid, mut was_broken) = (Laid::flat("", at.column), false);
    for (index, part) in parts.iter().enumerate() {
        let (part, is_last) = (part.trim_end(), index + 1 == parts.len());
        let sign = if part.ends_with(',') { part.len() - 1 } else { part.rfind(' ').unwrap_or(part.len()) };
        let (part, sign) = if is_last { (part, "") } else { part.split_at(sign) };
        let tail = if is_last { at.tail } else { sign.len() };
        let place = |start: Laid, choices: usize| {
            let (margin, inset) = if parts.len() > 1 { (start.end, CONTINUATION) } else { (at.margin, 0) };
            start.then(part, Spot { margin, tail, inset, reluctance: 0, choices, ..at }).with(sign)
        };
        let beside = Laid::flat(if index > 0 { " " } else { "" }, laid.end);
        let next = if index == 0 || !was_broken && beside.end + part.len() + tail <= COLUMNS {
            place(beside, at.choices)
        } else {
            let start = Laid::flat("", laid.end).broken(
                at.column + at.inset,
                at,
                cost + std::mem::take(&mut first_cost),
            );
            let below = place(start, at.choices + 1);
            // Only the last part may start beside the others and go on below them.
            let may_stay = is_last && !was_broken && at.choices < CHOICES && !part.starts_with('[');
            if may_stay { below.or(place(beside, at.choices + 1)) } else { below }
        };
        was_broken = next.text.trim_start().contains('\n');
        laid = laid.append(next);
    }
    laid
}

/// Calls on one another's results, each of which ends in `).`.
fn chain(calls: &[&str], at: Spot) -> Laid {
    let column = CONTINUATION
        + if at.depth == 0 && at.column == at.margin + "return ".len() { at.margin } else { at.column };
    let at = Spot { choices: at.choices + 1, ..at };
    let (last, earlier) = calls.split_last().expect("a chain has calls");
    let mut apart = Laid::flat("", at.column);
    for (index, call) in earlier.iter().enumerate() {
        let margin = if index == 0 { at.margin } else { column };
        apart = apart.then(&call[..call.len() - 1], Spot { margin, tail: 0, ..at });
        apart = apart.broken(column, at, BEFORE_MEMBER).with(".");
    }
    let apart = apart.then(last, Spot { margin: column, ..at });
    let joined = Laid::flat(&earlier.concat(), at.column);
    let has_room = joined.end < COLUMNS && at.column + calls[0].len() <= 2 * COLUMNS / 3;
    let may_join = at.choices <= CHOICES && has_room && (calls.len() == 2 || last.contains("}, "));
    if may_join { apart.or(joined.then(last, at)) } else { apart }
}

/// Text that ends in a bracket. What is in that stands under its start, or else on lines of its own.
fn bracket(text: &str, at: Spot) -> Laid {
    let open = outermost(text).filter(|&offset| text[offset..].starts_with(['(', '{'])).last();
    let Some(open) = open.filter(|open| text.ends_with([')', '}']) && open + 2 < text.len()) else {
        let laid = Laid::flat(text, at.column);
        return Laid { cost: PAST_LIMIT * (laid.end + at.tail).saturating_sub(COLUMNS), ..laid };
    };
    let (head, close) = (&text[..=open], &text[text.len() - 1..]);
    let items = split(&text[open + 1..text.len() - 1], &[", "]);
    let inside = Spot { tail: at.tail + 1, inset: 0, depth: at.depth + 1, choices: at.choices + 1, ..at };
    let hang = at.margin + CONTINUATION;
    let hanging = || {
        let start = Laid::flat(head, at.column).broken(hang, inside, FIRST + AFTER_BRACKET + at.reluctance);
        start.append(fill(&items, Spot { column: hang, margin: hang, ..inside }, 1, 0)).with(close)
    };
    let column = at.column + head.len();
    let aligned = |margin| {
        Laid::flat(head, at.column)
            .append(fill(&items, Spot { column, margin, ..inside }, 1, FIRST))
            .with(close)
    };
    let is_long = |item: &&str| item.starts_with('[') && hang + item.len() + inside.tail > COLUMNS;
    match &items[..] {
        _ if head.len() == 1 || head == "!(" => aligned(column),
        [earlier @ .., last] if is_long(last) && !earlier.iter().any(|it| it.starts_with('[')) => {
            let start = Laid::flat(head, at.column).with(&earlier.concat());
            start.then(last, inside).with(close).or(hanging())
        }
        _ if at.choices > CHOICES || items.iter().any(is_long) => hanging(),
        _ => aligned(at.margin).or(hanging()),
    }
}

/// The offsets in `text` that lie in no bracket or string. An outermost bracket itself counts.
fn outermost(text: &str) -> impl Iterator<Item = usize> {
    let (mut depth, mut is_quoted) = (0usize, false);
    text.char_indices().filter_map(move |(offset, character)| {
        is_quoted ^= character == '"';
        depth = depth.saturating_sub(usize::from(!is_quoted && ")]}".contains(character)));
        let is_outside = depth == 0 && !is_quoted;
        depth += usize::from(!is_quoted && "([{".contains(character));
        is_outside.then_some(offset)
    })
}

/// `text`, cut after each of `marks` that lies in no bracket.
fn split<'a>(text: &'a str, marks: &[&str]) -> Vec<&'a str> {
    let end =
        |offset: usize| Some(offset + marks.iter().find(|mark| text[offset..].starts_with(**mark))?.len());
    let ends = Vec::from_iter([0].into_iter().chain(outermost(text).filter_map(end)).chain([text.len()]));
    ends.windows(2).map(|pair| &text[pair[0]..pair[1]]).collect()
}

/// The cost of the lines of `text` that are too long.
fn overflow(text: &str, column: usize) -> usize {
    let starts = [column].into_iter().chain(std::iter::repeat(0));
    text.lines()
        .zip(starts)
        .map(|(line, start)| PAST_LIMIT * (start + line.len()).saturating_sub(COLUMNS))
        .sum()
}

impl Laid {
    fn flat(text: &str, column: usize) -> Laid {
        Laid { text: text.to_owned(), end: column + text.len(), cost: overflow(text, column) }
    }

    fn with(self, text: &str) -> Laid {
        let end = self.end;
        self.append(Laid::flat(text, end))
    }

    fn then(self, text: &str, at: Spot) -> Laid {
        let column = self.end;
        self.append(lay(text, Spot { column, ..at }))
    }

    fn broken(self, column: usize, at: Spot, cost: usize) -> Laid {
        self.append(Laid {
            text: format!("\n{}", " ".repeat(column)),
            end: column,
            cost: cost + NESTED * (at.depth + 1),
        })
    }

    fn append(self, other: Laid) -> Laid {
        Laid { text: self.text + &other.text, end: other.end, cost: self.cost.saturating_add(other.cost) }
    }

    fn or(self, other: Laid) -> Laid {
        if other.cost < self.cost { other } else { self }
    }
}
