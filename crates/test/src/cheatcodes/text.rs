//! Values as text and back, and operations on strings.

use alloy_dyn_abi::{DynSolType, DynSolValue};
use alloy_primitives::{Bytes, U256};
use anyhow::{Context as _, Result, ensure};
use base64::{
    Engine,
    engine::general_purpose::{STANDARD, URL_SAFE},
};
use pila_evm::MEMORY_LIMIT;

use super::table::{FAMILY_TYPES, Table, text_at};
use crate::reasons;

/// Reads a value that is not a list. The error does not repeat the text, which may be a secret.
pub(super) fn parse(text: &str, ty: &DynSolType) -> Result<DynSolValue> {
    let parsed = match ty {
        DynSolType::String => Some(text.to_owned().into()),
        DynSolType::Bool => match &*text.to_lowercase() {
            "true" | "1" => Some(true.into()),
            "false" | "0" => Some(false.into()),
            _ => None,
        },
        // A number may be in hex with no `0x`, as private keys often are.
        DynSolType::Uint(_) | DynSolType::Int(_) => {
            let is_hex = text.bytes().all(|it| it.is_ascii_hexdigit());
            ty.coerce_str(text)
                .ok()
                .or_else(|| ty.coerce_str(&format!("0x{text}")).ok().filter(|_| is_hex))
        }
        _ => ty.coerce_str(text).ok(),
    };
    parsed.with_context(|| format!("it is no `{ty}`"))
}

pub(super) fn register(table: &mut Table) {
    for (name, ty) in FAMILY_TYPES.into_iter().filter(|it| it.1 != DynSolType::String) {
        table.add_dynamic(format!("toString({ty})"), |_, values| {
            Ok(reasons::plain(&values[0]).into())
        });
        table.add_dynamic(format!("parse{name}(string)"), move |_, values| {
            let text = text_at(values, 0);
            parse(text, &ty).with_context(|| format!("failed parsing {text:?}"))
        });
    }
    table.add("toLowercase", |_, (text,): (String,)| Ok(text.to_lowercase()));
    table.add("toUppercase", |_, (text,): (String,)| Ok(text.to_uppercase()));
    table.add("trim", |_, (text,): (String,)| Ok(text.trim().to_owned()));
    table.add("contains", |_, (text, part): (String, String)| Ok(text.contains(&part)));
    table.add("indexOf", |_, (text, part): (String, String)| {
        Ok(text.find(&part).map_or(U256::MAX, U256::from))
    });
    table.add("split", |_, (text, mark): (String, String)| {
        Ok(text.split(&mark).map(String::from).collect::<Vec<_>>())
    });
    table.add("replace", |_, (text, from, to): (String, String, String)| {
        ensure!(
            text.matches(&from).count().saturating_mul(to.len()) <= MEMORY_LIMIT,
            "the result is too long"
        );
        Ok(text.replace(&from, &to))
    });
    for (name, engine) in [("toBase64", &STANDARD), ("toBase64URL", &URL_SAFE)] {
        table.add(name, move |_, (bytes,): (Bytes,)| Ok(engine.encode(bytes)));
        table.add(name, move |_, (text,): (String,)| Ok(engine.encode(text)));
    }
    table.add("sort", |_, (mut items,): (Vec<U256>,)| {
        items.sort_unstable();
        Ok(items)
    });
}
