//! The error messages for refused programs that C# and Java share.

pub(crate) const FOREIGN_CLASS: &str = "this needs the class of an item that can come from a caller, another contract or storage, and such an item carries none; cast it to one class, and tell its kinds apart by a field";

/// `text` as a literal, shortened if it is long.
pub(crate) fn quoted(text: &str) -> String {
    const SHOWN_CHARS: usize = 40;
    let escaped = |letter: char| match letter {
        '"' | '\\' => format!("\\{letter}"),
        _ if letter.is_control() => format!("\\u{:04x}", u32::from(letter)),
        _ => letter.into(),
    };
    let shown: String = text.chars().take(SHOWN_CHARS).map(escaped).collect();
    format!("\"{shown}{}\"", if text.chars().count() > SHOWN_CHARS { "…" } else { "" })
}

/// The sentence for an object that must not leave the contract, given what is wrong with its layout.
pub(crate) fn confined(class: &str, problem: &str, advice: &str) -> String {
    format!(
        "a {class} can be stored, emitted, passed to another contract or returned, but {problem}; {advice}"
    )
}

pub(crate) fn tagged(class: &str) -> String {
    confined(
        class,
        "it needs a tag after its fields, because a virtual call or a type test must find its class",
        "copy its fields into a class that needs none, or tell the classes apart by a field",
    )
}

pub(crate) fn exception_leaves(message_member: &str) -> String {
    format!(
        "an exception can be stored, emitted, passed to another contract or returned here, where other compilers give its message; use its {message_member}"
    )
}

pub(crate) fn char_wise(member: &str, text: &str) -> String {
    format!(
        "{member} can get {}, which is not ASCII; strings are UTF-8 here, and it would work on bytes, not on chars. Keep the text whole, or convert it to a ByteString to work on its bytes",
        quoted(text)
    )
}

pub(crate) fn boxed_as_number(ty: &str, to_string: &str) -> String {
    format!(
        "a boxed {ty} can be turned into text here, but a boxed value carries no type and would print as a number; call {to_string} on it before it is boxed"
    )
}

pub(crate) fn look_alike(actual: &str, wanted: &str) -> String {
    format!(
        "a {actual} can get here, and would pass for a {wanted}, as both are the same type of item on NeoVM; keep the two apart, or pass a flag that says which it is"
    )
}

/// The message for a `catch` of an exception that NeoVM raises as an uncatchable fault.
pub(crate) fn catch_of_fault(exception: &str) -> String {
    format!(
        "{exception} cannot be relied on: where it would be thrown, NeoVM can fault instead, which nothing catches, or not check at all; test the value before using it"
    )
}
