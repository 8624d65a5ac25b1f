//! Custom attributes and their arguments.

use itertools::Itertools;

use super::{Context, FRAMEWORK_NAMESPACE, Method, Shape, Ty, TypeId, TypeSystem};
use crate::{
    dotnet::read::{Cursor, Token, flags, table},
    error::{Error, Result, fail},
};

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Argument {
    Null,
    Bool(bool),
    /// Also a `char`, or a member of an enum.
    Int(i128),
    Text(String),
    Array(Vec<Argument>),
}

impl Argument {
    pub fn text(&self) -> &str {
        if let Self::Text(text) = self { text } else { "" }
    }

    pub fn items(&self) -> &[Self] {
        if let Self::Array(items) = self { items } else { &[] }
    }
}

#[derive(Clone)]
pub(crate) struct Attribute<'a> {
    pub ty: Ty,
    assembly: usize,
    constructor: Token,
    data: Cursor<'a>,
}

impl<'a> TypeSystem<'a> {
    /// The attributes on a member, in the order written.
    pub fn attributes(&self, assembly: usize, on: Token) -> Result<Vec<Attribute<'a>>> {
        let home = &self.assemblies[assembly];
        let context = Context::new(assembly, &[]);
        let read = |&row: &Token| {
            let constructor = home.metadata.token(row, 1)?;
            let data = home.metadata.blob(row, 2)?;
            let ty = match constructor.0 {
                table::MEMBER_REF => self.member_reference(context, constructor)?.0,
                _ => self.resolve_method(context, constructor)?.owner,
            };
            Ok(Attribute { ty, assembly, constructor, data })
        };
        home.attributes.get(&on).into_iter().flatten().map(read).collect()
    }

    pub fn type_attributes(&self, ty: &Ty) -> Result<Vec<Attribute<'a>>> {
        ty.id().map_or(Ok(Vec::new()), |TypeId { assembly, row }| {
            self.attributes(assembly, Token(table::TYPE_DEF, row))
        })
    }

    /// A method's attributes, including those of its property if it is an accessor.
    pub fn method_attributes(&self, method: &Method) -> Result<Vec<Attribute<'a>>> {
        let mut all = self.attributes(method.assembly, method.token())?;
        if let Some(&property) = self.assemblies[method.assembly].accessors.get(&method.row) {
            all.extend(self.attributes(method.assembly, property)?);
        }
        Ok(all)
    }

    /// The attributes that an override inherits from the methods that it overrides, nearest first.
    pub fn inherited_attributes(&self, method: &Method) -> Result<Vec<Attribute<'a>>> {
        let is_override = |it: &Method| {
            self.method_flags(it) & (flags::METHOD_VIRTUAL | flags::METHOD_NEW_SLOT)
                == flags::METHOD_VIRTUAL
        };
        let mut all = Vec::new();
        if !is_override(method) {
            return Ok(all);
        }
        let params = self.signature(method)?.params;
        for base in self.ancestors(&method.owner)?.iter().skip(1) {
            let Some(overridden) = self.method_with(base, self.method_name(method), &params) else {
                continue;
            };
            for attribute in self.method_attributes(&overridden)? {
                if self.is_inherited(&attribute)? {
                    all.push(attribute);
                }
            }
            if !is_override(&overridden) {
                break;
            }
        }
        Ok(all)
    }

    /// nccs inherits an attribute only if its class has an `[AttributeUsage]` of its own that allows it.
    fn is_inherited(&self, attribute: &Attribute<'_>) -> Result<bool> {
        const SET_TO_FALSE: &[u8] = b"Inherited\0";
        let allows = |usage: &Attribute<'_>| {
            self.attribute_name(usage) == "AttributeUsage"
                && !usage.data.0.windows(SET_TO_FALSE.len()).any(|it| it == SET_TO_FALSE)
        };
        Ok(self.type_attributes(&attribute.ty)?.iter().any(allows))
    }

    /// An attribute's short name, such as `Safe`. It is empty for an attribute that cannot be one
    /// of the framework's.
    pub fn attribute_name<'t>(&'t self, attribute: &'t Attribute<'_>) -> &'t str {
        let name = self.name(&attribute.ty);
        let is_known =
            [FRAMEWORK_NAMESPACE, "Pila.", "System."].iter().any(|it| name.starts_with(it));
        let short = name.rsplit('.').next().filter(|_| is_known).unwrap_or_default();
        short.strip_suffix("Attribute").unwrap_or(short)
    }

    /// The arguments of the first attribute of this name.
    pub fn attribute(
        &self,
        attributes: &[Attribute<'_>],
        name: &str,
    ) -> Result<Option<Vec<Argument>>> {
        attributes
            .iter()
            .find(|it| self.attribute_name(it) == name)
            .map(|it| self.arguments(it))
            .transpose()
    }

    /// The first argument of the first attribute of this name.
    pub fn attribute_text(
        &self,
        attributes: &[Attribute<'_>],
        name: &str,
    ) -> Result<Option<String>> {
        Ok(self.attribute(attributes, name)?.and_then(|args| Some(args.first()?.text().into())))
    }

    pub fn attribute_constructor(&self, attribute: &Attribute<'_>) -> Result<Method> {
        self.resolve_method(Context::new(attribute.assembly, &[]), attribute.constructor)
    }

    /// The arguments of an attribute's constructor.
    pub fn arguments(&self, attribute: &Attribute<'_>) -> Result<Vec<Argument>> {
        let metadata = &self.assemblies[attribute.assembly].metadata;
        let mut data = attribute.data;
        let column = if attribute.constructor.0 == table::MEMBER_REF { 2 } else { 4 };
        let context = Context::new(attribute.assembly, attribute.ty.args());
        let signature =
            self.read_signature(context, metadata.blob(attribute.constructor, column)?)?;
        data.take(2)?;
        let arguments =
            signature.params.iter().map(|ty| self.read_argument(ty, &mut data)).try_collect()?;
        if data.u16()? != 0 {
            fail!(
                "{} is given a property by name; pass it to the constructor",
                self.show(&attribute.ty)
            );
        }
        Ok(arguments)
    }

    fn read_argument(&self, ty: &Ty, data: &mut Cursor<'_>) -> Result<Argument> {
        Ok(match (self.shape(ty)?, ty) {
            (Shape::Bool, _) => Argument::Bool(data.byte()? != 0),
            (Shape::Int(width), _) if width.is_signed => {
                Argument::Int(data.signed(width.bits as usize / 8)?.into())
            }
            (Shape::Int(width), _) => Argument::Int(data.unsigned(width.bits as usize / 8)?.into()),
            (_, Ty::Array(element)) => match data.u32()? {
                0xffff_ffff => Argument::Null,
                count => Argument::Array(
                    (0..count).map(|_| self.read_argument(element, data)).try_collect()?,
                ),
            },
            _ if self.name(ty) != "System.String" => {
                fail!("an attribute's argument cannot be a {} here", self.show(ty))
            }
            _ if data.0.first() == Some(&0xff) => data.byte().map(|_| Argument::Null)?,
            _ => Argument::Text(
                self.fill(
                    str::from_utf8(data.blob()?)
                        .map_err(|_| Error::damaged("a string is not UTF-8"))?,
                )?,
            ),
        })
    }

    /// An enum's members, by rising unsigned value. Other types have none.
    pub fn enum_members(&self, ty: &Ty) -> Result<Vec<(&'a str, i128)>> {
        let (true, Shape::Int(width)) = (self.is_enum(ty), self.shape(ty)?) else {
            return Ok(Vec::new());
        };
        let mut members = Vec::new();
        for field in self.fields(ty)? {
            if let Some(mut data) = self.assemblies[field.assembly].constant(field.token())?
                && let Argument::Int(value) = self.read_argument(ty, &mut data)?
            {
                members.push((self.field_name(&field), value));
            }
        }
        members.sort_by_key(|member| member.1 & width.mask());
        Ok(members)
    }
}
