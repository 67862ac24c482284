//! `cargo xtask playground`: builds the site, and serves it.

use std::fs;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use crate::{Result, workspace};

const TARGET: &str = "wasm32-unknown-unknown";
const PROFILE: &str = "playground";

#[derive(clap::Args)]
pub struct Args {
    /// Then serve it on this machine alone, until Ctrl-C
    #[arg(long)]
    serve: bool,
    /// The port to serve on [default: the first free one from 8000]
    #[arg(long, requires = "serve")]
    port: Option<u16>,
}

pub fn run(args: &Args) -> Result<()> {
    let site = build()?;
    println!("the site is in {}", site.display());
    if args.serve {
        let mut server = Server::start(&site, args.port)?;
        println!("serving {}", server.address);
        // Unlike `wait`, this leaves its input open.
        server.log.by_ref().for_each(drop);
    }
    Ok(())
}

fn build() -> Result<PathBuf> {
    let (site, built) =
        (workspace::output_folder("playground")?, workspace::output_folder("playground-engine")?);
    // This is the first cargo on the path, which may be another toolchain's than the one that built the xtask.
    let mut cargo = Command::new("cargo");
    cargo.args(["build", "--package=gisel-playground", "--target", TARGET, "--profile", PROFILE]);
    finish(cargo.arg("--target-dir").arg(&built).current_dir(workspace::root()))
        .map_err(|error| format!("{error}; `rustup target add {TARGET}` installs what it needs"))?;
    fs::copy(built.join(TARGET).join(PROFILE).join("gisel_playground.wasm"), site.join("gisel.wasm"))?;

    finish(Command::new("npm").args(["ci", "--silent", "--no-audit", "--no-fund"]).current_dir(web()))?;
    let mut bundler = esbuild();
    bundler.args(["src/main.js", "src/worker.js", "src/style.css", "--bundle", "--minify", "--format=esm"]);
    bundler.args(["--loader:.rules=text", "--loader:.mir=text", "--log-level=warning"]);
    finish(bundler.arg(format!("--outdir={}", site.display())))?;
    fs::copy(web().join("index.html"), site.join("index.html"))?;
    Ok(site)
}

/// A server of static files on loopback. It ends when its input closes, and so never outlives this process.
pub struct Server {
    pub address: String,
    log: std::io::Lines<BufReader<std::process::ChildStderr>>,
    _process: Child,
}

impl Server {
    pub fn start(site: &Path, port: Option<u16>) -> Result<Server> {
        let mut command = esbuild();
        command
            .arg(format!("--servedir={}", site.display()))
            .arg(format!("--serve=127.0.0.1:{}", port.unwrap_or(0)));
        let started = command
            .args(["--color=false", "--log-level=info"])
            .stdin(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn();
        let mut process = started
            .map_err(|cause| format!("cannot run esbuild; `cargo xtask playground` installs it: {cause}"))?;
        let mut log = BufReader::new(process.stderr.take().expect("it is piped")).lines();
        let mut said = String::new();
        for line in log.by_ref().map_while(|line| line.ok()) {
            if let Some(start) = line.find("http://127.0.0.1") {
                return Ok(Server { address: line[start..].trim().to_owned(), log, _process: process });
            }
            said += &line;
        }
        Err(format!("the server did not start: {said}").into())
    }
}

fn web() -> PathBuf {
    workspace::root().join("crates/playground/web")
}

fn esbuild() -> Command {
    let mut command = Command::new(web().join("node_modules/.bin/esbuild"));
    command.current_dir(web());
    command
}

fn finish(command: &mut Command) -> Result<()> {
    let name = command.get_program().display().to_string();
    let status = command.status().map_err(|cause| format!("cannot run {name}: {cause}"))?;
    status.success().then_some(()).ok_or_else(|| format!("{name} failed").into())
}
