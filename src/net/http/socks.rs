//! Asks a SOCKS5 proxy for a connection (RFC 1928), with a password if it wants one (RFC 1929).

use std::io::{Read, Write};
use std::net::IpAddr;

use super::{Endpoint, Error};

const VERSION: u8 = 5;
const NO_SIGN_IN: u8 = 0;
const BY_PASSWORD: u8 = 2;
const PASSWORD_VERSION: u8 = 1;
const CONNECT: u8 = 1;
const IPV4: u8 = 1;
const NAME: u8 = 3;
const IPV6: u8 = 4;
const SUCCESS: u8 = 0;

/// The user and the password in a proxy's URL.
pub struct Login {
    pub user: Vec<u8>,
    pub password: Vec<u8>,
}

/// As in Go, it is the proxy that looks up a name, for `socks5://` as for `socks5h://`.
pub fn connect(
    wire: &mut (impl Read + Write),
    proxy: &Endpoint,
    login: Option<&Login>,
    target: &Endpoint,
) -> Result<(), Error> {
    let refused =
        |problem, is_transient| Error::SocksRefused { proxy: proxy.clone(), problem, is_transient };
    let methods: &[u8] = if login.is_some() { &[NO_SIGN_IN, BY_PASSWORD] } else { &[NO_SIGN_IN] };
    match (exchange(wire, &[&[VERSION], &counted(methods)?])?, login) {
        ([VERSION, NO_SIGN_IN], _) => {}
        ([VERSION, BY_PASSWORD], Some(Login { user, password })) => {
            let [_, status] =
                exchange(wire, &[&[PASSWORD_VERSION], &counted(user)?, &counted(password)?])?;
            if status != SUCCESS {
                return Err(refused("refused the user and the password", false));
            }
        }
        ([VERSION, _], None) => return Err(refused("wants a user and a password", false)),
        ([VERSION, _], Some(_)) => return Err(refused("takes no password to sign in", false)),
        _ => return Err(refused("does not speak SOCKS5", false)),
    }

    let address = match target.ip() {
        Some(IpAddr::V4(ip)) => [&[IPV4][..], &ip.octets()].concat(),
        Some(IpAddr::V6(ip)) => [&[IPV6][..], &ip.octets()].concat(),
        None => [vec![NAME], counted(target.host.as_bytes())?].concat(),
    };
    let request: [&[u8]; 3] = [&[VERSION, CONNECT, 0], &address, &target.port.to_be_bytes()];
    let address_bytes = match exchange(wire, &request)? {
        [VERSION, SUCCESS, _, IPV4] => 4,
        [VERSION, SUCCESS, _, IPV6] => 16,
        [VERSION, SUCCESS, _, NAME] => receive::<1>(wire)?[0].into(),
        [VERSION, 2, ..] => return Err(refused("does not allow this connection", false)),
        [VERSION, 1 | 3..=6, ..] => return Err(refused("cannot connect to the server", true)),
        [VERSION, 7 | 8, ..] => return Err(refused("does not support such a connection", false)),
        _ => return Err(refused("does not speak SOCKS5", false)),
    };
    // The address and the port that the proxy connects from.
    Ok(wire.read_exact(&mut vec![0; address_bytes + 2])?)
}

fn counted(bytes: &[u8]) -> Result<Vec<u8>, Error> {
    let length = u8::try_from(bytes.len()).map_err(|_| {
        Error::Setting("SOCKS5 takes no host, user or password above 255 bytes".to_owned())
    })?;
    Ok([&[length], bytes].concat())
}

fn exchange<const N: usize>(
    wire: &mut (impl Read + Write),
    request: &[&[u8]],
) -> Result<[u8; N], Error> {
    wire.write_all(&request.concat())?;
    receive(wire)
}

fn receive<const N: usize>(wire: &mut impl Read) -> Result<[u8; N], Error> {
    let mut reply = [0; N];
    wire.read_exact(&mut reply)?;
    Ok(reply)
}
