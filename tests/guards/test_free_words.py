from jobmtl.guards.free_words import TrainingOutput, free_words


def uses(word, companies):
    return [TrainingOutput([word, "を", "募集"], {word, "募集"}, company) for company in companies]


def test_only_the_boards_own_wording_may_be_absent_from_the_posting():
    many = [f"company {number}" for number in range(20)]
    # ipadic takes the first for a common noun.
    past = uses("ペアーズ", ["one"] * 50) + uses("未来", ["two"] * 50) + uses("仲間", many)
    past += (
        uses("渋谷", many) + uses("リモート", many) + uses("500", many) + uses("オンライン", many)
    )
    assert free_words(past, "headline", "ja", set()) == {"仲間", "を", "募集"}


def test_a_word_that_bodies_nearly_always_have_is_a_fact_and_not_wording():
    past = [
        TrainingOutput(["経理"], {"経理"} if row < 5 else set(), str(row)) for row in range(100)
    ]
    assert free_words(past, "headline", "ja", set()) == set()
    assert free_words(past, "phrase", "ja", set()) == {"経理"}


def test_a_few_companies_habit_frees_no_noun_but_a_frame_word():
    past = uses("法人", ["one", "two", "three", "four"])
    assert free_words(past, "headline", "ja", set()) == {"を", "募集"}
