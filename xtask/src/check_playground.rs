//! `cargo xtask check-playground`: uses the playground in a browser, and compares what it shows with the command.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::browser::{Args, Browser};
use crate::playground::Server;
use crate::{Result, workspace};

const MARKUP: &str = "<img src=x onerror=alert(1)></pre><script>alert(2)</script>";
/// Thousands of probes make one of these opcodes, and then run up to the engine's limits.
const RUNAWAY: &str =
    "rules G_AND, G_OR, G_XOR {\n  widenScalarFor(s32, changeTo(0, s64))\n  maxScalar(0, s32)\n}";

struct Page {
    browser: Browser,
    home: String,
    gisel: PathBuf,
}

pub fn run(args: &Args) -> Result<()> {
    let (gisel, folder) = (args.gisel.build()?, workspace::output_folder("check-playground")?);
    let screenshot = std::path::absolute(args.screenshot.as_ref().unwrap_or(&folder.join("playground.png")))?;
    let server = Server::start(&workspace::output_folder("playground")?, None)?;
    let mut page = Page { browser: Browser::watching(&args.chromium)?, home: server.address.clone(), gisel };
    // The command must call the rules what the page does.
    std::env::set_current_dir(&folder)?;
    page.typing()?;
    page.typing_without_a_pause()?;
    page.mending_a_query()?;
    page.links_to_rules()?;
    page.runaway_rules()?;
    page.with_markup()?;
    page.opening(&screenshot)?;
    page.examples()?;
    page.looks(&folder)?;
    page.browser.was_quiet(Some(&server.address))?;
    println!("the playground works");
    Ok(())
}

impl Page {
    fn opening(&mut self, screenshot: &Path) -> Result<()> {
        self.open(&[])?;
        for (place, heading) in
            ["si 33 instructions", "vi 25 instructions", "gfx9 17 instructions"].iter().enumerate()
        {
            self.browser.expect(&format!("#panel article:nth-child({}) h3", place + 1), heading)?;
        }
        self.browser.expect("#panel .added", "G_FSQRT")?;
        self.browser.expect("#panel .removed", "llvm.amdgcn.sqrt")?;
        self.equals_command()?;
        self.tab("code")?;
        self.browser.screenshot(screenshot)
    }

    /// Those that the page does not open on.
    fn examples(&mut self) -> Result<()> {
        let names = self.browser.evaluate("[...example.options].slice(2).map(it => it.text)")?;
        let mut refuted = 0;
        for name in names.as_array().into_iter().flatten() {
            self.choose(text(name))?;
            self.equals_command().map_err(|error| format!("in the example {name}: {error}"))?;
            refuted += usize::from(self.tab("verify")?.contains("refuted\ninputs: "));
        }
        (refuted == 1).then_some(()).ok_or_else(|| format!("{refuted} examples are refuted, not one").into())
    }

