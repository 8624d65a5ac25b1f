//! The native contracts. Each is a table of methods, from which its script and manifest are
//! generated.

pub(super) mod bls;
mod crypto_lib;
pub(super) mod forking;
pub(super) mod gas;
mod governance;
mod ledger;
pub(super) mod management;
pub(super) mod neo;
mod notary;
pub(super) mod oracle;
pub(super) mod policy;
mod roles;
mod slots;
mod std_lib;
mod treasury;

use std::sync::{Arc, LazyLock};

pub(super) use gas::balance as gas_balance;
pub(super) use governance::{
    candidates, committee, committee_account, next_validators, validators,
};
pub(super) use management::by_id as contract_by_id;
pub(super) use neo::unclaimed_gas;
pub use oracle::OracleRequest;
use pila_neo_format::{
    Dialect, Hash160, Nef, ScriptBuilder, hash160,
    manifest::{self, Abi, Event, Manifest, Parameter, ParameterType, Party, Permission, Wildcard},
    n3::{ABORT, RET},
};
use pila_neovm::Fault;
pub use roles::Role;
pub(super) use roles::designated;

use super::{
    Block, Contract,
    engine::{Done, Flags, Frame, InteropContext, ensure},
};
use crate::Value;

/// The size of each method's stub in the script: a push of the version, a `SYSCALL` and a `RET`.
const METHOD_SIZE: usize = 7;

/// The hash of the contract that deploys, updates and destroys the others.
pub static MANAGEMENT: LazyLock<Hash160> = LazyLock::new(|| hash_of(management::TABLE.name));
/// The hash of the NEO token.
pub static NEO: LazyLock<Hash160> = LazyLock::new(|| hash_of(neo::TABLE.name));
/// The hash of the GAS token.
pub static GAS: LazyLock<Hash160> = LazyLock::new(|| hash_of(gas::TABLE.name));
/// The hash of the contract that holds the chain's prices.
pub static POLICY: LazyLock<Hash160> = LazyLock::new(|| hash_of(policy::TABLE.name));
/// The hash of the contract that names oracles and notaries.
pub static ROLES: LazyLock<Hash160> = LazyLock::new(|| hash_of(roles::TABLE.name));
/// The hash of the contract that takes requests for outside data.
pub static ORACLE: LazyLock<Hash160> = LazyLock::new(|| hash_of(oracle::TABLE.name));
/// The hash of the contract that holds deposits for notaries.
pub static NOTARY: LazyLock<Hash160> = LazyLock::new(|| hash_of(notary::TABLE.name));
static TREASURY: LazyLock<Hash160> = LazyLock::new(|| hash_of(treasury::TABLE.name));

/// In the order of their ids, from -1 down.
static NATIVES: LazyLock<[Native; 11]> = LazyLock::new(|| {
    [
        &management::TABLE,
        &std_lib::TABLE,
        &crypto_lib::TABLE,
        &ledger::TABLE,
        &neo::TABLE,
        &gas::TABLE,
        &policy::TABLE,
        &roles::TABLE,
        &oracle::TABLE,
        &notary::TABLE,
        &treasury::TABLE,
    ]
    .map(Native::new)
});

struct Table {
    name: &'static str,
    id: i32,
    standards: &'static [&'static str],
    /// As `Name(parameter: Type, …)`.
    events: &'static [&'static str],
    methods: &'static [Method],
}

/// A method's signature as `name(parameter: Type, …) Result`, its price, its required call flags,
/// and its implementation. The implementation returns the result, unless a step that it queues sets
/// one later.
type Method = (&'static str, u32, Flags, fn(&mut InteropContext<'_>) -> Done<Value>);

/// The price of most methods.
const USUAL: u32 = 1 << 15;

pub(super) struct Native {
    hash: Hash160,
    pub contract: Arc<Contract>,
    /// In the same order as the manifest's methods.
    methods: Vec<Method>,
}

fn hash_of(name: &str) -> Hash160 {
    let mut script = ScriptBuilder::new(Dialect::N3);
    script.op(ABORT).push(Hash160::default()).push(0).push(name);
    hash160(&script.finish())
}

fn parse(signature: &str) -> (String, Vec<Parameter>, ParameterType) {
    let kind =
        |name: &str| serde_json::from_value(name.trim().into()).expect("the table names a type");
    let [name, parameters, result] = signature
        .split(['(', ')'])
        .collect::<Vec<_>>()
        .try_into()
        .expect("the table has a signature");
    let parameter =
        |(name, own): (&str, &str)| Parameter { name: name.to_owned(), kind: kind(own) };
    let parameters = parameters.split(", ").filter_map(|text| text.split_once(':')).map(parameter);
    (
        name.to_owned(),
        parameters.collect(),
        if result.is_empty() { ParameterType::Void } else { kind(result) },
    )
}

