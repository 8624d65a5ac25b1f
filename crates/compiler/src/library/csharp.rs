//! Neo's frameworks for C#, and the base library.

use pila_neo_format::Dialect;

/// The replacement for .NET's base library, which is translated along with a contract.
pub(crate) const CORE: &[u8] = include_bytes!("../../library/built/Pila.Core.dll");

/// `Neo.SmartContract.Framework.dll`, to give the C# compiler as a reference.
pub fn framework(target: Dialect) -> &'static [u8] {
    match target {
        Dialect::N3 => include_bytes!("../../library/built/n3/Neo.SmartContract.Framework.dll"),
        Dialect::Legacy => {
            include_bytes!("../../library/built/legacy/Neo.SmartContract.Framework.dll")
        }
    }
}
