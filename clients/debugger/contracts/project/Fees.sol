// SPDX-License-Identifier: MIT
pragma solidity ^0.8.24;

library Rounding {
    function up(uint256 amount, uint256 unit) external pure returns (uint256) {
        return (amount + unit - 1) / unit;
    }
}

library Fees {
    function on(uint256 amount) external pure returns (uint256 fee) {
        uint256 scaled = amount * 3;
        fee = Rounding.up(scaled, 100);
        require(fee < 100, "too dear");
    }
}
