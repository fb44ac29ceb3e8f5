//! A blocking HTTP/1.1 client that never starts a thread. `ureq` speaks the protocol; name
//! lookup, proxies and TLS are ours, so that they follow Go's rules.

mod connect;
mod endpoint;
mod error;
mod proxy;
mod socks;
mod stream;
mod tls;

use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

pub use endpoint::Endpoint;
pub use error::Error;
pub use proxy::Proxies;
pub use tls::{Identity, TlsConfig, Trust};
pub use ureq::BodyReader;
pub use ureq::http::{Method, Request, StatusCode, Uri, header};

pub type Response = ureq::http::Response<ureq::Body>;

/// Keeps connections open between requests. It follows no redirect, and any status is a response.
pub struct Client {
    agent: ureq::Agent,
    timer: Timer,
}

impl Client {
    pub fn new(tls: &TlsConfig, proxies: Proxies) -> Result<Self, Error> {
        let config = ureq::Agent::config_builder()
            .proxy(None)
            .http_status_as_error(false)
            .max_redirects(0)
            .user_agent(concat!("cpb/", env!("CARGO_PKG_VERSION")))
            .build();
        let timer = Timer::default();
        let dialer = connect::Dialer { tls: tls.configure()?, proxies, timer: timer.clone() };
        Ok(Self { agent: ureq::Agent::with_parts(config, dialer, connect::NoResolver), timer })
    }

    pub fn send(&self, request: Request<&[u8]>, timeouts: Timeouts) -> Result<Response, Error> {
        self.timer.set(timeouts);
        Ok(match request.body() {
            [] => self.agent.run(request.map(|_| ()))?,
            _ => self.agent.run(request)?,
        })
    }

    /// Replaces the timeouts of the last request, for the rest of its response.
    pub fn set_timeouts(&self, timeouts: Timeouts) {
        self.timer.set(timeouts);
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

#[derive(Debug, Clone, Copy)]
pub struct Timeouts {
    /// For connecting, and for each read or write.
    pub idle: Duration,
    /// For the whole exchange, the response's body included.
    pub deadline: Instant,
}

/// The timeouts in force, which a client shares with all its connections: it waits on one at a
/// time. `ureq` fixes its own when a request starts, and a long download has to move its deadline.
#[derive(Clone, Default)]
struct Timer(Arc<Mutex<Option<Timeouts>>>);

impl Timer {
    fn set(&self, timeouts: Timeouts) {
        *self.0.lock().unwrap_or_else(PoisonError::into_inner) = Some(timeouts);
    }

    /// When a wait that starts now has to end.
    fn end_of_wait(&self) -> Instant {
        let now = Instant::now();
        let timeouts = *self.0.lock().unwrap_or_else(PoisonError::into_inner);
        timeouts.map_or(now, |Timeouts { idle, deadline }| deadline.min(now + idle))
    }
}
