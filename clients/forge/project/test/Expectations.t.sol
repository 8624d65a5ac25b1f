// SPDX-License-Identifier: MIT OR Apache-2.0
pragma solidity ^0.8.20;

import {Refuser, Small, Subject} from "../src/Subjects.sol";
import {Base} from "./Base.sol";

contract RevertsTest is Base {
    function testACallThatShouldHaveRevertedIsKept() public {
        subject.set(1);
        cheat("expectRevert()");
        (bool ok,) = address(subject).call(abi.encodeCall(subject.set, (0)));
        emit log_uint(ok ? 9 : subject.number());
    }

    function testMessageWithoutItsSelector() public {
        cheat("expectRevert(bytes)", abi.encode(abi.encode("no")));
        subject.refuse("no");
    }

    function testAny() public {
        cheat("expectRevert()");
        emit log_uint(subject.add(type(uint256).max, 1));
    }

    function testNone() public {
        cheat("expectRevert()");
        subject.set(1);
    }

    function testNoCall() public {
        cheat("expectRevert()");
    }

    function testTwice() public {
        cheat("expectRevert()");
        cheat("expectRevert()");
    }

    function testMessage() public {
        cheat("expectRevert(bytes)", abi.encode("no"));
        cheat("prank(address)", abi.encode(BOB));
        subject.refuse("no");
    }

    function testEncodedMessage() public {
        cheat("expectRevert(bytes)", abi.encode(abi.encodeWithSignature("Error(string)", "no")));
        subject.refuse("no");
    }

    function testOtherMessage() public {
        cheat("expectRevert(bytes)", abi.encode("no"));
        subject.refuse("nay");
    }

    function testShortMessageAsASelector() public {
        cheat("expectRevert(bytes4)", abi.encode(bytes4("nope")));
        subject.refuse("nope");
    }

    function testEmptyData() public {
        cheat("expectRevert(bytes)", abi.encode(""));
        subject.refuseWith("");
    }

    function testEmptyDataForAMessage() public {
        cheat("expectRevert(bytes)", abi.encode(""));
        subject.refuse("no");
    }

    function testMessageForEmptyData() public {
        cheat("expectRevert(bytes)", abi.encode("no"));
        subject.refuseWith("");
    }

    function testSelector() public {
        cheat("expectRevert(bytes4)", abi.encode(Subject.Plain.selector));
        subject.clearAndRefuse();
    }

    function testSelectorIsNotEnough() public {
        cheat("expectRevert(bytes4)", abi.encode(Subject.TooMuch.selector));
        subject.tooMuch(1);
    }

    function testPartial() public {
        cheat("expectPartialRevert(bytes4)", abi.encode(Subject.TooMuch.selector));
        subject.tooMuch(1);
        cheat("expectPartialRevert(bytes4,address)", abi.encode(Subject.TooMuch.selector, subject));
        subject.tooMuch(1);
    }

    function testOtherPartial() public {
        cheat("expectPartialRevert(bytes4)", abi.encode(Subject.Plain.selector));
        subject.tooMuch(1);
    }

    function testOtherArguments() public {
        cheat("expectRevert(bytes)", abi.encode(abi.encodeWithSelector(Subject.TooMuch.selector, 2)));
        subject.tooMuch(1);
    }

    function testReverter() public {
        cheat("expectRevert(address)", abi.encode(other));
        subject.refuseThrough(other);
        cheat("expectRevert(bytes,address)", abi.encode("inner", other));
        subject.refuseThrough(other);
        cheat("expectRevert(bytes4,address)", abi.encode(Subject.Plain.selector, subject));
        subject.clearAndRefuse();
    }

    function testOtherReverter() public {
        cheat("expectRevert(address)", abi.encode(subject));
        subject.refuseThrough(other);
    }

    function testCounts() public {
        cheat("expectRevert(uint64)", abi.encode(2));
        subject.refuse("a");
        subject.refuse("b");
        cheat("expectRevert(bytes,uint64)", abi.encode("a", 1));
        subject.refuse("a");
        cheat("expectRevert(bytes4,uint64)", abi.encode(Subject.Plain.selector, 1));
        subject.clearAndRefuse();
        cheat("expectRevert(address,uint64)", abi.encode(subject, 1));
        subject.refuse("a");
        cheat("expectRevert(bytes,address,uint64)", abi.encode("a", subject, 1));
        subject.refuse("a");
        cheat("expectRevert(bytes4,address,uint64)", abi.encode(Subject.Plain.selector, subject, 1));
        subject.clearAndRefuse();
    }

    function testTooFew() public {
        cheat("expectRevert(uint64)", abi.encode(2));
        subject.refuse("a");
    }

    function testCountOfZero() public {
        cheat("expectRevert(uint64)", abi.encode(0));
        emit log_uint(subject.add(1, 2));
    }

    function testCountOfZeroIsBroken() public {
        cheat("expectRevert(uint64)", abi.encode(0));
        subject.refuse("a");
    }

    function testCountOfZeroWithOtherData() public {
        cheat("expectRevert(bytes,uint64)", abi.encode("b", 0));
        subject.refuse("a");
    }

    function testCreation() public {
        cheat("expectRevert(bytes)", abi.encode("not today"));
        emit log_address(address(new Refuser()));
    }

    function testCreationSucceeds() public {
        cheat("expectRevert()");
        new Small();
    }

    function testInvalidOpcode() public {
        cheat("expectRevert()");
        subject.invalid();
    }

    function testOutOfGas() public {
        cheat("expectRevert()");
        subject.spin{gas: 10_000}();
    }

    function testOutOfGasForMemory() public {
        cheat("expectRevert()");
        subject.touch(2 ** 40);
    }

    function testOffsetBeyond64Bits() public {
        cheat("expectRevert()");
        subject.touch(2 ** 100);
    }

    function testWriteInAStaticCall() public {
        cheat("expectRevert()");
        address(subject).staticcall(abi.encodeCall(subject.set, (1)));
    }

    function testLackOfFunds() public {
        cheat("expectRevert()");
        cheat("prank(address)", abi.encode(BOB));
        subject.set{value: 1}(1);
    }

    function testLowLevel() public {
        cheat("expectRevert()");
        (bool ok, bytes memory output) = address(subject).call(abi.encodeCall(subject.refuse, ("a")));
        emit log_uint(ok ? output.length : 0);
    }

    function testInternal() public {
        cheat("expectRevert()");
        revert("inside");
    }

    function testInternalAfterACaughtCall() public {
        cheat("expectRevert()");
        BOB.call("");
    }
    /// forge-config: default.allow_internal_expect_revert = true

    function testInternalAllowed() public {
        cheat("expectRevert(bytes)", abi.encode("inside"));
        subject = Subject(payable(0));
        revert("inside");
    }

    function testOfACheatcode() public {
        cheat("_expectCheatcodeRevert()");
        cheat("assertTrue(bool)", abi.encode(false));
        cheat("_expectCheatcodeRevert(bytes)", abi.encode("1 != 2"));
        cheat("assertEq(uint256,uint256)", abi.encode(1, 2));
        cheat("_expectCheatcodeRevert(bytes4)", abi.encode(bytes4("1 !=")));
        cheat("assertEq(uint256,uint256)", abi.encode(1, 2));
    }

    function testOfAnAssertion() public {
        cheat("expectRevert(bytes)", abi.encode("assertion failed: 1 != 2"));
        this.failAnAssertion();
    }

    function failAnAssertion() external {
        cheat("assertEq(uint256,uint256)", abi.encode(1, 2));
    }
}

