//! Dependencies point one way: between folders, and between files.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use proc_macro2::{Delimiter, TokenStream, TokenTree};

use crate::support::repository;

/// The names from the crate's root down.
type Name = Vec<String>;

/// What a file refers to, less its tests.
#[derive(Default)]
struct Module {
    paths: Vec<Name>,
    /// Its imports by the name that they bind, since other files can reach an item through them.
    imports: BTreeMap<String, Name>,
}

#[test]
fn a_folder_imports_only_those_above_it_in_the_architecture_page() {
    let page = fs::read_to_string(repository("docs/architecture.md")).unwrap();
    let order: Vec<_> = page.lines().filter_map(|line| Some(line.strip_prefix("| `")?.split_once("/` |")?.0)).collect();
    let place =
        |file: &Name| order.iter().position(|name| *name == file[0]).unwrap_or_else(|| panic!("{file:?} is unlisted"));
    for (file, used) in dependencies(&repository("src")) {
        let own = place(&file);
        assert_eq!(used.iter().find(|other| place(other) > own), None, "{file:?} imports a folder below it");
    }
}

#[test]
fn the_proofs_touch_no_file_network_or_clock() {
    let modules = modules(&repository("src"));
    for (file, module) in modules.iter().filter(|(file, _)| file.first().is_some_and(|top| top == "proof")) {
        let is_impure = |path: &&Name| {
            let path = path.join("::");
            ["std::fs", "std::net", "std::process", "std::env", "std::time"].iter().any(|it| path.starts_with(it))
                || path.ends_with("Timestamp::now")
        };
        assert_eq!(module.paths.iter().find(is_impure), None, "{file:?}");
    }
}

#[test]
fn no_files_import_each_other() {
    assert_eq!(cycles(dependencies(&repository("src"))).join("\n"), "");
}

#[test]
fn a_cycle_is_seen_through_a_reexport_and_a_macro() {
    let user = crate::support::User::new();
    user.write("src/lib.rs", "mod top;");
    user.write("src/top/mod.rs", "mod a; mod b; mod c; pub use self::a::A; pub use b::{b as other};");
    user.write("src/top/a.rs", "pub struct A; fn f() { println!(\"{}\", crate::top::other()); }");
    user.write("src/top/b.rs", "use super::{A, c}; pub fn b() {}");
    user.write("src/top/c.rs", "#[cfg(test)] mod tests { use crate::top::A; }");
    assert_eq!(cycles(dependencies(&user.path("src"))), ["top/a -> top/b", "top/b -> top/a"]);
}

/// The imports that lie on a cycle.
fn cycles(graph: BTreeMap<Name, BTreeSet<Name>>) -> Vec<String> {
    let mut edges = Vec::new();
    for (file, used) in &graph {
        for other in used {
            let (mut seen, mut next) = (BTreeSet::new(), vec![other]);
            while let Some(reached) = next.pop() {
                next.extend(graph.get(reached).into_iter().flatten().filter(|further| seen.insert(*further)));
            }
            edges.extend(seen.contains(file).then(|| format!("{} -> {}", file.join("/"), other.join("/"))));
        }
    }
    edges
}

/// For each file, the other files that define what it uses.
fn dependencies(source: &Path) -> BTreeMap<Name, BTreeSet<Name>> {
    let modules = modules(source);
    let used = |(file, module): (&Name, &Module)| {
        let homes = module.paths.iter().filter_map(|path| resolve(&modules, file.clone(), path));
        (file.clone(), homes.filter(|(home, is_item)| *is_item && home != file).map(|(home, _)| home).collect())
    };
    modules.iter().filter(|(file, _)| !file.is_empty()).map(used).collect()
}

