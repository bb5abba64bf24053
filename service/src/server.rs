//! Accepts connections, enforces their timeouts, and shuts down gracefully.

use std::io;
use std::net::{SocketAddr, ToSocketAddrs};
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::http::Request;
use boxbase_query::Tablebase;
use hyper::server::conn::http1;
use hyper::service::{Service, service_fn};
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::server::graceful::{GracefulShutdown, Watcher};
use hyper_util::service::TowerToHyperService;
use tokio::net::{TcpListener, TcpStream};
use tokio::runtime::Runtime;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio_io_timeout::TimeoutStream;

use crate::engine::Engine;
use crate::limits::Limits;
use crate::routes::{AppState, create_router};
use crate::settings::Settings;
use crate::socket::Socket;
use crate::table_monitor::TableMonitor;

/// Delay before the next `accept` after one has failed, for example for lack of file descriptors.
const ACCEPT_RETRY_DELAY: Duration = Duration::from_millis(50);

/// A server that is bound to an address, and responds once [`Server::run`] is called.
pub struct Server {
    runtime: Runtime,
    listener: TcpListener,
    address: SocketAddr,
    engine: Arc<Engine>,
    settings: Settings,
}

impl Server {
    /// Listens on `address`. The budget of `tablebase` limits the solves on demand.
    ///
    /// # Errors
    /// If `address` cannot be bound, or threads cannot be spawned.
    pub fn bind(
        address: impl ToSocketAddrs,
        tablebase: Tablebase,
        limits: Limits,
    ) -> io::Result<Self> {
        maximize_open_file_limit();
        let addresses: Vec<_> = address.to_socket_addrs()?.collect();
        let runtime = Runtime::new()?;
        let listener = runtime.block_on(TcpListener::bind(addresses.as_slice()))?;
        Ok(Self {
            runtime,
            address: listener.local_addr()?,
            listener,
            engine: Engine::new(tablebase, limits).into(),
            settings: Settings::default(),
        })
    }

    /// Replaces the default settings.
    #[must_use]
    pub fn with_settings(self, settings: Settings) -> Self {
        Self { settings, ..self }
    }

    /// The address that the server listens on.
    ///
    /// # Errors
    /// If the operating system cannot report it.
    pub fn address(&self) -> io::Result<SocketAddr> {
        self.listener.local_addr()
    }

    /// Installs handlers for Ctrl-C and SIGTERM. The future completes when the first of them arrives.
    ///
    /// # Errors
    /// If the handlers cannot be installed.
    pub fn catch_signals(&self) -> io::Result<impl Future<Output = ()> + use<>> {
        let _runtime = self.runtime.enter();
        #[cfg(unix)]
        let signals = {
            use tokio::signal::unix::{SignalKind, signal};
            [
                signal(SignalKind::interrupt())?,
                signal(SignalKind::terminate())?,
            ]
        };
        #[cfg(windows)]
        let signals = [tokio::signal::windows::ctrl_c()?];
        let arrivals = signals.map(|mut signal| Box::pin(async move { signal.recv().await }));
        Ok(async { drop(futures_util::future::select_all(arrivals).await) })
    }

    /// Serves until `stop` completes, and then finishes the requests in progress. This replaces the
    /// tablebase's error handler with one that logs through `tracing`.
    pub fn run(self, stop: impl Future<Output = ()>) {
        let Self {
            runtime,
            listener,
            address,
            engine,
            settings,
        } = self;
        let required_positions = settings.required_positions.clone();
        let state = AppState {
            engine: engine.clone(),
            jobs: Arc::default(),
            table_monitor: TableMonitor::new(engine.tablebase.clone(), required_positions).into(),
        };
        runtime.spawn(engine.thread_pools.clone().measure_lookup_rate());
        runtime.spawn(state.jobs.clone().remove_expired_leases());
        runtime.spawn(state.table_monitor.clone().run());
        let router = create_router(state, settings, address);
        runtime.block_on(async {
            let connections = GracefulShutdown::new();
            let permits = Arc::new(Semaphore::new(engine.limits.connections));
            let mut stop = pin!(stop);
            loop {
                let connection = tokio::select! {
                    () = &mut stop => break,
                    connection = Connection::accept(&listener, &permits) => connection,
                };
                tokio::spawn(connection.serve(
                    engine.clone(),
                    router.clone(),
                    connections.watcher(),
                ));
            }
            drop(listener);
            tracing::info!("shutting down after the requests in progress");
            let timeout = engine.limits.request_time;
            if tokio::time::timeout(timeout, connections.shutdown())
                .await
                .is_err()
            {
                tracing::warn!("shut down with responses still unsent after {timeout:?}");
            }
        });
        // Does not wait for cancelled solves to return.
        runtime.shutdown_background();
    }
}

struct Connection {
    stream: TcpStream,
    peer: SocketAddr,
    /// Counts the connection against [`Limits::connections`].
    _permit: OwnedSemaphorePermit,
}

impl Connection {
    async fn accept(listener: &TcpListener, permits: &Arc<Semaphore>) -> Self {
        let _permit = permits
            .clone()
            .acquire_owned()
            .await
            .expect("the semaphore is never closed");
        loop {
            match listener.accept().await {
                Ok((stream, peer)) => {
                    return Self {
                        stream,
                        peer,
                        _permit,
                    };
                }
                Err(error) => tracing::warn!("cannot accept a connection: {error}"),
            }
            tokio::time::sleep(ACCEPT_RETRY_DELAY).await;
        }
    }

    async fn serve(self, engine: Arc<Engine>, router: Router, shutdown: Watcher) {
        let Self {
            stream,
            peer,
            _permit,
        } = self;
        // This fails only if the socket is already closed.
        stream.set_nodelay(true).ok();
        let socket = Socket::new(stream);
        let mut stream = TimeoutStream::new(socket.clone());
        stream.set_write_timeout(Some(engine.limits.client_time));
        let router = TowerToHyperService::new(router);
        let service = service_fn(|mut request: Request<_>| {
            request.extensions_mut().insert(peer);
            let response = router.call(request);
            // A disconnect drops the response future, which cancels its work.
            async {
                tokio::select! {
                    biased;
                    Ok(response) = response => Ok(response),
                    error = socket.wait_for_disconnect() => Err(error),
                }
            }
        });
        let connection = http1::Builder::new()
            .timer(TokioTimer::new())
            .header_read_timeout(engine.limits.client_time)
            .half_close(true)
            .max_header_size(engine.limits.head_bytes)
            // Sends a body from its own buffer, which the byte budget accounts for, and not from a copy.
            .writev(true)
            .serve_connection(TokioIo::new(Box::pin(stream)), service);
        engine.metrics.connections.inc();
        if let Err(error) = shutdown.watch(connection).await {
            tracing::debug!(%peer, "connection lost: {error}");
        }
        engine.metrics.connections.dec();
    }
}

/// Raises the soft limit on open files. With the usual 1,024, idle connections could prevent a new table
/// from being opened.
fn maximize_open_file_limit() {
    #[cfg(unix)]
    {
        use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
        /// macOS reports an unlimited hard limit, but may reject a soft limit above this.
        const OPEN_MAX: u64 = 10_240;
        let Rlimit { current, maximum } = getrlimit(Resource::Nofile);
        let set_soft_limit = |current| setrlimit(Resource::Nofile, Rlimit { current, maximum });
        if let Err(error) = set_soft_limit(maximum)
            .or_else(|_| set_soft_limit(current.map(|file_count| file_count.max(OPEN_MAX))))
        {
            tracing::debug!("cannot raise the limit on open files: {error}");
        }
    }
}
