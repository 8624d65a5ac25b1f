// SPDX-License-Identifier: MIT OR Apache-2.0
pragma solidity ^0.8.20;

import {Linked, Small, Subject} from "../src/Subjects.sol";
import {Base} from "./Base.sol";

contract EnvironmentTest is Base {
    function testDefaults() public {
        emit log_address(address(this));
        emit log_address(msg.sender);
        emit log_address(tx.origin);
        emit log_address(block.coinbase);
        emit log_address(address(subject));
        emit log_address(address(Linked));
        emit log_uint(address(this).balance);
        emit log_uint(msg.sender.balance);
        emit log_uint(gasleft());
        emit log_uint(block.number);
        emit log_uint(block.timestamp);
        emit log_uint(block.chainid);
        emit log_uint(block.gaslimit);
        emit log_uint(block.basefee);
        emit log_uint(block.prevrandao);
        emit log_uint(block.blobbasefee);
        emit log_uint(tx.gasprice);
        emit log_uint(uint256(blockhash(0)));
        emit log_bytes(VM.code);
        emit log_uint(uint256(VM.codehash));
        emit log_bytes(0x4e59b44847b379578588920cA78FbF26c0B4956C.code);
        emit log_uint(0x0000F90827F1C53a10cb7A02335B175320002935.code.length);
        show("getNonce(address)", abi.encode(msg.sender));
        show("getNonce(address)", abi.encode(this));
        emit log_uint(Linked.twice(4));
    }

    function testWarp() public {
        cheat("warp(uint256)", abi.encode(100));
        show("getBlockTimestamp()");
        cheat("warp(uint256)", abi.encode(type(uint256).max));
        emit log_uint(block.timestamp);
        show("getBlockTimestamp()");
    }

    function testRoll() public {
        cheat("roll(uint256)", abi.encode(1000));
        emit log_uint(uint256(blockhash(999)));
        emit log_uint(uint256(blockhash(1)));
        cheat("setBlockhash(uint256,bytes32)", abi.encode(998, 5));
        emit log_uint(uint256(blockhash(998)));
        attempt("setBlockhash(uint256,bytes32)", abi.encode(1001, 5));
        cheat("roll(uint256)", abi.encode(2 ** 200));
        emit log_uint(block.number);
        show("getBlockNumber()");
        emit log_uint(uint256(blockhash(2 ** 200 - 1)));
    }

    function testFees() public {
        cheat("fee(uint256)", abi.encode(9));
        cheat("txGasPrice(uint256)", abi.encode(11));
        emit log_uint(block.basefee);
        emit log_uint(tx.gasprice);
        attempt("fee(uint256)", abi.encode(2 ** 64));
        attempt("txGasPrice(uint256)", abi.encode(2 ** 64));
        attempt("txGasPrice(uint256)", abi.encode(2 ** 128));
    }

    function testBlobs() public {
        cheat("blobhashes(bytes32[])", abi.encode(list(1, 2, 3)));
        emit log_uint(uint256(blobhash(1)));
        show("getBlobhashes()");
        cheat("blobBaseFee(uint256)", abi.encode(50_000_000));
        emit log_uint(block.blobbasefee);
        show("getBlobBaseFee()");
    }

    function testChain() public {
        cheat("chainId(uint256)", abi.encode(5));
        emit log_uint(block.chainid);
        show("getChainId()");
        attempt("chainId(uint256)", abi.encode(2 ** 64));
        cheat("coinbase(address)", abi.encode(BOB));
        emit log_uint(block.coinbase.balance);
        cheat("prevrandao(bytes32)", abi.encode(3));
        emit log_uint(block.prevrandao);
        cheat("prevrandao(uint256)", abi.encode(4));
        attempt("difficulty(uint256)", abi.encode(5));
    }

    function testContext() public {
        for (uint256 i; i < 9; i++) {
            show("isContext(uint8)", abi.encode(i));
        }
    }
}

