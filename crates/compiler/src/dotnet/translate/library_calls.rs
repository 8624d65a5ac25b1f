//! The user's calls of library members whose translation depends on what is known at the call site.

use pila_neo_format::ItemType;

use super::{
    entry::Entry,
    flows::{Watch, no_text},
    method::MethodTranslator,
    spans::DETAILS,
};
use crate::{
    dotnet::model::{Method, Shape, Signature, Ty},
    error::{Result, fail},
    front::literal::Literal,
    ir::{Const, Op, Prim, Value},
};

/// The members of `String` that count, index or recase chars.
const CHAR_WISE: [&str; 15] = [
    "get_Length",
    "get_Chars",
    "Substring",
    "Remove",
    "Insert",
    "IndexOf",
    "IndexOfAny",
    "LastIndexOf",
    "PadLeft",
    "PadRight",
    "ToCharArray",
    "ToLower",
    "ToLowerInvariant",
    "ToUpper",
    "ToUpperInvariant",
];

impl MethodTranslator<'_, '_> {
    /// Checks a call whose receiver and arguments are still on the stack. Returns a method to call
    /// instead, if there is one.
    pub fn review_library_call(
        &mut self,
        method: &Method,
        signature: &Signature,
    ) -> Result<Option<Method>> {
        let type_system = self.type_system;
        let operands =
            self.stack.len().checked_sub(signature.arity()).map(|first| &self.stack[first..]);
        let (true, Some([first, rest @ ..])) = (self.method.is_users(), operands) else {
            return Ok(None);
        };
        self.check_format(method, signature, operands.unwrap_or_default())?;
        let first = first.clone();
        let rest = rest.to_vec();
        let name = type_system.method_name(method);
        if (type_system.name(&method.owner), name) == ("System.String", "Substring")
            && self.is_no_range(&rest)
        {
            self.out.program.work.program.substring_calls.insert(self.out.code.origin);
        }
        match (type_system.name(&method.owner), name, &first) {
            ("System.String", _, &Entry::Item(text, _))
                if CHAR_WISE.contains(&name) && !self.is_harmless_on_bytes(name) =>
            {
                self.out.watch(text, Watch::Chars(type_system.show_method(method)));
            }
            ("System.String", ..) if self.ignores_case(signature, rest.last()) => {
                for operand in [&first].into_iter().chain(&rest) {
                    if let &Entry::Item(text, _) = operand {
                        self.out.watch(text, Watch::Chars(type_system.show_method(method)));
                    }
                }
            }
            ("System.Char", _, Entry::Int(letter)) if depends_on_unicode_tables(name) => {
                let letter = self.mark_char(letter.value);
                self.out.watch(letter, Watch::Chars(type_system.show_method(method)));
            }
            // The C# compiler makes this call for `text += bytes`.
            ("System.Object", "ToString", &Entry::Item(bytes, ref ty))
                if type_system.is_buffer(ty) && type_system.nccs.joins_bytes_to_text =>
            {
                let text = self.out.code.value(Op::Convert(ItemType::ByteString), &[bytes]);
                let text = self.out.as_primitive(text);
                self.pop()?;
                self.push(text, &signature.result)?;
            }
            ("System.Object" | "System.Exception", "ToString", Entry::Item(_, ty))
                if self.body.instructions[self.index].name == "call"
                    && *ty == self.method.owner =>
            {
                fail!("{}", no_text(&type_system.show(ty)));
            }
            ("System.Object", "ReferenceEquals", _) => self.check_identity(&first, rest.first())?,
            ("System.Array", "Clear" | "Copy" | "CopyTo", _) => {
                return self.typed_array_method(name, &first, signature);
            }
            ("System.Array", "Reverse", _) if rest.is_empty() => {
                return self.typed_array_method(name, &first, signature);
            }
            ("Neo.SmartContract.Framework.UInt256", "Parse", _)
                if self.literal_in(&first).is_some_and(|it| depends_on_byte_order(&it)) =>
            {
                fail!(
                    "nccs keeps the order of a literal's bytes in UInt256.Parse, and reverses any other text. For nccs's bytes, assign the literal to a UInt256; for the hash as explorers show it, do so with its bytes written in reverse"
                );
            }
            (_, "Parse", _) if rest.is_empty() => {
                return self.parse_literal(method, &first, signature);
            }
            _ => {}
        }
        Ok(None)
    }

    /// If `Parse` is given a literal that it would accept, a method that costs nothing and gives the
    /// same: the implicit conversion of a hash or a key, or unary plus on the number itself.
    fn parse_literal(
        &mut self,
        parse: &Method,
        text: &Entry,
        signature: &Signature,
    ) -> Result<Option<Method>> {
        let (type_system, owner) = (self.type_system, &parse.owner);
        let Some(text) = self.literal_in(text) else { return Ok(None) };
        let text = String::from_utf8_lossy(&text);
        let literal = match type_system.framework_name(owner) {
            Some("UInt160") => Literal::Hash160,
            Some("UInt256") => Literal::Sized(32),
            Some("ECPoint") => Literal::PublicKey,
            None if type_system.name(owner) == "System.Numerics.BigInteger"
                && !text.contains('_') =>
            {
                Literal::Integer
            }
            _ => return Ok(None),
        };
        let Ok(constant) = literal.parse(&text, self.out.code.dialect) else { return Ok(None) };
        if literal != Literal::Integer {
            return Ok(type_system.method_with(owner, "op_Implicit", &signature.params));
        }
        let plus = type_system.method_with(owner, "op_UnaryPlus", std::slice::from_ref(owner));
        if plus.is_some() {
            let number = self.out.code.constant(constant);
            self.pop()?;
            self.push(number, owner)?;
        }
        Ok(plus)
    }

