//! What a class's members and attributes say of it as a contract.

use itertools::Itertools;
use pila_neo_format::{
    Dialect,
    manifest::{self, Event, ParameterType},
};
use serde_json::Value as Json;

use super::{
    model::{Argument, Attribute, Context, Method, Shape, Ty, World},
    read::{Token, flags, table},
};
use crate::{
    error::{Error, Result, fail},
    front::contract::{Description, parameters, party},
};

const BASE: &str = "Neo.SmartContract.Framework.SmartContract";

pub(super) fn classes(world: &World<'_>, dialect: Dialect) -> Vec<Ty> {
    // Legacy's own compiler asks for nothing but a Main. A console program's is seldom public.
    let is_legacy_contract = |ty: &Ty| {
        let is_public = |it: Method| world.method_flags(&it) & flags::ACCESS == flags::PUBLIC;
        dialect == Dialect::Legacy
            && main_of(world, ty).is_some_and(|it| is_public(it) || world.derives_from(ty, BASE))
    };
    let is_contract = |ty: &Ty| {
        let bits = world.flags(ty);
        matches!(bits & flags::TYPE_VISIBILITY, 1 | 2)
            && bits & flags::TYPE_ABSTRACT == 0
            && world.derives_from(ty, BASE)
    };
    let with_main: Vec<_> = world.user_types().filter(is_legacy_contract).collect();
    if with_main.is_empty() { world.user_types().filter(is_contract).collect() } else { with_main }
}

pub(super) fn main_of(world: &World<'_>, class: &Ty) -> Option<Method> {
    world
        .methods_named(class, "Main")
        .into_iter()
        .find(|it| world.method_flags(it) & flags::STATIC != 0)
}

/// The class and those of its bases that add to a contract, base first.
fn lineage(world: &World<'_>, class: &Ty) -> Result<Vec<Ty>> {
    let mut classes = world.ancestors(class)?;
    classes.retain(|it| ![BASE, "System.Object"].contains(&world.name(it)));
    classes.reverse();
    Ok(classes)
}

/// The name by which other contracts call it.
pub(super) fn abi_name(world: &World<'_>, method: &Method, dialect: Dialect) -> Result<String> {
    let name = world.method_name(method);
    let is_accessor = world.method_flags(method) & flags::METHOD_SPECIAL_NAME != 0;
    let is_setter = is_accessor && name.starts_with("set_");
    let attributes = if is_setter {
        world.attributes(method.assembly, method.token())?
    } else {
        world.method_attributes(method)?
    };
    let lowered = |name: &str| {
        name.chars().take(1).flat_map(char::to_lowercase).chain(name.chars().skip(1)).collect()
    };
    Ok(match world.attribute_text(&attributes, "DisplayName")? {
        Some(name) => name,
        None if dialect == Dialect::Legacy => name.into(),
        None if is_setter => name.replacen('_', "", 1),
        None => lowered(name.strip_prefix("get_").filter(|_| is_accessor).unwrap_or(name)),
    })
}

pub(super) fn named_parameters(world: &World<'_>, method: &Method) -> Result<Vec<(String, Ty)>> {
    let named = |(index, ty): (usize, Ty)| {
        let name = world.assemblies[method.assembly]
            .parameter_name(method.row, index)?
            .filter(|it| !it.is_empty());
        Ok((name.map_or_else(|| format!("arg{index}"), Into::into), ty))
    };
    world.signature(method)?.params.into_iter().enumerate().map(named).collect()
}

fn abi_parameters(world: &World<'_>, method: &Method) -> Result<Vec<manifest::Parameter>> {
    let typed = |(name, ty): (String, Ty)| match world.shape(&ty)? {
        Shape::ByRef => fail!(
            "a caller cannot pass {name} by reference; make the method private, or return a tuple"
        ),
        _ => Ok((name, world.abi_type(&ty)?)),
    };
    Ok(parameters(
        &named_parameters(world, method)?.into_iter().map(typed).collect::<Result<Vec<_>>>()?,
    ))
}

