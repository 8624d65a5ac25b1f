// SPDX-License-Identifier: MIT OR Apache-2.0
pragma solidity ^0.8.20;

contract Counter {
    uint256 public count;
    bool public isOpen;

    function add(uint8 amount) external {
        count += amount;
    }

    function open() external {
        isOpen = count >= 200;
    }
}
