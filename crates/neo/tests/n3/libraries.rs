//! `StdLib` and `CryptoLib`.

use super::*;

fn hex(text: &str) -> Vec<u8> {
    const_hex::decode(text).unwrap()
}

fn bytes(text: &str) -> Argument {
    Argument::Bytes(hex(text))
}

#[test]
fn encodings_go_both_ways() {
    let world = TestChain::new();
    let library = native("StdLib");
    for (encode, decode, encoded) in [
        ("base64Encode", "base64Decode", "Pz8/YQ=="),
        ("base64UrlEncode", "base64UrlDecode", "Pz8_YQ"),
        ("base58Encode", "base58Decode", "2cmTv8"),
        ("base58CheckEncode", "base58CheckDecode", "BaaPiKS1u27"),
        ("hexEncode", "hexDecode", "3f3f3f61"),
        ("jsonSerialize", "jsonDeserialize", "\"???a\""),
        ("serialize", "deserialize", "(\x04???a"),
    ] {
        assert_eq!(world.get(library, encode, arguments!["???a"]), encoded.into(), "{encode}");
        assert_eq!(world.get(library, decode, arguments![encoded]), "???a".into());
        assert!(world.call(library, decode, arguments!["!"]).is_err(), "{decode}");
    }
    assert_faults(world.call(library, "base58Encode", arguments![&[0; 1_025][..]]), "too large");
    assert_faults(
        world.call(library, "jsonDeserialize", arguments![&"[".repeat(60_000)[..]]),
        "deeply",
    );
    assert!(world.call(library, "deserialize", &[bytes("40feffffffff")]).is_err());
}

#[test]
fn text_and_memory_functions_give_what_dotnet_gives() {
    let world = TestChain::new();
    let cases: [(&str, &[Argument], Value); 12] = [
        ("itoa", arguments![-255], "-255".into()),
        ("itoa", arguments![255, 16], "0ff".into()),
        ("atoi", arguments!["-12"], (-12).into()),
        ("atoi", arguments!["ff", 16], (-1).into()),
        ("memoryCompare", arguments!["ab", "b"], (-1).into()),
        ("memorySearch", arguments!["abcabc", "c"], 2.into()),
        ("memorySearch", arguments!["abcabc", "c", 3], 5.into()),
        ("memorySearch", arguments!["abcabc", "c", 5, true], 2.into()),
        ("stringSplit", arguments!["a,,b", ","], array!["a", "", "b"]),
        ("stringSplit", arguments!["a,,b", ",", true], array!["a", "b"]),
        ("stringSplit", arguments!["ab", ""], array!["ab"]),
        ("strLen", arguments!["e\u{301}🦆"], 2.into()),
    ];
    for (method, arguments, expected) in cases {
        assert_eq!(world.get(native("StdLib"), method, arguments), expected, "{method}");
    }
}

#[test]
fn hashes_match_their_published_vectors() {
    let world = TestChain::new();
    for (method, expected) in [
        ("sha256", "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad"),
        ("ripemd160", "8eb208f7e05d987a9b044a8e98c6b087f15a0bfc"),
        ("keccak256", "4e03657aea45a94fc7d47ba826c8d667c0d1e6e33a64a036ec44f58fa12d6c45"),
    ] {
        assert_eq!(world.get(native("Crypto"), method, arguments!["abc"]), hex(expected).into());
    }
    assert_eq!(world.get(native("Crypto"), "murmur32", arguments!["", 1]), hex("b7284e51").into());
}

