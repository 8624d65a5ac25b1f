// SPDX-License-Identifier: MIT OR Apache-2.0
pragma solidity ^0.8.20;

import {Subject} from "../src/Subjects.sol";
import {Base} from "./Base.sol";

contract VerdictsTest is Base {
    enum Colour {
        Red,
        Green
    }

    struct Order {
        address owner;
        uint8[2] sizes;
        bytes note;
        int16[] prices;
    }

    function testMessage() public {
        revert("no");
    }

    function testCustomError() public {
        subject.tooMuch(5);
    }

    function testUnknownError() public {
        subject.refuseWith(hex"ff345678");
    }

    function testNoData() public {
        subject.refuseWith("");
    }

    function testPanic() public {
        subject.add(type(uint256).max, 1);
    }

    function testHalt() public {
        assembly { invalid() }
    }

    function testFlag() public {
        cheat("store(address,bytes32,bytes32)", abi.encode(VM, bytes32("failed"), 1));
    }

    function testSkip() public {
        cheat("skip(bool)", abi.encode(false));
        cheat("skip(bool)", abi.encode(true));
    }

    function testSkipWithAReason() public {
        cheat("skip(bool,string)", abi.encode(true, "later"));
    }

    function testSkipIsNotForged() public {
        subject.refuseWith("FOUNDRY::SKIP");
    }

    function testAssumeInAUnitTest() public {
        cheat("assume(bool)", abi.encode(false));
    }

    function testUnknownSelector() public {
        attempt("noSuchCheatcode()", "");
    }

    function testFuzzTypes(Order calldata order, string calldata, bytes3, bool, int8 small, function() external)
        public
        pure
    {
        require(order.sizes[1] <= 255 && small >= -128);
    }

    function testFuzzEnum(Colour) public pure {}

    function testFuzzFindsALargeNumber(uint256 x) public pure {
        require(x < 1000, "large");
    }

    function testFuzzFindsAConstant(uint256 x) public pure {
        require(x != 0xfeedface1234, "constant");
    }

    function testFuzzAssume(uint256 x) public {
        cheat("assume(bool)", abi.encode(x % 2 == 0));
        require(x % 2 == 0);
    }

    /// forge-config: default.fuzz.runs = 4
    /// forge-config: default.fuzz.max_test_rejects = 65536
    function testFuzzAssumeAContract(address account) public {
        cheat("assume(bool)", abi.encode(account.code.length > 0));
    }

    /// forge-config: default.sender = "0x00000000000000000000000000000000000a11ce"
    function testInlineSender() public view {
        revert("has run");
    }

    /// @dev forge-config: default.fuzz.runs = 5
    function testFuzzInlineAfterATag(uint256) public {}

    function testFuzzRejectsAll(uint256) public {
        cheat("assume(bool)", abi.encode(false));
    }

    function testFuzzSkip(uint256) public {
        cheat("skip(bool)", abi.encode(true));
    }

    function testFuzzAssumeNoRevert(uint8 x) public {
        cheat("assumeNoRevert()");
        subject.add(x, type(uint256).max - 200);
        require(x <= 200);
    }

    function testFuzzAssumeNoSuchRevert(bool x) public {
        cheat(
            "assumeNoRevert((address,bool,bytes))",
            abi.encode(Potential(address(0), true, abi.encodePacked(Subject.TooMuch.selector)))
        );
        x ? subject.tooMuch(1) : subject.set(1);
    }

    function testFuzzAssumeAnotherRevert(uint256) public {
        Potential[] memory reverts = new Potential[](1);
        reverts[0] = Potential(address(other), true, abi.encodePacked(Subject.TooMuch.selector));
        cheat("assumeNoRevert((address,bool,bytes)[])", abi.encode(reverts));
        subject.tooMuch(1);
    }

    struct Potential {
        address reverter;
        bool partialMatch;
        bytes data;
    }

    /// forge-config: default.fuzz.runs = 7
    /// forge-config: other.fuzz.runs = 8
    function testFuzzInlineRuns(uint256) public {}

    /**
     *  forge-config: default.fuzz.max-test-rejects = 1
     */
    function testFuzzInlineRejects(uint256 x) public {
        cheat("assume(bool)", abi.encode(x % 8 == 1));
    }

    /// forge-config: default.fuzz.fail_on_revert = false
    function testFuzzOthersMayRevert(uint256 x) public view {
        subject.tooMuch(x);
    }

    uint256[] public fixtureSecret = [uint256(keccak256("one")) / block.number];

    function fixtureOwner() public view returns (address[] memory owners) {
        owners = new address[](1);
        owners[0] = address(uint160(address(subject)) ^ 0xffff);
    }

    function testFuzzFixtureFunction(address owner) public view {
        require(owner != fixtureOwner()[0], "fixture");
    }

    function testFuzzFixtureArray(uint256 secret) public view {
        require(secret != fixtureSecret[0], "fixture");
    }

    uint256[] public fixtureLeft = [1, 2];
    uint256[] public fixtureRight = [2, 4];

    function tableDoubles(uint256 left, uint256 right) public pure {
        require(2 * left == right);
    }

    function tableFails(uint256 left) public pure {
        require(left != 2, "two");
    }

    struct Doubling {
        uint256 left;
        uint256 right;
    }

    function fixtureDoubling() public pure returns (Doubling[] memory pairs) {
        pairs = new Doubling[](2);
        pairs[1] = Doubling(3, 6);
    }

    function tableOfStructs(Doubling calldata doubling) public pure {
        require(2 * doubling.left == doubling.right);
    }

    function tableWithoutFixtures(uint256 none) public pure {}
}

