//! A database of one's own: one contract, whose storage is worked out when it is read.

use pila_evm::{
    AccountInfo, Code, Database, DatabaseError, Evm, Transaction, asm,
    primitives::{Address, B256, U256},
};

const CONTRACT: Address = Address::repeat_byte(2);

/// Slot `n` holds `n * n`.
struct Squares {
    code: Code,
}

impl Database for Squares {
    fn account(&mut self, address: Address) -> Result<Option<AccountInfo>, DatabaseError> {
        let contract = AccountInfo { nonce: 1, balance: U256::ZERO, code_hash: self.code.hash() };
        Ok((address == CONTRACT).then_some(contract))
    }

    fn code(&mut self, _hash: B256) -> Result<Code, DatabaseError> {
        Ok(self.code.clone())
    }

    fn storage(&mut self, _address: Address, key: U256) -> Result<U256, DatabaseError> {
        key.checked_mul(key).ok_or_else(|| DatabaseError::new("that square is too large"))
    }

    fn has_storage(&mut self, _address: Address) -> Result<bool, DatabaseError> {
        Ok(true)
    }

    fn block_hash(&mut self, number: u64) -> Result<B256, DatabaseError> {
        Err(DatabaseError::new(format!("block {number} is not known")))
    }
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let code = asm::assemble("PUSH0 CALLDATALOAD SLOAD  PUSH0 MSTORE  PUSH1 32 PUSH0 RETURN")?;
    let mut evm = Evm::new(Squares { code: code.into() });
    let read =
        |key: U256| Transaction::call(Address::repeat_byte(1), CONTRACT, key.to_be_bytes::<32>());

    let square = U256::from_be_slice(evm.transact(&read(U256::from(12)))?.output());
    println!("slot 12 holds {square}");
    assert_eq!(square, U256::from(144));

    // A read that fails is an error of the machine, not a revert.
    let error = evm.transact(&read(U256::MAX)).err().ok_or("the read should fail")?;
    println!("{error}");
    Ok(())
}

#[test]
fn runs() {
    main().unwrap();
}
