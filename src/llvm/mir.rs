//! MIR text, which the llc of its own version reads and writes for us.

use super::channel::{Channel, Message, Work};
use super::edit::Edit;
use super::facts::Identity;
use super::labels::Labels;
use super::operands::MAX_OPERANDS;
use super::survey::Survey;
use super::tools::Llvm;
use crate::allocate::{MAX_INSTRUCTIONS, size_limit};
use crate::{Error, Result, files};
use itertools::Itertools;
use std::ffi::OsStr;
use std::fs::File;
use std::path::Path;
use std::process::Command;

pub(super) struct Mir {
    /// Its name in messages.
    file: String,
    text: String,
    pub llvm: Llvm,
    /// The triple for a text that names none.
    triple: Option<String>,
}

/// Where variables share a stack object, llc prints their debug records run together, and then cannot
/// read them. This keeps the first.
fn repair_debug_records(text: &str) -> String {
    let mut pieces = text.split(" debug-info-");
    let mut repaired = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        repaired += " debug-info-";
        match piece.splitn(3, '\'').collect_tuple() {
            Some((key, value, rest)) if !key.contains('\n') => {
                let second = value.match_indices('!').nth(1);
                let end = second.map_or(value.len(), |found| found.0);
                repaired.extend([key, "'", &value[..end], "'", rest]);
            }
            _ => repaired += piece,
        }
    }
    repaired
}

/// The target triple of some IR.
pub(super) fn triple(ir: &str) -> Option<&str> {
    ir.split_once("target triple = \"")?.1.split('"').next()
}

impl Mir {
    /// `fallback` is the triple for a text that names none.
    pub fn new(file: &str, text: &str, fallback: Option<String>) -> Self {
        // MIR states no version. The first key came with version 19, and the second with 20.
        let is_released = text.contains("isCalleeSavedInfoValid:") && !text.contains("\nnoPhis:");
        // LLVM's own tests name their target in a comment.
        let option = text.split_once("-mtriple").map(|pair| pair.1);
        let stated = option.and_then(|rest| rest.trim_start_matches('=').split_whitespace().next());
        Self {
            file: file.into(),
            text: format!("{}\n", text.trim_end()),
            llvm: match is_released {
                true => Llvm::RELEASED,
                false => Llvm::CURRENT,
            },
            triple: (stated.map(String::from).or(fallback)).filter(|_| triple(text).is_none()),
        }
    }

    /// Refuses a text past our limits before llc spends time and memory on it.
    fn check_sizes(&self) -> Result<()> {
        // Within a function's body: the lines so far.
        let mut count = None;
        for (number, line) in (1..).zip(self.text.lines()) {
            let is_code = line.contains(|c: char| c.is_ascii_uppercase()) && !line.contains("DBG_");
            count = match line.split(':').next() {
                Some("body") => Some(0),
                Some("..." | "---") => None,
                _ => count.map(|count| count + usize::from(is_code)),
            };
            let registers = || {
                line.split('"')
                    .step_by(2)
                    .flat_map(|code| code.matches(['%', '$']))
            };
            let reason = match count {
                Some(count) if count > MAX_INSTRUCTIONS => size_limit(),
                Some(_) if is_code && registers().count() > MAX_OPERANDS => {
                    format!("an instruction has {MAX_OPERANDS} operands at most")
                }
                _ => continue,
            };
            return Err(Error::at_line(&self.file, number, reason));
        }
        Ok(())
    }

    /// The first thing that llc complains of, at its line in our file.
    fn complaint(&self, messages: &str) -> Error {
        let after = |mark| Some(messages.split_once(mark)?.1.lines().next()?.trim());
        let found = after("*** Bad machine code: ").or_else(|| after("error: "));
        let reason = found.unwrap_or("llc has crashed on it");
        let reason = reason.trim_end_matches([' ', '*']);
        let context = ["- function: ", "- instruction: "].map(after);
        let context = context.iter().flatten().map(|text| format!("; in {text}"));
        Error::Input(match reason.strip_prefix("<stdin>") {
            Some(located) => format!("{}{located}", self.file),
            None => format!("{}: {reason}{}", self.file, context.format("")),
        })
    }

