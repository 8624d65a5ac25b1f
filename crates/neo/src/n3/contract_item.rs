//! A contract as a stack item: what `ContractManagement` returns to scripts, and what Neo's nodes
//! store.

use base64::{Engine, prelude::BASE64_STANDARD};
use num_bigint::BigInt;
use pila_neo_format::{
    Nef,
    manifest::{
        Abi, Event, Group, Manifest, Method, Parameter, ParameterType, Party, Permission, Wildcard,
    },
};

use super::{Contract, json};
use crate::{Value, value::values};

impl Contract {
    /// The inverse of [`Self::to_value`].
    pub(super) fn from_value(value: &Value) -> Option<Self> {
        let [id, update_counter, hash, nef, manifest] = value.items()? else { return None };
        let nef = Nef::from_bytes(nef.bytes()?).ok()?;
        let manifest = read_manifest(manifest)?;
        Some(Self::new(number(id)?, number(update_counter)?, hash.hash160()?, nef, manifest))
    }

    /// The contract's state as `ContractManagement` returns it to scripts.
    pub(super) fn to_value(&self) -> Value {
        Value::Array(values![
            self.id,
            self.update_counter,
            self.hash,
            self.nef_bytes(),
            self.manifest_value()
        ])
    }

    fn manifest_value(&self) -> Value {
        let Manifest { name, supported_standards, abi, permissions, trusts, extra, .. } =
            &self.manifest;
        let party = |party: &Party| match party {
            Party::Anyone => Value::Null,
            Party::Contract(hash) => (*hash).into(),
            Party::Group(key) => key[..].into(),
        };
        let method = |Method { name, parameters, return_type, offset, safe }: &Method| {
            Value::Struct(values![
                &name[..],
                parameters_value(parameters),
                *return_type as u8,
                *offset,
                *safe
            ])
        };
        let events = abi.events.iter().map(|event| {
            Value::Struct(values![&event.name[..], parameters_value(&event.parameters)])
        });
        let permissions = permissions.iter().map(|permission| {
            Value::Struct(values![
                party(&permission.contract),
                unless_all(&permission.methods, |name| name[..].into())
            ])
        });
        Value::Struct(values![
            &name[..],
            Value::array(
                self.groups
                    .iter()
                    .flatten()
                    .map(|(key, signature)| Value::Struct(values![*key, &signature[..]]))
            ),
            Value::Map(Vec::new()),
            Value::array(supported_standards.iter().cloned()),
            Value::Struct(values![
                Value::array(abi.methods.iter().map(method)),
                Value::array(events)
            ]),
            Value::array(permissions),
            unless_all(trusts, party),
            json::compact(&extra.clone().into()),
        ])
    }
}

fn unless_all<T>(list: &Wildcard<T>, value: impl Fn(&T) -> Value) -> Value {
    match list {
        Wildcard::All => Value::Null,
        Wildcard::Only(items) => Value::array(items.iter().map(value)),
    }
}

fn parameters_value(parameters: &[Parameter]) -> Value {
    Value::array(parameters.iter().map(|it| Value::Struct(values![&it.name[..], it.kind as u8])))
}

fn number<T: TryFrom<BigInt>>(value: &Value) -> Option<T> {
    value.integer()?.try_into().ok()
}

fn text(value: &Value) -> Option<String> {
    String::from_utf8(value.bytes()?.to_vec()).ok()
}

fn list<T>(value: &Value, read: impl Fn(&Value) -> Option<T>) -> Option<Vec<T>> {
    value.items()?.iter().map(read).collect()
}

fn wildcard<T>(value: &Value, read: impl Fn(&Value) -> Option<T>) -> Option<Wildcard<T>> {
    if *value == Value::Null { Some(Wildcard::All) } else { list(value, read).map(Wildcard::Only) }
}

fn read_party(value: &Value) -> Option<Party> {
    match value.bytes() {
        None => Some(Party::Anyone),
        Some(bytes) => {
            bytes.try_into().map(Party::Group).ok().or(value.hash160().map(Party::Contract))
        }
    }
}

fn read_parameter(value: &Value) -> Option<Parameter> {
    let [name, kind] = value.items()? else { return None };
    Some(Parameter { name: text(name)?, kind: ParameterType::from_byte(number(kind)?)? })
}

fn read_method(value: &Value) -> Option<Method> {
    let [name, parameters, return_type, offset, safe] = value.items()? else { return None };
    Some(Method {
        name: text(name)?,
        parameters: list(parameters, read_parameter)?,
        return_type: ParameterType::from_byte(number(return_type)?)?,
        offset: number(offset)?,
        safe: number::<u8>(safe)? != 0,
    })
}

fn read_event(value: &Value) -> Option<Event> {
    let [name, parameters] = value.items()? else { return None };
    Some(Event { name: text(name)?, parameters: list(parameters, read_parameter)? })
}

fn read_group(value: &Value) -> Option<Group> {
    let [key, signature] = value.items()? else { return None };
    let signature = BASE64_STANDARD.encode(signature.bytes()?);
    Some(Group { pubkey: const_hex::encode(key.bytes()?), signature })
}

fn read_permission(value: &Value) -> Option<Permission> {
    let [contract, methods] = value.items()? else { return None };
    Some(Permission { contract: read_party(contract)?, methods: wildcard(methods, text)? })
}

fn read_manifest(value: &Value) -> Option<Manifest> {
    let [name, groups, _features, standards, abi, permissions, trusts, extra] = value.items()?
    else {
        return None;
    };
    let [methods, events] = abi.items()? else { return None };
    Some(Manifest {
        name: text(name)?,
        groups: list(groups, read_group)?,
        features: serde_json::Map::new(),
        supported_standards: list(standards, text)?,
        abi: Abi { methods: list(methods, read_method)?, events: list(events, read_event)? },
        permissions: list(permissions, read_permission)?,
        trusts: wildcard(trusts, read_party)?,
        // neo-go takes any JSON here, and a manifest has room only for an object.
        extra: serde_json::from_slice(extra.bytes()?).unwrap_or_default(),
    })
}
