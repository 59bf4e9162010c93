//! The code against its map in ARCHITECTURE.md.

use std::path::{Path, PathBuf};

fn sources(folder: &Path) -> Vec<PathBuf> {
    let paths = std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    paths.flat_map(|path| if path.is_dir() { sources(&path) } else { vec![path] }).collect()
}

#[test]
fn every_folder_is_on_the_map_and_imports_only_from_those_above_it() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let rows = include_str!("../../ARCHITECTURE.md").lines().filter_map(|line| line.strip_prefix("| `src/"));
    let map: Vec<&str> = rows.map(|row| row.split('`').next().unwrap()).collect();
    let folders = std::fs::read_dir(&root).unwrap().filter(|entry| entry.as_ref().unwrap().path().is_dir());
    assert_eq!(folders.count(), map.len(), "the map has {map:?}");

    let mut upward = Vec::new();
    for (index, folder) in map.iter().enumerate() {
        for path in sources(&root.join(folder)) {
            let is_test = path.strip_prefix(&root).unwrap().to_string_lossy().contains("tests");
            let text = std::fs::read_to_string(&path).unwrap();
            let code = text.split("#[cfg(test)]\nmod tests {").next().filter(|_| !is_test).unwrap_or_default();
            for lower in map[index + 1..].iter().filter(|lower| code.contains(&format!("crate::{lower}::"))) {
                upward.push(format!("{} imports {lower}", path.display()));
            }
        }
    }
    assert!(upward.is_empty(), "{upward:#?}");
}
