//! Opens connections for `ureq`.

use std::fmt;
use std::io::{Read, Write};
use std::net::{Ipv4Addr, SocketAddr};
use std::time::Instant;

use ureq::config::Config;
use ureq::unversioned::resolver::{ResolvedSocketAddrs, Resolver};
use ureq::unversioned::transport::{
    Buffers, ConnectionDetails, Connector, LazyBuffers, NextTimeout, Transport,
};

use super::proxy::Proxy;

use super::stream::Stream;
use super::tls::TlsClient;
use super::{Endpoint, Error, Proxies, Timer, Uri};

/// Leaves names to the [`Dialer`]. `ureq`'s own resolver starts a thread, and looks up names that
/// only the proxy may know.
#[derive(Debug)]
pub struct NoResolver;

impl Resolver for NoResolver {
    fn resolve(
        &self,
        _: &Uri,
        _: &Config,
        _: NextTimeout,
    ) -> Result<ResolvedSocketAddrs, ureq::Error> {
        let mut never_dialled = self.empty();
        never_dialled.push(SocketAddr::from((Ipv4Addr::UNSPECIFIED, 0)));
        Ok(never_dialled)
    }
}

pub struct Dialer {
    pub tls: TlsClient,
    pub proxies: Proxies,
    pub(super) timer: Timer,
}

impl Dialer {
    fn dial(
        &self,
        target: &Endpoint,
        proxy: Option<&Proxy>,
        deadline: Instant,
    ) -> Result<Stream, Error> {
        let Some(proxy) = proxy else {
            return self.secure(Stream::connect(target, deadline)?, target);
        };
        let mut stream =
            self.connect_to_proxy(proxy, deadline).map_err(|reason| proxy.unreachable(reason))?;
        if !proxy.forwards_to(target) {
            proxy.open_tunnel(&mut stream, target)?;
        }
        self.secure(stream, target)
    }

    fn secure(&self, stream: Stream, target: &Endpoint) -> Result<Stream, Error> {
        if target.is_tls { stream.start_tls(self.tls.to_server(&target.host)?) } else { Ok(stream) }
    }

    fn connect_to_proxy(&self, proxy: &Proxy, deadline: Instant) -> Result<Stream, Error> {
        let Endpoint { host, is_tls, .. } = &proxy.endpoint;
        let stream = Stream::connect(&proxy.endpoint, deadline)?;
        if *is_tls { stream.start_tls(self.tls.to_host(host)?) } else { Ok(stream) }
    }
}

impl Connector for Dialer {
    type Out = Connection;

    fn connect(
        &self,
        details: &ConnectionDetails,
        _: Option<()>,
    ) -> Result<Option<Connection>, ureq::Error> {
        let target = Endpoint::from_url(details.uri).ok_or_else(|| {
            Error::Setting("the URL is not an http:// or https:// one".to_owned())
        })?;
        let proxy = self.proxies.for_target(&target)?;
        let stream = self.dial(&target, proxy.as_ref(), self.timer.end_of_wait())?;
        let forward_proxy = proxy.filter(|proxy| proxy.forwards_to(&target));
        let is_reusable = forward_proxy.is_none();
        let config = details.config;
        let buffers = LazyBuffers::new(config.input_buffer_size(), config.output_buffer_size());
        let timer = self.timer.clone();
        Ok(Some(Connection { stream, buffers, timer, target, forward_proxy, is_reusable }))
    }
}

pub struct Connection {
    stream: Stream,
    buffers: LazyBuffers,
    timer: Timer,
    target: Endpoint,
    /// A proxy for plain HTTP needs each request's first line rewritten. Only the first write is
    /// known to start a request, so such a connection is not used again.
    forward_proxy: Option<Proxy>,
    is_reusable: bool,
}

impl Transport for Connection {
    fn buffers(&mut self) -> &mut dyn Buffers {
        &mut self.buffers
    }

    fn transmit_output(&mut self, amount: usize, _: NextTimeout) -> Result<(), ureq::Error> {
        self.stream.set_deadline(self.timer.end_of_wait());
        let output = &self.buffers.output()[..amount];
        let forwarded =
            self.forward_proxy.take().map(|proxy| proxy.forwarded(output, &self.target));
        self.stream.write_all(forwarded.as_deref().unwrap_or(output))?;
        Ok(self.stream.flush()?)
    }

    fn await_input(&mut self, _: NextTimeout) -> Result<bool, ureq::Error> {
        self.stream.set_deadline(self.timer.end_of_wait());
        let amount = self.stream.read(self.buffers.input_append_buf())?;
        self.buffers.input_appended(amount);
        Ok(amount > 0)
    }

    fn is_open(&mut self) -> bool {
        self.is_reusable && self.stream.is_idle()
    }

    fn is_tls(&self) -> bool {
        self.target.is_tls
    }
}

impl fmt::Debug for Dialer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Dialer")
    }
}

impl fmt::Debug for Connection {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Connection to {}", self.target)
    }
}
