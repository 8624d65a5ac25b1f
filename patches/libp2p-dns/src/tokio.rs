//! The transport, for the Tokio runtime.

use std::{
    io,
    pin::Pin,
    sync::Arc,
    task::{Context, Poll},
};

use libp2p_core::{
    Multiaddr,
    multiaddr::Protocol,
    transport::{DialOpts, ListenerId, TransportError, TransportEvent},
};
use parking_lot::Mutex;

use crate::{ResolverConfig, ResolverOpts};

/// Passes everything on to another transport, with an IP address in place of a leading `/dns/NAME`.
pub struct Transport<T>(Arc<Mutex<T>>);

impl<T> Transport<T> {
    /// This never fails.
    pub fn system(inner: T) -> io::Result<Self> {
        Ok(Self::custom(inner, ResolverConfig, ResolverOpts))
    }

    /// The same as [`Self::system`].
    pub fn custom(inner: T, _: ResolverConfig, _: ResolverOpts) -> Self {
        Self(Arc::new(Mutex::new(inner)))
    }
}

/// The addresses to try for this one, in order.
async fn resolve(address: Multiaddr) -> io::Result<Vec<Multiaddr>> {
    let Some(Protocol::Dns(name)) = address.iter().next() else { return Ok(vec![address]) };
    let found = tokio::net::lookup_host((&*name, 0)).await?;
    Ok(found.filter_map(|socket| address.replace(0, |_| Some(socket.ip().into()))).collect())
}

impl<T> libp2p_core::Transport for Transport<T>
where
    T: libp2p_core::Transport + Send + Unpin + 'static,
    T::Error: Send + Sync,
    T::Dial: Send,
    T::ListenerUpgrade: Send,
{
    type Output = T::Output;
    type Error = io::Error;
    type ListenerUpgrade = Pin<Box<dyn Future<Output = io::Result<T::Output>> + Send>>;
    type Dial = Self::ListenerUpgrade;

    fn listen_on(
        &mut self,
        id: ListenerId,
        address: Multiaddr,
    ) -> Result<(), TransportError<io::Error>> {
        self.0.lock().listen_on(id, address).map_err(|error| error.map(io::Error::other))
    }

    fn remove_listener(&mut self, id: ListenerId) -> bool {
        self.0.lock().remove_listener(id)
    }

    fn dial(
        &mut self,
        address: Multiaddr,
        options: DialOpts,
    ) -> Result<Self::Dial, TransportError<io::Error>> {
        let inner = self.0.clone();
        Ok(Box::pin(async move {
            let mut failure = io::Error::new(io::ErrorKind::NotFound, "the name has no address");
            for address in resolve(address).await? {
                let dialing = inner.lock().dial(address, options).map_err(io::Error::other)?;
                match dialing.await {
                    Ok(connection) => return Ok(connection),
                    Err(error) => failure = io::Error::other(error),
                }
            }
            Err(failure)
        }))
    }

    fn poll(
        self: Pin<&mut Self>,
        context: &mut Context<'_>,
    ) -> Poll<TransportEvent<Self::ListenerUpgrade, io::Error>> {
        Pin::new(&mut *self.0.lock()).poll(context).map(|event| {
            let event = event.map_err(io::Error::other);
            event.map_upgrade(|upgrade| {
                Box::pin(async { upgrade.await.map_err(io::Error::other) }) as _
            })
        })
    }
}
