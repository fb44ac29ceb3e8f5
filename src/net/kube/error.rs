//! Every way in which using the API can fail, with its wording.

use std::io::ErrorKind;
use std::path::PathBuf;
use std::time::Duration;

use crate::base::failure::{Exit, Failure};
use crate::base::file_error::FileError;
use crate::base::limits::MAX_LIST_PAGES;
use crate::net::http::{self, Endpoint, StatusCode};
use crate::net::retry::{Attempts, Retryable};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(
        "no cluster to talk to: no kubeconfig is named, and KUBERNETES_SERVICE_HOST and \
         KUBERNETES_SERVICE_PORT are not both set"
    )]
    NotInCluster,
    #[error("KUBERNETES_SERVICE_HOST and KUBERNETES_SERVICE_PORT give the invalid address {0:?}")]
    BadService(String),
    #[error("no service account credentials: {0}")]
    ServiceAccount(FileError),
    #[error(transparent)]
    File(#[from] FileError),
    #[error("the token is empty, or holds characters that no token has")]
    BadToken,
    #[error("kubeconfig {}: {problem}", file.display())]
    Kubeconfig { file: PathBuf, problem: String },
    #[error(
        "kubeconfig {}: {user} authenticates with an exec plugin, which this command does not \
         support",
        file.display()
    )]
    ExecUnsupported { file: PathBuf, user: String },
    #[error("kubeconfig {}: the OIDC token of {user} {problem}", file.display())]
    Oidc { file: PathBuf, user: String, problem: String, is_renewable: bool },
    #[error("kuberc {}: {problem}", file.display())]
    Kuberc { file: PathBuf, problem: String },
    #[error("kubeconfig {}: the exec plugin {command:?} {problem}", file.display())]
    Plugin { file: PathBuf, command: String, problem: String },
    #[error("cannot talk to the API server at {server}: {error}")]
    Transport { server: Endpoint, error: http::Error },
    #[error("the API server at {server} answered {status}: {message}")]
    Refused { server: Endpoint, status: StatusCode, message: String, retry_in: Option<Duration> },
    #[error("the proxy {proxy} answered {status} in place of the API server at {server}")]
    ProxyAnswered { server: Endpoint, proxy: Endpoint, status: StatusCode },
    #[error("the server at {server} answered with something other than {expected}")]
    Unexpected { server: Endpoint, expected: &'static str },
    #[error("the API server at {server} answered {status}, but with a failure: {message}")]
    FailureInBody { server: Endpoint, status: StatusCode, message: String },
    #[error(
        "the API server at {server} has more than the limit of {MAX_LIST_PAGES} pages of {resource}"
    )]
    TooManyPages { server: Endpoint, resource: String },
    #[error("{last} ({attempts})")]
    GaveUp { last: Box<Error>, attempts: Attempts },
}

const PROXY_FIX: &str = "check the proxy in the kubeconfig's proxy-url or in HTTPS_PROXY, and that \
                         it allows the API server; to bypass the latter, add the server's \
                         address or the service CIDR to NO_PROXY";

impl Error {
    /// The HTTP status with which the API server refused.
    pub fn status(&self) -> Option<u16> {
        if let Self::Refused { status, .. } = self { Some(status.as_u16()) } else { None }
    }

    /// The error of the last attempt.
    pub fn last(&self) -> &Self {
        if let Self::GaveUp { last, .. } = self { last } else { self }
    }

    /// For a list of what could not be read.
    pub fn short_message(&self) -> String {
        match self.last() {
            last if last.status() == Some(403) => "forbidden".to_owned(),
            Self::Refused { message, .. } => message.clone(),
            last => last.to_string(),
        }
    }

    /// Validation answers 422, a front proxy 413, and etcd's own limit surfaces as 500.
    fn is_too_large(&self) -> bool {
        let Self::Refused { status, message, .. } = self else { return false };
        let mentions = |phrase| message.to_lowercase().contains(phrase);
        match status.as_u16() {
            413 => true,
            422 => mentions("too long") || mentions("too large"),
            500 => mentions("request is too large") || mentions("larger than max"),
            _ => false,
        }
    }

    /// For a request about a bundle's ConfigMap, where the fix can say more.
    pub fn about_configmap(self) -> Failure {
        let fix = match self.last().status() {
            _ if self.is_too_large() => {
                "shrink the bundle, or lower --datalimit so that it is refused early: the server's \
                 limit is the one that applies, whatever --datalimit says"
            }
            Some(403) => {
                "grant this user the permission that the message names (RBAC); extract needs get \
                 and update on its ConfigMap"
            }
            Some(404) => "check the name and the namespace: the ConfigMap has to exist already",
            Some(409) => "find what else keeps changing the ConfigMap, and run again",
            _ => self.fix(),
        };
        Failure { fix: fix.to_owned(), ..self.into() }
    }

