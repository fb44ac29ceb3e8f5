//! What our parser accepts, but go-yaml v2, and so Kubernetes, refuses.

use granit_parser::{Event, Parser, ScalarStyle};

use super::Error;

/// The first such thing in a text that we can parse.
pub fn refused_by_kubernetes(text: &str) -> Result<(), Error> {
    let refused = |line, message: &str| Err(Error { line, message: message.to_owned() });
    if let Some(index) = text.lines().position(|line| line.contains(is_unprintable)) {
        return refused(index + 1, "control characters are not allowed");
    }
    // Spares most files a second parse.
    if !has_json_escape(text) {
        return Ok(());
    }
    for (event, span) in Parser::new_from_str(text).map_while(Result::ok) {
        if matches!(event, Event::Scalar { style: ScalarStyle::DoubleQuoted { .. }, .. })
            && span.slice(text).is_some_and(has_json_escape)
        {
            return refused(
                span.start.line(),
                r"Kubernetes knows neither \/ nor surrogate pairs in YAML",
            );
        }
    }
    Ok(())
}

pub fn is_unprintable(character: char) -> bool {
    (character.is_control() && !matches!(character, '\t' | '\n' | '\r' | '\u{85}'))
        || matches!(character, '\u{FFFE}' | '\u{FFFF}')
}

/// `\/`, or half of a surrogate pair.
pub fn has_json_escape(mut source: &str) -> bool {
    while let Some((_, escaped)) = source.split_once('\\') {
        if let [b'/', ..] | [b'u', b'd' | b'D', b'8'..=b'9' | b'a'..=b'f' | b'A'..=b'F', ..] =
            escaped.as_bytes()
        {
            return true;
        }
        source = escaped.strip_prefix('\\').unwrap_or(escaped);
    }
    false
}
