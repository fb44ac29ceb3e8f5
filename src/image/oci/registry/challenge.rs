//! How a registry asks to be signed in to: its `WWW-Authenticate` header.

use crate::net::http::{Response, header};

#[derive(Debug, PartialEq, Eq)]
pub enum Challenge {
    Basic,
    /// Fetch a token from `realm`.
    Bearer {
        realm: String,
        service: Option<String>,
        /// What the token has to allow, separated by spaces.
        scope: Option<String>,
    },
}

impl Challenge {
    /// Prefers a token, which can be had without credentials.
    pub fn of(response: &Response) -> Option<Self> {
        let values = response.headers().get_all(header::WWW_AUTHENTICATE);
        let values: Vec<_> = values.iter().filter_map(|value| value.to_str().ok()).collect();
        Self::parse(&values.join(","))
    }

    fn parse(header: &str) -> Option<Self> {
        let (mut offers_basic, mut in_bearer) = (false, false);
        let (mut realm, mut service, mut scope) = (None, None, None);
        for item in items(header) {
            let (before, value) = item.split_once('=').unwrap_or((&item, ""));
            let before = before.to_ascii_lowercase();
            let mut words = before.split_whitespace().rev();
            let name = if item.contains('=') { words.next() } else { None };
            if let Some(scheme) = words.next() {
                offers_basic |= scheme == "basic";
                in_bearer = scheme == "bearer";
            }
            match name {
                Some("realm") if in_bearer => realm = Some(value.trim().to_owned()),
                Some("service") if in_bearer => service = Some(value.trim().to_owned()),
                Some("scope") if in_bearer => scope = Some(value.trim().to_owned()),
                _ => {}
            }
        }
        let scope = scope.filter(|scope| !scope.is_empty());
        let bearer = realm.map(|realm| Self::Bearer { realm, service, scope });
        bearer.or(offers_basic.then_some(Self::Basic))
    }
}

/// Splits at the commas outside quotes, and drops the quotes.
fn items(header: &str) -> Vec<String> {
    let (mut items, mut item) = (Vec::new(), String::new());
    let mut is_quoted = false;
    let mut characters = header.chars();
    while let Some(character) = characters.next() {
        match character {
            '"' => is_quoted = !is_quoted,
            '\\' if is_quoted => item.extend(characters.next()),
            ',' if !is_quoted => items.push(std::mem::take(&mut item)),
            _ => item.push(character),
        }
    }
    items.push(item);
    items
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn schemes_quotes_and_commas_are_told_apart() {
        let bearer = |realm: &str, service: Option<&str>, scope: Option<&str>| {
            let (service, scope) = (service.map(Into::into), scope.map(Into::into));
            Some(Challenge::Bearer { realm: realm.into(), service, scope })
        };
        for (header, expected) in [
            (r#"Basic realm="Bearer realm=x""#, Some(Challenge::Basic)),
            ("basic", Some(Challenge::Basic)),
            ("Negotiate", None),
            (
                r#"Bearer scope="a:pull,realm=no",realm="https://a/t?x=1", service="s \"1\"""#,
                bearer("https://a/t?x=1", Some(r#"s "1""#), Some("a:pull,realm=no")),
            ),
            (r#"BEARER Realm=https://a, Basic realm="b""#, bearer("https://a", None, None)),
        ] {
            assert_eq!(Challenge::parse(header), expected, "{header}");
        }
    }
}
