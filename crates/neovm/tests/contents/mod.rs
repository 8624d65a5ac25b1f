//! What a machine holds, as text that two runs can be compared by.

use pila_neovm::{Heap, Inspect, Item, View};

/// Every context's position, stacks and slots, and the results.
pub fn of_machine(vm: &dyn Inspect) -> Vec<String> {
    let contexts = (0..vm.depth()).filter_map(|number| vm.context(number));
    let mut lines: Vec<_> = contexts
        .clone()
        .map(|it| format!("at {} with {} items", it.position, it.stack.len()))
        .collect();
    let mut pending: Vec<Item> = contexts
        .flat_map(|it| [it.stack, it.alt_stack, it.statics, it.locals, it.arguments].concat())
        .collect();
    pending.extend(vm.results());
    lines.extend(of_items(vm.heap(), pending));
    lines
}

/// Handles differ between runs, so objects are numbered as they are met.
pub fn of_items(heap: &Heap, mut pending: Vec<Item>) -> Vec<String> {
    let mut lines = Vec::new();
    let mut met = std::collections::HashMap::new();
    while let Some(item) = pending.pop() {
        let number = met.len();
        if (item.is_compound() || matches!(item, Item::Buffer(_)))
            && *met.entry(item).or_insert(number) != number
        {
            lines.push(format!("object {}", met[&item]));
            continue;
        }
        let before = pending.len();
        match heap.view(item) {
            View::Array(items) | View::Struct(items) => pending.extend(items),
            View::Map(entries) => pending.extend(entries.into_iter().flat_map(<[Item; 2]>::from)),
            view => lines.push(format!("{view:?}")),
        }
        lines.push(format!("{:?} of {}", std::mem::discriminant(&item), pending.len() - before));
    }
    lines
}
