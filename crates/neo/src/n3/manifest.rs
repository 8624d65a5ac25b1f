//! Reading a manifest for the chain, which is stricter than [`Manifest::from_json`].

use std::collections::HashSet;

use pila_neo_format::manifest::Manifest;
use serde_json::Value as Json;

use super::json;
use crate::PublicKey;

pub(super) fn read(bytes: &[u8]) -> Result<Manifest, String> {
    let json = json::parse(bytes, json::USUAL_DEPTH).map_err(|error| error.to_string())?;
    let manifest = Manifest::from_json(&json.to_string()).map_err(|error| error.to_string())?;
    misshapen_field(&json)
        .map_or(Ok(manifest), |field| Err(format!("{field} is missing or malformed")))
}

fn items(list: &Json) -> impl Iterator<Item = &Json> {
    list.as_array().into_iter().flatten()
}

fn key(json: &Json) -> Option<PublicKey> {
    json.as_str()?.parse().ok()
}

/// Whether this names a contract or a group: a hash with its `0x`, or a key that is on the curve.
fn is_party(json: &Json) -> bool {
    json == "*" || json.as_str().is_some_and(|text| text.len() == 42) || key(json).is_some()
}

fn is_wildcard_or(list: &Json, is_item: fn(&Json) -> bool) -> bool {
    list == "*" || (list.is_array() && items(list).all(is_item))
}

/// The reference node refuses `null` for no parameters, but neo-go's compiler writes it.
fn has_parameters(member: &Json) -> bool {
    member.is_object() && items(&member["parameters"]).all(|it| it["type"].is_string())
}

/// The first field with the wrong JSON shape. This also catches a list in place of an object, which
/// serde would accept.
fn misshapen_field(json: &Json) -> Option<&'static str> {
    let is_method = |it: &Json| has_parameters(it) && it["returntype"].is_string();
    let is_permission =
        |it: &Json| is_party(&it["contract"]) && is_wildcard_or(&it["methods"], Json::is_string);
    let abi = &json["abi"];
    let mut keys = HashSet::new();
    let is_new_group = |it: &Json| key(&it["pubkey"]).is_some_and(|key| keys.insert(key.0));
    let fields = [
        ("features", json["features"].is_object()),
        ("groups", items(&json["groups"]).all(is_new_group)),
        ("abi.methods", abi.is_object() && items(&abi["methods"]).all(is_method)),
        ("abi.events", items(&abi["events"]).all(has_parameters)),
        ("permissions", items(&json["permissions"]).all(is_permission)),
        ("trusts", is_wildcard_or(&json["trusts"], is_party)),
    ];
    fields.into_iter().find(|(_, is_sound)| !is_sound).map(|(field, _)| field)
}
