//! Everything that a run reads and writes. No command finds or writes a file by itself.
//!
//! The paths come from the command line's own definition, so a new command cannot forget any: `paths` are the inputs,
//! `output` and the like are written, and every other option that takes a path names something that is read.

mod identity;
mod replace;
mod run_lines;

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::{Component, Path, PathBuf};
use std::sync::{Mutex, OnceLock, PoisonError};
use std::time::SystemTime;
use std::{fs, io};

use clap::ArgMatches;
use gisel_mir::{Diagnostic, Module};
use gisel_rules::reachable_files;
use gisel_simulator::read::{self, DiskFiles};
pub use replace::BUFFER_BYTES;
use walkdir::WalkDir;

use self::identity::{Identity, resolved};
use self::run_lines::Named;
use crate::io::{Io, Result, refuse};

/// The options whose files can include others.
const RULE_OPTIONS: [&str; 3] = ["rules", "base_rules", "target"];

/// The options that name a file to write beside `output`.
const FURTHER_OUTPUTS: [&str; 2] = ["header", "test"];

/// How a command's results relate to its inputs.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Layout {
    #[default]
    OneResult,
    /// Each input has a result of its own. If those `can_join`, a file with their `extension` may take them all.
    ResultForEach { extension: &'static str, can_join: bool },
    /// The output is a folder, for files that the command names itself.
    Folder,
    /// The inputs are tests, whose RUN lines name more files.
    Tests,
}

/// When each file was last written, and its size. A file that is missing may yet appear.
pub type Stamps = BTreeMap<PathBuf, Option<(SystemTime, u64)>>;

/// The files of one run.
#[derive(Default)]
pub struct Files {
    layout: Layout,
    /// The inputs as they were named, and the same with each folder replaced by its files.
    roots: Vec<PathBuf>,
    inputs: Vec<PathBuf>,
    /// All else that is read: rule files with all that they can include, other MIR, and programs.
    others: BTreeSet<PathBuf>,
    /// `-o`, or else `-`.
    output: PathBuf,
    is_output_folder: bool,
    further_outputs: Vec<PathBuf>,
    outputs_of_tests: Vec<PathBuf>,
    /// The contents of standard input and of pipes, which can be read only once.
    streams: OnceLock<HashMap<PathBuf, Vec<u8>>>,
    written: Mutex<Stamps>,
}

pub fn is_standard_stream(path: &Path) -> bool {
    path == Path::new("-")
}

impl Files {
    /// The files of the command that has these `matches`. `tools` gives the programs that RUN lines can call.
    pub fn find(matches: &ArgMatches, layout: Layout, tools: impl FnOnce() -> Vec<String>) -> Result<Files> {
        let paths = |id: &str| {
            Vec::from_iter(matches.try_get_many::<PathBuf>(id).ok().flatten().into_iter().flatten().cloned())
        };
        let (roots, output) = (paths("paths"), paths("output").pop().unwrap_or("-".into()));
        let is_output_folder = match layout {
            Layout::ResultForEach { extension, can_join }
                if !is_standard_stream(&output) && Identity::of(&output).is_some() =>
            {
                let is_many = roots.len() > 1 && !can_join || roots.iter().any(|root| root.is_dir());
                let is_named_folder =
                    output.is_dir() || output.to_string_lossy().ends_with(std::path::is_separator);
                is_named_folder || is_many && !(can_join && has_extension(&output, &[extension]))
            }
            Layout::Folder => !is_standard_stream(&output),
            _ => false,
        };
        let mut files = Files { layout, roots, output, is_output_folder, ..Files::default() };
        files.inputs = files.scan()?;
        files.further_outputs = FURTHER_OUTPUTS.into_iter().flat_map(paths).collect();

        let mut named = Named::default();
        let is_read = |id: &&str| !["paths", "output"].contains(id) && !FURTHER_OUTPUTS.contains(id);
        for id in matches.ids().map(|id| id.as_str()).filter(is_read) {
            if RULE_OPTIONS.contains(&id) { &mut named.rules } else { &mut named.inputs }.extend(paths(id));
        }
        if layout == Layout::Tests {
            let tools = tools();
            let tests = files.inputs.iter().filter(|test| test.is_file());
            tests.for_each(|test| named.add(test, &Vec::from_iter(tools.iter().map(String::as_str))));
        }
        // Reading a pipe here would leave nothing for the loader.
        let regular = |path: &Path| {
            if path.is_file() { gisel_rules::RuleFiles::read(&DiskFiles, path) } else { Ok(None) }
        };
        let rules =
            BTreeSet::from_iter(named.rules).into_iter().flat_map(|root| reachable_files(&root, &regular));
        Ok(Files { others: rules.chain(named.inputs).collect(), outputs_of_tests: named.outputs, ..files })
    }

