//! Where a value ends in a text, and what it looks like.

/// What precedes the credential in an `Authorization` header.
const SCHEMES: [&str; 4] = ["bearer ", "basic ", "token ", "negotiate "];
/// No search for a credential that may not be there goes further, so that time stays linear.
const LOOKAHEAD_BYTES: usize = 1024;
/// From this length, a word is a token whatever it consists of.
pub const TOKEN_BYTES: usize = 20;

/// `address` follows `SCHEME://`.
pub fn in_url<'t>(scheme: &str, address: &'t str) -> Option<&'t str> {
    let address = ahead(address).split(|next: char| next.is_whitespace() || next == '"').next()?;
    let address = address.split("://").next()?;
    let authority = address.split(['/', '?', '#']).next()?;
    // A password may hold a bare `/` or `@`: that is just when a program logs its URL.
    // Only these have a path with an `@` after a port. Elsewhere the digits start a password.
    let is_web = ["http", "https", "docker", "oci"].iter().any(|known| scheme.ends_with(known));
    let has_password = !authority.starts_with('[')
        && authority.split_once(':').is_some_and(|(_, rest)| !(is_web && is_port(rest)));
    let searched = if has_password { address } else { authority };
    let mut signs = searched.rmatch_indices('@').map(|(place, _)| place);
    let login = &searched[..signs.find(|&place| !starts_with_digest(&searched[place + 1..]))?];
    // A token may take the place of the user.
    match login.split_once(':') {
        Some((user, password)) if user.len() < TOKEN_BYTES && !password.is_empty() => {
            Some(password)
        }
        Some(_) => Some(login),
        None if scheme.ends_with("http") || scheme.ends_with("https") => Some(login),
        None => looks_random(login).then_some(login),
    }
}

pub fn is_port(text: &str) -> bool {
    text.parse::<u16>().is_ok()
}

pub fn starts_with_digest(text: &str) -> bool {
    ["sha256:", "sha384:", "sha512:"].iter().any(|algorithm| text.starts_with(algorithm))
}

/// What is between the quotes with which `text` starts. They may be escaped, as in JSON that
/// is itself quoted. A value that is not closed runs to the end of its line.
pub fn quoted_value(text: &str) -> Option<&str> {
    let unescaped = text.trim_start_matches('\\');
    let escapes = text.len() - unescaped.len();
    let quote = unescaped.chars().next().filter(|first| matches!(first, '"' | '\''))?;
    let content = &unescaped[1..];
    // In `Get "URL?token=": EOF`, the quote closes something else.
    if [" ", ": ", ",\"", ", "].iter().any(|follower| content.starts_with(follower)) {
        return Some(&content[..0]);
    }
    let mut backslashes = 0;
    for (place, character) in content.char_indices() {
        if character == quote && backslashes % (2 * escapes + 2) == escapes {
            return Some(&content[..place - escapes]);
        }
        if character == '\n' {
            return Some(&content[..place]);
        }
        backslashes = if character == '\\' { backslashes + 1 } else { 0 };
    }
    Some(content)
}

pub fn bare_value(text: &str) -> &str {
    value_until(text, ' ')
}

/// Without the punctuation of the sentence around it.
pub fn value_until(text: &str, separator: char) -> &str {
    let is_end = |&(place, next): &(usize, char)| match next {
        // Before a letter or a digit, it closes nothing.
        '"' => !text[place + 1..].starts_with(char::is_alphanumeric),
        _ => next.is_whitespace() || next == separator,
    };
    let value = text.char_indices().find(is_end).map_or(text, |(end, _)| &text[..end]);
    value.trim_end_matches([',', ';', ':', ')', ']', '}', '\'', '\\'])
}

/// Whether it is unlike a word, and unlike an HTTP status.
pub fn looks_random(value: &str) -> bool {
    value.len() >= TOKEN_BYTES || (value.len() >= 6 && has_digit(value))
}

pub fn has_digit(value: &str) -> bool {
    value.contains(|character: char| character.is_ascii_digit())
}

/// `NAMESPACE/NAME`.
pub fn is_object_name(value: &str) -> bool {
    let is_name = |name: &str| {
        name.starts_with(|first: char| first.is_ascii_lowercase())
            && name.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-' | b'.'))
    };
    value.split_once('/').is_some_and(|(namespace, name)| is_name(namespace) && is_name(name))
}

/// The first line of YAML's block scalar.
pub fn block_value(text: &str) -> Option<&str> {
    let lines = text.strip_prefix(['|', '>'])?.trim_start_matches(['-', '+', '\r']);
    Some(lines.strip_prefix('\n')?.lines().next()?.trim())
}

pub fn without_scheme(value: &str) -> &str {
    SCHEMES.iter().find_map(|scheme| without_prefix(value, scheme)).unwrap_or(value)
}

pub fn without_prefix<'t>(text: &'t str, prefix: &str) -> Option<&'t str> {
    let (start, rest) = text.split_at_checked(prefix.len())?;
    start.eq_ignore_ascii_case(prefix).then_some(rest)
}

pub fn without_suffix<'t>(text: &'t str, suffix: &str) -> Option<&'t str> {
    let (rest, end) = text.split_at_checked(text.len().checked_sub(suffix.len())?)?;
    end.eq_ignore_ascii_case(suffix).then_some(rest)
}

pub fn is_among(value: &str, words: &[&str]) -> bool {
    words.iter().any(|word| word.eq_ignore_ascii_case(value))
}

pub fn ahead(text: &str) -> &str {
    &text[..text.floor_char_boundary(LOOKAHEAD_BYTES)]
}
