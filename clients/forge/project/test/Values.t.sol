// SPDX-License-Identifier: MIT OR Apache-2.0
pragma solidity ^0.8.20;

import {Small} from "../src/Subjects.sol";
import {Base} from "./Base.sol";

/// Its fields are not in the order of their names.
struct Unsorted {
    uint256 y;
    string x;
}

contract AssertionsTest is Base {
    function both(string memory name, string memory types, bytes memory arguments, bytes memory withMessage) internal {
        show(string.concat(name, "(", types, ")"), arguments);
        show(string.concat(name, "(", types, ",string)"), withMessage);
    }

    function testTruth() public {
        for (uint256 i; i < 2; i++) {
            both("assertTrue", "bool", abi.encode(i), abi.encode(i, "why"));
            both("assertFalse", "bool", abi.encode(i), abi.encode(i, "why"));
        }
    }

    function testEquality() public {
        string[5] memory types = ["bool", "uint256", "int256", "address", "bytes32"];
        for (uint256 i; i < 4; i++) {
            string memory name = i < 2 ? "assertEq" : "assertNotEq";
            uint256 x = i % 2;
            for (uint256 t; t < types.length; t++) {
                both(name, string.concat(types[t], ",", types[t]), abi.encode(1, x), abi.encode(1, x, "why"));
                (uint256[] memory a, uint256[] memory b) = (list(1, 0, 1), list(1, 0, x));
                both(name, string.concat(types[t], "[],", types[t], "[]"), abi.encode(a, b), abi.encode(a, b, "why"));
            }
            for (uint256 t; t < 2; t++) {
                (string memory kind, string memory y) = (t == 0 ? "string" : "bytes", x == 0 ? "b" : "a");
                both(name, string.concat(kind, ",", kind), abi.encode("a", y), abi.encode("a", y, ""));
                (string[] memory a, string[] memory b) = (texts("", "a"), texts("", y));
                both(name, string.concat(kind, "[],", kind, "[]"), abi.encode(a, b), abi.encode(a, b, "why"));
            }
        }
    }

    function testOrder() public {
        string[6] memory names = ["assertGt", "assertGe", "assertLt", "assertLe", "assertEq", "assertNotEq"];
        int256[3] memory lefts = [int256(-5), 1500, 20_000];
        for (uint256 n; n < names.length; n++) {
            for (uint256 i; i < 6; i++) {
                (string memory types, int256 left) = (i < 3 ? "uint256,uint256" : "int256,int256", lefts[i % 3]);
                both(names[n], types, abi.encode(left, 1500), abi.encode(left, 1500, "why"));
                both(
                    string.concat(names[n], "Decimal"),
                    string.concat(types, ",uint256"),
                    abi.encode(left, 1500, i),
                    abi.encode(left, 1500, 3, "why")
                );
            }
        }
    }

    function testApproximation() public {
        int256[2][7] memory pairs = [
            [int256(100), 103],
            [int256(103), 100],
            [int256(-3), 3],
            [int256(0), 0],
            [int256(1), 0],
            [type(int256).min, type(int256).max],
            [type(int256).max, 1]
        ];
        for (uint256 i; i < 4 * pairs.length; i++) {
            (string memory name, uint256 most) =
                i % 2 == 0 ? ("assertApproxEqAbs", uint256(3)) : ("assertApproxEqRel", 0.0295e18);
            string memory types = i % 4 < 2 ? "uint256,uint256,uint256" : "int256,int256,uint256";
            int256[2] memory pair = pairs[i / 4];
            both(name, types, abi.encode(pair, most), abi.encode(pair, most - 1, "why"));
            both(
                string.concat(name, "Decimal"),
                string.concat(types, ",uint256"),
                abi.encode(pair, most, 2),
                abi.encode(pair, most - 1, 2, "why")
            );
        }
    }

    function testUnequal() public {
        cheat("assertEq(uint256,uint256)", abi.encode(1, 2));
    }
    /// forge-config: default.assertions_revert = false

    function testGoesOn() public {
        cheat("assertEq(uint256,uint256)", abi.encode(1, 2));
        emit log_uint(5);
    }
}

