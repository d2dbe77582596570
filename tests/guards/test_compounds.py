from jobmtl.guards.compounds import bound_words

BODY = "看護師とWebエンジニアが、最上流から自動化を目指します。営業職は20名。D2Cです。"


def test_affixes_pieces_and_stems_are_bound():
    continuations, starts, stems = bound_words(BODY)
    assert {"師", "化", "職", "名", "c"} <= continuations
    assert {"最", "20", "d"} <= starts
    assert "目指し" in stems


def test_the_whole_words_of_a_compound_are_free():
    bound = frozenset().union(*bound_words(BODY))
    assert bound.isdisjoint(["web", "エンジニア", "営業", "上流", "ます"])


def test_one_use_by_itself_frees_a_word():
    assert "師" not in bound_words(f"{BODY}師と仰ぐ人がいます。").continuations
    assert "20" not in bound_words(f"{BODY}定員は20。").starts


def test_a_space_separates_words():
    assert bound_words("プランA B です").continuations == frozenset()


def test_a_long_run_of_letters_is_read():
    assert "師" in bound_words("ア" * 5000 + "。看護師").continuations