/// The event that `class` declares under this name, with its `Invoke`, if there is one.
pub(super) fn event_named(world: &World<'_>, class: &Ty, name: &str) -> Result<Option<Event>> {
    let Some(id) = class.id() else { return Ok(None) };
    let metadata = &world.assemblies[id.assembly].metadata;
    let mut rows = world.definition(id).events.clone().map(|row| Token(table::EVENT, row));
    let Some(row) = rows.find(|&row| metadata.string(row, 1).is_ok_and(|it| it == name)) else {
        return Ok(None);
    };
    let delegate =
        world.resolve_type(Context::new(id.assembly, class.args()), metadata.token(row, 2)?)?;
    world.shape(&delegate)?;
    let invoke = world
        .methods_named(&delegate, "Invoke")
        .pop()
        .ok_or_else(|| Error::damaged("an event has no delegate"))?;
    if world.signature(&invoke)?.has_result() {
        fail!("an event has no result, so its delegate must return void");
    }
    let name = world
        .attribute_text(&world.attributes(id.assembly, row)?, "DisplayName")?
        .unwrap_or(name.into());
    Ok(Some(Event { name, parameters: abi_parameters(world, &invoke)? }))
}

/// Its description, and the methods that callers can invoke, in the same order as there.
pub(super) fn describe(
    world: &World<'_>,
    class: &Ty,
    dialect: Dialect,
) -> Result<(Description, Vec<Method>)> {
    let owner = world.show(class);
    let own_name = owner.rsplit('.').next().unwrap_or_default().into();
    let name =
        world.attribute_text(&world.type_attributes(class)?, "DisplayName")?.unwrap_or(own_name);
    let mut description =
        Description { name, owner, permits_tokens: true, ..Description::default() };
    let mut exports: Vec<(Method, manifest::Method)> = Vec::new();
    let main = main_of(world, class).filter(|_| dialect == Dialect::Legacy);
    for class in lineage(world, class)? {
        for method in world.methods(&class) {
            let described = describe_method(
                world,
                &method,
                dialect,
                Some(&method) == main.as_ref(),
                &mut description,
            );
            let Some(mut abi) = described.map_err(|error| {
                error.within(&world.show_method(&method), world.first_span(&method).as_ref())
            })?
            else {
                continue;
            };
            let params = world.signature(&method)?.params;
            let is_replaced = |it: &&mut (Method, _)| {
                world.method_name(&it.0) == world.method_name(&method)
                    && world.signature(&it.0).is_ok_and(|it| it.params == params)
            };
            match exports.iter_mut().find(is_replaced) {
                Some(old) => {
                    let bits = world.method_flags(&method);
                    abi.safe |= old.1.safe
                        && bits & (flags::METHOD_VIRTUAL | flags::METHOD_NEW_SLOT)
                            == flags::METHOD_VIRTUAL;
                    *old = (method, abi);
                }
                None => exports.push((method, abi)),
            }
        }
        apply_attributes(world, &world.type_attributes(&class)?, dialect, &mut description)?;
    }
    if let Some(id) = class.id().filter(|_| dialect == Dialect::Legacy) {
        for on in [Token(table::ASSEMBLY, 1), Token(table::MODULE, 1)] {
            apply_attributes(
                world,
                &world.attributes(id.assembly, on)?,
                dialect,
                &mut description,
            )?;
        }
    }
    exports.sort_by_key(|it| Some(&it.0) != main.as_ref());
    let (methods, abi) = exports.into_iter().unzip();
    description.methods = abi;
    Ok((description, methods))
}

