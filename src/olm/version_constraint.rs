//! The `version` of a ClusterExtension, which is a constraint of Masterminds/semver.

use super::version::Version;

/// Such as `~1.2 || >=2.0.0, <3`: the comparisons of each alternative.
pub struct Constraint(Vec<Vec<Comparison>>);

struct Comparison {
    operator: Operator,
    /// With zeros for the numbers that are not stated.
    version: Version,
    /// How many of the three numbers come before a wildcard, or before the end.
    stated: usize,
}

#[derive(Clone, Copy)]
enum Operator {
    Equal,
    NotEqual,
    Greater,
    GreaterOrEqual,
    Less,
    LessOrEqual,
    Tilde,
    Caret,
}

/// One that starts another comes after it.
const OPERATORS: [(&str, Operator); 12] = [
    ("!=", Operator::NotEqual),
    (">=", Operator::GreaterOrEqual),
    ("=>", Operator::GreaterOrEqual),
    ("<=", Operator::LessOrEqual),
    ("=<", Operator::LessOrEqual),
    ("~>", Operator::Tilde),
    (">", Operator::Greater),
    ("<", Operator::Less),
    ("~", Operator::Tilde),
    ("^", Operator::Caret),
    ("=", Operator::Equal),
    ("", Operator::Equal),
];

impl Constraint {
    /// Takes what the ClusterExtension's schema does, which has no `1.0 - 2.0`.
    pub fn parse(text: &str) -> Option<Self> {
        let mut alternatives = Vec::new();
        for alternative in text.split("||") {
            let (mut comparisons, mut rest) = (Vec::new(), alternative.trim());
            while comparisons.is_empty() || !rest.is_empty() {
                let (sign, operator) = OPERATORS.iter().find(|(sign, _)| rest.starts_with(sign))?;
                rest = rest[sign.len()..].trim_start();
                let is_separator = |next: char| next == ',' || next.is_whitespace();
                let (version, after) = rest.split_once(is_separator).unwrap_or((rest, ""));
                comparisons.push(Comparison::parse(*operator, version)?);
                rest = after.trim_start_matches(is_separator);
            }
            alternatives.push(comparisons);
        }
        Some(Self(alternatives))
    }

    /// A pre-release is within an alternative only if that names one.
    pub fn allows(&self, version: &Version) -> bool {
        self.0.iter().any(|comparisons| {
            let names_pre_release = comparisons.iter().any(|own| !own.version.pre.is_empty());
            (version.pre.is_empty() || names_pre_release)
                && comparisons.iter().all(|comparison| comparison.allows(version))
        })
    }
}

impl Comparison {
    fn parse(operator: Operator, text: &str) -> Option<Self> {
        let without_build = text.strip_prefix('v').unwrap_or(text).split('+').next()?;
        let (numbers, pre) = without_build.split_once('-').unwrap_or((without_build, ""));
        let (mut parsed, mut stated) = ([0; 3], 0);
        for number in numbers.split('.').take_while(|part| !matches!(*part, "x" | "X" | "*")) {
            *parsed.get_mut(stated)? = number.parse().ok()?;
            stated += 1;
        }
        let [major, minor, patch] = parsed;
        let version = Version { pre: pre.parse().ok()?, ..Version::new(major, minor, patch) };
        Some(Self { operator, version, stated })
    }

    fn allows(&self, version: &Version) -> bool {
        let Self { operator, version: own, stated } = self;
        let order = version.cmp_precedence(own);
        let by_major = version.major.cmp(&own.major);
        let by_minor = by_major.then(version.minor.cmp(&own.minor));
        match (operator, stated) {
            (Operator::Equal, 3) => order.is_eq(),
            (Operator::Tilde, 3) if (own.major, own.minor, own.patch) == (0, 0, 0) => order.is_ge(),
            (Operator::GreaterOrEqual, _) | (Operator::Equal | Operator::Tilde, 0) => order.is_ge(),
            (Operator::Equal | Operator::Tilde | Operator::Caret, 1) => {
                order.is_ge() && by_major.is_eq()
            }
            (Operator::Caret, _) if own.major > 0 => order.is_ge() && by_major.is_eq(),
            (Operator::Caret, 0 | 3) if own.minor == 0 => {
                order.is_ge() && by_minor.is_eq() && version.patch == own.patch
            }
            (Operator::Equal | Operator::Tilde | Operator::Caret, _) => {
                order.is_ge() && by_minor.is_eq()
            }
            (Operator::NotEqual, 1) => by_major.is_ne(),
            (Operator::NotEqual, 2) => by_minor.is_ne() || version.pre != own.pre,
            (Operator::NotEqual, _) => order.is_ne(),
            (Operator::Greater, 1) => by_major.is_gt(),
            (Operator::Greater, 2) => by_minor.is_gt(),
            (Operator::Greater, _) => order.is_gt(),
            (Operator::Less, _) => order.is_lt(),
            (Operator::LessOrEqual, 1) => by_major.is_le(),
            (Operator::LessOrEqual, 3) => order.is_le(),
            (Operator::LessOrEqual, _) => by_minor.is_le(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_operator_allows_what_it_does_in_go() {
        let versions = ["0.0.3", "0.2.5", "1.2.0-rc1", "1.2.0+7", "1.2.9", "1.3.0", "2.0.0"];
        for (text, expected) in [
            ("1.2.0", "1.2.0+7"),
            ("v1.2", "1.2.0+7 1.2.9"),
            ("1.x", "1.2.0+7 1.2.9 1.3.0"),
            ("*", "0.0.3 0.2.5 1.2.0+7 1.2.9 1.3.0 2.0.0"),
            ("~1.2.5", "1.2.9"),
            ("^1.2.5", "1.2.9 1.3.0"),
            ("^0.2.1 || ^0.0.3", "0.0.3 0.2.5"),
            ("^0.0.2", ""),
            ("> 1.2", "1.3.0 2.0.0"),
            (">=1, <=1.2", "1.2.0+7 1.2.9"),
            (">=1.0.0-0 <1.2.9", "1.2.0-rc1 1.2.0+7"),
            (">0 !=1.2.x !=2", "1.3.0"),
        ] {
            let constraint = Constraint::parse(text).unwrap();
            let allowed = versions.iter().filter(|own| constraint.allows(&own.parse().unwrap()));
            assert_eq!(Vec::from_iter(allowed.copied()).join(" "), expected, "{text}");
        }
    }

    #[test]
    fn anything_else_is_refused() {
        for text in ["", "1 ||", ">=", "1.2.3.4", "latest", "1.0 - 2.0"] {
            assert!(Constraint::parse(text).is_none(), "{text}");
        }
    }
}
