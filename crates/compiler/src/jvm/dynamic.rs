//! `invokedynamic`, as `javac` uses it: for joining strings, for lambdas and for records.

use cafebabe::{
    attributes::AttributeData,
    constant_pool::{BootstrapArgument, InvokeDynamic, LiteralConstant, ReferenceKind},
};
use itertools::Itertools;
use pila_neo_format::{Dialect, ItemType, manifest::ParameterType};

use super::{
    booleans::to_boolean,
    classes::{class_in, plain, split_descriptor},
    contract::abi_type,
    flows::{BOOLEAN, CHARACTER, Mark},
    method::MethodTranslator,
    program::{Selector, Translator, constant},
};
use crate::{
    error::{Error, Result, fail},
    ir::{Builder, Exit, Op, Prim, Value},
};

/// In the recipe for joining strings, these stand for the next argument and the next constant.
pub(super) const RECIPE_HOLES: [char; 2] = ['\u{1}', '\u{2}'];

/// A class that is generated for a lambda. Its fields are the lambda's captures.
#[derive(Clone)]
pub(super) struct Lambda {
    pub interface: String,
    /// The name and the descriptor of the interface's method.
    pub name: String,
    descriptor: String,
    pub captures: usize,
    body: Selector,
    kind: ReferenceKind,
}

fn malformed() -> Error {
    Error::damaged("an invokedynamic does not fit its arguments")
}

impl MethodTranslator<'_, '_, '_> {
    pub fn invoke_dynamic(&mut self, site: &InvokeDynamic<'_>, offset: usize) -> Result<()> {
        let mut attributes = self.method.class.file.attributes.iter();
        let table = attributes.find_map(|it| {
            if let AttributeData::BootstrapMethods(table) = &it.data { Some(table) } else { None }
        });
        let bootstrap =
            table.and_then(|it| it.get(usize::from(site.attr_index))).ok_or_else(malformed)?;
        let descriptor = plain(&site.name_and_type.descriptor);
        let (params, result) = split_descriptor(&descriptor);
        let args = self.pop_arguments(&params)?;
        let value = match (&*bootstrap.method.member_ref.name, &bootstrap.arguments[..]) {
            (
                "makeConcatWithConstants",
                [
                    BootstrapArgument::LiteralConstant(LiteralConstant::String(recipe)),
                    constants @ ..,
                ],
            ) => self.concatenate(recipe, constants, &params, &args)?,
            (
                "metafactory",
                [
                    BootstrapArgument::MethodType(descriptor),
                    BootstrapArgument::MethodHandle(handle),
                    ..,
                ],
            ) => {
                let member = &handle.member_ref;
                let body = Selector {
                    class: plain(&handle.class_name),
                    name: member.name.to_string(),
                    descriptor: plain(&member.descriptor),
                };
                let interface = class_in(result).ok_or_else(malformed)?.into();
                let name = site.name_and_type.name.to_string();
                let lambda = Lambda {
                    interface,
                    name,
                    descriptor: plain(descriptor),
                    captures: args.len(),
                    body,
                    kind: handle.kind,
                };
                let class = format!("{}{}@{offset}", self.method.show(), self.method.descriptor);
                self.program.lambdas.insert(class.clone(), lambda);
                self.program.pack(&mut self.code, &class, args)?
            }
            ("bootstrap", _) => self.record_method(&site.name_and_type.name, &args)?,
            _ => fail!("a switch on types needs reflection; use instanceof"),
        };
        self.push(value, result)
    }

    /// The `equals`, `toString` or `hashCode` that `javac` generates for the current record.
    fn record_method(&mut self, name: &str, args: &[Value]) -> Result<Value> {
        let classes = self.program.classes;
        let class = &self.method.class.name;
        let fields = classes.layout(class)?;
        let descriptors: Vec<_> = fields.iter().map(|it| plain(&it.descriptor)).collect();
        match (name, args) {
            ("equals", &[this, other]) => {
                let equals = classes.method(
                    "java/util/Objects",
                    "equals",
                    "(Ljava/lang/Object;Ljava/lang/Object;)Z",
                )?;
                let join = self.code.new_block();
                let no = self.code.constant(false);
                let mut is_equal = self.is_instance(other, &format!("L{class};"))?;
                for (index, descriptor) in descriptors.iter().enumerate() {
                    self.code.when(is_equal, false, |code| code.jump(join, &[no]));
                    let pair = [this, other].map(|it| self.code.field(it, index));
                    is_equal = match descriptor.len() {
                        1 => self.code.value(Prim::NumEq, &pair),
                        _ => self
                            .program
                            .call(&mut self.code, equals, &pair)?
                            .ok_or_else(malformed)?,
                    };
                }
                self.code.jump(join, &[is_equal]);
                self.code.block = join;
                Ok(self.code.add_param(join))
            }
            ("toString", &[this]) => {
                let holes = fields.iter().map(|it| format!("{}=\u{1}", it.name)).join(", ");
                let recipe =
                    format!("{}[{holes}]", class.rsplit(['/', '$']).next().unwrap_or(class));
                let values =
                    (0..fields.len()).map(|index| self.code.field(this, index)).collect_vec();
                self.concatenate(
                    &recipe,
                    &[],
                    &descriptors.iter().map(String::as_str).collect_vec(),
                    &values,
                )
            }
            // Java does not specify a record's hash code, and NeoVM's maps do not use it.
            ("hashCode", _) => Ok(self.code.constant(0)),
            _ => Err(malformed()),
        }
    }

    fn concatenate(
        &mut self,
        recipe: &str,
        constants: &[BootstrapArgument<'_>],
        params: &[&str],
        args: &[Value],
    ) -> Result<Value> {
        let mut args = params.iter().zip(args);
        let mut constants = constants.iter();
        let mut parts = Vec::new();
        for piece in recipe.split_inclusive(RECIPE_HOLES) {
            let text = piece.trim_end_matches(RECIPE_HOLES);
            parts.extend((!text.is_empty()).then(|| self.string_literal(text)).transpose()?);
            match &piece[text.len()..] {
                "" => {}
                "\u{1}" => {
                    let (&descriptor, &value) = args.next().ok_or_else(malformed)?;
                    parts.push(self.text_of(value, descriptor)?);
                }
                _ => {
                    let Some(BootstrapArgument::LiteralConstant(literal)) = constants.next() else {
                        return Err(malformed());
                    };
                    parts.push(self.code.constant(constant(literal)?));
                }
            }
        }
        let bytes = parts
            .into_iter()
            .reduce(|text, part| self.code.value(Prim::Cat, &[text, part]))
            .ok_or_else(malformed)?;
        Ok(self.code.value(Op::Convert(ItemType::ByteString), &[bytes]))
    }

    /// What `+` joins to a string for a value with this descriptor.
    pub fn text_of(&mut self, value: Value, descriptor: &str) -> Result<Value> {
        let (name, param) = match descriptor {
            "Ljava/lang/String;" => ("orNull", descriptor),
            "B" | "S" | "I" | "J" => ("valueOf", "I"),
            CHARACTER | BOOLEAN => ("ofBox", descriptor),
            "C" | "Z" => ("valueOf", descriptor),
            _ => ("valueOf", "Ljava/lang/Object;"),
        };
        let method = self.program.classes.method(
            "java/lang/String",
            name,
            &format!("({param})Ljava/lang/String;"),
        )?;
        let text = self.program.call(&mut self.code, method, &[value])?.ok_or_else(malformed)?;
        let kind = abi_type(self.program.classes, descriptor)?;
        let is_number = matches!(kind, ParameterType::Integer | ParameterType::Boolean)
            && !matches!(descriptor, "C" | CHARACTER);
        let is_disputed =
            is_number && self.code.dialect == Dialect::N3 && self.method.class.is_users;
        Ok(if is_disputed {
            self.program.mark(&mut self.code, text, Mark::JoinedNumber)
        } else {
            text
        })
    }
}

