//! A page for one user on this machine, behind the same guard as the node's ports.

use std::{io, net::TcpListener, sync::mpsc, thread};

use axum::{
    Router, body,
    body::Bytes,
    extract::Request,
    http::{Method, StatusCode, header},
    response::{IntoResponse, Response},
};
use tokio::{runtime, sync::oneshot};

use super::Guard;

const MAX_BODY: usize = 1 << 20;

/// The page may load and contact nothing but this server, run no script that is within it, and be
/// shown in no other page.
const POLICY: &str = "default-src 'self'; img-src 'self' data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'";

/// A media type, and the contents.
pub type Resource = (&'static str, Vec<u8>);

/// A path, and for a POST its body.
type Question = (String, Option<Bytes>, oneshot::Sender<Option<Resource>>);

/// Serves until the process ends. `answer` runs in the calling thread, one request after another. It
/// gets the path and, for a POST, the body.
pub fn serve_page(
    listener: TcpListener,
    guard: Guard,
    mut answer: impl FnMut(&str, Option<&[u8]>) -> Option<Resource>,
) -> io::Result<()> {
    let (questions, inbox) = mpsc::channel::<Question>();
    let runtime = runtime::Builder::new_current_thread().enable_all().build()?;
    listener.set_nonblocking(true)?;
    let router = Router::new()
        .fallback(move |request: Request| respond(request, guard.clone(), questions.clone()));
    let server = thread::spawn(move || {
        runtime.block_on(async {
            axum::serve(tokio::net::TcpListener::from_std(listener)?, router).await
        })
    });
    for (path, body, reply) in inbox {
        // A browser that has gone wants no answer.
        reply.send(answer(&path, body.as_deref())).ok();
    }
    server.join().unwrap_or_else(|_| Err(io::Error::other("the server failed")))
}

async fn respond(request: Request, guard: Guard, questions: mpsc::Sender<Question>) -> Response {
    if let Some(reason) = guard.refusal(request.headers()) {
        return (StatusCode::FORBIDDEN, reason.split(';').next().unwrap_or_default().to_owned())
            .into_response();
    }
    let path = request.uri().path().to_owned();
    let is_post = request.method() == Method::POST;
    let Ok(body) = body::to_bytes(request.into_body(), MAX_BODY).await else {
        return (StatusCode::PAYLOAD_TOO_LARGE, "a request may have 1 MiB").into_response();
    };
    let (reply, answer) = oneshot::channel();
    questions.send((path, is_post.then_some(body), reply)).ok();
    let Ok(Some((media_type, contents))) = answer.await else {
        return StatusCode::NOT_FOUND.into_response();
    };
    let headers = [
        (header::CONTENT_TYPE, media_type),
        (header::CONTENT_SECURITY_POLICY, POLICY),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (header::CACHE_CONTROL, "no-store"),
    ];
    (headers, contents).into_response()
}
