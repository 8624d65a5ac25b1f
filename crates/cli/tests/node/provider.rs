//! A JSON-RPC provider on loopback that answers as a test tells it, over HTTP or WebSocket, with or without TLS.

use std::{
    io::{self, BufRead, BufReader, Read, Write},
    net::TcpListener,
    sync::{Arc, Mutex},
    thread,
    time::Instant,
};

use rustls::{ServerConfig, ServerConnection, StreamOwned, pki_types::PrivatePkcs8KeyDer};
use serde_json::{Value, json};
use tungstenite::{Message, WebSocket, handshake::derive_accept_key, protocol::Role};

pub enum Answer {
    Result(Value),
    Error(Value),
    /// A status with any header lines after it, and a body. It answers a whole batch.
    Http(&'static str, String),
}

impl From<Result<Value, Value>> for Answer {
    fn from(result: Result<Value, Value>) -> Self {
        result.map_or_else(Self::Error, Self::Result)
    }
}

/// A call that the provider got.
#[derive(Clone, Debug)]
pub struct Call {
    pub method: String,
    pub params: Value,
    /// The head of its HTTP request or WebSocket handshake, in lower case.
    pub head: String,
    pub is_batched: bool,
    pub time: Instant,
}

pub struct Provider {
    pub url: String,
    calls: Arc<Mutex<Vec<Call>>>,
}

type Answerer = dyn Fn(Call) -> Answer + Send + Sync;

impl Provider {
    pub fn start(answer: impl Fn(&Call) -> Answer + Send + Sync + 'static) -> Self {
        Self::start_with(None, answer)
    }

    /// Also gives the provider's self-signed certificate, in PEM.
    #[cfg_attr(not(target_os = "linux"), allow(dead_code))]
    pub fn start_with_tls(
        answer: impl Fn(&Call) -> Answer + Send + Sync + 'static,
    ) -> (Self, String) {
        let made = rcgen::generate_simple_self_signed(["127.0.0.1".to_owned()]).unwrap();
        let key = PrivatePkcs8KeyDer::from(made.key_pair.serialize_der());
        #[allow(deprecated)]
        let crypto = Arc::new(rustls::crypto::ring::default_provider());
        let config = ServerConfig::builder_with_provider(crypto)
            .with_safe_default_protocol_versions()
            .unwrap()
            .with_no_client_auth()
            .with_single_cert(vec![made.cert.der().clone()], key.into())
            .unwrap();
        (Self::start_with(Some(config.into()), answer), made.cert.pem())
    }

    fn start_with(
        tls: Option<Arc<ServerConfig>>,
        answer: impl Fn(&Call) -> Answer + Send + Sync + 'static,
    ) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let scheme = if tls.is_some() { "https" } else { "http" };
        let url = format!("{scheme}://{}", listener.local_addr().unwrap());
        let calls = Arc::new(Mutex::new(Vec::new()));
        let log = calls.clone();
        let answer: Arc<Answerer> = Arc::new(move |call| {
            log.lock().unwrap().push(call.clone());
            answer(&call)
        });
        thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let (answer, tls) = (answer.clone(), tls.clone());
                thread::spawn(move || match tls {
                    Some(tls) => {
                        let connection = ServerConnection::new(tls).unwrap();
                        converse(StreamOwned::new(connection, stream), &*answer)
                    }
                    None => converse(stream, &*answer),
                });
            }
        });
        Self { url, calls }
    }

    /// The calls since this was last asked.
    pub fn take_calls(&self) -> Vec<Call> {
        std::mem::take(&mut self.calls.lock().unwrap())
    }

    /// The methods of [`Self::take_calls`], in alphabetical order.
    pub fn take_methods(&self) -> Vec<String> {
        let mut methods: Vec<_> = self.take_calls().into_iter().map(|call| call.method).collect();
        methods.sort();
        methods
    }
}

/// Serves `answer(method, params)`, which gives a result or an error object, and gives the URL.
pub fn serve(
    answer: impl Fn(&str, &Value) -> Result<Value, Value> + Send + Sync + 'static,
) -> String {
    Provider::start(move |call| answer(&call.method, &call.params).into()).url
}

/// The lines of a request up to its body.
pub fn read_head(reader: &mut impl BufRead) -> io::Result<String> {
    let mut head = String::new();
    while reader.read_line(&mut head)? > 2 {}
    Ok(head)
}

fn header<'a>(head: &'a str, wanted: &str) -> Option<&'a str> {
    let mut fields = head.lines().filter_map(|line| line.split_once(": "));
    fields.find(|(name, _)| name.eq_ignore_ascii_case(wanted)).map(|(_, value)| value)
}

fn converse(stream: impl Read + Write, answer: &Answerer) -> Option<()> {
    let mut reader = BufReader::new(stream);
    let head = read_head(&mut reader).ok()?;
    if let Some(key) = header(&head, "sec-websocket-key") {
        let mut stream = reader.into_inner();
        let accept = derive_accept_key(key.as_bytes());
        let upgrade = "Connection: Upgrade\r\nUpgrade: websocket\r\nSec-WebSocket-Accept";
        stream
            .write_all(format!("HTTP/1.1 101 OK\r\n{upgrade}: {accept}\r\n\r\n").as_bytes())
            .ok()?;
        let mut socket = WebSocket::from_raw_socket(stream, Role::Server, None);
        loop {
            let request = serde_json::from_slice(&socket.read().ok()?.into_data()).ok()?;
            // Any other status stands for a connection that breaks.
            let ("200 OK", body) = respond(&request, &head, answer) else { return None };
            socket.send(Message::text(body)).ok()?;
        }
    }
    let length = header(&head, "content-length")?.parse().ok()?;
    let request = serde_json::from_reader(reader.by_ref().take(length)).ok()?;
    let (status, body) = respond(&request, &head, answer);
    let length = body.len();
    let response =
        format!("HTTP/1.1 {status}\r\nConnection: close\r\nContent-Length: {length}\r\n\r\n{body}");
    let mut stream = reader.into_inner();
    stream.write_all(response.as_bytes()).and_then(|()| stream.flush()).ok()
}

/// The status and the body for a request or a batch.
fn respond(request: &Value, head: &str, answer: &Answerer) -> (&'static str, String) {
    let batch = request.as_array();
    let mut replies = Vec::new();
    for one in batch.map_or(std::slice::from_ref(request), Vec::as_slice) {
        let call = Call {
            method: one["method"].as_str().unwrap().to_owned(),
            params: one["params"].clone(),
            head: head.to_lowercase(),
            is_batched: batch.is_some(),
            time: Instant::now(),
        };
        replies.push(match answer(call) {
            Answer::Result(result) => {
                json!({ "jsonrpc": "2.0", "id": one["id"], "result": result })
            }
            Answer::Error(error) => json!({ "jsonrpc": "2.0", "id": one["id"], "error": error }),
            Answer::Http(status, body) => return (status, body),
        });
    }
    // The replies to a batch may come in any order.
    replies.reverse();
    ("200 OK", if batch.is_some() { json!(replies) } else { replies.remove(0) }.to_string())
}

/// Passes a request on to the node at a port.
pub fn relay(port: u16, method: &str, params: &Value) -> Result<Value, Value> {
    let mut reply = super::running::try_request(port, method, params.clone()).unwrap();
    reply.get_mut("result").map(Value::take).ok_or(reply["error"].take())
}
