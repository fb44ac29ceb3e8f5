//! An operator's version, and the range of versions that it skips.

use std::cmp::Ordering;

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

/// Whether `version` is within an `olm.skipRange`, such as `>=1.0.0 <1.2.x || 2.0.0`.
pub fn is_within(range: &str, version: &Version) -> bool {
    range.split("||").any(|alternative| {
        let mut rest = alternative.trim();
        let mut holds = !rest.is_empty();
        while holds && !rest.is_empty() {
            let bound = rest.trim_start_matches(['<', '>', '=', '!']);
            let operator = &rest[..rest.len() - bound.len()];
            let (bound, others) = bound.trim().split_once(' ').unwrap_or((bound.trim(), ""));
            holds = compare(version, bound).is_some_and(|order| match operator {
                "<" => order.is_lt(),
                "<=" => order.is_le(),
                ">" => order.is_gt(),
                ">=" => order.is_ge(),
                "!" | "!=" => order.is_ne(),
                _ => order.is_eq(),
            });
            rest = others.trim();
        }
        holds
    })
}

/// Whether Go surely cannot parse `range`. It tolerates much beside a wildcard.
pub fn is_invalid_range(range: &str) -> bool {
    let is_wrong = |word: &str| {
        let bound = word.trim_start_matches(['<', '>', '=', '!']);
        // Go drops a word of one character.
        word.len() > 1 && !matches!(bound, "" | "||") && bound.parse::<Version>().is_err()
    };
    range.len() < 2 || !range.contains('x') && range.split_whitespace().any(is_wrong)
}

fn compare(version: &Version, bound: &str) -> Option<Ordering> {
    if !bound.ends_with(".x") {
        return Some(version.cmp_precedence(&bound.parse().ok()?));
    }
    let stated = bound.split('.').take_while(|&part| part != "x").map(|part| part.parse().ok());
    let stated: Vec<u64> = stated.collect::<Option<_>>()?;
    Some([version.major, version.minor].get(..stated.len())?.cmp(&stated))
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
}
