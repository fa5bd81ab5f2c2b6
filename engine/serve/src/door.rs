//! One TCP connection: its one HTTP request, the WebSocket that may follow, and its closing.

use std::convert::Infallible;
use std::future::poll_fn;
use std::net::IpAddr;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use hyper::body::Bytes;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::TokioIo;
use lagstorm_web::Welcome;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;
use tokio::sync::mpsc::UnboundedSender;
use tokio::sync::{oneshot, watch};
use tokio::time::timeout;
use tungstenite::protocol::Role;

use crate::code::Code;
use crate::directory::{Joiner, Loan, Way};
use crate::farewell::Farewell;
use crate::gate::Permit;
use crate::host::Shared;
use crate::routes;
use crate::websocket::Line;

const MAX_HEADER_BYTES: usize = 32 << 10;
/// A request and its answer may take this many of the server's timeouts: the module is large.
const TIMEOUTS_PER_REQUEST: u32 = 6;
const LINGER: Duration = Duration::from_secs(1);
const LINGER_BYTES: u64 = 1 << 20;

pub(crate) struct Visit {
    pub(crate) shared: Arc<Shared>,
    directory: UnboundedSender<Joiner>,
    ip: IpAddr,
    /// The room that it asked for, once it has become a WebSocket.
    pub(crate) upgrade: OnceLock<String>,
    _permit: Permit,
}

impl Visit {
    pub(crate) fn new(
        shared: Arc<Shared>,
        directory: UnboundedSender<Joiner>,
        ip: IpAddr,
        permit: Permit,
    ) -> Self {
        Self { shared, directory, ip, upgrade: OnceLock::new(), _permit: permit }
    }

    pub(crate) async fn attend(self, stream: TcpStream, mut stopping: watch::Receiver<()>) {
        let limit = self.shared.settings.timeout.saturating_mul(TIMEOUTS_PER_REQUEST);
        // Boxed, so that its buffers are not kept for as long as a WebSocket lasts.
        let answered = tokio::select! {
            answered = Box::pin(timeout(limit, self.answer(stream))) => answered,
            _ = stopping.changed() => return,
        };
        let Ok((mut stream, unread)) = answered else { return };
        if let Some(room) = self.upgrade.get() {
            let line = Box::new(Line::new(stream, &unread, Role::Server));
            drop(unread);
            let (lender, given_back) = oneshot::channel();
            self.join(room, Way::Socket(Loan { line, lender }));
            let Ok((line, farewell)) = given_back.await else { return };
            stream = line.close(farewell);
        }
        // Closing with bytes unread would reset the connection, and the answer could be lost.
        let _ = Box::pin(timeout(LINGER, async {
            stream.shutdown().await?;
            tokio::io::copy(&mut stream.take(LINGER_BYTES), &mut tokio::io::sink()).await
        }))
        .await;
    }

    async fn answer(&self, stream: TcpStream) -> (TcpStream, Bytes) {
        let service = service_fn(|request| {
            Box::pin(async move { Ok::<_, Infallible>(routes::answer(self, request).await) })
        });
        let mut connection = http1::Builder::new()
            .max_buf_size(MAX_HEADER_BYTES)
            .half_close(true)
            .serve_connection(TokioIo::new(stream), service);
        // Hyper has answered a bad request itself.
        let _ = poll_fn(|context| connection.poll_without_shutdown(context)).await;
        let parts = connection.into_parts();
        (parts.io.into_inner(), parts.read_buf)
    }

    pub(crate) async fn ask_for_ticket(&self, room: &str) -> Result<Welcome, Farewell> {
        let (answer, answered) = oneshot::channel();
        self.join(room, Way::Ticket(answer));
        answered.await.unwrap_or(Err(Farewell::Stopping))
    }

    fn join(&self, room: &str, way: Way) {
        let code = Code::parse(room).ok_or(Farewell::BadCode);
        match code.and_then(|code| Ok((code, self.shared.clients.enter(self.ip)?))) {
            Ok((code, permit)) => {
                if let Err(unsent) = self.directory.send(Joiner { code, permit, way }) {
                    unsent.0.way.refuse(Farewell::Stopping);
                }
            }
            Err(farewell) => {
                self.shared.metrics.note_farewell(farewell);
                way.refuse(farewell);
            }
        }
    }
}
