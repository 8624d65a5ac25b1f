//! Refuses the format specifiers that the base library's `NumberFormat` does not implement.

use super::{entry::Entry, method::MethodTranslator};
use crate::{
    dotnet::model::{Method, Shape, Signature, Ty, TypeSystem},
    error::{Result, fail},
};

/// Whether it is an integer type or `BigInteger`, and not an enum or `char`.
pub(super) fn is_number(type_system: &TypeSystem<'_>, ty: &Ty) -> Result<bool> {
    Ok(matches!(type_system.shape(ty)?, Shape::Int(_) | Shape::BigInteger)
        && !type_system.is_enum(ty)
        && type_system.name(ty) != "System.Char")
}

impl MethodTranslator<'_, '_> {
    /// Checks the user's call of `method`, if that takes a format. `operands` start with its receiver.
    pub fn check_format(
        &self,
        method: &Method,
        signature: &Signature,
        operands: &[Entry],
    ) -> Result<()> {
        let type_system = self.type_system;
        let is_text = |ty: &Ty| type_system.name(ty) == "System.String";
        let literal = |entry: Option<&Entry>| {
            let bytes = entry.and_then(|it| self.literal_in(it)).unwrap_or_default();
            String::from_utf8_lossy(&bytes).into_owned()
        };
        let takes_format = signature.params.last().is_some_and(is_text);
        match (type_system.name(&method.owner), type_system.method_name(method), &method.args[..]) {
            ("System.String", "Format", _) => {
                let format = literal(operands.get(usize::from(!is_text(&signature.params[0]))));
                let format = format.replace("{{", "");
                let holes = format.split('{').skip(1).filter_map(|it| it.split('}').next());
                holes.filter_map(|it| it.split_once(':')).try_for_each(|it| check_specifier(it.1))
            }
            (_, "ToString", _) if takes_format && is_number(type_system, &method.owner)? => {
                check_specifier(&literal(operands.last()))
            }
            (_, "AppendFormatted", [ty]) if takes_format && signature.params.len() > 1 => {
                let ignores_format = matches!(
                    type_system.name(ty),
                    "System.String" | "System.Char" | "System.Boolean"
                );
                if ignores_format {
                    return Ok(());
                }
                if !is_number(type_system, ty)? {
                    fail!(
                        "a format specifier is for integers here, and this is a {}; cast it to one",
                        type_system.show(ty)
                    );
                }
                check_specifier(&literal(operands.last()))
            }
            _ => Ok(()),
        }
    }
}

fn check_specifier(specifier: &str) -> Result<()> {
    let is_supported = match specifier.to_ascii_uppercase().as_bytes() {
        [b'G'] => true,
        [b'B' | b'D' | b'F' | b'N' | b'X', precision @ ..] => {
            precision.len() <= 2 && precision.iter().all(u8::is_ascii_digit)
        }
        custom => custom.iter().all(|&it| it == b'0'),
    };
    if !is_supported {
        fail!(
            "the format specifier {specifier} is not available: pila has B, D, F, N and X with a precision up to 99, G, and zeros such as 000"
        );
    }
    Ok(())
}
