//! An operator's version, and the ranges of versions that it skips or requires.

use std::cmp::Ordering;
use std::{mem, ops};

pub use semver::Version;

/// As OLM decodes `spec.version`: it tolerates a `v`, leading zeros, and a missing minor or patch.
pub fn parse_tolerantly(text: &str) -> Option<Version> {
    let text = text.trim();
    let without_zeros = |part: &str| match part.trim_start_matches('0') {
        _ if part.len() < 2 => part.to_owned(),
        rest if rest.starts_with(|next: char| next.is_ascii_digit()) => rest.to_owned(),
        rest => format!("0{rest}"),
    };
    let mut parts: Vec<_> =
        text.strip_prefix('v').unwrap_or(text).splitn(3, '.').map(without_zeros).collect();
    parts.resize(3, "0".to_owned());
    parts.join(".").parse().ok()
}

/// OLM's parser for `spec.minKubeVersion` takes leading zeros, but wants all three numbers.
pub fn parse_min_kube_version(text: &str) -> Option<Version> {
    if text.matches('.').count() < 2 { None } else { parse_tolerantly(text) }
}

/// OLM v1's order: build metadata ranks as a release number if it can be one, and else as none.
pub fn by_release(first: &Version, second: &Version) -> Ordering {
    const MAX_RELEASE_BYTES: usize = 20;
    let has_release = |Version { build, .. }: &Version| {
        (1..=MAX_RELEASE_BYTES).contains(&build.len()) && semver::Prerelease::new(build).is_ok()
    };
    let by_kind = || has_release(first).cmp(&has_release(second));
    first.cmp_precedence(second).then_with(by_kind).then_with(|| first.cmp(second))
}

/// Whether `version` is within a valid range.
pub fn is_within(range: &str, version: &Version) -> bool {
    Range::parse(range).is_some_and(|range| range.contains(version))
}

pub fn is_invalid_range(range: &str) -> bool {
    Range::parse(range).is_none()
}

/// Such as `>=1.0.0 <1.2.x || 2.0.0`: the bounds of each alternative.
pub struct Range(Vec<Vec<Bound>>);

impl Range {
    pub fn parse(range: &str) -> Option<Self> {
        let mut alternatives = parse_range(range)?;
        alternatives.retain(|bounds| !bounds.is_empty());
        Some(Self(alternatives))
    }

    pub fn contains(&self, version: &Version) -> bool {
        let holds = |bound: &Bound| (bound.allows)(version.cmp_precedence(&bound.version));
        self.0.iter().any(|bounds| bounds.iter().all(holds))
    }

    /// Where the versions within it are among `sorted`, found without a look at each. Those of two
    /// alternatives may overlap.
    pub fn spans(&self, sorted: &[&Version]) -> Vec<ops::Range<usize>> {
        let mut spans = Vec::new();
        for bounds in &self.0 {
            let (mut start, mut end, mut holes) = (0, sorted.len(), Vec::new());
            for Bound { allows, version } in bounds {
                let below = sorted.partition_point(|own| own.cmp_precedence(version).is_lt());
                let above = sorted.partition_point(|own| own.cmp_precedence(version).is_le());
                if !allows(Ordering::Less) {
                    start = start.max(below);
                }
                if !allows(Ordering::Greater) {
                    end = end.min(above);
                }
                if !allows(Ordering::Equal) {
                    holes.push((below, above));
                }
            }
            holes.push((end, end));
            holes.sort_unstable();
            for (hole, after) in holes {
                if start < hole.min(end) {
                    spans.push(start..hole.min(end));
                }
                start = start.max(after);
            }
        }
        spans
    }
}

struct Bound {
    allows: fn(Ordering) -> bool,
    version: Version,
}

/// The bounds of each alternative, as blang/semver reads them for OLM and `opm`.
fn parse_range(range: &str) -> Option<Vec<Vec<Bound>>> {
    let (mut alternatives, mut bounds, mut word) = (Vec::new(), Vec::new(), String::new());
    let mut pieces = range.split(' ').peekable();
    while let Some(piece) = pieces.next() {
        word += piece;
        if word.ends_with(['<', '>', '=']) && pieces.peek().is_some() {
            continue;
        }
        if word == "||" {
            alternatives.push(mem::take(&mut bounds));
        } else if word.len() > 1 {
            // Go drops a word of one character.
            add_bounds(&word, &mut bounds)?;
        }
        word.clear();
    }
    alternatives.push(bounds);
    let is_complete = !alternatives.first()?.is_empty() && !alternatives.last()?.is_empty();
    is_complete.then_some(alternatives)
}

