//! Requests that only read: discovery, lists, single objects and logs.

use std::collections::BTreeSet;
use std::time::Instant;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, PercentEncode, utf8_percent_encode};
use serde::de::IgnoredAny;
use serde_json::Value as Json;

use super::client::JSON;
use super::{Client, Error, Retry};
use crate::base::limits::MAX_LIST_PAGES;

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
    pub with_managed_fields: bool,
    /// Lets the server answer from its cache, many times faster but perhaps in one page.
    pub matches_few: bool,
    pub page_size: usize,
}

/// A kind that the server serves.
#[derive(Clone)]
pub struct Resource {
    pub kind: String,
    pub plural: String,
    pub is_namespaced: bool,
}

/// Where objects of one kind are.
pub struct Collection<'c> {
    pub api_version: &'c str,
    pub plural: &'c str,
    pub namespace: Option<&'c str>,
}

impl List<'_> {
    fn path(&self, namespace: Option<&str>) -> String {
        format!("/{}{}/{}", self.api, scope(namespace), self.resource)
    }
}

impl Collection<'_> {
    pub(super) fn path(&self) -> String {
        format!("{}{}/{}", api_path(self.api_version), scope(self.namespace), encoded(self.plural))
    }

    pub(super) fn path_to(&self, name: &str) -> String {
        format!("{}/{}", self.path(), encoded(name))
    }
}

impl Client {
    /// Without a vendor's suffix, which OLM cuts off too.
    pub fn version(&self, retry: &Retry) -> Result<semver::Version, Error> {
        let info = self.get_json("/version", "JSON", retry)?;
        let text = info["gitVersion"].as_str().unwrap_or_default().trim_start_matches('v');
        let number = text.split(['-', '+']).next().unwrap_or_default();
        number.parse().map_err(|_| self.unexpected("its version"))
    }

    /// Empty where `api_version` is not served.
    pub fn resources(&self, api_version: &str, retry: &Retry) -> Result<Vec<Resource>, Error> {
        let (group, version) = api_version.split_once('/').unwrap_or(("core", api_version));
        if !super::is_valid_name(group) || !super::is_valid_name(version) {
            return Ok(Vec::new());
        }
        let Some(list) = self.find(&api_path(api_version), retry)? else { return Ok(Vec::new()) };
        let listed =
            list["resources"].as_array().ok_or_else(|| self.unexpected("its resources"))?;
        let resource = |listed: &Json| {
            Some(Resource {
                kind: listed["kind"].as_str()?.to_owned(),
                plural: listed["name"].as_str().filter(|name| !name.contains('/'))?.to_owned(),
                is_namespaced: listed["namespaced"] == true,
            })
        };
        Ok(listed.iter().filter_map(resource).collect())
    }

    /// `None` where there is no such object, or no such API.
    pub fn get_optional(
        &self,
        collection: &Collection,
        name: &str,
        retry: &Retry,
    ) -> Result<Option<Json>, Error> {
        self.find(&collection.path_to(name), retry)
    }

    /// Visits each object, with one page in memory at a time. All pages share one timeout.
    pub fn list(
        &self,
        list: &List,
        namespace: Option<&str>,
        retry: &Retry,
        visit: &mut dyn FnMut(&Json),
    ) -> Result<(), Error> {
        let (labels, fields) = (encoded(list.labels), encoded(list.fields));
        let (path, limit) = (list.path(namespace), list.page_size);
        let query = format!("{path}?limit={limit}&labelSelector={labels}&fieldSelector={fields}");
        let accept = if list.metadata_only { METADATA_LIST } else { JSON };
        let from_cache = if list.matches_few { "&resourceVersion=0" } else { "" };
        let mut path = format!("{query}{from_cache}");
        let mut tokens = BTreeSet::new();
        let deadline = Instant::now() + retry.timeout;
        for _ in 0..MAX_LIST_PAGES {
            let get = |timeouts| self.get(&path, accept, timeouts);
            let text = {
                let body = retry.run_until(deadline, get)?;
                let text = String::from_utf8_lossy(&body);
                if list.with_managed_fields { text.into() } else { without_managed_fields(&text) }
            };
            let page: Json = serde_json::from_str(&text).unwrap_or_default();
            let items = page.get("items").ok_or_else(|| self.unexpected("a list"))?;
            for item in items.as_array().into_iter().flatten() {
                visit(item);
            }
            match page["metadata"]["continue"].as_str() {
                None | Some("") => return Ok(()),
                Some(token) if tokens.insert(token.to_owned()) => {
                    path = format!("{query}&continue={}", encoded(token));
                }
                Some(_) => return Err(self.unexpected("the next page of a list")),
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
        self.get_json(&format!("{}/{}", list.path(namespace), encoded(name)), "an object", retry)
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
        let query = format!("container={container}&previous={previous}&tailLines={LOG_LINES}");
        let path = format!("/api/v1/namespaces/{namespace}/pods/{pod}/log?{query}");
        retry.run(|timeouts| self.get(&path, "*/*", timeouts))
    }

    pub(super) fn get_json(
        &self,
        path: &str,
        expected: &'static str,
        retry: &Retry,
    ) -> Result<Json, Error> {
        let body = retry.run(|timeouts| self.get(path, JSON, timeouts))?;
        serde_json::from_slice(&body).map_err(|_| self.unexpected(expected))
    }

    fn find(&self, path: &str, retry: &Retry) -> Result<Option<Json>, Error> {
        match self.get_json(path, "JSON", retry) {
            Err(error) if error.status() == Some(404) => Ok(None),
            result => result.map(Some),
        }
    }
}

fn api_path(api_version: &str) -> String {
    match api_version.split_once('/') {
        Some((group, version)) => format!("/apis/{}/{}", encoded(group), encoded(version)),
        None => format!("/api/{}", encoded(api_version)),
    }
}

fn scope(namespace: Option<&str>) -> String {
    namespace.map(|name| format!("/namespaces/{}", encoded(name))).unwrap_or_default()
}

/// Dots too, so that no name can be `..`.
fn encoded(text: &str) -> PercentEncode<'_> {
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
