//! The names in a certificate, and the bounds that an authority sets on the names below it.

use std::fmt;
use std::net::IpAddr;

use super::der::Element;

const PERMITTED: u8 = 0xA0;
const EXCLUDED: u8 = 0xA1;

#[derive(PartialEq, Eq)]
pub enum Name<'d> {
    Dns(&'d str),
    /// In a constraint, an address and then its mask.
    Ip(&'d [u8]),
    Email(&'d str),
    Uri(&'d str),
}

#[derive(Default)]
pub struct Constraints<'d> {
    permitted: Vec<Name<'d>>,
    excluded: Vec<Name<'d>>,
    pub has_unknown_kind: bool,
}

impl<'d> Name<'d> {
    /// `None` for the kinds that Go ignores.
    pub fn of(general_name: Element<'d>) -> Option<Self> {
        let text = str::from_utf8(general_name.content).ok();
        match general_name.tag {
            0x81 => text.map(Self::Email),
            0x82 => text.map(Self::Dns),
            0x86 => text.map(Self::Uri),
            0x87 => Some(Self::Ip(general_name.content)),
            _ => None,
        }
    }

    /// Whether a certificate with this name is one for `host`. A `*` stands for one whole label.
    pub fn is_for(&self, host: &str) -> bool {
        match (self, host.parse::<IpAddr>()) {
            (Self::Ip(bytes), Ok(wanted)) => address(bytes) == Some(wanted.to_canonical()),
            (Self::Dns(name), Err(_)) => {
                let host = host.strip_suffix('.').unwrap_or(host);
                match (name.strip_prefix("*."), host.split_once('.')) {
                    (Some(domain), Some((_, parent))) => domain.eq_ignore_ascii_case(parent),
                    _ => name.eq_ignore_ascii_case(host),
                }
            }
            _ => false,
        }
    }

    /// `None` where the constraint is for another kind of name.
    fn is_within(&self, constraint: &Self) -> Option<bool> {
        Some(match (self, constraint) {
            (Self::Dns(name), Self::Dns(domain)) => is_in_domain(name, domain),
            (Self::Ip(ip), Self::Ip(range)) => {
                let (network, mask) = range.split_at(range.len() / 2);
                let mut bytes = ip.iter().zip(network).zip(mask);
                ip.len() == mask.len()
                    && bytes.all(|((ip, network), mask)| (ip ^ network) & mask == 0)
            }
            (Self::Email(address), Self::Email(mailbox)) if mailbox.contains('@') => {
                address.eq_ignore_ascii_case(mailbox)
            }
            (Self::Email(address), Self::Email(domain)) => {
                address.rsplit_once('@').is_some_and(|(_, host)| is_in_domain(host, domain))
            }
            (Self::Uri(uri), Self::Uri(domain)) => {
                let uri = uri.parse::<ureq::http::Uri>().unwrap_or_default();
                uri.host().is_some_and(|host| is_in_domain(host, domain))
            }
            _ => return None,
        })
    }
}

impl<'d> Constraints<'d> {
    pub fn parse(lists: &[Element<'d>]) -> Option<Self> {
        let mut constraints = Self::default();
        for list in lists {
            let names = match list.tag {
                PERMITTED => &mut constraints.permitted,
                EXCLUDED => &mut constraints.excluded,
                _ => return None,
            };
            for subtree in list.items_of(list.tag)? {
                match Name::of(*subtree.sequence()?.first()?) {
                    Some(Name::Ip(range)) if ![8, 32].contains(&range.len()) => return None,
                    Some(name) => names.push(name),
                    None => constraints.has_unknown_kind = true,
                }
            }
        }
        Some(constraints)
    }

    pub fn allow(&self, name: &Name) -> bool {
        let mut of_its_kind = self.permitted.iter().filter_map(|it| name.is_within(it)).peekable();
        let is_permitted = of_its_kind.peek().is_none() || of_its_kind.any(|is_within| is_within);
        // A wildcard must not stand for an excluded name either.
        let excludes = |constraint| {
            name.is_within(constraint) == Some(true)
                || matches!(constraint, Name::Dns(domain) if name.is_for(domain))
        };
        is_permitted && !self.excluded.iter().any(excludes)
    }
}

/// A domain that starts with a dot takes in only the names below it, and an empty one all names.
fn is_in_domain(name: &str, domain: &str) -> bool {
    let (name, domain) = (name.to_ascii_lowercase(), domain.to_ascii_lowercase());
    let is_at_label =
        |start: &str| start.is_empty() || start.ends_with('.') || domain.starts_with('.');
    domain.is_empty() || name.strip_suffix(&domain).is_some_and(is_at_label)
}

fn address(bytes: &[u8]) -> Option<IpAddr> {
    let v4 = <[u8; 4]>::try_from(bytes).map(IpAddr::from);
    v4.or_else(|_| <[u8; 16]>::try_from(bytes).map(IpAddr::from)).ok().map(|ip| ip.to_canonical())
}

impl fmt::Display for Name<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Dns(text) | Self::Email(text) | Self::Uri(text) => f.write_str(text),
            Self::Ip(bytes) => match address(bytes) {
                Some(ip) => ip.fmt(f),
                None => f.write_str("a malformed address"),
            },
        }
    }
}