contract EmitsTest is Base {
    function testWhole() public {
        cheat("expectEmit()");
        emit Subject.Moved(address(this), BOB, 1);
        subject.move(BOB, 1);
    }

    function testOtherData() public {
        cheat("expectEmit()");
        emit Subject.Moved(address(this), BOB, 2);
        subject.move(BOB, 1);
    }

    function testOtherTopic() public {
        cheat("expectEmit(bool,bool,bool,bool)", abi.encode(true, true, true, false));
        emit Subject.Moved(address(this), ALICE, 1);
        subject.move(BOB, 1);
    }

    function testUncheckedParts() public {
        cheat("expectEmit(bool,bool,bool,bool)", abi.encode(true, false, false, false));
        emit Subject.Moved(address(this), ALICE, 2);
        subject.move(BOB, 1);
    }

    function testEmitter() public {
        cheat("expectEmit(address)", abi.encode(subject));
        emit Subject.Noted(1);
        cheat("expectEmit(bool,bool,bool,bool,address)", abi.encode(true, true, true, true, subject));
        emit Subject.Noted(3);
        subject.note(list(1, 2, 3));
    }

    function testTwoBeforeTheirTemplates() public {
        cheat("expectEmit()");
        cheat("expectEmit()");
        emit Subject.Noted(1);
        emit Subject.Noted(2);
        subject.note(list(1, 2, 3));
    }

    function testOtherEmitter() public {
        cheat("expectEmit(address)", abi.encode(other));
        emit Subject.Noted(1);
        subject.note(list(1, 2, 3));
    }

    function testOutOfOrder() public {
        cheat("expectEmit()");
        emit Subject.Noted(3);
        cheat("expectEmit()");
        emit Subject.Noted(1);
        subject.note(list(1, 2, 3));
    }

    function testTwiceForOne() public {
        cheat("expectEmit()");
        emit Subject.Noted(1);
        cheat("expectEmit()");
        emit Subject.Noted(1);
        subject.note(list(1, 2, 3));
    }

    function testAfterAStaticCall() public {
        cheat("expectEmit()");
        emit Subject.Noted(1);
        subject.number();
        subject.note(list(1, 2, 3));
    }

    function testAfterAnotherCall() public {
        cheat("expectEmit()");
        emit Subject.Noted(1);
        subject.set(1);
        subject.note(list(1, 2, 3));
    }

    function testAfterACreation() public {
        cheat("expectEmit()");
        emit Subject.Noted(1);
        new Small();
        subject.note(list(1, 2, 3));
    }

    function testByTheTestItself() public {
        cheat("expectEmit()");
        emit Subject.Noted(1);
        emit Subject.Noted(1);
    }

    function testNeverEmitted() public {
        cheat("expectEmit()");
        emit Subject.Noted(1);
    }

    function testNeverDescribed() public {
        cheat("expectEmit()");
        subject.move(BOB, 1);
    }

    function testInARevertedCall() public {
        cheat("expectEmit()");
        emit Subject.Noted(1);
        cheat("expectRevert()");
        subject.clearAndRefuse();
    }

    function testCallReverts() public {
        cheat("expectEmit()");
        emit Subject.Noted(1);
        subject.refuse("a");
    }

    function testCounts() public {
        cheat("expectEmit(uint64)", abi.encode(2));
        emit Subject.Noted(1);
        subject.note(list(1, 2, 1));
        cheat("expectEmit(address,uint64)", abi.encode(subject, 0));
        emit Subject.Noted(4);
        subject.note(list(1, 2, 1));
        cheat("expectEmit(bool,bool,bool,bool,uint64)", abi.encode(true, true, true, false, 3));
        emit Subject.Noted(0);
        subject.note(list(1, 2, 3));
        cheat("expectEmit(bool,bool,bool,bool,address,uint64)", abi.encode(true, true, true, true, subject, 1));
        emit Subject.Noted(2);
        subject.note(list(1, 2, 3));
    }

    function testTooFew() public {
        cheat("expectEmit(uint64)", abi.encode(3));
        emit Subject.Noted(1);
        subject.note(list(1, 2, 1));
    }

    function testMoreThanCounted() public {
        cheat("expectEmit(uint64)", abi.encode(2));
        emit Subject.Noted(1);
        subject.note(list(1, 1, 1));
    }

    /// forge stops the callee at the log, and pila at its end. So this is a fuzz test, whose gas is not compared.
    function testCountOfZeroIsBroken(bool) public {
        cheat("expectEmit(uint64)", abi.encode(0));
        emit Subject.Noted(1);
        subject.note(list(1, 2, 3));
    }

    function testCountOfZeroThenOthers() public {
        cheat("expectEmit(uint64)", abi.encode(0));
        emit Subject.Noted(9);
        cheat("expectEmit()");
        emit Subject.Noted(2);
        subject.note(list(1, 2, 3));
    }

    function testAnonymous() public {
        cheat("expectEmitAnonymous()");
        emit Subject.Nameless(1, 2);
        subject.nameless(1, 2);
        cheat("expectEmitAnonymous(address)", abi.encode(subject));
        emit Subject.Nameless(1, 2);
        subject.nameless(1, 2);
        cheat("expectEmitAnonymous(bool,bool,bool,bool,bool)", abi.encode(false, true, true, true, true));
        emit Subject.Nameless(0, 2);
        subject.nameless(1, 2);
        cheat(
            "expectEmitAnonymous(bool,bool,bool,bool,bool,address)", abi.encode(true, true, true, true, false, subject)
        );
        emit Subject.Nameless(1, 0);
        subject.nameless(1, 2);
    }
}

