//! A byte stream, plain or in TLS, with a deadline for every read and write.

use std::io::{self, ErrorKind, Read, Write};
use std::net::{TcpStream, ToSocketAddrs};
use std::time::{Duration, Instant};

use rustls::{ClientConnection, StreamOwned};

use super::{Endpoint, Error};

pub enum Stream {
    Tcp {
        socket: TcpStream,
        deadline: Instant,
    },
    /// Over another stream, since a tunnel may itself run in TLS to its proxy.
    Tls(Box<StreamOwned<ClientConnection, Stream>>),
}

impl Stream {
    /// Tries each address of `endpoint`, with an equal share of the time that is left.
    pub fn connect(endpoint: &Endpoint, deadline: Instant) -> Result<Self, Error> {
        let addresses: Vec<_> =
            (endpoint.host.as_str(), endpoint.port).to_socket_addrs()?.collect();
        let mut last_error = io::Error::other("the name has no address");
        for (tried, address) in addresses.iter().enumerate() {
            let share = time_left(deadline)?.div_f32((addresses.len() - tried) as f32);
            match TcpStream::connect_timeout(address, share) {
                Ok(socket) => {
                    socket.set_nodelay(true)?;
                    return Ok(Self::Tcp { socket, deadline });
                }
                Err(error) => last_error = error,
            }
        }
        Err(last_error.into())
    }

    pub fn start_tls(mut self, mut connection: ClientConnection) -> Result<Self, Error> {
        while connection.is_handshaking() {
            connection.complete_io(&mut self)?;
        }
        Ok(Self::Tls(Box::new(StreamOwned::new(connection, self))))
    }

    pub fn set_deadline(&mut self, new_deadline: Instant) {
        match self {
            Self::Tcp { deadline, .. } => *deadline = new_deadline,
            Self::Tls(stream) => stream.sock.set_deadline(new_deadline),
        }
    }

    /// Whether the peer has neither closed nor sent anything since the last response.
    pub fn is_idle(&self) -> bool {
        match self {
            Self::Tls(stream) => stream.sock.is_idle(),
            Self::Tcp { socket, .. } => {
                let would_block = |error: io::Error| error.kind() == ErrorKind::WouldBlock;
                socket.set_nonblocking(true).is_ok()
                    && socket.peek(&mut [0]).is_err_and(would_block)
                    && socket.set_nonblocking(false).is_ok()
            }
        }
    }
}

fn time_left(deadline: Instant) -> io::Result<Duration> {
    let left = deadline.saturating_duration_since(Instant::now());
    if left.is_zero() { Err(ErrorKind::TimedOut.into()) } else { Ok(left) }
}

/// A socket's timeout says "would block", which TLS takes as a reason to come back.
fn timed_out(error: io::Error) -> io::Error {
    if error.kind() == ErrorKind::WouldBlock { ErrorKind::TimedOut.into() } else { error }
}

fn is_hang_up(error: &io::Error) -> bool {
    matches!(error.kind(), ErrorKind::BrokenPipe | ErrorKind::ConnectionReset)
}

impl Read for Stream {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        match self {
            Self::Tls(stream) => stream.read(buffer),
            Self::Tcp { socket, deadline } => {
                socket.set_read_timeout(Some(time_left(*deadline)?))?;
                socket.read(buffer).map_err(timed_out)
            }
        }
    }
}

impl Write for Stream {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        match self {
            Self::Tls(stream) => stream.write(bytes),
            Self::Tcp { socket, deadline } => {
                socket.set_write_timeout(Some(time_left(*deadline)?))?;
                match socket.write(bytes) {
                    // A server may answer 413 and hang up in mid-body. The read that follows tells
                    // that from a lost connection.
                    Err(error) if is_hang_up(&error) => Ok(bytes.len()),
                    written => written.map_err(timed_out),
                }
            }
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        match self {
            Self::Tls(stream) => stream.flush(),
            Self::Tcp { .. } => Ok(()),
        }
    }
}
