//! IP addresses and networks, as leniently as Kubernetes reads them.

use std::net::{IpAddr, Ipv4Addr};

use crate::check::findings::shown;
use crate::check::rules::object::Validator;
use crate::olm::field::Field;

pub struct Network {
    address: IpAddr,
    prefix_bits: u32,
}

impl Network {
    fn parse(text: &str) -> Option<Self> {
        let (address, prefix) = text.split_once('/')?;
        let (address, prefix_bits) = (parse_address(address)?, decimal(prefix)?.into());
        let bits = if address.is_ipv4() { 32 } else { 128 };
        (prefix_bits <= bits).then_some(Self { address, prefix_bits })
    }

    pub fn is_strictly_within(&self, outer: &Self) -> bool {
        let common_bits = match (self.address, outer.address) {
            (IpAddr::V4(own), IpAddr::V4(other)) => {
                (own.to_bits() ^ other.to_bits()).leading_zeros()
            }
            (IpAddr::V6(own), IpAddr::V6(other)) => {
                (own.to_bits() ^ other.to_bits()).leading_zeros()
            }
            _ => return false,
        };
        self.prefix_bits > outer.prefix_bits && common_bits >= outer.prefix_bits
    }
}

pub fn address(validator: &mut Validator, field: &Field) -> Option<IpAddr> {
    let address = parse_address(field.text());
    if address.is_none() {
        let problem = format_args!("is {}", shown(field.value));
        validator.invalid(field, problem, "write an IP address, such as 192.0.2.1");
    }
    address
}

/// `text` is the field's value, or a part of it.
pub fn network(validator: &mut Validator, field: &Field, text: &str) -> Option<Network> {
    let network = Network::parse(text);
    if network.is_none() {
        let problem = format_args!("is {}", shown(field.value));
        validator.invalid(field, problem, "write a network, such as 192.0.2.0/24");
    }
    network
}

/// Unlike Rust, Kubernetes allows leading zeros.
fn parse_address(text: &str) -> Option<IpAddr> {
    if text.contains(':') {
        return text.parse().ok().map(IpAddr::V6);
    }
    let mut parts = text.split('.');
    let mut octets = [0; 4];
    for octet in &mut octets {
        *octet = decimal(parts.next()?)?;
    }
    parts.next().is_none().then(|| Ipv4Addr::from(octets).into())
}

fn decimal(text: &str) -> Option<u8> {
    text.parse().ok().filter(|_| !text.starts_with('+'))
}