contract TextTest is Base {
    function testToString() public {
        show("toString(address)", abi.encode(this));
        show("toString(bytes)", abi.encode(hex"00ab"));
        show("toString(bytes32)", abi.encode(1));
        show("toString(bool)", abi.encode(true));
        show("toString(uint256)", abi.encode(type(uint256).max));
        show("toString(int256)", abi.encode(type(int256).min));
    }

    function testParse() public {
        show("parseAddress(string)", abi.encode("0x7fa9385be102ac3eac297483dd6233d62b3e1496"));
        show("parseBool(string)", abi.encode("true"));
        show("parseBytes(string)", abi.encode("0x00ab"));
        show("parseBytes(string)", abi.encode("00ab"));
        show("parseBytes(string)", abi.encode("0x"));
        attempt("parseBytes32(string)", abi.encode("0x01"));
        show(
            "parseBytes32(string)",
            abi.encode(
                string(
                    abi.encodePacked(
                        "0x", bytes32("00000000000000000000000000000000"), bytes32("00000000000000000000000000000001")
                    )
                )
            )
        );
        show("parseInt(string)", abi.encode("-0x10"));
        show("parseUint(string)", abi.encode("1.5 ether"));
        show("parseUint(string)", abi.encode("1e3"));
        show("parseUint(string)", abi.encode("0xff"));
        attempt("parseUint(string)", abi.encode("-1"));
        attempt("parseBool(string)", abi.encode("True"));
        attempt("parseAddress(string)", abi.encode("0x1"));
        attempt("parseBytes(string)", abi.encode("0x1"));
    }

    function testEditing() public {
        show("replace(string,string,string)", abi.encode("a-b-c", "-", "+"));
        show("split(string,string)", abi.encode("a,b,", ","));
        show("trim(string)", abi.encode(" a\t\n"));
        show("toLowercase(string)", abi.encode(unicode"ÉA"));
        show("toUppercase(string)", abi.encode(unicode"éa"));
        show("contains(string,string)", abi.encode("abc", "bc"));
        show("indexOf(string,string)", abi.encode(unicode"éab", "b"));
        show("indexOf(string,string)", abi.encode("a", "b"));
    }

    function testBase64() public {
        show("toBase64(bytes)", abi.encode(hex"fbff"));
        show("toBase64(string)", abi.encode("a"));
        show("toBase64URL(bytes)", abi.encode(hex"fbff"));
        show("toBase64URL(string)", abi.encode("a"));
        show("toBase64(string)", abi.encode(hex"ff"));
    }

    function testSort() public {
        show("sort(uint256[])", abi.encode(list(3, 1, 2)));
    }

    function testRandomValuesAreInRange() public {
        cheat("setSeed(uint256)", abi.encode(1));
        for (uint256 i; i < 20; i++) {
            uint256 x = abi.decode(cheat("randomUint(uint256,uint256)", abi.encode(5, 6)), (uint256));
            require(x - 5 < 2 && abi.decode(cheat("randomUint(uint256)", abi.encode(3)), (uint256)) < 8);
            abi.decode(cheat("randomInt(uint256)", abi.encode(8)), (int8));
            abi.decode(cheat("randomBool()"), (bool));
            abi.decode(cheat("randomAddress()"), (address));
            abi.decode(cheat("randomBytes4()"), (bytes4));
            abi.decode(cheat("randomBytes8()"), (bytes8));
        }
        require(keccak256(cheat("randomUint()")) != keccak256(cheat("randomUint()")));
        require(keccak256(cheat("randomInt()")) != keccak256(cheat("randomInt()")));
        emit log_uint(abi.decode(cheat("randomBytes(uint256)", abi.encode(33)), (bytes)).length);
        show("sort(uint256[])", cheat("shuffle(uint256[])", abi.encode(list(3, 1, 2))));
        attempt("randomUint(uint256,uint256)", abi.encode(2, 1));
        attempt("randomUint(uint256)", abi.encode(257));
    }

    function testConsole() public {
        address console = 0x000000000000000000636F6e736F6c652e6c6f67;
        emit log_uint(1);
        console.staticcall(abi.encodeWithSignature("log(string,uint256)", "%d apples", 3));
        emit log_uint(2);
        console.staticcall(abi.encodeWithSignature("log(address,bool)", this, true));
    }
}

