// SPDX-License-Identifier: MIT OR Apache-2.0
pragma solidity ^0.8.24;

contract Till {
    uint256 public takings;

    function ring(uint256 price) external returns (uint256) {
        require(price > 0, "<img src=x>\x1b[2J is free");
        return takings += price;
    }
}

contract Shop {
    Till till = new Till();

    function sell(uint256 price) external returns (uint256) {
        return charge(price);
    }

    function charge(uint256 price) internal returns (uint256) {
        return till.ring(price);
    }
}
