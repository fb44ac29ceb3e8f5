//! Whom a kubeconfig's user acts as: `as`, `as-uid`, `as-groups` and `as-user-extra`.
//!
//! What cannot be sent is an error. To leave it out would act with the user's own, wider rights.

use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::Value as Json;

use super::Error;
use super::setting::{Section, as_text};
use crate::net::http::header::{HeaderMap, HeaderName, HeaderValue};

pub fn headers(user: &Section) -> Result<HeaderMap, Error> {
    let mut headers = HeaderMap::new();
    let mut add = |field: &str, name: &str, values: Option<Vec<String>>| {
        let unfit = |what| user.invalid(&format!("has an {field} that {what}"));
        for value in values.ok_or_else(|| unfit("is not a list of names"))? {
            let name = HeaderName::try_from(name).ok();
            let header = name.zip(HeaderValue::from_bytes(value.as_bytes()).ok());
            // The server takes a blank header for none.
            let header = header.filter(|_| !value.trim().is_empty());
            let (name, value) = header.ok_or_else(|| unfit("is blank or unfit for a header"))?;
            headers.try_append(name, value).map_err(|_| unfit("is too long a list"))?;
        }
        Ok::<_, Error>(())
    };
    add("as", "impersonate-user", Some(Vec::from_iter(user.text("as")?)))?;
    add("as-uid", "impersonate-uid", Some(Vec::from_iter(user.text("as-uid")?)))?;
    add("as-groups", "impersonate-group", texts(&user.fields["as-groups"]))?;
    match &user.fields["as-user-extra"] {
        Json::Null => {}
        Json::Object(extra) => {
            for (key, values) in extra {
                let key = utf8_percent_encode(key, NON_ALPHANUMERIC);
                add("as-user-extra", &format!("impersonate-extra-{key}"), texts(values))?;
            }
        }
        _ => return Err(user.invalid("has an as-user-extra that is not a map of lists")),
    }
    if !headers.is_empty() && !headers.contains_key("impersonate-user") {
        return Err(user.invalid("has as-uid, as-groups or as-user-extra, but no user in `as`"));
    }
    Ok(headers)
}

fn texts(list: &Json) -> Option<Vec<String>> {
    if list.is_null() { Some(Vec::new()) } else { list.as_array()?.iter().map(as_text).collect() }
}