/// The file that a path leads to from the file `at`, and whether it names an item in it. `None` outside the crate.
fn resolve(modules: &BTreeMap<Name, Module>, mut at: Name, path: &[String]) -> Option<(Name, bool)> {
    for (index, part) in path.iter().enumerate() {
        let child = [&at[..], std::slice::from_ref(part)].concat();
        match (part.as_str(), modules[&at].imports.get(part)) {
            ("crate", _) => at.clear(),
            ("super", _) => drop(at.pop()),
            ("self", _) => {}
            _ if modules.contains_key(&child) => at = child,
            (_, Some(import)) if import[0] != *part => match resolve(modules, at, import)? {
                (module, false) => at = module,
                item => return Some(item),
            },
            _ => return (index > 0).then_some((at, true)),
        }
    }
    Some((at, false))
}

fn modules(source: &Path) -> BTreeMap<Name, Module> {
    let (mut modules, mut folders) = (BTreeMap::new(), vec![source.to_owned()]);
    while let Some(folder) = folders.pop() {
        for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
            let relative = path.strip_prefix(source).unwrap().with_extension("");
            let mut name: Name = relative.iter().map(|part| part.to_str().unwrap().to_owned()).collect();
            name.retain(|part| part != "mod" && part != "lib");
            if name.iter().any(|part| part == "tests") || name == ["main"] {
                continue;
            } else if path.is_dir() {
                folders.push(path);
            } else if path.extension().is_some_and(|extension| extension == "rs") {
                modules
                    .entry(name)
                    .or_insert_with(Module::default)
                    .read(fs::read_to_string(path).unwrap().parse().unwrap());
            }
        }
    }
    modules
}

impl Module {
    fn read(&mut self, code: TokenStream) {
        let tokens: Vec<_> = code.into_iter().collect();
        let is = |at: usize, text: &str| matches!(tokens.get(at), Some(token @ (TokenTree::Ident(_) | TokenTree::Punct(_))) if token.to_string() == text);
        let is_block = |at: usize| matches!(&tokens[at], TokenTree::Group(it) if it.delimiter() == Delimiter::Brace);
        let mut at = 0;
        while let Some(token) = tokens.get(at) {
            match token {
                _ if is(at, "#")
                    && tokens.get(at + 1).is_some_and(|it| it.to_string().replace(' ', "") == "[cfg(test)]") =>
                {
                    at = (at..tokens.len()).find(|&end| is(end, ";") || is_block(end)).unwrap_or(at);
                }
                _ if is(at, "use") && !is(at + 1, "<") => {
                    let end = (at..tokens.len()).find(|&end| is(end, ";")).unwrap();
                    // A re-export alone makes a file depend on nothing.
                    let is_reexport = at > 0 && is(at - 1, "pub") || at > 1 && is(at - 2, "pub");
                    self.import(Name::new(), &tokens[at + 1..end], is_reexport);
                    at = end;
                }
                TokenTree::Group(group) => self.read(group.stream()),
                TokenTree::Ident(_) => {
                    let mut path = vec![token.to_string()];
                    while let (true, Some(TokenTree::Ident(next))) =
                        (is(at + 1, ":") && is(at + 2, ":"), tokens.get(at + 3))
                    {
                        path.push(next.to_string());
                        at += 3;
                    }
                    self.paths.extend((path.len() > 1).then_some(path));
                }
                _ => {}
            }
            at += 1;
        }
    }

    fn import(&mut self, mut path: Name, tree: &[TokenTree], is_reexport: bool) {
        if let Some((TokenTree::Group(group), head)) = tree.split_last() {
            path.extend(head.iter().map(ToString::to_string).filter(|part| part != ":"));
            let inner: Vec<_> = group.stream().into_iter().collect();
            let branches = inner.split(|token| matches!(token, TokenTree::Punct(it) if it.as_char() == ','));
            return branches
                .filter(|it| !it.is_empty())
                .for_each(|branch| self.import(path.clone(), branch, is_reexport));
        }
        let words: Name = tree.iter().map(ToString::to_string).filter(|part| part != ":" && part != "self").collect();
        let bound = words.last().or(path.last()).unwrap().clone();
        path.extend(words.into_iter().take_while(|word| word != "as"));
        self.paths.extend((!is_reexport).then(|| path.clone()));
        self.imports.insert(bound, path);
    }
}