#[test]
fn signatures_are_verified_on_each_curve() {
    let world = TestChain::new();
    let library = native("Crypto");
    let signature = Key::of_text("a").sign(b"abc");
    let on_p256 = |message: &str, curve: i64| {
        world.call(
            library,
            "verifyWithECDsa",
            arguments![message, key("a").as_bytes(), &signature[..], curve],
        )
    };
    assert_eq!(
        [on_p256("abc", 23), on_p256("abd", 23), on_p256("abc", 123)],
        [true, false, false].map(|it| Ok(it.into()))
    );
    assert_faults(on_p256("abc", 24), "curve");

    let hash: [u8; 32] =
        world.get(library, "keccak256", arguments!["abc"]).bytes().unwrap().try_into().unwrap();
    let secret = secp256k1::SecretKey::from_secret_bytes([1; 32]).unwrap();
    let (id, signature) = secp256k1::ecdsa::RecoverableSignature::sign_ecdsa_recoverable(
        secp256k1::Message::from_digest(hash),
        &secret,
    )
    .serialize_compact();
    let public = secp256k1::PublicKey::from_secret_key(&secret).serialize();
    assert_eq!(
        world.get(library, "verifyWithECDsa", arguments!["abc", &public[..], &signature[..], 122]),
        true.into()
    );
    let with_id = [&signature[..], &[27 + u8::from(id)]].concat();
    assert_eq!(
        world.get(library, "recoverSecp256K1", arguments![&hash[..], &with_id[..]]),
        public[..].into()
    );
    assert_eq!(world.get(library, "recoverSecp256K1", arguments![&hash[..], "short"]), Value::Null);

    // The first test of RFC 8032.
    let key = bytes("d75a980182b10ab7d54bfed3c964073a0ee172f3daa62325af021a68f707511a");
    let signature = bytes(
        "e5564300c360ac729086e2cc806e828a84877f1eb8e5d974d873e065224901555fb8821590a33bacc61e39701cf9b46bd25bf5f0595bbe24655141438e7a100b",
    );
    let on_edwards = |message: &str| {
        world.get(library, "verifyWithEd25519", arguments![message, key.clone(), signature.clone()])
    };
    assert_eq!([on_edwards(""), on_edwards("a")], [true.into(), false.into()]);
}

#[test]
fn the_pairing_is_bilinear() {
    const G1: &str = "97f1d3a73197d7942695638c4fa9ac0fc3688c4f9774b905a14e3a3f171bac586c55e83ff97a1aeffb3af00adb22c6bb";
    const G2: &str = "93e02b6052719f607dacd3a088274f65596bd0d09920b61ab5da61bbdc7f5049334cf11213945d57e5ac7d055d042b7e\
                      024aa2b2f08f0a91260805272dc51051c6e47ad4fa403b02b4510b647ae3d1770bac0326a805bbefd48056c8c121bdb8";
    let world = TestChain::new();
    let call = |method, count| calling(native("Crypto"), method, count);
    let [g1, g2] =
        [G1, G2].map(|point| format!("PUSH 0x{point} {}", call("bls12381Deserialize", 1)));
    let pair = call("bls12381Pairing", 2);
    let serialize = call("bls12381Serialize", 1);
    let doubled = format!("{g2} {g1} DUP {} {pair}", call("bls12381Add", 2));
    let times_two = |negated| {
        format!(
            "{negated} PUSH 0x02{} {g2} {g1} {pair} {}",
            "00".repeat(31),
            call("bls12381Mul", 3)
        )
    };
    let equal =
        |other: String| world.run(&format!("{doubled} {other} {}", call("bls12381Equal", 2)));
    assert_eq!(
        [equal(times_two("PUSHF")), equal(times_two("PUSHT"))],
        [Ok(true.into()), Ok(false.into())]
    );
    assert_eq!(world.run(&format!("{g2} {serialize}")), Ok(hex(G2).into()));
    // The generator of the target group, as Neo's nodes write it.
    assert_eq!(
        world.run(&format!("{g2} {g1} {pair} {serialize} PUSH8 LEFT CONVERT ByteString")),
        Ok(hex("0f41e58663bf08cf").into())
    );
}

#[test]
fn json_may_have_comments_where_dotnet_skips_them() {
    let world = TestChain::new();
    let read = |json: &str| world.call(native("StdLib"), "jsonDeserialize", arguments![json]).ok();
    assert_eq!(read("/*c*/[1, // one\n\"\\\"/*x*/\"] // end"), Some(array![1, "\"/*x*/"]));
    assert_eq!(["1/*", "1/**/2", "/1", r#"{"a"/**/:1}"#].map(read), [None, None, None, None]);
}
