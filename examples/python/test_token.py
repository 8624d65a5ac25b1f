"""Tests of ../Token.cs. Run them with `pytest examples/python`; the first run needs the .NET SDK."""

import pytest

import pila


def test_describes_itself(token):
    assert (token.symbol(), token.decimals(), token.totalSupply()) == ("PILA", 0, 1_000_000)


def test_transfer_moves_tokens_and_says_so(neo, token):
    alice, bob = neo.accounts.alice, neo.accounts.bob
    sent = token.transfer.send(alice, bob, 25, None, signers=[alice])
    assert sent.value is True
    assert sent.events == [(token.address, "Transfer", [alice, bob, 25])]
    assert (token.balanceOf(alice), token.balanceOf(bob)) == (999_975, 25)


def test_each_test_starts_afresh(neo, token):
    assert token.balanceOf(neo.accounts.bob) == 0


def test_transfer_needs_its_sender_to_sign(neo, token):
    alice, bob = neo.accounts.alice, neo.accounts.bob
    assert token.transfer(alice, bob, 25, None, signers=[bob]) is False


def test_transfer_needs_the_balance(neo, token):
    alice, bob = neo.accounts.alice, neo.accounts.bob
    assert token.transfer(alice, bob, 1_000_001, None, signers=[alice]) is False


def test_an_empty_balance_takes_no_storage(neo, token):
    alice, bob = neo.accounts.alice, neo.accounts.bob
    token.transfer(alice, bob, 1_000_000, None, signers=[alice])
    assert not any(key.endswith(bytes(alice)) for key in neo.storage(token))


def test_only_the_owner_may_update(neo, token, nef):
    with pytest.raises(pila.Fault, match="only the owner may update") as raised:
        token.update(b"", "", signers=[neo.accounts.bob])
    assert "Token.cs:28" in raised.value.stack_trace[0]
    assert neo.update(token, nef, signers=[neo.accounts.alice]).events[-1].name == "Update"
