//! A results folder: the manifest, runs.csv, the solutions, the cut logs and the traces.

use super::{Manifest, Record, manifest, runs};
use crate::core::{CutLog, Error, Result, files};
use anstream::eprintln;
use rustc_hash::FxHashSet;
use std::borrow::Cow;
use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};

/// Every run of an experiment is held in memory, in about a kilobyte.
const MAX_RUNS: usize = 5_000_000;

/// All that is stored about an experiment.
#[derive(Clone)]
pub struct Results {
    /// What was run, and by what.
    pub manifest: Manifest,
    /// The rows of runs.csv.
    pub records: Vec<Record>,
}

impl Results {
    /// Opens a folder that this or any earlier release has written.
    pub fn read(folder: &Path) -> Result<Self> {
        let manifest = Manifest::read(folder)?;
        manifest.check_labels()?;
        let path = folder.join(runs::FILE);
        let records = runs::parse(&path, &files::read_result(&path)?, &manifest)?;
        Ok(Self { manifest, records })
    }

    /// The results with each method under its label, to be shown.
    pub(crate) fn labelled(&self) -> Cow<'_, Self> {
        let mut shown = Cow::Borrowed(self);
        if !self.manifest.labels.is_empty() {
            let Self { manifest, records } = shown.to_mut();
            let rows = records.iter_mut().map(|record| &mut record.method);
            for method in rows.chain(&mut manifest.methods) {
                *method = self.manifest.label(method).to_owned();
            }
        }
        shown
    }
}

/// All that is kept of one run.
pub(crate) struct Finished {
    pub record: Record,
    /// The text of the checked solution's file.
    pub solution: Option<String>,
    pub cut_log: CutLog,
    pub trace: Vec<String>,
    /// The bytes of its file.
    pub certificate: Option<Vec<u8>>,
}

/// A results folder that this process alone may add to.
pub(crate) struct Store {
    folder: PathBuf,
    runs: File,
    _lock: File,
    /// The manifest as this process would write it, on this machine.
    pub own: Manifest,
    pub results: Results,
}

/// A method's spelling as the name of a folder, which `solutions:dir=` can name in turn.
fn folder_name(method: &str) -> String {
    let plain = |c: char| c.is_ascii_alphanumeric() || "-+=:".contains(c);
    let name: String = method
        .chars()
        .map(|c| if plain(c) { c } else { '_' })
        .collect();
    if name == method && name.len() <= 200 {
        name.replace(':', ",")
    } else {
        let hash = files::sha256(method.as_bytes());
        format!(
            "{}-{}",
            name[..name.len().min(200)].replace(':', ","),
            &hash[..8]
        )
    }
}

/// Writes runs.csv afresh, so that new rows fit the header whatever has edited the file.
fn rewritten(path: &Path, records: &[Record]) -> Result<File> {
    let rows = (records.iter().enumerate()).flat_map(|(index, record)| record.to_csv(index == 0));
    files::write(path, rows.collect::<Vec<u8>>())?;
    (File::options().append(true).open(path)).map_err(|reason| Error::writing(path, reason))
}

impl Store {
    /// Starts a folder for this experiment, or resumes the one that it has begun there.
    pub fn open(folder: &Path, wanted: Manifest) -> Result<Self> {
        let unwritable = |reason| Error::writing(folder, reason);
        let refused =
            |reason: &str| Error::reading(folder, format!("{reason}; choose another --out"));
        if wanted.run_count() > MAX_RUNS {
            let count = wanted.run_count();
            return Err(Error::Input(format!(
                "the experiment has {count} runs, over the limit of {MAX_RUNS}"
            )));
        }
        wanted.check_labels()?;
        fs::create_dir_all(folder).map_err(unwritable)?;
        let lock = File::open(folder).map_err(unwritable)?;
        if matches!(lock.try_lock(), Err(fs::TryLockError::WouldBlock)) {
            return Err(refused("another regopt is writing to this folder"));
        }
        let manifest = if folder.join(manifest::FILE).exists() {
            let mut stored = Manifest::read(folder)?;
            if let Some(difference) = stored.difference(&wanted) {
                return Err(refused(&format!(
                    "the folder holds a different experiment: {difference}"
                )));
            }
            // A label decides no result, so a finished batch can be given new ones.
            if stored.labels != wanted.labels {
                stored.labels = wanted.labels.clone();
                stored.write(folder)?;
            }
            stored
        } else {
            let mut entries = fs::read_dir(folder).map_err(unwritable)?.flatten();
            if entries.any(|entry| !entry.file_name().to_string_lossy().starts_with('.')) {
                return Err(refused(
                    "the folder is not empty, and holds no experiment to resume",
                ));
            }
            wanted.write(folder)?;
            wanted.clone()
        };
        let path = folder.join(runs::FILE);
        let text = if path.exists() {
            files::read_result(&path)?
        } else {
            String::new()
        };
        let records = runs::parse(&path, &text, &manifest)?;
        if !records.is_empty() && runs::has_added_columns(&text) {
            let copy = folder.join(format!("runs-{}.csv", &files::sha256(text.as_bytes())[..8]));
            files::write(&copy, &text)?;
            eprintln!("the columns that you added are kept in {}", copy.display());
        }
        let runs = rewritten(&path, &records)?;
        Ok(Self {
            folder: folder.to_owned(),
            runs,
            _lock: lock,
            own: wanted,
            results: Results { manifest, records },
        })
    }

