//! The code against its map in ARCHITECTURE.md.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use syn::visit::{self, Visit};

/// Every path that a file names outside its tests, from the crate's root if it begins there or in `super`.
struct Paths {
    module: Vec<String>,
    found: Vec<Vec<String>>,
}

impl Paths {
    fn of(module: &[String], code: &str) -> Vec<Vec<String>> {
        let mut paths = Paths { module: module.to_vec(), found: Vec::new() };
        paths.visit_file(&syn::parse_file(code).unwrap());
        paths.found
    }

    fn add(&mut self, path: &[String]) {
        let up = path.iter().take_while(|name| *name == "super").count();
        match path.first().map(String::as_str) {
            Some("crate") => self.found.push(path[1..].to_vec()),
            Some("self") => self.add(&path[1..]),
            Some("super") => self.found.push([&self.module[..self.module.len() - up], &path[up..]].concat()),
            _ => {}
        }
    }

    fn add_tree(&mut self, before: &[String], tree: &syn::UseTree) {
        let with = |name: &dyn ToString| [before, &[name.to_string()]].concat();
        match tree {
            syn::UseTree::Path(path) => self.add_tree(&with(&path.ident), &path.tree),
            syn::UseTree::Name(name) => self.add(&with(&name.ident)),
            syn::UseTree::Rename(name) => self.add(&with(&name.ident)),
            syn::UseTree::Glob(_) => self.add(before),
            syn::UseTree::Group(group) => group.items.iter().for_each(|item| self.add_tree(before, item)),
        }
    }
}

impl Visit<'_> for Paths {
    fn visit_use_tree(&mut self, tree: &syn::UseTree) {
        self.add_tree(&[], tree);
    }

    fn visit_path(&mut self, path: &syn::Path) {
        self.add(&path.segments.iter().map(|segment| segment.ident.to_string()).collect::<Vec<_>>());
        visit::visit_path(self, path);
    }

    /// What stands inside a macro is not parsed, so its paths are picked from its words.
    fn visit_macro(&mut self, call: &syn::Macro) {
        let text = call.tokens.to_string().replace(" :: ", "::");
        for word in text.split(|c: char| !(c.is_alphanumeric() || "_:".contains(c))).filter(|word| word.contains("::"))
        {
            self.add(&word.split("::").map(String::from).collect::<Vec<_>>());
        }
        self.visit_path(&call.path);
    }

    fn visit_item_mod(&mut self, module: &syn::ItemMod) {
        if module.ident != "tests" {
            self.module.push(module.ident.to_string());
            visit::visit_item_mod(self, module);
            self.module.pop();
        }
    }

    fn visit_visibility(&mut self, _: &syn::Visibility) {}
}

fn root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("src")
}

/// Each module at or below `path`, less the tests, with what it names.
fn modules(path: &Path) -> Vec<(Vec<String>, Vec<Vec<String>>)> {
    let names = path.strip_prefix(root()).unwrap().with_extension("");
    let module: Vec<_> =
        names.iter().map(|name| name.to_string_lossy().into_owned()).filter(|name| name != "mod").collect();
    if module.last().is_some_and(|name| name == "tests") {
        Vec::new()
    } else if path.is_dir() {
        std::fs::read_dir(path).unwrap().flat_map(|entry| modules(&entry.unwrap().path())).collect()
    } else if path.extension().is_some_and(|end| end == "rs") {
        vec![(module.clone(), Paths::of(&module, &std::fs::read_to_string(path).unwrap()))]
    } else {
        Vec::new()
    }
}

#[test]
fn every_form_of_import_is_seen() {
    let code = "use crate::{a::X, b::{self, Y as Z}}; use super::super::c::*; use crate as root;
        mod inner { use super::super::super::d; fn f(_: Vec<crate::e::T>) { m!(crate::f::g()); } }
        mod tests { use crate::hidden; }";
    let paths = Paths::of(&["top".into(), "file".into()], code);
    let firsts: Vec<_> = paths.iter().map(|path| path.first().map_or("everything", String::as_str)).collect();
    assert_eq!(firsts, ["a", "b", "b", "c", "everything", "d", "e", "f"]);
}

#[test]
fn every_module_is_on_the_map_and_imports_only_from_those_above_it() {
    let rows = include_str!("../../ARCHITECTURE.md").lines().filter_map(|line| line.strip_prefix("| `src/"));
    let map: Vec<&str> = rows.map(|row| row.split(['`', '.']).next().unwrap()).collect();
    // The crate's root passes on items, as in `pub use run::Run`.
    let library = std::fs::read_to_string(root().join("lib.rs")).unwrap().replace("pub use ", "use crate::");
    let passed_on: BTreeMap<_, _> =
        Paths::of(&[], &library).into_iter().map(|path| (path[path.len() - 1].clone(), path[0].clone())).collect();
    let place = |name: &String| map.iter().position(|row| row == passed_on.get(name).unwrap_or(name));

    let (mut seen, mut upward) = (BTreeSet::new(), Vec::new());
    for (module, paths) in modules(&root()).into_iter().filter(|(module, _)| !["lib", "main"].contains(&&*module[0])) {
        let own = place(&module[0]).unwrap_or_else(|| panic!("{} is not on the map", module[0]));
        seen.insert(own);
        let is_upward = |path: &&Vec<String>| path.first().and_then(place).is_none_or(|place| place > own);
        upward.extend(
            paths.iter().filter(is_upward).map(|path| format!("{} imports {}", module.join("::"), path.join("::"))),
        );
    }
    assert!(upward.is_empty(), "{upward:#?}");
    assert_eq!(seen.len(), map.len(), "the map has {map:?}");
}

#[test]
fn the_steps_of_a_set_up_import_each_other_in_no_circle() {
    let mut imports: BTreeMap<String, BTreeSet<String>> = BTreeMap::new();
    for (module, paths) in modules(&root().join("setup")).into_iter().filter(|(module, _)| module.len() > 1) {
        let others = paths.into_iter().filter(|path| path.len() > 1 && path[0] == "setup" && path[1] != module[1]);
        imports.entry(module[1].clone()).or_default().extend(others.map(|path| path[1].clone()));
    }
    assert!(imports["prepare"].contains("start"));
    while let Some(leaf) =
        imports.keys().find(|name| imports[*name].iter().all(|it| !imports.contains_key(it))).cloned()
    {
        imports.remove(&leaf);
    }
    assert!(imports.is_empty(), "{imports:#?}");
}
