//! A static file server on loopback whose responses a test can alter or delay.

#![allow(dead_code, reason = "tests and benchmarks each use a part")]

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom, Write};
use std::net::{TcpListener, TcpStream};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::thread;

#[derive(Debug, Clone)]
pub struct Request {
    /// The path without its leading slash.
    pub name: String,
    pub range: Option<Range<u64>>,
}

impl Request {
    pub fn is_for_table(&self) -> bool {
        self.name.ends_with(".bbt")
    }
}

#[derive(Default)]
pub struct Response {
    pub status: u16,
    /// Header lines other than `Content-Length`.
    pub headers: Vec<String>,
    pub body: Vec<u8>,
    /// If this is set, the connection closes after that many bytes of the body.
    pub close_after: Option<usize>,
}

impl Response {
    pub fn new(status: u16, header: &str, body: impl Into<Vec<u8>>) -> Self {
        Self {
            status,
            headers: vec![header.into()],
            body: body.into(),
            close_after: None,
        }
    }
}

/// Changes the correct response to a request before it is sent.
type Interceptor = Arc<dyn Fn(&Request, &mut Response) + Send + Sync>;

struct ServerState {
    directory: PathBuf,
    interceptor: Mutex<Interceptor>,
    requests: Mutex<Vec<Request>>,
}

pub struct MockServer {
    pub url: String,
    state: Arc<ServerState>,
}

impl MockServer {
    /// Serves the files of `directory` until the process ends.
    pub fn start(directory: &Path) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let server = Self {
            url: format!("http://{}", listener.local_addr().unwrap()),
            state: Arc::new(ServerState {
                directory: directory.into(),
                interceptor: Mutex::new(Arc::new(|_, _| ())),
                requests: Mutex::default(),
            }),
        };
        let state = server.state.clone();
        thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let state = state.clone();
                thread::spawn(move || state.serve_connection(&stream));
            }
        });
        server
    }

    pub fn set_interceptor(
        &self,
        interceptor: impl Fn(&Request, &mut Response) + Send + Sync + 'static,
    ) {
        *self.state.interceptor.lock().unwrap() = Arc::new(interceptor);
    }

    pub fn clear_interceptor(&self) {
        self.set_interceptor(|_, _| ());
    }

    /// The requests that have arrived since the last call.
    pub fn take_requests(&self) -> Vec<Request> {
        std::mem::take(&mut self.state.requests.lock().unwrap())
    }
}

impl ServerState {
    fn serve_connection(&self, mut stream: &TcpStream) -> io::Result<()> {
        stream.set_nodelay(true)?;
        let mut lines = BufReader::new(stream).lines().map_while(Result::ok);
        while let Some(request) = read_request(&mut lines) {
            self.requests.lock().unwrap().push(request.clone());
            let not_found = |_| Response::new(404, "Content-Type: text/html", "<h1>Not found</h1>");
            let mut response = self.read_file(&request).unwrap_or_else(not_found);
            let interceptor = self.interceptor.lock().unwrap().clone();
            interceptor(&request, &mut response);

            let mut message = Vec::new();
            let length = response.body.len();
            write!(message, "HTTP/1.1 {} Status\r\n", response.status)?;
            for header in &response.headers {
                write!(message, "{header}\r\n")?;
            }
            write!(message, "Content-Length: {length}\r\n\r\n")?;
            let sent_length = response.close_after.unwrap_or(length).min(length);
            message.extend(&response.body[..sent_length]);
            stream.write_all(&message)?;
            if response.close_after.is_some() {
                break;
            }
        }
        Ok(())
    }

    fn read_file(&self, request: &Request) -> io::Result<Response> {
        let mut file = File::open(self.directory.join(&request.name))?;
        let size = file.metadata()?.len();
        let Range { start, end } = request.range.clone().unwrap_or(0..size);
        let mut body = Vec::new();
        file.seek(SeekFrom::Start(start))?;
        let end = start + file.take(end - start).read_to_end(&mut body)? as u64;
        Ok(match request.range {
            None => Response::new(200, "Accept-Ranges: bytes", body),
            Some(_) if body.is_empty() => Response::new(416, "Accept-Ranges: bytes", body),
            Some(_) => {
                let header = format!("Content-Range: bytes {start}-{}/{size}", end - 1);
                Response::new(206, &header, body)
            }
        })
    }
}

fn read_request(lines: &mut impl Iterator<Item = String>) -> Option<Request> {
    let name = lines.next()?.split(' ').nth(1)?[1..].to_owned();
    let mut range = None;
    for line in lines.take_while(|line| !line.is_empty()) {
        if let Some(bounds) = line.to_ascii_lowercase().strip_prefix("range: bytes=") {
            let (first, last) = bounds.split_once('-')?;
            range = Some(first.parse().ok()?..last.parse::<u64>().ok()? + 1);
        }
    }
    Some(Request { name, range })
}
