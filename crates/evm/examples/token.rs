//! Deploys a token, sends some of it, and reads a balance.

use alloy_sol_types::{SolCall, SolEvent, SolValue, sol};
use pila_evm::{
    Evm, Transaction,
    primitives::{Address, U256, hex},
};

sol! {
    function transfer(address to, uint256 value) returns (bool);
    function balanceOf(address holder) returns (uint256);
    event Transfer(address indexed from, address indexed to, uint256 value);
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let (alice, bob) = (Address::repeat_byte(0xa1), Address::repeat_byte(0xb0));
    let mut evm = Evm::default();

    let creation_code = hex::decode(include_str!("Token.bin").trim())?;
    let supply = U256::from(1_000).abi_encode();
    let deployment =
        evm.transact_commit(&Transaction::create(alice, [creation_code, supply].concat()))?;
    let token = deployment.created.ok_or("the deployment failed")?;
    println!("deployed at {token} for {} gas", deployment.gas_used());

    let input = transferCall { to: bob, value: U256::from(25) }.abi_encode();
    for log in evm.transact_commit(&Transaction::call(alice, token, input))?.logs {
        let event = Transfer::decode_log(&log)?;
        println!("{} sent {} to {}", event.from, event.value, event.to);
    }

    // `transact` commits nothing, which suits a read.
    let read =
        evm.transact(&Transaction::call(alice, token, balanceOfCall { holder: bob }.abi_encode()))?;
    let balance = balanceOfCall::abi_decode_returns(read.output())?;
    println!("{bob} has {balance}");
    assert_eq!(balance, U256::from(25));
    Ok(())
}

#[test]
fn runs() {
    main().unwrap();
}
