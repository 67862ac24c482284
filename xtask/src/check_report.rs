//! `cargo xtask check-report`: uses the HTML report in a browser, as a person would.

use std::fs;
use std::path::{Path, PathBuf};

use gisel_mir::counted;
use gisel_tools::process::Exit;
use serde_json::Value;

use crate::browser::{Args, Browser};
use crate::{Result, workspace};

const MAX_BYTES: u64 = 5_000_000;
/// An overlay's name and its rule's text reach the page, where they must stay text.
const MARKUP: &str = "<img src=x onerror=alert(1)><!--";

/// It makes one form of a cell legal, and another fail.
const BREAKS_ONE_FORM: &str = "rules G_FPTOSI {\n  legalFor((s64, s16))\n  unsupportedIf(type(0) == s64 && type(1) == s32)\n  inherited\n}\n";

pub fn run(args: &Args) -> Result<()> {
    let (gisel, folder) = (args.gisel.build()?, workspace::output_folder("check-report")?);
    let screenshot = std::path::absolute(args.screenshot.as_ref().unwrap_or(&folder.join("report.png")))?;
    let mut page = Page(Browser::watching(&args.chromium)?);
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

    let typed = report("typed.html", 0, &["G_FDIV", "--mcpu=gfx9", "--llvm=23"])?;
    let diff = |options: &[&str]| -> Result<Value> {
        let listed =
            workspace::output(&[&[&*gisel.to_string_lossy(), "diff", "--json"], options].concat(), "")?;
        Ok(serde_json::from_str(&listed)?)
    };
    // Many of the queries that this changes are not in the universe.
    fs::write("lanes.rules", "rules G_BSWAP {\n  scalarize(0)\n  inherited\n}\n")?;
    let by_lanes = ["--mcpu=vi", "--rules=lanes.rules"];
    let swaps = report("lanes.html", 0, &[&["G_BSWAP"], &by_lanes[..]].concat())?;

    page.agrees_with_diff(&whole, "subtarget=gfx9&baseline=vi&types=all", &diff(&["--mcpu=vi,gfx9"])?)?;
    page.agrees_with_diff(&swaps, "", &diff(&by_lanes)?)?;
    page.kinds(&typed)?;
    page.by_keyboard(&whole)?;
    page.comparing(&whole)?;
    page.links(&whole)?;
    page.cause(&whole)?;
    page.filing(&whole)?;
    page.newly_failing_form(&overlaid)?;
    page.forms(&overlaid)?;
    page.panel(&whole)?;
    page.with_markup(&with_markup)?;
    page.screenshot(&whole, &screenshot)?;
    page.small_screens(&whole, &folder)?;
    page.0.was_quiet(None)?;
    println!("the report works, and has {bytes} bytes");
    Ok(())
}

struct Page(Browser);

impl Page {
    /// Each opcode has as many differing forms as `gisel diff` lists queries.
    fn agrees_with_diff(&mut self, report: &Path, view: &str, listed: &Value) -> Result<()> {
        let changes = listed["changes"].as_array().ok_or("diff lists nothing")?;
        self.open_at(report, view)?;
        self.0.expect("#status", &format!("in {} forms", changes.len()))?;
        for group in changes.chunk_by(|a, b| a["query"]["opcode"] == b["query"]["opcode"]) {
            let row = format!(
                "[...matrix.rows].find(row => row.cells[0].innerText === {})",
                group[0]["query"]["opcode"]
            );
            self.0.holds(&format!(
                "{row}.cells[0].title.endsWith(' {}')",
                counted(group.len(), "differing form")
            ))?;
        }
        Ok(())
    }

    fn kinds(&mut self, report: &Path) -> Result<()> {
        self.open(report)?;
        self.0.expect("h1", "amdgcn, LLVM 23")?;
        self.0.expect(&cell("G_FDIV f16"), "C")?;
        self.0.expect(&cell("G_FDIV bf16"), "✕")
    }

