//! The rules for imports that docs/architecture.md states.

use itertools::Itertools;
use petgraph::graphmap::DiGraphMap;
use std::collections::BTreeMap;
use std::path::Path;
use syn::visit::Visit;
use syn::{Item, UseTree};

/// The names from the crate's root to a module or an item.
type Names = Vec<String>;

/// What one file says, without its tests.
#[derive(Default)]
struct File {
    /// Each name that a `use` brings in, with the path as it is written.
    uses: BTreeMap<String, Names>,
    /// The paths that its code mentions.
    mentions: Vec<Names>,
    has_code: bool,
}

impl File {
    fn add_use(&mut self, mut path: Names, tree: &UseTree) {
        match tree {
            UseTree::Path(step) => {
                path.push(step.ident.to_string());
                self.add_use(path, &step.tree);
            }
            UseTree::Name(name) => {
                path.extend((name.ident != "self").then(|| name.ident.to_string()));
                self.uses.insert(path.last().unwrap().clone(), path);
            }
            UseTree::Rename(name) => {
                path.push(name.ident.to_string());
                self.uses.insert(name.rename.to_string(), path);
            }
            UseTree::Group(group) => {
                (group.items.iter()).for_each(|tree| self.add_use(path.clone(), tree))
            }
            UseTree::Glob(_) => assert!(
                !["crate", "super"].contains(&&*path[0]),
                "a glob hides what {path:?} brings"
            ),
        }
    }
}

impl Visit<'_> for File {
    fn visit_item(&mut self, item: &Item) {
        match item {
            Item::Use(import) => {
                let known = self.uses.clone();
                self.add_use(Vec::new(), &import.tree);
                // Passing a name on is no use of it.
                if matches!(import.vis, syn::Visibility::Inherited) {
                    let new = self
                        .uses
                        .iter()
                        .filter(|(name, _)| !known.contains_key(*name));
                    self.mentions.extend(new.map(|(_, path)| path.clone()));
                }
            }
            Item::Mod(_) => {}
            _ => {
                self.has_code = true;
                syn::visit::visit_item(self, item);
            }
        }
    }

    fn visit_visibility(&mut self, _: &syn::Visibility) {}

    fn visit_path(&mut self, path: &syn::Path) {
        self.mentions.push(
            path.segments
                .iter()
                .map(|step| step.ident.to_string())
                .collect(),
        );
        syn::visit::visit_path(self, path);
    }
}

/// The library's files, by module.
struct Crate(BTreeMap<Names, File>);

impl Crate {
    fn read() -> Self {
        let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
        let mut files = BTreeMap::new();
        for entry in walkdir::WalkDir::new(&root) {
            let path = entry.unwrap().into_path();
            let stem = path.strip_prefix(&root).unwrap().with_extension("");
            let mut module = stem
                .iter()
                .map(|name| name.display().to_string())
                .collect_vec();
            let is_rust = path.extension().is_some_and(|extension| extension == "rs");
            if is_rust && !stem.ends_with("tests") && !stem.ends_with("main") {
                module.retain(|name| name != "mod" && name != "lib");
                let mut file = File::default();
                file.visit_file(&syn::parse_file(&std::fs::read_to_string(path).unwrap()).unwrap());
                files.insert(module, file);
            }
        }
        Self(files)
    }

    /// The file that defines what a path in `module` names; `None` for another crate's item.
    fn definer(&self, module: &[String], path: &[String]) -> Option<&Names> {
        let (own, file) = self.0.get_key_value(module)?;
        let Some((first, rest)) = path.split_first() else {
            return Some(own);
        };
        let child = [module, &path[..1]].concat();
        match (first.as_str(), file.uses.get(first)) {
            ("crate", _) => self.definer(&[], rest),
            ("super", _) => self.definer(&module[..module.len() - 1], rest),
            ("self", _) => self.definer(module, rest),
            _ if self.0.contains_key(&child) => self.definer(&child, rest),
            (_, Some(source)) if source[0] != *first => {
                self.definer(module, &[source, rest].concat())
            }
            _ => Some(own),
        }
    }

    /// An edge from each file to each other one whose code it uses.
    fn imports(&self) -> DiGraphMap<&Names, ()> {
        let mut graph = DiGraphMap::new();
        for (module, file) in self.0.iter().filter(|(_, file)| file.has_code) {
            // A module's name alone uses nothing in it.
            let items = file.mentions.iter().filter(|path| {
                let definer = self.definer(module, path);
                definer.is_some_and(|found| found.last() != path.last())
            });
            for definer in items.filter_map(|path| self.definer(module, path)) {
                if definer != module && self.0[definer].has_code {
                    graph.add_edge(module, definer, ());
                }
            }
        }
        assert!(
            graph.edge_count() > 1000,
            "only {} imports were found",
            graph.edge_count()
        );
        graph
    }
}

#[test]
fn imports_point_one_way() {
    let mut lines = include_str!("../docs/architecture.md").lines();
    let rule = lines.find(|line| line.starts_with("Imports point one way"));
    let layers = rule.unwrap().split('→').collect_vec();
    let depth = |module: &Names| {
        let quoted = format!("`{}`", module[0]);
        let depth = layers.iter().position(|layer| layer.contains(&quoted));
        depth.unwrap_or_else(|| panic!("the page leaves out {quoted}"))
    };
    for (from, to, ()) in Crate::read().imports().all_edges() {
        assert!(
            from[0] == to[0] || depth(from) < depth(to),
            "{from:?} imports {to:?}"
        );
    }
}

#[test]
fn no_files_import_each_other_in_a_circle() {
    let library = Crate::read();
    let components = petgraph::algo::tarjan_scc(&library.imports());
    let circles = components.iter().filter(|files| files.len() > 1);
    let circles = circles
        .map(|files| files.iter().map(|file| file.join("::")).join(", "))
        .join("\n");
    assert!(circles.is_empty(), "{circles}");
}

#[test]
fn the_checkers_use_no_code_of_any_method() {
    let library = Crate::read();
    let (imports, mut checked) = (library.imports(), 0);
    for (from, to, ()) in imports.all_edges() {
        if from.get(1).is_some_and(|name| name == "check") && from[0] != "cli" {
            let is_data = ["check", "ir", "ids", "problem"].contains(&to[1].as_str());
            assert!(to[0] == "core" || is_data, "{from:?} imports {to:?}");
            checked += 1;
        }
    }
    assert!(checked > 5);
}

#[test]
fn the_verifier_uses_no_code_of_any_method() {
    let library = Crate::read();
    let imports = library.imports();
    let own = imports.all_edges().filter(|edge| edge.0[0] == "verify");
    let foreign = own.filter(|edge| !["verify", "certificate", "core"].contains(&&*edge.1[0]));
    let used = foreign.map(|edge| edge.1.join("::")).unique().collect_vec();
    assert_eq!(used, ["coalesce::problem"]);
}
