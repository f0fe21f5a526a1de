//! The rule for imports that docs/architecture.md states.

use std::path::Path;

/// What the crate's root exports again from a layer.
const EXPORTS: [(&str, &str); 3] = [
    ("Registry", "coalesce"),
    ("CutLog", "mip"),
    ("FamilyLog", "mip"),
];

/// The first name of each path that starts at `crate`.
fn imports(source: &str) -> Vec<String> {
    let lines = source.lines().filter(|line| !line.trim().starts_with("//"));
    let code: String = lines.collect();
    let first_name = |path: &str| {
        let is_in_name = |c: &char| c.is_alphanumeric() || *c == '_';
        path.trim().chars().take_while(is_in_name).collect()
    };
    let paths = code
        .split("crate::")
        .skip(1)
        .flat_map(|rest| match rest.strip_prefix('{') {
            Some(list) => list.split(';').next().unwrap().split(',').collect(),
            None => vec![rest],
        });
    paths.map(first_name).collect()
}

#[test]
fn imports_point_one_way() {
    let mut lines = include_str!("../docs/architecture.md").lines();
    let rule = lines.find(|line| line.starts_with("Imports point one way"));
    let layers: Vec<&str> = rule.unwrap().split('→').collect();
    let depth = |name: &str| {
        let export = EXPORTS.iter().find(|export| export.0 == name);
        let quoted = format!("`{}`", export.map_or(name, |export| export.1));
        layers.iter().position(|layer| layer.contains(&quoted))
    };
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let mut crossings = 0;
    for entry in walkdir::WalkDir::new(&root) {
        let path = entry.unwrap().into_path();
        if path.extension().is_none_or(|extension| extension != "rs") {
            continue;
        }
        let module = path.strip_prefix(&root).unwrap().iter().next().unwrap();
        let module = module.to_str().unwrap();
        // The single files in src/ serve every layer, and so lie below all.
        let own = depth(module).unwrap_or(layers.len());
        for name in imports(&std::fs::read_to_string(&path).unwrap()) {
            let is_own = name == module || EXPORTS.contains(&(&name, module));
            if let Some(theirs) = depth(&name).filter(|_| !is_own) {
                assert!(own < theirs, "{} imports `{name}`", path.display());
                crossings += 1;
            }
        }
    }
    assert!(crossings > 100, "only {crossings} imports were found");
}
