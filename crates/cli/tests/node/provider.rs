//! A JSON-RPC provider on loopback that answers as a test tells it.

use std::{
    io::{self, BufRead, BufReader, Read, Write},
    net::{TcpListener, TcpStream},
    sync::Arc,
    thread,
};

use serde_json::{Value, json};

/// Serves `answer(method, params)`, which gives a result or an error object, and gives the URL.
pub fn serve(
    answer: impl Fn(&str, &Value) -> Result<Value, Value> + Send + Sync + 'static,
) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    let answer = Arc::new(answer);
    thread::spawn(move || {
        for stream in listener.incoming().flatten() {
            let answer = answer.clone();
            thread::spawn(move || answer_one(stream, &*answer));
        }
    });
    url
}

/// The lines of a request up to its body.
pub fn read_head(reader: &mut impl BufRead) -> io::Result<String> {
    let mut head = String::new();
    while reader.read_line(&mut head)? > 2 {}
    Ok(head)
}

fn answer_one(
    mut stream: TcpStream,
    answer: &dyn Fn(&str, &Value) -> Result<Value, Value>,
) -> io::Result<()> {
    let mut reader = BufReader::new(&stream);
    let head = read_head(&mut reader)?.to_lowercase();
    let length = head.lines().find_map(|line| line.strip_prefix("content-length: ")?.parse().ok());
    let request: Value = serde_json::from_reader(reader.take(length.unwrap_or(0)))?;
    let body = match answer(request["method"].as_str().unwrap(), &request["params"]) {
        Ok(result) => json!({ "jsonrpc": "2.0", "id": request["id"], "result": result }),
        Err(error) => json!({ "jsonrpc": "2.0", "id": request["id"], "error": error }),
    };
    let body = body.to_string();
    write!(
        stream,
        "HTTP/1.1 200 OK\r\nConnection: close\r\nContent-Length: {}\r\n\r\n{body}",
        body.len()
    )
}

/// Passes a request on to the node at a port.
pub fn relay(port: u16, method: &str, params: &Value) -> Result<Value, Value> {
    let mut reply = super::running::try_request(port, method, params.clone()).unwrap();
    reply.get_mut("result").map(Value::take).ok_or(reply["error"].take())
}
