// SPDX-License-Identifier: MIT
pragma solidity ^0.8.24;

import {ERC1967Proxy} from "@openzeppelin/contracts/proxy/ERC1967/ERC1967Proxy.sol";
import {ERC20} from "@openzeppelin/contracts/token/ERC20/ERC20.sol";
import {Fees} from "./Fees.sol";

contract Bank is ERC20("Bank", "BNK") {
    event Asked(uint256 amount);

    function deposit(uint256 amount) external {
        emit Asked(amount);
        uint256 net = amount - Fees.on(amount);
        _mint(msg.sender, net);
    }
}

contract Front is ERC1967Proxy {
    constructor(address bank) ERC1967Proxy(bank, abi.encodeCall(Bank.deposit, (0))) {}
}
