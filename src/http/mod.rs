//! A blocking HTTP/1.1 client that never starts a thread. `ureq` speaks the protocol; name
//! lookup, proxies and TLS are ours, so that they follow Go's rules.

mod connect;
mod endpoint;
mod error;
mod no_proxy;
mod proxy;
mod tls;
mod trust;
mod wire;

use std::time::{Duration, Instant};

pub use endpoint::Endpoint;
pub use error::Error;
pub use proxy::Proxies;
pub use tls::{Identity, Tls};
pub use trust::Trust;
pub use ureq::BodyReader;
pub use ureq::http::{Method, Request, StatusCode, Uri, header};

pub type Response = ureq::http::Response<ureq::Body>;

/// How long one exchange may take.
#[derive(Debug, Clone, Copy)]
pub struct Patience {
    /// For a connection, and for each wait on it.
    pub silence: Duration,
    /// For all of it, the response's body included.
    pub deadline: Option<Instant>,
}

/// Keeps connections open between requests. It follows no redirect, and any status is a response.
pub struct Client(ureq::Agent);

impl Client {
    pub fn new(tls: &Tls, proxies: Proxies) -> Result<Self, Error> {
        let config = ureq::Agent::config_builder()
            .proxy(None)
            .http_status_as_error(false)
            .max_redirects(0)
            .user_agent(concat!("cpb/", env!("CARGO_PKG_VERSION")))
            .build();
        let dialer = connect::Dialer { tls: tls.configure()?, proxies };
        Ok(Self(ureq::Agent::with_parts(config, dialer, connect::LeaveToDialer)))
    }

    pub fn send(&self, request: Request<&[u8]>, patience: Patience) -> Result<Response, Error> {
        let remaining = patience.deadline.map(|end| end.saturating_duration_since(Instant::now()));
        let request = (self.0.configure_request(request))
            .timeout_global(remaining)
            .timeout_connect(Some(patience.silence))
            .timeout_per_read(Some(patience.silence))
            .timeout_per_write(Some(patience.silence))
            .build();
        Ok(match request.body() {
            [] => self.0.run(request.map(|_| ()))?,
            _ => self.0.run(request)?,
        })
    }
}

pub fn read_body(response: &mut Response, limit: u64) -> Result<Vec<u8>, Error> {
    Ok(response.body_mut().with_config().limit(limit).read_to_vec()?)
}

/// The wait that a 429 or 503 asks for, where it is given in seconds.
pub fn retry_after(response: &Response) -> Option<Duration> {
    let seconds = response.headers().get(header::RETRY_AFTER)?.to_str().ok()?;
    Some(Duration::from_secs(seconds.trim().parse::<u32>().ok()?.into()))
}
