//! Requests that only read: lists, page by page, single objects and logs.

use std::collections::BTreeSet;
use std::time::Instant;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, PercentEncode, utf8_percent_encode};
use serde::de::IgnoredAny;
use serde_json::Value as Json;

use super::client::JSON;
use super::{Client, Error, Retry};
use crate::base::limits::LIST_PAGES;
use crate::net::http::Method;

/// With no fallback, so that a server that does not know it sends nothing rather than the data.
const METADATA_LIST: &str = "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1";
const LOG_LINES: usize = 400;

/// Which objects to list.
#[derive(Clone, Copy, Default)]
pub struct List<'a> {
    /// Such as `api/v1` or `apis/batch/v1`.
    pub api: &'a str,
    pub resource: &'a str,
    pub labels: &'a str,
    pub fields: &'a str,
    pub metadata_only: bool,
    /// Lets the server answer from its cache, many times faster but perhaps in one page.
    pub matches_few: bool,
    pub page_size: usize,
}

impl List<'_> {
    fn path(&self, namespace: Option<&str>) -> String {
        let scope = namespace.map(|name| format!("/namespaces/{}", encoded(name)));
        format!("/{}{}/{}", self.api, scope.unwrap_or_default(), self.resource)
    }
}

impl Client {
    /// Visits each object, with one page in memory at a time. All pages share one timeout.
    pub fn list(
        &self,
        list: &List,
        namespace: Option<&str>,
        retry: &Retry,
        visit: &mut dyn FnMut(&Json),
    ) -> Result<(), Error> {
        let query = format!(
            "{}?limit={}&labelSelector={}&fieldSelector={}",
            list.path(namespace),
            list.page_size,
            encoded(list.labels),
            encoded(list.fields)
        );
        let accept = if list.metadata_only { METADATA_LIST } else { JSON };
        let unexpected = |expected| Error::Unexpected { server: self.server(), expected };
        let mut path =
            format!("{query}{}", if list.matches_few { "&resourceVersion=0" } else { "" });
        let mut tokens = BTreeSet::new();
        let deadline = Instant::now() + retry.timeout;
        for _ in 0..LIST_PAGES {
            let get = |timeouts| self.exchange(Method::GET, &path, accept, None, timeouts);
            let text =
                without_managed_fields(&String::from_utf8_lossy(&retry.run_until(deadline, get)?));
            let page: Json = serde_json::from_str(&text).unwrap_or_default();
            let items = page.get("items").ok_or_else(|| unexpected("a list"))?;
            items.as_array().into_iter().flatten().for_each(&mut *visit);
            match page["metadata"]["continue"].as_str() {
                None | Some("") => return Ok(()),
                Some(token) if tokens.insert(token.to_owned()) => {
                    path = format!("{query}&continue={}", encoded(token));
                }
                Some(_) => return Err(unexpected("the next page of a list")),
            }
        }
        Err(Error::TooManyPages { server: self.server(), resource: list.resource.to_owned() })
    }

    /// One of the objects that `list` would give, whole.
    pub fn object(
        &self,
        list: &List,
        namespace: Option<&str>,
        name: &str,
        retry: &Retry,
    ) -> Result<Json, Error> {
        let answer =
            self.get(&format!("{}/{}", list.path(namespace), encoded(name)), JSON, retry)?;
        let unexpected = |_| Error::Unexpected { server: self.server(), expected: "an object" };
        serde_json::from_slice(&answer).map_err(unexpected)
    }

    /// The last lines of a container's log, or of that of its `previous` run.
    pub fn log(
        &self,
        namespace: &str,
        pod: &str,
        container: &str,
        previous: bool,
        retry: &Retry,
    ) -> Result<Vec<u8>, Error> {
        let [namespace, pod, container] = [namespace, pod, container].map(encoded);
        let path = format!(
            "/api/v1/namespaces/{namespace}/pods/{pod}/log?container={container}&previous={previous}&tailLines={LOG_LINES}"
        );
        self.get(&path, "*/*", retry)
    }

    fn get(&self, path: &str, accept: &str, retry: &Retry) -> Result<Vec<u8>, Error> {
        retry.run(|timeouts| self.exchange(Method::GET, path, accept, None, timeouts))
    }
}

/// Dots too, so that no name can be `..`.
pub(super) fn encoded(text: &str) -> PercentEncode<'_> {
    const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-');
    utf8_percent_encode(text, RESERVED)
}

/// They are half of a page, take most of the time to parse it, and cannot be declined.
fn without_managed_fields(mut json: &str) -> String {
    // No string can hold this, since its quotes would be escaped.
    const KEY: &str = r#","managedFields":"#;
    let mut lean = String::with_capacity(json.len());
    while let Some((before, after)) = json.split_once(KEY) {
        let mut values = serde_json::Deserializer::from_str(after).into_iter::<IgnoredAny>();
        let Some(Ok(_)) = values.next() else { break };
        lean.push_str(before);
        json = &after[values.byte_offset()..];
    }
    lean + json
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn managed_fields_go_and_text_about_them_stays() {
        let text = r#"{"a":"x,\"managedFields\":[]""#;
        let page = format!(r#"{text},"managedFields":[{{"f:]":{{}}}}],"b":1}}"#);
        assert_eq!(without_managed_fields(&page), format!(r#"{text},"b":1}}"#));
    }
}
