//! The protocol's framing: a `Content-Length` header, an empty line, and JSON.

use std::io::{self, BufRead, Read, Write};

use serde::Deserialize;
use serde_json::{Value, json};

const MAX_HEADER_SIZE: u64 = 4 << 10;
const MAX_MESSAGE_SIZE: usize = 16 << 20;

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Request {
    pub seq: i64,
    pub command: String,
    pub arguments: Value,
}

fn malformed(cause: &str) -> io::Error {
    io::Error::new(
        io::ErrorKind::InvalidData,
        format!("this is not the Debug Adapter Protocol: {cause}"),
    )
}

/// Reads one request. Returns `None` if the input ends between messages.
pub(super) fn read(input: &mut impl BufRead) -> io::Result<Option<Request>> {
    let mut headers = input.take(MAX_HEADER_SIZE).lines();
    let mut length = None;
    loop {
        match (headers.next().transpose()?, length) {
            (None, None) => return Ok(None),
            (None, _) => return Err(malformed("a header breaks off")),
            (Some(line), Some(_)) if line.is_empty() => break,
            (Some(line), _) => match line.split_once(':') {
                Some((name, value)) if name.eq_ignore_ascii_case("Content-Length") => {
                    let size = value.trim().parse().ok().filter(|&size| size <= MAX_MESSAGE_SIZE);
                    length =
                        Some(size.ok_or_else(|| {
                            malformed("Content-Length is no number up to 16 MiB")
                        })?);
                }
                None if !line.is_empty() => {
                    return Err(malformed("a message starts with Content-Length"));
                }
                _ => {}
            },
        }
    }
    let mut body = vec![0; length.unwrap_or(0)];
    input.read_exact(&mut body).map_err(|_| malformed("a message breaks off"))?;
    serde_json::from_slice(&body).map(Some).map_err(|error| malformed(&error.to_string()))
}

pub(super) struct Outbox<W> {
    pub output: W,
    pub sent: i64,
}

impl<W: Write> Outbox<W> {
    pub(super) fn respond(
        &mut self,
        request: &Request,
        result: Result<Value, String>,
    ) -> io::Result<()> {
        let mut message = json!({ "type": "response", "request_seq": request.seq, "command": request.command, "success": result.is_ok() });
        match result {
            Ok(body) => message["body"] = body,
            Err(error) => {
                // The text goes in a variable, because braces in `format` would be read as
                // placeholders.
                let details = json!({ "id": 1, "format": "{cause}", "variables": { "cause": error }, "showUser": request.command == "launch" });
                message["message"] = error.into();
                message["body"] = json!({ "error": details });
            }
        }
        self.send(message)
    }

    pub(super) fn send_event(&mut self, event: &str, body: Value) -> io::Result<()> {
        self.send(json!({ "type": "event", "event": event, "body": body }))
    }

    fn send(&mut self, mut message: Value) -> io::Result<()> {
        self.sent += 1;
        message["seq"] = self.sent.into();
        let text = message.to_string();
        write!(self.output, "Content-Length: {}\r\n\r\n{text}", text.len())?;
        self.output.flush()
    }
}
