//! The declarations of a source file. Ranges and offsets count its bytes.

use std::ops::Range;

/// A contract, library or interface, or a file's top level.
#[derive(Debug, Default)]
pub(crate) struct Container {
    /// Empty for a file.
    pub name: String,
    pub bytes: Range<usize>,
    /// The paths of the contracts that it inherits from, most basic first.
    pub bases: Vec<Vec<String>>,
    /// The expression after `layout at`.
    pub first_slot: Option<String>,
    pub types: Vec<TypeDefinition>,
    pub variables: Vec<StateVariable>,
    pub functions: Vec<Function>,
    /// For a file: the paths that it imports.
    pub imports: Vec<String>,
    /// For a file: the names that its imports give, each with the name that it stands for.
    pub aliases: Vec<(String, String)>,
}

#[derive(Debug)]
pub(crate) struct TypeDefinition {
    pub name: String,
    pub shape: Shape,
}

#[derive(Debug)]
pub(crate) enum Shape {
    Struct(Vec<Variable>),
    Enum(Vec<String>),
    /// A user-defined value type, with the name of its underlying type.
    Value(String),
}

#[derive(Clone, Debug)]
pub(crate) struct Variable {
    /// Empty for a parameter that has none.
    pub name: String,
    /// The type as it is written.
    pub kind: String,
    pub location: Location,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Location {
    /// The variable holds its value itself, and no reference.
    Value,
    Memory,
    Storage,
    Calldata,
}

#[derive(Debug)]
pub(crate) struct StateVariable {
    pub variable: Variable,
    pub bytes: Range<usize>,
    pub mutability: Mutability,
    /// The initialiser as it is written.
    pub value: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Mutability {
    Stored,
    Transient,
    Immutable,
    Constant,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum FunctionKind {
    #[default]
    Function,
    Modifier,
    Constructor,
    /// `fallback` or `receive`.
    Fallback,
}

/// A function or a modifier that has a body.
#[derive(Debug, Default)]
pub(crate) struct Function {
    pub name: String,
    pub kind: FunctionKind,
    pub bytes: Range<usize>,
    pub parameters: Vec<Variable>,
    pub results: Vec<Variable>,
    /// The paths of the modifiers and base constructors in its header.
    pub modifiers: Vec<Vec<String>>,
    pub body: Body,
}

#[derive(Debug, Default)]
pub(crate) struct Body {
    pub bytes: Range<usize>,
    /// Each comes after the statement that contains it. A condition and a loop's last expression
    /// count as statements.
    pub statements: Vec<Statement>,
    /// In the order of their declarations.
    pub locals: Vec<Local>,
    /// Each with the offset by which it has happened.
    pub writes: Vec<(usize, Write)>,
    /// In a modifier, the offset of each `_`.
    pub placeholders: Vec<usize>,
}

#[derive(Debug)]
pub(crate) struct Statement {
    pub bytes: Range<usize>,
    pub is_loop: bool,
}

#[derive(Debug)]
pub(crate) struct Local {
    pub variable: Variable,
    /// From the end of its declaration to the end of its block.
    pub scope: Range<usize>,
}

/// What a statement may change.
#[derive(Debug, PartialEq, Eq)]
pub(crate) enum Write {
    /// The variable with this name.
    Variable(String),
    /// Anything in memory or storage.
    Indirect,
}

impl Body {
    /// The locals that are in scope at an offset, from the bottom of the stack up.
    pub(crate) fn locals_at(&self, offset: usize) -> impl Iterator<Item = &Local> {
        self.locals.iter().filter(move |local| local.scope.contains(&offset))
    }

    /// The start of the first statement from an offset on, or else the end of the body.
    pub(crate) fn next_statement(&self, offset: usize) -> usize {
        let starts = self.statements.iter().map(|statement| statement.bytes.start);
        starts.filter(|&start| start >= offset).min().unwrap_or(self.bytes.end)
    }

    /// The statements that contain an offset, outermost first.
    pub(crate) fn statements_at(&self, offset: usize) -> impl Iterator<Item = &Statement> {
        self.statements.iter().filter(move |statement| statement.bytes.contains(&offset))
    }
}
