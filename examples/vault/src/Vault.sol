// SPDX-License-Identifier: MIT OR Apache-2.0
pragma solidity ^0.8.20;

/// Keeps ether for its owners. It has a bug, which its fuzz test finds.
contract Vault {
    mapping(address => uint96) public balanceOf;

    function deposit() external payable {
        uint96 amount = uint96(msg.value);
        balanceOf[msg.sender] += amount;
    }

    function withdraw() external {
        uint96 amount = balanceOf[msg.sender];
        balanceOf[msg.sender] = 0;
        (bool isSent,) = msg.sender.call{value: amount}("");
        require(isSent, "the ether was refused");
    }
}
