//! The type that go-yaml v2, and so Kubernetes, gives a plain scalar.

use super::Scalar;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Typed {
    Null,
    Bool(bool),
    Integer(i128),
    Float(f64),
    /// Timestamps and sexagesimals too: they stay strings.
    String,
}

impl Scalar<'_> {
    pub fn typed(&self) -> Typed {
        if self.is_plain { type_of_plain(&self.text) } else { Typed::String }
    }

    pub fn is_null(&self) -> bool {
        self.typed() == Typed::Null
    }

    pub fn is_merge_key(&self) -> bool {
        self.is_plain && self.text == "<<"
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
        _ if may_be_number(text) => {
            let digits = text.replace('_', "");
            let number = integer(&digits).map(Typed::Integer);
            number.or_else(|| float(&digits).map(Typed::Float)).unwrap_or(Typed::String)
        }
        _ => Typed::String,
    }
}

/// True of every number in any version of YAML, and of some strings.
pub fn may_be_number(text: &str) -> bool {
    text.starts_with(|first: char| first.is_ascii_digit() || "+-.".contains(first))
        && text.bytes().all(|byte| byte.is_ascii_hexdigit() || b"+-._xXoO".contains(&byte))
}

fn integer(text: &str) -> Option<i128> {
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
    let (radix, digits) = match unsigned.as_bytes() {
        [b'0', b'x' | b'X', ..] => (16, &unsigned[2..]),
        [b'0', b'o' | b'O', ..] => (8, &unsigned[2..]),
        [b'0', b'b' | b'B', ..] => (2, &unsigned[2..]),
        [b'0', _, ..] => (8, &unsigned[1..]),
        _ => (10, unsigned),
    };
    let magnitude = i128::from(u64::from_str_radix(digits, radix).ok()?);
    let value = if text.starts_with('-') { -magnitude } else { magnitude };
    (!digits.starts_with('+') && value >= i64::MIN.into()).then_some(value)
}

fn float(text: &str) -> Option<f64> {
    text.parse().ok().filter(|value: &f64| value.is_finite())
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
