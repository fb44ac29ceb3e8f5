//! Kubernetes' quantities, such as `500m` and `128Mi`.

use crate::base::yaml::Value;

/// Digits past this change nothing that a container could be given.
const MAX_MANTISSA: i128 = 10_i128.pow(19);

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Quantity {
    /// Rounded away from zero, as the API server rounds a container's resources.
    pub thousandths: i128,
    pub notation: Notation,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Notation {
    Decimal,
    Binary,
    Exponent,
}

impl Quantity {
    /// Go reads a null as 0.
    pub fn of(value: Value) -> Option<Self> {
        match (value.as_str(), value.as_f64()) {
            (Some(text), _) => Self::parse(text.trim_matches(' ')),
            (_, Some(number)) => Self::parse(&number.to_string()),
            _ if value.is_null() => Self::parse("0"),
            _ => None,
        }
    }

    /// Kubernetes takes absent digits for 0, so `Mi` is one too.
    pub fn parse(text: &str) -> Option<Self> {
        let (whole, rest) = split_digits(text.strip_prefix(['+', '-']).unwrap_or(text));
        let (fraction, suffix) = rest.strip_prefix('.').map_or(("", rest), split_digits);
        let rank = |letters: &str, letter| letters.find(char::from(letter)).map(|at| at as u32);
        let (notation, power_of_ten, power_of_1024) = match *suffix.as_bytes() {
            [] if !text.is_empty() => (Notation::Decimal, 0, 0),
            [letter @ (b'n' | b'u' | b'm')] => {
                (Notation::Decimal, 3 * i64::from(rank("num", letter)?) - 9, 0)
            }
            [letter] => (Notation::Decimal, 3 * i64::from(rank("kMGTPE", letter)?) + 3, 0),
            [letter, b'i'] => (Notation::Binary, 0, rank("KMGTPE", letter)? + 1),
            _ => (Notation::Exponent, suffix.strip_prefix(['e', 'E'])?.parse().ok()?, 0),
        };
        let mut power = power_of_ten.saturating_add(3 - fraction.len() as i64);
        let mut mantissa = 0;
        for digit in whole.bytes().chain(fraction.bytes()) {
            if mantissa < MAX_MANTISSA {
                mantissa = 10 * mantissa + i128::from(digit - b'0');
            } else {
                power = power.saturating_add(1);
            }
        }
        let mantissa = mantissa << (10 * power_of_1024);
        let scale = 10_i128.pow(power.unsigned_abs().min(38) as u32);
        let size =
            if power < 0 { divide_up(mantissa, scale) } else { mantissa.saturating_mul(scale) };
        Some(Self { thousandths: if text.starts_with('-') { -size } else { size }, notation })
    }

    /// Rounded up.
    pub fn units(self) -> i128 {
        divide_up(self.thousandths, 1000)
    }
}

fn split_digits(text: &str) -> (&str, &str) {
    text.split_at(text.bytes().take_while(u8::is_ascii_digit).count())
}

fn divide_up(dividend: i128, divisor: i128) -> i128 {
    dividend / divisor + i128::from(dividend % divisor > 0)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn thousandths(text: &str) -> Option<i128> {
        Quantity::parse(text).map(|quantity| quantity.thousandths)
    }

    #[test]
    fn every_notation_is_read_and_rounded_up() {
        for (text, expected) in [
            ("500m", 500),
            ("+.5", 500),
            ("-1n", -1),
            ("1001u", 2),
            ("2k", 2_000_000),
            ("1.5Ki", 1_536_000),
            ("1E", 10_i128.pow(21)),
            ("1E2", 100_000),
            ("1e-9223372036854775808", 1),
            ("9e9223372036854775807", i128::MAX),
            ("99999999999999999999999Ei", i128::MAX),
            ("Mi", 0),
        ] {
            assert_eq!(thousandths(text), Some(expected), "{text}");
        }
        for text in ["", "1K", "1mi", "1e", "1 Mi", "1MB", "1.2.3", "1é"] {
            assert_eq!(thousandths(text), None, "{text}");
        }
    }
}