contract KeptFromSetUpTest is Base {
    function setUp() public override {
        super.setUp();
        cheat("warp(uint256)", abi.encode(2 ** 70));
        cheat("roll(uint256)", abi.encode(50));
        cheat("chainId(uint256)", abi.encode(9));
        cheat("fee(uint256)", abi.encode(3));
        cheat("txGasPrice(uint256)", abi.encode(4));
        cheat("setBlockhash(uint256,bytes32)", abi.encode(49, 8));
        cheat("store(address,bytes32,bytes32)", abi.encode(BOB, 1, 2));
        cheat("label(address,string)", abi.encode(BOB, "Bob"));
        cheat("mockCall(address,bytes,bytes)", abi.encode(other, abi.encodeCall(other.number, ()), abi.encode(99)));
        cheat("snapshotState()");
        subject.set(8);
        cheat("recordLogs()");
        subject.move(BOB, 1);
        cheat("startPrank(address,address)", abi.encode(ALICE, BOB));
    }

    function testAllIsKept() public {
        emit log_uint(block.timestamp);
        emit log_uint(block.number);
        emit log_uint(block.chainid);
        emit log_uint(block.basefee);
        emit log_uint(tx.gasprice);
        emit log_uint(uint256(blockhash(49)));
        show("load(address,bytes32)", abi.encode(BOB, 1));
        show("getLabel(address)", abi.encode(BOB));
        emit log_uint(other.number());
        emit log_address(tx.origin);
        showWho(subject);
        show("getRecordedLogs()");
    }
    /// forge brings back the warm accounts of `setUp` too.

    function testSnapshotOfSetUp() public {
        subject.put(BOB, 1, 2);
        show("revertToState(uint256)", abi.encode(0));
        emit log_uint(subject.number());
        emit log_uint(subject.table(BOB, 1));
        subject.set(3);
    }
}

