//! Asks a SOCKS5 proxy for a connection (RFC 1928), with a password if it wants one (RFC 1929).

use std::io::{Read, Write};
use std::net::IpAddr;

use super::{Endpoint, Error};

const VERSION: u8 = 5;
const NO_AUTH: u8 = 0;
const PASSWORD_AUTH: u8 = 2;
const PASSWORD_VERSION: u8 = 1;
const CONNECT: u8 = 1;
const IPV4: u8 = 1;
const DOMAIN_NAME: u8 = 3;
const IPV6: u8 = 4;
const SUCCESS: u8 = 0;

/// The user and the password in a proxy's URL.
pub struct UserInfo {
    pub user: Vec<u8>,
    pub password: Vec<u8>,
}

/// As in Go, it is the proxy that looks up a name, for `socks5://` as for `socks5h://`.
pub fn connect(
    stream: &mut (impl Read + Write),
    proxy: &Endpoint,
    user_info: Option<&UserInfo>,
    target: &Endpoint,
) -> Result<(), Error> {
    let refused =
        |problem, is_transient| Error::SocksRefused { proxy: proxy.clone(), problem, is_transient };
    let methods: &[u8] = if user_info.is_some() { &[NO_AUTH, PASSWORD_AUTH] } else { &[NO_AUTH] };
    match (exchange(stream, &[&[VERSION], &length_prefixed(methods)?])?, user_info) {
        ([VERSION, NO_AUTH], _) => {}
        ([VERSION, PASSWORD_AUTH], Some(UserInfo { user, password })) => {
            let [_, status] = exchange(
                stream,
                &[&[PASSWORD_VERSION], &length_prefixed(user)?, &length_prefixed(password)?],
            )?;
            if status != SUCCESS {
                return Err(refused("refused the user and the password", false));
            }
        }
        ([VERSION, _], None) => return Err(refused("wants a user and a password", false)),
        ([VERSION, _], Some(_)) => {
            return Err(refused("does not support password authentication", false));
        }
        _ => return Err(refused("does not speak SOCKS5", false)),
    }

    let address = match target.ip() {
        Some(IpAddr::V4(ip)) => [&[IPV4][..], &ip.octets()].concat(),
        Some(IpAddr::V6(ip)) => [&[IPV6][..], &ip.octets()].concat(),
        None => [vec![DOMAIN_NAME], length_prefixed(target.host.as_bytes())?].concat(),
    };
    let request: [&[u8]; 3] = [&[VERSION, CONNECT, 0], &address, &target.port.to_be_bytes()];
    let address_bytes = match exchange(stream, &request)? {
        [VERSION, SUCCESS, _, IPV4] => 4,
        [VERSION, SUCCESS, _, IPV6] => 16,
        [VERSION, SUCCESS, _, DOMAIN_NAME] => receive::<1>(stream)?[0].into(),
        [VERSION, 2, ..] => return Err(refused("does not allow this connection", false)),
        [VERSION, 1 | 3..=6, ..] => return Err(refused("cannot connect to the server", true)),
        [VERSION, 7 | 8, ..] => return Err(refused("does not support such a connection", false)),
        _ => return Err(refused("does not speak SOCKS5", false)),
    };
    // The address and the port that the proxy connects from.
    Ok(stream.read_exact(&mut vec![0; address_bytes + 2])?)
}

fn length_prefixed(bytes: &[u8]) -> Result<Vec<u8>, Error> {
    let length = u8::try_from(bytes.len()).map_err(|_| {
        Error::Setting("SOCKS5 takes no host, user or password above 255 bytes".to_owned())
    })?;
    Ok([&[length], bytes].concat())
}

fn exchange<const N: usize>(
    stream: &mut (impl Read + Write),
    request: &[&[u8]],
) -> Result<[u8; N], Error> {
    stream.write_all(&request.concat())?;
    receive(stream)
}

fn receive<const N: usize>(stream: &mut impl Read) -> Result<[u8; N], Error> {
    let mut reply = [0; N];
    stream.read_exact(&mut reply)?;
    Ok(reply)
}
