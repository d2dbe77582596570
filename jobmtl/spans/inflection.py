"""A Japanese verb's forms, from its dictionary form and its ipadic conjugation class."""

from jobmtl.guards.tokens import Token

_U_TO_I = str.maketrans("うくぐすつぬぶむる", "いきぎしちにびみり")


def continuative(verb: Token) -> str:
    """The form before たい and ます: つくる to つくり, 変える to 変え."""
    if verb.lemma.endswith("する") and not any(tag.startswith("五段") for tag in verb.tags):
        return verb.lemma[:-2] + "し"
    if verb.lemma == "くる":
        return "き"
    if any(tag.startswith("五段") for tag in verb.tags):
        return verb.lemma[:-1] + verb.lemma[-1].translate(_U_TO_I)
    return verb.lemma[:-1]
