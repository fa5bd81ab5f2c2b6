//! What each HTTP request gets.

use http_body_util::Full;
use hyper::body::{Bytes, Incoming};
use hyper::header::{self, HeaderValue};
use hyper::{Method, Request, StatusCode};
use serde::{Deserialize, Serialize};
use tungstenite::handshake::server::create_response_with_body;

use crate::door::Visit;
use crate::farewell::Farewell;
use crate::{Module, origin};

type Response = hyper::Response<Full<Bytes>>;

const CONTENT_POLICY: &str = "default-src 'self'; script-src 'self' 'wasm-unsafe-eval'; \
    img-src data:; frame-ancestors 'none'";

#[derive(Serialize, Deserialize)]
pub(crate) struct Health {
    status: String,
    rooms: usize,
    clients: usize,
    pub(crate) seats: usize,
    pub(crate) tick_rate: u32,
}

pub(crate) async fn answer(visit: &Visit, request: Request<Incoming>) -> Response {
    let (shared, settings) = (&visit.shared, &visit.shared.settings);
    let path: Vec<&str> = request.uri().path().split('/').skip(1).collect();
    let is_for_a_ticket = matches!(*path, ["rooms", _, "tickets"]);
    let allowed = if is_for_a_ticket { "POST" } else { "GET, HEAD" };
    if !allowed.split(", ").any(|method| method == request.method().as_str()) {
        let mut response = text(StatusCode::METHOD_NOT_ALLOWED, &format!("use {allowed} here"));
        response.headers_mut().insert(header::ALLOW, HeaderValue::from_static(allowed));
        return response;
    }
    match *path {
        ["rooms", ..] if !origin::is_allowed(request.headers(), &settings.origins) => {
            shared.metrics.note_farewell(Farewell::ForeignOrigin);
            refusal(Farewell::ForeignOrigin)
        }
        ["rooms", room, "tickets"] => {
            visit.ask_for_ticket(room).await.map_or_else(refusal, |welcome| json(&welcome))
        }
        // A page cannot read a refused handshake, so all else is refused in a close frame.
        ["rooms", room, "socket"] if request.method() == Method::GET => {
            match create_response_with_body(&request, Full::default) {
                Ok(switching) => {
                    visit.upgrade.get_or_init(|| room.to_owned());
                    switching
                }
                Err(error) => text(StatusCode::BAD_REQUEST, &error.to_string()),
            }
        }
        ["health"] => json(&Health {
            status: "ok".to_owned(),
            rooms: shared.metrics.rooms.get() as usize,
            clients: shared.clients.inside(),
            seats: settings.seats,
            tick_rate: settings.tick_rate,
        }),
        ["metrics"] => {
            let metrics =
                shared.metrics.exposition(shared.clients.inside(), settings.tick_budget());
            respond(StatusCode::OK, metrics.into(), "text/plain; version=0.0.4; charset=utf-8")
        }
        [name] => file(settings.module.as_ref(), if name.is_empty() { "index.html" } else { name }),
        _ => not_found(),
    }
}

fn file(module: Option<&Module>, name: &str) -> Response {
    match module.and_then(|module| module.file(name)) {
        Some((bytes, media_type)) => respond(StatusCode::OK, bytes, media_type),
        None if name == "index.html" => text(StatusCode::SERVICE_UNAVAILABLE, Module::HOW_TO_BUILD),
        None => not_found(),
    }
}

fn not_found() -> Response {
    text(StatusCode::NOT_FOUND, "there is no such page; a room's address is /?room=CODE")
}

fn refusal(farewell: Farewell) -> Response {
    text(farewell.status(), farewell.words().1)
}

fn text(status: StatusCode, line: &str) -> Response {
    respond(status, format!("{line}\n").into(), "text/plain; charset=utf-8")
}

fn json(value: &impl Serialize) -> Response {
    let body = serde_json::to_vec(value).expect("its keys are all names");
    respond(StatusCode::OK, body.into(), "application/json")
}

fn respond(status: StatusCode, body: Bytes, media_type: &'static str) -> Response {
    let mut response = Response::new(Full::new(body));
    *response.status_mut() = status;
    for (name, value) in [
        (header::CONTENT_TYPE, media_type),
        (header::CONNECTION, "close"),
        // A page that outlived its server's build would be refused at the handshake.
        (header::CACHE_CONTROL, "no-store"),
        (header::CONTENT_SECURITY_POLICY, CONTENT_POLICY),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
    ] {
        response.headers_mut().insert(name, HeaderValue::from_static(value));
    }
    response
}
