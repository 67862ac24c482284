//! What the tables of the language's manual say about each name. `manual.md` is a link to that page.

use std::sync::LazyLock;

use gisel_rules::Action;

/// The tables in which a name is looked up. `scalarize` is both a rule and a function.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Topic {
    Declaration,
    Rule,
    Expression,
}

/// The manual's row for a name.
pub(super) struct Article {
    /// Such as `minScalar(i, T)`.
    pub spelling: String,
    /// The rest of the row, and LLVM's spelling, as Markdown.
    pub prose: String,
}

struct Row {
    topic: Topic,
    headings: Vec<String>,
    cells: Vec<String>,
}

const LLVM_COLUMN: &str = "In LLVM";

static ROWS: LazyLock<Vec<Row>> = LazyLock::new(|| {
    let (mut rows, mut headings) = (Vec::new(), Vec::new());
    for line in include_str!("manual.md").lines() {
        match line.strip_prefix("| ").map(cells) {
            Some(cells) if headings.is_empty() => headings = cells,
            Some(cells) => {
                let topic = match &*headings[0] {
                    "Declaration" => Topic::Declaration,
                    "Rule" => Topic::Rule,
                    _ => Topic::Expression,
                };
                rows.push(Row { topic, headings: headings.clone(), cells });
            }
            None if line.starts_with('|') => {}
            None => headings.clear(),
        }
    }
    rows
});

/// The first row that starts with `name`, or else that mentions it.
pub(super) fn article(topic: Topic, name: &str) -> Option<Article> {
    let in_row = |row: &Row| {
        let place = quoted(&row.cells[0]).position(|spelling| first_word(spelling) == name)?;
        Some(row.article(name, place))
    };
    let mention = |row: &Row| {
        let mut spellings = row.cells.iter().flat_map(|cell| quoted(cell));
        spellings.find(|spelling| spelling.split(|c: char| !c.is_alphanumeric()).any(|word| word == name))?;
        Some(Article { spelling: name.to_owned(), prose: format!("{}: {}", row.cells[0], row.cells[1]) })
    };
    let rows = || ROWS.iter().filter(|row| row.topic == topic);
    let own = rows().find_map(in_row).or_else(|| like_legal(name).filter(|_| topic == Topic::Rule));
    own.or_else(|| rows().find_map(mention))
}

/// The manual has `legalFor` and its siblings once, for all the actions that change no type.
fn like_legal(name: &str) -> Option<Article> {
    let others = [Action::Lower, Action::Custom, Action::Libcall, Action::Unsupported];
    let (action, rest) =
        others.iter().find_map(|action| Some((action, name.strip_prefix(action.name())?)))?;
    let model = format!("legal{rest}");
    let Article { spelling, prose } = article(Topic::Rule, &model)?;
    let prose =
        if rest.is_empty() { format!("{LLVM_COLUMN}: `{name}()`") } else { prose.replace(&model, name) };
    Some(Article {
        spelling: spelling.replace(&model, name),
        prose: format!("{}\n\n{prose}", action.meaning()),
    })
}

impl Row {
    /// `name` has this `place` among the spellings of the first cell.
    fn article(&self, name: &str, place: usize) -> Article {
        let columns = || self.headings.iter().zip(&self.cells).skip(1);
        let told = columns().filter(|(heading, cell)| *heading != LLVM_COLUMN && !cell.is_empty());
        let mut lines = Vec::from_iter(told.map(|(heading, cell)| format!("{heading}: {cell}")));
        let llvm = columns().find(|(heading, _)| *heading == LLVM_COLUMN).map(|(_, cell)| &**cell);
        lines.extend(self.in_llvm(name, place, llvm).map(|llvm| format!("{LLVM_COLUMN}: {llvm}")));
        Article {
            spelling: quoted(&self.cells[0]).nth(place).unwrap_or(name).to_owned(),
            prose: lines.join("\n\n"),
        }
    }

    /// `cell` is what the row has in that column, if the table has the column.
    fn in_llvm(&self, name: &str, place: usize, cell: Option<&str>) -> Option<String> {
        let spellings = Vec::from_iter(quoted(cell.unwrap_or_default()));
        let class = match (self.topic, &spellings[..]) {
            _ if self.headings[0].contains('†') || self.cells[0].contains('†') => {
                return Some("none; this is gisel's own".to_owned());
            }
            (Topic::Rule, []) => "LegalizeRuleSet",
            (Topic::Expression, []) if self.headings[0] == "Mutation" => "LegalizeMutations",
            (Topic::Expression, [] | ["LegalityPredicates", ..]) if cell.is_some() => "LegalityPredicates",
            (_, all) if all.len() == quoted(&self.cells[0]).count() => {
                return Some(format!("`{}`", all[place]));
            }
            _ => return cell.map(str::to_owned),
        };
        Some(format!("`{class}::{name}`"))
    }
}

/// The cells of a table's line, with each link replaced by its text.
fn cells(line: &str) -> Vec<String> {
    let mut plain = line.trim_end().strip_suffix('|').unwrap_or(line).to_owned();
    while let Some((open, middle, close)) = link(&plain) {
        plain.replace_range(middle..=close, "");
        plain.remove(open);
    }
    plain.replace("\\|", "\0").split('|').map(|cell| cell.trim().replace('\0', "|")).collect()
}

/// Where the `[`, the `]` and the `)` of the first link stand.
fn link(text: &str) -> Option<(usize, usize, usize)> {
    let middle = text.find("](")?;
    Some((text[..middle].rfind('[')?, middle, middle + text[middle..].find(')')?))
}

fn quoted(cell: &str) -> impl Iterator<Item = &str> {
    cell.split('`').skip(1).step_by(2)
}

fn first_word(spelling: &str) -> &str {
    spelling.split(|c: char| !c.is_alphanumeric()).next().unwrap_or_default()
}
