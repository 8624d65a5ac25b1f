//! Types, and reading them from signatures.

use std::rc::Rc;

use itertools::Itertools;
use pila_neo_format::manifest::ParameterType;

use super::{CORE, FRAMEWORK, FRAMEWORK_NAMESPACES, TypeSystem};
use crate::{
    dotnet::read::{Cursor, Token, flags, table},
    error::{Error, Result, fail},
    front::{NO_FLOATS, NO_THREADS},
    ir::Width,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct TypeId {
    pub assembly: usize,
    pub row: usize,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Ty {
    Void,
    /// The type of `null`, which converts to every class.
    Null,
    Named(TypeId, Rc<[Ty]>),
    Array(Rc<Ty>),
    /// An array of this many dimensions.
    Grid(Rc<Ty>, usize),
    Ref(Rc<Ty>),
    /// An uninstantiated type parameter: whether it is a method's (as opposed to a type's), and its
    /// index.
    Parameter(bool, usize),
    /// A type that none of the assemblies defines. That is an error only if it is used.
    Missing(Rc<str>),
}

impl From<TypeId> for Ty {
    fn from(id: TypeId) -> Self {
        Self::Named(id, Rc::new([]))
    }
}

/// Generics can make types grow without end.
const MAX_TYPE_SIZE: usize = 200;
const MAX_TYPE_DEPTH: usize = 40;

impl Ty {
    pub fn id(&self) -> Option<TypeId> {
        if let Self::Named(id, _) = self { Some(*id) } else { None }
    }

    pub fn args(&self) -> &[Ty] {
        match self {
            Self::Named(_, args) => args,
            Self::Array(inner) | Self::Grid(inner, _) | Self::Ref(inner) => {
                std::slice::from_ref(inner)
            }
            _ => &[],
        }
    }

    pub fn array(&self) -> Self {
        Self::Array(self.clone().into())
    }

    pub fn reference(&self) -> Self {
        Self::Ref(self.clone().into())
    }

    fn size(&self) -> usize {
        1 + self.args().iter().map(Self::size).sum::<usize>()
    }
}

/// How a type's values are represented.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Shape {
    Bool,
    /// Also `char` and enums.
    Int(Width),
    BigInteger,
    /// The value, or null.
    Nullable,
    Struct,
    Reference,
    ByRef,
}

impl Shape {
    /// A value type that is one item, so that its methods take `this` by value.
    pub fn is_scalar(self) -> bool {
        matches!(self, Self::Bool | Self::Int(_) | Self::BigInteger | Self::Nullable)
    }
}

/// What tokens and type parameters mean in some code.
#[derive(Clone, Copy)]
pub(crate) struct Context<'t> {
    pub assembly: usize,
    pub type_args: &'t [Ty],
    pub method_args: &'t [Ty],
}

impl<'t> Context<'t> {
    pub fn new(assembly: usize, type_args: &'t [Ty]) -> Self {
        Self { assembly, type_args, method_args: &[] }
    }
}

/// The types that signatures have a code for, from 2 on.
const CODED: [&str; 13] = [
    "Boolean", "Char", "SByte", "Byte", "Int16", "UInt16", "Int32", "UInt32", "Int64", "UInt64",
    "Single", "Double", "String",
];

fn width_of(name: &str) -> Option<Width> {
    Some(match name.strip_prefix("System.")? {
        "SByte" => Width::signed(8),
        "Byte" => Width::unsigned(8),
        "Int16" => Width::signed(16),
        "UInt16" | "Char" => Width::unsigned(16),
        "Int32" => Width::signed(32),
        "UInt32" => Width::unsigned(32),
        "Int64" => Width::signed(64),
        "UInt64" => Width::unsigned(64),
        _ => return None,
    })
}

