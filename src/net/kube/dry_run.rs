//! Requests that ask what a server has and would take, and change nothing.

use serde_json::Value as Json;

use super::client::{Body, JSON};
use super::read::encoded;
use super::{Client, Error, Retry};
use crate::net::http::Method;

/// In the path of every request here that is no GET.
const DRY_RUN: &str = "?dryRun=All";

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

pub enum DryRun {
    /// With these warnings.
    Accepted(Vec<String>),
    /// It is valid, and its name is taken.
    Exists,
    /// What it was to update has been changed or deleted since it was read.
    Outdated,
    /// By validation or admission, in these words.
    Refused(String),
}

impl Client {
    /// Without a vendor's suffix, which OLM cuts off too.
    pub fn version(&self, retry: &Retry) -> Result<semver::Version, Error> {
        let answer = self.document("/version", retry)?;
        let text = answer["gitVersion"].as_str().unwrap_or_default().trim_start_matches('v');
        let number = text.split(['-', '+']).next().unwrap_or_default().parse();
        number.map_err(|_| Error::Unexpected { server: self.server(), expected: "its version" })
    }

    /// Empty where `api_version` is not served.
    pub fn resources(&self, api_version: &str, retry: &Retry) -> Result<Vec<Resource>, Error> {
        let (group, version) = api_version.split_once('/').unwrap_or(("core", api_version));
        if !super::is_valid_name(group) || !super::is_valid_name(version) {
            return Ok(Vec::new());
        }
        let answer = match self.document(&prefix(api_version), retry) {
            Err(error) if error.status() == Some(404) => return Ok(Vec::new()),
            answer => answer?,
        };
        let unexpected = || Error::Unexpected { server: self.server(), expected: "its resources" };
        let resource = |listed: &Json| {
            Some(Resource {
                kind: listed["kind"].as_str()?.to_owned(),
                plural: listed["name"].as_str().filter(|name| !name.contains('/'))?.to_owned(),
                is_namespaced: listed["namespaced"] == true,
            })
        };
        Ok(answer["resources"]
            .as_array()
            .ok_or_else(unexpected)?
            .iter()
            .filter_map(resource)
            .collect())
    }

    /// `None` where there is no such object, or no such API.
    pub fn get_optional(
        &self,
        collection: &Collection,
        name: &str,
        retry: &Retry,
    ) -> Result<Option<Json>, Error> {
        match self.document(&format!("{}/{}", collection.path(), encoded(name)), retry) {
            Err(error) if error.status() == Some(404) => Ok(None),
            answer => answer.map(Some),
        }
    }

    pub fn dry_run_create(
        &self,
        collection: &Collection,
        object: &Json,
        retry: &Retry,
    ) -> Result<DryRun, Error> {
        self.dry_run(Method::POST, &collection.path(), object, retry)
    }

    pub fn dry_run_update(
        &self,
        collection: &Collection,
        name: &str,
        object: &Json,
        retry: &Retry,
    ) -> Result<DryRun, Error> {
        self.dry_run(
            Method::PUT,
            &format!("{}/{}", collection.path(), encoded(name)),
            object,
            retry,
        )
    }

    fn dry_run(
        &self,
        method: Method,
        path: &str,
        object: &Json,
        retry: &Retry,
    ) -> Result<DryRun, Error> {
        let body = Body { media_type: JSON, bytes: object.to_string().into_bytes() };
        let path = format!("{path}{DRY_RUN}");
        let is_the_object = |answer: &[u8]| {
            serde_json::from_slice::<Json>(answer).is_ok_and(|json| json["kind"] == object["kind"])
        };
        retry.run(|timeouts| {
            match self.answer(method.clone(), &path, JSON, Some(&body), timeouts) {
                Ok(answer) if is_the_object(&answer.body) => Ok(DryRun::Accepted(answer.warnings)),
                Ok(_) => Err(Error::Unexpected { server: self.server(), expected: "the object" }),
                Err(error) if method == Method::POST && error.status() == Some(409) => {
                    Ok(DryRun::Exists)
                }
                Err(error)
                    if method == Method::PUT && matches!(error.status(), Some(404 | 409)) =>
                {
                    Ok(DryRun::Outdated)
                }
                Err(Error::Refused { status, message, .. })
                    if is_about_object(status.as_u16(), &message) =>
                {
                    Ok(DryRun::Refused(message))
                }
                Err(error) => Err(error),
            }
        })
    }

    fn document(&self, path: &str, retry: &Retry) -> Result<Json, Error> {
        let answer =
            retry.run(|timeouts| self.exchange(Method::GET, path, JSON, None, timeouts))?;
        serde_json::from_slice(&answer)
            .map_err(|_| Error::Unexpected { server: self.server(), expected: "JSON" })
    }
}

/// Admission and authorization both answer 403, and only their words tell them apart.
fn is_about_object(status: u16, message: &str) -> bool {
    let is_about_user =
        || ["\" cannot ", "attempting to grant", "escalate"].iter().any(|it| message.contains(it));
    matches!(status, 400 | 413 | 422) || status == 403 && !is_about_user()
}

impl Collection<'_> {
    fn path(&self) -> String {
        let scope = self.namespace.map(|name| format!("/namespaces/{}", encoded(name)));
        format!(
            "{}{}/{}",
            prefix(self.api_version),
            scope.unwrap_or_default(),
            encoded(self.plural)
        )
    }
}

fn prefix(api_version: &str) -> String {
    match api_version.split_once('/') {
        Some((group, version)) => format!("/apis/{}/{}", encoded(group), encoded(version)),
        None => format!("/api/{}", encoded(api_version)),
    }
}
