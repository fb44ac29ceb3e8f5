//! IP addresses, networks and node ports, as Kubernetes reads them.

use std::net::{IpAddr, Ipv4Addr};
use std::ops::RangeInclusive;

use super::{MAX_PORT, nonzero_port};
use crate::check::findings::shown;
use crate::check::rules::object::Validator;
use crate::olm::field::Field;
use crate::olm::target::Targets;
use crate::olm::target::table::STRICT_ADDRESSES;
use crate::report::codes::{Severity, check as codes};

const DEFAULT_NODE_PORTS: RangeInclusive<i32> = 30000..=32767;

pub struct Network {
    address: IpAddr,
    prefix_bits: u32,
}

impl Network {
    fn parse(address: &str, prefix: &str) -> Option<Self> {
        let (address, prefix_bits) = (parse_address(address)?, decimal(prefix)?.into());
        let bits = if address.is_ipv4() { 32 } else { 128 };
        (prefix_bits <= bits).then_some(Self { address, prefix_bits })
    }

    fn has_host_bits(&self) -> bool {
        let bits = match self.address {
            IpAddr::V4(address) => u128::from(address.to_bits()) << 96,
            IpAddr::V6(address) => address.to_bits(),
        };
        bits.unbounded_shl(self.prefix_bits) != 0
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
    } else if !is_plain(field.text()) {
        ambiguous(validator, field, "write it with no leading zeros, and IPv4 outside of IPv6");
    }
    address
}

/// `text` is the field's value, or a part of it.
pub fn network(validator: &mut Validator, field: &Field, text: &str) -> Option<Network> {
    let (address, prefix) = text.split_once('/').unwrap_or_default();
    let Some(network) = Network::parse(address, prefix) else {
        let problem = format_args!("is {}", shown(field.value));
        validator.invalid(field, problem, "write a network, such as 192.0.2.0/24");
        return None;
    };
    let has_leading_zero = prefix.len() > 1 && prefix.starts_with('0');
    if network.has_host_bits() || has_leading_zero || !is_plain(address) {
        let fix = "write the network's first address, with no leading zeros, as in 192.0.2.0/24";
        ambiguous(validator, field, fix);
    }
    Some(network)
}

/// A cluster may have a range of its own, and a dry run does not ask for it.
pub fn node_port(validator: &mut Validator, port: &Field) {
    nonzero_port(validator, port);
    let number = port.number() as i32;
    if (1..=MAX_PORT).contains(&number) && !DEFAULT_NODE_PORTS.contains(&number) {
        let message = format_args!(
            "most API servers would refuse the Service: {port} is {number}, outside the default \
             range of node ports"
        );
        let fix = "leave it out, or use a port from 30000 to 32767";
        let finding = port.place().finding(codes::INVALID_VALUE, message, fix);
        validator.push(finding.with_severity(Severity::Warning));
    }
}

pub fn is_plain(address: &str) -> bool {
    address.parse::<IpAddr>().is_ok_and(|address| address.to_canonical() == address)
}

fn ambiguous(validator: &mut Validator, field: &Field, fix: &str) {
    let value = shown(field.value);
    let problem =
        format_args!("is {value}, which is too ambiguous for Kubernetes {STRICT_ADDRESSES}");
    validator
        .on(Targets::since(STRICT_ADDRESSES), |validator| validator.invalid(field, problem, fix));
}

/// Unlike Rust, Kubernetes reads leading zeros.
pub fn parse_address(text: &str) -> Option<IpAddr> {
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
