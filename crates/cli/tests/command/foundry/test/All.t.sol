// SPDX-License-Identifier: MIT OR Apache-2.0
pragma solidity ^0.8.20;

import {Counter} from "../src/Counter.sol";

interface Vm {
    function assertEq(uint256, uint256) external pure;
    function createSelectFork(string calldata) external returns (uint256);
    function envString(string calldata) external view returns (string memory);
    function ffi(string[] calldata) external returns (bytes memory);
    function fromANewerForge() external;
    function pauseGasMetering() external;
    function randomUint() external returns (uint256);
    function readFile(string calldata) external view returns (string memory);
    function removeDir(string calldata, bool) external;
    function resumeGasMetering() external;
    function revertToState(uint256) external returns (bool);
    function snapshotState() external returns (uint256);
    function snapshotValue(string calldata, string calldata, uint256) external;
    function writeFile(string calldata, string calldata) external;
    function writeLine(string calldata, string calldata) external;
}

Vm constant vm = Vm(0x7109709ECfa91a80626fF3989D68f67F5b1DD12D);

contract CounterTest {
    event log_string(string text);

    Counter counter = new Counter();

    function testAdd() public {
        vm.pauseGasMetering();
        uint256 id = vm.snapshotState();
        counter.add(1);
        vm.revertToState(id);
        vm.resumeGasMetering();
        counter.add(2);
        emit log_string("added \x1b[31m<b>");
        vm.assertEq(counter.count(), 2);
    }

    function testSum(uint8 a, uint8[] calldata) public {
        counter.add(a);
        vm.assertEq(counter.count(), a);
    }

    function invariantStaysShut() public view {
        require(!counter.isOpen(), "open");
    }
}

contract FailingTest {
    function testThreshold(uint256 x, int16 y, uint32[] calldata list, string calldata text) public pure {
        if (y <= -5 && list.length > 1 && bytes(text).length > 2) vm.assertEq(x / 1000, 0);
    }

    function testConstant(uint64 x) public view {
        require(x != uint64(uint256(keccak256(abi.encode(block.chainid)))), "guessed");
    }

    function testRandom(uint8) public {
        require(vm.randomUint() % 64 != 0, "unlucky");
    }

    function testCatchesAMissingCheatcode() public {
        try vm.fromANewerForge() {} catch {}
    }

    function testMessage() public pure {
        revert("</failure> \x1b[2J");
    }
}

contract HostTest {
    function testRead() public view {
        vm.readFile(vm.envString("TARGET"));
    }

    function testWrite() public {
        vm.writeFile(vm.envString("TARGET"), "written");
    }

    function testRemove() public {
        vm.removeDir(vm.envString("TARGET"), true);
    }

    function testAppend() public {
        vm.writeLine("lines", "line");
        revert("afterwards");
    }

    function testSnapshot() public {
        vm.snapshotValue(vm.envString("TARGET"), "chain", block.chainid);
    }

    function testProgram() public {
        string[] memory words = new string[](1);
        words[0] = "true";
        vm.ffi(words);
    }

    function testFork() public {
        vm.createSelectFork("mainnet");
    }
}