impl Native {
    fn new(table: &Table) -> Self {
        let mut rows: Vec<_> = table.methods.iter().map(|row| (parse(row.0), *row)).collect();
        rows.sort_by_key(|((name, parameters, _), _)| (name.clone(), parameters.len()));
        let mut script = ScriptBuilder::new(Dialect::N3);
        let mut abi = Abi::default();
        let mut methods = Vec::new();
        for (index, ((name, parameters, return_type), row)) in rows.into_iter().enumerate() {
            script.push(0).syscall("System.Contract.CallNative").op(RET);
            let offset = index * METHOD_SIZE;
            let safe = Flags::READ_ONLY.contains(row.2);
            abi.methods.push(manifest::Method { name, parameters, return_type, offset, safe });
            methods.push(row);
        }
        abi.events = table
            .events
            .iter()
            .map(|event| parse(event))
            .map(|(name, parameters, _)| Event { name, parameters })
            .collect();
        let manifest = Manifest {
            name: table.name.to_owned(),
            supported_standards: table.standards.iter().map(ToString::to_string).collect(),
            abi,
            permissions: vec![Permission { contract: Party::Anyone, methods: Wildcard::All }],
            ..Manifest::default()
        };
        let nef =
            Nef { compiler: "neo-core-v3.0".to_owned(), script: script.finish(), ..Nef::default() };
        Self {
            hash: hash_of(table.name),
            contract: Arc::new(Contract::new(table.id, 0, hash_of(table.name), nef, manifest)),
            methods,
        }
    }
}

/// All eleven, in the order of their ids from -1 down.
pub fn native_contracts() -> impl Iterator<Item = &'static Arc<Contract>> {
    NATIVES.iter().map(|native| &native.contract)
}

pub(super) fn find(hash: Hash160) -> Option<&'static Native> {
    NATIVES.iter().find(|native| native.hash == hash)
}

/// `System.Contract.CallNative`.
pub(super) fn call(ic: &mut InteropContext<'_>) -> Done {
    ensure(ic.pop::<u8>()? == 0, "native contracts have only version 0")?;
    let native =
        find(ic.frame().hash).ok_or(Fault::Invalid("only a native contract may ask for this"))?;
    let index = ic.vm.position().unwrap_or(0) / METHOD_SIZE;
    let &(signature, price, flags, code) = &native.methods[index];
    let method = &native.contract.manifest.abi.methods[index];
    ic.require_flags(flags)?;
    // No other method has a fixed price for storage.
    let bytes = if signature == gas::TRANSFER { gas::TRANSFER_BYTES } else { 0 };
    // The reference node charges these as one fee, so both count even if the first exhausts the
    // GAS.
    ic.vm.charge(price.into()).and(ic.charge_storage(bytes, 0))?;
    ic.run_native(code, |ic| {
        method.parameters.iter().try_for_each(|_| ic.vm.pop().map(drop))?;
        let result = match ic.frame().result_item {
            _ if method.return_type == ParameterType::Void => return Ok(()),
            Some(item) => item,
            None => std::mem::take(&mut ic.frame().result).to_item(ic.vm.heap_mut())?,
        };
        ic.vm.push(result);
        Ok(())
    })
}

/// Runs `OnPersist` or `PostPersist` work, which has no script and calls no contract.
pub(super) fn as_system(
    ic: &mut InteropContext<'_>,
    work: impl FnOnce(&mut InteropContext<'_>) -> Done,
) -> Done {
    ic.engine.frames.push(Frame::default());
    work(ic)?;
    ic.run_steps()
}

/// The genesis block deploys the native contracts, and gives these accounts NEO and GAS.
pub(super) fn initialize(ic: &mut InteropContext<'_>, funds: &[(Hash160, u64, u64)]) -> Done {
    let holder = hash160(&crate::PublicKey::quorum_script(ic.engine.env.settings.validators()));
    for contract in native_contracts() {
        match contract.id {
            management::ID => management::initialize(ic.storage()),
            neo::ID => neo::initialize(ic, holder)?,
            gas::ID => gas::mint(ic, holder, ic.engine.env.settings.initial_gas.into(), false)?,
            policy::ID => policy::initialize(&mut ic.engine.storage, &ic.engine.env.settings),
            oracle::ID => oracle::initialize(ic.storage()),
            notary::ID => notary::initialize(ic.storage()),
            _ => {}
        }
        management::register(ic.storage(), contract)?;
        ic.emit(*MANAGEMENT, "Deploy", vec![contract.hash.into()])?;
    }
    for &(account, neo, datoshi) in funds {
        neo::grant(ic, holder, account, neo)?;
        gas::mint(ic, account, datoshi.into(), false)?;
    }
    Ok(())
}

/// The work before a block's transactions.
pub(super) fn on_persist(ic: &mut InteropContext<'_>, block: &Block) -> Done {
    governance::refresh_committee(ic)?;
    gas::collect_fees(ic, block)?;
    notary::collect_fees(ic, block)
}

/// The work after a block's transactions.
pub(super) fn post_persist(ic: &mut InteropContext<'_>, block: &Block) -> Done {
    governance::reward(ic)?;
    oracle::finish_requests(ic, block)
}

/// Faults unless the committee has signed.
fn require_committee(ic: &mut InteropContext<'_>) -> Done {
    let account = committee_account(ic.storage());
    ensure(ic.has_witness(account)?, "only the committee may do this")
}
