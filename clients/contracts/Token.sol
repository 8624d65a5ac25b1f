// SPDX-License-Identifier: MIT OR Apache-2.0
pragma solidity ^0.8.24;

import {ERC20} from "@openzeppelin/contracts/token/ERC20/ERC20.sol";

/// Reverts in both styles: `transfer` with a custom error, `burn` with a string.
contract Token is ERC20 {
    constructor(address holder, uint256 supply) ERC20("Token", "TOK") {
        _mint(holder, supply);
    }

    function burn(uint256 amount) external {
        require(amount > 0, "nothing to burn");
        _burn(msg.sender, amount);
    }
}
