//! Parsing a file's contracts, types, state variables and function headers.

use super::{
    bodies,
    lexer::{Cursor, is_identifier},
    syntax::{
        Container, Function, FunctionKind, Location, Mutability, Shape, StateVariable,
        TypeDefinition, Variable,
    },
};

/// The words of a function's header or type that name no modifier.
const ATTRIBUTES: [&str; 10] = [
    "public", "private", "internal", "external", "pure", "view", "payable", "constant", "virtual",
    "override",
];

/// A file's top level, and then each of its contracts.
pub(crate) fn parse(text: &str) -> Vec<Container> {
    let cursor = &mut Cursor::new(text);
    let mut all = vec![Container { bytes: 0..text.len(), ..Container::default() }];
    while !cursor.is_at_end() {
        match cursor.peek() {
            "abstract" | "contract" | "library" | "interface" => all.push(contract(cursor)),
            "import" => import(cursor, &mut all[0]),
            _ => member(cursor, &mut all[0]),
        }
    }
    all
}

fn owned(path: Vec<&str>) -> Vec<String> {
    path.into_iter().map(str::to_owned).collect()
}

fn import(cursor: &mut Cursor<'_>, file: &mut Container) {
    while let token = cursor.take()
        && !matches!(token, ";" | "")
    {
        if token.starts_with(['"', '\'']) {
            file.imports.push(token.trim_matches(['"', '\'']).to_owned());
        } else if is_identifier(token) && cursor.eat("as") {
            file.aliases.push((cursor.take().to_owned(), token.to_owned()));
        }
    }
}

fn contract(cursor: &mut Cursor<'_>) -> Container {
    let first = cursor.at;
    cursor.eat("abstract");
    cursor.take();
    let mut contract = Container { name: cursor.take().to_owned(), ..Container::default() };
    while !cursor.eat("{") && !cursor.is_at_end() {
        if cursor.eat("is") || cursor.eat(",") {
            contract.bases.extend(cursor.path().map(owned));
        } else if cursor.eat("layout") && cursor.eat("at") {
            let start = cursor.at;
            cursor.skip_until(&["is", "{"]);
            contract.first_slot = Some(cursor.text_since(start).to_owned());
        } else {
            cursor.skip();
        }
    }
    while !cursor.eat("}") && !cursor.is_at_end() {
        member(cursor, &mut contract);
    }
    Container { bytes: cursor.bytes_since(first), ..contract }
}

/// Parses one declaration, or skips it. It takes at least one token.
fn member(cursor: &mut Cursor<'_>, container: &mut Container) {
    let first = cursor.at;
    let mut define =
        |name: &str, shape| container.types.push(TypeDefinition { name: name.to_owned(), shape });
    let [keyword, second, third] = [0, 1, 2].map(|ahead| cursor.token(first + ahead));
    match keyword {
        "struct" => {
            cursor.at += 2;
            return define(second, Shape::Struct(variables(cursor)));
        }
        "enum" => {
            cursor.at += 2;
            cursor.skip();
            let names =
                (first + 2..cursor.at).map(|at| cursor.token(at)).filter(|it| is_identifier(it));
            return define(second, Shape::Enum(names.map(str::to_owned).collect()));
        }
        "type" if third == "is" => define(second, Shape::Value(cursor.token(first + 3).to_owned())),
        "pragma" | "using" | "event" => {}
        "error" if third == "(" => {}
        "function" | "modifier" | "constructor" | "fallback" | "receive" => {
            let has_name = keyword != "function" || second != "(";
            match function(cursor) {
                Some(function) => return container.functions.push(function),
                None if has_name => {}
                // It is a variable of a function's type.
                None => {
                    cursor.at = first;
                    container.variables.extend(state_variable(cursor));
                }
            }
        }
        _ => container.variables.extend(state_variable(cursor)),
    }
    cursor.skip_until(&[";"]);
    if !cursor.eat(";") && cursor.at == first {
        cursor.take();
    }
}

