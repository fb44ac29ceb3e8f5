//! Requests that only read: lists, page by page, and logs.

use std::collections::BTreeSet;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, PercentEncode, utf8_percent_encode};
use serde_json::Value as Json;

use super::client::JSON;
use super::{Client, Error, Retry};
use crate::http::Method;

/// With no fallback, so that a server that does not know it sends nothing rather than the data.
const METADATA_LIST: &str = "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1";
const LOG_LINES: usize = 400;

/// Which objects to list.
#[derive(Clone, Copy)]
pub struct List {
    /// Such as `api/v1` or `apis/batch/v1`.
    pub api: &'static str,
    pub resource: &'static str,
    pub labels: &'static str,
    pub fields: &'static str,
    pub metadata_only: bool,
    pub page_size: usize,
}

impl Client {
    /// Visits each object, with one page in memory at a time.
    pub fn list(
        &self,
        list: &List,
        namespace: Option<&str>,
        retry: &Retry,
        visit: &mut dyn FnMut(&Json),
    ) -> Result<(), Error> {
        let List { api, resource, page_size, .. } = list;
        let scope = namespace.map(|name| format!("/namespaces/{}", encoded(name)));
        let query = format!(
            "/{api}{}/{resource}?limit={page_size}&labelSelector={}&fieldSelector={}",
            scope.unwrap_or_default(),
            encoded(list.labels),
            encoded(list.fields)
        );
        let accept = if list.metadata_only { METADATA_LIST } else { JSON };
        let unexpected = |expected| Error::Unexpected { server: self.server(), expected };
        let mut path = query.clone();
        let mut tokens = BTreeSet::new();
        loop {
            let page: Json =
                serde_json::from_slice(&self.get(&path, accept, retry)?).unwrap_or_default();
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
    }

    /// The last lines of a container's log.
    pub fn log(
        &self,
        namespace: &str,
        pod: &str,
        container: &str,
        retry: &Retry,
    ) -> Result<Vec<u8>, Error> {
        let [namespace, pod, container] = [namespace, pod, container].map(encoded);
        let path = format!(
            "/api/v1/namespaces/{namespace}/pods/{pod}/log?container={container}&tailLines={LOG_LINES}"
        );
        self.get(&path, "*/*", retry)
    }

    fn get(&self, path: &str, accept: &str, retry: &Retry) -> Result<Vec<u8>, Error> {
        retry.run(|patience| self.exchange(Method::GET, path, accept, &[], patience))
    }
}

/// Dots too, so that no name can be `..`.
fn encoded(text: &str) -> PercentEncode<'_> {
    const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-');
    utf8_percent_encode(text, RESERVED)
}
