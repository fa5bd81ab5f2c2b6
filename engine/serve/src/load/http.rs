//! The load test's side of HTTP: one request on each connection.

use std::io;
use std::net::SocketAddr;
use std::time::Duration;

use http_body_util::{BodyExt, Empty, Limited};
use hyper::body::Bytes;
use hyper::client::conn::http1;
use hyper::header::HOST;
use hyper::http::request::Builder;
use hyper::{Request, StatusCode};
use hyper_util::rt::TokioIo;
use serde::de::DeserializeOwned;
use tokio::net::TcpStream;
use tungstenite::handshake::client::generate_key;
use tungstenite::protocol::Role;

use crate::websocket::Line;

pub(super) const PATIENCE: Duration = Duration::from_secs(10);
const MAX_BODY_BYTES: usize = 1 << 20;
const MAX_QUOTED_CHARS: usize = 120;

type AnyError = Box<dyn std::error::Error + Send + Sync>;

/// The answer's body, and the connection with what has been read of it beyond that.
async fn exchange(
    server: SocketAddr,
    request: Builder,
    expected: StatusCode,
) -> Result<(Bytes, TcpStream, Bytes), AnyError> {
    let request = request.header(HOST, server.to_string()).body(Empty::<Bytes>::new())?;
    let stream = TokioIo::new(TcpStream::connect(server).await?);
    let (mut sender, connection) = http1::handshake(stream).await?;
    let answer = async move {
        let (head, body) = sender.send_request(request).await?.into_parts();
        let body = Limited::new(body, MAX_BODY_BYTES).collect().await?.to_bytes();
        if head.status != expected {
            let text = String::from_utf8_lossy(&body);
            let line: String =
                text.chars().take_while(|&it| it != '\n').take(MAX_QUOTED_CHARS).collect();
            return Err(AnyError::from(format!("{}: {line}", head.status)));
        }
        Ok(body)
    };
    let (body, parts) =
        tokio::try_join!(answer, async { Ok(connection.without_shutdown().await?) })?;
    Ok((body, parts.io.into_inner(), parts.read_buf))
}

async fn ask(
    server: SocketAddr,
    path: &str,
    request: Builder,
    expected: StatusCode,
) -> io::Result<(Bytes, TcpStream, Bytes)> {
    let answered =
        tokio::time::timeout(PATIENCE, exchange(server, request.uri(path), expected)).await;
    let answered = answered.unwrap_or_else(|_| Err(format!("no answer in {PATIENCE:?}").into()));
    answered.map_err(|error| io::Error::other(format!("http://{server}{path}: {error}")))
}

pub(super) async fn body(method: &str, server: SocketAddr, path: &str) -> io::Result<Bytes> {
    Ok(ask(server, path, Request::builder().method(method), StatusCode::OK).await?.0)
}

pub(super) async fn json<T: DeserializeOwned>(
    method: &str,
    server: SocketAddr,
    path: &str,
) -> io::Result<T> {
    serde_json::from_slice(&body(method, server, path).await?).map_err(|error| {
        io::Error::other(format!("http://{server}{path} is not of `lagstorm serve`: {error}"))
    })
}

pub(super) async fn websocket(server: SocketAddr, path: &str) -> io::Result<Line> {
    let request = Request::builder()
        .header("Connection", "Upgrade")
        .header("Upgrade", "websocket")
        .header("Sec-WebSocket-Version", "13")
        .header("Sec-WebSocket-Key", generate_key());
    let (_, stream, unread) = ask(server, path, request, StatusCode::SWITCHING_PROTOCOLS).await?;
    Ok(Line::new(stream, &unread, Role::Client))
}
