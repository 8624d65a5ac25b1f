//! The table of syscalls, with the call flags that each requires. Their fixed prices are in
//! `pila-neo-format`.

use std::sync::LazyLock;

use foldhash::HashMap;
use pila_neo_format::{Dialect, syscall};
use pila_neovm::Fault;

use super::{Done, Flags, InteropContext, crypto, events, iterators, runtime, storage, witnesses};
use crate::n3::natives;

type Service = fn(&mut InteropContext<'_>) -> Done;

/// pila runs `OnPersist` and `PostPersist` without a script, so their syscalls always fault.
const NOT_FOR_SCRIPTS: Service = |_| Err(Fault::Invalid("only the storing of a block may do this"));

const SERVICES: [(&str, Flags, Service); 41] = [
    ("Contract.Call", Flags::READ_ONLY, |ic| ic.call_contract()),
    ("Contract.CallNative", Flags::NONE, natives::call),
    ("Contract.GetCallFlags", Flags::NONE, runtime::call_flags),
    ("Contract.CreateStandardAccount", Flags::NONE, crypto::standard_account),
    ("Contract.CreateMultisigAccount", Flags::NONE, crypto::multisig_account),
    ("Contract.NativeOnPersist", Flags::STATES, NOT_FOR_SCRIPTS),
    ("Contract.NativePostPersist", Flags::STATES, NOT_FOR_SCRIPTS),
    ("Crypto.CheckSig", Flags::NONE, crypto::check_signature),
    ("Crypto.CheckMultisig", Flags::NONE, crypto::check_multisig),
    ("Iterator.Next", Flags::NONE, iterators::next),
    ("Iterator.Value", Flags::NONE, iterators::value),
    ("Runtime.Platform", Flags::NONE, |ic| ic.push("NEO")),
    ("Runtime.GetNetwork", Flags::NONE, |ic| ic.push(ic.engine.env.settings.network)),
    ("Runtime.GetAddressVersion", Flags::NONE, |ic| ic.push(runtime::ADDRESS_VERSION)),
    ("Runtime.GetTrigger", Flags::NONE, |ic| ic.push(ic.engine.env.trigger as u8)),
    ("Runtime.GetTime", Flags::NONE, runtime::time),
    ("Runtime.GetScriptContainer", Flags::NONE, runtime::container),
    ("Runtime.GetExecutingScriptHash", Flags::NONE, runtime::executing_hash),
    ("Runtime.GetCallingScriptHash", Flags::NONE, runtime::calling_hash),
    ("Runtime.GetEntryScriptHash", Flags::NONE, |ic| ic.push_hash(Some(ic.engine.frames[0].hash))),
    ("Runtime.LoadScript", Flags::CALL, |ic| ic.load_script()),
    ("Runtime.CheckWitness", Flags::NONE, witnesses::check),
    ("Runtime.GetInvocationCounter", Flags::NONE, |ic| ic.push(ic.invocation_count())),
    ("Runtime.GetRandom", Flags::NONE, runtime::random),
    ("Runtime.Log", Flags::NOTIFY, events::log),
    ("Runtime.Notify", Flags::NOTIFY, events::notify),
    ("Runtime.GetNotifications", Flags::NONE, events::list),
    ("Runtime.GasLeft", Flags::NONE, |ic| ic.push(ic.vm.gas_left())),
    ("Runtime.BurnGas", Flags::NONE, runtime::burn_gas),
    ("Runtime.CurrentSigners", Flags::NONE, runtime::signers),
    ("Storage.GetContext", Flags::READ, |ic| storage::context(ic, false)),
    ("Storage.GetReadOnlyContext", Flags::READ, |ic| storage::context(ic, true)),
    ("Storage.AsReadOnly", Flags::READ, storage::as_read_only),
    ("Storage.Get", Flags::READ, |ic| storage::get(ic, storage::popped)),
    ("Storage.Find", Flags::READ, |ic| storage::find(ic, storage::popped)),
    ("Storage.Put", Flags::WRITE, |ic| storage::put(ic, storage::popped)),
    ("Storage.Delete", Flags::WRITE, |ic| storage::delete(ic, storage::popped)),
    ("Storage.Local.Get", Flags::READ, |ic| storage::get(ic, storage::own)),
    ("Storage.Local.Find", Flags::READ, |ic| storage::find(ic, storage::own)),
    ("Storage.Local.Put", Flags::WRITE, |ic| storage::put(ic, storage::own)),
    ("Storage.Local.Delete", Flags::WRITE, |ic| storage::delete(ic, storage::own)),
];

static BY_ID: LazyLock<HashMap<u32, (u32, Flags, Service)>> = LazyLock::new(|| {
    let row = |(name, flags, service)| {
        let id = syscall::id(format!("System.{name}"));
        Some((id, (syscall::find(Dialect::N3, id)?.price, flags, service)))
    };
    SERVICES.into_iter().filter_map(row).collect()
});

pub(super) fn perform(ic: &mut InteropContext<'_>, id: u32) -> Done {
    let &(price, flags, service) =
        BY_ID.get(&id).ok_or_else(|| Fault::no_service(Dialect::N3, id))?;
    ic.require_flags(flags)?;
    ic.vm.charge(price.into())?;
    service(ic)
}
