//! HTTP requests to one server: validates each response, retries transient failures, and fails fast
//! while the server is down.

use std::io::{self, Read};
use std::ops::Range;
use std::sync::Arc;
use std::time::{Duration, Instant};

use backon::{BlockingRetryable, ExponentialBuilder};
use boxbase_formats::table::Fault;
use parking_lot::Mutex;
use ureq::http::{Response, StatusCode, header};
use ureq::tls::{RootCerts, TlsConfig};
use ureq::{Agent, Body};

use super::RemoteOptions;
use super::url::BaseUrl;
use crate::counters::Telemetry;

/// The most requests for ranges that run concurrently on the threads of one location. A full answer
/// on 5x5 has up to 61 independent reads.
pub(super) const MAX_CONCURRENT_REQUESTS: usize = 64;
/// The size in bytes of each connection's input and output buffer.
const BUFFER_BYTES: usize = 64 << 10;

/// Why a request failed. The message does not contain the URL, so a service may show it to clients.
#[derive(Debug, Clone, thiserror::Error)]
#[error("{message}")]
pub(super) struct RequestError {
    message: String,
    /// Whether repeating the request may succeed.
    pub is_transient: bool,
}

impl RequestError {
    pub fn new(message: impl Into<String>) -> Self {
        Self {
            message: message.into(),
            is_transient: false,
        }
    }

    pub fn from_network_error(error: impl Into<ureq::Error>) -> Self {
        Self {
            message: format!("the request failed ({})", error.into()),
            is_transient: true,
        }
    }

    fn from_status(status: StatusCode) -> Self {
        let advice = match status.as_u16() {
            300..400 => "; redirects are not followed, so give the final URL",
            416 => "; the file is shorter than the manifest says",
            _ => "",
        };
        Self {
            message: format!("the server answered {status}{advice}"),
            is_transient: matches!(status.as_u16(), 408 | 429 | 500..),
        }
    }

    fn from_size_mismatch(size: u64, expected_size: u64) -> Self {
        Self::new(format!(
            "the server's file has {size} bytes, but the manifest says {expected_size}; it was replaced or \
             is incomplete"
        ))
    }
}

impl From<RequestError> for Fault {
    fn from(error: RequestError) -> Self {
        io::Error::other(error).into()
    }
}

/// A response whose headers agree with the request and with the manifest.
pub(super) enum FileResponse {
    /// The body is the requested range.
    Range(Body),
    /// The body is the whole file: the server has ignored the `Range` header.
    WholeFile(Body),
}

pub(super) struct Client {
    pub base_url: BaseUrl,
    pub options: RemoteOptions,
    pub telemetry: Arc<Telemetry>,
    agent: Agent,
    /// The last transient failure that outlasted its retries, and when it did.
    outage: Mutex<Option<(Instant, RequestError)>>,
}

impl Client {
    /// A client for lookups, whose timeout covers each whole request.
    pub fn for_lookups(url: &BaseUrl, options: RemoteOptions, telemetry: Arc<Telemetry>) -> Self {
        Self::new(url, options, Some(options.timeout), telemetry)
    }

    /// A client for downloads, whose timeout covers each wait for data.
    pub fn for_downloads(url: &BaseUrl, options: RemoteOptions) -> Self {
        Self::new(url, options, None, Arc::default())
    }

    fn new(
        base_url: &BaseUrl,
        options: RemoteOptions,
        request_timeout: Option<Duration>,
        telemetry: Arc<Telemetry>,
    ) -> Self {
        let tls = TlsConfig::builder().root_certs(RootCerts::PlatformVerifier);
        let timeout = Some(options.timeout);
        let config = Agent::config_builder()
            .user_agent(concat!("boxbase/", env!("CARGO_PKG_VERSION")))
            .accept_encoding("identity")
            .http_status_as_error(false)
            .max_redirects(0)
            .max_idle_connections(MAX_CONCURRENT_REQUESTS)
            .max_idle_connections_per_host(MAX_CONCURRENT_REQUESTS)
            .input_buffer_size(BUFFER_BYTES)
            .output_buffer_size(BUFFER_BYTES)
            .timeout_global(request_timeout)
            .timeout_resolve(timeout)
            .timeout_connect(timeout)
            .timeout_recv_response(timeout)
            .timeout_per_read(timeout)
            .timeout_per_write(timeout)
            .tls_config(tls.build());
        Self {
            base_url: base_url.clone(),
            options,
            telemetry,
            agent: config.build().into(),
            outage: None.into(),
        }
    }

