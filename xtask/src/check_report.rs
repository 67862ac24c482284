//! `cargo xtask check-report`: uses the HTML report in a browser, as a person would.

use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{fs, thread};

use base64::prelude::{BASE64_STANDARD, Engine};
use gisel_tools::process::Exit;
use serde_json::json;

use crate::browser::Browser;
use crate::{Result, workspace};

const MAX_BYTES: u64 = 5_000_000;
/// An overlay's name and its rule's text reach the page, where they must stay text.
const MARKUP: &str = "<img src=x onerror=alert(1)><!--";

/// It makes one form of a cell legal, and another fail.
const BREAKS_ONE_FORM: &str = "rules G_FPTOSI {\n  legalFor((s64, s16))\n  unsupportedIf(type(0) == s64 && type(1) == s32)\n  inherited\n}\n";

#[derive(clap::Args)]
pub struct Args {
    /// Where to put a screenshot [default: target/check-report/report.png]
    #[arg(long)]
    screenshot: Option<PathBuf>,
    /// The browser
    #[arg(long, default_value = "chromium")]
    chromium: String,
    #[command(flatten)]
    gisel: workspace::Gisel,
}

pub fn run(args: &Args) -> Result<()> {
    let (gisel, folder) = (args.gisel.build()?, workspace::output_folder("check-report")?);
    let screenshot = std::path::absolute(args.screenshot.as_ref().unwrap_or(&folder.join("report.png")))?;
    let mut page = Page(Browser::start(&args.chromium)?);
    // The page calls an overlay by the path that it is given.
    std::env::set_current_dir(&folder)?;
    let report = |name: &str, status: i32, options: &[&str]| -> Result<PathBuf> {
        let ending =
            workspace::run(&[&[&*gisel.to_string_lossy(), "report", "-o", name], options].concat(), "")?;
        let error = format!("gisel report ends with {:?}, not {status}\n{}", ending.exit, ending.stderr);
        if ending.exit == Exit::Status(status) { Ok(folder.join(name)) } else { Err(error.into()) }
    };
    let whole = report("report.html", 0, &[])?;
    let bytes = fs::metadata(&whole)?.len();
    if bytes >= MAX_BYTES {
        return Err(format!("the report has {bytes} bytes; the limit is {MAX_BYTES}").into());
    }
    let overlay = format!("{MARKUP}.rules");
    let rule = format!("legalFor(s32) allow(cycle, \"</script>{MARKUP}\")");
    fs::write(&overlay, format!("rules G_FSQRT {{\n  {rule}\n  inherited\n}}\n"))?;
    let with_markup = report("markup.html", 0, &["G_FSQRT", "--mcpu=gfx9", "--rules", &overlay])?;
    fs::write("one-form.rules", BREAKS_ONE_FORM)?;
    let overlaid =
        report("overlay.html", 1, &["G_FPTOSI", "G_ADD", "--mcpu=vi,gfx9", "--rules=one-form.rules"])?;

    for domain in ["Runtime", "Network", "Log"] {
        page.0.call(&format!("{domain}.enable"), json!({}))?;
    }
    let screen = json!({ "width": 1440, "height": 900, "deviceScaleFactor": 1, "mobile": false });
    page.0.call("Emulation.setDeviceMetricsOverride", screen)?;
    page.by_keyboard(&whole)?;
    page.comparing(&whole)?;
    page.links(&whole)?;
    page.cause(&whole)?;
    page.filing(&whole)?;
    page.newly_failing_form(&overlaid)?;
    page.with_markup(&with_markup)?;
    page.screenshot(&whole, &screenshot)?;
    page.was_quiet()?;
    println!("the report works, and has {bytes} bytes");
    Ok(())
}

struct Page(Browser);