contract AccountsTest is Base {
    function testDeal() public {
        cheat("deal(address,uint256)", abi.encode(BOB, 5));
        emit log_uint(BOB.balance);
    }

    function testEtch() public {
        cheat("etch(address,bytes)", abi.encode(BOB, address(subject).code));
        emit log_uint(Subject(payable(BOB)).number());
        show("getNonce(address)", abi.encode(BOB));
        cheat("etch(address,bytes)", abi.encode(BOB, ""));
        emit log_uint(BOB.code.length);
        attempt("etch(address,bytes)", abi.encode(address(1), hex"00"));
        attempt("etch(address,bytes)", abi.encode(BOB, hex"ef0100"));
    }

    function testLoad() public {
        show("load(address,bytes32)", abi.encode(subject, 0));
        emit log_uint(subject.number());
        attempt("load(address,bytes32)", abi.encode(address(2), 0));
    }

    function testStore() public {
        cheat("store(address,bytes32,bytes32)", abi.encode(subject, 0, 9));
        subject.set(7);
        attempt("store(address,bytes32,bytes32)", abi.encode(address(2), 0, 1));
    }

    function testStoreZeroTakesBackARefund() public {
        cheat("store(address,bytes32,bytes32)", abi.encode(subject, 0, 0));
        subject.set(5);
        subject.put(BOB, 1, 1);
    }

    function testStoreZeroEarnsARefund() public {
        cheat("store(address,bytes32,bytes32)", abi.encode(subject, 0, 0));
        subject.put(BOB, 1, 1);
    }

    function testNonces() public {
        show("getNonce(address)", abi.encode(BOB));
        emit log_uint(BOB.balance);
        cheat("setNonce(address,uint64)", abi.encode(ALICE, 5));
        emit log_uint(ALICE.balance);
        attempt("setNonce(address,uint64)", abi.encode(ALICE, 5));
        attempt("setNonce(address,uint64)", abi.encode(ALICE, 4));
        cheat("setNonceUnsafe(address,uint64)", abi.encode(ALICE, 2));
        show("getNonce(address)", abi.encode(ALICE));
        cheat("resetNonce(address)", abi.encode(ALICE));
        cheat("resetNonce(address)", abi.encode(subject));
        show("getNonce(address)", abi.encode(ALICE));
        show("getNonce(address)", abi.encode(subject));
    }

    function testCool() public {
        subject.set(1);
        cheat("cool(address)", abi.encode(subject));
        subject.set(2);
        emit log_uint(subject.number());
    }

    function testCoolSlot() public {
        emit log_uint(subject.number());
        cheat("coolSlot(address,bytes32)", abi.encode(subject, 0));
        emit log_uint(subject.number());
        cheat("warmSlot(address,bytes32)", abi.encode(other, 0));
        emit log_uint(other.number());
    }

    function testLabels() public {
        show("getLabel(address)", abi.encode(BOB));
        cheat("label(address,string)", abi.encode(BOB, "Bob"));
        show("getLabel(address)", abi.encode(BOB));
        emit log_uint(BOB.balance);
        cheat("allowCheatcodes(address)", abi.encode(ALICE));
        cheat("pauseTracing()");
        cheat("resumeTracing()");
        cheat("breakpoint(string)", abi.encode("a"));
        cheat("breakpoint(string,bool)", abi.encode("a", false));
    }

    function testUndoneWithItsCall() public {
        try this.dealAndRevert() {} catch {}
        emit log_uint(BOB.balance);
        emit log_uint(block.timestamp);
        emit log_uint(subject.number());
        emit log_uint(ALICE.code.length);
        show("getNonce(address)", abi.encode(ALICE));
    }

    function dealAndRevert() external {
        cheat("deal(address,uint256)", abi.encode(BOB, 5));
        cheat("warp(uint256)", abi.encode(9));
        cheat("store(address,bytes32,bytes32)", abi.encode(subject, 0, 1));
        cheat("etch(address,bytes)", abi.encode(ALICE, hex"00"));
        cheat("setNonce(address,uint64)", abi.encode(ALICE, 4));
        revert();
    }

    function testRecord() public {
        show("accesses(address)", abi.encode(subject));
        cheat("record()");
        subject.number();
        subject.put(BOB, 1, 2);
        subject.number();
        try subject.clearAndRefuse() {} catch {}
        show("load(address,bytes32)", abi.encode(subject, 9));
        show("accesses(address)", abi.encode(subject));
        cheat("stopRecord()");
        subject.creator();
        show("accesses(address)", abi.encode(subject));
        show("accesses(address)", abi.encode(other));
        cheat("record()");
        show("accesses(address)", abi.encode(subject));
    }

    function testMappings() public {
        bytes32 inner = keccak256(abi.encode(BOB, 1));
        cheat("startMappingRecording()");
        subject.put(BOB, 5, 6);
        subject.put(BOB, 6, 0);
        subject.put(BOB, 5, 7);
        subject.table(ALICE, 1);
        show("getMappingLength(address,bytes32)", abi.encode(subject, 1));
        show("getMappingLength(address,bytes32)", abi.encode(subject, inner));
        show("getMappingSlotAt(address,bytes32,uint256)", abi.encode(subject, inner, 1));
        show("getMappingSlotAt(address,bytes32,uint256)", abi.encode(subject, inner, 9));
        show("getMappingKeyAndParentOf(address,bytes32)", abi.encode(subject, keccak256(abi.encode(5, inner))));
        show("getMappingKeyAndParentOf(address,bytes32)", abi.encode(subject, keccak256(abi.encode(ALICE, 1))));
        cheat("stopMappingRecording()");
        show("getMappingLength(address,bytes32)", abi.encode(subject, 1));
    }

    function testRecordedLogs() public {
        show("getRecordedLogs()");
        cheat("recordLogs()");
        subject.move(BOB, 1);
        try subject.clearAndRefuse() {} catch {}
        show("getRecordedLogs()");
        show("getRecordedLogs()");
    }

    function testSnapshots() public {
        subject.set(1);
        subject.swapTransient(1);
        show("snapshotState()");
        subject.set(2);
        other.set(0);
        subject.swapTransient(2);
        cheat("warp(uint256)", abi.encode(9));
        cheat("deal(address,uint256)", abi.encode(BOB, 1));
        Small small = new Small();
        show("snapshot()");
        show("revertToState(uint256)", abi.encode(0));
        emit log_uint(subject.number());
        emit log_uint(other.number());
        emit log_uint(block.timestamp);
        emit log_uint(BOB.balance);
        emit log_uint(address(small).code.length);
        emit log_uint(subject.swapTransient(3));
        emit log_address(address(new Small()));
        show("revertTo(uint256)", abi.encode(1));
        show("revertToStateAndDelete(uint256)", abi.encode(0));
        show("revertToState(uint256)", abi.encode(0));
    }

    function testDeletedSnapshots() public {
        cheat("snapshotState()");
        cheat("snapshotState()");
        cheat("snapshotState()");
        show("revertToAndDelete(uint256)", abi.encode(2));
        show("deleteStateSnapshot(uint256)", abi.encode(0));
        show("deleteSnapshot(uint256)", abi.encode(0));
        cheat("deleteStateSnapshots()");
        cheat("deleteSnapshots()");
        show("revertToState(uint256)", abi.encode(1));
        show("snapshotState()");
    }

    function testFlagOutlastsASnapshot() public {
        cheat("snapshotState()");
        cheat("store(address,bytes32,bytes32)", abi.encode(VM, bytes32("failed"), 1));
        cheat("revertToState(uint256)", abi.encode(0));
    }

    function testCloneAccount() public {
        cheat("deal(address,uint256)", abi.encode(subject, 4));
        subject.set(9);
        cheat("cloneAccount(address,address)", abi.encode(subject, BOB));
        emit log_uint(Subject(payable(BOB)).number());
        emit log_uint(BOB.balance);
        show("getNonce(address)", abi.encode(BOB));
    }

    function testCopyStorage() public {
        subject.set(9);
        cheat("copyStorage(address,address)", abi.encode(subject, other));
        emit log_uint(other.number());
    }
}

