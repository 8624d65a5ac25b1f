//! The user's calls of library members whose translation depends on what is known at the call site.

use super::{
    classes::split_descriptor,
    flows::{Mark, Watch},
    method::{Entry, MethodTranslator},
};
use crate::{
    error::Result,
    front::literal::char_beyond_ascii,
    ir::{Note, Op, Value},
};

pub(super) const BOXES: [&str; 6] = [
    "java/lang/Boolean",
    "java/lang/Byte",
    "java/lang/Character",
    "java/lang/Integer",
    "java/lang/Long",
    "java/lang/Short",
];

impl MethodTranslator<'_, '_, '_> {
    /// Checks a call in the user's code. If it translates the call itself, returns the call's
    /// result.
    pub fn review_library_call(
        &mut self,
        class: &str,
        name: &str,
        descriptor: &str,
        receiver: Option<&Entry>,
        args: &[Value],
        offset: usize,
    ) -> Result<Option<Value>> {
        if !self.method.class.is_users {
            return Ok(None);
        }
        let (params, _) = split_descriptor(descriptor);
        let receiver = if let Some(&Entry::Item(value, _)) = receiver { Some(value) } else { None };
        // With neow3j, unboxing and the devpack's `equals` take null, and contracts rely on that.
        let takes_null =
            BOXES.contains(&class) || (name == "equals" && class.starts_with("io/neow3j/"));
        if let Some(receiver) = receiver.filter(|_| !takes_null && name != "<init>") {
            self.check_not_null(receiver)?;
        }
        let member = || Watch::Chars(format!("{}.{name}", class.replace('/', ".")));
        match (class, name, receiver, args, &params[..]) {
            ("java/lang/Boolean", "valueOf", None, &[value], ["Z"]) => {
                return Ok(Some(self.box_boolean(value, offset)));
            }
            (_, "valueOf", None, &[value], ["B" | "C" | "I" | "J" | "S"])
                if BOXES.contains(&class) =>
            {
                let number = self.code.value(Op::Note(Note::Primitive), &[value]);
                return Ok(Some(self.program.mark(
                    &mut self.code,
                    number,
                    Mark::Type(format!("L{class};")),
                )));
            }
            // Before Java 9, `javac` writes `+` as these calls.
            (
                "java/lang/StringBuilder",
                "append",
                Some(builder),
                &[value],
                [param @ ("I" | "J" | "Z")],
            ) => {
                let text = self.text_of(value, param)?;
                let append = self.program.classes.method(
                    class,
                    name,
                    "(Ljava/lang/String;)Ljava/lang/StringBuilder;",
                )?;
                return self.program.call(&mut self.code, append, &[builder, text]);
            }
            (
                "java/lang/String",
                "length" | "charAt" | "substring" | "indexOf" | "lastIndexOf" | "toCharArray"
                | "toLowerCase" | "toUpperCase" | "equalsIgnoreCase",
                Some(text),
                ..,
            ) => {
                self.program.notes.watch(&mut self.code, text, member());
            }
            ("java/lang/Character", _, None, &[letter, ..], ["C", ..])
                if name.starts_with("is")
                    || name.ends_with("Case")
                    || matches!(name, "digit" | "getNumericValue") =>
            {
                if let Some(text) = char_beyond_ascii(&self.code, letter) {
                    let marked = self.program.mark(&mut self.code, letter, Mark::NotAscii(text));
                    self.program.notes.watch(&mut self.code, marked, member());
                }
            }
            _ => {}
        }
        Ok(None)
    }
}
