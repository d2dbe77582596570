from types import SimpleNamespace

from hypothesis import given
from hypothesis import strategies as st

from jobmtl.errors import ModelError
from jobmtl.schema import Prediction
from jobmtl.serving.batching import parts_of, predict_parts


def echo(name):
    def answer(asked):
        for body, _ in asked:
            if body.startswith("poison"):
                raise ValueError(body)
            yield Prediction(headline=body, model=name)

    return SimpleNamespace(name=name, predict_locally=answer)


@given(st.lists(st.integers(0, 300_000), max_size=70), st.integers(1, 32))
def test_parts_have_every_row_once_and_fit_a_batch(lengths, size):
    parts = list(parts_of([("x" * length, {}) for length in lengths], echo("a"), size))
    assert sorted(row for part in parts for row in part.rows) == list(range(len(lengths)))
    for part in parts:
        chars = sum(lengths[row] for row in part.rows)
        assert 0 < len(part.rows) <= part.size <= size
        assert len(part.rows) == 1 or chars < size * 10_000


def test_a_posting_that_breaks_the_model_costs_only_its_row_and_is_not_logged(caplog, monkeypatch):
    monkeypatch.setattr("jobmtl.serving.batching._log.propagate", True)
    old, new = echo("old"), echo("new")
    requests = [(old, ["long one", "poison secret", "b"]), (old, ["c"]), (new, ["d"])]
    parts = [next(parts_of([(body, {}) for body in own], model, 8)) for model, own in requests]
    first, second, third = predict_parts(parts)
    assert (first[0].headline, type(first[1]), first[2].headline) == ("long one", ModelError, "b")
    assert (second[0].model, third[0].model) == ("old", "new")
    assert "ValueError" in caplog.text and "secret" not in caplog.text