contract PranksTest is Base {
    function testPrank() public {
        cheat("prank(address)", abi.encode(ALICE));
        showWho(subject);
        showWho(subject);
        emit log_uint(ALICE.balance);
    }

    function testPrankWithOrigin() public {
        cheat("prank(address,address)", abi.encode(ALICE, BOB));
        emit log_address(tx.origin);
        (address sender, address origin) = subject.whoThrough(other);
        emit log_address(sender);
        emit log_address(origin);
        showWho(subject);
        emit log_uint(BOB.balance);
    }

    function testStartPrank() public {
        cheat("startPrank(address)", abi.encode(ALICE));
        showWho(subject);
        show("readCallers()");
        cheat("startPrank(address,address)", abi.encode(BOB, BOB));
        showWho(subject);
        show("readCallers()");
        cheat("stopPrank()");
        showWho(subject);
        show("readCallers()");
        cheat("stopPrank()");
    }

    function testUnusedPrank() public {
        cheat("prank(address)", abi.encode(ALICE));
        show("readCallers()");
        attempt("prank(address)", abi.encode(BOB));
        attempt("startPrank(address)", abi.encode(BOB));
    }

    function testPrankWithinStartPrank() public {
        cheat("startPrank(address)", abi.encode(ALICE));
        attempt("startPrank(address)", abi.encode(BOB));
        showWho(subject);
        attempt("prank(address)", abi.encode(BOB));
        showWho(subject);
    }

    function testPrankedValue() public {
        cheat("deal(address,uint256)", abi.encode(ALICE, 5));
        cheat("prank(address)", abi.encode(ALICE));
        subject.set{value: 5}(1);
        emit log_uint(ALICE.balance);
    }

    function testPrankedValueIsLacking() public {
        cheat("prank(address)", abi.encode(ALICE));
        subject.set{value: 5}(1);
    }

    function testPrankedCreation() public {
        cheat("prank(address)", abi.encode(ALICE));
        Small small = new Small();
        emit log_address(address(small));
        emit log_address(small.creator());
        cheat("prank(address)", abi.encode(BOB));
        emit log_address(address(new Small{salt: 0}()));
        show("getNonce(address)", abi.encode(BOB));
    }

    function testLibraryCallUsesUpAPrank() public {
        cheat("prank(address)", abi.encode(ALICE));
        emit log_address(Linked.sender());
        showWho(subject);
    }

    function testDelegatePrank() public {
        cheat("prank(address,bool)", abi.encode(other, true));
        emit log_address(Linked.sender());
        cheat("startPrank(address,address,bool)", abi.encode(other, BOB, true));
        address(subject).delegatecall(abi.encodeCall(subject.set, (3)));
        cheat("stopPrank()");
        emit log_uint(other.number());
        attempt("prank(address,address,bool)", abi.encode(ALICE, BOB, true));
        attempt("startPrank(address,bool)", abi.encode(ALICE, true));
    }

    function testPranksAtTwoDepths() public {
        cheat("startPrank(address)", abi.encode(ALICE));
        this.prankInside();
        showWho(subject);
    }

    function prankInside() external {
        showWho(subject);
        attempt("prank(address)", abi.encode(BOB));
        showWho(subject);
        attempt("startPrank(address)", abi.encode(BOB));
        showWho(subject);
    }

    function testBroadcast() public {
        cheat("broadcast(address)", abi.encode(ALICE));
        show("readCallers()");
        subject.set(1);
        show("getNonce(address)", abi.encode(ALICE));
        cheat("broadcast()");
        emit log_address(new Small().creator());
        cheat("broadcast(uint256)", abi.encode(1));
        subject.move(BOB, 1);
        show("readCallers()");
    }

    function testStartBroadcast() public {
        cheat("startBroadcast(address)", abi.encode(ALICE));
        showWho(subject);
        subject.set(1);
        emit log_address(address(new Small()));
        attempt("prank(address)", abi.encode(BOB));
        attempt("startBroadcast()", "");
        show("readCallers()");
        cheat("stopBroadcast()");
        attempt("stopBroadcast()", "");
        show("getNonce(address)", abi.encode(ALICE));
        cheat("startBroadcast(uint256)", abi.encode(1));
        showWho(subject);
        cheat("stopBroadcast()");
        showWho(subject);
    }

    function testBroadcastOfAStaticCall() public {
        cheat("broadcast(address)", abi.encode(ALICE));
        showWho(subject);
    }

    function testDelegation() public {
        address owner = abi.decode(cheat("addr(uint256)", abi.encode(1)), (address));
        show("signDelegation(address,uint256)", abi.encode(subject, 1));
        show("signDelegation(address,uint256,uint64)", abi.encode(subject, 1, 5));
        show("signDelegation(address,uint256,bool)", abi.encode(subject, 1, true));
        emit log_uint(owner.code.length);
        show("signAndAttachDelegation(address,uint256)", abi.encode(subject, 1));
        emit log_bytes(owner.code);
        show("getNonce(address)", abi.encode(owner));
        Subject(payable(owner)).set(4);
        emit log_uint(Subject(payable(owner)).number());
        show("getNonce(address)", abi.encode(owner));
        show("signAndAttachDelegation(address,uint256,bool)", abi.encode(address(0), 1, true));
        emit log_uint(owner.code.length);
        attempt("signAndAttachDelegation(address,uint256,uint64)", abi.encode(subject, 1, 9));
    }

    function testAttachedDelegation() public {
        bytes memory signed = cheat("signDelegation(address,uint256)", abi.encode(subject, 2));
        show("attachDelegation((uint8,bytes32,bytes32,uint64,address))", signed);
        emit log_bytes(abi.decode(cheat("addr(uint256)", abi.encode(2)), (address)).code);
        show("attachDelegation((uint8,bytes32,bytes32,uint64,address),bool)", bytes.concat(signed, abi.encode(false)));
    }
}

