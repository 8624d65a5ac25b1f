// SPDX-License-Identifier: MIT OR Apache-2.0
pragma solidity ^0.8.24;

type Tilt is int8;

contract Vault {
    struct Lock {
        uint64 until;
        address holder;
    }

    uint8 first;
    uint8 second;
    Tilt tilt;
    string motto;
    int16[] marks;
    mapping(string => mapping(uint256 => Lock)) locks;

    error Early(uint256 day, uint256 opening);
    error Late(uint256 day, uint256 closing);

    modifier closed() {
        require(first > 0, "closed");
        _;
    }

    function fill() external {
        first = 1;
        second = 2;
        tilt = Tilt.wrap(-3);
        motto = "A motto that is longer than one slot";
        marks.push(-5);
        locks[""][7].until = 9;
    }

    function skip() external pure returns (uint256 sum) {
        for (uint256 day = 0; day < 3; day++) {
            if (day == 1) {
                continue;
            }
            sum += day;
        }
    }

    function enter() external closed {}

    function open(uint256 day) external pure {
        if (day < 5) revert Early(day, 5);
    }

    function shut(uint256 day) external pure {
        if (day > 9) revert Late(day, 9);
    }
}