contract CallsTest is Base {
    function sum(uint256 a, uint256 b) internal pure returns (bytes memory) {
        return abi.encodeCall(Subject.add, (a, b));
    }

    function testCall() public {
        cheat("expectCall(address,bytes)", abi.encode(subject, sum(1, 2)));
        cheat("expectCall(address,bytes)", abi.encode(subject, abi.encodePacked(Subject.add.selector)));
        subject.add(1, 2);
        subject.add(1, 2);
    }

    function testNoCall() public {
        cheat("expectCall(address,bytes)", abi.encode(subject, sum(1, 2)));
        subject.add(1, 3);
    }

    function testExpectedTwice() public {
        cheat("expectCall(address,bytes)", abi.encode(subject, sum(1, 2)));
        cheat("expectCall(address,bytes)", abi.encode(subject, sum(1, 2)));
        subject.add(1, 2);
    }

    function testCounts() public {
        cheat("expectCall(address,bytes,uint64)", abi.encode(subject, sum(1, 2), 2));
        cheat("expectCall(address,bytes,uint64)", abi.encode(other, sum(1, 2), 0));
        attempt("expectCall(address,bytes,uint64)", abi.encode(subject, sum(1, 2), 2));
        attempt("expectCall(address,bytes)", abi.encode(subject, sum(1, 2)));
        subject.add(1, 2);
        other.relay(address(subject), sum(1, 2));
    }

    function testTooMany() public {
        cheat("expectCall(address,bytes,uint64)", abi.encode(subject, sum(1, 2), 1));
        subject.add(1, 2);
        subject.add(1, 2);
    }

    function testValueAndGas() public {
        cheat("expectCall(address,uint256,bytes)", abi.encode(subject, 3, sum(1, 1)));
        cheat("expectCall(address,uint256,bytes,uint64)", abi.encode(subject, 0, sum(1, 2), 1));
        cheat("expectCall(address,uint256,uint64,bytes)", abi.encode(subject, 3, 50_000, sum(1, 3)));
        cheat("expectCall(address,uint256,uint64,bytes,uint64)", abi.encode(subject, 0, 50_000, sum(1, 4), 1));
        cheat("expectCallMinGas(address,uint256,uint64,bytes)", abi.encode(subject, 0, 40_000, sum(1, 5)));
        cheat("expectCallMinGas(address,uint256,uint64,bytes,uint64)", abi.encode(subject, 0, 60_000, sum(1, 6), 0));
        subject.add{value: 3}(1, 1);
        subject.add(1, 2);
        subject.add{value: 3, gas: 50_000}(1, 3);
        subject.add{gas: 50_000}(1, 4);
        subject.add{gas: 50_000}(1, 5);
        subject.add{gas: 50_000}(1, 6);
    }

    function testOtherValue() public {
        cheat("expectCall(address,uint256,bytes)", abi.encode(subject, 3, sum(1, 1)));
        subject.add{value: 2}(1, 1);
    }

    function testDelegateCall() public {
        cheat("expectCall(address,bytes)", abi.encode(subject, sum(1, 2)));
        address(subject).delegatecall(sum(1, 2));
    }

    function testCreations() public {
        cheat("expectCreate(bytes,address)", abi.encode(type(Small).runtimeCode, this));
        cheat("expectCreate2(bytes,address)", abi.encode(type(Small).runtimeCode, this));
        new Small();
        new Small{salt: 0}();
    }

    function testNoCreation() public {
        cheat("expectCreate2(bytes,address)", abi.encode(type(Small).runtimeCode, this));
        new Small();
    }

    function testMocks() public {
        cheat("mockCall(address,bytes,bytes)", abi.encode(subject, sum(1, 2), abi.encode(9)));
        cheat("mockCall(address,bytes4,bytes)", abi.encode(subject, Subject.add.selector, abi.encode(8)));
        cheat("mockCall(address,uint256,bytes,bytes)", abi.encode(subject, 1, sum(1, 2), abi.encode(7)));
        cheat("mockCall(address,uint256,bytes4,bytes)", abi.encode(subject, 2, Subject.add.selector, abi.encode(6)));
        cheat("expectCall(address,bytes)", abi.encode(subject, sum(1, 2)));
        emit log_uint(subject.add(1, 2));
        emit log_uint(subject.add(1, 3));
        emit log_uint(subject.add{value: 1}(1, 2));
        emit log_uint(subject.add{value: 2}(1, 2));
        emit log_uint(subject.add{value: 2}(1, 3));
        emit log_uint(address(subject).balance);
        cheat("clearMockedCalls()");
        emit log_uint(subject.add(1, 2));
    }

    function testMockWithoutCode() public {
        cheat("mockCall(address,bytes,bytes)", abi.encode(BOB, "", abi.encode(9)));
        emit log_uint(Subject(payable(BOB)).number());
        emit log_bytes(BOB.code);
    }

    function testMockUsesUpAPrank() public {
        cheat("mockCall(address,bytes,bytes)", abi.encode(other, "", abi.encode(9)));
        cheat("prank(address)", abi.encode(BOB));
        other.add{value: 1}(1, 2);
        showWho(subject);
    }

    function testMockedReverts() public {
        cheat("mockCallRevert(address,bytes,bytes)", abi.encode(subject, sum(1, 2), "a"));
        cheat("mockCallRevert(address,bytes4,bytes)", abi.encode(BOB, Subject.add.selector, "b"));
        cheat("mockCallRevert(address,uint256,bytes,bytes)", abi.encode(subject, 1, sum(1, 3), "c"));
        cheat("mockCallRevert(address,uint256,bytes4,bytes)", abi.encode(other, 1, Subject.add.selector, "d"));
        cheat("expectRevert(bytes)", abi.encode("a"));
        subject.add(1, 2);
        emit log_uint(BOB.code.length);
        (, bytes memory output) = address(subject).call{value: 1}(sum(1, 3));
        emit log_bytes(output);
    }

    function testSeveralMocks() public {
        bytes[] memory outputs = new bytes[](2);
        (outputs[0], outputs[1]) = (abi.encode(5), abi.encode(6));
        cheat("mockCalls(address,bytes,bytes[])", abi.encode(subject, sum(1, 2), outputs));
        cheat("mockCalls(address,uint256,bytes,bytes[])", abi.encode(other, 1, sum(1, 2), outputs));
        for (uint256 i; i < 3; i++) {
            emit log_uint(subject.add(1, 2));
        }
        emit log_uint(other.add{value: 1}(1, 2));
    }

    function testMockedFunction() public {
        cheat(
            "mockFunction(address,address,bytes)",
            abi.encode(subject, new Small(), abi.encodePacked(Subject.add.selector))
        );
        emit log_uint(subject.add(3, 4));
        emit log_uint(subject.number());
    }

    function testInterceptedInitCode() public {
        cheat("interceptInitcode()");
        try new Small() {}
        catch (bytes memory code) {
            emit log_bytes(code);
        }
        emit log_address(address(new Small()));
    }
}
