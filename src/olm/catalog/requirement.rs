//! What a bundle requires of another.

use std::fmt;

use crate::base::text::listed;
use crate::olm::shown::brief;

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Api {
    pub group: String,
    pub version: String,
    pub kind: String,
}

/// What some one bundle has to be, which is installed beside the one that requires it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Requirement {
    Package {
        name: String,
        range: String,
    },
    Api(Api),
    Label(String),
    All(Vec<Self>),
    Any(Vec<Self>),
    Not(Vec<Self>),
    /// A CEL rule, or a constraint that the resolver cannot read.
    Unknown,
}

impl Requirement {
    /// `simple` answers for each part that has no parts. `None` stands for "not known".
    pub(super) fn evaluate(&self, simple: &mut dyn FnMut(&Self) -> Option<bool>) -> Option<bool> {
        // The answer of one part that decides, and the answer of the whole then.
        let (parts, decisive, outcome) = match self {
            Self::All(parts) => (parts, false, false),
            Self::Any(parts) => (parts, true, true),
            Self::Not(parts) => (parts, true, false),
            _ => return simple(self),
        };
        let mut is_known = true;
        for part in parts {
            match part.evaluate(simple) {
                Some(answer) if answer == decisive => return Some(outcome),
                answer => is_known &= answer.is_some(),
            }
        }
        is_known.then_some(!outcome)
    }

    /// It and all its parts.
    pub(super) fn size(&self) -> usize {
        match self {
            Self::All(parts) | Self::Any(parts) | Self::Not(parts) => {
                1 + parts.iter().map(Self::size).sum::<usize>()
            }
            _ => 1,
        }
    }
}

impl fmt::Display for Api {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&brief(&format!("the API {}/{} {}", self.group, self.version, self.kind)))
    }
}

impl fmt::Display for Requirement {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let group = |word, parts: &[Self]| format!("{word} of ({})", listed(parts, 3));
        f.write_str(&brief(&match self {
            Self::Package { name, range } => format!("the package {name} {range}"),
            Self::Api(api) => api.to_string(),
            Self::Label(label) => format!("the label {label}"),
            Self::All(parts) => group("all", parts),
            Self::Any(parts) => group("one", parts),
            Self::Not(parts) => group("none", parts),
            Self::Unknown => "what a constraint's rule selects".to_owned(),
        }))
    }
}