/// Why a type or member of this full name cannot be used, and what to use instead.
pub(super) fn unavailable(name: &str) -> Error {
    let starts = |prefixes: &[&str]| {
        prefixes
            .iter()
            .any(|it| name.strip_prefix("System.").is_some_and(|rest| rest.starts_with(it)))
    };
    let advice =
        if starts(&["Single", "Double", "Decimal", "Half", "MathF"]) || name.contains("Double") {
            NO_FLOATS
        } else if starts(&["Threading", "Runtime.CompilerServices.Async"]) {
            NO_THREADS
        } else if starts(&["Reflection", "Activator", "Type", "Object.GetType"]) {
            "items carry no class, so there is no reflection; use virtual methods or `is`"
        } else if starts(&["Collections"]) {
            "use arrays, or List<T> and Map<K, V> of Neo.SmartContract.Framework"
        } else if starts(&["Linq"]) {
            "use Neo.SmartContract.Framework.Linq"
        } else if starts(&["DateTime", "TimeSpan"]) {
            "use Runtime.Time, in milliseconds"
        } else if starts(&["Random", "Guid"]) {
            "use Runtime.GetRandom()"
        } else if starts(&["Text.Encoding"]) {
            "strings are UTF-8 already; cast to or from ByteString, or use ToByteArray()"
        } else if starts(&["Convert"]) {
            "use a cast, or StdLib for Base64 and hex"
        } else if starts(&["BitConverter"]) {
            "use BigInteger.ToByteArray() and new BigInteger(bytes)"
        } else if starts(&["Console", "Diagnostics"]) {
            "use Runtime.Log"
        } else if starts(&["IO", "Net"]) {
            "a contract reaches nothing but its ledger; use Storage or Oracle"
        } else if starts(&["Delegate"]) {
            "a delegate holds one method, and events are static fields that are only raised"
        } else if starts(&["IntPtr", "UIntPtr"]) {
            "NeoVM has no pointers or native integers; use arrays and long"
        } else if starts(&[""]) {
            "pila's base library lacks it; write it yourself from integers, strings and arrays"
        } else {
            "its assembly is not among the inputs, or does not have it"
        };
    Error::new(format!("{name} is not available: {advice}"))
}