    /// Refuses a run that would lose a file, and then takes in the inputs that can be read only once.
    pub fn open(&self, io: &mut Io) -> Result<()> {
        self.check_outputs(io.is_own_process)?;
        let mut streams = HashMap::new();
        let against = self.others.iter().filter(|path| is_standard_stream(path));
        for path in self.inputs.iter().chain(against) {
            let bytes = match path {
                _ if is_standard_stream(path) => {
                    read::read_stream_bytes("<stdin>", &mut io.stdin, 0, Module::MAX_BYTES)?
                }
                _ if fs::metadata(path).is_ok_and(|it| !it.is_file()) => {
                    read::read_bytes(path, Module::MAX_BYTES)?
                }
                _ => continue,
            };
            if streams.insert(path.clone(), bytes).is_some() {
                return refuse(format!("{} can be read only once", name_of(path)));
            }
        }
        _ = self.streams.set(streams);
        Ok(())
    }

    /// The input files, in order. Folders must have some.
    pub fn inputs(&self) -> Result<&[PathBuf]> {
        match self.roots.first().filter(|_| self.inputs.is_empty()) {
            Some(folder) => {
                refuse(format!("{} holds no .{} file", folder.display(), self.extensions().join(" or .")))
            }
            None => Ok(&self.inputs),
        }
    }

    /// The name and the contents of one of the run's files.
    pub fn read(&self, path: &Path) -> Result<(String, Vec<u8>), Diagnostic> {
        let stream = self.streams.get().and_then(|streams| streams.get(path)).cloned();
        Ok((name_of(path), stream.map_or_else(|| read::read_bytes(path, Module::MAX_BYTES), Ok)?))
    }

    /// Where the one result goes, or that of `input`: into the output folder if there is one.
    pub fn output_for(&self, input: Option<&Path>) -> PathBuf {
        let (Some(input), Layout::ResultForEach { extension, .. }, true) =
            (input, self.layout, self.is_output_folder)
        else {
            return self.output.clone();
        };
        self.output.join(self.place_of(input, extension))
    }

    /// The MIR for `input` in `folder`: where `legalize` would put it, or under a simpler name.
    pub fn counterpart(&self, folder: &Path, input: &Path) -> PathBuf {
        let places = [self.place_of(input, "mir"), self.place_of(&input.with_extension("mir"), "mir")];
        let names = places.iter().filter_map(|place| place.file_name()).map(Path::new);
        let mut paths = places.iter().map(PathBuf::as_path).chain(names).map(|place| folder.join(place));
        paths.find(|path| path.exists()).unwrap_or_else(|| folder.join(&places[0]))
    }

    /// The path within a folder of what is made of `input`.
    fn place_of(&self, input: &Path, extension: &str) -> PathBuf {
        // A folder keeps its layout. Files that are named keep their paths, since two may share a name.
        let inside = match &self.roots[..] {
            [folder] if folder.is_dir() => input.strip_prefix(folder).unwrap_or(input),
            _ if is_standard_stream(input) => Path::new("stdin"),
            _ => input,
        };
        let parts = inside.components().filter(|part| matches!(part, Component::Normal(_)));
        let mut path = PathBuf::from_iter(parts);
        if !has_extension(&path, &[extension]) {
            path.add_extension(extension);
        }
        path
    }

