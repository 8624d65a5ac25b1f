//! Walks one method's IL.

use std::collections::{HashMap, HashSet};

use pila_neo_format::manifest::ParameterType;

use super::{Discovery, Task, Translator, Writer, entry::Entry, memory::Place, regions::Region};
use crate::{
    dotnet::{
        contract::named_parameters,
        model::{Method, Shape, Signature, Ty, TypeSystem},
        read::{
            Token, flags,
            il::{Body, Instruction, Operand},
            table,
        },
    },
    error::{Error, Result},
    front::{
        flow::{Flow, Follower},
        worklist::Worklist,
    },
    ir::{Builder, Inlining, LocalScope, Source, Span, Value, Var, Variable},
    library::framework_source,
};

pub(super) struct MethodTranslator<'t, 'w> {
    pub out: Writer<'t, 'w>,
    pub type_system: &'w TypeSystem<'w>,
    pub method: &'t Method,
    pub signature: Signature,
    pub body: &'t Body,
    /// The index of the instruction in hand.
    pub index: usize,
    pub flow: Flow<Entry>,
    pub stack: Vec<Entry>,
    /// The arguments, and then the locals.
    pub locals: Vec<(Place, Ty)>,
    pub regions: Vec<Region>,
    /// The lengths of new arrays, where those are constant.
    pub lengths: HashMap<Value, Vec<usize>>,
    /// The range of each difference between an exact integer and a constant.
    pub differences: HashMap<Value, (i128, i128)>,
    /// The objects that this method has just made, and may still be initialising.
    pub new_objects: HashSet<Value>,
    /// The source line of each stretch of IL, by its first offset.
    spans: Vec<(usize, Span)>,
    /// What the `constrained.` before a call names.
    pub constraint: Option<Ty>,
}

pub(super) fn translate(program: &mut Translator<'_>, method: &Method) -> Result<Builder> {
    let type_system = program.type_system;
    let signature = program.type_system.signature(method)?;
    let assembly = &type_system.assemblies[method.assembly];
    let body = Body::parse(
        assembly.body(method.row)?.ok_or_else(|| Error::damaged("a method has no code"))?,
    )?;
    let spans =
        assembly.pdb.as_ref().map(|pdb| pdb.spans(method.row)).transpose()?.unwrap_or_default();
    let out = program.writer(signature.arity(), signature.has_result());
    let mut this = MethodTranslator {
        out,
        type_system,
        method,
        signature,
        body: &body,
        index: 0,
        flow: Default::default(),
        stack: Default::default(),
        locals: Default::default(),
        regions: Default::default(),
        lengths: Default::default(),
        differences: Default::default(),
        new_objects: HashSet::new(),
        spans,
        constraint: None,
    };
    let is_called_under_catch = this.out.code.is_under_catch;
    this.locate(None);
    this.enter()?;
    this.open_regions()?;
    this.goto(0)?;
    let jumps = body.instructions.iter().flat_map(|it| it.targets().iter().copied());
    let starts: HashSet<_> =
        jumps.chain(body.clauses.iter().map(|it| it.protected.start)).collect();
    while let Some(offset) = this.next_start()? {
        let found = body.instructions.binary_search_by_key(&offset, |it| it.offset);
        this.index =
            found.map_err(|_| Error::damaged("a method jumps to where no instruction starts"))?;
        loop {
            let instruction = body
                .instructions
                .get(this.index)
                .ok_or_else(|| Error::damaged("a method runs off its end"))?;
            this.locate(Some(instruction));
            this.out.code.is_under_catch =
                is_called_under_catch || this.has_catch_at(instruction.offset);
            this.out.code.handler = this.handler_at(instruction.offset);
            let goes_on = this.execute(instruction)?;
            Worklist::<Task>::check(&this.out.code)?;
            if goes_on && starts.contains(&instruction.end) {
                this.goto(instruction.end)?;
            }
            if !goes_on || starts.contains(&instruction.end) {
                break;
            }
            this.index += 1;
        }
    }
    this.locate(None);
    this.close_regions()?;
    Ok(this.out.code)
}

/// The source of the instruction at `offset`, among a method's sequence points.
pub(super) fn span_at(spans: &[(usize, Span)], offset: usize) -> Option<&Span> {
    spans.get(spans.partition_point(|it| it.0 <= offset).saturating_sub(1)).map(|it| &it.1)
}

