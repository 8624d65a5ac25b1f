// SPDX-License-Identifier: MIT OR Apache-2.0
pragma solidity ^0.8.20;

library Linked {
    function twice(uint256 x) external pure returns (uint256) {
        return 2 * x;
    }

    function sender() external view returns (address) {
        return msg.sender;
    }
}

/// Does whatever a test needs from another contract.
contract Subject {
    event Moved(address indexed from, address indexed to, uint256 amount);
    event Noted(uint256 number);
    event Nameless(uint256 indexed first, uint256 second) anonymous;

    error TooMuch(uint256 amount);
    error Plain();

    uint256 public number = 7;
    mapping(address => mapping(uint256 => uint256)) public table;
    address public creator = msg.sender;

    receive() external payable {}

    function set(uint256 value) external payable {
        number = value;
    }

    function put(address owner, uint256 key, uint256 value) external {
        table[owner][key] = value;
    }

    function who() external view returns (address, address) {
        return (msg.sender, tx.origin);
    }

    function whoThrough(Subject other) external view returns (address, address) {
        return other.who();
    }

    function add(uint256 a, uint256 b) external payable returns (uint256) {
        return a + b;
    }

    function refuse(string calldata message) external pure {
        revert(message);
    }

    function refuseWith(bytes memory data) external pure {
        assembly {
            revert(add(data, 32), mload(data))
        }
    }

    function refuseThrough(Subject other) external pure {
        other.refuse("inner");
    }

    function tooMuch(uint256 amount) external pure {
        revert TooMuch(amount);
    }

    function clearAndRefuse() external {
        number = 0;
        emit Noted(1);
        revert Plain();
    }

    function invalid() external pure {
        assembly {
            invalid()
        }
    }

    function touch(uint256 offset) external pure returns (uint256 word) {
        assembly {
            word := mload(offset)
        }
    }

    function spin() external pure {
        while (true) {}
    }

    function move(address to, uint256 amount) external {
        emit Moved(msg.sender, to, amount);
    }

    function note(uint256[] calldata numbers) external {
        for (uint256 i; i < numbers.length; i++) {
            emit Noted(numbers[i]);
        }
    }

    function nameless(uint256 first, uint256 second) external {
        emit Nameless(first, second);
    }

    function swapTransient(uint256 value) external returns (uint256 old) {
        assembly {
            old := tload(0)
            tstore(0, value)
        }
    }

    function relay(address to, bytes calldata data) external returns (bool ok) {
        (ok,) = to.call(data);
    }
}

contract Refuser {
    constructor() {
        revert("not today");
    }
}

contract Small {
    address public creator = msg.sender;

    function add(uint256 a, uint256 b) external pure returns (uint256) {
        return a * b;
    }
}
