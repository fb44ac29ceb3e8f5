//! `NO_PROXY`, by the rules of Go's `httpproxy` package, which clusters are set up for.

use std::net::IpAddr;

use ipnet::IpNet;

use super::Endpoint;

pub fn excludes(no_proxy: &str, target: &Endpoint) -> bool {
    let rules = no_proxy.split(',').map(|rule| rule.trim().to_ascii_lowercase());
    target.is_loopback() || rules.into_iter().any(|rule| matches(&rule, target))
}

fn matches(rule: &str, target: &Endpoint) -> bool {
    if rule == "*" {
        return true;
    }
    if let Ok(network) = rule.parse::<IpNet>() {
        return target.ip().is_some_and(|ip| network.contains(&ip));
    }
    let (host, port) = split_port(rule);
    if host.is_empty() || !(port.is_empty() || port == target.port.to_string()) {
        return false;
    }
    match (host.parse::<IpAddr>(), target.ip()) {
        (Ok(excluded), ip) => ip == Some(excluded.to_canonical()),
        (Err(_), Some(_)) => false,
        (Err(_), None) => match host.strip_prefix("*.").or_else(|| host.strip_prefix('.')) {
            Some(domain) => is_below(&target.host, domain),
            None => target.host == host || is_below(&target.host, host),
        },
    }
}

fn split_port(rule: &str) -> (&str, &str) {
    let bracketed = rule.strip_prefix('[').and_then(|rest| rest.split_once("]:"));
    let plain = || rule.split_once(':').filter(|(_, port)| !port.contains(':'));
    bracketed.or_else(plain).unwrap_or((rule, ""))
}

fn is_below(host: &str, domain: &str) -> bool {
    host.strip_suffix(domain).is_some_and(|labels| labels.ends_with('.'))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rules_follow_go() {
        for (rules, url, expected) in [
            ("", "https://localhost", true),
            ("", "https://127.8.0.1", true),
            ("", "https://[::1]:6443", true),
            ("", "https://example.com", false),
            ("*", "https://example.com", true),
            ("a, 192.0.2.0/24", "https://192.0.2.1", true),
            ("192.0.2.0/25", "https://192.0.2.200", false),
            ("2001:db8::/32", "https://[2001:db8::1]", true),
            ("2001:db8::1", "https://[2001:DB8:0::1]", true),
            ("[2001:db8::1]:443", "https://[2001:db8::1]", true),
            ("192.0.2.1:80", "https://192.0.2.1", false),
            (".2.1", "https://192.0.2.1", false),
            ("Example.com", "https://example.COM", true),
            ("example.com", "https://api.example.com", true),
            ("example.com", "https://badexample.com", false),
            (".example.com", "https://example.com", false),
            ("*.example.com:443", "https://api.example.com", true),
            (":443,,", "https://example.com", false),
        ] {
            let target = Endpoint::of(&url.parse().unwrap()).unwrap();
            assert_eq!(excludes(rules, &target), expected, "{rules} {url}");
        }
    }
}
