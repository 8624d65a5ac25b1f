//! Fields and methods, and finding them from tokens.

use std::rc::Rc;

use itertools::Itertools;

use super::{CORE, Context, Ty, TypeId, TypeSystem, types::unavailable};
use crate::{
    dotnet::read::{Cursor, Token, flags, table},
    error::{Error, Result, fail},
    ir::Span,
};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Field {
    pub owner: Ty,
    pub assembly: usize,
    pub row: usize,
    pub ty: Ty,
    pub flags: usize,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Method {
    pub owner: Ty,
    pub assembly: usize,
    pub row: usize,
    /// The method's own type arguments.
    pub args: Rc<[Ty]>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Signature {
    pub has_this: bool,
    pub generic_count: usize,
    pub params: Vec<Ty>,
    pub result: Ty,
}

impl Signature {
    pub fn has_result(&self) -> bool {
        self.result != Ty::Void
    }

    pub fn arity(&self) -> usize {
        self.params.len() + usize::from(self.has_this)
    }
}

impl Field {
    pub fn token(&self) -> Token {
        Token(table::FIELD, self.row)
    }
}

impl Method {
    pub fn token(&self) -> Token {
        Token(table::METHOD, self.row)
    }

    pub fn context(&self) -> Context<'_> {
        Context { assembly: self.assembly, type_args: self.owner.args(), method_args: &self.args }
    }

    pub fn is_users(&self) -> bool {
        self.owner.id().is_some_and(TypeId::is_users)
    }
}

/// NeoVM holds 2,048 items in all.
const MAX_FIELDS: usize = 2_048;

impl<'a> TypeSystem<'a> {
    /// The methods that `ty` itself declares.
    pub fn methods(&self, ty: &Ty) -> impl Iterator<Item = Method> + use<> {
        let owner = ty.clone();
        let assembly = ty.id().map_or(0, |id| id.assembly);
        let rows = ty.id().map_or(0..0, |id| self.definition(id).methods.clone());
        let args: Rc<[Ty]> = Rc::new([]);
        rows.map(move |row| Method { owner: owner.clone(), assembly, row, args: args.clone() })
    }

    pub fn methods_named(&self, ty: &Ty, name: &str) -> Vec<Method> {
        self.methods(ty).filter(|method| self.method_name(method) == name).collect()
    }

    /// The method that `ty` itself declares with this name and these parameters.
    pub fn method_with(&self, ty: &Ty, name: &str, params: &[Ty]) -> Option<Method> {
        self.methods_named(ty, name)
            .into_iter()
            .find(|it| self.signature(it).is_ok_and(|it| it.params == params))
    }

    /// A method's name. It is empty if it cannot be read, so that nothing resolves to the method.
    pub fn method_name(&self, method: &Method) -> &'a str {
        self.assemblies[method.assembly].metadata.string(method.token(), 3).unwrap_or_default()
    }

    pub fn method_flags(&self, method: &Method) -> usize {
        self.assemblies[method.assembly].metadata.number(method.token(), 2).unwrap_or_default()
    }

    pub fn show_method(&self, method: &Method) -> String {
        format!("{}.{}", self.show(&method.owner), self.method_name(method))
    }

    pub fn first_span(&self, method: &Method) -> Option<Span> {
        Some(
            self.assemblies[method.assembly]
                .pdb
                .as_ref()?
                .spans(method.row)
                .ok()?
                .first()?
                .1
                .clone(),
        )
    }

    /// The name of the field or method that a token stands for.
    pub fn member_name(&self, assembly: usize, token: Token) -> Result<&'a str> {
        let metadata = &self.assemblies[assembly].metadata;
        match token.0 {
            table::METHOD => metadata.string(token, 3),
            table::FIELD | table::MEMBER_REF => metadata.string(token, 1),
            table::METHOD_SPEC => self.member_name(assembly, metadata.token(token, 0)?),
            _ => Err(Error::damaged("something that is no member is used as one")),
        }
    }

    pub fn signature(&self, method: &Method) -> Result<Signature> {
        self.read_signature(
            method.context(),
            self.assemblies[method.assembly].metadata.blob(method.token(), 4)?,
        )
    }

    pub fn read_signature(&self, context: Context<'_>, mut data: Cursor<'_>) -> Result<Signature> {
        let convention = data.byte()?;
        let generic_count = if convention & 0x10 != 0 { data.compressed()? } else { 0 };
        let count = data.compressed()?;
        let result = self.read_type(context, &mut data)?;
        let params = (0..count).map(|_| self.read_type(context, &mut data)).try_collect()?;
        Ok(Signature { has_this: convention & 0x20 != 0, generic_count, params, result })
    }

    /// A list of types after a leading byte: a method's locals, or its type arguments.
    pub fn read_types(&self, context: Context<'_>, mut data: Cursor<'_>) -> Result<Vec<Ty>> {
        data.byte()?;
        (0..data.compressed()?).map(|_| self.read_type(context, &mut data)).collect()
    }

    /// The type and name in a reference to a member.
    pub fn member_reference(&self, context: Context<'_>, token: Token) -> Result<(Ty, &'a str)> {
        let metadata = &self.assemblies[context.assembly].metadata;
        Ok((self.resolve_type(context, metadata.token(token, 0)?)?, metadata.string(token, 1)?))
    }

    pub fn resolve_method(&self, context: Context<'_>, token: Token) -> Result<Method> {
        let assembly = context.assembly;
        let metadata = &self.assemblies[context.assembly].metadata;
        match token.0 {
            table::METHOD => {
                let owner =
                    TypeId { assembly, row: self.assemblies[assembly].owner(token)? }.into();
                Ok(Method { owner, assembly, row: token.1, args: Rc::new([]) })
            }
            table::METHOD_SPEC => {
                let args = self.read_types(context, metadata.blob(token, 1)?)?.into();
                Ok(Method { args, ..self.resolve_method(context, metadata.token(token, 0)?)? })
            }
            table::MEMBER_REF => {
                let (parent, name) = self.member_reference(context, token)?;
                let data = metadata.blob(token, 2)?;
                // With type parameters left open, `F(T)` and `F(int)` stay apart when T is int.
                let open = self.read_signature(Context::new(assembly, &[]), data)?;
                let is_it = |it: &Method| {
                    self.signature(&Method {
                        owner: parent.id().map_or(Ty::Null, Ty::from),
                        ..it.clone()
                    })
                    .is_ok_and(|it| it == open)
                };
                if let Some(method) = self.methods_named(&parent, name).into_iter().find(is_it) {
                    return Ok(method);
                }
                let wanted = self.read_signature(Context::new(assembly, parent.args()), data)?;
                // The base library makes a string or a number with a static method.
                if let Some(method) = self
                    .method_with(&parent, "New", &wanted.params)
                    .filter(|it| name == ".ctor" && it.assembly == CORE)
                {
                    return Ok(method);
                }
                let bases = if name == ".ctor" { Vec::new() } else { self.ancestors(&parent)? };
                let mut inherited = bases.iter().flat_map(|base| self.methods_named(base, name));
                inherited.find(|it| self.signature(it).is_ok_and(|it| it == wanted)).ok_or_else(
                    || {
                        let params = wanted.params.iter().map(|it| self.show(it)).join(", ");
                        unavailable(&format!("{}.{name}({params})", self.show(&parent)))
                    },
                )
            }
            _ => Err(Error::damaged("something that is no method is called")),
        }
    }

    fn field(&self, owner: &Ty, assembly: usize, row: usize) -> Result<Field> {
        let metadata = &self.assemblies[assembly].metadata;
        let token = Token(table::FIELD, row);
        let mut data = metadata.blob(token, 2)?;
        data.byte()?;
        let ty = self.read_type(Context::new(assembly, owner.args()), &mut data)?;
        Ok(Field { owner: owner.clone(), assembly, row, ty, flags: metadata.number(token, 0)? })
    }

    /// The fields that `ty` itself declares, including static ones.
    pub fn fields(&self, ty: &Ty) -> Result<Vec<Field>> {
        let Some(id) = ty.id() else { return Ok(Vec::new()) };
        self.definition(id).fields.clone().map(|row| self.field(ty, id.assembly, row)).collect()
    }

    pub fn field_name(&self, field: &Field) -> &'a str {
        self.assemblies[field.assembly].metadata.string(field.token(), 1).unwrap_or_default()
    }

    pub fn resolve_field(&self, context: Context<'_>, token: Token) -> Result<Field> {
        let assembly = context.assembly;
        match token.0 {
            table::FIELD => self.field(
                &TypeId { assembly, row: self.assemblies[assembly].owner(token)? }.into(),
                assembly,
                token.1,
            ),
            table::MEMBER_REF => {
                let (parent, name) = self.member_reference(context, token)?;
                let field =
                    self.fields(&parent)?.into_iter().find(|field| self.field_name(field) == name);
                field.ok_or_else(|| unavailable(&format!("{}.{name}", self.show(&parent))))
            }
            _ => Err(Error::damaged("something that is no field is used as one")),
        }
    }

    /// An object's fields in the order of its items: those of the base class first.
    pub fn layout(&self, ty: &Ty) -> Result<Rc<[Field]>> {
        if let Some(known) = self.layouts.borrow().get(ty) {
            return Ok(known.clone());
        }
        let mut fields = Vec::new();
        for class in self.ancestors(ty)?.iter().rev() {
            if let Ty::Missing(name) = class {
                return Err(unavailable(name));
            }
            fields.extend(
                self.fields(class)?.into_iter().filter(|field| field.flags & flags::STATIC == 0),
            );
        }
        if fields.len() > MAX_FIELDS {
            fail!("{} has more fields than NeoVM can hold", self.show(ty));
        }
        if self.flags(ty) & flags::TYPE_EXPLICIT_LAYOUT != 0 && fields.len() > 1 {
            fail!(
                "{} has an explicit layout, but on NeoVM fields cannot overlap; use shifts and masks",
                self.show(ty)
            );
        }
        Ok(self.layouts.borrow_mut().entry(ty.clone()).or_insert(fields.into()).clone())
    }

    pub fn index_of(&self, field: &Field) -> Result<usize> {
        let index = self
            .layout(&field.owner)?
            .iter()
            .position(|it| (it.assembly, it.row) == (field.assembly, field.row));
        index.ok_or_else(|| Error::damaged("a static field is used as an object's"))
    }
}
