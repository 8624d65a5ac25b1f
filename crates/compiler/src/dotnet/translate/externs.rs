//! Methods without IL, whose attributes say what they do.

use pila_neo_format::{Dialect, ItemType, MethodToken, n3};

use super::{Discovery, Writer, flows::Mark, formats::is_number};
use crate::{
    dotnet::{
        contract::abi_name,
        model::{Argument, Attribute, Method, Shape, Ty},
    },
    error::{Error, Result, fail},
    front::{
        literal::{self, Literal},
        machine_code::{self, ArgumentOrder, Piece},
    },
    ir::{Const, External, Prim, Value},
};

const ALL_CALL_FLAGS: u8 = 15;

fn hex(text: &str) -> Result<Vec<u8>> {
    const_hex::decode(text).map_err(|_| Error::new(format!("{text:?} is not hex")))
}

impl Writer<'_, '_> {
    pub fn call_extern(
        &mut self,
        method: &Method,
        args: &[Value],
        has_result: bool,
    ) -> Result<Option<Value>> {
        let type_system = self.type_system;
        let dialect = self.code.dialect;
        let attributes = type_system.method_attributes(method)?;
        if let Some(name) = type_system.attribute_text(&attributes, "Primitive")? {
            return self.primitive(&name, method, args, has_result);
        }
        if let (Some(literal), &[text]) = (self.literal_of(method, &attributes)?, args) {
            let value = literal.convert(&mut self.code, text)?;
            return Ok(Some(self.as_converted(
                value,
                &type_system.signature(method)?.result,
                args,
            )));
        }
        if let (Some("Helper"), "ToDelegate", &[hash]) =
            (type_system.framework_name(&method.owner), type_system.method_name(method), args)
        {
            self.program.discoveries.add(Discovery::CallsByHash);
            self.program.description.extra.insert("has-dynamic-invoke".into(), true.into());
            let number = self.code.constant(0);
            return Ok(Some(self.code.array(&[number, hash])));
        }
        let pieces = self.pieces(&attributes)?;
        if !pieces.is_empty() {
            let result = machine_code::write(
                &mut self.code,
                &pieces,
                ArgumentOrder::ByFirstPiece,
                args,
                has_result,
            )?;
            // A struct in a collection may be changed there later, through an array that shares it.
            let ty = type_system.signature(method)?.result;
            return match result {
                Some(value) if ty != Ty::Void && self.program.is_mutable(&ty)? => {
                    self.copy(&ty, value).map(Some)
                }
                other => Ok(other.map(|value| self.as_converted(value, &ty, args))),
            };
        }
        if let Some([hash]) = type_system.attribute(&attributes, "Appcall")?.as_deref() {
            let bytes = hash
                .items()
                .iter()
                .map(|it| if let Argument::Int(byte) = it { *byte as u8 } else { 0 });
            let text = if let Argument::Text(text) = hash {
                text.clone()
            } else {
                const_hex::encode(bytes.rev().collect::<Vec<_>>())
            };
            return Ok(self.code.emit(
                External::AppCall(Some(literal::hash160(&text, dialect)?)),
                args,
                has_result,
            ));
        }
        let Some(hash) =
            type_system.attribute_text(&type_system.type_attributes(&method.owner)?, "Contract")?
        else {
            fail!(
                "{} has no code; an extern method needs [OpCode], [Syscall] or a class with [Contract]",
                type_system.show_method(method)
            )
        };
        let hash = literal::hash160(&hash, dialect)?;
        if type_system.attribute(&attributes, "ContractHash")?.is_some() {
            return Ok(Some(self.code.constant(&hash.0[..])));
        }
        let method = abi_name(type_system, method, dialect)?;
        let parameter_count = args.len() as u16;
        let token =
            MethodToken { hash, method, parameter_count, has_result, call_flags: ALL_CALL_FLAGS };
        Ok(self.code.emit(External::Token(token), args, has_result))
    }

