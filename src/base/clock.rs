//! Times as Kubernetes writes them, and as people say them.

use std::fmt::Write;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use crate::base::text::counted;

/// RFC 3339. Tools that rewrite a dump may have put a space for the `T`, or their own zone.
pub fn parse(text: &str) -> Option<SystemTime> {
    let Some(sign) = text.rfind(['+', '-']).filter(|&offset| offset > "2006-01-02".len()) else {
        return humantime::parse_rfc3339_weak(text).ok();
    };
    let local = humantime::parse_rfc3339_weak(&text[..sign]).ok()?;
    let hours_and_minutes = u64::from(text[sign + 1..].replace(':', "").parse::<u16>().ok()?);
    let offset = Duration::from_mins(hours_and_minutes / 100 * 60 + hours_and_minutes % 100);
    if text[sign..].starts_with('+') {
        local.checked_sub(offset)
    } else {
        local.checked_add(offset)
    }
}

pub fn timestamp(time: SystemTime) -> String {
    let mut text = String::new();
    // A year of five digits is an error, and gives no text.
    let _ = write!(text, "{}", humantime::format_rfc3339_seconds(time.max(UNIX_EPOCH)));
    text
}

/// Zero when the two clocks disagree on the order.
pub fn between(earlier: SystemTime, later: SystemTime) -> Duration {
    later.duration_since(earlier).unwrap_or_default()
}

/// "45 seconds", "90 minutes", "3 days".
pub fn roughly(span: Duration) -> String {
    let seconds = span.as_secs();
    let units = [(86_400, "day"), (3600, "hour"), (60, "minute")];
    let (size, unit) =
        units.into_iter().find(|(size, _)| seconds >= 2 * size).unwrap_or((1, "second"));
    counted((seconds / size) as usize, unit)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_zone_gives_the_same_time() {
        for text in [
            "2024-05-06T07:08:09.123456Z",
            "2024-05-06 07:08:09+00:00",
            "2024-05-06T12:38:09+05:30",
            "2024-05-06T00:08:09-0700",
        ] {
            assert_eq!(parse(text).map(timestamp).unwrap(), "2024-05-06T07:08:09Z", "{text}");
        }
        assert_eq!(parse("runtime/cgo:-"), None);
    }
}