contract BeforeTestSetupTest is Base {
    function beforeTestSetup(bytes4 selector) public view returns (bytes[] memory calls) {
        if (selector == this.testAfterSteps.selector) {
            calls = new bytes[](1);
            calls[0] = abi.encodeCall(this.step, (4));
        }
    }

    function step(uint256 x) public {
        subject.set(x);
    }

    function testAfterSteps() public {
        emit log_uint(subject.number());
    }

    function testAlone() public {
        emit log_uint(subject.number());
    }
}

contract TwoSetUpsTest is Base {
    function setUp(uint256) public {}

    function testNeverRuns() public {}
}

contract FailingSetUpTest is Base {
    function setUp() public override {
        emit log_uint(1);
        revert("no set-up");
    }

    function testNeverRuns() public {
        emit log_uint(2);
    }
}

contract SkippedSetUpTest is Base {
    function setUp() public override {
        cheat("skip(bool,string)", abi.encode(true, "all"));
    }

    function testNeverRuns() public {
        emit log_uint(2);
    }
}

contract FailingConstructorTest is Base {
    constructor() {
        revert("no contract");
    }

    function testNeverRuns() public {
        emit log_uint(2);
    }
}

contract FlaggedSetUpTest is Base {
    function setUp() public override {
        cheat("store(address,bytes32,bytes32)", abi.encode(VM, bytes32("failed"), 1));
    }

    function testNeverRuns() public {
        emit log_uint(2);
    }
}

contract RemovedPrefixTest is Base {
    function testFailOld() public {
        revert();
    }

    function testOther() public {
        emit log_uint(2);
    }
}

contract NeedsArgumentsTest is Base {
    constructor(uint256) {}

    function testNeverRuns() public {
        emit log_uint(2);
    }
}

contract Counter {
    uint256 public count;
    bool public isOpen;

    function add(uint8 amount) external {
        count += amount;
    }

    function open() external {
        isOpen = count > 100;
    }

    function refuse() external {
        count = 0;
        revert("refused");
    }
}

contract Asserter {
    function check(uint256 x) external {
        assert(x == 1);
    }
}

contract Factory {
    Counter public made;

    function make() external {
        if (address(made) == address(0)) made = new Counter();
    }
}

abstract contract CounterBase is Base {
    struct Selectors {
        address target;
        bytes4[] selectors;
    }

    Counter counter;

    function setUp() public virtual override {
        counter = new Counter();
    }

    function only(bytes4 selector) internal view returns (Selectors[] memory all) {
        all = new Selectors[](1);
        all[0] = Selectors(address(counter), new bytes4[](1));
        all[0].selectors[0] = selector;
    }

    function one(address account) internal pure returns (address[] memory all) {
        all = new address[](1);
        all[0] = account;
    }
}

contract InvariantsTest is CounterBase {
    function invariantHolds() public view {
        require(counter.count() < 1e6);
    }

    function invariantBreaks() public view {
        require(!counter.isOpen(), "open");
    }

    function statefulFuzzBreaksAtOnce() public pure {
        revert("at once");
    }

    /// forge-config: default.invariant.fail-on-revert = true
    function invariantWithoutReverts() public {}

    function invariantSkipped() public {
        cheat("skip(bool)", abi.encode(true));
    }

    function invariantMaximised() public view returns (int256) {
        return int256(counter.count());
    }
}

contract TargetSelectorsTest is CounterBase {
    function targetSelectors() public view returns (Selectors[] memory) {
        return only(Counter.add.selector);
    }

    /// forge-config: default.invariant.fail_on_revert = true
    function invariantNeverOpens() public view {
        require(!counter.isOpen());
    }
}

contract ExcludeSelectorsTest is CounterBase {
    function excludeSelectors() public view returns (Selectors[] memory) {
        return only(Counter.open.selector);
    }

    function invariantNeverOpens() public view {
        require(!counter.isOpen());
    }
}

contract TargetedAndExcludedTest is CounterBase {
    function targetSelectors() public view returns (Selectors[] memory) {
        return only(Counter.add.selector);
    }

    function excludeSelectors() public view returns (Selectors[] memory) {
        return only(Counter.add.selector);
    }

    function invariantNeverAdds() public view {
        require(counter.count() == 0, "added");
    }
}

contract UnknownTargetTest is CounterBase {
    function targetSelectors() public view returns (Selectors[] memory all) {
        all = only(Counter.add.selector);
        all[0].target = BOB;
    }

    function invariantHolds() public {}
}

contract NoTargetsTest is CounterBase {
    function excludeContracts() public view returns (address[] memory) {
        return one(address(counter));
    }

    function invariantNothingToCall() public {}
}

contract AfterInvariantTest is CounterBase {
    function invariantHolds() public {}

    function afterInvariant() public view {
        require(counter.count() == 0, "afterwards");
    }
}

contract TargetItselfTest is CounterBase {
    uint256 calls;

    function targetContracts() public view returns (address[] memory) {
        return one(address(this));
    }

    function targetSenders() public pure returns (address[] memory) {
        return one(ALICE);
    }

    function act(uint256 x) public {
        cheat("assume(bool)", abi.encode(x % 2 == 0));
        require(msg.sender == ALICE);
        cheat("warp(uint256)", abi.encode(block.timestamp + 1));
        calls++;
    }

    /// forge-config: default.invariant.fail_on_revert = true
    function invariantClockFollowsCalls() public view {
        require(block.timestamp == 1 + calls && counter.count() == 0);
    }
}

contract HandlerAssertionTest is Base {
    function setUp() public override {
        new Asserter();
    }

    function invariantHolds() public {}
}

contract NewTargetsTest is Base {
    Factory factory;

    function setUp() public override {
        factory = new Factory();
    }

    function invariantNewCounterStaysStill() public view {
        require(address(factory.made()) == address(0) || factory.made().count() == 0, "called");
    }
}
