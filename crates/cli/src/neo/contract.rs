//! An N3 host whose whole world is one contract.

use pila_neo_format::{
    Dialect, Hash160, MethodToken,
    manifest::{Manifest, ParameterType},
    syscall,
};
use pila_neovm::{
    Fault, Inspect, Item, Script, View,
    n3::{Call, Host, Vm},
};

pub(super) struct OneContract {
    pub hash: Hash160,
    pub script: Script,
    pub manifest: Manifest,
    pub tokens: Vec<MethodToken>,
}

/// The continuation of a call to a method that returns nothing.
const PUSH_NULL: u64 = 0;

impl Host for OneContract {
    /// Of `System.Contract.Call`, only what the entry script needs to reach the contract.
    fn syscall(&mut self, vm: &mut Vm, id: u32) -> Result<(), Fault> {
        let service =
            syscall::find(Dialect::N3, id).filter(|service| service.name == "System.Contract.Call");
        let service = service.filter(|_| vm.depth() == 1 && !self.manifest.abi.methods.is_empty());
        vm.charge(service.ok_or_else(|| Fault::no_service(Dialect::N3, id))?.price.into())?;
        let (hash, name, _flags, arguments) =
            (vm.pop_bytes()?, vm.pop_bytes()?, vm.pop()?, vm.pop()?);
        let View::Array(arguments) = vm.heap().view(arguments) else {
            return Err(Fault::Expected("an array"));
        };
        let method = self
            .manifest
            .method(&String::from_utf8_lossy(&name), arguments.len())
            .filter(|_| hash == self.hash.0);
        let method = method.ok_or(Fault::Invalid("there is no such method"))?;
        let is_void = method.return_type == ParameterType::Void;
        let call = Call {
            position: method.offset,
            arguments: arguments.to_vec(),
            result_count: Some(usize::from(!is_void)),
            continuation: is_void.then_some(PUSH_NULL),
        };
        vm.call(self.script.clone(), call)?;
        self.manifest
            .method("_initialize", 0)
            .map_or(Ok(()), |initialize| vm.call_within(initialize.offset))
    }

    fn call_token(&mut self, _: &mut Vm, token: u16) -> Result<(), Fault> {
        Err(Fault::Host(match self.tokens.get(usize::from(token)) {
            Some(MethodToken { hash, method, .. }) => {
                format!("the method {method} of {hash} needs a chain, and there is none").into()
            }
            None => format!("there is no method token {token}").into(),
        }))
    }

    fn resume(&mut self, vm: &mut Vm, _: u64, threw: bool) -> Result<(), Fault> {
        if !threw {
            vm.push(Item::Null);
        }
        Ok(())
    }
}