    /// Whether the last argument of a method of `String` asks it to ignore case. The values that do so
    /// are true and the odd ones of `StringComparison`.
    fn ignores_case(&self, signature: &Signature, last: Option<&Entry>) -> bool {
        let (Some(ty), Some(Entry::Int(option))) = (signature.params.last(), last) else {
            return false;
        };
        matches!(self.type_system.name(ty), "System.StringComparison" | "System.Boolean")
            && self.out.code.function.small_constant(option.value).is_none_or(|it| it % 2 == 1)
    }

    /// Whether a `Substring` call cannot have come from a range. The C# compiler emits `Substring`
    /// for `text[a..b]` too, but there nccs returns a ByteString. A range's length is its end minus
    /// its start, so with a variable start the length cannot be a constant.
    fn is_no_range(&self, arguments: &[Entry]) -> bool {
        let [Entry::Int(start), _length] = arguments else { return false };
        let mut before = self.body.instructions[..self.index].iter().rev().map(|it| it.family());
        self.out.code.function.constant(start.value).is_none()
            && matches!(
                (before.next(), before.next()),
                (Some("ldc"), _) | (Some("sub"), Some("ldc"))
            )
    }

    pub fn literal_in(&self, entry: &Entry) -> Option<std::rc::Rc<[u8]>> {
        match self.out.code.function.constant(self.item(entry).ok()?)? {
            Const::Bytes(bytes) => Some(bytes.clone()),
            _ => None,
        }
    }

    /// Whether the current call only tests whether a string is empty, or is part of a `switch` on a
    /// string, which `string_switch` handles correctly.
    fn is_harmless_on_bytes(&self, member: &str) -> bool {
        let instructions = &self.body.instructions;
        let tests_for_zero = instructions.get(self.index + 1).is_some_and(|next| {
            matches!(next.name, "brtrue" | "brfalse")
                || (next.family() == "ldc" && next.number() == 0)
        });
        // For the user's own calls on a variable, the C# compiler writes `callvirt`.
        let is_switch = |distance: usize| {
            let receiver = self.index.checked_sub(distance).map(|index| instructions[index].name);
            instructions[self.index].name == "call" && matches!(receiver, Some("ldloc" | "ldarg"))
        };
        match member {
            _ if self.type_system.name(&self.method.owner) == DETAILS => true,
            "get_Length" => tests_for_zero || is_switch(1),
            "get_Chars" => is_switch(2),
            _ => false,
        }
    }

    /// Refuses to compare two records by identity. A record is a Struct, which the machine copies.
    pub fn check_identity(&self, left: &Entry, right: Option<&Entry>) -> Result<()> {
        let is_record =
            |entry: &Entry| matches!(entry, Entry::Item(_, ty) if self.type_system.is_record(ty));
        // A record's own equality starts with such a test as a shortcut, where comparing contents
        // gives the same answer.
        let is_shortcut =
            matches!(self.type_system.method_name(self.method), "Equals" | "op_Equality");
        if is_record(left) && right.is_some_and(is_record) && !is_shortcut {
            fail!(
                "a record is a Struct on NeoVM, and has no identity to compare; use == or a class"
            );
        }
        Ok(())
    }

    /// `Array`'s own methods move items without knowing their type. That is wrong for structs, and for
    /// clearing, so those go to the runtime's generic methods.
    fn typed_array_method(
        &self,
        name: &str,
        array: &Entry,
        signature: &Signature,
    ) -> Result<Option<Method>> {
        let Entry::Item(_, Ty::Array(element)) = array else {
            fail!("Array.{name} needs to know the type of the elements; give it a T[]")
        };
        if name != "Clear" && self.type_system.shape(element)? != Shape::Struct {
            return Ok(None);
        }
        let name = format!("Array{name}{}", signature.arity());
        self.type_system.runtime(&name, &[(**element).clone()]).map(Some)
    }

    /// The comparison that a call of one of `BigInteger`'s operators is.
    pub fn big_integer_comparison(&mut self, method: &Method, args: &[Value]) -> Option<Value> {
        let ("System.Numerics.BigInteger", &[left, right]) =
            (self.type_system.name(&method.owner), args)
        else {
            return None;
        };
        let prim = match self.type_system.method_name(method) {
            "op_Equality" => Prim::NumEq,
            "op_Inequality" => Prim::NumNe,
            "op_LessThan" => Prim::Lt,
            "op_LessThanOrEqual" => Prim::Le,
            "op_GreaterThan" => Prim::Gt,
            "op_GreaterThanOrEqual" => Prim::Ge,
            _ => return None,
        };
        Some(self.compare_maybe_null(prim, left, right))
    }
}

fn depends_on_unicode_tables(char_member: &str) -> bool {
    ["Is", "ToLower", "ToUpper", "GetNumericValue"].iter().any(|it| char_member.starts_with(it))
        && !["Ascii", "Between", "Surrogate"].iter().any(|it| char_member.contains(it))
}

fn depends_on_byte_order(hex: &[u8]) -> bool {
    const_hex::decode(hex)
        .is_ok_and(|bytes| bytes.len() == 32 && !bytes.iter().eq(bytes.iter().rev()))
}