    /// Notes in the manifest that runs are about to come from where `origin` was made.
    pub fn expect_from(&mut self, origin: &Manifest) -> Result<()> {
        let Results { manifest, records } = &mut self.results;
        let before = manifest.clone();
        manifest.include(origin, !records.is_empty());
        match *manifest == before {
            true => Ok(()),
            false => manifest.write(&self.folder),
        }
    }

    /// Where a run's solution, cut log, trace and certificate go, within a results folder.
    fn paths(&self, record: &Record) -> [PathBuf; 4] {
        let mut folder = PathBuf::from(folder_name(&record.method));
        if !record.setting.is_empty() {
            folder.push(folder_name(&record.setting.replace(' ', ":")));
        }
        if self.results.manifest.seeds().len() > 1 {
            folder.push(format!("seed-{}", record.seed));
        }
        let stem = files::stem_for(&record.instance);
        [
            ("solutions", "sol"),
            ("cuts", "json"),
            ("traces", "log"),
            ("certificates", "cert"),
        ]
        .map(|(kind, ending)| {
            Path::new(kind)
                .join(&folder)
                .join(format!("{stem}.{ending}"))
        })
    }

    pub fn solution_of(&self, record: &Record) -> PathBuf {
        let [solution, ..] = self.paths(record);
        self.folder.join(solution)
    }

    pub fn certificate_of(&self, record: &Record) -> PathBuf {
        let [.., certificate] = self.paths(record);
        self.folder.join(certificate)
    }

    /// The copy of the instance's file that lets the folder be verified anywhere, within the folder.
    fn problem_path(&self, record: &Record) -> PathBuf {
        Path::new("problems").join(&self.results.manifest.instances[&record.case()])
    }

    pub fn problem_of(&self, record: &Record) -> PathBuf {
        self.folder.join(self.problem_path(record))
    }

    /// Stores changes to the rows.
    pub fn rewrite(&mut self) -> Result<()> {
        self.runs = rewritten(&self.folder.join(runs::FILE), &self.results.records)?;
        Ok(())
    }

    /// The row goes after its files and in one write, so a row always has its files.
    fn append(&mut self, record: Record) -> Result<()> {
        let row = record.to_csv(self.results.records.is_empty());
        let unwritable = |reason| Error::writing(&self.folder.join(runs::FILE), reason);
        let length = self.runs.metadata().map_err(unwritable)?.len();
        // A full disk takes part of a row, and the next row to find room would be joined to that.
        let written = self.runs.write_all(&row);
        written
            .inspect_err(|_| drop(self.runs.set_len(length)))
            .map_err(unwritable)?;
        self.results.records.push(record);
        Ok(())
    }

    /// `problem` is the instance's file.
    pub fn add(&mut self, run: Finished, problem: &Path) -> Result<()> {
        let [solution, cuts, trace, certificate] =
            self.paths(&run.record).map(|path| self.folder.join(path));
        if let Some(text) = &run.solution {
            files::write(&solution, text)?;
        } else if solution.exists() {
            // It is from an earlier try, whose row is gone.
            fs::remove_file(&solution).map_err(|reason| Error::writing(&solution, reason))?;
        }
        if !run.cut_log.families.is_empty() {
            let log = serde_json::to_string(&run.cut_log).expect("a log is plain data");
            files::write(&cuts, log + "\n")?;
        }
        if !run.trace.is_empty() {
            files::write(&trace, run.trace.join("\n") + "\n")?;
        }
        if let Some(bytes) = &run.certificate {
            files::write(&certificate, bytes)?;
            let copy = self.problem_of(&run.record);
            if !copy.exists() {
                files::write(&copy, files::read_bytes(problem)?)?;
            }
        }
        self.append(run.record)
    }

    /// Copies the runs that this folder lacks from another, and returns how many it had already.
    pub fn absorb(&mut self, source: &Path) -> Result<usize> {
        let Results {
            manifest,
            mut records,
        } = Results::read(source)?;
        self.results.manifest.admit(&manifest, source)?;
        let known: FxHashSet<_> = self.results.records.iter().map(Record::key).collect();
        let offered = records.len();
        records.retain(|record| !known.contains(&record.key()));
        let repeats = offered - records.len();
        if !records.is_empty() {
            self.expect_from(&manifest)?;
        }
        for record in records {
            let problem =
                Some(self.problem_path(&record)).filter(|path| !self.folder.join(path).exists());
            for path in self.paths(&record).into_iter().chain(problem) {
                let original = source.join(&path);
                if original.is_file() {
                    let bytes =
                        fs::read(&original).map_err(|why| Error::reading(&original, why))?;
                    files::write(&self.folder.join(path), bytes)?;
                }
            }
            self.append(record)?;
        }
        Ok(repeats)
    }
}
