//! Storage layouts from Solidity's sources, for builds that lack solc's and for references to storage.

use std::collections::HashMap;

use alloy_primitives::U256;

use super::{Layout, Member, Type};
use crate::solidity::{self, Constant, Mutability, Sources};

/// The deepest nesting of structs and arrays whose size is needed.
const MAX_DEPTH: usize = 32;

const SLOT_SIZE: U256 = U256::from_limbs([32, 0, 0, 0]);

struct Builder<'a> {
    sources: &'a Sources,
    types: HashMap<String, Type>,
    /// The items of dynamic arrays and the values of mappings. They may contain the struct that is being
    /// laid out, so they are added last.
    deferred: Vec<solidity::Type>,
}

fn id_of(kind: &solidity::Type) -> String {
    format!("{kind:?}")
}

impl Layout {
    /// The layout of a contract's state variables, up to the first whose size is unknown.
    pub(in crate::evm) fn of_contract(sources: &Sources, contract: usize) -> Option<Self> {
        let first_slot = match &sources.container(contract).first_slot {
            Some(text) if let Constant::Number(slot) = sources.evaluate(contract, text)? => {
                U256::try_from_be_slice(&slot.to_biguint()?.to_bytes_be())?
            }
            Some(_) => return None,
            None => U256::ZERO,
        };
        let order = sources.linearization(contract)?;
        let variables = order.iter().rev().flat_map(|&id| {
            let stored = sources
                .container(id)
                .variables
                .iter()
                .filter(|it| it.mutability == Mutability::Stored);
            stored.map(move |it| (it.variable.name.clone(), sources.resolve(id, &it.variable.kind)))
        });
        Some(Self::of_variables(sources, variables.collect(), first_slot))
    }

    /// The layout of variables that follow each other from a slot on.
    pub(in crate::evm) fn of_variables(
        sources: &Sources,
        variables: Vec<(String, solidity::Type)>,
        first_slot: U256,
    ) -> Self {
        let mut builder = Builder { sources, types: HashMap::new(), deferred: Vec::new() };
        let (mut storage, _) = builder.place(variables, 0);
        storage.iter_mut().for_each(|member| member.slot = member.slot.wrapping_add(first_slot));
        while let Some(kind) = builder.deferred.pop() {
            builder.add(&kind, 0);
        }
        Self { storage, types: Some(builder.types) }
    }
}

impl Builder<'_> {
    /// Packs variables into slots. Also returns their size in bytes, if all of theirs are known.
    fn place(
        &mut self,
        variables: Vec<(String, solidity::Type)>,
        depth: usize,
    ) -> (Vec<Member>, Option<U256>) {
        let mut members = Vec::new();
        let (mut slot, mut offset) = (U256::ZERO, 0);
        for (label, kind) in variables {
            let Some(size) = self.add(&kind, depth) else { return (members, None) };
            let packed = size.min(SLOT_SIZE).to::<usize>();
            if offset + packed > 32 {
                (slot, offset) = (slot.saturating_add(U256::ONE), 0);
            }
            members.push(Member { label, offset, slot, kind: id_of(&kind) });
            slot = slot.saturating_add(size / SLOT_SIZE);
            offset += packed % 32;
        }
        (
            members,
            slot.checked_add(U256::from(offset > 0)).and_then(|slots| slots.checked_mul(SLOT_SIZE)),
        )
    }

    /// Adds a type, and returns its size in bytes.
    fn add(&mut self, kind: &solidity::Type, depth: usize) -> Option<U256> {
        use solidity::Type as Kind;
        if let Some(known) = self.types.get(&id_of(kind)) {
            return Some(known.number_of_bytes);
        }
        let mut added = Type { label: self.sources.label(kind), ..Type::default() };
        let (encoding, size) = match kind {
            _ if depth > MAX_DEPTH => return None,
            Kind::Unknown => return None,
            Kind::Word(name) => ("inplace", U256::from(Kind::size_of_word(name))),
            Kind::Enum(..) => ("inplace", U256::ONE),
            Kind::Function { is_external } => {
                ("inplace", U256::from(if *is_external { 24 } else { 8 }))
            }
            Kind::Bytes | Kind::String => ("bytes", SLOT_SIZE),
            Kind::Mapping(key, value) => {
                (added.key, added.value) = (id_of(key), id_of(value));
                self.deferred.extend([*key.clone(), *value.clone()]);
                ("mapping", SLOT_SIZE)
            }
            Kind::Array(item, None) => {
                added.base = Some(id_of(item));
                self.deferred.push(*item.clone());
                ("dynamic_array", SLOT_SIZE)
            }
            Kind::Array(item, Some(length)) => {
                added.base = Some(id_of(item));
                let (size, length) =
                    (self.add(item, depth + 1)?.max(U256::ONE), U256::from(*length));
                let packed =
                    (size < SLOT_SIZE).then(|| length.div_ceil(SLOT_SIZE / size) * SLOT_SIZE);
                ("inplace", packed.or(size.checked_mul(length))?)
            }
            Kind::Struct(..) => {
                let members = self
                    .sources
                    .members(kind)
                    .into_iter()
                    .map(|(it, kind)| (it.name.clone(), kind));
                let (members, size) = self.place(members.collect(), depth + 1);
                added.members = Some(members);
                ("inplace", size?)
            }
        };
        self.types.insert(
            id_of(kind),
            Type { encoding: encoding.to_owned(), number_of_bytes: size, ..added },
        );
        Some(size)
    }
}