contract GasTest is Base {
    function testPause() public {
        cheat("pauseGasMetering()");
        subject.set(0);
        subject.put(BOB, 1, 1);
        emit log_uint(gasleft());
        cheat("resumeGasMetering()");
        emit log_uint(gasleft());
        subject.set(1);
    }

    function testPausedToTheEnd() public {
        subject.set(1);
        cheat("pauseGasMetering()");
        cheat("pauseGasMetering()");
        subject.put(BOB, 1, 1);
    }

    function testResumeAlone() public {
        cheat("resumeGasMetering()");
        subject.set(1);
    }

    function testReset() public {
        subject.put(BOB, 1, 1);
        cheat("resetGasMetering()");
        subject.set(1);
    }

    function testPausedInACallee() public {
        this.pause();
        subject.set(1);
        cheat("resumeGasMetering()");
        subject.set(2);
    }

    function testResumedInACallee() public {
        cheat("pauseGasMetering()");
        subject.set(1);
        this.resume();
        subject.set(2);
    }

    function pause() external {
        cheat("pauseGasMetering()");
    }

    function resume() external {
        cheat("resumeGasMetering()");
    }

    function testMoreThanTheLimitWhilePaused() public {
        cheat("pauseGasMetering()");
        for (uint256 i; i < 60_000; i++) {
            subject.put(BOB, i, 1);
        }
        cheat("resumeGasMetering()");
    }

    function testLastCall() public {
        attempt("lastCallGas()", "");
        subject.set(0);
        show("lastCallGas()");
        show("snapshotGasLastCall(string)", abi.encode("set"));
        show("snapshotGasLastCall(string,string)", abi.encode("Group", "set"));
    }

    function testValues() public {
        cheat("snapshotValue(string,uint256)", abi.encode("five", 5));
        cheat("snapshotValue(string,string,uint256)", abi.encode("Group", "six", 6));
    }

    function testSections() public {
        cheat("startSnapshotGas(string)", abi.encode("section"));
        subject.set(1);
        show("stopSnapshotGas()");
        cheat("startSnapshotGas(string,string)", abi.encode("Group", "section"));
        show("stopSnapshotGas(string,string)", abi.encode("Group", "section"));
        cheat("startSnapshotGas(string)", abi.encode("named"));
        new Small();
        show("stopSnapshotGas(string)", abi.encode("named"));
        attempt("stopSnapshotGas(string)", abi.encode("unknown"));
    }
}

