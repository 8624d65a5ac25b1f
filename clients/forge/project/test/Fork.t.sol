// SPDX-License-Identifier: MIT OR Apache-2.0
pragma solidity ^0.8.20;

import {Small} from "../src/Subjects.sol";
import {Base} from "./Base.sol";

interface Token {
    function balanceOf(address owner) external view returns (uint256);
    function transfer(address to, uint256 amount) external returns (bool);
}

abstract contract ForkBase is Base {
    Token constant TOKEN = Token(0x5FbDB2315678afecb367f032d93F642f64180aa3);
    address constant OWNER = 0xf39Fd6e51aad88F6F4ce6aB8827279cffFb92266;

    function showChain() internal {
        emit log_uint(block.number);
        emit log_uint(block.timestamp);
        emit log_uint(block.basefee);
        emit log_uint(block.chainid);
        emit log_uint(uint256(blockhash(block.number - 1)));
        emit log_uint(TOKEN.balanceOf(BOB));
    }

    function giveBob(uint256 amount) internal {
        cheat("prank(address)", abi.encode(OWNER));
        TOKEN.transfer(BOB, amount);
    }
}

contract ForksTest is ForkBase {
    function testLatest() public {
        show("createSelectFork(string)", abi.encode("local"));
        showChain();
        show("activeFork()");
        emit log_uint(address(subject).code.length);
        emit log_uint(address(this).balance);
    }

    function testAtABlock() public {
        show("createSelectFork(string,uint256)", abi.encode("local", 1));
        showChain();
        giveBob(1);
        cheat("rollFork(uint256)", abi.encode(2));
        emit log_uint(block.number);
    }

    function testRollingKeepsNewContracts() public {
        cheat("createSelectFork(string,uint256)", abi.encode("local", 1));
        Small small = new Small();
        cheat("rollFork(uint256)", abi.encode(2));
        emit log_uint(address(small).code.length);
    }

    function testSwitching() public {
        show("createFork(string,uint256)", abi.encode("local", 1));
        show("createFork(string)", abi.encode("local"));
        cheat("selectFork(uint256)", abi.encode(0));
        giveBob(1);
        cheat("warp(uint256)", abi.encode(5));
        cheat("selectFork(uint256)", abi.encode(1));
        showChain();
        cheat("selectFork(uint256)", abi.encode(0));
        showChain();
        attempt("selectFork(uint256)", abi.encode(2));
        cheat("rollFork(uint256,uint256)", abi.encode(1, 1));
        cheat("selectFork(uint256)", abi.encode(1));
        emit log_uint(block.number);
    }

    function testPersistentAccounts() public {
        subject.set(3);
        Small small = new Small();
        cheat("makePersistent(address)", abi.encode(subject));
        cheat("makePersistent(address,address)", abi.encode(ALICE, BOB));
        cheat("makePersistent(address,address,address)", abi.encode(1, 2, 3));
        cheat("makePersistent(address[])", abi.encode(list(4, 5, 6)));
        cheat("revokePersistent(address)", abi.encode(BOB));
        cheat("revokePersistent(address[])", abi.encode(list(4, 5, 7)));
        show("isPersistent(address)", abi.encode(BOB));
        show("isPersistent(address)", abi.encode(6));
        show("isPersistent(address)", abi.encode(this));
        cheat("createSelectFork(string)", abi.encode("local"));
        emit log_uint(subject.number());
        subject.set(4);
        emit log_uint(address(small).code.length);
        cheat("createSelectFork(string,uint256)", abi.encode("local", 1));
        emit log_uint(subject.number());
        emit log_uint(address(other).code.length);
    }

    function testSnapshotOnAFork() public {
        cheat("createSelectFork(string)", abi.encode("local"));
        cheat("snapshotState()");
        giveBob(1);
        cheat("revertToState(uint256)", abi.encode(0));
        showChain();
    }

    function testChains() public {
        show("getChain(string)", abi.encode("mainnet"));
        show("getChain(uint256)", abi.encode(10));
        show("rpcUrl(string)", abi.encode("local"));
        attempt("createFork(string)", abi.encode("nowhere"));
    }
}

contract ForkedInSetUpTest is ForkBase {
    function setUp() public override {
        cheat("createSelectFork(string,uint256)", abi.encode("local", 1));
        super.setUp();
        giveBob(2);
    }

    function testKeepsTheFork() public {
        showChain();
        emit log_uint(subject.number());
    }

    function testFuzzTransfer(uint8 amount) public {
        giveBob(amount);
        require(TOKEN.balanceOf(BOB) == 2 + uint256(amount));
    }
}

contract StartsOnAForkTest is ForkBase {
    function testTheChainIsThere() public {
        showChain();
        show("activeFork()");
        giveBob(1);
        emit log_uint(subject.number());
    }
}