    fn by_keyboard(&mut self, report: &Path) -> Result<()> {
        self.open(report)?;
        self.0.expect("h1", "amdgcn, LLVM 22")?;
        self.0.expect("#matrix", "G_LOAD")?;
        // Past the subtarget, the baseline, the measure and the types.
        self.0.press(&["Tab"; 5])?;
        self.0.type_in("g_xor g_smin")?;
        self.0.expect("#status", "2 of")?;
        self.0.press(&["Tab", "Tab", "ArrowDown", "ArrowRight", "Enter"])?;
        self.0.expect("#heading", "G_SMIN s32")?;
        self.0.expect("#results", "si: 1 instruction")?;
        self.0.press(&["Home", "Enter"])?;
        self.0.expect("#heading", "G_SMIN s16")?;
        self.0.expect("article:first-child .chain", "widenScalar")?;
        self.0.expect("article:first-child .rule", ".rules:")?;
        self.0.expect("article:first-child pre", "_(s32) = G_SMIN %")?;
        self.0.press(&["Tab", "ArrowUp"])?;
        self.0.holds("details.offsetHeight > 0.44 * innerHeight")?;

        // Down reaches every row, also one that has no cell in the column.
        self.open_at(report, "types=all")?;
        self.0.evaluate("matrix.querySelector('td[tabindex]').focus()")?;
        let rows = self.0.evaluate("matrix.rows.length")?.as_u64().ok_or("no rows")?;
        for row in 2..rows {
            self.0.press(&["ArrowDown"])?;
            self.0.holds(&format!("document.activeElement.parentNode.rowIndex === {row}"))?;
        }
        Ok(())
    }

    /// The address gives the same view again, and Back and Forward step through the views.
    fn links(&mut self, report: &Path) -> Result<()> {
        self.open(report)?;
        self.0.select("measure", "instruction count")?;
        self.0.click(&cell("G_ADD s64"))?;
        self.0.click(&cell("G_SHL s64"))?;
        self.0.select("form", "G_SHL s64, s64")?;
        self.0.expect("#heading", "G_SHL s64, s64")?;
        let hash = self.0.evaluate("location.hash.slice(1)")?;
        for (step, heading) in
            [("back", "G_SHL s64, s32"), ("back", "G_ADD s64"), ("forward", "G_SHL s64, s32")]
        {
            self.0.evaluate(&format!("history.{step}()"))?;
            self.0.expect("#heading", heading)?;
        }
        self.open_at(report, hash.as_str().ok_or("no address")?)?;
        self.0.expect("#heading", "G_SHL s64, s64")?;
        self.0.holds("measure.value === 'cost' && matrix.querySelector('[aria-selected=true]').title.startsWith('G_SHL s64:')")?;
        self.open_at(report, "subtarget=nothing&query=G_ADD+nothing")?;
        self.0.expect("#heading", "Click a cell")
    }