impl Translator<'_, '_> {
    pub fn write_lambda(&mut self, class: &str) -> Result<Builder> {
        let Lambda { descriptor, captures, body, kind, .. } = self.lambdas[class].clone();
        let (params, result) = split_descriptor(&descriptor);
        let mut code = self.work.builder(params.len() + 1, result != "V");
        let params = code.params();
        let mut args: Vec<_> = (0..captures)
            .map(|index| code.peek(params[0], index))
            .chain(params[1..].iter().copied())
            .collect();
        if matches!(kind, ReferenceKind::InvokeStatic | ReferenceKind::NewInvokeSpecial) {
            self.initialize(&mut code, &body.class)?;
        }
        let is_new = kind == ReferenceKind::NewInvokeSpecial && !self.classes.is_item(&body.class);
        let object = is_new.then(|| self.allocate(&mut code, &body.class)).transpose()?;
        args.splice(..0, object);
        let boxes_boolean = split_descriptor(&body.descriptor).1 == "Z" && result != "Z";
        let value = match kind {
            ReferenceKind::InvokeVirtual | ReferenceKind::InvokeInterface if !args.is_empty() => {
                self.call_virtual(&mut code, body, &args)?
            }
            ReferenceKind::InvokeStatic => {
                let method = self.classes.method(&body.class, &body.name, &body.descriptor)?;
                self.call_static(&mut code, &body.class, method, &args)?
            }
            _ => self.call(
                &mut code,
                self.classes.method(&body.class, &body.name, &body.descriptor)?,
                &args,
            )?,
        };
        let value = value.map(|it| if boxes_boolean { to_boolean(&mut code, it) } else { it });
        code.exit(Exit::Return(object.or(value).filter(|_| result != "V")));
        Ok(code)
    }
}
