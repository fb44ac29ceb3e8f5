//! The rules of `docs/architecture.md` on what each layer may import.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

const LAYERS: [&str; 13] = [
    "cli", "upgrades", "doctor", "audit", "check", "fit", "report", "cluster", "job", "image",
    "net", "olm", "base",
];

type Module = Vec<String>;

fn source() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("src")
}

fn files_of(layer: &str) -> impl Iterator<Item = PathBuf> {
    let entries = walkdir::WalkDir::new(source().join(layer)).into_iter();
    entries.map(|entry| entry.unwrap().into_path()).filter(|path| path.is_file())
}

/// Each module's path, with the absolute paths that its code names.
fn imports() -> BTreeMap<Module, Vec<Module>> {
    let of_file = |path: &Path| {
        let name = path.strip_prefix(source()).unwrap().with_extension("");
        let steps = name.to_str().unwrap().split('/').filter(|&step| step != "mod");
        let module: Module = steps.map(str::to_owned).collect();
        let text = fs::read_to_string(path).unwrap();
        let code = text.split("#[cfg(test)]\nmod tests {").next().unwrap();
        let lines = code.lines().filter(|line| !line.trim_start().starts_with("//"));
        let named = lines.flat_map(|line| paths_in(line, &module)).collect();
        (module, named)
    };
    let files = LAYERS.into_iter().flat_map(files_of).filter(|path| !path.ends_with("tests.rs"));
    files.map(|path| of_file(&path)).collect()
}

fn paths_in(line: &str, module: &Module) -> Vec<Module> {
    let words = |text: &str| -> Vec<String> {
        let is_in_path = |character: char| character.is_alphanumeric() || "_:".contains(character);
        text.split(|character| !is_in_path(character)).map(str::to_owned).collect()
    };
    let written = match line.split_once("::{") {
        Some((prefix, list)) if line.contains("use ") => {
            words(list).iter().flat_map(|item| words(&format!("{prefix}::{item}"))).collect()
        }
        _ => words(line),
    };
    let absolute = |path: &String| {
        let mut absolute = module.clone();
        for step in path.split("::") {
            match step {
                "crate" => absolute.clear(),
                "super" => drop(absolute.pop()),
                _ => absolute.push(step.to_owned()),
            }
        }
        absolute
    };
    let is_import = |path: &&String| path.starts_with("crate::") || path.starts_with("super::");
    written.iter().filter(is_import).map(absolute).collect()
}

#[test]
fn imports_point_down() {
    let rank = |path: &Module| LAYERS.iter().position(|&layer| layer == path[0]);
    for (module, named) in imports() {
        for path in named {
            assert!(rank(&path) >= rank(&module), "{module:?} imports {path:?}");
        }
    }
}

#[test]
fn no_two_modules_of_a_folder_need_each_other() {
    let imports = imports();
    let mut needs = BTreeSet::new();
    for (module, named) in &imports {
        for path in named {
            let shared = module.iter().zip(path).take_while(|(one, other)| one == other).count();
            if let (Some(from), Some(to)) = (module.get(..=shared), path.get(..=shared))
                && imports.contains_key(to)
            {
                needs.insert((from, to));
            }
        }
    }
    assert!(!needs.is_empty());
    // What needs nothing, or is needed by nothing, is in no cycle.
    while let Some(&outside) = needs.iter().find(|(from, to)| {
        needs.iter().all(|(importer, _)| importer != to)
            || needs.iter().all(|(_, imported)| imported != from)
    }) {
        needs.remove(&outside);
    }
    assert!(needs.is_empty(), "these imports form a cycle: {needs:?}");
}

/// Seeding one panics where `getrandom` is refused and there is no `/dev/urandom`.
#[test]
fn no_layer_of_the_job_has_a_randomly_seeded_table() {
    let of_the_job = LAYERS.into_iter().skip_while(|&layer| layer != "job");
    for path in of_the_job.chain(["cli"]).flat_map(files_of) {
        let text = fs::read_to_string(&path).unwrap();
        let found = ["HashMap", "HashSet", "RandomState"].map(|name| text.contains(name));
        assert_eq!(found, [false; 3], "{}: take a BTreeMap or a BTreeSet", path.display());
    }
}
