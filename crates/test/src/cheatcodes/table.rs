//! The cheatcodes by their selectors, and what a handler is given.

use std::sync::LazyLock;

use alloy_dyn_abi::{DynSolType, DynSolValue};
use alloy_primitives::{Address, Bytes, Selector, keccak256, map::SelectorMap};
use alloy_sol_types::{SolType, SolValue, abi::TokenSeq};
use anyhow::{Context as _, Result};
use pila_evm::HookState;

use super::*;

/// One call to a cheatcode.
pub(super) struct Context<'a, 's, 'm> {
    pub hook: &'a mut Hook,
    pub state: &'a mut HookState<'s, 'm>,
    pub caller: Address,
    /// 1 for a call from the test function.
    pub depth: usize,
    /// The gas that the caller has passed on, and will get back.
    pub passed_gas: u64,
    /// If the handler sets this, the call reverts with it. An `Err` reverts with a message that names the cheatcode.
    pub revert: Option<Bytes>,
}

type Handler = Box<dyn Fn(&mut Context<'_, '_, '_>, &[u8]) -> Result<Vec<u8>> + Send + Sync>;
type TypedHandler<A, R> = Box<dyn Fn(&mut Context<'_, '_, '_>, A) -> Result<R> + Send + Sync>;

pub(super) struct Cheatcode {
    pub signature: String,
    /// Takes the encoded arguments, and returns the encoded results.
    pub handler: Handler,
    /// It reads or changes something outside the test: files, variables, programs or the clock.
    pub is_external: bool,
}

impl Cheatcode {
    pub(super) fn name(&self) -> &str {
        self.signature.split('(').next().unwrap_or_default()
    }
}

#[derive(Default)]
pub(super) struct Table {
    cheatcodes: SelectorMap<Cheatcode>,
    /// What [`Cheatcode::is_external`] is for those that are added next.
    is_external: bool,
}

pub(super) static TABLE: LazyLock<Table> = LazyLock::new(|| {
    let mut table = Table::default();
    let internal = [
        accounts::register,
        assertions::register,
        chains::register,
        documents::register,
        environment::register,
        expected_calls::register,
        expected_emits::register,
        expected_reverts::register,
        keys::register,
        metering::register,
        mocks::register,
        pranks::register,
        random::register,
        recording::register,
        snapshots::register,
        text::register,
        verdicts::register,
    ];
    internal.iter().for_each(|register| register(&mut table));
    table.is_external = true;
    files::register(&mut table);
    process::register(&mut table);
    table
});

/// The signatures of all cheatcodes that pila has, in order.
pub fn signatures() -> Vec<&'static str> {
    let mut all: Vec<_> = TABLE.cheatcodes.values().map(|it| &*it.signature).collect();
    all.sort_unstable();
    all
}

/// The parameters of a cheatcode, as a tuple of Rust's types.
pub(super) trait Parameters: Sized + 'static {
    /// Solidity's types, in brackets.
    const TYPES: &str;

    fn decode(data: &[u8]) -> Result<Self>;
}

impl<A> Parameters for A
where
    A: SolValue + From<<A::SolType as SolType>::RustType> + 'static,
    for<'a> <A::SolType as SolType>::Token<'a>: TokenSeq<'a>,
{
    const TYPES: &str = A::SolType::SOL_NAME;

    fn decode(data: &[u8]) -> Result<Self> {
        A::abi_decode_params(data).context("its arguments cannot be decoded")
    }
}

/// What a cheatcode returns. A tuple is a struct, or several results of fixed sizes.
pub(super) trait Results: 'static {
    fn encode(self) -> Vec<u8>;
}

impl<R: SolValue + 'static> Results for R {
    fn encode(self) -> Vec<u8> {
        self.abi_encode()
    }
}

/// Results that are encoded already.
pub(super) struct Encoded(pub Vec<u8>);

impl Results for Encoded {
    fn encode(self) -> Vec<u8> {
        self.0
    }
}

impl Table {
    pub(super) fn get(&self, selector: Selector) -> Option<&Cheatcode> {
        self.cheatcodes.get(&selector)
    }

    /// Adds a cheatcode, whose signature follows from the handler's types. For types that Rust's do not tell
    /// apart, `name` may be the whole signature.
    pub(super) fn add<A: Parameters, R: Results>(
        &mut self,
        name: &str,
        handler: impl Fn(&mut Context<'_, '_, '_>, A) -> Result<R> + Send + Sync + 'static,
    ) {
        // Boxed first, so that decoding and encoding are compiled once for each pair of types.
        self.add_boxed(name, Box::new(handler));
    }

    fn add_boxed<A: Parameters, R: Results>(&mut self, name: &str, handler: TypedHandler<A, R>) {
        let signature =
            if name.contains('(') { name.to_owned() } else { format!("{name}{}", A::TYPES) };
        self.add_raw(
            signature,
            Box::new(move |cx, data| Ok(handler(cx, A::decode(data)?)?.encode())),
        );
    }

    /// Adds a cheatcode of a family that has one for each of Solidity's types.
    pub(super) fn add_dynamic(
        &mut self,
        signature: String,
        handler: impl Fn(&mut Context<'_, '_, '_>, &[DynSolValue]) -> Result<DynSolValue>
        + Send
        + Sync
        + 'static,
    ) {
        let parameters = parameters_of(&signature);
        let decoded = move |cx: &mut Context<'_, '_, '_>, data: &[u8]| {
            Ok(handler(cx, &decode_dynamic(&parameters, data)?)?.abi_encode())
        };
        self.add_raw(signature, Box::new(decoded));
    }

    pub(super) fn add_raw(&mut self, signature: String, handler: Handler) {
        let selector = Selector::from_slice(&keccak256(&signature)[..4]);
        let cheatcode = Cheatcode { signature, handler, is_external: self.is_external };
        let earlier = self.cheatcodes.insert(selector, cheatcode);
        debug_assert_eq!(earlier.map(|it| it.signature), None, "a cheatcode is added twice");
    }
}

/// The tuple of the parameters in one of our own signatures.
pub(super) fn parameters_of(signature: &str) -> DynSolType {
    let start = signature.find('(').unwrap_or_default();
    signature[start..].parse().expect("a cheatcode's signature is well formed")
}

pub(super) fn decode_dynamic(parameters: &DynSolType, data: &[u8]) -> Result<Vec<DynSolValue>> {
    match parameters.abi_decode_sequence(data).context("its arguments cannot be decoded")? {
        DynSolValue::Tuple(values) => Ok(values),
        value => Ok(vec![value]),
    }
}

/// The types that the families `env*`, `parse*` and `serialize*` have a member for, with their names there.
pub(super) const FAMILY_TYPES: [(&str, DynSolType); 7] = [
    ("Address", DynSolType::Address),
    ("Bool", DynSolType::Bool),
    ("Bytes", DynSolType::Bytes),
    ("Bytes32", DynSolType::FixedBytes(32)),
    ("Int", DynSolType::Int(256)),
    ("String", DynSolType::String),
    ("Uint", DynSolType::Uint(256)),
];

/// An argument of a [dynamic](Table::add_dynamic) cheatcode that its signature says is a string.
pub(super) fn text_at(arguments: &[DynSolValue], index: usize) -> &str {
    arguments.get(index).and_then(DynSolValue::as_str).unwrap_or_default()
}
