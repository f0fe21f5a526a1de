//! A temporary folder in which commands run.

use serde_json::Value;
use std::collections::BTreeMap;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};

/// Values 2 and 3 interfere, and both want register 0. The optimum is 5.
pub const RIVALS: &str = "4 2\n2 3 -1\n0 2 5\n0 3 7\n";
/// Three interfering values for two registers.
pub const UNCOLORABLE: &str = "5 2\n2 3 -1\n3 4 -1\n2 4 -1\n";

pub type Row = BTreeMap<String, String>;

pub struct Sandbox {
    folder: tempfile::TempDir,
    program: PathBuf,
}

pub struct Printed {
    pub out: String,
    pub err: String,
}

pub fn project(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

#[track_caller]
pub fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "no `{part}` in:\n{text}");
}

pub fn wait_until(what: &str, happened: impl Fn() -> bool) {
    let started = Instant::now();
    while !happened() {
        assert!(started.elapsed() < Duration::from_secs(30), "never: {what}");
        std::thread::sleep(Duration::from_millis(10));
    }
}

/// Runs a command that must end with this exit status.
#[track_caller]
pub fn finish(status: i32, mut command: Command) -> Printed {
    let output = command.output().unwrap();
    let [out, err] = [output.stdout, output.stderr].map(|b| String::from_utf8(b).unwrap());
    assert_eq!(
        output.status.code(),
        Some(status),
        "{command:?}\n{out}{err}"
    );
    Printed { out, err }
}

/// The command under these limits of the kernel's.
pub fn capped(mut command: Command, caps: &[(libc::__rlimit_resource_t, u64)]) -> Command {
    for &(resource, most) in caps {
        let limit = libc::rlimit {
            rlim_cur: most,
            rlim_max: most,
        };
        // SAFETY: `setrlimit` may be called after a fork, and `limit` is a valid structure.
        unsafe {
            command.pre_exec(move || match libc::setrlimit(resource, &limit) {
                0 => Ok(()),
                _ => Err(std::io::Error::last_os_error()),
            });
        }
    }
    command
}

impl Sandbox {
    /// Runs `regopt`. The folder starts with the file `rivals`.
    pub fn new() -> Self {
        let sandbox = Self {
            folder: tempfile::tempdir().unwrap(),
            program: env!("CARGO_BIN_EXE_regopt").into(),
        };
        sandbox.write("rivals", RIVALS);
        sandbox
    }

    /// Runs the program of tests/fixtures/plugins.rs.
    pub fn with_plugins() -> Self {
        let mut sandbox = Self::new();
        sandbox.program.set_file_name("examples/test-plugins");
        let hint = "run `cargo build --release --examples` first";
        assert!(sandbox.program.exists(), "{hint}");
        sandbox
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), contents).unwrap();
    }

    /// The file's text, empty if there is none.
    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap_or_default()
    }

    pub fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(&self.program);
        command.args(arguments.split_whitespace());
        command.current_dir(&self.folder);
        command
    }

    /// Runs a command that must end with this exit status.
    #[track_caller]
    pub fn run(&self, status: i32, arguments: &str) -> Printed {
        finish(status, self.command(arguments))
    }

    /// Runs a command in which the method `hanging` never returns. It must succeed all the same.
    #[track_caller]
    pub fn run_hanging(&self, arguments: &str) -> Printed {
        let mut command = self.command(arguments);
        command.env("HANG", "pid");
        finish(0, command)
    }

    /// Runs lines of bash that must all succeed, with `regopt` on the PATH, and returns their output.
    #[track_caller]
    pub fn shell(&self, script: &str) -> String {
        let programs = self.program.parent().unwrap().display();
        let path = format!("{programs}:{}", std::env::var("PATH").unwrap());
        let mut bash = Command::new("bash");
        bash.args(["-e", "-o", "pipefail", "-c", script]);
        // An outer make would hand its variables on.
        bash.env("PATH", path).env_remove("MAKEFLAGS");
        let output = bash.current_dir(&self.folder).output().unwrap();
        let [out, err] = [output.stdout, output.stderr].map(|b| String::from_utf8(b).unwrap());
        assert!(output.status.success(), "{script}\n{out}{err}");
        out
    }

    #[track_caller]
    pub fn solve(&self, arguments: &str) -> Value {
        serde_json::from_str(&self.run(0, &format!("solve --json {arguments}")).out).unwrap()
    }

    pub fn table(&self, name: &str) -> Vec<Row> {
        let mut reader = csv::Reader::from_path(self.path(name)).unwrap();
        reader.deserialize().map(Result::unwrap).collect()
    }

    /// A results folder's files, and its rows without their measurements.
    pub fn contents(&self, folder: &str) -> Vec<String> {
        let root = self.path(folder);
        let entries = walkdir::WalkDir::new(&root).into_iter().flatten();
        let files = entries.map(|entry| {
            let is_solution = entry.path().extension().is_some_and(|end| end == "sol");
            let text = is_solution.then(|| std::fs::read_to_string(entry.path()).unwrap());
            format!("{:?} {text:?}", entry.path().strip_prefix(&root).unwrap())
        });
        let columns = ["instance", "method", "seed", "status", "cost", "group"];
        let rows = self.table(&format!("{folder}/runs.csv")).into_iter();
        let rows = rows.map(|row| columns.map(|key| row[key].as_str()).join(" "));
        let mut contents: Vec<_> = files.chain(rows).collect();
        contents.sort();
        contents
    }

    /// `instance method status cost` for each row of out/runs.csv, sorted.
    pub fn outcomes(&self) -> Vec<String> {
        let outcome = |row: &Row| {
            let cells = ["instance", "method", "status", "cost"].map(|key| row[key].as_str());
            cells.join(" ").trim_end().to_owned()
        };
        let mut outcomes: Vec<_> = self.table("out/runs.csv").iter().map(outcome).collect();
        outcomes.sort();
        outcomes
    }
}
