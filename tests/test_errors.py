"""An error from the library names the part of the request that is at fault."""

import pytest

import jobmtl
from jobmtl.errors import DataError
from jobmtl.schema import MAX_BODY_CHARS
from tests.support import english

BODY = english(1, seed=7)[0].body


@pytest.fixture(scope="module")
def model(english_run):
    return jobmtl.load(english_run)


@pytest.mark.parametrize(
    ("options", "field"),
    [
        ({"max_char": 9}, "max_char"),
        ({"max_chars": 0}, "max_chars"),
        ({"candidates": 11}, "candidates"),
        ({"avoid": ["Night Nurse", 5]}, "avoid.1"),
        ({"board": "nowhere"}, "board"),
        ({"category": "Farming"}, "category"),
    ],
)
def test_a_wrong_option_is_the_field(model, options, field):
    for call, bodies in [(model.predict, BODY), (model.predict_many, [BODY])]:
        with pytest.raises(DataError) as raised:
            call(bodies, **options)
        assert raised.value.field == field


@pytest.mark.parametrize(
    "body",
    [" ", "<p></p>", None, "x" * (MAX_BODY_CHARS + 1)],
    ids=["blank", "tags", "none", "long"],
)
def test_an_unusable_body_is_the_field(model, body):
    with pytest.raises(DataError) as raised:
        model.predict(body)
    assert raised.value.field == "body"


def test_each_row_of_a_batch_has_its_own_field(model):
    rows = [("", {}), (BODY, {}), (BODY, {"candidates": 0})]
    empty, fine, wrong = model.predict_each(rows)
    assert (empty.field, wrong.field) == ("body", "candidates")
    assert fine.headline