    /// Every tab says what the command does.
    fn equals_command(&mut self) -> Result<()> {
        // This also puts the state into the address.
        self.tab("code")?;
        let state =
            self.browser.evaluate("Object.fromEntries(new URLSearchParams(location.hash.slice(1)))")?;
        let [rules, input, target] = ["rules", "input", "target"].map(|key| text(&state[key]));
        fs::write("my.rules", rules)?;
        let own = if target == "own" { "--target=my.rules" } else { "--rules=my.rules" };
        let processors = Vec::from_iter(text(&state["mcpu"]).split(','));
        let mcpu = |list: &str| Vec::from_iter((!list.is_empty()).then(|| format!("--mcpu={list}")));

        // The slow commands run while the page works.
        let mut options = [mcpu(&processors.join(",")), vec![own.to_owned()]].concat();
        options.extend((target != "own").then(|| "--changed".to_owned()));
        let linted: Value = serde_json::from_str(&self.command(&["lint", "--json"], &options, "")?)?;
        let swept = self.command(&["verify", "--no-prove", "--sweep"], &options, "")?;
        self.finish()?;

        let shown = self.browser.evaluate("[...panel.querySelectorAll('pre')].map(it => it.textContent)")?;
        let sides = if target == "own" { &[Some(own)][..] } else { &[Some(own), None] };
        let columns =
            sides.iter().flat_map(|&rules| processors.iter().map(move |&processor| (rules, processor)));
        for (place, (rules, processor)) in columns.enumerate() {
            let options = [mcpu(processor), Vec::from_iter(rules.map(str::to_owned))].concat();
            let (shown, printed) = (text(&shown[place]), self.code(input, &options)?);
            let is_instruction = |line: &&str| !input.contains('\n') || line.contains(" = ");
            if !shown.lines().filter(is_instruction).eq(printed.lines().filter(is_instruction))
                || printed.is_empty()
            {
                return Err(
                    format!("with {options:?} the page has\n{shown}\nand the command\n{printed}").into()
                );
            }
        }

        let findings =
            linted["findings"].as_array().into_iter().flatten().filter(|it| it["allowed"].is_null());
        let shown = self.tab("lint")?;
        contains(&shown, &format!(" in {} probe", linted["probes"]))?;
        findings
            .take(1)
            .try_for_each(|it| contains(&shown, it["message"].as_str().unwrap_or("a message")))?;

        let shown = self.tab("verify")?;
        // The random inputs depend on the size of a pointer, so the witnesses may differ.
        let blame = swept.lines().map(str::trim).filter(|line| line.starts_with("first wrong at "));
        blame.take(1).try_for_each(|line| contains(&shown, line))?;
        if processors.len() == 1 {
            let tally = swept
                .lines()
                .rfind(|line| line.contains(" proved, "))
                .and_then(|line| line.split(';').next());
            contains(&shown, tally.ok_or("the command has no tally")?)?;
        }

        if input.contains('\n') {
            let file = Vec::from_iter(options.iter().filter(|it| *it != "--changed").cloned());
            let tested = self.command(&["verify", "--no-prove", "-"], &file, input)?;
            let verdict = self.browser.text("#panel article pre")?;
            contains(&tested, verdict.split_once(": ").ok_or("the input has no verdict")?.1)?;
        }

        self.tab("export")?;
        let shown = self.browser.evaluate("panel.querySelector('.cpp')?.textContent ?? ''")?;
        let printed = self.command(&["export"], &[mcpu(processors[0]), vec![own.to_owned()]].concat(), "")?;
        (shown == printed)
            .then_some(())
            .ok_or_else(|| format!("the page exports\n{shown}\nand the command\n{printed}").into())
    }

    /// What the command makes of a query or of MIR: the code, or why there is none.
    fn code(&self, input: &str, options: &[String]) -> Result<String> {
        if input.contains('\n') {
            return self.command(&["legalize", "-"], options, input);
        }
        let answer: Value = serde_json::from_str(&self.command(&["query", input, "--json"], options, "")?)?;
        let (code, failure) = (answer["results"][0]["code"].as_array(), &answer["results"][0]["failure"]);
        Ok(match code {
            Some(lines) => Vec::from_iter(lines.iter().map(text)).join("\n"),
            None => {
                let types = failure["query"]["types"].as_array().ok_or("the query has no result")?;
                let types = Vec::from_iter(types.iter().map(text)).join(", ");
                format!("{} {types}: {}", text(&failure["query"]["opcode"]), text(&failure["reason"]))
            }
        })
    }

