//! What a deployment on Legacy declares about its script.

use pila_neo::legacy::Contract;
use pila_neo_format::{
    Dialect, legacy,
    manifest::{LegacyAbi, ParameterType},
    syscall,
};

use super::Program;

/// The property flags that a script needs or its ABI declares. Each raises the price of deploying it.
pub(super) fn legacy_properties(script: &[u8], abi: Option<&LegacyAbi>) -> u8 {
    let declared = [
        ("has-storage", Contract::STORAGE),
        ("has-dynamic-invoke", Contract::DYNAMIC_CALLS),
        ("is-payable", Contract::PAYABLE),
    ];
    let is_declared =
        |key: &str| abi.and_then(|abi| abi.metadata.get(key)).is_some_and(|it| *it == true);
    let mut properties = declared.iter().filter(|it| is_declared(it.0)).map(|it| it.1).sum();
    let mut position = 0;
    while let Some(instruction) =
        Dialect::Legacy.decode(script, position).ok().filter(|_| position < script.len())
    {
        let service =
            || syscall::find(Dialect::Legacy, syscall::id_of_operand(instruction.operand));
        properties |= match script[position] {
            legacy::SYSCALL if service().is_some_and(|it| it.name.contains("Storage")) => {
                Contract::STORAGE
            }
            legacy::APPCALL | legacy::TAILCALL if instruction.operand == [0; 20] => {
                Contract::DYNAMIC_CALLS
            }
            legacy::CALL_ED | legacy::CALL_EDT => Contract::DYNAMIC_CALLS,
            _ => 0,
        };
        position = instruction.end;
    }
    properties
}

impl Program {
    /// The contract that deploying this script on Legacy would store.
    pub fn legacy_contract(&self, abi: Option<&LegacyAbi>) -> Contract {
        let script = &self.script;
        let properties = legacy_properties(script, abi);
        let entry_point =
            abi.and_then(|abi| abi.functions.iter().find(|it| it.name == abi.entrypoint));
        let kinds = entry_point.map_or(vec![ParameterType::String, ParameterType::Array], |it| {
            it.parameters.iter().map(|it| it.kind).collect()
        });
        let name = self.path.as_ref().and_then(|path| path.file_stem()).unwrap_or_default();
        Contract {
            script: script.to_vec(),
            parameters: kinds.into_iter().map(legacy_type_code).collect(),
            return_type: legacy_type_code(
                entry_point.map_or(ParameterType::ByteArray, |it| it.return_type),
            ),
            properties,
            texts: [
                name.as_encoded_bytes().iter().take(252).copied().collect(),
                Vec::new(),
                Vec::new(),
                Vec::new(),
                Vec::new(),
            ],
        }
    }
}

fn legacy_type_code(kind: ParameterType) -> u8 {
    match kind {
        ParameterType::Signature => 0x00,
        ParameterType::Boolean => 0x01,
        ParameterType::Integer => 0x02,
        ParameterType::Hash160 => 0x03,
        ParameterType::Hash256 => 0x04,
        ParameterType::ByteArray | ParameterType::Any => 0x05,
        ParameterType::PublicKey => 0x06,
        ParameterType::String => 0x07,
        ParameterType::Array => 0x10,
        ParameterType::Map => 0x12,
        ParameterType::InteropInterface => 0xf0,
        ParameterType::Void => 0xff,
    }
}
