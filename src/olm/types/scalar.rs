//! The Go types that are decoded from one value, and what each accepts.

use base64::Engine;
use base64::alphabet::STANDARD;
use base64::engine::general_purpose::{GeneralPurpose, GeneralPurposeConfig, PAD};

use super::Quantity;
use crate::base::yaml::{Kind, Value};
use crate::olm::version;

/// Deserialized from its name in the table.
#[derive(Debug, Clone, Copy, PartialEq, Eq, serde::Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Scalar {
    #[serde(rename = "str")]
    String,
    Bool,
    I32,
    I64,
    Float,
    IntOrString,
    Quantity,
    Time,
    Bytes,
    Version,
    Release,
}

impl Scalar {
    pub fn accepts(self, value: Value) -> bool {
        // YAML's 1.0 has become JSON's 1 before Go decodes it.
        let is_whole = |bits: i32| {
            let end = 2f64.powi(bits - 1);
            let whole = value.as_f64().filter(|number| number.fract() == 0.0);
            whole.is_some_and(|number| (-end..end).contains(&number))
        };
        match (self, value.kind()) {
            (Self::Version | Self::Release, Kind::Null) => false,
            (_, Kind::Null) | (Self::String | Self::IntOrString, Kind::String) => true,
            (Self::Bool, Kind::Bool) => true,
            (Self::Float | Self::Quantity, Kind::Int | Kind::Float) => true,
            (Self::I32 | Self::IntOrString, _) => is_whole(32),
            (Self::I64, _) => value.as_i64().is_some() || is_whole(64),
            (Self::Bytes, Kind::List) => {
                value.items().all(|byte| matches!(byte.as_i64(), Some(0..256)))
            }
            _ => value.as_str().is_some_and(|text| match self {
                Self::Quantity => Quantity::of(value).is_some(),
                Self::Time => is_time(text),
                Self::Bytes => decode_base64(text).is_some(),
                Self::Version => version::parse_tolerantly(text).is_some(),
                Self::Release => !text.is_empty() && semver::Prerelease::new(text).is_ok(),
                _ => false,
            }),
        }
    }

    /// Completes "must be ...".
    pub fn expectation(self) -> &'static str {
        match self {
            Self::String => "a string",
            Self::Bool => "true or false",
            Self::I32 => "a whole number of 32 bits",
            Self::I64 => "a whole number",
            Self::Float => "a number",
            Self::IntOrString => "a whole number or a string",
            Self::Quantity => "a quantity such as 500m, 2 or 128Mi",
            Self::Time => "null or a time such as 2025-01-31T12:00:00Z",
            Self::Bytes => "base64",
            Self::Version => "a semantic version in a string, such as 1.2.0 or 1.2.0-rc.1",
            Self::Release => "a string of letters, digits, '-' and '.', with no leading zero",
        }
    }

    /// For a value of the kind `found` that it does not accept.
    pub(super) fn fix(self, found: Kind) -> &'static str {
        match (self, found) {
            (Self::String | Self::Release, Kind::Bool | Kind::Int | Kind::Float) => {
                "put the value in quotes"
            }
            (Self::String, _) => {
                "put text that has ': ' or starts with [ or { in quotes, or check its indentation"
            }
            (Self::Bool | Self::I32 | Self::I64 | Self::Float, Kind::String) => {
                "write a value of that type, without quotes"
            }
            (Self::Version, _) => "write three numbers; anything further goes after a '-' or a '+'",
            _ => "write a value of that type",
        }
    }
}

/// As Go does it, which ignores line breaks and unused bits.
pub fn decode_base64(text: &str) -> Option<Vec<u8>> {
    const LENIENT: GeneralPurposeConfig = PAD.with_decode_allow_trailing_bits(true);
    const GO: GeneralPurpose = GeneralPurpose::new(&STANDARD, LENIENT);
    GO.decode(text).or_else(|_| GO.decode(text.replace(['\r', '\n'], ""))).ok()
}

/// RFC 3339, by its shape.
fn is_time(text: &str) -> bool {
    let shape = text.replace(|character: char| character.is_ascii_digit(), "0");
    shape.strip_prefix("0000-00-00T00:00:00").is_some_and(|rest| {
        let zone = rest.strip_prefix(".0").map_or(rest, |rest| rest.trim_start_matches('0'));
        matches!(zone, "Z" | "+00:00" | "-00:00")
    })
}