    /// By keyboard alone: an error, a completion that mends it, and a link that brings it all back.
    fn typing(&mut self) -> Result<()> {
        self.open(&[("mcpu", "vi"), ("rules", "rules G_FADD {\n  inherited\n}"), ("input", "fadd v2f16")])?;
        self.browser.expect("#panel h3", "vi ")?;
        // Past the six controls.
        self.browser.press(&["Tab"; 7])?;
        self.browser.press(&["End", "Enter"])?;
        self.browser.type_in("alwaysLeg")?;
        self.browser.expect("#panel .error", "my.rules:2")?;
        self.browser.holds(
            "document.querySelector('#rules :is(.cm-lintRange-error, .cm-lintPoint-error)') !== null",
        )?;
        self.browser.expect(".cm-tooltip-autocomplete [aria-selected=true]", "alwaysLegal")?;
        self.browser.press(&["Enter"])?;
        self.browser.type_in("()")?;
        self.browser.expect("#panel h3", "vi 1 instruction")?;
        self.browser.expect("#rules .cm-activeLine", "  alwaysLegal()")?;
        self.browser.press(&["Tab", "Tab", "ArrowRight"])?;
        self.browser.expect("#panel .steps", "by alwaysLegal() at my.rules:2")?;

        let everything = "[location.href, panel.innerText, ...['rules', 'input'].map(id => document.getElementById(id).innerText), mcpu.value]";
        let before = self.browser.evaluate(everything)?;
        self.browser.open(before[0].as_str().ok_or("no address")?)?;
        self.browser.expect("#panel .steps", "alwaysLegal")?;
        let after = self.browser.evaluate(everything)?;
        (before == after).then_some(()).ok_or_else(|| format!("a link to {before} opens {after}").into())
    }

    /// With the page's clock stopped, an error of the rules is still marked.
    fn typing_without_a_pause(&mut self) -> Result<()> {
        self.open(&[("mcpu", "vi"), ("input", "G_ADD s32")])?;
        self.finish()?;
        self.browser.evaluate("setTimeout = () => 1")?;
        self.browser.click("#rules .cm-content")?;
        self.browser.type_in("let Mine = Nothing")?;
        self.browser.expect("#rules .cm-lintRange-error", "Nothing")?;
        self.browser.expect("#status", "Working")
    }

    /// A fault of the query is marked in its pane, and leaves the checks of the rules as they are.
    fn mending_a_query(&mut self) -> Result<()> {
        let rules = "rules G_FNEG {\n  inherited\n  lowerFor(s32)\n}";
        self.open(&[("mcpu", "vi"), ("rules", rules), ("input", "# two\nG_ADD <2 x")])?;
        self.browser.expect("#panel .error", "input.mir:2 expected a type")?;
        self.browser.expect("#input .cm-lintRange-error", "G_ADD")?;
        self.browser.expect("#rules .cm-lintRange", "lowerFor")?;
        self.browser.click("#panel .place")?;
        self.browser.press(&["End"])?;
        self.browser.type_in(" s32>")?;
        self.browser.expect("#panel h3", "vi 5 instructions")?;
        contains(&self.tab("lint")?, "[hidden]")
    }

    fn links_to_rules(&mut self) -> Result<()> {
        let rules = "\nrules G_ADD {\n  scalarize(0)\n  inherited\n}";
        self.open(&[("mcpu", "si"), ("rules", rules), ("input", "G_ADD <2 x s16>"), ("tab", "steps")])?;
        self.browser.expect("#panel .steps", "widenScalar")?;
        self.browser.click(".steps li:nth-child(1) button")?;
        self.browser.expect("#rules .cm-focused .cm-activeLine", "scalarize(0)")?;
        let line = self.browser.text(".steps li:nth-child(2) div")?;
        let rule = line.trim().strip_prefix("by ").and_then(|it| it.split(" at ").next()).ok_or("no rule")?;
        self.browser.click(".steps li:nth-child(2) button")?;
        self.browser.expect("#viewer[open] .cm-activeLine", rule)?;
        self.browser.press(&["Escape"])?;
        self.browser.holds("!viewer.open")
    }

    /// While the checks are busy, the page answers, stops them, and takes other rules.
    fn runaway_rules(&mut self) -> Result<()> {
        self.open(&[("rules", RUNAWAY), ("input", "G_AND s32")])?;
        self.browser.expect("#panel .failure", "G_AND")?;
        self.browser.expect("#status", "Working")?;
        self.browser.click("#stop")?;
        self.browser.expect("#status", "Stopped")?;
        contains(&self.tab("verify")?, "stopped")?;
        self.browser.click("#stop")?;
        self.browser.expect("#status", "Working")?;
        self.browser.select("example", "Four bytes in one addition: wrong")?;
        self.browser.expect("#panel .error", "refuted")
    }