contract KeysTest is Base {
    string constant WORDS = "test test test test test test test test test test test junk";

    function testAddresses() public {
        show("addr(uint256)", abi.encode(1));
        attempt("addr(uint256)", abi.encode(0));
        attempt("addr(uint256)", abi.encode(type(uint256).max));
        show("computeCreateAddress(address,uint256)", abi.encode(BOB, 300));
        attempt("computeCreateAddress(address,uint256)", abi.encode(BOB, 2 ** 64));
        show("computeCreate2Address(bytes32,bytes32,address)", abi.encode(1, 2, BOB));
        show("computeCreate2Address(bytes32,bytes32)", abi.encode(1, 2));
        show("ensNamehash(string)", abi.encode("pila.eth"));
        show("ensNamehash(string)", abi.encode(""));
    }

    function testSignatures() public {
        show("sign(uint256,bytes32)", abi.encode(1, 2));
        show("signCompact(uint256,bytes32)", abi.encode(1, 3));
        show("signCompact(uint256,bytes32)", abi.encode(1, 4));
        show("sign((address,uint256,uint256,uint256),bytes32)", abi.encode(0, 0, 0, 5, 2));
        show("signCompact((address,uint256,uint256,uint256),bytes32)", abi.encode(0, 0, 0, 5, 2));
        attempt("sign(uint256,bytes32)", abi.encode(0, 2));
    }

    function testP256() public {
        show("publicKeyP256(uint256)", abi.encode(5));
        for (uint256 i; i < 6; i++) {
            show("signP256(uint256,bytes32)", abi.encode(5, i));
        }
        attempt("signP256(uint256,bytes32)", abi.encode(0, 1));
    }

    function testWallets() public {
        show("createWallet(string)", abi.encode("a"));
        show("createWallet(uint256)", abi.encode(5));
        bytes memory wallet = cheat("createWallet(uint256,string)", abi.encode(6, "six"));
        show("getLabel(address)", abi.encode(abi.decode(wallet, (address))));
        show("getNonce((address,uint256,uint256,uint256))", wallet);
        show("deriveKey(string,uint32)", abi.encode(WORDS, 1));
        show("deriveKey(string,string,uint32)", abi.encode(WORDS, "m/44'/60'/0'/1/", 70_000));
        show("rememberKey(uint256)", abi.encode(5));
    }
}