impl MethodTranslator<'_, '_> {
    /// Whether the method can be stepped through: it is the user's, or one of the token classes', which
    /// callers invoke as the contract's own. Other library code counts as part of the line that calls it.
    fn has_lines(&self) -> bool {
        self.method.is_users()
            || self.spans.first().is_some_and(|it| framework_source(&it.1.document).is_some())
    }

    /// Attributes the code emitted next to `instruction`, or to the method itself.
    pub fn locate(&mut self, instruction: Option<&Instruction>) {
        if self.has_lines() {
            let span = span_at(&self.spans, instruction.map_or(0, |it| it.offset))
                .map(|it| Span { is_hidden: it.is_hidden || instruction.is_none(), ..it.clone() });
            let text = instruction.map(|it| self.show(it)).unwrap_or_default();
            self.out.code.origin =
                self.out.program.work.move_to(text, span, instruction.map(|it| it.offset));
        }
    }

    fn show(&self, instruction: &Instruction) -> String {
        let type_system = self.type_system;
        let context = self.method.context();
        let operand = match instruction.operand {
            Operand::None => Ok(String::new()),
            Operand::Number(number) => Ok(number.to_string()),
            Operand::Targets(ref targets) => {
                Ok(targets.iter().map(|it| format!("IL_{it:04x} ")).collect())
            }
            Operand::Token(Token(0x70, offset)) => type_system.assemblies[context.assembly]
                .metadata
                .literal(offset)
                .map(|it| format!("{it:?}")),
            Operand::Token(
                token @ Token(table::TYPE_DEF | table::TYPE_REF | table::TYPE_SPEC, _),
            ) => type_system.resolve_type(context, token).map(|it| type_system.show(&it)),
            Operand::Token(token) => {
                type_system.member_name(context.assembly, token).map(Into::into)
            }
        };
        format!("{} {}", instruction.name, operand.unwrap_or_default()).trim_end().into()
    }

    /// Sets up the arguments and locals.
    fn enter(&mut self) -> Result<()> {
        let (type_system, method) = (self.type_system, self.method);
        let assembly = &type_system.assemblies[method.assembly];
        let this = self.signature.has_this.then(|| ("this".to_owned(), method.owner.clone()));
        let arguments: Vec<_> =
            this.into_iter().chain(named_parameters(type_system, method)?).collect();
        let named = assembly
            .pdb
            .as_ref()
            .map(|pdb| pdb.locals(method.row))
            .transpose()?
            .unwrap_or_default();
        let types = self
            .body
            .locals
            .filter(|it| it.0 == table::SIGNATURE)
            .map(|it| assembly.metadata.blob(it, 0));
        let types = types
            .map(|data| type_system.read_types(method.context(), data?))
            .transpose()?
            .unwrap_or_default();
        let locals = types
            .into_iter()
            .enumerate()
            .map(|(index, ty)| (named.get(&index).map_or("", |it| it.0).into(), ty));

        let abi_type = |ty: &Ty| type_system.abi_type(ty).unwrap_or(ParameterType::Any);
        let bits = assembly.metadata.number(method.token(), 1)?;
        let has_lines = self.has_lines();
        let function = &mut self.out.code.function;
        function.inlining =
            match (bits & flags::IMPL_NO_INLINING, bits & flags::IMPL_AGGRESSIVE_INLINING) {
                (0, 0) => Inlining::IfWorthIt,
                (0, _) => Inlining::Wanted,
                _ => Inlining::Never,
            };
        function.source = has_lines.then(|| Source {
            owner: type_system.show(&method.owner),
            method: type_system.method_name(method).into(),
            result: abi_type(&self.signature.result),
        });
        let all: Vec<(String, Ty)> = arguments.into_iter().chain(locals).collect();
        for (index, (name, ty)) in all.iter().enumerate() {
            let parameter = (index < self.signature.arity()).then_some(index);
            let label = (!name.is_empty()).then(|| (name.clone(), abi_type(ty)));
            let local = index.checked_sub(self.signature.arity()).and_then(|it| named.get(&it));
            let scope = label.clone().zip(local);
            let scope = scope.map(|(label, local)| LocalScope { label, offsets: local.1.clone() });
            function.variables.push(Variable { label, parameter, scopes: Vec::from_iter(scope) });
        }
        let lent =
            self.body.instructions.iter().filter(|it| matches!(it.name, "ldarga" | "ldloca"));
        let lent: HashSet<_> = lent.map(|it| self.local_index(it)).collect();
        let keeps_references =
            all[self.signature.arity()..].iter().any(|it| matches!(it.1, Ty::Ref(_)));
        for (index, (_, ty)) in all.into_iter().enumerate() {
            let place = match self.place_local(index, &ty, lent.contains(&index))? {
                // Replacing such a cell is far cheaper than overwriting its fields, if no `ref`
                // local can observe the difference.
                Place::Cell { is_own: true, .. }
                    if lent.contains(&index)
                        && !keeps_references
                        && self
                            .out
                            .program
                            .discoveries
                            .has(Discovery::ComesFromOutside(ty.clone())) =>
                {
                    Place::CellInVar(Var(index))
                }
                place => place,
            };
            self.locals.push((place, ty));
        }
        let name = type_system.method_name(method);
        // A struct, unlike an object, can be made without a constructor.
        let may_be_first_use = name == ".ctor"
            || !self.signature.has_this
            || type_system.shape(&method.owner).is_ok_and(|it| it == Shape::Struct);
        if may_be_first_use && name != ".cctor" {
            self.out.construct_type(&method.owner)?;
        }
        Ok(())
    }