    fn with_markup(&mut self) -> Result<()> {
        let function = format!(
            "name: '{MARKUP}'\nbody: |\n  bb.0:\n    %0:_(s32) = COPY $vgpr0\n    $vgpr0 = COPY %0\n"
        );
        let cases = [
            ("target", MARKUP, "code"),
            ("mcpu", &MARKUP.replace(' ', "/"), "code"),
            ("mattr", &MARKUP.replace(' ', "/"), "steps"),
            ("llvm", MARKUP, "__proto__"),
            ("base", MARKUP, "verify"),
            ("rules", &format!("include \"{MARKUP}\""), "code"),
            ("input", &function, "code"),
            ("input", &function, "steps"),
            ("input", &function, "verify"),
        ];
        for (key, value, tab) in cases {
            self.open(&[(key, value), ("mcpu", "vi"), ("input", "G_ADD s8"), ("tab", tab)])?;
            self.browser.expect("#panel", "onerror=alert(1)></pre>")?;
            self.browser
                .holds("document.querySelectorAll('img:not(.cm-widgetBuffer), body script').length === 0")?;
        }
        self.open(&[("mcpu", &"si,".repeat(5000)), ("input", "G_ADD s8")])?;
        self.browser.expect("#panel", "has room for")
    }

    fn looks(&mut self, folder: &Path) -> Result<()> {
        let is_dark = "getComputedStyle(document.body).backgroundColor.match(/\\d+/)[0] < 128";
        self.browser.holds(&format!("!({is_dark})"))?;
        self.choose("Four bytes in one addition: wrong")?;
        self.finish()?;
        let dark = json!({ "features": [{ "name": "prefers-color-scheme", "value": "dark" }] });
        self.browser.call("Emulation.setEmulatedMedia", dark)?;
        self.browser.holds(is_dark)?;
        self.browser.screenshot(&folder.join("dark.png"))?;
        self.browser.resize(1000, 700)?;
        self.open(&[("input", "G_ADD <4 x s16>")])?;
        self.browser.expect("#panel article:nth-child(3) h3", "gfx9")?;
        self.browser
            .holds("[...panel.querySelectorAll('.columns')].every(it => it.scrollWidth <= it.clientWidth)")?;
        self.browser.resize(375, 667)?;
        self.choose("Four bytes in one addition: wrong")?;
        self.finish()?;
        for tab in ["steps", "lint", "verify", "export", "code"] {
            self.tab(tab)?;
            self.browser.holds("document.documentElement.scrollWidth <= innerWidth")?;
        }
        self.browser.screenshot(&folder.join("phone.png"))
    }

    /// Opens a link to `state`. Of two values for a key, the first counts.
    fn open(&mut self, state: &[(&str, &str)]) -> Result<()> {
        let address = self.browser.evaluate(&format!("`#${{new URLSearchParams({})}}`", json!(state)))?;
        self.browser.open(&format!("{}{}", self.home, address.as_str().ok_or("no address")?))?;
        self.browser.expect("#example", "Rules that loop")
    }

    /// Goes straight to an example, where keys would start each one on the way.
    fn choose(&mut self, example: &str) -> Result<()> {
        let script =
            format!("example.value = {}; example.dispatchEvent(new Event('change'))", json!(example));
        self.browser.evaluate(&script).map(drop)
    }

    fn finish(&mut self) -> Result<()> {
        self.browser.expect("#status", "Done")
    }

    /// The text under a tab.
    fn tab(&mut self, name: &str) -> Result<String> {
        self.browser.click(&format!("#tab-{name}"))?;
        Ok(self.browser.text("#panel")?.replace("\n\n", "\n"))
    }

    /// What gisel prints, whatever its exit status.
    fn command(&self, words: &[&str], options: &[String], input: &str) -> Result<String> {
        let program = self.gisel.to_string_lossy();
        let words =
            [&*program].into_iter().chain(words.iter().copied()).chain(options.iter().map(String::as_str));
        Ok(workspace::run(&Vec::from_iter(words), input)?.stdout)
    }
}

fn contains(shown: &str, text: &str) -> Result<()> {
    shown.contains(text).then_some(()).ok_or_else(|| format!("`{text}` is not in:\n{shown}").into())
}

/// Empty unless `value` is a string.
fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}
