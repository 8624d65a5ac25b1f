//! Notifications and logs.

use pila_neo_format::{
    Hash160,
    manifest::{Event, Parameter, ParameterType},
};
use pila_neovm::{Fault, Inspect, Item};

use super::{Done, InteropContext, MAX_DIAGNOSTICS, ensure};
use crate::{
    Value,
    n3::{Notification, Trigger, serialization::serialize_item},
};

const MAX_NAME: usize = 32;
const MAX_SIZE: usize = 1_024;
const MAX_COUNT: usize = 512;

impl InteropContext<'_> {
    pub(crate) fn emit(
        &mut self,
        contract: Hash160,
        name: impl Into<String>,
        state: Vec<Value>,
    ) -> Done {
        let engine = &mut *self.engine;
        let has_room =
            engine.env.trigger != Trigger::Application || engine.notifications.len() < MAX_COUNT;
        ensure(has_room, "a transaction may send 512 notifications")?;
        engine.notifications.push(Notification { contract, name: name.into(), state });
        Ok(())
    }
}

pub(super) fn log(ic: &mut InteropContext<'_>) -> Done {
    let message: String = ic.pop()?;
    let contract = ic.frame().hash;
    ensure(message.len() <= MAX_SIZE, "a log has at most 1,024 bytes")?;
    if ic.engine.logs.len() < MAX_DIAGNOSTICS {
        ic.engine.logs.push((contract, message));
    }
    Ok(())
}

pub(super) fn notify(ic: &mut InteropContext<'_>) -> Done {
    let (name, state): (String, Item) = (ic.pop()?, ic.pop()?);
    ensure(name.len() <= MAX_NAME, "an event's name has at most 32 bytes")?;
    let contract = ic
        .frame()
        .contract
        .clone()
        .ok_or(Fault::Invalid("only a deployed contract may send a notification"))?;
    let event = contract.manifest.abi.events.iter().find(|event| event.name == name);
    let Some(Event { parameters, .. }) = event else {
        let own = format!("the manifest has no event {name}");
        return Err(ic.engine.fault(own, format!("Event `{name}` does not exist.")));
    };
    let (mut state, _) = serialize_item(ic.vm.heap(), state, MAX_SIZE)?;
    state.freeze();
    let (Value::Array(state) | Value::Struct(state)) = state else {
        return Err(Fault::Expected("an array"));
    };
    if state.len() != parameters.len() {
        return Err(ic.engine.fault(
            format!("the event {name} has {} parameters, not {}", parameters.len(), state.len()),
            "The number of the arguments does not match the formal parameters of the event."
                .to_owned(),
        ));
    }
    if let Some((parameter, _)) =
        parameters.iter().zip(&state).find(|(parameter, value)| !fits(value, parameter.kind))
    {
        let Parameter { name: parameter, kind } = parameter;
        return Err(ic.engine.fault(
            format!("the parameter {parameter} of the event {name} must be of type {kind}"),
            format!("The type of the argument `{parameter}` does not match the formal parameter."),
        ));
    }
    ic.emit(contract.hash, name, state)
}

fn fits(value: &Value, kind: ParameterType) -> bool {
    use ParameterType::*;
    match (kind, value) {
        (Any, _) | (Boolean, Value::Boolean(_)) | (Integer, Value::Integer(_)) => true,
        (String, Value::Bytes(bytes)) => std::str::from_utf8(bytes).is_ok(),
        (Boolean | Integer | String | Void, _) => false,
        (_, Value::Null)
        | (ByteArray, Value::Bytes(_))
        | (Array, Value::Array(_) | Value::Struct(_))
        | (Map, Value::Map(_)) => true,
        (_, Value::Bytes(bytes)) => matches!(
            (kind, bytes.len()),
            (Hash160, 20) | (Hash256, 32) | (PublicKey, 33) | (Signature, 64)
        ),
        _ => false,
    }
}

/// `Runtime.GetNotifications`: the notifications so far, of one contract or of all. Their arguments
/// are read-only.
pub(super) fn list(ic: &mut InteropContext<'_>) -> Done {
    let sender: Option<Hash160> = ic.pop()?;
    let mut all = Vec::new();
    for Notification { contract, name, state } in &ic.engine.notifications {
        if sender.is_some_and(|sender| sender != *contract) {
            continue;
        }
        let heap = ic.vm.heap_mut();
        let state = state.iter().map(|value| value.to_item(heap)).collect::<Done<_>>()?;
        let state = heap.new_array(state);
        let fields = vec![heap.new_bytes(&contract.0), heap.new_bytes(name.as_bytes()), state];
        all.push(heap.new_array(fields));
        ic.vm.freeze(state);
    }
    let all = ic.vm.heap_mut().new_array(all);
    ic.vm.push(all);
    Ok(())
}