contract DocumentsTest is Base {
    string constant JSON =
        '{"b": "text", "a": 1, "big": 115792089237316195423570985008687907853269984665640564039457584007913129639935, "minus": -5, "exponent": 1e18, "whole": 2.0, "half": 0.5, "yes": true, "nothing": null, "account": "0x0000000000000000000000000000000000000b0b", "word": "0x0000000000000000000000000000000000000000000000000000000000000001", "data": "0x1234", "odd": "0x123", "digits": "12", "many": "123456789012345678901234567890", "numbers": [1, 2], "none": [], "nested": {"z": [{"y": 1, "x": "s"}, {"y": 2, "x": "t"}], "with space": 3}}';
    string constant TOML =
        'b = "text"\na = 1\nminus = -5\nyes = true\naccount = "0x0000000000000000000000000000000000000b0b"\nword = "0x0000000000000000000000000000000000000000000000000000000000000001"\ndata = "0x1234"\nnumbers = [1, 2]\nnone = []\nnothing = "null"\nday = 2020-01-02\n[nested]\ny = 1\nx = "s"\n';

    function testJsonByItsOwnTypes() public {
        string[19] memory keys = [
            ".a",
            ".b",
            ".big",
            ".minus",
            ".exponent",
            ".whole",
            ".yes",
            ".nothing",
            ".account",
            ".word",
            ".data",
            ".digits",
            ".many",
            ".numbers",
            ".none",
            "$.numbers[1]",
            ".nested.z[*].y",
            ".nested['with space']",
            ".missing"
        ];
        for (uint256 i; i < keys.length; i++) {
            show("parseJson(string,string)", abi.encode(JSON, keys[i]));
            show("keyExistsJson(string,string)", abi.encode(JSON, keys[i]));
        }
        attempt("parseJson(string,string)", abi.encode(JSON, ".half"));
        attempt("parseJson(string,string)", abi.encode(JSON, ".odd"));
        attempt("parseJson(string,string)", abi.encode(JSON, "a"));
        attempt("parseJson(string)", abi.encode("{"));
        show("keyExists(string,string)", abi.encode(JSON, "."));
        show("parseJson(string)", abi.encode('{"q": 1, "P": "s", "o": [true]}'));
        show("parseJson(string,string)", abi.encode("5", "$"));
        show("parseJsonKeys(string,string)", abi.encode(JSON, "."));
    }

    function testJsonAsAStruct() public {
        show("parseJson(string,string)", abi.encode(JSON, ".nested.z"));
    }

    function typed(string memory prefix, string memory document) internal {
        string[7] memory names = ["Uint", "Int", "Bool", "Address", "Bytes32", "Bytes", "String"];
        string[7] memory keys = [".a", ".minus", ".yes", ".account", ".word", ".data", ".b"];
        for (uint256 i; i < names.length; i++) {
            string memory name = string.concat(prefix, names[i]);
            show(string.concat(name, "(string,string)"), abi.encode(document, keys[i]));
            show(string.concat(name, "Array(string,string)"), abi.encode(document, i < 2 ? ".numbers" : ".none"));
            attempt(string.concat(name, "(string,string)"), abi.encode(document, ".missing"));
            for (uint256 k; k < keys.length; k++) {
                attempt(string.concat(name, "(string,string)"), abi.encode(document, keys[k]));
            }
        }
    }

    function testTypedJson() public {
        typed("parseJson", JSON);
        show("parseJsonUint(string,string)", abi.encode(JSON, ".big"));
        show("parseJsonUint(string,string)", abi.encode(JSON, ".digits"));
        show("parseJsonUint(string,string)", abi.encode(JSON, ".odd"));
        show("parseJsonUint(string,string)", abi.encode(JSON, ".exponent"));
        show("parseJsonString(string,string)", abi.encode(JSON, ".a"));
        show("parseJsonString(string,string)", abi.encode(JSON, ".nested"));
        show("parseJsonType(string,string,string)", abi.encode(JSON, ".nested.z[0]", "Pair(string x,uint8 y)"));
        show("parseJsonType(string,string)", abi.encode("[1, 2]", "uint8[2]"));
        show("parseJsonTypeArray(string,string,string)", abi.encode(JSON, ".nested.z", "Pair(uint8 y,string x)"));
    }

    function testTypedToml() public {
        typed("parseToml", TOML);
        show("parseTomlType(string,string,string)", abi.encode(TOML, ".nested", "Pair(string x,uint8 y)"));
        show("parseTomlType(string,string)", abi.encode("a = 1", "One(uint8 a)"));
        show("parseTomlTypeArray(string,string,string)", abi.encode(TOML, ".numbers", "uint8"));
    }

    function testToml() public {
        show("parseToml(string)", abi.encode("b = 1\na = 'x'"));
        show("parseToml(string,string)", abi.encode(TOML, ".nothing"));
        show("parseToml(string,string)", abi.encode(TOML, ".day"));
        show("parseTomlKeys(string,string)", abi.encode(TOML, "$"));
        show("keyExistsToml(string,string)", abi.encode(TOML, ".nested.y"));
        attempt("parseToml(string)", abi.encode("a ="));
    }

    function testSerializing() public {
        string[5] memory names = ["Uint", "Int", "Bool", "Address", "Bytes32"];
        string[5] memory types = ["uint256", "int256", "bool", "address", "bytes32"];
        for (uint256 i; i < names.length; i++) {
            string memory start = string.concat("serialize", names[i], "(string,string,", types[i]);
            cheat(string.concat(start, ")"), abi.encode("o", names[i], 1));
            show(string.concat(start, "[])"), abi.encode("o", types[i], list(1, 0, 1)));
        }
        show("serializeUint(string,string,uint256)", abi.encode("p", "big", type(uint256).max));
        show("serializeUintToHex(string,string,uint256)", abi.encode("p", "hex", 255));
        show("serializeBytes(string,string,bytes)", abi.encode("p", "bytes", hex"01"));
        show("serializeBytes(string,string,bytes[])", abi.encode("p", "bytes", texts("a", "")));
        show("serializeString(string,string,string)", abi.encode("q", "inner", '{"b": 1, "a": [2]}'));
        show("serializeString(string,string,string)", abi.encode("q", "list", "[1]"));
        show("serializeString(string,string,string[])", abi.encode("q", "texts", texts("a\"", '{"c": 1}')));
        show("serializeJson(string,string)", abi.encode("q", '{"z": 1, "y": 2}'));
        show("serializeBool(string,string,bool)", abi.encode("q", "a", true));
    }
}

