//! The code that C# generates for `[a, b]` and `params` as a span: constant data, or an inline
//! buffer among the locals. Both become plain arrays.

use super::{
    entry::{Entry, mismatch},
    method::MethodTranslator,
};
use crate::{
    dotnet::model::{Field, Method, Shape, Ty},
    error::{Result, fail},
};

/// The class in which the C# compiler keeps constant data and its own helpers.
pub(super) const DETAILS: &str = "<PrivateImplementationDetails>";

impl MethodTranslator<'_, '_> {
    fn push_data(&mut self, field: Field, element: &Ty, count: usize) -> Result<()> {
        let length = self.out.code.constant(count);
        let array = self.out.new_array(element, length)?;
        self.note_lengths(array, &[length]);
        let entry = Entry::Item(array, element.array());
        self.stack.extend([entry.clone(), entry, Entry::FieldHandle(field)]);
        self.initialize_array()
    }

    fn span_constructor(&self, span: &Ty) -> Result<Method> {
        let arrays: Vec<_> = span.args().iter().map(Ty::array).collect();
        self.type_system.method_with(span, ".ctor", &arrays).ok_or_else(mismatch)
    }

    /// Turns the array on top into the span that `method` returns.
    fn push_span(&mut self, method: &Method) -> Result<()> {
        let span = self.type_system.signature(method)?.result;
        let array = self.pop().and_then(|entry| self.item(&entry))?;
        let value = self.out.construct(&self.span_constructor(&span)?, &[array])?;
        self.push(value, &span)
    }

    /// If the arguments of `span`'s constructor are constant data and its length, replaces them with an
    /// array, and gives the constructor that takes that.
    pub fn data_constructor(&mut self, span: &Ty) -> Result<Option<Method>> {
        let ([.., Entry::FieldHandle(field), Entry::Int(length)], [element]) =
            (&self.stack[..], span.args())
        else {
            return Ok(None);
        };
        let count = self.out.code.function.small_constant(length.value);
        let count = count.and_then(|it| usize::try_from(it).ok()).ok_or_else(mismatch)?;
        let field = field.clone();
        self.stack.truncate(self.stack.len() - 2);
        self.push_data(field, element, count)?;
        self.span_constructor(span).map(Some)
    }

    /// Translates a call of `method` if it is one of the helpers for spans. Returns whether it was.
    pub fn call_span_helper(&mut self, method: &Method) -> Result<bool> {
        let type_system = self.type_system;
        match (type_system.name(&method.owner), type_system.method_name(method), &method.args[..]) {
            ("System.Runtime.CompilerServices.RuntimeHelpers", "CreateSpan", [element]) => {
                let Entry::FieldHandle(field) = self.pop()? else { return Err(mismatch()) };
                let count = self.size_of(&field.ty)?.checked_div(self.size_of(element)?);
                self.push_data(field, element, count.ok_or_else(mismatch)?)?;
                self.push_span(method)?;
            }
            (DETAILS, name, [buffer, element]) if name.starts_with("InlineArray") => {
                let Some(length) = type_system.buffer_length(buffer) else {
                    fail!(
                        "{} is an inline array, which needs raw memory; use an array",
                        type_system.show(buffer)
                    )
                };
                let index = if name.contains("First") {
                    self.out.code.constant(0)
                } else {
                    self.pop_index()?
                };
                let place = self.pop_place()?.0;
                let ty = element.array();
                let args = [self.load(place.clone(), &ty)?, self.out.code.constant(length)];
                let array = self.out.runtime_value("Buffer", ty.args(), &args)?;
                self.store(place, &ty, array)?;
                if name.ends_with("Span") {
                    self.push(array, &ty)?;
                    self.push_span(method)?;
                } else {
                    self.access_index(array, index, element, None, true)?;
                }
            }
            _ => return Ok(false),
        }
        Ok(true)
    }

    /// A type's size in bytes. Data whose size is not that of an integer has a type of its own,
    /// such as `__StaticArrayInitTypeSize=12`.
    fn size_of(&self, ty: &Ty) -> Result<usize> {
        match self.type_system.shape(ty)? {
            Shape::Int(width) => Ok(width.bits as usize / 8),
            _ => {
                let size =
                    self.type_system.name(ty).split('=').nth(1).and_then(|it| it.split('_').next());
                size.and_then(|it| it.parse().ok()).ok_or_else(mismatch)
            }
        }
    }
}
