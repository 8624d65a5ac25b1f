// SPDX-License-Identifier: MIT OR Apache-2.0
pragma solidity ^0.8.20;

import {Vault} from "../src/Vault.sol";

/// The cheatcodes that these tests use. Most projects get them from forge-std.
interface Vm {
    function assertEq(uint256 left, uint256 right) external pure;
    function deal(address account, uint256 balance) external;
    function startPrank(address sender) external;
}

contract VaultTest {
    Vm constant vm = Vm(0x7109709ECfa91a80626fF3989D68f67F5b1DD12D);
    address constant ALICE = address(0xa11ce);
    Vault vault;

    function setUp() public {
        vault = new Vault();
        vm.startPrank(ALICE);
    }

    function testDeposit() public {
        vm.deal(ALICE, 1 ether);
        vault.deposit{value: 1 ether}();
        vm.assertEq(vault.balanceOf(ALICE), 1 ether);
    }

    function testWithdraw(uint256 deposited) public {
        vm.deal(ALICE, deposited);
        vault.deposit{value: deposited}();
        vault.withdraw();
        uint256 returned = ALICE.balance;
        vm.assertEq(returned, deposited);
    }
}
