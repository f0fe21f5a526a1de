//! The functions in clang's verbose assembly, without directives and comments.

use itertools::Itertools;
use serde::Serialize;

const BEGIN: &str = "-- Begin function ";
const END: &str = "-- End function";

/// A block of final code.
#[derive(Debug, Clone, Default, PartialEq, Serialize)]
pub(crate) struct AssemblyBlock {
    pub label: String,
    /// How often it runs in 100 calls. The few blocks that LLVM adds last have none.
    pub frequency: Option<f64>,
    /// A spill or a reload says so after a semicolon.
    pub instructions: Vec<String>,
    /// The label that the plug-in has put into it.
    #[serde(skip)]
    pub(super) marker: Option<String>,
}

fn instruction(code: &str, comment: &str) -> String {
    let note = match () {
        () if comment.contains("Spill") => " ; spill",
        () if comment.contains("Reload") => " ; reload",
        () => "",
    };
    code.split_whitespace().join(" ") + note
}

fn blocks<'a>(lines: impl Iterator<Item = &'a str>, comment_sign: &str) -> Vec<AssemblyBlock> {
    let mut blocks: Vec<AssemblyBlock> = Vec::new();
    for line in lines {
        let (code, comment) = line.split_once(comment_sign).unwrap_or((line, ""));
        let code = code.trim();
        // A block that nothing jumps to has its name in a comment.
        let unnamed = comment.trim().split_once(':').map(|pair| pair.0);
        let unnamed = unnamed.filter(|name| code.is_empty() && name.starts_with("%bb."));
        let label = code.strip_suffix(':');
        let named = label.filter(|name| name.trim_start_matches('.').starts_with("LBB"));
        if let Some(name) = named.or(unnamed) {
            blocks.push(AssemblyBlock {
                label: name.into(),
                ..AssemblyBlock::default()
            });
        } else if let Some(block) = blocks.last_mut() {
            match label {
                Some(name) if name.starts_with(".Lregopt_") => block.marker = Some(name.into()),
                _ if code.is_empty() || code.starts_with('.') => {}
                _ => block.instructions.push(instruction(code, comment)),
            }
        }
    }
    blocks
}

/// The blocks of each function.
pub(super) fn functions(assembly: &str) -> Vec<Vec<AssemblyBlock>> {
    let (mut lines, mut functions) = (assembly.lines(), Vec::new());
    while let Some((before, _)) = lines.find_map(|line| line.split_once(BEGIN)) {
        let comment_sign = before.split_whitespace().last().unwrap_or("#");
        let own = lines.by_ref().take_while(|line| !line.ends_with(END));
        functions.push(blocks(own, comment_sign));
    }
    functions
}
