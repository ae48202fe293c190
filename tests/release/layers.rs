//! Dependencies between modules point one way.

use std::fs;
use std::path::Path;

use regex::Regex;

use crate::support::repository;

#[test]
fn a_module_imports_only_those_above_it_in_the_architecture_page() {
    let page = fs::read_to_string(repository("docs/architecture.md")).unwrap();
    let rows = page.lines().filter_map(|line| line.strip_prefix("| `")?.split_once(" | "));
    let order: Vec<_> = rows.flat_map(|(names, _)| names.split(", ")).map(|name| name.trim_matches('`')).collect();
    let import = Regex::new(r"crate::(?:\{([^}]*)\}|(\w+))").unwrap();

    for entry in fs::read_dir(repository("src")).unwrap() {
        let path = entry.unwrap().path();
        let module = path.file_stem().unwrap().to_str().unwrap();
        if matches!(module, "lib" | "main") {
            continue;
        }
        let place = order.iter().position(|name| *name == module).unwrap_or_else(|| panic!("{module} is not listed"));
        for (_, [names]) in import.captures_iter(&source(&path)).map(|found| found.extract()) {
            let later = names.split([',', ' ']).find(|name| order[place + 1..].contains(name));
            assert_eq!(later, None, "{module} imports a module below it");
        }
    }
}

fn source(path: &Path) -> String {
    match fs::read_dir(path) {
        Ok(entries) => entries.map(|entry| source(&entry.unwrap().path())).collect(),
        Err(_) => fs::read_to_string(path).unwrap(),
    }
}
