//! Every service, with the flags that it needs. Their fixed prices are in `pila-neo-format`.

use std::{collections::HashMap, sync::LazyLock};

use pila_neo_format::{Dialect, syscall};
use pila_neovm::Fault;

use super::{Done, Flags, InteropContext, crypto, events, iterators, runtime, storage, witnesses};
use crate::n3::natives;

type Service = fn(&mut InteropContext<'_>) -> Done;

/// A block's own work is done without a script, so no script may ask for it.
const NOT_FOR_SCRIPTS: Service = |_| Err(Fault::Invalid("only the storing of a block may do this"));

const SERVICES: [(&str, Flags, Service); 41] = [
    ("Contract.Call", Flags::READ_ONLY, |turn| turn.call_contract()),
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
    ("Runtime.Platform", Flags::NONE, |turn| turn.push("NEO")),
    ("Runtime.GetNetwork", Flags::NONE, |turn| turn.push(turn.engine.env.settings.network)),
    ("Runtime.GetAddressVersion", Flags::NONE, |turn| turn.push(runtime::ADDRESS_VERSION)),
    ("Runtime.GetTrigger", Flags::NONE, |turn| turn.push(turn.engine.env.trigger as u8)),
    ("Runtime.GetTime", Flags::NONE, runtime::time),
    ("Runtime.GetScriptContainer", Flags::NONE, runtime::container),
    ("Runtime.GetExecutingScriptHash", Flags::NONE, runtime::executing_hash),
    ("Runtime.GetCallingScriptHash", Flags::NONE, runtime::calling_hash),
    ("Runtime.GetEntryScriptHash", Flags::NONE, |turn| turn.push(turn.engine.frames[0].hash)),
    ("Runtime.LoadScript", Flags::CALL, |turn| turn.load_script()),
    ("Runtime.CheckWitness", Flags::NONE, witnesses::check),
    ("Runtime.GetInvocationCounter", Flags::NONE, |turn| turn.push(turn.invocation_count())),
    ("Runtime.GetRandom", Flags::NONE, runtime::random),
    ("Runtime.Log", Flags::NOTIFY, events::log),
    ("Runtime.Notify", Flags::NOTIFY, events::notify),
    ("Runtime.GetNotifications", Flags::NONE, events::list),
    ("Runtime.GasLeft", Flags::NONE, |turn| turn.push(turn.vm.gas_left())),
    ("Runtime.BurnGas", Flags::NONE, runtime::burn_gas),
    ("Runtime.CurrentSigners", Flags::NONE, runtime::signers),
    ("Storage.GetContext", Flags::READ, |turn| storage::context(turn, false)),
    ("Storage.GetReadOnlyContext", Flags::READ, |turn| storage::context(turn, true)),
    ("Storage.AsReadOnly", Flags::READ, storage::as_read_only),
    ("Storage.Get", Flags::READ, |turn| storage::get(turn, storage::popped)),
    ("Storage.Find", Flags::READ, |turn| storage::find(turn, storage::popped)),
    ("Storage.Put", Flags::WRITE, |turn| storage::put(turn, storage::popped)),
    ("Storage.Delete", Flags::WRITE, |turn| storage::delete(turn, storage::popped)),
    ("Storage.Local.Get", Flags::READ, |turn| storage::get(turn, storage::own)),
    ("Storage.Local.Find", Flags::READ, |turn| storage::find(turn, storage::own)),
    ("Storage.Local.Put", Flags::WRITE, |turn| storage::put(turn, storage::own)),
    ("Storage.Local.Delete", Flags::WRITE, |turn| storage::delete(turn, storage::own)),
];

static BY_ID: LazyLock<HashMap<u32, (u32, Flags, Service)>> = LazyLock::new(|| {
    let row = |(name, flags, service)| {
        let id = syscall::id(format!("System.{name}"));
        Some((id, (syscall::find(Dialect::N3, id)?.price, flags, service)))
    };
    SERVICES.into_iter().filter_map(row).collect()
});

pub(super) fn perform(turn: &mut InteropContext<'_>, id: u32) -> Done {
    let &(price, flags, service) =
        BY_ID.get(&id).ok_or_else(|| Fault::no_service(Dialect::N3, id))?;
    turn.require_flags(flags)?;
    turn.vm.charge(price.into())?;
    service(turn)
}
