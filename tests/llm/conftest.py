import pytest

from jobmtl.inference import drafter
from jobmtl.llm import chat
from jobmtl.llm.tokens import TokenBudget
from tests.stand_in import stand_in


@pytest.fixture
def llm(monkeypatch):
    """A stand-in that the environment names, with a new day's budget and short pauses."""
    monkeypatch.setattr(chat, "_FIRST_PAUSE", 0.01)
    monkeypatch.setattr(drafter, "_budget", TokenBudget())
    drafter._drafter.cache_clear()
    with stand_in() as server:
        for name, value in server.environment.items():
            monkeypatch.setenv(name, value)
        yield server