    /// Runs these passes while `talk` serves the plug-in. Returns its answer, and the MIR after them.
    fn run<T>(
        &self,
        passes: &str,
        work: &[Work],
        talk: impl FnOnce(&mut Channel) -> Result<T>,
    ) -> Result<(T, String)> {
        self.llc(["-o", "-", "-run-pass", passes], work, talk)
    }

    /// Compiles the text to an object, with further options, while `talk` serves the plug-in.
    pub fn finish<T>(
        &self,
        options: &[String],
        work: &[Work],
        object: &Path,
        talk: impl FnOnce(&mut Channel) -> Result<T>,
    ) -> Result<T> {
        let own = ["-start-after=machine-scheduler", "-filetype=obj", "-o"];
        let options = options.iter().map(String::as_str).chain(own);
        let arguments = options.map(OsStr::new).chain([object.as_os_str()]);
        Ok(self
            .llc(arguments, &[work, &[Work::Resume]].concat(), talk)?
            .0)
    }

    /// Returns the answer of `talk`, and what llc prints.
    fn llc<T>(
        &self,
        arguments: impl IntoIterator<Item: AsRef<OsStr>>,
        work: &[Work],
        talk: impl FnOnce(&mut Channel) -> Result<T>,
    ) -> Result<(T, String)> {
        let named = |error| match error {
            Error::Input(why) => Error::Input(format!("{}: {why}", self.file)),
            other => other,
        };
        let mut llc = Command::new(self.llvm.find("llc").map_err(named)?);
        let is_pic = self.text.contains("!\"PIC Level\"");
        let model = if is_pic { "pic" } else { "static" };
        llc.arg("-load").arg(self.llvm.plugin().map_err(named)?);
        llc.args(["-x=mir", "-O2"]).args(arguments);
        llc.arg(format!("-relocation-model={model}"));
        llc.args(
            self.triple
                .iter()
                .map(|triple| format!("-mtriple={triple}")),
        );
        let folder = files::temporary_folder()?;
        let [input, output, messages] = ["in", "out", "err"].map(|name| folder.path().join(name));
        let failed = |why| Error::writing(folder.path(), why);
        files::write(&input, repair_debug_records(&self.text))?;
        // Through standard input, the output mentions no temporary path.
        llc.stdin(File::open(input).map_err(failed)?);
        llc.stdout(File::create(&output).map_err(failed)?);
        llc.stderr(File::create(&messages).map_err(failed)?);
        let mut channel = Channel::open(llc, work)?;
        let answer = talk(&mut channel);
        match (channel.close()?.success(), answer?) {
            (true, answer) => Ok((answer, files::read_result(&output)?)),
            (false, _) => Err(self.complaint(&files::read_result(&messages)?)),
        }
    }

    /// The survey, with the result of one of LLVM's allocators if its pass is named.
    pub fn survey(&self, allocator: Option<&str>) -> Result<Survey> {
        self.check_sizes()?;
        let (passes, work) = match allocator {
            None => ("regopt-survey".into(), &[Work::Survey][..]),
            Some(pass) => (
                format!("regopt-survey,{pass},virtregrewriter,regopt-result"),
                &[Work::Survey, Work::Result][..],
            ),
        };
        let (mut survey, _) = self.run(&passes, work, Survey::receive)?;
        let mut labels = Labels::of_file(&self.text);
        for entry in &mut survey.entries {
            entry.labels = labels.remove(&*entry.identity.name).unwrap_or_default();
        }
        let mut lines = self.text.lines().map(str::trim_start);
        let has_code = |line: &str| line.starts_with("define ") && !line.contains("available_ext");
        if survey.entries.is_empty() && (triple(&self.text).is_none() || lines.any(has_code)) {
            let reason =
                "the file ends without the MIR of a function, which starts at a line `---`";
            let end = self.text.trim_end().len();
            return Err(Error::at_offset(&self.file, &self.text, end, reason));
        }
        Ok(survey)
    }

    /// The text after the edits that `edits` gives for each function, by its position.
    pub fn edited(&self, edits: impl Fn(usize, &Identity) -> Result<Vec<Edit>>) -> Result<String> {
        let serve = |channel: &mut Channel| {
            let mut position = 0;
            while let Some((Message::Wanted(identity), _)) = channel.receive()? {
                channel.send(&edits(position, &identity)?)?;
                position += 1;
            }
            Ok(())
        };
        Ok(self.run("regopt-apply", &[Work::Apply], serve)?.1)
    }
}
