//! Reading values from JSON and TOML, and building JSON.

use std::sync::Arc;

use alloy_dyn_abi::{DynSolType, DynSolValue, Resolver};
use alloy_primitives::{Bytes, U256};
use anyhow::{Context as _, Result, bail};
use itertools::Itertools;
use serde_json::Value;

use super::{
    json,
    table::{Context, FAMILY_TYPES, Table, text_at},
};

#[derive(Clone, Copy)]
pub(super) enum Format {
    Json,
    Toml,
}

impl Format {
    pub(super) fn parse(self, text: &str) -> Result<Value> {
        match self {
            Self::Json => json::parse(text),
            Self::Toml => Ok(from_toml(toml::from_str(text).context("failed parsing TOML")?)),
        }
    }

    pub(super) fn print(self, document: &Value) -> Result<String> {
        match self {
            Self::Json => Ok(json::print(document, true)),
            Self::Toml => Ok(toml::to_string_pretty(&to_toml(document))?),
        }
    }

    /// The one value at a path.
    fn value_at(self, text: &str, path: &str) -> Result<Value> {
        let document = self.parse(text)?;
        let found = json::select(&document, path)?.into_iter().exactly_one().ok().cloned();
        found.with_context(|| format!("path {path:?} must return exactly one JSON value"))
    }
}

/// TOML has no null, so the string "null" stands for it.
fn from_toml(value: toml::Value) -> Value {
    match value {
        toml::Value::String(text) if text == "null" => Value::Null,
        toml::Value::String(text) => text.into(),
        toml::Value::Integer(number) => number.into(),
        toml::Value::Float(number) => json::number(format_args!("{number:?}")),
        toml::Value::Boolean(value) => value.into(),
        toml::Value::Datetime(time) => time.to_string().into(),
        toml::Value::Array(items) => items.into_iter().map(from_toml).collect(),
        toml::Value::Table(fields) => {
            fields.into_iter().map(|(name, it)| (name, from_toml(it))).collect()
        }
    }
}

/// An integer that TOML's 64 bits cannot hold becomes a string.
fn to_toml(value: &Value) -> toml::Value {
    if let Some(digits) = json::number_text(value) {
        let float = || digits.parse::<f64>().ok().filter(|_| digits.contains('.')).map(Into::into);
        return digits
            .parse::<i64>()
            .ok()
            .map(Into::into)
            .or_else(float)
            .unwrap_or_else(|| (*digits).into());
    }
    match value {
        Value::Bool(value) => (*value).into(),
        Value::String(text) => text.clone().into(),
        Value::Array(items) => toml::Value::Array(items.iter().map(to_toml).collect()),
        Value::Object(fields) => toml::Value::Table(
            fields.iter().map(|(name, it)| (name.clone(), to_toml(it))).collect(),
        ),
        Value::Null | Value::Number(_) => "null".into(),
    }
}

/// A type as Solidity writes it, or structs as EIP-712 does, the outermost first.
fn parse_type(text: &str) -> Result<DynSolType> {
    pila_ethereum::parse::check_array_dimensions(text)?;
    if let Ok(ty) = text.parse() {
        return Ok(ty);
    }
    let mut resolver = Resolver::default();
    resolver.ingest_string(text).context("the type is neither Solidity's nor EIP-712's")?;
    Ok(resolver.resolve(text.split('(').next().unwrap_or_default().trim())?)
}

impl Context<'_, '_, '_> {
    /// The encoding of the values at a path, in the types that they look like. Several make an array.
    fn guess_at(&self, format: Format, text: &str, path: &str) -> Result<Bytes> {
        let document = format.parse(text)?;
        let structs = || self.hook.host.project.structs();
        let values = json::select(&document, path)?.into_iter().map(|it| json::guess(it, &structs));
        let values: Vec<_> = values.try_collect()?;
        Ok(match &values[..] {
            [] => Bytes::new(),
            [value] => value.abi_encode().into(),
            _ => DynSolValue::Array(values).abi_encode().into(),
        })
    }

    /// Sets a field of the object that has this id, and returns the object.
    fn serialize(&mut self, id: &str, field: &str, value: Value) -> String {
        let object = Arc::make_mut(&mut self.hook.cheats.objects).entry(id.to_owned()).or_default();
        object.insert(field.to_owned(), value);
        json::print(&object.clone().into_iter().collect(), false)
    }
}

fn register_readers(table: &mut Table, word: &str, format: Format) {
    let name = format!("parse{word}");
    table.add(&name, move |cx, (text,): (String,)| cx.guess_at(format, &text, "$"));
    table.add(&name, move |cx, (text, path): (String, String)| cx.guess_at(format, &text, &path));
    for (type_name, ty) in FAMILY_TYPES {
        for (suffix, ty) in [("Array", DynSolType::Array(ty.clone().into())), ("", ty)] {
            table.add_dynamic(format!("{name}{type_name}{suffix}(string,string)"), move |_, it| {
                json::coerce(&format.value_at(text_at(it, 0), text_at(it, 1))?, &ty)
            });
        }
    }
    let typed = move |text: &str, path: &str, ty: DynSolType| {
        anyhow::Ok(Bytes::from(json::coerce(&format.value_at(text, path)?, &ty)?.abi_encode()))
    };
    table.add(&format!("{name}Type"), move |_, (text, ty): (String, String)| {
        typed(&text, "$", parse_type(&ty)?)
    });
    table.add(&format!("{name}Type"), move |_, (text, path, ty): (String, String, String)| {
        typed(&text, &path, parse_type(&ty)?)
    });
    table.add(&format!("{name}TypeArray"), move |_, (text, path, ty): (String, String, String)| {
        typed(&text, &path, DynSolType::Array(parse_type(&ty)?.into()))
    });
    table.add(&format!("{name}Keys"), move |_, (text, path): (String, String)| {
        match format.value_at(&text, &path)? {
            Value::Object(fields) => Ok(fields.into_iter().map(|it| it.0).collect_vec()),
            _ => bail!("JSON value at {path:?} is not an object"),
        }
    });
}

pub(super) fn register(table: &mut Table) {
    register_readers(table, "Json", Format::Json);
    register_readers(table, "Toml", Format::Toml);
    for (name, format) in [
        ("keyExists", Format::Json),
        ("keyExistsJson", Format::Json),
        ("keyExistsToml", Format::Toml),
    ] {
        table.add(name, move |_, (text, path): (String, String)| {
            Ok(!json::select(&format.parse(&text)?, &path)?.is_empty())
        });
    }

    for (name, ty) in FAMILY_TYPES {
        for suffix in ["", "[]"] {
            table.add_dynamic(format!("serialize{name}(string,string,{ty}{suffix})"), |cx, it| {
                Ok(cx.serialize(text_at(it, 0), text_at(it, 1), json::of_solidity(&it[2])).into())
            });
        }
    }
    table.add("serializeUintToHex", |cx, (id, field, number): (String, String, U256)| {
        Ok(cx.serialize(&id, &field, format!("{number:#x}").into()))
    });
    table.add("serializeJson", |cx, (id, text): (String, String)| {
        let Value::Object(fields) = json::parse(&text)? else { bail!("the JSON is not an object") };
        Arc::make_mut(&mut cx.hook.cheats.objects).insert(id, fields.into_iter().collect());
        Ok(text)
    });
}
