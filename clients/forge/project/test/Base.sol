// SPDX-License-Identifier: MIT OR Apache-2.0
pragma solidity ^0.8.20;

import {Subject} from "../src/Subjects.sol";

/// Both runners must give each test the same verdict, gas and logs. So a test logs what it sees, and
/// needs no expected values. Cheatcodes are called by their signatures, and so need no interface.
abstract contract Base {
    event log_bytes(bytes data);
    event log_string(string text);
    event log_uint(uint256 number);
    event log_address(address account);

    address constant VM = address(uint160(uint256(keccak256("hevm cheat code"))));
    address constant ALICE = address(0xa11ce);
    address constant BOB = address(0xb0b);

    Subject subject;
    Subject other;

    function setUp() public virtual {
        subject = new Subject();
        other = new Subject();
    }

    /// Calls a cheatcode, and reverts if that does.
    function cheat(string memory signature, bytes memory arguments) internal returns (bytes memory) {
        (bool ok, bytes memory output) = VM.call(bytes.concat(bytes4(keccak256(bytes(signature))), arguments));
        if (!ok) {
            assembly {
                revert(add(output, 32), mload(output))
            }
        }
        return output;
    }

    function cheat(string memory signature) internal returns (bytes memory) {
        return cheat(signature, "");
    }

    /// Logs what a cheatcode returns, or the data that it reverts with.
    function show(string memory signature, bytes memory arguments) internal {
        (bool ok, bytes memory output) = VM.call(bytes.concat(bytes4(keccak256(bytes(signature))), arguments));
        emit log_string(string.concat(signature, ok ? " returns" : " reverts"));
        emit log_bytes(output);
    }

    function show(string memory signature) internal {
        show(signature, "");
    }

    /// Logs whether a cheatcode succeeds. Its message is not copied, so its wording costs no gas.
    function attempt(string memory signature, bytes memory arguments) internal {
        bytes memory input = bytes.concat(bytes4(keccak256(bytes(signature))), arguments);
        address vm = VM;
        bool ok;
        assembly {
            ok := call(gas(), vm, 0, add(input, 32), mload(input), 0, 0)
        }
        emit log_string(string.concat(signature, ok ? " returns" : " reverts"));
    }

    function showWho(Subject asked) internal {
        (address sender, address origin) = asked.who();
        emit log_address(sender);
        emit log_address(origin);
    }

    function list(uint256 a, uint256 b, uint256 c) internal pure returns (uint256[] memory items) {
        items = new uint256[](3);
        (items[0], items[1], items[2]) = (a, b, c);
    }

    function texts(string memory a, string memory b) internal pure returns (string[] memory items) {
        items = new string[](2);
        (items[0], items[1]) = (a, b);
    }
}