fn add_bounds(word: &str, bounds: &mut Vec<Bound>) -> Option<()> {
    let (operator, stated) = word.split_at(word.find(|next: char| next.is_ascii_digit())?);
    let operator = operator.trim();
    if !word.contains('x') {
        let allows = match operator {
            "" | "=" | "==" => Ordering::is_eq,
            "!" | "!=" => Ordering::is_ne,
            "<" => Ordering::is_lt,
            "<=" => Ordering::is_le,
            ">" => Ordering::is_gt,
            ">=" => Ordering::is_ge,
            _ => return None,
        };
        bounds.push(Bound { allows, version: stated.parse().ok()? });
        return Some(());
    }
    let (first, end) = wildcard(stated)?;
    let from = |version| Bound { allows: Ordering::is_ge, version };
    let below = |version| Bound { allows: Ordering::is_lt, version };
    match operator {
        "" | "=" | "==" => bounds.extend([from(first), below(end?)]),
        // Go wants both, so no version is within it.
        "!" | "!=" => bounds.extend([below(first), from(end?)]),
        "<" => bounds.push(below(first)),
        "<=" => bounds.push(below(end?)),
        ">" => bounds.push(from(end?)),
        ">=" => bounds.push(from(first)),
        _ => bounds.push(Bound { allows: Ordering::is_eq, version: first }),
    }
    Some(())
}

/// The first version that `1.2.x` stands for, and the first after those. Go takes any version with
/// an `x` in it for a wildcard, and then finds no end.
fn wildcard(stated: &str) -> Option<(Version, Option<Version>)> {
    let mut zeroed = stated.replacen(".x.x", ".x", 1).replacen(".x", ".0", 1);
    if zeroed.matches('.').count() == 1 {
        zeroed += ".0";
    }
    let first: Version = zeroed.parse().ok()?;
    let end = match stated.strip_suffix(".x").map(|rest| rest.matches('.').count()) {
        Some(0) => Some(Version::new(first.major.checked_add(1)?, 0, 0)),
        Some(1) => Some(Version::new(first.major, first.minor.checked_add(1)?, 0)),
        _ => None,
    };
    Some((first, end))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_olm_tolerates_in_a_version() {
        for (text, meant) in [(" v1.2 ", "1.2.0"), ("2024.01.00-1", "2024.1.0-1"), ("3", "3.0.0")] {
            assert_eq!(parse_tolerantly(text).unwrap().to_string(), meant);
        }
        for text in ["", "1.2.3.4", "1.2-rc1", "1.0.0-01", "1..2", "1.0.0_1"] {
            assert_eq!(parse_tolerantly(text), None, "{text}");
        }
    }

    #[test]
    fn ranges_hold_what_they_say() {
        let version = Version::new(1, 2, 3);
        for range in [">=1.0.0 <1.3.0", "< 1.2.4", "2.0.0 || 1.2.x", ">=1.x <=1.2.x", "!1.2.2"] {
            assert!(is_within(range, &version), "{range}");
        }
        for range in ["", "<1.2.3", ">1.2.x", ">=1.0.0 <1.2.3-rc1", "<v2", "1.2.3.x"] {
            assert!(!is_within(range, &version), "{range}");
        }
    }

    #[test]
    fn spans_hold_exactly_the_versions_within_a_range() {
        let versions = ["0.9.0", "1.0.0-1", "1.0.0", "1.0.0+2", "1.1.0", "1.2.0", "2.0.0"];
        let versions = versions.map(|text| text.parse::<Version>().unwrap());
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..2000 {
            let mut text = ">0.0.0".to_owned();
            for _ in 0..random.usize(1..5) {
                text += random.choice([" ", " ", " || "]).unwrap();
                text += random.choice(["", "!", "<", "<=", ">", ">="]).unwrap();
                text += random.choice(["1.0.0", "1.1.0", "1.1.5", "1.x", "2.0.0"]).unwrap();
            }
            let range = Range::parse(text.trim_start_matches(">0.0.0 || ")).unwrap();
            let spans = range.spans(&versions.each_ref());
            for (index, version) in versions.iter().enumerate() {
                let is_in_a_span = spans.iter().any(|span| span.contains(&index));
                assert_eq!(is_in_a_span, range.contains(version), "{version} in {text}");
            }
        }
    }

    #[test]
    fn a_range_is_valid_where_go_parses_it() {
        for range in [">= 1.0.0", "1.x", "~1.2.x", ">=1.0.0-next", "1.0.0 - 2.0.0"] {
            assert!(!is_invalid_range(range), "{range}");
        }
        for range in ["", "*", "^1.0.0", "=>1.0.0", "1.0.0||2.0.0", "1.0.0 ||", ">1.0.0-next"] {
            assert!(is_invalid_range(range), "{range}");
        }
    }
}