    fn cause(&mut self, report: &Path) -> Result<()> {
        self.open(report)?;
        self.0.click(&cell("G_SMULH s64"))?;
        self.0.expect("article:first-child .failure", "G_SMULH s64: ")?;
        self.0.expect("article:first-child .failing", "fails here")?;
        self.0.holds("[...results.querySelectorAll('*')].every(it => it.scrollWidth <= results.offsetWidth)")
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
            self.0.expect("#heading", form)?;
        }
        self.0.expect(&cell("G_CTPOP s32"), "L")?;
        self.open_at(report, "filter=frame_index")?;
        self.0.expect("#status", "1 of")?;
        self.open_at(report, "only=4+x+s8,s7")?;
        self.0.holds(
            "[...matrix.rows[0].cells].map(it => it.ariaLabel).join().startsWith('Opcode,s7,<4 x s8>,')",
        )?;
        // The wanted type need not be that of the column.
        self.open_at(report, "filter=ptrtoint&only=2+x+s16")?;
        self.0.click(&cell("G_PTRTOINT <2 x p0>"))?;
        self.0.expect("#heading", "G_PTRTOINT <2 x s16>, <2 x p0>")?;
        self.open_at(report, "filter=icmp&only=2+x+s1")?;
        self.0.expect("#status", "1 of")
    }

    /// An overlay's page opens on what it changes, and a form that it breaks hides one that it improves.
    fn newly_failing_form(&mut self, report: &Path) -> Result<()> {
        self.open(report)?;
        self.0.expect("#status", "1 of 2 opcodes differ")?;
        self.0.select("subtarget", "gfx9 + one-form.rules")?;
        self.0.select("baseline", "gfx9")?;
        self.0.expect(&format!("{}.breaks", cell("G_FPTOSI s64")), "→✕")?;
        self.0.expect(&format!("{} small", cell("G_FPTOSI s64")), "3")?;
        self.0.click(&cell("G_FPTOSI s64"))?;
        self.0.expect("#heading", "G_FPTOSI s64, s32")?;
        self.0.expect("article:nth-child(2):last-child h3", "gfx9 + one-form.rules: cannot be legalized")
    }

    /// A cell tells of its failing forms, and always shows the form that its panel does.
    fn forms(&mut self, report: &Path) -> Result<()> {
        let conversion = cell("G_FPTOSI s64");
        self.open_at(report, "subtarget=gfx9+%2B+one-form.rules&baseline=")?;
        self.0.expect(&format!("{conversion} .partly"), "1✕/")?;
        self.0.click(&conversion)?;
        self.0.select("form", "G_FPTOSI s64, s16")?;
        self.0.expect(&conversion, "L")?;
        self.0.select("baseline", "gfx9")?;
        self.0.expect("#heading", "G_FPTOSI s64, s32")?;
        self.0.expect(&conversion, "→✕")
    }

    fn panel(&mut self, report: &Path) -> Result<()> {
        self.open(report)?;
        self.0.click(&cell("G_UDIV s64"))?;
        self.0.expect("#heading", "G_UDIV s64")?;
        self.0.holds("details.scrollTop = 300, details.scrollTop === 300")?;
        self.0.click(&cell("G_SDIV s64"))?;
        self.0.expect("#heading", "G_SDIV s64")?;
        self.0.holds("details.scrollTop === 0")?;
        self.0.click(&cell("G_LOAD s32"))?;
        self.0.expect("#heading", "G_LOAD s32")?;
        self.0.holds(
            "[...form.options].map(it => it.text.match(/p(\\d+) .*align (\\d+)/)).map(it => 100 * it[1] + 1 * it[2])
                .every((key, at, keys) => at === 0 || keys[at - 1] <= key)",
        )
    }

    fn small_screens(&mut self, report: &Path, folder: &Path) -> Result<()> {
        for (width, height) in [(1000, 700), (375, 667)] {
            self.0.resize(width, height)?;
            self.open_at(report, "subtarget=gfx9&baseline=&query=G_ADD+%3C4+x+s16%3E")?;
            self.0.expect("article:nth-child(3) h3", "gfx9")?;
            self.0
                .holds("[...results.children].every(it => it.getBoundingClientRect().right <= innerWidth)")?;
            self.0.holds("document.documentElement.scrollWidth <= innerWidth")?;
            self.0.holds(
                "{ const [row, pane] = [matrix.rows[5], matrix.parentNode].map(it => it.getBoundingClientRect());
                   row.bottom < Math.min(pane.bottom, innerHeight) }",
            )?;
            self.0.screenshot(&folder.join(format!("{width}.png")))?;
        }
        Ok(())
    }

    fn comparing(&mut self, report: &Path) -> Result<()> {
        let (packed, word) = (cell("G_ADD <2 x s16>"), cell("G_ADD s32"));
        self.open(report)?;
        self.0.expect(&packed, "F")?;
        self.0.select("subtarget", "gfx9")?;
        self.0.expect(&packed, "L")?;
        self.0.select("measure", "instruction count")?;
        self.0.expect(&packed, "1")?;
        self.0.select("baseline", "vi")?;
        self.0.expect(&packed, "→1")?;
        self.0.expect(&word, "=")?;
        self.0.click(&cell("G_ADD <4 x s16>"))?;
        self.0.expect("article:last-child .chain", "2 × G_ADD <2 x s16> legal")?;
        self.0.expect("article:last-child pre", "%7:_(<2 x s16>) = G_ADD %1, %4")?;
        self.0.select("baseline", "gfx9")?;
        self.0.expect("#status", "0 of")
    }

    fn with_markup(&mut self, report: &Path) -> Result<()> {
        self.open(report)?;
        self.0.click(&cell("G_FSQRT s32"))?;
        self.0.expect("article:last-child h3", MARKUP)?;
        self.0.expect("article:last-child .rule", MARKUP)
    }

    fn screenshot(&mut self, report: &Path, path: &Path) -> Result<()> {
        self.open(report)?;
        self.0.select("subtarget", "gfx9")?;
        self.0.click(&cell("G_ADD <4 x s16>"))?;
        self.0.expect("#heading", "G_ADD <4 x s16>")?;
        self.0.screenshot(path)
    }

    fn open(&mut self, report: &Path) -> Result<()> {
        self.open_at(report, "")
    }

    /// Loads the page anew, with `view` after the `#` of its address.
    fn open_at(&mut self, report: &Path, view: &str) -> Result<()> {
        self.0.open(&format!("file://{}#{view}", report.display()))?;
        self.0.expect("#status", "at these types")
    }
}

fn cell(name: &str) -> String {
    format!("td[title^='{name}:']")
}
