//! Server-side dry runs, which show what the server would accept and change nothing.

use serde_json::Value as Json;

use super::client::{ApiRequest, Body, JSON};
use super::{Client, Collection, Error, Retry};
use crate::net::http::Method;

pub enum DryRun {
    /// With these warnings.
    Accepted(Vec<String>),
    /// It is valid, and its name is taken.
    Exists,
    /// What it was to update has been changed or deleted since it was read.
    Outdated,
    /// By validation or admission, with this message.
    Refused(String),
}

impl Client {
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
        self.dry_run(Method::PUT, &collection.path_to(name), object, retry)
    }

    fn dry_run(
        &self,
        method: Method,
        path: &str,
        object: &Json,
        retry: &Retry,
    ) -> Result<DryRun, Error> {
        let is_create = method == Method::POST;
        let body = Some(Body { media_type: JSON, bytes: object.to_string().into_bytes() });
        let request =
            ApiRequest { method, path: &format!("{path}?dryRun=All"), accept: JSON, body };
        let is_the_object = |body: &[u8]| {
            serde_json::from_slice::<Json>(body).is_ok_and(|json| json["kind"] == object["kind"])
        };
        retry.run(|timeouts| match self.send(&request, timeouts) {
            Ok(reply) if is_the_object(&reply.body) => Ok(DryRun::Accepted(reply.warnings)),
            Ok(_) => Err(self.unexpected("the object")),
            Err(Error::Refused { status, message, server, retry_in }) => match status.as_u16() {
                409 if is_create => Ok(DryRun::Exists),
                404 | 409 if !is_create => Ok(DryRun::Outdated),
                400 | 413 | 422 => Ok(DryRun::Refused(message)),
                403 if !is_rbac_denial(&message) => Ok(DryRun::Refused(message)),
                _ => Err(Error::Refused { status, message, server, retry_in }),
            },
            Err(error) => Err(error),
        })
    }
}

/// Admission and authorization both answer 403, and only the message tells them apart.
fn is_rbac_denial(message: &str) -> bool {
    ["\" cannot ", "attempting to grant", "escalate"].iter().any(|phrase| message.contains(phrase))
}
