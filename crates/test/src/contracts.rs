//! A project's compiled contracts: linking them, and finding one by its name or its code.

use std::{
    collections::{BTreeSet, HashMap},
    path::Path,
    sync::OnceLock,
};

use alloy_json_abi::JsonAbi;
use alloy_primitives::{Address, Bytes, Selector, address};
use anyhow::{Context, Result, bail};
use itertools::Itertools;
use pila_artifacts::foundry::Artifact;
use pila_debug::evm::position_of_code;

/// The account that deploys the libraries, before each test contract.
pub(crate) const LIBRARY_DEPLOYER: Address = address!("1f95d37f27ea0dea9c252fc09d5a6eaa97647353");

/// An artifact, and what is made from it when that is first needed.
pub(crate) struct Contract {
    pub artifact: Artifact,
    abi: OnceLock<JsonAbi>,
    runtime_code: OnceLock<Bytes>,
}

impl Contract {
    /// An ABI that cannot be parsed is empty here. Those of test contracts have been checked.
    pub(crate) fn abi(&self) -> &JsonAbi {
        self.abi.get_or_init(|| self.artifact.abi().unwrap_or_default())
    }

    pub(crate) fn has_function(&self, signature: &str) -> bool {
        let overloads = self.abi().function(signature.split('(').next().unwrap_or_default());
        overloads.is_some_and(|all| all.iter().any(|it| it.signature() == signature))
    }

    pub(crate) fn checked_abi(&self) -> Result<&JsonAbi> {
        if self.abi.get().is_none() {
            _ = self.abi.set(self.artifact.abi()?);
        }
        Ok(self.abi())
    }
}

pub(crate) struct Contracts {
    pub all: Vec<Contract>,
    /// The ids and addresses of the libraries that any contract needs, in the order of their deployment.
    pub links: Vec<(String, Address)>,
    /// The creation code of each of those.
    pub libraries: Vec<Bytes>,
    errors: OnceLock<JsonAbi>,
    declared_cheatcodes: OnceLock<HashMap<Selector, String>>,
}

impl Contracts {
    pub(crate) fn new(artifacts: Vec<Artifact>) -> Result<Self> {
        let needed: BTreeSet<_> = artifacts.iter().flat_map(Artifact::libraries).collect();
        let libraries =
            artifacts.iter().filter(|it| needed.contains(&it.id())).unique_by(|it| it.id());
        let address =
            |(library, nonce): (&Artifact, u64)| (library.id(), LIBRARY_DEPLOYER.create(nonce));
        let links: Vec<_> = libraries.clone().zip(0..).map(address).collect();
        let libraries = libraries.map(|it| it.creation_code(&links)).try_collect()?;
        let contract =
            |artifact| Contract { artifact, abi: OnceLock::new(), runtime_code: OnceLock::new() };
        Ok(Self {
            all: artifacts.into_iter().map(contract).collect(),
            links,
            libraries,
            errors: OnceLock::new(),
            declared_cheatcodes: OnceLock::new(),
        })
    }

    /// The contract that some deployed code was built from.
    pub(crate) fn with_code(&self, code: &[u8]) -> Option<&Contract> {
        Some(&self.all[self.position_of(code)?])
    }

    /// The index of that contract.
    pub(crate) fn position_of(&self, code: &[u8]) -> Option<usize> {
        let known = self.all.iter().map(|it| {
            &it.runtime_code
                .get_or_init(|| it.artifact.runtime_code(&self.links).unwrap_or_default())[..]
        });
        position_of_code(known, code)
    }

    /// The contract that is named as `Name`, `File.sol` or `path/File.sol:Name`, perhaps with `:VERSION` of solc.
    pub(crate) fn named(&self, text: &str) -> Result<&Contract> {
        let [mut source, mut name, mut version] = [None; 3];
        for part in text.split(':') {
            let is_version = part.split('.').all(|it| it.parse::<u32>().is_ok());
            let slot = match part.contains('.') {
                true if is_version => &mut version,
                true => &mut source,
                false => &mut name,
            };
            *slot = Some(part);
        }
        let is_it = |Contract { artifact, .. }: &&Contract| {
            source
                .is_none_or(|it| Path::new(&artifact.source).ends_with(it.trim_start_matches("./")))
                && name.is_none_or(|it| artifact.name == it)
                && version.is_none_or(|it| artifact.compiler_version == it)
        };
        let found: Vec<_> = self.all.iter().filter(is_it).collect();
        let ids: Vec<_> = found.iter().map(|it| it.artifact.id()).unique().collect();
        if ids.len() > 1 {
            bail!("multiple matching artifacts found: {}", ids.join(", "));
        }
        found.last().copied().with_context(|| format!("no matching artifact found for {text}"))
    }

    /// An ABI with the errors and events of all contracts.
    pub(crate) fn errors_and_events(&self) -> &JsonAbi {
        self.errors.get_or_init(|| {
            let abis = || self.all.iter().map(Contract::abi);
            let errors = abis().flat_map(JsonAbi::errors).unique().map(|it| it.clone().into());
            let events = abis().flat_map(JsonAbi::events).unique().map(|it| it.clone().into());
            errors.chain(events).collect::<Vec<alloy_json_abi::AbiItem<'_>>>().into_iter().collect()
        })
    }

    /// The project's interfaces for the cheatcodes, such as forge-std's `Vm`.
    pub(crate) fn cheatcode_interfaces(&self) -> impl Iterator<Item = &Contract> {
        self.all.iter().filter(|Contract { artifact, .. }| {
            let name = artifact.name.to_lowercase();
            !artifact.has_code()
                && (["vm", "ivm", "hevm", "ihevm"].iter().any(|it| name.starts_with(it))
                    || name.contains("cheat"))
        })
    }

    /// The signature that those interfaces give a selector.
    pub(crate) fn declared_cheatcode(&self, selector: Selector) -> Option<&str> {
        let all = self.declared_cheatcodes.get_or_init(|| {
            let functions = self.cheatcode_interfaces().flat_map(|it| it.abi().functions());
            functions.map(|it| (it.selector(), it.signature())).collect()
        });
        all.get(&selector).map(String::as_str)
    }
}
