//! The libraries that contracts are written against, as built from the sources in `library/`.

use pila_neo_format::Dialect;

/// The replacement for .NET's base library, which is translated along with a contract.
pub(crate) const CORE: &[u8] = include_bytes!("../library/built/Pila.Core.dll");

/// `io.neow3j.devpack`, to give `javac` as its class path.
pub const DEVPACK: &[u8] = include_bytes!("../library/built/devpack.jar");

/// `Neo.SmartContract.Framework.dll`, to give the C# compiler as a reference.
pub fn framework(target: Dialect) -> &'static [u8] {
    match target {
        Dialect::N3 => include_bytes!("../library/built/n3/Neo.SmartContract.Framework.dll"),
        Dialect::Legacy => {
            include_bytes!("../library/built/legacy/Neo.SmartContract.Framework.dll")
        }
    }
}
