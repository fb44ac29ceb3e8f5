//! A legal and distinct ConfigMap key for each file name.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::{OsStr, OsString};
use std::iter::repeat_n;
use std::os::unix::ffi::OsStrExt;

const MAX_KEY_BYTES: usize = 253;

/// The keys, in the order of `names`. A name that is a legal key keeps it, as with `opm`.
pub fn assign(names: &[OsString]) -> Vec<String> {
    let mut keys: Vec<_> = names.iter().map(|name| legal(name)).collect();
    let mut unchanged_first: Vec<_> = (0..keys.len()).collect();
    unchanged_first.sort_by_key(|&index| names[index] != *keys[index]);

    let mut taken = BTreeSet::new();
    unchanged_first.retain(|&index| !taken.insert(keys[index].clone()));
    let collided = unchanged_first;

    let mut last_numbers = BTreeMap::new();
    for index in collided {
        let wanted = keys[index].clone();
        let number = last_numbers.entry(wanted.clone()).or_insert(1);
        while !taken.insert(keys[index].clone()) {
            *number += 1;
            keys[index] = with_suffix(&wanted, &format!("-{number}"));
        }
    }
    keys
}

/// The key that `opm` gives, which may be taken, or one that the API server refuses.
pub fn stock_key(name: &OsStr) -> String {
    let is_allowed =
        |character: char| character.is_ascii_alphanumeric() || "-_.".contains(character);
    // As in Go, each byte that is no UTF-8 counts as one character.
    let chunks = name.as_bytes().utf8_chunks();
    let characters =
        chunks.flat_map(|chunk| chunk.valid().chars().chain(repeat_n('-', chunk.invalid().len())));
    characters.map(|character| if is_allowed(character) { character } else { '-' }).collect()
}

fn legal(name: &OsStr) -> String {
    let mut key = stock_key(name);
    if key.starts_with("..") {
        key.replace_range(..1, "-");
    }
    with_suffix(&key, "")
}

/// Puts `suffix` before the extension of an ASCII key, and cuts the stem to make room.
fn with_suffix(key: &str, suffix: &str) -> String {
    let dot = key.rfind('.').filter(|dot| key.len() - dot <= ".yaml".len());
    let (stem, extension) = key.split_at(dot.unwrap_or(key.len()));
    let room = MAX_KEY_BYTES - suffix.len() - extension.len();
    format!("{}{suffix}{extension}", &stem[..stem.len().min(room)])
}

#[cfg(test)]
mod tests {
    use super::*;

    fn keys(names: &[&str]) -> Vec<String> {
        assign(&names.iter().map(OsString::from).collect::<Vec<_>>())
    }

    #[test]
    fn each_illegal_character_becomes_one_hyphen() {
        assert_eq!(keys(&["a+b.yaml", "é:~.yml", "..x"]), ["a-b.yaml", "---.yml", "-.x"]);
        assert_eq!(legal(OsStr::from_bytes(b"a\xF0\x9F.yaml")), "a--.yaml");
    }

    #[test]
    fn a_legal_name_keeps_its_key_in_a_collision() {
        assert_eq!(
            keys(&["a+b.yaml", "a-b-2.yaml", "a-b.yaml", "a:b.yaml"]),
            ["a-b-3.yaml", "a-b-2.yaml", "a-b.yaml", "a-b-4.yaml"]
        );
    }

    #[test]
    fn long_names_are_cut_and_stay_distinct() {
        let stem = "x".repeat(249);
        assert_eq!(
            keys(&[&format!("{stem}a.yaml"), &format!("{stem}b.yaml")]),
            [format!("{}.yaml", &stem[..248]), format!("{}-2.yaml", &stem[..246])]
        );
    }
}
