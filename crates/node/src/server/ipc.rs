//! JSON-RPC over a Unix socket, as geth has it: values follow each other with no framing.

use std::{
    fs, io,
    os::unix::{
        fs::{FileTypeExt, MetadataExt, PermissionsExt},
        net,
    },
    path::{Path, PathBuf},
    sync::Arc,
};

use axum::{body::Bytes, serve::Listener};
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::{UnixListener, UnixStream},
};
use tokio_util::bytes::BytesMut;

use super::{Server, exchange::Transport};
use crate::node::Protocol;

const READ_SIZE: usize = 16 << 10;

/// A Unix socket that only its owner may use. Its file is removed when the node stops.
pub struct IpcListener {
    listener: net::UnixListener,
    file: SocketFile,
}

pub(super) struct SocketFile {
    path: PathBuf,
    inode: u64,
}

impl IpcListener {
    /// Takes the place of any socket at `path`, as anvil does, but of no other file.
    pub fn bind(path: &Path) -> io::Result<Self> {
        match path.symlink_metadata() {
            Ok(old) if old.file_type().is_socket() => fs::remove_file(path)?,
            Ok(_) => return Err(io::Error::other("a file that is not a socket is in the way")),
            Err(_) => {}
        }
        let listener = net::UnixListener::bind(path)?;
        let file = SocketFile { path: path.to_owned(), inode: path.metadata()?.ino() };
        fs::set_permissions(path, fs::Permissions::from_mode(0o600))?;
        Ok(Self { listener, file })
    }
}

impl Drop for SocketFile {
    fn drop(&mut self) {
        // Another node may have taken the path since.
        if self.path.symlink_metadata().is_ok_and(|file| file.ino() == self.inode) {
            fs::remove_file(&self.path).ok();
        }
    }
}

impl Server {
    pub(super) fn listen_for_ipc(self: &Arc<Self>, ipc: IpcListener) -> io::Result<SocketFile> {
        ipc.listener.set_nonblocking(true)?;
        let mut listener = UnixListener::from_std(ipc.listener)?;
        let server = self.clone();
        tokio::spawn(async move {
            loop {
                let (stream, _) = Listener::accept(&mut listener).await;
                let Ok(descriptor) = server.connections.clone().try_acquire_owned() else {
                    continue;
                };
                let max_size = server.guard.request_size();
                let connection = Ipc { stream, values: Values::default(), max_size };
                let serving = server.clone().serve_messages(connection, Protocol::Ethereum);
                tokio::spawn(async move {
                    serving.await;
                    drop(descriptor);
                });
            }
        });
        Ok(ipc.file)
    }
}

struct Ipc {
    stream: UnixStream,
    values: Values,
    max_size: usize,
}

impl Transport for Ipc {
    /// Even an empty write fails if the client has closed both directions.
    fn is_half_closed(&self) -> bool {
        self.stream
            .try_write(&[])
            .err()
            .is_none_or(|error| error.kind() == io::ErrorKind::WouldBlock)
    }

    async fn receive(&mut self) -> Option<Bytes> {
        loop {
            if let Some(value) = self.values.next() {
                return Some(value);
            }
            let buffer = &mut self.values.buffer;
            buffer.reserve(READ_SIZE);
            if buffer.len() > self.max_size || self.stream.read_buf(buffer).await.ok()? == 0 {
                return None;
            }
        }
    }

    async fn send_all(&mut self, texts: Vec<String>) -> Option<()> {
        let lines: String = texts.iter().flat_map(|text| [text, "\n"]).collect();
        self.stream.write_all(lines.as_bytes()).await.ok()
    }
}

/// Splits a stream into JSON objects and arrays, reading each byte once. Any other text ends with its line,
/// and is then refused as a request.
#[derive(Default)]
struct Values {
    buffer: BytesMut,
    scanned: usize,
    depth: usize,
    is_in_string: bool,
    is_escaped: bool,
}

impl Iterator for Values {
    type Item = Bytes;

    fn next(&mut self) -> Option<Bytes> {
        while let Some(&byte) = self.buffer.get(self.scanned) {
            self.scanned += 1;
            match byte {
                _ if self.is_escaped => self.is_escaped = false,
                b'\\' if self.is_in_string => self.is_escaped = true,
                b'"' if self.depth > 0 => self.is_in_string = !self.is_in_string,
                _ if self.is_in_string => {}
                b'{' | b'[' => self.depth += 1,
                b'}' | b']' if self.depth > 1 => self.depth -= 1,
                b'\n' if self.depth > 0 => {}
                b'}' | b']' | b'\n' => {
                    let value = self.buffer.split_to(self.scanned).freeze();
                    (self.scanned, self.depth) = (0, 0);
                    if !value.trim_ascii().is_empty() {
                        return Some(value);
                    }
                }
                _ => {}
            }
        }
        None
    }
}