impl Page {
    fn by_keyboard(&mut self, report: &Path) -> Result<()> {
        self.open(report)?;
        self.expect("#matrix", "G_LOAD")?;
        // Past the subtarget, the baseline, the measure and the types.
        self.0.press(&["Tab"; 5])?;
        self.0.call("Input.insertText", json!({ "text": "g_xor g_smin" }))?;
        self.expect("#status", "2 of")?;
        self.0.press(&["Tab", "Tab", "ArrowDown", "ArrowRight", "Enter"])?;
        self.expect("#heading", "G_SMIN s32")?;
        self.expect("#results", "si: 1 instruction")?;
        self.0.press(&["Home", "Enter"])?;
        self.expect("#heading", "G_SMIN s16")?;
        self.expect("article:first-child .chain", "widenScalar")?;
        self.expect("article:first-child .rule", ".rules:")?;
        self.expect("article:first-child pre", "_(s32) = G_SMIN %")?;
        self.0.press(&["Tab", "ArrowUp"])?;
        self.holds("details.offsetHeight > 0.44 * innerHeight")?;

        // Down reaches every row, also one that has no cell in the column.
        self.open_at(report, "types=all")?;
        self.0.evaluate("matrix.querySelector('td[tabindex]').focus()")?;
        let rows = self.0.evaluate("matrix.rows.length")?.as_u64().ok_or("no rows")?;
        for row in 2..rows {
            self.0.press(&["ArrowDown"])?;
            self.holds(&format!("document.activeElement.parentNode.rowIndex === {row}"))?;
        }
        Ok(())
    }

    /// The address gives the same view again, and Back and Forward step through the views.
    fn links(&mut self, report: &Path) -> Result<()> {
        self.open(report)?;
        self.select("measure", "instruction count")?;
        self.0.click(&cell("G_ADD s64"))?;
        self.0.click(&cell("G_SHL s64"))?;
        self.select("form", "G_SHL s64, s64")?;
        self.expect("#heading", "G_SHL s64, s64")?;
        let hash = self.0.evaluate("location.hash.slice(1)")?;
        for (step, heading) in
            [("back", "G_SHL s64, s32"), ("back", "G_ADD s64"), ("forward", "G_SHL s64, s32")]
        {
            self.0.evaluate(&format!("history.{step}()"))?;
            self.expect("#heading", heading)?;
        }
        self.open_at(report, hash.as_str().ok_or("no address")?)?;
        self.expect("#heading", "G_SHL s64, s64")?;
        self.holds("measure.value === 'cost' && matrix.querySelector('[aria-selected=true]').title.startsWith('G_SHL s64:')")?;
        self.open_at(report, "subtarget=nothing&query=G_ADD+nothing")?;
        self.expect("#heading", "Click a cell")
    }

    fn cause(&mut self, report: &Path) -> Result<()> {
        self.open(report)?;
        self.0.click(&cell("G_SMULH s64"))?;
        self.expect("article:first-child .failure", "G_SMULH s64: ")?;
        self.expect("article:first-child .failing", "fails here")?;
        self.holds("[...results.querySelectorAll('*')].every(it => it.scrollWidth <= results.offsetWidth)")
    }

    /// An opcode stands under the type of its value, and a cell shows its usual form.
    fn filing(&mut self, report: &Path) -> Result<()> {
        self.open(report)?;
        for (name, form) in [
            ("G_CTPOP s32", "G_CTPOP s32, s32"),
            ("G_FFREXP s64", "G_FFREXP s64, s32"),
            ("G_SEXTLOAD s32", "G_SEXTLOAD s32, p1"),
            ("G_ICMP s64", "G_ICMP s1, s64"),
        ] {
            self.0.click(&cell(name))?;
            self.expect("#heading", form)?;
        }
        self.expect(&cell("G_CTPOP s32"), "L")?;
        self.open_at(report, "filter=frame_index")?;
        self.expect("#status", "1 of")?;
        self.open_at(report, "only=4+x+s8,s7")?;
        self.holds("[...matrix.rows[0].cells].map(it => it.ariaLabel).join() === 'Opcode,s7,<4 x s8>'")
    }

    /// An overlay's page opens on what it changes, and a form that it breaks hides one that it improves.
    fn newly_failing_form(&mut self, report: &Path) -> Result<()> {
        self.open(report)?;
        self.expect("#status", "1 of 2 opcodes differ")?;
        self.select("subtarget", "gfx9 + one-form.rules")?;
        self.select("baseline", "gfx9")?;
        self.expect(&format!("{}.breaks", cell("G_FPTOSI s64")), "→✕")?;
        self.expect(&format!("{} sup", cell("G_FPTOSI s64")), "3")?;
        self.0.click(&cell("G_FPTOSI s64"))?;
        self.expect("#heading", "G_FPTOSI s64, s32")?;
        self.expect("article:nth-child(2):last-child h3", "gfx9 + one-form.rules: cannot be legalized")
    }