contract HostTest is Base {
    function testVariables() public {
        string[7] memory names = ["Uint", "Int", "Bool", "Address", "Bytes32", "Bytes", "String"];
        string[7] memory types = ["uint256", "int256", "bool", "address", "bytes32", "bytes", "string"];
        string[7] memory values = [
            "5",
            "-5",
            "true",
            "0x0000000000000000000000000000000000000b0b",
            "0x0000000000000000000000000000000000000000000000000000000000000001",
            "0x01",
            "a b"
        ];
        for (uint256 i; i < names.length; i++) {
            cheat("setEnv(string,string)", abi.encode("ONE", values[i]));
            cheat("setEnv(string,string)", abi.encode("TWO", string.concat(values[i], ", ", values[i])));
            show(string.concat("env", names[i], "(string)"), abi.encode("ONE"));
            show(string.concat("env", names[i], "(string,string)"), abi.encode("TWO", ","));
            attempt(string.concat("env", names[i], "(string)"), abi.encode("UNSET"));
            for (uint256 k; k < 2; k++) {
                string memory name = k == 0 ? "ONE" : "UNSET";
                show(string.concat("envOr(string,", types[i], ")"), i < 5 ? abi.encode(name, 1) : abi.encode(name, "x"));
                show(string.concat("envOr(string,string,", types[i], "[])"), abi.encode(name, ",", new uint256[](0)));
            }
        }
        show("envOr(string,uint256)", abi.encode("ONE", 3));
        show("envExists(string)", abi.encode("ONE"));
        show("envString(string)", abi.encode("FROM_DOT_ENV"));
        show("resolveEnv(string)", abi.encode("<${ONE}>"));
        attempt("resolveEnv(string)", abi.encode("${UNSET}"));
        attempt("setEnv(string,string)", abi.encode("A=B", "c"));
        cheat("setEnv(string,string)", abi.encode("EMPTY", ""));
        show("envUint(string,string)", abi.encode("EMPTY", ","));
    }

    function testReading() public {
        show("readFile(string)", abi.encode("data/lines.txt"));
        show("readFileBinary(string)", abi.encode("./data/../data/lines.txt"));
        for (uint256 i; i < 5; i++) {
            show("readLine(string)", abi.encode("data/lines.txt"));
        }
        cheat("closeFile(string)", abi.encode("data/lines.txt"));
        show("readLine(string)", abi.encode("data/lines.txt"));
        show("exists(string)", abi.encode("data/none"));
        show("isFile(string)", abi.encode("data/lines.txt"));
        show("isDir(string)", abi.encode("data"));
        show("projectRoot()");
        show("readDir(string)", abi.encode("data"));
        attempt("readFile(string)", abi.encode("data/none"));
        attempt("fsMetadata(string)", abi.encode("data"));
        attempt("readLink(string)", abi.encode("data/lines.txt"));
    }

    function testWriting() public {
        cheat("createDir(string,bool)", abi.encode("scratch/a/b", true));
        cheat("writeFile(string,string)", abi.encode("scratch/a/one", "1"));
        cheat("writeLine(string,string)", abi.encode("scratch/a/one", "2"));
        show("copyFile(string,string)", abi.encode("scratch/a/one", "scratch/a/b/two"));
        show("readFile(string)", abi.encode("scratch/a/b/two"));
        cheat("writeFileBinary(string,bytes)", abi.encode("scratch/a/one", hex"ff"));
        attempt("readFile(string)", abi.encode("scratch/a/one"));
        cheat("removeFile(string)", abi.encode("scratch/a/one"));
        show("readDir(string,uint64)", abi.encode("scratch/a", 2));
        show("readDir(string,uint64,bool)", abi.encode("scratch/a", 1, true));
        attempt("removeDir(string,bool)", abi.encode("scratch/a", false));
        cheat("removeDir(string,bool)", abi.encode("scratch/a", true));
    }

    function testWritingJson() public {
        cheat("createDir(string,bool)", abi.encode("scratch", true));
        cheat("writeJson(string,string)", abi.encode('{"b": [1, {"c": 2}], "a": {}}', "scratch/a.json"));
        show("readFile(string)", abi.encode("scratch/a.json"));
        cheat("writeJson(string,string,string)", abi.encode("0x12", "scratch/a.json", ".a.new"));
        cheat("writeJson(string,string,string)", abi.encode("[3]", "scratch/a.json", ".b"));
        show("readFile(string)", abi.encode("scratch/a.json"));
    }

    function testWritingToml() public {
        cheat("createDir(string,bool)", abi.encode("scratch", true));
        cheat("writeToml(string,string)", abi.encode('{"b": [1, 2], "t": {"c": "d"}, "a": null}', "scratch/a.toml"));
        show("readFile(string)", abi.encode("scratch/a.toml"));
        cheat("writeToml(string,string,string)", abi.encode("5", "scratch/a.toml", ".t.u.v"));
        show("readFile(string)", abi.encode("scratch/a.toml"));
    }

    function testPermissions() public {
        attempt("readFile(string)", abi.encode("foundry.toml"));
        attempt("readFile(string)", abi.encode("data/../foundry.toml"));
        attempt("writeFile(string,string)", abi.encode("data/lines.txt", ""));
        attempt("exists(string)", abi.encode("src"));
        attempt("removeFile(string)", abi.encode("data/lines.txt"));
        attempt("copyFile(string,string)", abi.encode("data/lines.txt", "data/copy"));
    }

    function testPrograms() public {
        show("ffi(string[])", abi.encode(texts("echo", "0x12ab")));
        show("ffi(string[])", abi.encode(texts("echo", " text ")));
        show("tryFfi(string[])", abi.encode(texts("false", "")));
        attempt("ffi(string[])", abi.encode(texts("false", "")));
        attempt("ffi(string[])", abi.encode(new string[](0)));
        attempt("ffi(string[])", abi.encode(texts("pila-no-such-program", "")));
        attempt("sleep(uint256)", abi.encode(1));
        attempt("unixTime()", "");
    }

    function testArtifacts() public {
        show("getCode(string)", abi.encode("Small"));
        show("getCode(string)", abi.encode("Subjects.sol:Small"));
        show("getCode(string)", abi.encode("src/Subjects.sol:Small"));
        show("getDeployedCode(string)", abi.encode("out/Subjects.sol/Small.json"));
        attempt("getCode(string)", abi.encode("Missing"));
        attempt("getCode(string)", abi.encode("Subjects.sol"));
        attempt("getCode(string)", abi.encode("jects.sol:Small"));
        attempt("getCode(string)", abi.encode("Base"));
    }

    function testEndpoints() public {
        show("rpcUrl(string)", abi.encode("other"));
        attempt("rpcUrl(string)", abi.encode("unset"));
        attempt("rpcUrl(string)", abi.encode("nowhere"));
        attempt("rpcUrls()", "");
        attempt("rpcUrlStructs()", "");
        attempt("activeFork()", "");
        attempt("getChain(uint256)", abi.encode(123_456_789_123));
    }
}
