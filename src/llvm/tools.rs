//! Finding LLVM's programs, and building the plug-in for them on first use.

use crate::{Error, Result, files};
use std::cell::Cell;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};

/// The plug-in's source. The first file includes the others.
const SOURCES: [(&str, &str); 6] = [
    ("plugin.cpp", include_str!("plugin/plugin.cpp")),
    ("built.h", include_str!("plugin/built.h")),
    ("channel.h", include_str!("plugin/channel.h")),
    ("editor.h", include_str!("plugin/editor.h")),
    ("function.h", include_str!("plugin/function.h")),
    ("survey.h", include_str!("plugin/survey.h")),
];

/// A major version of LLVM.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) struct Llvm(pub u32);

thread_local! {
    /// How long this thread has built plug-ins, or waited for them.
    static BUILDING: Cell<Duration> = const { Cell::new(Duration::ZERO) };
}

/// A clock that stands still while a plug-in is built, for which no run is charged.
pub(crate) struct Stopwatch {
    started: Instant,
    building: Duration,
}

impl Stopwatch {
    pub fn start() -> Self {
        Self {
            started: Instant::now(),
            building: BUILDING.get(),
        }
    }

    /// Ask on the thread that has started it.
    pub fn seconds(&self) -> f64 {
        (self.started.elapsed() - (BUILDING.get() - self.building)).as_secs_f64()
    }
}

/// The folder for what regopt can make again.
fn cache() -> Result<PathBuf> {
    let folder = |name| Some(PathBuf::from(std::env::var_os(name)?)).filter(|p| p.is_absolute());
    let home = || Some(std::env::home_dir()?.join(".cache"));
    let nowhere = || Error::Input("set XDG_CACHE_HOME to a folder for the LLVM plug-in".into());
    let cache = folder("XDG_CACHE_HOME").or_else(home).ok_or_else(nowhere)?;
    Ok(cache.join("regopt"))
}

/// What a command prints, if it succeeds.
pub(super) fn output(command: &mut Command) -> Result<String> {
    let program = command.get_program().display().to_string();
    match command.output() {
        Ok(done) if done.status.success() => Ok(String::from_utf8_lossy(&done.stdout).into()),
        Ok(done) => Err(Error::Failure(format!(
            "{program} failed: {}",
            String::from_utf8_lossy(&done.stderr).trim_end()
        ))),
        Err(error) => Err(Error::Failure(format!("cannot run {program}: {error}"))),
    }
}

impl Llvm {
    /// The version that compiles.
    pub const CURRENT: Self = Self(22);
    /// The version whose MIR release 0.1.0 kept.
    pub const RELEASED: Self = Self(19);

    fn missing(self, what: &str) -> Error {
        let version = self.0;
        Error::Input(format!(
            "this needs LLVM {version}, and {what}; on Debian or Ubuntu, run `apt-get install clang-{version} llvm-{version}-dev`"
        ))
    }

    /// Where one of its programs is.
    pub fn find(self, tool: &str) -> Result<PathBuf> {
        let on_path = |name: &str| {
            let folders = std::env::var_os("PATH").unwrap_or_default();
            let mut paths = std::env::split_paths(&folders).map(|folder| folder.join(name));
            paths.find(|path| path.is_file())
        };
        let has_version = |path: &PathBuf| {
            let banner = output(Command::new(path).arg("--version")).unwrap_or_default();
            let mut words = banner.split_whitespace();
            words.any(|word| word.starts_with(&format!("{}.", self.0)))
        };
        let versioned = format!("{tool}-{}", self.0);
        let found = on_path(&versioned).or_else(|| on_path(tool).filter(has_version));
        found.ok_or_else(|| self.missing(&format!("`{versioned}` is not on the PATH")))
    }

    /// The plug-in, from the cache. Of several processes that miss it, one builds and the others wait.
    pub fn plugin(self) -> Result<PathBuf> {
        // Another build of LLVM has another llvm-config.
        let config = self.find("llvm-config")?;
        let build = fs::metadata(&config).map(|file| (file.len(), file.modified().ok()));
        let key = format!("{:?}{SOURCES:?}", (fs::canonicalize(&config), build));
        let (cache, hash) = (cache()?, files::sha256(key.as_bytes()));
        let plugin = cache.join(format!("plugin-{}-{}.so", self.0, &hash[..16]));
        if plugin.exists() {
            return Ok(plugin);
        }
        let started = Instant::now();
        let unwritable = |why| Error::writing(&cache, format!("{why}; XDG_CACHE_HOME moves it"));
        fs::create_dir_all(&cache).map_err(unwritable)?;
        let lock = File::create(cache.join(format!("lock-{}", self.0))).map_err(unwritable)?;
        lock.lock().map_err(unwritable)?;
        if !plugin.exists() {
            let folder = cache.join(format!("build-{}", self.0));
            fs::rename(self.build(&config, &folder)?, &plugin).map_err(unwritable)?;
            fs::remove_dir_all(folder).map_err(unwritable)?;
        }
        BUILDING.set(BUILDING.get() + started.elapsed());
        Ok(plugin)
    }

    fn build(self, config: &Path, folder: &Path) -> Result<PathBuf> {
        let ask = |option| output(Command::new(config).arg(option));
        let header = Path::new(ask("--includedir")?.trim()).join("llvm/Pass.h");
        if !header.exists() {
            return Err(self.missing("its headers are not installed"));
        }
        for (name, text) in SOURCES {
            files::write(&folder.join(name), text)?;
        }
        let compiler = (self.find("clang")).or_else(|why| Self::CURRENT.find("clang").or(Err(why)));
        let built = folder.join("plugin.so");
        output(
            Command::new(compiler?)
                .args(["--driver-mode=g++", "-O1", "-shared", "-fPIC", "-w"])
                .args(ask("--cxxflags")?.split_whitespace())
                .arg(folder.join(SOURCES[0].0))
                .arg("-o")
                .arg(&built),
        )?;
        Ok(built)
    }

    /// Clang with the plug-in. A command that only links or preprocesses does not complain of it.
    pub fn clang_with_plugin(self) -> Result<Command> {
        let mut clang = Command::new(self.find("clang")?);
        let mut option = std::ffi::OsString::from("-fplugin=");
        option.push(self.plugin()?);
        clang.arg("--start-no-unused-arguments").arg(option);
        clang.arg("--end-no-unused-arguments");
        Ok(clang)
    }
}