    fn comparing(&mut self, report: &Path) -> Result<()> {
        let (packed, word) = (cell("G_ADD <2 x s16>"), cell("G_ADD s32"));
        self.open(report)?;
        self.expect(&packed, "F")?;
        self.select("subtarget", "gfx9")?;
        self.expect(&packed, "L")?;
        self.select("measure", "instruction count")?;
        self.expect(&packed, "1")?;
        self.select("baseline", "vi")?;
        self.expect(&packed, "→1")?;
        self.expect(&word, "=")?;
        self.0.click(&cell("G_ADD <4 x s16>"))?;
        self.expect("article:last-child .chain", "2 × G_ADD <2 x s16> legal")?;
        self.expect("article:last-child pre", "%7:_(<2 x s16>) = G_ADD %1, %4")?;
        self.select("baseline", "gfx9")?;
        self.expect("#status", "0 of")
    }

    fn with_markup(&mut self, report: &Path) -> Result<()> {
        self.open(report)?;
        self.0.click(&cell("G_FSQRT s32"))?;
        self.expect("article:last-child h3", MARKUP)?;
        self.expect("article:last-child .rule", MARKUP)
    }

    fn screenshot(&mut self, report: &Path, path: &Path) -> Result<()> {
        self.open(report)?;
        self.select("subtarget", "gfx9")?;
        self.0.click(&cell("G_ADD <4 x s16>"))?;
        self.expect("#heading", "G_ADD <4 x s16>")?;
        let image = self.0.call("Page.captureScreenshot", json!({}))?;
        Ok(fs::write(path, BASE64_STANDARD.decode(image["data"].as_str().ok_or("no screenshot")?)?)?)
    }

    /// No script failed, and nothing was fetched but the pages themselves.
    fn was_quiet(&self) -> Result<()> {
        let noise = self.0.events.iter().find(|event| match event["method"].as_str() {
            Some("Network.requestWillBeSent") => event["params"]["type"] != "Document",
            method => matches!(method, Some("Runtime.exceptionThrown" | "Log.entryAdded")),
        });
        noise.map_or(Ok(()), |event| Err(format!("the browser reports {event:#}").into()))
    }

    fn open(&mut self, report: &Path) -> Result<()> {
        self.open_at(report, "")
    }

    /// Loads the page anew, with `view` after the `#` of its address.
    fn open_at(&mut self, report: &Path, view: &str) -> Result<()> {
        self.0.evaluate("document.body.replaceChildren()")?;
        self.0.call("Page.navigate", json!({ "url": "about:blank" }))?;
        self.0.call("Page.navigate", json!({ "url": format!("file://{}#{view}", report.display()) }))?;
        self.expect("#status", "at these types")
    }

    fn holds(&mut self, condition: &str) -> Result<()> {
        let holds = self.0.evaluate(condition)? == true;
        holds.then_some(()).ok_or_else(|| format!("this does not hold: {condition}").into())
    }

    /// Chooses an option of a menu with the keyboard.
    fn select(&mut self, menu: &str, option: &str) -> Result<()> {
        let script = format!(
            "{menu}.focus(); [...{menu}.options].findIndex(option => option.text.replace(/ +\\(.*/, '') === {})",
            json!(option)
        );
        let index =
            self.0.evaluate(&script)?.as_u64().ok_or_else(|| format!("{menu} has no option {option}"))?;
        self.0.press(&["Home"])?;
        self.0.press(&vec!["ArrowDown"; index as usize])
    }

    /// Waits until the element that `selector` finds has `text` in it.
    fn expect(&mut self, selector: &str, text: &str) -> Result<()> {
        let mut found = String::new();
        for _ in 0..300 {
            let value =
                self.0.evaluate(&format!("document.querySelector({})?.innerText", json!(selector)))?;
            found = value.as_str().unwrap_or_default().to_owned();
            let inside_number =
                |at: usize| text.starts_with(char::is_numeric) && found[..at].ends_with(char::is_numeric);
            if found.match_indices(text).any(|(at, _)| !inside_number(at)) {
                return Ok(());
            }
            thread::sleep(Duration::from_millis(100));
        }
        self.was_quiet()?;
        Err(format!("{selector} should show `{text}`, but shows `{found}`").into())
    }
}

fn cell(name: &str) -> String {
    format!("td[title^='{name}:']")
}
