//! Rejects the requests that web pages of other sites make through a visitor's browser.
//!
//! CORS alone would only hide the response: the server would still run the solve. A browser identifies
//! such a request in one of three ways:
//!
//! - `Origin`, on a POST and on a GET whose response a script could read.
//! - `Sec-Fetch-Site`, on any other request, such as that of an image or a frame.
//! - `Host`, after DNS rebinding has pointed the page's own host name at the loopback address.

use std::net::{IpAddr, SocketAddr};
use std::sync::Arc;
use std::time::Duration;

use axum::extract::{Request, State};
use axum::http::uri::Authority;
use axum::http::{Method, Uri, Version, header};
use axum::middleware::Next;
use axum::response::Response;
use boxbase_play::OriginPolicy;
use tower_http::cors::{AllowOrigin, CorsLayer};

use super::logging::REQUEST_ID;
use crate::error::{Code, Error};

/// How long a browser may cache the response to a preflight request.
const PREFLIGHT_MAX_AGE: Duration = Duration::from_hours(24);

pub struct OriginGuard {
    policy: OriginPolicy,
    listen_address: SocketAddr,
}

impl OriginGuard {
    pub fn new(allowed_origins: Vec<String>, listen_address: SocketAddr) -> Self {
        Self {
            policy: OriginPolicy::new(allowed_origins),
            listen_address,
        }
    }

    /// Creates the layer that lets the scripts of allowed origins read responses.
    pub fn create_cors_layer(self: Arc<Self>) -> CorsLayer {
        let is_allowed = AllowOrigin::predicate(move |origin, _| {
            origin
                .to_str()
                .is_ok_and(|origin| self.policy.is_allowed(origin))
        });
        CorsLayer::new()
            .allow_origin(is_allowed)
            .allow_methods([Method::GET, Method::POST])
            .allow_headers([header::CONTENT_TYPE, REQUEST_ID])
            .expose_headers([header::RETRY_AFTER, REQUEST_ID])
            .vary([header::ORIGIN])
            .max_age(PREFLIGHT_MAX_AGE)
    }

    /// Returns the origin that `request` is rejected for, if any.
    fn find_forbidden_origin(&self, request: &Request) -> Option<String> {
        self.find_rebound_origin(request)
            .into_iter()
            .chain(find_foreign_origin(request, self.listen_address.port()))
            .find(|origin| !self.policy.is_allowed(origin))
    }

    /// A rebound page connects directly, so its `Host` is a domain name with the server's own port. A
    /// reverse proxy sends its own port, an IP address or `localhost`. A server that listens on another
    /// address than loopback is legitimately reached by name.
    fn find_rebound_origin(&self, request: &Request) -> Option<String> {
        let host: Authority = get_header(request, "host")?.parse().ok()?;
        let is_rebound = self.listen_address.ip().is_loopback()
            && host.port_u16().unwrap_or(80) == self.listen_address.port()
            && !is_address_or_localhost(&host);
        is_rebound.then(|| format!("http://{host}"))
    }
}

fn get_header<'a>(request: &'a Request, name: &str) -> Option<&'a str> {
    let value = request.headers().get(name)?;
    Some(value.to_str().unwrap_or_default())
}

fn is_address_or_localhost(authority: &Authority) -> bool {
    let host = authority.host();
    host.trim_matches(['[', ']']).parse::<IpAddr>().is_ok()
        || host
            .rsplit('.')
            .next()
            .is_some_and(|label| label.eq_ignore_ascii_case("localhost"))
}

/// Returns the origin of the page that made `request`, unless that is the server's own page, a link, or
/// no page at all. A page that hides its origin gets `null`, as in the `Origin` header.
fn find_foreign_origin(request: &Request, listen_port: u16) -> Option<String> {
    let fetch_site = get_header(request, "sec-fetch-site");
    if matches!(fetch_site, Some("same-origin" | "none")) {
        return None;
    }
    if let Some(origin) = get_header(request, "origin") {
        // Browsers omit `Sec-Fetch-Site` over plain HTTP, except to the loopback address.
        let is_own = fetch_site.is_none() && matches_own_host(origin, request, listen_port);
        return (!is_own).then(|| origin.to_owned());
    }
    if fetch_site.is_none() || is_link(request) {
        return None;
    }
    let referrer = get_header(request, "referer").and_then(|url| url.parse::<Uri>().ok());
    let origin = referrer.and_then(|url| Some(format!("{}://{}", url.scheme()?, url.authority()?)));
    Some(origin.unwrap_or_else(|| "null".to_owned()))
}

/// Whether `request` opens a page in a browser tab, or opens an API route after a click by the user.
fn is_link(request: &Request) -> bool {
    get_header(request, "sec-fetch-dest") == Some("document")
        && (!request.uri().path().starts_with("/v1/")
            || get_header(request, "sec-fetch-user") == Some("?1"))
}

/// Whether `origin` has the host name under which the browser reached the server. Proxies often drop the
/// port, so ports are not compared. A proxy that replaces the host with the server's own address leaves
/// nothing to compare with, and its requests are accepted.
fn matches_own_host(origin: &str, request: &Request, listen_port: u16) -> bool {
    let host = get_header(request, "x-forwarded-host")
        .or_else(|| get_header(request, "host"))
        .and_then(|hosts| hosts.split(',').next()?.parse::<Authority>().ok());
    let (Some(host), Ok(origin)) = (host, origin.parse::<Uri>()) else {
        return false;
    };
    origin
        .host()
        .is_some_and(|name| name.eq_ignore_ascii_case(host.host()))
        || is_proxied(request)
            && is_address_or_localhost(&host)
            && host.port_u16() == Some(listen_port)
}

/// No browser uses HTTP/1.0, and a page cannot add these headers unless its preflight request succeeds.
fn is_proxied(request: &Request) -> bool {
    request.version() == Version::HTTP_10
        || ["forwarded", "via", "x-forwarded-for"]
            .iter()
            .any(|&name| request.headers().contains_key(name))
}

pub async fn reject_foreign_origins(
    State(guard): State<Arc<OriginGuard>>,
    request: Request,
    next: Next,
) -> Result<Response, Error> {
    match guard.find_forbidden_origin(&request) {
        None => Ok(next.run(request).await),
        Some(origin) => Err(Code::Forbidden.with_message(format_args!(
            "web pages from the origin {origin:.200} may not use this server; `--allow-origin` allows an origin"
        ))),
    }
}
