//! Decides which web pages may use a server, by the `Origin` header of their requests.

use std::net::IpAddr;

use tungstenite::http::Uri;

/// The origins from which a web page may connect: those of this machine, and a list of others.
///
/// ```
/// let policy = boxbase_play::OriginPolicy::new(vec!["https://example.org/".into()]);
/// assert!(policy.is_allowed("https://example.org"));
/// assert!(policy.is_allowed("http://localhost:3000"));
/// assert!(!policy.is_allowed("https://example.com"));
/// ```
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct OriginPolicy {
    origins: Vec<String>,
}

impl OriginPolicy {
    /// Allows `origins`, ignoring case and a trailing slash. The origin `*` allows every page.
    pub fn new(origins: Vec<String>) -> Self {
        Self { origins }
    }

    /// Whether `origin`, the value of an `Origin` header, is listed or has a loopback host.
    pub fn is_allowed(&self, origin: &str) -> bool {
        let is_listed = |listed: &String| {
            listed == "*" || listed.trim_end_matches('/').eq_ignore_ascii_case(origin)
        };
        self.origins.iter().any(is_listed)
            || origin
                .parse::<Uri>()
                .is_ok_and(|uri| uri.host().is_some_and(is_loopback_host))
    }
}

fn is_loopback_host(host: &str) -> bool {
    let address = host.trim_matches(['[', ']']).parse::<IpAddr>();
    host.eq_ignore_ascii_case("localhost")
        || address.is_ok_and(|address| address.is_loopback() || address.is_unspecified())
}
