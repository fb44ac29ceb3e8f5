//! The type that go-yaml v2, and so Kubernetes, gives a plain scalar.

use std::borrow::Cow;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Typed {
    Null,
    Bool(bool),
    Integer(i128),
    Float(f64),
    /// Timestamps and sexagesimals too: they stay strings.
    String,
}

impl Typed {
    /// Go writes a whole float without a fraction, so it is read back as an integer.
    pub fn as_i64(self) -> Option<i64> {
        match self {
            Self::Integer(value) => value.try_into().ok(),
            Self::Float(value) => value.to_string().parse().ok(),
            _ => None,
        }
    }

    pub fn as_f64(self) -> Option<f64> {
        match self {
            Self::Integer(value) => Some(value as f64),
            Self::Float(value) => Some(value),
            _ => None,
        }
    }

    pub fn is_finite(self) -> bool {
        self.as_f64().is_none_or(f64::is_finite)
    }

    /// The JSON key that Kubernetes makes of what is not a string, if it makes one.
    pub fn as_key(self) -> Option<String> {
        match self {
            Self::Bool(value) => Some(value.to_string()),
            Self::Integer(_) => self.as_i64().map(|value| value.to_string()),
            Self::Float(value) => Some(float_key(value as f32)),
            Self::Null | Self::String => None,
        }
    }
}

/// Go's `%g`, and YAML's words for what is not finite.
fn float_key(value: f32) -> String {
    let scientific = format!("{value:e}");
    match scientific.split_once('e').map(|(digits, power)| (digits, power.parse().unwrap_or(0))) {
        Some((_, -4..6)) => value.to_string(),
        Some((digits, power)) => format!("{digits}e{power:+03}"),
        None => scientific.replace("inf", ".inf").replace("NaN", ".nan"),
    }
}

pub fn type_of_plain(text: &str) -> Typed {
    match text {
        "" | "~" | "null" | "Null" | "NULL" => Typed::Null,
        "y" | "Y" | "yes" | "Yes" | "YES" | "true" | "True" | "TRUE" | "on" | "On" | "ON" => {
            Typed::Bool(true)
        }
        "n" | "N" | "no" | "No" | "NO" | "false" | "False" | "FALSE" | "off" | "Off" | "OFF" => {
            Typed::Bool(false)
        }
        ".nan" | ".NaN" | ".NAN" => Typed::Float(f64::NAN),
        ".inf" | ".Inf" | ".INF" | "+.inf" | "+.Inf" | "+.INF" => Typed::Float(f64::INFINITY),
        "-.inf" | "-.Inf" | "-.INF" => Typed::Float(f64::NEG_INFINITY),
        _ => number(text).unwrap_or(Typed::String),
    }
}

fn number(text: &str) -> Option<Typed> {
    let first @ (b'0'..=b'9' | b'+' | b'-' | b'.') = text.bytes().next()? else { return None };
    if !text.bytes().all(|byte| byte.is_ascii_hexdigit() || b"+-._xXoO".contains(&byte)) {
        return None;
    }
    // An underscore is allowed anywhere; but after a leading point, only between two digits.
    let is_digit = |at: usize| text.as_bytes().get(at).is_some_and(u8::is_ascii_digit);
    let is_between_digits = |(at, _)| is_digit(at - 1) && is_digit(at + 1);
    if first == b'.' && !text.match_indices('_').all(is_between_digits) {
        return None;
    }
    let digits: Cow<_> =
        if text.contains('_') { text.replace('_', "").into() } else { text.into() };
    let float = || digits.parse().ok().filter(|value: &f64| value.is_finite());
    integer(&digits).map(Typed::Integer).or_else(|| float().map(Typed::Float))
}

fn integer(text: &str) -> Option<i128> {
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
    let (radix, digits) = match unsigned.as_bytes() {
        // go-yaml also takes a sign after this one prefix.
        [b'0', b'b', b'+' | b'-', ..] if unsigned == text => {
            return i64::from_str_radix(&text[2..], 2).ok().map(i128::from);
        }
        [b'0', b'x' | b'X', ..] => (16, &unsigned[2..]),
        [b'0', b'o' | b'O', ..] => (8, &unsigned[2..]),
        [b'0', b'b' | b'B', ..] => (2, &unsigned[2..]),
        [b'0', _, ..] => (8, &unsigned[1..]),
        _ => (10, unsigned),
    };
    let magnitude = i128::from(u64::from_str_radix(digits, radix).ok()?);
    let value = if text.starts_with('-') { -magnitude } else { magnitude };
    // Only a number without a sign may use the 64th bit.
    (!digits.starts_with('+') && (unsigned == text || i64::try_from(value).is_ok()))
        .then_some(value)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn plain_scalars_are_typed_by_yaml_1_1() {
        for (text, expected) in [
            ("", Typed::Null),
            ("Off", Typed::Bool(false)),
            ("y", Typed::Bool(true)),
            ("yEs", Typed::String),
            ("017", Typed::Integer(15)),
            ("08", Typed::Float(8.0)),
            ("-0x1_F", Typed::Integer(-31)),
            ("1e3", Typed::Float(1000.0)),
            ("1e999", Typed::String),
            ("1.2.3", Typed::String),
            ("1:30", Typed::String),
            ("2001-12-14", Typed::String),
            ("-inf", Typed::String),
        ] {
            assert_eq!(type_of_plain(text), expected, "{text}");
        }
    }
}
