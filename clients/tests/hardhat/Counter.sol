// SPDX-License-Identifier: MIT OR Apache-2.0
pragma solidity ^0.8.24;

import {console} from "hardhat/console.sol";

contract Counter {
    uint256 public count;

    function add(uint256 amount) external {
        console.log("adding %d to %d", amount, count);
        count += amount;
    }
}
