// SPDX-License-Identifier: MIT
pragma solidity ^0.8.24;

import "@openzeppelin/contracts/access/extensions/AccessControlEnumerable.sol";
import "@openzeppelin/contracts/token/ERC721/extensions/ERC721Enumerable.sol";

type Tick is int24;

contract Club is ERC721Enumerable, AccessControlEnumerable {
    struct Seat {
        bool taken;
        uint16[3] rows;
        address holder;
    }

    uint256 constant FEE = 2 gwei;
    uint8 immutable size = 12;
    bool open = true;
    Tick low;
    Seat[1 + 1] seats;
    bytes3 tail = "end";

    constructor() ERC721("Club", "CLB") {}

    function join() external {
        _grantRole("member", msg.sender);
        _mint(msg.sender, size);
        low = Tick.wrap(-7);
        seats[1] = Seat(true, [uint16(1), 2, 3], msg.sender);
    }

    function supportsInterface(bytes4 id)
        public
        view
        override(ERC721Enumerable, AccessControlEnumerable)
        returns (bool)
    {
        return super.supportsInterface(id);
    }
}