fn state_variable(cursor: &mut Cursor<'_>) -> Option<StateVariable> {
    let first = cursor.at;
    let kind = type_name(cursor)?.to_owned();
    let words = cursor.at;
    cursor.skip_until(&["=", ";"]);
    let last = cursor.at.checked_sub(1).filter(|&last| last >= words)?;
    let mutability = (words..last).find_map(|at| match cursor.token(at) {
        "constant" => Some(Mutability::Constant),
        "immutable" => Some(Mutability::Immutable),
        "transient" => Some(Mutability::Transient),
        _ => None,
    });
    let variable =
        Variable { name: cursor.token(last).to_owned(), kind, location: Location::Storage };
    cursor.eat("=");
    let start = cursor.at;
    cursor.skip_until(&[";"]);
    Some(StateVariable {
        variable,
        bytes: cursor.bytes_since(first),
        mutability: mutability.unwrap_or(Mutability::Stored),
        value: cursor.text_since(start).to_owned(),
    })
}

/// Returns `None` for a function with no body.
fn function(cursor: &mut Cursor<'_>) -> Option<Function> {
    let first = cursor.at;
    let keyword = cursor.take();
    let name = if matches!(keyword, "function" | "modifier") && cursor.peek() != "(" {
        cursor.take()
    } else {
        ""
    };
    let kind = match keyword {
        "modifier" => FunctionKind::Modifier,
        "constructor" => FunctionKind::Constructor,
        _ if name.is_empty() => FunctionKind::Fallback,
        _ => FunctionKind::Function,
    };
    let mut function = Function { name: name.to_owned(), kind, ..Function::default() };
    if cursor.peek() == "(" {
        function.parameters = variables(cursor);
    }
    while cursor.peek() != "{" {
        match cursor.peek() {
            ";" | "=" | "}" | "" => return None,
            "returns" => {
                cursor.take();
                function.results = variables(cursor);
            }
            word if is_identifier(word) && !ATTRIBUTES.contains(&word) => {
                function.modifiers.extend(cursor.path().map(owned));
            }
            _ => cursor.skip(),
        }
    }
    function.body = bodies::parse(cursor);
    Some(Function { bytes: cursor.bytes_since(first), ..function })
}

/// Takes a type, and returns its text.
fn type_name<'a>(cursor: &mut Cursor<'a>) -> Option<&'a str> {
    let first = cursor.at;
    match cursor.path()?[..] {
        ["mapping"] => cursor.skip(),
        ["function"] => {
            cursor.skip();
            // In `function() external public x`, the second visibility is the variable's.
            let is_attribute =
                |word| matches!(word, "internal" | "external" | "pure" | "view" | "payable");
            while is_attribute(cursor.peek()) {
                cursor.take();
            }
            if cursor.eat("returns") {
                cursor.skip();
            }
        }
        ["address"] => _ = cursor.eat("payable"),
        _ => {}
    }
    while cursor.peek() == "[" {
        cursor.skip();
    }
    Some(cursor.text_since(first))
}

/// Takes a type, a location if there is one, and a name if there is one.
pub(super) fn variable(cursor: &mut Cursor<'_>) -> Option<Variable> {
    let kind = type_name(cursor)?.to_owned();
    let location = match cursor.peek() {
        "memory" => Location::Memory,
        "storage" => Location::Storage,
        "calldata" => Location::Calldata,
        _ => Location::Value,
    };
    cursor.at += usize::from(location != Location::Value);
    let name = if is_identifier(cursor.peek()) { cursor.take() } else { "" };
    Some(Variable { name: name.to_owned(), kind, location })
}

/// Takes a group in brackets or braces, and returns the variables that it lists.
pub(super) fn variables(cursor: &mut Cursor<'_>) -> Vec<Variable> {
    let mut all = Vec::new();
    cursor.take();
    loop {
        all.extend(variable(cursor));
        cursor.skip_until(&[",", ";"]);
        if !matches!(cursor.take(), "," | ";") {
            return all;
        }
    }
}