    /// Calls `attempt` until it succeeds, fails permanently, or runs out of retries. In the last case,
    /// every call during the next [`RemoteOptions::failure_cooldown`] fails at once with the same error.
    pub fn retry<T>(
        &self,
        attempt: impl FnMut() -> Result<T, RequestError>,
    ) -> Result<T, RequestError> {
        if let Some(error) = self.find_outage() {
            return Err(error);
        }
        let start = Instant::now();
        let backoff = ExponentialBuilder::new()
            .with_min_delay(self.options.retry_delay)
            .with_max_times(self.options.retry_count)
            .with_jitter();
        let should_retry = |error: &RequestError| {
            error.is_transient && start.elapsed() < self.options.timeout.saturating_mul(2)
        };
        let result = attempt.retry(backoff).when(should_retry).call();
        if let Err(error) = &result
            && error.is_transient
        {
            *self.outage.lock() = Some((Instant::now(), error.clone()));
        }
        result
    }

    fn find_outage(&self) -> Option<RequestError> {
        let (start, error) = self.outage.lock().clone()?;
        (start.elapsed() < self.options.failure_cooldown).then_some(error)
    }

    /// Sends one request for the file `name`, or for the nonempty `range` of it.
    fn send(&self, name: &str, range: Option<&Range<u64>>) -> Result<Response<Body>, RequestError> {
        let mut request = self.agent.get(self.base_url.join(name));
        if let Some(Range { start, end }) = range {
            request = request.header(header::RANGE, format!("bytes={start}-{}", end - 1));
        }
        self.telemetry.remote_requests.add(1);
        let response = request.call().map_err(RequestError::from_network_error)?;
        match response.status() {
            StatusCode::OK | StatusCode::PARTIAL_CONTENT => Ok(response),
            status => Err(RequestError::from_status(status)),
        }
    }

    /// Reads `body` to its end, or until it has given more than `max_length` bytes.
    fn read_body(&self, body: Body, max_length: u64) -> Result<Vec<u8>, RequestError> {
        let mut bytes = Vec::new();
        let result = body
            .into_reader()
            .take(max_length + 1)
            .read_to_end(&mut bytes);
        self.telemetry.remote_bytes.add(bytes.len());
        result.map_err(RequestError::from_network_error)?;
        Ok(bytes)
    }

    /// Fetches the file `name`, which may have at most `max_length` bytes.
    pub fn fetch_file(&self, name: &str, max_length: u64) -> Result<Vec<u8>, RequestError> {
        let bytes = self.retry(|| {
            let response = self.send(name, None)?;
            self.read_body(response.into_body(), max_length)
        })?;
        if bytes.len() as u64 > max_length {
            let message = format!("the file is larger than the limit of {max_length} bytes");
            return Err(RequestError::new(message));
        }
        Ok(bytes)
    }

    /// Fetches the nonempty `range` of the file `name`, whose size the manifest gives as `size`.
    pub fn fetch_range(
        &self,
        name: &str,
        range: Range<u64>,
        size: u64,
    ) -> Result<Vec<u8>, RequestError> {
        let length = range.end - range.start;
        self.retry(|| {
            let body = match self.request_range(name, &range, size)? {
                FileResponse::Range(body) => body,
                FileResponse::WholeFile(body) if length == size => body,
                FileResponse::WholeFile(_) => {
                    return Err(RequestError::new(
                        "the server ignores the Range header, so its tables can only be downloaded",
                    ));
                }
            };
            let bytes = self.read_body(body, length)?;
            if bytes.len() as u64 != length {
                let message = format!("{} bytes came for a range of {length}", bytes.len());
                return Err(RequestError::from_network_error(io::Error::other(message)));
            }
            Ok(bytes)
        })
    }

    /// Requests the nonempty `range` of the file `name` once, and validates the response's headers.
    pub fn request_range(
        &self,
        name: &str,
        range: &Range<u64>,
        size: u64,
    ) -> Result<FileResponse, RequestError> {
        let (head, body) = self.send(name, Some(range))?.into_parts();
        if head.status == StatusCode::OK {
            return match body.content_length() {
                Some(length) if length == size => Ok(FileResponse::WholeFile(body)),
                _ if body.mime_type() == Some("text/html") => Err(RequestError::new(
                    "the server answered with an HTML page, not with the table",
                )),
                Some(length) => Err(RequestError::from_size_mismatch(length, size)),
                None => Ok(FileResponse::WholeFile(body)),
            };
        }
        let content_range = head.headers.get(header::CONTENT_RANGE);
        let content_range = content_range.and_then(|value| value.to_str().ok());
        let content_range = content_range.unwrap_or_default();
        let (sent_range, sent_size) = content_range.split_once('/').unwrap_or_default();
        if let Ok(sent_size) = sent_size.parse()
            && sent_size != size
        {
            return Err(RequestError::from_size_mismatch(sent_size, size));
        }
        let expected_range = format!("bytes {}-{}", range.start, range.end - 1);
        if !sent_range.eq_ignore_ascii_case(&expected_range) {
            return Err(RequestError::new(format!(
                "the server answered a request for {expected_range} with the range {content_range:?}"
            )));
        }
        Ok(FileResponse::Range(body))
    }
}