    /// Writes [the result](Self::output_for) of `input`, or the only one.
    pub fn write(&self, input: Option<&Path>, parts: &[&str], io: &mut Io) -> Result<()> {
        self.write_to(&self.output_for(input), parts, io)
    }

    /// Writes a file that an option names as an output.
    pub fn write_to(&self, path: &Path, parts: &[&str], io: &mut Io) -> Result<()> {
        if is_standard_stream(path) || path == Path::new("/dev/stdout") {
            return Ok(parts.iter().try_for_each(|part| io.stdout.write_all(part.as_bytes()))?);
        }
        path.parent().filter(|_| self.is_output_folder).map_or(Ok(()), fs::create_dir_all)?;
        Ok(replace::replace(path, parts)?)
    }

    /// Writes one of the files of an output folder.
    pub fn write_in_folder(&self, path: &Path, text: &str) -> Result<()> {
        let is_replaced = |input: &&PathBuf| path.exists() && Identity::of(input) == Identity::of(path);
        if let Some(input) = self.inputs.iter().find(is_replaced) {
            return refuse(format!("the output would replace {}, which this command reads", input.display()));
        }
        fs::create_dir_all(&self.output)?;
        Ok(replace::replace(path, &[text])?)
    }

    /// Replaces a test, as `--bless` is asked to.
    pub fn rewrite(&self, test: &Path, text: &str) -> io::Result<()> {
        replace::replace(test, &[text])?;
        self.written.lock().unwrap_or_else(PoisonError::into_inner).insert(test.to_owned(), stamp(test));
        Ok(())
    }

    pub fn reads_standard_input(&self) -> bool {
        self.inputs.iter().chain(&self.others).any(|path| is_standard_stream(path))
    }

    /// The state of all that is read. The folders are scanned again, for new files.
    pub fn stamps(&self) -> Stamps {
        let inputs = self.scan().unwrap_or_else(|_| self.inputs.clone());
        inputs.iter().chain(&self.others).map(|path| (path.clone(), stamp(path))).collect()
    }

    /// The state in which the run has left those of them that it rewrote.
    pub fn written(&self) -> Stamps {
        self.written.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }

    fn extensions(&self) -> &'static [&'static str] {
        if self.layout == Layout::Tests { &["mir"] } else { &["mir", "ll", "bc"] }
    }

    fn scan(&self) -> io::Result<Vec<PathBuf>> {
        let (mut found, skipped) = (Vec::new(), self.is_output_folder.then(|| Identity::of(&self.output)));
        let is_input = |entry: &walkdir::DirEntry| {
            entry.depth() == 0 || !entry.file_type().is_dir() || Some(Identity::of(entry.path())) != skipped
        };
        for root in &self.roots {
            if !root.is_dir() {
                found.push(root.clone());
                continue;
            }
            let entries = WalkDir::new(root).follow_links(true).sort_by_file_name();
            for entry in entries.into_iter().filter_entry(is_input) {
                let path = match entry {
                    Ok(entry) => entry.file_type().is_file().then(|| entry.into_path()),
                    // What lies behind a link to a folder above has been found already.
                    Err(error) if error.loop_ancestor().is_some() => None,
                    // A link that leads nowhere is reported if it should have been an input.
                    Err(error) if error.path().is_some_and(|it| it.is_symlink() && !it.exists()) => {
                        error.path().map(Path::to_owned)
                    }
                    Err(error) => return Err(io::Error::other(error.to_string())),
                };
                found.extend(path.filter(|path| has_extension(path, self.extensions())));
            }
        }
        Ok(found)
    }

    fn check_outputs(&self, is_own_process: bool) -> Result<()> {
        let identity = |path: &Path, device: &str| match is_standard_stream(path) {
            true => is_own_process.then(|| Identity::of(Path::new(device))).flatten(),
            false => Identity::of(path),
        };
        // Each output, with the input whose result it is if there are several.
        let mut outputs: Vec<(PathBuf, Option<&PathBuf>)> = match self.is_output_folder {
            true if self.layout == Layout::Folder => {
                let file = self.output.is_file().then(|| self.output.clone());
                file.into_iter().chain([self.output.join("1.mir")]).map(|output| (output, None)).collect()
            }
            true => self.inputs.iter().map(|input| (self.output_for(Some(input)), Some(input))).collect(),
            false => vec![(self.output.clone(), None)],
        };
        for further in self.further_outputs.iter().filter(|path| !is_standard_stream(path)) {
            if outputs
                .iter()
                .any(|(output, _)| Identity::of(output).is_some_and(|it| Some(it) == Identity::of(further)))
            {
                return refuse(format!("two results would both be written to {}", further.display()));
            }
            outputs.push((further.clone(), None));
        }
        outputs.extend(self.outputs_of_tests.iter().map(|output| (output.clone(), None)));
        let read = self.inputs.iter().chain(&self.others);
        let read: HashMap<Identity, &PathBuf> =
            read.filter_map(|path| Some((identity(path, "/dev/stdin")?, path))).collect();
        let mut taken = HashMap::new();
        for (output, source) in outputs {
            let Some(identity) = identity(&output, "/dev/stdout") else { continue };
            let name = if is_standard_stream(&output) { "<stdout>".to_owned() } else { name_of(&output) };
            if let Some(input) = read.get(&identity).map(|input| name_of(input)) {
                return refuse(format!("the output {name} would replace {input}, which this command reads"));
            }
            if let Some(second) = source.map(|input| name_of(input))
                && let Some(first) = taken.insert(identity, second.clone())
            {
                return refuse(format!(
                    "the results of {first} and {second} would both be written to {name}"
                ));
            }
            // The command in a RUN line checks the place of its own output.
            if !is_standard_stream(&output) && self.layout != Layout::Tests {
                self.check_place(&output)?;
            }
        }
        Ok(())
    }

    /// Refuses an output that cannot be written, or that the next run would take for an input.
    fn check_place(&self, output: &Path) -> Result<()> {
        replace::check_writable(output)?;
        let (place, name) = (resolved(output), output.display());
        let own_folder = self.is_output_folder.then(|| resolved(&self.output));
        let is_skipped =
            |root: &Path| own_folder.as_ref().is_some_and(|own| own != root && own.starts_with(root));
        let scans = |root: &&PathBuf| {
            root.is_dir() && place.starts_with(resolved(root)) && !is_skipped(&resolved(root))
        };
        if has_extension(output, self.extensions())
            && let Some(root) = self.roots.iter().find(scans)
        {
            return refuse(format!("the output {name} would lie among the inputs in {}", root.display()));
        }
        // The folders under an output folder are made as they are needed.
        match place.ancestors().skip(1).find(|folder| !self.is_output_folder || folder.exists()) {
            Some(folder) if !folder.is_dir() => {
                refuse(format!("cannot write {name}: {} is no folder", folder.display()))
            }
            _ => Ok(()),
        }
    }
}

fn name_of(path: &Path) -> String {
    if is_standard_stream(path) { "<stdin>".to_owned() } else { path.display().to_string() }
}

fn has_extension(path: &Path, extensions: &[&str]) -> bool {
    path.extension().is_some_and(|own| extensions.iter().any(|it| own.eq_ignore_ascii_case(it)))
}

fn stamp(path: &Path) -> Option<(SystemTime, u64)> {
    fs::metadata(path).and_then(|it| Ok((it.modified()?, it.len()))).ok()
}
