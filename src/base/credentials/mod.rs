//! Masks the credentials in other programs' output, such as logs and a server's messages.
//!
//! A credential is recognised by what precedes it, so mask a text before you shorten it.

#[cfg(test)]
mod tests;

use std::borrow::Cow;
use std::ops::Range;

const MASK: &str = "***";

/// How the name of a credential ends, in lower case and without `_` and `-`.
const CREDENTIALS: [&str; 16] = [
    "password",
    "passwd",
    "passphrase",
    "token",
    "apikey",
    "accesskey",
    "accountkey",
    "secretkey",
    "privatekey",
    "encryptionkey",
    "signingkey",
    "secretkeybase",
    "tokenvalue",
    "keydata",
    "clientsecret",
    "authorization",
];
/// These are a credential's name as a last word, but also end a clause: "no such secret: NAME".
const AMBIGUOUS: [&str; 9] =
    ["secret", "credential", "credentials", "signature", "cookie", "auth", "pass", "pwd", "sig"];
const PLAIN_VALUES: [&str; 10] =
    ["true", "false", "null", "nil", "<nil>", "none", "required", "missing", "invalid", "expired"];
/// What follows a backslash in JSON, and is no part of the name after it.
const ESCAPES: [&str; 4] = ["n", "r", "t", "u0026"];
/// What Go, Rust and Python print before a quoted value.
const WRAPPERS: [&str; 3] = ["[]string{", "[", "Some("];
/// What follows a flag in a sentence about it.
const PROSE: [&str; 12] =
    ["and", "cannot", "flag", "if", "is", "must", "not", "option", "or", "string", "to", "was"];
/// What precedes the credential in an `Authorization` header.
const SCHEMES: [&str; 4] = ["bearer ", "basic ", "token ", "negotiate "];
/// No search for a credential that may not be there goes further, so that time stays linear.
const LOOKAHEAD_BYTES: usize = 1024;
/// From this length, a word is a token whatever it consists of.
const TOKEN_BYTES: usize = 20;

/// The text with `***` in the place of each credential. Masking it again changes nothing.
pub fn masked(text: &str) -> Cow<'_, str> {
    // A logger may colour a name, its `=` and its value, each on its own.
    if let Some(plain) = without_colours(text)
        && let Cow::Owned(result) = masked_plain(&plain)
    {
        return result.into();
    }
    masked_plain(text)
}

/// `None` for a text that has none. In JSON, their first character is escaped.
fn without_colours(text: &str) -> Option<String> {
    let start = ["\x1b[", r"\u001b["].into_iter().find(|start| text.contains(start))?;
    let mut pieces = text.split(start);
    let mut plain = pieces.next()?.to_owned();
    for piece in pieces {
        let end = piece.trim_start_matches(|next: char| next.is_ascii_digit() || next == ';');
        plain.push_str(end.strip_prefix('m').unwrap_or(piece));
    }
    Some(plain)
}

fn masked_plain(text: &str) -> Cow<'_, str> {
    let mut result = String::new();
    let (mut copied, mut place) = (0, 0);
    while let Some(gap) = text[place..].find(is_in_name) {
        let (before, rest) = text.split_at(place + gap);
        let escape =
            ESCAPES.iter().find(|escape| before.ends_with('\\') && rest.starts_with(*escape));
        let (before, rest) = text.split_at(before.len() + escape.map_or(0, |escape| escape.len()));
        let (name, after) =
            rest.split_at(rest.find(|next| !is_in_name(next)).unwrap_or(rest.len()));
        place = text.len() - after.len();
        if let Some(credential) = (Word { before, name, after }).credential() {
            let Range { start, end } = range_in(text, credential);
            result.push_str(&text[copied..start]);
            result.push_str(MASK);
            (copied, place) = (end, end);
        }
    }
    if copied == 0 { Cow::Borrowed(text) } else { Cow::Owned(result + &text[copied..]) }
}

fn is_in_name(character: char) -> bool {
    character.is_ascii_alphanumeric() || matches!(character, '_' | '-' | '.')
}

/// Where a slice of `text` lies in it.
fn range_in(text: &str, slice: &str) -> Range<usize> {
    let start = slice.as_ptr().addr() - text.as_ptr().addr();
    start..start + slice.len()
}

/// A word, and all the text around it.
struct Word<'t> {
    before: &'t str,
    name: &'t str,
    after: &'t str,
}

