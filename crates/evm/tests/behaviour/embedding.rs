use std::{panic::AssertUnwindSafe, sync::Arc};

use pila_evm::{
    AccountInfo, Call, CallKind, Code, Database, DatabaseError, PrecompileError, PrecompileOutput,
    Step, Tracer, TransactError, primitives::B256,
};

use super::*;

#[test]
fn translations_are_kept_apart_by_rules() {
    let mut evm = chain("PUSH1 0 SLOAD", "").with_tier(Tier::Register);
    for (fork, price) in [(Fork::Frontier, 53), (Fork::Istanbul, 803)] {
        evm.set_rules(fork);
        assert_eq!(evm.transact(&call()).unwrap().gas.execution, price);
    }
}

/// Each input takes its own way through 64 branches, so threads extend what the others are running.
#[test]
fn threads_share_a_translation_while_it_grows() {
    let branch = |bit: usize| {
        format!(
            "PUSH0 CALLDATALOAD PUSH {bit} SHR PUSH1 1 AND PUSH @b{bit} JUMPI PUSH {bit} ADD DUP1 MUL b{bit}: JUMPDEST\n"
        )
    };
    let code = format!("GAS {} {RETURN_TOP}", (0..64).map(branch).collect::<String>());
    let (state, cache) = (Arc::new(chain(&code, "").database), TranslationCache::default());
    let threads = (0..4).map(|seed| {
        let mut shared =
            Evm::new(state.clone()).with_tier(Tier::Register).with_cache(cache.clone());
        let mut plain = Evm::new(state.clone()).with_tier(Tier::Plain);
        std::thread::spawn(move || {
            let mut rng = fastrand::Rng::with_seed(seed);
            for _ in 0..300 {
                let tx = Transaction::call(
                    SENDER,
                    CONTRACT,
                    U256::from(rng.u64(..)).to_be_bytes::<32>(),
                );
                assert_eq!(shared.transact(&tx).unwrap(), plain.transact(&tx).unwrap());
            }
        })
    });
    threads.collect::<Vec<_>>().into_iter().for_each(|thread| thread.join().unwrap());
}

#[test]
fn custom_precompile_is_warm_and_charged() {
    let code = format!(
        "PUSH1 32 PUSH0 PUSH0 PUSH0 PUSH2 0x999 PUSH2 500 STATICCALL PUSH0 MLOAD ADD {RETURN_TOP}"
    );
    let priced = |gas_used| {
        let answer = move |_: &[u8], _| {
            Ok(PrecompileOutput { gas_used, bytes: U256::from(41).to_be_bytes::<32>().into() })
        };
        on_all_tiers(
            || chain(&code, "").with_precompile(Address::left_padding_from(&[9, 0x99]), answer),
            &call(),
        )
    };
    assert_eq!(number(&priced(500)), U256::from(42));
    assert_eq!(priced(500).gas.execution, 500 + 100 + 38);
    assert_eq!(number(&priced(501)), U256::ZERO);
}

#[test]
fn evm_is_clean_after_a_panic_in_a_precompile() {
    let code = format!(
        "PUSH0 TLOAD PUSH1 1 PUSH0 TSTORE  PUSH0 PUSH0 CALLDATASIZE PUSH0 PUSH1 1 GAS STATICCALL POP {RETURN_TOP}"
    );
    let mut evm = chain(&code, "").with_precompile(Address::with_last_byte(1), |input, _| {
        assert!(input.is_empty());
        Err(PrecompileError::OutOfGas)
    });
    let panicking = Transaction { input: [1].into(), ..call() };
    assert!(std::panic::catch_unwind(AssertUnwindSafe(|| evm.transact(&panicking))).is_err());
    assert_eq!(number(&evm.transact(&call()).unwrap()), U256::ZERO);
}

#[derive(Default)]
struct EventLog(Vec<String>);

impl Tracer for EventLog {
    fn step(&mut self, step: &Step<'_>) {
        if step.depth == 1 {
            self.0.push(format!("pc {} with {} items", step.pc, step.stack.len()));
        }
    }

    fn enter(&mut self, call: &Call<'_>) {
        self.0.push(format!("enter {} {}", call.depth, call.kind == CallKind::StaticCall));
    }

    fn exit(&mut self, outcome: &Outcome, gas_used: u64) {
        self.0.push(format!("exit {} {gas_used}", outcome.is_success()));
    }
}

#[test]
fn tracer_sees_calls_and_steps_in_order() {
    let mut events = EventLog::default();
    chain("PUSH0 PUSH0 PUSH0 PUSH0 PUSH1 0xbb PUSH1 9 STATICCALL", "PUSH0 INVALID")
        .trace(&call(), &mut events)
        .unwrap();
    let expected = [
        "enter 0 false",
        "enter 1 true",
        "pc 0 with 0 items",
        "pc 1 with 1 items",
        "exit false 9",
        "exit true 2623",
    ];
    assert_eq!(events.0, expected);
}

/// Gives a placeholder for the hash of its code.
struct WrongCodeHash;

impl Database for WrongCodeHash {
    fn account(&mut self, address: Address) -> Result<Option<AccountInfo>, DatabaseError> {
        Ok((address == CONTRACT)
            .then_some(AccountInfo { code_hash: B256::ZERO, ..AccountInfo::default() }))
    }

    fn code(&mut self, _: B256) -> Result<Code, DatabaseError> {
        Ok([0x5f].into())
    }

    fn storage(&mut self, _: Address, _: U256) -> Result<U256, DatabaseError> {
        Ok(U256::ZERO)
    }

    fn has_storage(&mut self, _: Address) -> Result<bool, DatabaseError> {
        Ok(false)
    }

    fn block_hash(&mut self, _: u64) -> Result<B256, DatabaseError> {
        Ok(B256::ZERO)
    }
}

#[test]
fn code_that_does_not_match_its_hash_is_an_error_of_the_database() {
    assert!(matches!(Evm::new(WrongCodeHash).transact(&call()), Err(TransactError::Database(_))));
}

#[test]
fn an_interrupt_ends_any_endless_run_and_one_that_never_fires_changes_nothing() {
    use std::sync::atomic::{AtomicU32, Ordering};
    let straight_line = "PUSH3 1000000 PUSH0 KECCAK256 POP ".repeat(200);
    for code in [
        "again: JUMPDEST PUSH @again JUMP",
        "again: JUMPDEST PUSH0 SLOAD POP PUSH @again JUMP",
        "again: JUMPDEST PUSH0 PUSH0 PUSH0 PUSH0 PUSH1 0xbb GAS STATICCALL POP PUSH @again JUMP",
        &straight_line,
    ] {
        for tier in Tier::ALL {
            let polls = AtomicU32::new(0);
            let mut evm = chain(code, "STOP").with_tier(tier).with_interrupt(move |_| match polls
                .fetch_add(1, Ordering::Relaxed)
            {
                3 => Err(pila_evm::DatabaseError::new("enough")),
                _ => Ok(()),
            });
            let tx = Transaction { gas_limit: 4_000_000, ..call() };
            assert!(
                evm.transact(&tx).unwrap_err().to_string().contains("enough"),
                "{tier:?} {code}"
            );
            assert_eq!(evm.transact(&tx).unwrap(), chain(code, "STOP").transact(&tx).unwrap());
        }
    }
}

#[test]
fn code_with_a_given_hash_is_not_hashed_again() {
    let hash = B256::repeat_byte(7);
    assert_eq!(Code::with_hash([0], hash).hash(), hash);
}
