// SPDX-License-Identifier: MIT OR Apache-2.0
pragma solidity ^0.8.24;

import {Token} from "../../contracts/Token.sol";

/// The two cheat codes in use, declared here to do without forge-std.
interface Vm {
    function startBroadcast() external;
    function stopBroadcast() external;
}

contract Deploy {
    Vm constant VM = Vm(0x7109709ECfa91a80626fF3989D68f67F5b1DD12D);

    modifier broadcast() {
        VM.startBroadcast();
        _;
        VM.stopBroadcast();
    }

    function run(address to) external broadcast returns (Token plain, Token salted) {
        plain = new Token(msg.sender, 1000);
        salted = new Token{salt: "salt"}(msg.sender, 2000);
        plain.transfer(to, 300);
        salted.transfer(to, 400);
    }

    function pay(Token token, address to, uint256 amount) external broadcast {
        token.transfer(to, amount);
    }

    function burn(Token token, uint256 amount) external broadcast {
        token.burn(amount);
    }
}
