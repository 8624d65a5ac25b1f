//! Looking up names among a contract's sources.
//!
//! Imports are not resolved to files, as that needs the project's remappings. A name is taken from
//! another file if only one has it, or only one of those whose file names are imported. Otherwise it
//! stays unknown.

use std::{cell::RefCell, collections::HashMap, ops::Range, rc::Rc};

use itertools::Itertools;

use super::{Container, Function};
use crate::source::SourceFile;

/// The most levels of inheritance.
const MAX_DEPTH: usize = 64;

/// The declarations in all the sources of one contract. A container is named by its index.
pub(crate) struct Sources {
    files: Vec<Rc<SourceFile>>,
    /// Each container's file, and its index there. A file's top level has the index 0.
    places: Vec<(usize, usize)>,
    linearizations: RefCell<HashMap<usize, Option<Rc<[usize]>>>>,
}

impl Sources {
    pub(crate) fn new(files: Vec<Rc<SourceFile>>) -> Self {
        let of_file = |(file, it): (usize, &Rc<SourceFile>)| {
            (0..it.solidity().len()).map(move |at| (file, at))
        };
        let places = files.iter().enumerate().flat_map(of_file).collect();
        Self { files, places, linearizations: RefCell::default() }
    }

    pub(crate) fn container(&self, id: usize) -> &Container {
        let (file, index) = self.places[id];
        &self.files[file].solidity()[index]
    }

    fn top_level_of(&self, id: usize) -> usize {
        id - self.places[id].1
    }

    /// The innermost container that has these bytes of a file.
    pub(crate) fn container_at(
        &self,
        file: &Rc<SourceFile>,
        bytes: &Range<usize>,
    ) -> Option<usize> {
        (0..self.places.len()).rev().find(|&id| {
            Rc::ptr_eq(&self.files[self.places[id].0], file)
                && self.container(id).bytes.contains(&bytes.start)
        })
    }

    /// The function or modifier that has these bytes of a file, and its container.
    pub(crate) fn function_at(
        &self,
        file: &Rc<SourceFile>,
        bytes: &Range<usize>,
    ) -> Option<(usize, &Function)> {
        let id = self.container_at(file, bytes)?;
        let has_bytes =
            |it: &&Function| it.bytes.contains(&bytes.start) && bytes.end <= it.bytes.end;
        Some((id, self.container(id).functions.iter().find(has_bytes)?))
    }

    /// The only contract with this name, or else the only one in the file with this path.
    pub(crate) fn contract(&self, name: &str, path: &str) -> Option<usize> {
        let named = || (0..self.places.len()).filter(|&id| self.container(id).name == name);
        let in_file = named().filter(|&id| self.files[self.places[id].0].is_named(path));
        named().exactly_one().ok().or(in_file.exactly_one().ok()).filter(|_| !name.is_empty())
    }

    /// Finds what a path such as `Lib.Order` means in a container. `find` looks for a name in one
    /// container alone.
    pub(super) fn look_up<T>(
        &self,
        from: usize,
        path: &[&str],
        find: &dyn Fn(usize, &str) -> Option<T>,
    ) -> Option<T> {
        let inherited =
            |id, name| self.linearization(id)?.iter().find_map(|&base| find(base, name));
        let (name, qualifiers) = path.split_last()?;
        match qualifiers.last() {
            // A qualifier that is no contract is a name given to an imported file.
            Some(last) if let Some(contract) = self.contract_named(from, last) => {
                inherited(contract, name)
            }
            Some(_) => self.at_top_level(from, name, find),
            None => inherited(from, name).or_else(|| self.at_top_level(from, name, find)),
        }
    }

    pub(super) fn contract_named(&self, from: usize, name: &str) -> Option<usize> {
        self.at_top_level(from, name, &|file, name| {
            (file + 1..self.places.len())
                .take_while(|&id| self.top_level_of(id) == file)
                .find(|&id| self.container(id).name == name)
        })
    }

    fn at_top_level<T>(
        &self,
        from: usize,
        name: &str,
        find: &dyn Fn(usize, &str) -> Option<T>,
    ) -> Option<T> {
        let own = self.top_level_of(from);
        let Container { imports, aliases, .. } = self.container(own);
        let original = aliases.iter().find(|(alias, _)| alias == name).map_or(name, |it| &it.1);
        let others = (0..self.places.len()).filter(|&id| self.places[id].1 == 0 && id != own);
        let is_imported = |id: usize| {
            let file = self.files[self.places[id].0].name();
            imports.iter().any(|path| path.rsplit('/').next() == Some(file))
        };
        find(own, name).or_else(|| {
            let mut found: Vec<_> =
                others.filter_map(|id| Some((id, find(id, original)?))).collect();
            if found.len() > 1 {
                found.retain(|(id, _)| is_imported(*id));
            }
            Some(found.into_iter().exactly_one().ok()?.1)
        })
    }

    /// A container and all that it inherits from, most derived first, in Solidity's C3 order. It is
    /// `None` if a base is unknown.
    pub(crate) fn linearization(&self, id: usize) -> Option<Rc<[usize]>> {
        self.linearize(id, 0)
    }

    fn linearize(&self, id: usize, depth: usize) -> Option<Rc<[usize]>> {
        if let Some(known) = self.linearizations.borrow().get(&id) {
            return known.clone();
        }
        let order = (depth < MAX_DEPTH).then(|| self.merge_bases(id, depth)).flatten();
        self.linearizations.borrow_mut().insert(id, order.clone());
        order
    }

    fn merge_bases(&self, id: usize, depth: usize) -> Option<Rc<[usize]>> {
        let base = |path: &Vec<String>| self.contract_named(id, path.last()?);
        let direct: Vec<_> =
            self.container(id).bases.iter().rev().map(base).collect::<Option<_>>()?;
        let inherited = direct.iter().map(|&base| Some(self.linearize(base, depth + 1)?.to_vec()));
        let mut lists: Vec<_> = inherited.chain([Some(direct.clone())]).collect::<Option<_>>()?;
        let mut order = vec![id];
        while lists.iter().any(|list| !list.is_empty()) {
            let is_in_no_tail =
                |head: &usize| lists.iter().all(|list| list.iter().skip(1).all(|it| it != head));
            let next = lists.iter().filter_map(|list| list.first().copied()).find(is_in_no_tail)?;
            lists.iter_mut().for_each(|list| list.retain(|&it| it != next));
            order.push(next);
        }
        Some(order.into())
    }

    /// The modifiers of a function that `owner` declares, outermost first, as the contract `compiled`
    /// overrides them. Each comes with its container. It is `None` if one is unknown.
    pub(crate) fn modifiers(
        &self,
        compiled: usize,
        owner: usize,
        function: &Function,
    ) -> Option<Vec<(usize, &Function)>> {
        let order = self.linearization(compiled).filter(|order| order.contains(&owner));
        let find = |id: usize, name: &str| {
            let is_it =
                |it: &&Function| it.kind == super::FunctionKind::Modifier && it.name == name;
            Some((id, self.container(id).functions.iter().find(is_it)?))
        };
        let mut modifiers = Vec::new();
        for path in &function.modifiers {
            let path: Vec<_> = path.iter().map(String::as_str).collect();
            let found = match (&path[..], &order) {
                ([name], Some(order)) => order.iter().find_map(|&id| find(id, name)),
                _ => self.look_up(owner, &path, &find),
            };
            // The other names in a constructor's header are its bases'.
            if found.is_none() {
                self.contract_named(owner, path.last()?)?;
            }
            modifiers.extend(found);
        }
        Some(modifiers)
    }
}
