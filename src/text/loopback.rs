//! The many names of this machine.

pub fn is_loopback(host: &str) -> bool {
    host == "localhost"
        || host.ends_with(".localhost")
        || host
            .parse::<std::net::IpAddr>()
            .is_ok_and(|address| address.is_loopback() || address.is_unspecified())
}

/// Every spelling of loopback is `localhost`, so that one pattern trusts them all.
pub fn canonical(host: &str) -> &str {
    if is_loopback(host) { "localhost" } else { host }
}
