// SPDX-License-Identifier: MIT
pragma solidity ^0.8.24;

contract Tricky {
    uint8 constant NARROW = 200;
    uint256 constant SHIFTED = NARROW << 4;
    bytes4 constant SHORT = 0x11223344;
    bytes32 constant WIDENED = SHORT;
    uint256 kept;

    function bump(uint256 count) external {
        kept = check(++count);
    }

    function buy(uint256 first, uint256 second) external {
        kept = pay(first, second);
    }

    function sell(uint256 first, uint256 second) external {
        kept = refund(first, second);
    }

    function pay(uint256 amount, uint256 fee) internal view returns (uint256) {
        return check(amount / fee + kept);
    }

    function refund(uint256 fee, uint256 amount) internal view returns (uint256) {
        return check(fee / amount + kept);
    }

    function check(uint256 value) internal pure returns (uint256) {
        require(value == 0, "not zero");
        return value;
    }
}