impl TypeSystem<'_> {
    pub fn resolve_type(&self, context: Context<'_>, token: Token) -> Result<Ty> {
        self.type_of_token(context, token, 0)
    }

    fn type_of_token(&self, context: Context<'_>, token: Token, depth: usize) -> Result<Ty> {
        let assembly = &self.assemblies[context.assembly];
        match token {
            Token(table::TYPE_DEF, row) if (1..assembly.types.len()).contains(&row) => {
                Ok(TypeId { assembly: context.assembly, row }.into())
            }
            Token(table::TYPE_SPEC, _) => {
                self.read_nested(context, &mut assembly.metadata.blob(token, 0)?, depth + 1)
            }
            Token(table::TYPE_REF, _) => {
                if let Some(known) = self.references.borrow().get(&(context.assembly, token)) {
                    return Ok(known.clone());
                }
                let (name, scope) = assembly.reference(token)?;
                let home = self.assemblies.iter().position(|it| it.name == scope).unwrap_or(CORE);
                let ty = self.find(home, &name).map_or_else(|| Ty::Missing(name.into()), Ty::from);
                self.references.borrow_mut().insert((context.assembly, token), ty.clone());
                Ok(ty)
            }
            _ => Err(Error::damaged("something that is no type is used as one")),
        }
    }

    pub fn read_type(&self, context: Context<'_>, data: &mut Cursor<'_>) -> Result<Ty> {
        self.read_nested(context, data, 0)
    }

    fn read_nested(&self, context: Context<'_>, data: &mut Cursor<'_>, depth: usize) -> Result<Ty> {
        if depth > MAX_TYPE_DEPTH {
            fail!("a type nests more than {MAX_TYPE_DEPTH} deep");
        }
        let inner = |data: &mut Cursor<'_>| self.read_nested(context, data, depth + 1);
        let ty = match data.byte()? {
            0x01 => Ty::Void,
            code @ 0x02..=0x0e => self.core(&format!("System.{}", CODED[usize::from(code) - 2])),
            0x0f => inner(data).map(|_| Ty::Missing("System.IntPtr".into()))?,
            0x10 => Ty::Ref(inner(data)?.into()),
            0x11 | 0x12 => {
                let coded = data.compressed()?;
                let table =
                    [table::TYPE_DEF, table::TYPE_REF, table::MODULE, table::MODULE][coded & 3];
                self.type_of_token(context, Token(table, coded >> 2), depth)?
            }
            code @ (0x13 | 0x1e) => {
                let index = data.compressed()?;
                let args = if code == 0x13 { context.type_args } else { context.method_args };
                args.get(index).cloned().unwrap_or(Ty::Parameter(code == 0x1e, index))
            }
            0x14 => {
                let element = inner(data)?;
                let rank = data.compressed()?;
                for _sizes_and_lower_bounds in 0..2 {
                    (0..data.compressed()?).try_for_each(|_| data.compressed().map(drop))?;
                }
                Ty::Grid(element.into(), rank)
            }
            0x15 => {
                let generic = inner(data)?;
                let args = (0..data.compressed()?).map(|_| inner(data)).try_collect()?;
                generic.id().map_or(generic, |id| Ty::Named(id, args))
            }
            0x16 | 0x18 | 0x19 => Ty::Missing("System.IntPtr".into()),
            0x1b => return Err(unavailable("System.IntPtr")),
            0x1c => self.core("System.Object"),
            0x1d => Ty::Array(inner(data)?.into()),
            // Modifiers, and the mark of a pinned local, change nothing here.
            0x1f | 0x20 => data.compressed().and_then(|_| inner(data))?,
            0x45 => inner(data)?,
            _ => return Err(Error::damaged("a signature has an unknown type")),
        };
        if ty.size() > MAX_TYPE_SIZE {
            fail!(
                "a type has more than {MAX_TYPE_SIZE} parts; does a generic method call itself with ever larger types?"
            );
        }
        Ok(ty)
    }

    /// Its full name as metadata has it, without type arguments.
    pub fn name<'t>(&'t self, ty: &'t Ty) -> &'t str {
        match ty {
            Ty::Named(id, _) => &self.definition(*id).name,
            Ty::Missing(name) => name,
            _ => "",
        }
    }

    /// Its name within the framework's namespace, if it is the framework's.
    pub fn framework_name<'t>(&'t self, ty: &'t Ty) -> Option<&'t str> {
        ty.id().filter(|id| id.assembly == FRAMEWORK)?;
        FRAMEWORK_NAMESPACES.iter().find_map(|it| self.name(ty).strip_prefix(it)?.strip_prefix('.'))
    }

    pub fn show(&self, ty: &Ty) -> String {
        let args = ty.args().iter().map(|arg| self.show(arg)).join(", ");
        let name =
            self.name(ty).split('+').map(|part| part.split('`').next().unwrap_or(part)).join(".");
        match ty {
            Ty::Void => "void".into(),
            Ty::Null => "null".into(),
            Ty::Array(_) => format!("{args}[]"),
            Ty::Grid(_, rank) => format!("{args}[{rank} dimensions]"),
            Ty::Ref(_) => format!("ref {args}"),
            Ty::Parameter(_, index) => format!("T{index}"),
            _ if args.is_empty() => name,
            _ => format!("{name}<{args}>"),
        }
    }

    pub fn flags(&self, ty: &Ty) -> usize {
        ty.id().map_or(0, |id| self.definition(id).flags)
    }

    pub fn is_interface(&self, ty: &Ty) -> bool {
        self.flags(ty) & flags::TYPE_INTERFACE != 0
    }

    pub fn is_enum(&self, ty: &Ty) -> bool {
        self.base(ty).is_ok_and(|base| base.is_some_and(|base| self.name(&base) == "System.Enum"))
    }

    /// Whether it is a record class. A record struct is a struct like any other.
    pub fn is_record(&self, ty: &Ty) -> bool {
        !self.methods_named(ty, "<Clone>$").is_empty()
    }

    /// Fails for a type whose values cannot exist on NeoVM.
    pub fn shape(&self, ty: &Ty) -> Result<Shape> {
        let id = match ty {
            _ if self.buffer_length(ty).is_some() => return Ok(Shape::Reference),
            Ty::Named(id, _) => *id,
            Ty::Array(_) | Ty::Grid(..) | Ty::Null => return Ok(Shape::Reference),
            Ty::Ref(_) => return Ok(Shape::ByRef),
            Ty::Missing(name) => return Err(unavailable(name)),
            Ty::Void | Ty::Parameter(..) => return Err(Error::damaged("a value has no type")),
        };
        if let Some(&shape) = self.shapes.borrow().get(&id) {
            return Ok(shape);
        }
        let name = self.name(ty);
        let base = self.base(ty)?.unwrap_or(Ty::Null);
        let core_name = if id.assembly == CORE { name } else { "" };
        let shape = match (core_name, self.name(&base)) {
            (
                "System.Single" | "System.Double" | "System.Decimal" | "System.IntPtr"
                | "System.UIntPtr",
                _,
            ) => {
                return Err(unavailable(name));
            }
            ("System.Boolean", _) => Shape::Bool,
            ("System.Numerics.BigInteger", _) => Shape::BigInteger,
            ("System.Nullable`1", _) => Shape::Nullable,
            ("System.Enum", _) => Shape::Reference,
            (_, "System.Enum") => {
                let underlying =
                    self.layout(ty)?.first().and_then(|field| width_of(self.name(&field.ty)));
                Shape::Int(underlying.ok_or_else(|| Error::damaged("an enum has no integer type"))?)
            }
            (_, "System.ValueType") => width_of(core_name).map_or(Shape::Struct, Shape::Int),
            _ => Shape::Reference,
        };
        self.shapes.borrow_mut().insert(id, shape);
        Ok(shape)
    }

    /// If this is an inline array that the C# compiler generates for a span, its length. Such a
    /// buffer is never copied, so it is represented by an array that is created on first use.
    pub fn buffer_length(&self, ty: &Ty) -> Option<usize> {
        let prefixes = ["System.Runtime.CompilerServices.InlineArray", "<>y__InlineArray"];
        let rest = prefixes.into_iter().find_map(|prefix| self.name(ty).strip_prefix(prefix))?;
        rest.strip_suffix("`1")?.parse().ok()
    }

    /// Whether it is `byte[]`, which is a Buffer.
    pub fn is_buffer(&self, ty: &Ty) -> bool {
        matches!(ty, Ty::Array(element) if self.name(element) == "System.Byte")
    }

    pub fn abi_type(&self, ty: &Ty) -> Result<ParameterType> {
        use ParameterType::*;
        let shape = if *ty == Ty::Void { return Ok(Void) } else { self.shape(ty)? };
        Ok(match (shape, self.framework_name(ty), ty.args()) {
            (Shape::Bool, ..) => Boolean,
            (Shape::Int(_) | Shape::BigInteger, ..) => Integer,
            (Shape::Nullable, _, [inner]) => self.abi_type(inner)?,
            (_, Some("ByteString"), _) => ByteArray,
            (_, Some("UInt160"), _) => Hash160,
            (_, Some("UInt256"), _) => Hash256,
            (_, Some("ECPoint"), _) => PublicKey,
            (_, Some("Map`2"), _) => Map,
            (Shape::Struct, ..) | (_, Some("List`1"), _) => Array,
            _ if self.is_buffer(ty) => ByteArray,
            _ if matches!(ty, Ty::Array(_) | Ty::Grid(..)) => Array,
            _ if self.name(ty) == "System.String" => String,
            _ if self
                .interfaces(ty)?
                .iter()
                .any(|it| self.framework_name(it) == Some("IApiInterface")) =>
            {
                InteropInterface
            }
            _ => Any,
        })
    }
}