    pub fn fix(&self) -> &'static str {
        match self {
            Self::NotInCluster => "pass --kubeconfig or set KUBECONFIG",
            Self::BadService(_) => "leave both variables to the kubelet, or pass --kubeconfig",
            Self::ServiceAccount(error) if error.kind() == ErrorKind::NotFound => {
                "set automountServiceAccountToken: true on the pod's service account (its \
                 spec.serviceAccountName)"
            }
            Self::ServiceAccount(_) => "set the pod's fsGroup, so that its user may read the token",
            Self::File(error) => error.fix(),
            Self::BadToken => "give the token alone, on one line",
            Self::Kubeconfig { .. } => "correct that file, or name another with KUBECONFIG",
            Self::ExecUnsupported { .. } => {
                "run `kubectl proxy`, and use a kubeconfig whose server is http://127.0.0.1:8001"
            }
            Self::Oidc { is_renewable: true, .. } => {
                "run `kubectl get --raw /version` with the same kubeconfig and context, which \
                 renews the token and saves it there"
            }
            Self::Oidc { .. } => {
                "log in with your identity provider again, and save the new token with `kubectl \
                 config set-credentials USER --auth-provider-arg=id-token=TOKEN`"
            }
            Self::Kuberc { .. } => {
                "correct that file; add a plugin that you trust to credentialPluginAllowlist"
            }
            Self::Plugin { .. } => {
                "install the plugin or log in with it, until `kubectl get namespaces` works"
            }
            Self::Transport { error, .. } => transport_fix(error),
            Self::Refused { .. } if self.is_too_large() => "shrink the bundle",
            Self::Refused { status, .. } => refusal_fix(status.as_u16()),
            Self::ProxyAnswered { .. } => PROXY_FIX,
            Self::Unexpected { .. } | Self::FailureInBody { .. } => {
                "check that the address is that of a Kubernetes API server, and any proxy before it"
            }
            Self::TooManyPages { .. } => {
                "name a namespace with -n, or check any proxy before the server"
            }
            Self::GaveUp { last, .. } => last.fix(),
        }
    }
}

impl Retryable for Error {
    fn is_transient(&self) -> bool {
        match self {
            Self::Transport { error, .. } => error.is_transient(),
            Self::ProxyAnswered { status, .. } => status.is_server_error(),
            _ => !self.is_too_large() && matches!(self.status(), Some(408 | 409 | 429 | 500..600)),
        }
    }

    fn is_timeout(&self) -> bool {
        matches!(self, Self::Transport { error: http::Error::Timeout, .. })
    }

    fn retry_after(&self) -> Option<Duration> {
        if let Self::Refused { retry_in, .. } = self { *retry_in } else { None }
    }

    fn gave_up(self, attempts: Attempts) -> Self {
        Self::GaveUp { last: Box::new(self), attempts }
    }
}

fn transport_fix(error: &http::Error) -> &'static str {
    match error {
        http::Error::Connection(_) | http::Error::Timeout => {
            "check the address, and that no NetworkPolicy or firewall blocks it; \
             CPB_API_TIMEOUT sets how long to try"
        }
        http::Error::Certificate(reason) if let Some(fix) = reason.fix() => fix,
        http::Error::ClientCertificate => "give the kubeconfig's user a current client certificate",
        http::Error::Certificate(_) => {
            "give the cluster's own certificate authority, and tls-server-name if the address is \
             not in the certificate"
        }
        http::Error::ProxyUnreachable { .. }
        | http::Error::ProxyRefused { .. }
        | http::Error::SocksRefused { .. } => PROXY_FIX,
        http::Error::Setting(_) => "correct that setting in the kubeconfig or the environment",
        http::Error::NotTls
        | http::Error::Tls(_)
        | http::Error::NotHttp(_)
        | http::Error::TooLarge(_) => {
            "check the server's URL (http or https, and the port) and the client certificate"
        }
    }
}

fn refusal_fix(status: u16) -> &'static str {
    match status {
        300..=399 => "use the API server's own address: redirects are not followed",
        401 => {
            "renew the token or client certificate; in a pod, check the service account and the \
             clock"
        }
        403 => "grant this user the permission that the message names (RBAC)",
        404 => "check that what the message names exists, and that this is the right cluster",
        409 => "find what else keeps changing that object, and run again",
        429 | 500..600 => {
            "check the health of the API server and its webhooks; CPB_API_TIMEOUT sets how long \
             to try"
        }
        _ => "resolve the error that the server reports",
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        let exit = if error.is_too_large() { Exit::TooLarge } else { Exit::Api };
        Self::new(exit, &error, error.fix())
    }
}
