import fasttext
import numpy as np
import pytest

from jobmtl.config.tree import VectorsConfig
from jobmtl.errors import SettingsError
from jobmtl.text.vectors import word_vectors
from jobmtl.text.vocabulary import Vocabulary

VOCABULARY = Vocabulary(["nurse", "Driver", "営業", "absent"])


@pytest.fixture
def text(tmp_path):
    path = tmp_path / "words.txt"
    path.write_text("nurse driver 営業 night bus\n" * 200, encoding="utf-8")
    return path


def test_vectors_are_trained_on_the_text(text):
    vectors = word_vectors(VectorsConfig(size=8), VOCABULARY, text)
    assert vectors.coverage == 0.75
    assert vectors.matrix.shape == (len(VOCABULARY), 8)
    assert vectors.matrix[VOCABULARY.ids["営業"]].any()


@pytest.mark.parametrize(("enough", "lines"), [(10_000, 200), (600, 200), (250, 50)])
def test_only_a_huge_text_is_thinned(text, monkeypatch, enough, lines):
    monkeypatch.setattr("jobmtl.text.vectors._TRAINING_TOKENS", enough)
    vectors = word_vectors(VectorsConfig(size=8), VOCABULARY, text)
    assert vectors.coverage == 0.75 and len(text.read_bytes().splitlines()) == lines
    assert vectors.matrix[VOCABULARY.ids["absent"]].any(), "built from its subwords"


def test_a_bin_file_gives_its_own_size_and_builds_missing_words(text, tmp_path):
    model = fasttext.train_unsupervised(str(text), dim=6, bucket=100, thread=1, verbose=0)
    model.save_model(str(tmp_path / "model.bin"))
    vectors = word_vectors(VectorsConfig(path=str(tmp_path / "model.bin")), VOCABULARY, text)
    assert vectors.coverage == 0.75
    for key in ("nurse", "absent"):
        np.testing.assert_array_equal(vectors.matrix[VOCABULARY.ids[key]], model[key])


def test_a_vec_file_is_matched_whatever_the_case_and_width(text, tmp_path):
    path = tmp_path / "words.vec"
    path.write_text("3 2\nＮＵＲＳＥ 1 2 \nnurse 9 9 \n営業 3 4 \n", encoding="utf-8")
    vectors = word_vectors(VectorsConfig(path=str(path)), VOCABULARY, text)
    assert vectors.coverage == 0.5
    assert vectors.matrix[-4:].tolist() == [[1, 2], [0, 0], [3, 4], [0, 0]]


@pytest.mark.parametrize(
    ("name", "content"),
    [("a.bin", "junk"), ("a.vec", "nurse 1 2"), ("a.vec", "1 3\nnurse 1"), ("a.txt", "1 1\nx 1")],
)
def test_a_broken_file_is_refused(text, tmp_path, name, content):
    (tmp_path / name).write_text(content)
    with pytest.raises(SettingsError, match=name):
        word_vectors(VectorsConfig(path=str(tmp_path / name)), VOCABULARY, text)
