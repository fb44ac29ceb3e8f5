//! What go-yaml takes after `!!timestamp`.

use std::ops::RangeInclusive;

/// `2001-12-14`, `2001-12-14 21:59:43.1` or `2001-12-14T21:59:43.1-05:00`.
pub fn is_timestamp(text: &str) -> bool {
    match text.split_once(['T', 't', ' ']) {
        None => is_date(text),
        Some((date, time)) if text[date.len()..].starts_with(' ') => {
            is_date(date) && is_time(time.trim_start_matches(' '))
        }
        Some((date, rest)) => {
            let (time, zone) = rest.split_at(rest.find(['Z', '+', '-']).unwrap_or(rest.len()));
            let is_offset = zone.len() == 6
                && !zone.starts_with('Z')
                && are_numbers(&zone[1..], ':', [0..=24, 0..=60]);
            is_date(date) && is_time(time) && (zone == "Z" || is_offset)
        }
    }
}

fn is_date(text: &str) -> bool {
    let Some((year, rest)) = text.split_once('-').filter(|(year, _)| year.len() == 4) else {
        return false;
    };
    let last_day = match (number(year), rest.split('-').next().and_then(number)) {
        (None, _) => return false,
        (Some(year), Some(2)) if year % 4 == 0 && (year % 100 != 0 || year % 400 == 0) => 29,
        (_, Some(2)) => 28,
        (_, Some(4 | 6 | 9 | 11)) => 30,
        _ => 31,
    };
    are_numbers(rest, '-', [1..=12, 1..=last_day])
}

fn is_time(text: &str) -> bool {
    let (whole, fraction) = text.split_once(['.', ',']).unwrap_or((text, "0"));
    are_numbers(whole, ':', [0..=23, 0..=59, 0..=59]) && is_digits(fraction)
}

/// Each of one or two digits, and within its range.
fn are_numbers<const N: usize>(
    text: &str,
    separator: char,
    ranges: [RangeInclusive<u32>; N],
) -> bool {
    text.split(separator).count() == N
        && text.split(separator).zip(ranges).all(|(digits, range)| {
            digits.len() <= 2 && number(digits).is_some_and(|value| range.contains(&value))
        })
}

fn number(text: &str) -> Option<u32> {
    text.parse().ok().filter(|_| is_digits(text))
}

fn is_digits(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}