    fn literal_of(&self, method: &Method, attributes: &[Attribute<'_>]) -> Result<Option<Literal>> {
        let type_system = self.type_system;
        Ok(match type_system.attribute(attributes, "NonemitWithConvert")?.as_deref() {
            Some([Argument::Int(0)]) => Some(Literal::Hex),
            Some([Argument::Int(1)]) => Some(Literal::Hash160),
            Some(_) => Some(Literal::Integer),
            None if type_system.method_name(method) != "op_Implicit" => None,
            None => match type_system.framework_name(&method.owner) {
                Some("UInt160") => Some(Literal::Hash160),
                // nccs does not reverse these, and stored data depends on that.
                Some("UInt256") => Some(Literal::Sized(32)),
                Some("ECPoint") => Some(Literal::PublicKey),
                _ => None,
            },
        })
    }

    fn pieces(&self, attributes: &[Attribute<'_>]) -> Result<Vec<Piece>> {
        let mut pieces = Vec::new();
        for attribute in attributes {
            let name = self.type_system.attribute_name(attribute);
            if matches!(name, "OpCode" | "Syscall" | "Script" | "Nonemit") {
                pieces.push(match &self.type_system.arguments(attribute)?[..] {
                    [Argument::Int(opcode), operand] => {
                        Piece::Code([vec![*opcode as u8], hex(operand.text())?].concat())
                    }
                    [service] if name == "Syscall" => Piece::Syscall(service.text().into()),
                    arguments => Piece::Code(hex(arguments.first().map_or("", Argument::text))?),
                });
            }
        }
        Ok(pieces)
    }

    /// An operation of the base library, which library/README.md lists.
    fn primitive(
        &mut self,
        name: &str,
        method: &Method,
        args: &[Value],
        has_result: bool,
    ) -> Result<Option<Value>> {
        let type_system = self.type_system;
        let ty = method.args.first().unwrap_or(&Ty::Null);
        let width = || {
            if let Ok(Shape::Int(width)) = type_system.shape(ty) {
                Ok(width)
            } else {
                Err(Error::new(format!(
                    "{} is no integer type of fixed width",
                    type_system.show(ty)
                )))
            }
        };
        let constant: Const = match (name, args) {
            ("IsLegacy", _) => (self.code.dialect == Dialect::Legacy).into(),
            ("IsValueType", _) => (type_system.shape(ty)? != Shape::Reference).into(),
            ("IsEnum", _) => type_system.is_enum(ty).into(),
            ("IsChar" | "IsByte", _) => {
                (type_system.name(ty).strip_prefix("System.") == name.get(2..)).into()
            }
            ("IsNumber", _) => is_number(type_system, ty)?.into(),
            ("Bits", _) => width().map_or(0, |it| i128::from(it.bits)).into(),
            ("New", _) => {
                let constructor = type_system.method_with(ty, ".ctor", &[]);
                return match constructor {
                    Some(constructor) => self.construct(&constructor, &[]).map(Some),
                    None if type_system.shape(ty)? != Shape::Reference => {
                        self.default(ty).map(Some)
                    }
                    None => fail!("{} has no constructor without parameters", type_system.show(ty)),
                };
            }
            ("IsFlags", _) => type_system
                .type_attributes(ty)?
                .iter()
                .any(|it| type_system.attribute_name(it) == "Flags")
                .into(),
            ("MinValue", _) => width()?.min().into(),
            ("MaxValue", _) => width()?.max().into(),
            ("TypeName", _) => type_system.show(ty).as_str().into(),
            ("EnumNames" | "EnumValues", _) => {
                let member = |(text, value): (&str, i128)| {
                    self.code.constant(if name == "EnumNames" {
                        Const::from(text)
                    } else {
                        value.into()
                    })
                };
                let items: Vec<_> = type_system.enum_members(ty)?.into_iter().map(member).collect();
                return Ok(Some(self.code.array(&items)));
            }
            ("CopyItem", &[_, _, _]) => {
                self.code.effect(Prim::CopyItem, args);
                return Ok(None);
            }
            ("Equals", &[left, right]) => return self.are_equal(ty, left, right),
            ("FieldsEqual", &[this, other]) => {
                return self.have_equal_fields(ty, this, other).map(Some);
            }
            ("PICKITEM", &[bytes, index])
                if type_system.name(&type_system.signature(method)?.result) == "System.Char" =>
            {
                if type_system.name(&method.owner) == "System.String" {
                    self.check_index(bytes, index)?;
                }
                return Ok(Some(self.item(bytes, index, true)));
            }
            ("BoxEnum", &[number]) => {
                return Ok(Some(self.mark(number, Mark::Type(type_system.core("System.Enum")))));
            }
            _ => {
                if let ("DIV" | "MOD" | "MODPOW", Some(&divisor)) = (name, args.last()) {
                    self.check_divisor(divisor)?;
                }
                let pieces = [portable(name)?];
                let order = ArgumentOrder::ByFirstPiece;
                return machine_code::write(&mut self.code, &pieces, order, args, has_result);
            }
        };
        Ok(Some(self.code.constant(constant)))
    }
}

fn portable(primitive: &str) -> Result<Piece> {
    let (name, operand) = primitive.split_once(' ').unwrap_or((primitive, ""));
    let kind =
        ItemType::ALL.into_iter().find(|kind| kind.to_string() == operand).map(|kind| kind as u8);
    match Dialect::N3.opcode_named(name) {
        Some(n3::SYSCALL) => Ok(Piece::Syscall(operand.into())),
        Some(opcode) => Ok(Piece::Portable([opcode].into_iter().chain(kind).collect())),
        None => fail!("there is no primitive {primitive}"),
    }
}