    fn place_local(&mut self, index: usize, ty: &Ty, is_lent: bool) -> Result<Place> {
        let variable = Var(index);
        // A type that cannot be compiled is reported where it is used, with that line.
        let Ok(shape) = self.type_system.shape(ty) else { return Ok(Place::Var(variable)) };
        let is_argument = index < self.signature.arity();
        if index == 0 && self.signature.has_this && shape == Shape::Struct {
            return Ok(Place::Cell {
                cell: self.out.code.load(variable),
                is_own: self.type_system.method_name(self.method) == ".ctor",
            });
        }
        let is_cell = is_lent && shape == Shape::Struct;
        let is_boxed = shape != Shape::Struct
            && self.out.program.discoveries.has(Discovery::BoxedLocal(self.method.clone(), index));
        if is_argument && !is_cell && !is_boxed {
            return Ok(Place::Var(variable));
        }
        let value = match is_argument {
            true => {
                let value = self.out.code.load(variable);
                self.out.copy(ty, value)?
            }
            false => self.out.default(ty)?,
        };
        let code = &mut self.out.code;
        let value = if is_boxed { code.array(&[value]) } else { value };
        code.store(variable, value);
        Ok(match (is_cell, is_boxed) {
            (true, _) => Place::Cell { cell: value, is_own: true },
            (_, true) => Place::Item { container: value, key: code.constant(0), is_byte: false },
            _ => Place::Var(variable),
        })
    }

    pub fn local_index(&self, instruction: &Instruction) -> usize {
        instruction.number() as usize
            + if instruction.name.contains("loc") { self.signature.arity() } else { 0 }
    }

    /// Whether a statement of the source starts at this offset. Without a PDB none is known to.
    pub fn starts_statement(&self, offset: usize) -> bool {
        let found = self.spans.binary_search_by_key(&offset, |it| it.0);
        found.is_ok_and(|index| !self.spans[index].1.is_hidden)
    }

    pub fn is_next(&self, name: &str) -> bool {
        self.body.instructions.get(self.index + 1).is_some_and(|it| it.name == name)
    }

    /// Whether the next instruction stores the value being pushed in a compiler-generated local.
    pub fn is_next_a_store_to_temporary(&self) -> bool {
        let store = self.body.instructions.get(self.index + 1).filter(|it| it.name == "stloc");
        let variable =
            store.and_then(|it| self.out.code.function.variables.get(self.local_index(it)));
        variable.is_some_and(|it| it.label.is_none())
    }

    /// Whether the next instruction reads through the reference being pushed.
    pub fn is_next_a_read(&self) -> bool {
        let next = self.body.instructions[self.index + 1..].iter().find(|it| it.name != "dup");
        next.is_some_and(|it| matches!(it.family(), "ldind" | "ldobj"))
    }

    /// Whether the reference that is being pushed only serves as the `this` of a method of `ty`
    /// that cannot change it.
    pub fn is_next_call_by_value(&self, ty: &Ty) -> Result<bool> {
        let next = self
            .body
            .instructions
            .get(self.index + 1)
            .filter(|it| it.name == "call")
            .and_then(Instruction::token);
        let Some(callee) = next
            .map(|token| self.type_system.resolve_method(self.method.context(), token))
            .transpose()?
        else {
            return Ok(false);
        };
        Ok(callee.owner == *ty
            && self.type_system.shape(ty)?.is_scalar()
            && self.type_system.signature(&callee)?.params.is_empty())
    }
}
