//! Ordered keys with history, for pila's chains.
//!
//! A [`View`] is the store at one moment, plus writes of its own that nobody else sees.
//! [`Store::commit`] makes those writes part of the store, all or none, and [`Store::sync`] puts
//! every commit so far on the disk. A [`History`] keeps what some keys held at earlier versions.
//!
//! ```
//! use pila_store::Store;
//!
//! let store = Store::temporary();
//! let (before, mut view) = (store.latest(), store.latest());
//! view.set(*b"key", b"value".to_vec());
//! store.commit(view)?;
//! store.sync()?;
//!
//! assert_eq!(store.synced().get(b"key")?.unwrap(), b"value"[..]);
//! assert_eq!(before.get(b"key")?, None);
//! # Ok::<(), pila_store::StoreError>(())
//! ```

mod disk;
mod error;
mod folder;
mod generations;
mod history;
mod pages;
mod store;
mod view;

pub use bytes::Bytes;
pub use error::StoreError;
pub use folder::{FORMAT, prepare_folder};
pub use history::History;
pub use store::Store;
pub use view::View;

type Result<T, E = StoreError> = std::result::Result<T, E>;