#[derive(PartialEq)]
enum Meaning {
    Credential,
    Ambiguous,
}

impl<'t> Word<'t> {
    /// The credential that this word is, or introduces.
    fn credential(&self) -> Option<&'t str> {
        if self.name.starts_with("eyJ") && self.name.matches('.').count() >= 2 {
            // A JSON Web Token, such as a service account's.
            return Some(self.name.trim_end_matches('.'));
        }
        // Most fields of an object are one word.
        if self.after.is_empty() {
            return None;
        }
        let found = match ["://", r":\/\/"].iter().find_map(|mark| self.after.strip_prefix(mark)) {
            Some(address) => in_url(self.name, address),
            None => self
                .in_private_key()
                .or_else(|| self.in_bare_address())
                .or_else(|| self.after_bearer())
                .or_else(|| self.in_xml())
                .or_else(|| self.value()),
        };
        found.filter(|value| !self.is_harmless(value))
    }

    /// Operators name the Secret that they miss as `secret="NAMESPACE/NAME"`.
    fn is_harmless(&self, value: &str) -> bool {
        let names_object = without_suffix(self.name, "secret").is_some() && is_object_name(value);
        value.is_empty() || names_object || is_among(value, &PLAIN_VALUES)
    }

    fn in_xml(&self) -> Option<&'t str> {
        if !self.before.ends_with('<') {
            return None;
        }
        let (value, _) = ahead(self.after.strip_prefix('>')?).split_once("</")?;
        (self.meaning()? == Meaning::Credential).then_some(value)
    }

    fn in_private_key(&self) -> Option<&'t str> {
        if !self.name.ends_with("-----BEGIN") {
            return None;
        }
        let (label, _) = ahead(self.after).split_once("-----")?;
        let body = self.after[label.len()..].trim_start_matches('-');
        if label.contains("PRIVATE KEY") { body.split("-----END").next() } else { None }
    }

    /// `USER:PASSWORD@HOST:PORT` with no scheme, and MySQL's `USER:PASSWORD@tcp(HOST)`.
    fn in_bare_address(&self) -> Option<&'t str> {
        let rest = bare_value(ahead(self.after.strip_prefix(':')?));
        let (password, host) = rest.rsplit_once('@')?;
        let has_port = host.split('/').next()?.split_once(':').is_some_and(|(_, end)| is_port(end));
        let is_address = has_port || host.starts_with("tcp(") || host.starts_with("unix(");
        // In `LABEL:URL`, the scheme introduces the password.
        (is_address && !starts_with_digest(host) && !password.contains("://")).then_some(password)
    }

    /// Not in "invalid bearer token", nor in the challenge `Bearer realm="URL"`.
    fn after_bearer(&self) -> Option<&'t str> {
        if !self.name.eq_ignore_ascii_case("bearer") {
            return None;
        }
        let rest = self.after.strip_prefix(' ')?;
        let token = bare_value(ahead(rest));
        let nouns = ["token", "auth", "scheme", "header"];
        let is_prose = nouns.iter().any(|noun| without_prefix(token, noun).is_some());
        let is_header = self.name == "Bearer" && !is_prose && !is_among(token, &PROSE);
        let is_token = (is_header || looks_random(token)) && !token.contains("=\"");
        is_token.then(|| bare_value(rest))
    }

    fn meaning(&self) -> Option<Meaning> {
        let name = self.name.trim_end_matches(|last: char| last.is_ascii_digit());
        let letters = name.bytes().rev().filter(|byte| !matches!(byte, b'_' | b'-'));
        let ends_in = |ending: &str| {
            let last = letters.clone().take(ending.len()).map(|byte| byte.to_ascii_lowercase());
            last.eq(ending.bytes().rev())
        };
        if CREDENTIALS.into_iter().any(ends_in) {
            return Some(Meaning::Credential);
        }
        // "bypass" does not end in the word "pass", as `DB_PASS` and `dbPass` do.
        let ending = AMBIGUOUS.into_iter().find(|ending| ends_in(ending))?;
        let (start, last_word) = name.split_at(name.len() - ending.len());
        let is_joined = start.ends_with(|last: char| last.is_ascii_alphabetic())
            && !(start.ends_with(char::is_lowercase) && last_word.starts_with(char::is_uppercase));
        (!is_joined || ending == "secret").then_some(Meaning::Ambiguous)
    }

    /// The value, if this word names a credential.
    fn value(&self) -> Option<&'t str> {
        // Most words are followed by no value, and that is quicker to see than what they mean.
        let next = self.after.trim_start_matches([' ', '\t']);
        if !self.name.starts_with('-') && !next.starts_with(['=', ':', ',', ']', '\\', '"', '\'']) {
            return None;
        }
        let meaning = self.meaning()?;
        let rest = self.after.trim_start_matches(['\\', '"', '\'']);
        let is_quoted = rest.len() < self.after.len();
        if let Some(value) = rest.strip_prefix("]=") {
            return self.assigned(value);
        }
        if let Some(next) = rest.strip_prefix(',') {
            return self.next_in_list(next.trim_start_matches(' '), is_quoted);
        }
        let spaced = rest.trim_start_matches([' ', '\t']);
        if let Some(value) = spaced.strip_prefix("=>").or_else(|| spaced.strip_prefix('=')) {
            // In logfmt, `token= user=me` has an empty token.
            let is_spaced = spaced.len() < rest.len();
            return self.assigned(if is_spaced { value.trim_start_matches(' ') } else { value });
        }
        if let Some(value) = spaced.strip_prefix(':') {
            let unpadded = value.trim_start_matches([' ', '\t']);
            let unwrapped = WRAPPERS.iter().find_map(|wrapper| unpadded.strip_prefix(wrapper));
            let content = unwrapped.unwrap_or(unpadded);
            return match quoted_value(content) {
                Some(value) if is_quoted => Some(value),
                _ if meaning == Meaning::Ambiguous && !self.is_identifier() => None,
                // "failed to get token: " may be followed by a quoted error.
                Some(value) => (self.is_field() || !value.contains(' ')).then_some(value),
                None => self.after_colon(content, unpadded.len() < value.len()),
            };
        }
        if !self.name.starts_with('-') || is_quoted || spaced.len() == rest.len() {
            return None;
        }
        let value = quoted_value(spaced).unwrap_or_else(|| bare_value(spaced));
        (!spaced.starts_with('-') && !is_among(value, &PROSE)).then_some(value)
    }

    /// `"--password", "VALUE"`, and a container's `{Name: "PASSWORD", Value: "VALUE"}`.
    fn next_in_list(&self, next: &'t str, is_quoted: bool) -> Option<&'t str> {
        if self.name.starts_with('-') {
            return quoted_value(next).filter(|value| is_quoted && !value.starts_with('-'));
        }
        let field = without_prefix(next.trim_start_matches(['\\', '"']), "value")?;
        let value =
            field.trim_start_matches(['\\', '"']).strip_prefix(':')?.trim_start_matches(' ');
        quoted_value(value).or_else(|| Some(value_until(value, ',')))
    }

    fn assigned(&self, value: &'t str) -> Option<&'t str> {
        // Elsewhere, a password may hold these.
        let separator = match self.before.chars().next_back() {
            Some('?' | '&') => '&',
            Some(';') => ';',
            _ => ' ',
        };
        quoted_value(value).or_else(|| Some(value_until(without_scheme(value), separator)))
    }

    /// A colon also joins the clauses of an error, an image and its tag, and a host and its port.
    fn after_colon(&self, rest: &'t str, is_padded: bool) -> Option<&'t str> {
        if let Some(line) = block_value(rest) {
            return self.is_field().then_some(line);
        }
        // In JSON, a line may end in an escape.
        let rest = ahead(rest).find(r"\n").map_or(rest, |end| &rest[..end]);
        let credential = without_scheme(rest);
        if credential.len() < rest.len() && without_suffix(self.name, "authorization").is_some() {
            return Some(bare_value(credential));
        }
        let value = bare_value(ahead(rest));
        let following = &rest[value.len()..];
        let is_part_of_name = self.before.ends_with('/') || self.before.ends_with(':');
        let is_clause = following.starts_with(':') || value.starts_with(['/', '{']);
        if is_part_of_name || is_clause || value.contains("://") || value.contains("@sha") {
            return None;
        }
        let is_credential = if is_padded {
            let is_last = following.is_empty() || following.starts_with(['\r', '\n', ',', '}']);
            (is_last && self.is_field()) || (looks_random(value) && !self.precedes_error(value))
        } else {
            // Not the tag in `vault-token:v1`.
            self.name.contains(char::is_uppercase)
                || !self.name.contains(['-', '.'])
                || self.name.ends_with("password")
                || self.before.ends_with("map[")
        };
        is_credential.then(|| bare_value(rest))
    }

    /// As in "failed to get token: InvalidIdentityToken", or with a code such as `AADSTS700016`.
    fn precedes_error(&self, value: &str) -> bool {
        let is_object_of_verb = self.before.rsplit(' ').nth(2) == Some("to");
        is_object_of_verb && !(value.len() >= TOKEN_BYTES && has_digit(value))
    }

    /// Whether it is spelled as no word of a sentence is: `DB_PASS`, `apiKey`.
    fn is_identifier(&self) -> bool {
        self.name.contains('_') || self.name.chars().skip(1).any(char::is_uppercase)
    }

    /// Whether it more likely names a setting than ends a clause.
    fn is_field(&self) -> bool {
        let before = self.before.trim_end_matches([' ', '\t', '-']);
        let starts_line = before.is_empty() || before.ends_with('\n') || before.ends_with(r"\n");
        starts_line || self.is_identifier() || without_suffix(self.name, "password").is_some()
    }
}

/// `address` follows `SCHEME://`.
fn in_url<'t>(scheme: &str, address: &'t str) -> Option<&'t str> {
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

fn is_port(text: &str) -> bool {
    text.parse::<u16>().is_ok()
}

fn starts_with_digest(text: &str) -> bool {
    ["sha256:", "sha384:", "sha512:"].iter().any(|algorithm| text.starts_with(algorithm))
}

/// What is between the quotes with which `text` starts. They may be escaped, as in JSON that
/// is itself quoted. A value that is not closed runs to the end of its line.
fn quoted_value(text: &str) -> Option<&str> {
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

fn bare_value(text: &str) -> &str {
    value_until(text, ' ')
}

/// Without the punctuation of the sentence around it.
fn value_until(text: &str, separator: char) -> &str {
    let is_end = |&(place, next): &(usize, char)| match next {
        // Before a letter or a digit, it closes nothing.
        '"' => !text[place + 1..].starts_with(char::is_alphanumeric),
        _ => next.is_whitespace() || next == separator,
    };
    let value = text.char_indices().find(is_end).map_or(text, |(end, _)| &text[..end]);
    value.trim_end_matches([',', ';', ':', ')', ']', '}', '\'', '\\'])
}

/// Whether it is unlike a word, and unlike an HTTP status.
fn looks_random(value: &str) -> bool {
    value.len() >= TOKEN_BYTES || (value.len() >= 6 && has_digit(value))
}

fn has_digit(value: &str) -> bool {
    value.contains(|character: char| character.is_ascii_digit())
}

/// `NAMESPACE/NAME`.
fn is_object_name(value: &str) -> bool {
    let is_name = |name: &str| {
        name.starts_with(|first: char| first.is_ascii_lowercase())
            && name.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-' | b'.'))
    };
    value.split_once('/').is_some_and(|(namespace, name)| is_name(namespace) && is_name(name))
}

/// The first line of YAML's block scalar.
fn block_value(text: &str) -> Option<&str> {
    let lines = text.strip_prefix(['|', '>'])?.trim_start_matches(['-', '+', '\r']);
    Some(lines.strip_prefix('\n')?.lines().next()?.trim())
}

fn without_scheme(value: &str) -> &str {
    SCHEMES.iter().find_map(|scheme| without_prefix(value, scheme)).unwrap_or(value)
}

fn without_prefix<'t>(text: &'t str, prefix: &str) -> Option<&'t str> {
    let (start, rest) = text.split_at_checked(prefix.len())?;
    start.eq_ignore_ascii_case(prefix).then_some(rest)
}

fn without_suffix<'t>(text: &'t str, suffix: &str) -> Option<&'t str> {
    let (rest, end) = text.split_at_checked(text.len().checked_sub(suffix.len())?)?;
    end.eq_ignore_ascii_case(suffix).then_some(rest)
}

fn is_among(value: &str, words: &[&str]) -> bool {
    words.iter().any(|word| word.eq_ignore_ascii_case(value))
}

fn ahead(text: &str) -> &str {
    &text[..text.floor_char_boundary(LOOKAHEAD_BYTES)]
}
