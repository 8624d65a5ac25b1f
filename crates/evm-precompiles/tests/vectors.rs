//! Runs go-ethereum's precompile vectors from the folder named by `PILA_PRECOMPILE_VECTORS`.

use std::{env, fs};

use alloy_primitives::hex;
use pila_evm_precompiles::*;
use serde_json::Value;

fn precompile_for(file_stem: &str) -> Precompile {
    match file_stem.trim_start_matches("fail-").to_lowercase().as_str() {
        "blake2f" => BLAKE2F,
        "blsg1add" => BLS12_G1_ADD,
        "blsg1mul" | "blsg1multiexp" => BLS12_G1_MSM,
        "blsg2add" => BLS12_G2_ADD,
        "blsg2mul" | "blsg2multiexp" => BLS12_G2_MSM,
        "blsmapg1" => BLS12_MAP_FP_TO_G1,
        "blsmapg2" => BLS12_MAP_FP2_TO_G2,
        "blspairing" => BLS12_PAIRING,
        "bn256add" => BN254_ADD,
        "bn256scalarmul" => BN254_MUL,
        "bn256pairing" => BN254_PAIRING,
        "ecrecover" => ECRECOVER,
        "modexp" => MODEXP_BYZANTIUM,
        "modexp_eip2565" => MODEXP_BERLIN,
        "modexp_eip7883" => MODEXP,
        "p256verify" => P256_VERIFY,
        "pointevaluation" => POINT_EVALUATION,
        other => panic!("no precompile is known for {other}.json"),
    }
}

#[test]
#[ignore = "needs the vectors in PILA_PRECOMPILE_VECTORS; .ci/run supplies them"]
fn public_vectors_pass() {
    let mut passed = 0;
    for file in fs::read_dir(env::var("PILA_PRECOMPILE_VECTORS").unwrap()).unwrap() {
        let path = file.unwrap().path();
        let stem = path.file_stem().unwrap().to_str().unwrap();
        let precompile = precompile_for(stem);
        for case in serde_json::from_slice::<Vec<Value>>(&fs::read(&path).unwrap()).unwrap() {
            let bytes = |field: &str| hex::decode(case[field].as_str().unwrap()).unwrap();
            let (input, name) = (bytes("Input"), format!("{stem}: {}", case["Name"]));
            if stem.starts_with("fail-") {
                let result = precompile.call(&input, u64::MAX);
                assert!(matches!(result, Err(PrecompileError::InvalidInput(_))), "{name}");
            } else {
                let gas_used = case["Gas"].as_u64().unwrap();
                let expected = PrecompileOutput { gas_used, bytes: bytes("Expected").into() };
                assert_eq!(precompile.call(&input, gas_used), Ok(expected), "{name}");
                let short = precompile.call(&input, gas_used.saturating_sub(1));
                assert!(gas_used == 0 || short == Err(PrecompileError::OutOfGas), "{name}");
            }
            passed += 1;
        }
    }
    assert!(passed > 0);
    println!("precompiles: {passed} passed, 0 failed");
}