contract PausedInSetUpTest is Base {
    function setUp() public override {
        super.setUp();
        cheat("pauseGasMetering()");
    }

    function testStaysPaused() public {
        subject.set(1);
    }

    function testResumed() public {
        cheat("label(address,string)", abi.encode(BOB, ""));
        subject.set(1);
        cheat("resumeGasMetering()");
        subject.set(2);
    }
}

/// forge-config: default.evm_version = "cancun"
contract EarlyDelegationTest is Base {
    function testIsFollowed() public {
        cheat("etch(address,bytes)", abi.encode(BOB, abi.encodePacked(hex"ef0100", subject)));
        Subject(payable(BOB)).set(3);
        emit log_uint(Subject(payable(BOB)).number());
    }
}

contract Mortal {
    function die() external {
        selfdestruct(payable(msg.sender));
    }
}

/// forge-config: default.isolate = true
contract IsolatedDestructionTest is Base {
    Mortal mortal;

    function setUp() public override {
        mortal = new Mortal();
        mortal.die();
    }

    function testOutlivesItsTransaction() public {
        emit log_uint(address(mortal).code.length);
    }
}

/// forge-config: default.isolate = true
contract IsolationTest is Base {
    function testLogging() public view {
        subject.number();
        address(0x000000000000000000636F6e736F6c652e6c6f67).staticcall(abi.encodeWithSignature("log(uint256)", 1));
        subject.number();
    }

    function testTransfer() public {
        payable(BOB).transfer(1);
    }

    function testCalls() public {
        subject.set(1);
        show("lastCallGas()");
        subject.set(2);
        show("lastCallGas()");
        emit log_uint(subject.number());
        emit log_uint(subject.number());
        show("getNonce(address)", abi.encode(this));
    }

    function testRefund() public {
        subject.set(0);
        show("lastCallGas()");
        show("snapshotGasLastCall(string)", abi.encode("refund"));
        other.put(BOB, 1, 1);
        other.put(BOB, 1, 0);
    }

    function testOwnStorage() public {
        Subject kept = subject;
        kept.relay(address(other), abi.encodeCall(kept.set, (1)));
        subject = other;
        kept.set(1);
        emit log_uint(address(other).balance);
        other.number();
        subject = kept;
    }

    function testTransientStorage() public {
        subject.swapTransient(1);
        emit log_uint(subject.swapTransient(2));
    }

    function testCreation() public {
        Small small = new Small();
        emit log_address(address(small));
        emit log_address(address(new Small{salt: 0}()));
        emit log_address(address(new Small()));
        emit log_address(small.creator());
    }

    function testPrankedValue() public {
        cheat("deal(address,uint256)", abi.encode(ALICE, 5));
        cheat("prank(address)", abi.encode(ALICE));
        subject.set{value: 5}(1);
        show("getNonce(address)", abi.encode(ALICE));
        payable(BOB).call{value: 1}("");
        show("lastCallGas()");
    }

    function testRevert() public {
        cheat("expectRevert()");
        subject.clearAndRefuse();
        try other.clearAndRefuse() {} catch {}
        emit log_uint(other.number());
    }

    function testLongInput() public {
        subject.relay(BOB, new bytes(2000));
        show("lastCallGas()");
    }

    function testSection() public {
        cheat("startSnapshotGas(string)", abi.encode("isolated"));
        subject.set(0);
        other.set(1);
        show("stopSnapshotGas()");
    }
}