/// `None` if callers cannot invoke it. If it is a public event's accessor, that event is added.
fn describe_method(
    world: &World<'_>,
    method: &Method,
    dialect: Dialect,
    is_main: bool,
    description: &mut Description,
) -> Result<Option<manifest::Method>> {
    let (bits, name) = (world.method_flags(method), world.method_name(method));
    if bits & flags::ACCESS != flags::PUBLIC && !is_main {
        return Ok(None);
    }
    let prefix = name.split_once('_').filter(|_| bits & flags::METHOD_SPECIAL_NAME != 0);
    if let Some(("add", event)) = prefix {
        event_named(world, &method.owner, event)?
            .into_iter()
            .try_for_each(|event| description.add_event(event))?;
    }
    let signature = world.signature(method)?;
    if matches!(prefix, Some(("add" | "remove" | "op", _)))
        || name.starts_with('.')
        || signature.generic_count > 0
    {
        return Ok(None);
    }
    if world.shape(&signature.result) == Ok(Shape::ByRef) {
        fail!("a caller cannot be given a reference; make the method private");
    }
    let safe = world.attribute(&world.method_attributes(method)?, "Safe")?.is_some();
    if safe && matches!(prefix, Some(("set", _))) {
        fail!(
            "a [Safe] method cannot write, so a setter cannot be [Safe]; put the attribute on the getter alone"
        );
    }
    let return_type = match world.abi_type(&signature.result)? {
        ParameterType::Any if dialect == Dialect::Legacy => ParameterType::ByteArray,
        other => other,
    };
    Ok(Some(manifest::Method {
        name: if is_main { name.into() } else { abi_name(world, method, dialect)? },
        parameters: abi_parameters(world, method)?,
        return_type,
        offset: 0,
        safe,
    }))
}

fn apply_attributes(
    world: &World<'_>,
    attributes: &[Attribute<'_>],
    dialect: Dialect,
    description: &mut Description,
) -> Result<()> {
    for attribute in attributes {
        let name = world.attribute_name(attribute);
        if world.framework_name(&attribute.ty).is_none() {
            continue;
        }
        let arguments = world.arguments(attribute)?;
        let texts: Vec<_> = arguments.iter().map(Argument::text).collect();
        let mut extra = |key: &str, value: Json| _ = description.extra.insert(key.into(), value);
        match (name, &texts[..], dialect) {
            ("Features", ..) => {
                let bits = if let [Argument::Int(bits)] = arguments[..] { bits } else { 0 };
                for (key, bit) in [("has-storage", 1), ("has-dynamic-invoke", 2), ("is-payable", 4)]
                {
                    extra(key, (bits & bit != 0).into());
                }
            }
            (_, &[value], Dialect::Legacy) => {
                extra(&name.trim_start_matches("Contract").to_lowercase(), value.into())
            }
            ("SupportedStandards", [_], _) => description
                .standards
                .extend(arguments[0].items().iter().map(|it| standard(world, it))),
            ("ContractPermission", [contract, _], _) => {
                let methods = arguments[1].items().iter().map(|it| it.text().into()).collect();
                description.permissions.push((party(contract)?, methods));
            }
            ("ContractTrust", [contract], _) => description.trusts.push(party(contract)?),
            ("ManifestExtra", [key, value, ..], _) => extra(key, (*value).into()),
            ("ContractAuthor", [author, rest @ ..], _) => {
                extra("Author", (*author).into());
                rest.iter().for_each(|&email| extra("E-mail", email.into()));
            }
            ("ContractEmail", &[value], _) => extra("E-mail", value.into()),
            ("ContractDescription", &[value], _) => extra("Description", value.into()),
            ("ContractVersion", &[value], _) => extra("Version", value.into()),
            ("ContractSourceCode", &[value], _) => extra("Sourcecode", value.into()),
            _ => {}
        }
    }
    description.standards = description.standards.drain(..).sorted().dedup().collect();
    Ok(())
}

fn standard(world: &World<'_>, argument: &Argument) -> String {
    let &Argument::Int(number) = argument else { return argument.text().into() };
    let members = world.enum_members(&world.framework("NepStandard")).unwrap_or_default();
    members
        .iter()
        .find(|it| it.1 == number)
        .map_or_else(|| number.to_string(), |it| it.0.replace("Nep", "NEP-"))
}
