// SPDX-License-Identifier: MIT OR Apache-2.0
pragma solidity ^0.8.24;

library Twice {
    function of_(uint256 x) external pure returns (uint256) {
        require(x < 100, "too \x1b[2Jlarge");
        return 2 * x;
    }
}

contract Mortal {
    uint256 public number = 7;

    function die() external {
        selfdestruct(payable(msg.sender));
    }
}

contract Mirror {
    struct Order {
        address owner;
        int16[2] prices;
        bytes3 tag;
    }

    constructor(bool refuses) payable {
        require(!refuses, "refused");
    }

    function echo(Order[] calldata orders, string calldata text, bytes calldata data, int256 number)
        external
        pure
        returns (Order[] memory, string memory, bytes memory, int256)
    {
        return (orders, text, data, number);
    }

    function tagged(Order calldata order) external pure returns (Order memory, string memory) {
        return (order, "tag");
    }

    function kind(uint8) external pure returns (string memory) {
        return "small";
    }

    function kind(uint256) external pure returns (string memory) {
        return "large";
    }

    function twice(uint256 x) external pure returns (uint256) {
        return Twice.of_(x);
    }

    function time() external view returns (uint256, uint256) {
        return (block.timestamp, block.number);
    }
}
