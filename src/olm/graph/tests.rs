//! Channels in a short form, which the rules' tests share.

use std::path::Path;

use super::Graph;
use crate::olm::catalog::{Bundle, Channel, Entry, Origin, Package};
use crate::olm::target::Olm;
use crate::olm::version;

/// Each channel has a name and entries, separated by `; `. An entry is a version, then `r:` what
/// it replaces, `s:` what it skips, `deprecated`, `prohibited`, and last `range:` its `skipRange`.
/// A bundle's name is its version as written, and the first channel is the default.
pub fn package(channels: &[(&str, &str)]) -> Package {
    let origin = Origin { file: Path::new("catalog.yaml").into(), line: None };
    let (mut bundles, mut all) = (Vec::new(), Vec::new());
    for (name, text) in channels {
        let mut entries = Vec::new();
        for entry in text.split("; ") {
            let (words, range) = entry.split_once(" range:").unwrap_or((entry, ""));
            let words: Vec<_> = words.split(' ').collect();
            let after = |key| words.iter().filter_map(move |word| word.strip_prefix(key));
            let version = version::parse_tolerantly(words[0]);
            bundles.push(Bundle {
                is_deprecated: words.contains(&"deprecated"),
                is_prohibited: words.contains(&"prohibited"),
                ..Bundle::new(words[0].to_owned(), version, origin.clone())
            });
            entries.push(Entry {
                name: words[0].to_owned(),
                replaces: after("r:").collect(),
                skips: after("s:").map(str::to_owned).collect(),
                skip_range: range.to_owned(),
                origin: origin.clone(),
            });
        }
        let name = name.to_string();
        all.push(Channel { name, entries, is_valid: true, origin: origin.clone() });
    }
    bundles.sort_by(|first, second| first.name.cmp(&second.name));
    bundles.dedup_by(|first, second| first.name == second.name);
    all.sort_by(|first, second| first.name.cmp(&second.name));
    let default_channel = channels[0].0.to_owned();
    Package {
        name: "a".to_owned(),
        default_channel,
        channels: all,
        bundles,
        deprecations: Vec::new(),
        origin,
    }
}

/// `OLD>NEXT` for each version, with a `!` if it is stranded. `9` and `0.5` run, and are in no
/// channel.
fn resolved(olm: Olm, entries: &str, others: &str) -> String {
    let package = package(&[("stable", entries), ("z", "0.5; 9")]);
    let others: Vec<_> =
        others.split_whitespace().filter_map(|name| package.bundle(name)).collect();
    let graph = Graph::new(&package, &package.channels[0], olm, &others).unwrap();
    let words = graph.nodes.iter().map(|node| {
        let next = graph.next(node).map(|next| format!(">{}", next.name())).unwrap_or_default();
        format!("{}{next}{}", node.name(), if node.is_stranded { "!" } else { "" })
    });
    words.collect::<Vec<_>>().join(" ")
}

#[test]
fn each_olm_picks_its_own_next_version() {
    for (entries, classic, v1) in [
        ("1; 2 r:1; 3 r:2", "1>2 2>3 3", "1>2 2>3 3"),
        ("1; 2 r:1; 3 r:2 range:<3.0.0", "1>3 2>3 3", "1>3 2>3 3"),
        ("1; 2 s:1; 3 r:2 s:2", "1! 2>3 3", "1>2 2>3 3"),
        ("1; 2 r:1; 3 r:1 s:2", "1>3 2>3 3", "1>3 2>3 3"),
        ("1; 3 r:1; 2 r:3", "1>3 2 3>2", "1>3! 2 3!"),
        ("1 range:>=1.0.0; 2 r:1", "1>2 2>1", "1>2 2"),
        ("1 r:2; 2 r:1 s:1; 3 r:2", "1! 2! 3", "1>2 2>3 3"),
        ("1; 2 r:1 prohibited; 3 r:2", "1! 2>3 3", "1>2 2>3 3"),
        ("1; 2 r:1 deprecated; 3 r:2", "1>2 2>3 3", "1! 2>3 3"),
        ("1; 2 r:1; 3 r:2 deprecated", "1>2 2>3 3", "1>2 2 3"),
    ] {
        assert_eq!(resolved(Olm::Classic, entries, ""), classic, "{entries}");
        assert_eq!(resolved(Olm::V1, entries, ""), v1, "{entries}");
    }
}

#[test]
fn a_pruned_version_needs_an_edge_too() {
    for olm in Olm::BOTH {
        assert_eq!(resolved(olm, "1; 2 r:1", "0.5 9"), "0.5! 1>2 2 9!");
        assert_eq!(resolved(olm, "1 r:0.5; 2 r:1", "0.5"), "0.5>1 1>2 2");
        assert_eq!(resolved(olm, "2 range:>0.1.0", "0.5 9"), "0.5>2 2 9>2");
    }
}

#[test]
fn a_circle_has_no_head() {
    let package = package(&[("stable", "1 r:2; 2 r:1")]);
    assert!(Graph::new(&package, &package.channels[0], Olm::Classic, &[]).is_none());
}
