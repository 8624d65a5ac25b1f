"""What needs an interpreter of its own: the manual's examples, the command, and Ctrl-C."""

import re
import signal
import subprocess
import sys
import sysconfig
import time
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[3]
COMMAND = Path(sysconfig.get_path("scripts")) / "pila"
EXAMPLES = re.findall(r"```python\n(.*?)```", (ROOT / "docs" / "python.md").read_text(), re.DOTALL)


@pytest.mark.parametrize("index", range(5))
def test_the_manual(index):
    assert len(EXAMPLES) == 5
    subprocess.run([sys.executable, "-c", EXAMPLES[index]], cwd=ROOT, check=True)


def test_the_command_is_installed():
    ran = subprocess.run([COMMAND, "run", "--vm", "n3", "PUSH3 PUSH4 ADD"], capture_output=True, text=True, check=True)
    assert re.search(r"Result +7", ran.stdout)
    assert subprocess.run([COMMAND, "run", "INVALID"], capture_output=True, check=False).returncode == 1


def test_a_forked_child_leaves_its_parents_node_alone(tmp_path):
    script = """if True:
        import os, sys, pila
        node = pila.Node(data=sys.argv[1])
        if os.fork() == 0:
            try: node.request("anvil_mine")
            except pila.Error: sys.exit(0)
            sys.exit(1)
        assert os.wait()[1] == 0 and node.request("eth_blockNumber") == "0x0"
    """
    ran = subprocess.run([sys.executable, "-c", script, tmp_path], capture_output=True, check=True)
    assert b"panic" not in ran.stderr


def interrupted(command):
    """The status and the further output of a command that gets Ctrl-C soon after its first line."""
    # A shell ignores the signal in what it runs in the background, and that would be inherited.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    with subprocess.Popen(command, cwd=ROOT, stdout=subprocess.PIPE, text=True) as process:
        try:
            process.stdout.readline()
            time.sleep(0.2)
            process.send_signal(signal.SIGINT)
            output = process.communicate(timeout=60)[0]
        finally:
            process.kill()
    return process.returncode, output


def test_ctrl_c_stops_the_command():
    assert interrupted([COMMAND, "node", "--temp", "--port", "0", "--quiet"])[0] == 0


@pytest.mark.parametrize(
    ("setup", "endless", "afterwards"),
    [
        ("it = pila.Evm(); it.set_code(to, loop)", "it.transact(to, gas=2**50)", "it.nonce(it.accounts[0])"),
        (
            "it = pila.Node(disable_block_gas_limit=True, time_limit=99); it.request('anvil_setCode', [to, loop])",
            "it.request('eth_call', [{'to': to, 'gas': hex(2**50)}])",
            "int(it.request('eth_blockNumber'), 16)",
        ),
        (
            "it = pila.Neo(); mirror = it.deploy('crates/python/tests/contracts/Mirror.cs', 0)",
            "mirror.spin()",
            "it.height - 1",
        ),
        (
            "it = pila.Neo(legacy=True); forever = it.deploy('examples/legacy/forever.asm')",
            "forever.Main(gas=2**62)",
            "it.height - 1",
        ),
    ],
    ids=["evm", "node", "n3", "legacy"],
)
def test_ctrl_c_stops_a_long_run(setup, endless, afterwards):
    lines = ["import pila", "to, loop = '0x' + '11' * 20, '0x5b5f56'", setup, "print(flush=True)"]
    lines += [f"try: {endless}", f"except KeyboardInterrupt: print({afterwards})"]
    assert interrupted([sys.executable, "-c", "\n".join(lines)]) == (0, "0\n")
