import pytest
from chat_server import chat_server

from relpipe.checker import server as client
from relpipe.checker.questions import Question
from relpipe.config import CheckerSettings
from relpipe.errors import UserError

ASKED = [
    Question("Lima is in Peru.", "Lima is in Peru."),
    Question("Lima is warm.", "Lima is cold."),
]


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setattr(client, "_RETRIES", client._RETRIES.new(backoff_factor=0))
    with chat_server(lambda text, claim: 0.99 if text == claim else 0.2) as running:
        yield running


def ask(server, **settings):
    return client.Server(CheckerSettings(url=server.url, **settings))(ASKED).tolist()


def test_a_verdict_is_the_odds_of_yes_against_no(server):
    assert ask(server) == pytest.approx([0.99, 0.2])


def test_a_server_without_probabilities_gives_a_bare_yes_or_no(server):
    server.has_logprobs = False
    assert ask(server) == [1, 0]


def test_a_busy_server_is_asked_again_but_not_for_ever(server):
    server.failures = [429, 503, 500]
    assert ask(server) == pytest.approx([0.99, 0.2])
    server.failures = [503] * 50
    with pytest.raises(UserError, match=r"checker\.url: .* answered 503"):
        ask(server)


def test_the_key_comes_from_the_environment(server, monkeypatch):
    server.key = "a-long-secret"
    monkeypatch.setenv("OPENAI_API_KEY", "another")
    with pytest.raises(UserError, match="refused the key in the variable OPENAI_API_KEY"):
        ask(server)
    monkeypatch.setenv("OWN_KEY", server.key)
    assert len(ask(server, key_variable="OWN_KEY")) == 2


def test_text_follows_no_redirect(server):
    server.failures = [307] * 2
    with pytest.raises(UserError, match="answered 307"):
        ask(server)
    assert server.asked == []


def test_one_of_several_models_must_be_named(server):
    server.models = ["small", "large"]
    with pytest.raises(UserError, match=r"name one in checker\.model"):
        ask(server)
    assert client.Server(CheckerSettings(url=server.url, model="large")).model == "large"


def test_a_server_that_is_down_is_named(server):
    with chat_server(None) as gone:
        pass
    with pytest.raises(UserError, match=r"checker\.url: .* did not answer"):
        ask(gone)
