//! The globs of `--allow`.

use std::path::Path;
use std::str::FromStr;

use glob::{MatchOptions, Pattern};

#[derive(Debug, Clone)]
pub struct Allowed(Pattern);

impl Allowed {
    /// A directory that matches covers all that is below it.
    pub fn covers(&self, path: &Path) -> bool {
        let options = MatchOptions { require_literal_separator: true, ..MatchOptions::new() };
        path.ancestors().any(|path| self.0.matches_with(&path.to_string_lossy(), options))
    }
}

impl FromStr for Allowed {
    type Err = &'static str;

    /// Without a leading slash, it may start in any directory.
    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let anywhere = if text.starts_with('/') { "" } else { "/**/" };
        match text.trim_end_matches('/') {
            // A variable that is not set must not excuse everything.
            "" => Err("it names nothing"),
            glob => Pattern::new(&format!("{anywhere}{glob}")).map(Self).map_err(|error| error.msg),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_glob_covers_what_it_matches_and_all_below() {
        for (glob, path, is_covered) in [
            ("/opt", "/opt/a/b", true),
            ("/opt", "/srv/opt", false),
            ("opt/", "/srv/opt/a", true),
            ("kubectl-*", "/bin/kubectl-arm64", true),
            ("/a/*/c", "/a/b/b/c", false),
            ("/a/**/c", "/a/b/b/c", true),
        ] {
            let allowed: Allowed = glob.parse().unwrap();
            assert_eq!(allowed.covers(Path::new(path)), is_covered, "{glob} {path}");
        }
        assert_eq!("/".parse::<Allowed>().unwrap_err(), "it names nothing");
    }
}
