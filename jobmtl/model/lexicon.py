"""Everything that a model knows about words and labels, all of it from training rows."""

from functools import cached_property

from pydantic import BaseModel

from jobmtl.guards.form import FormRules, Keys
from jobmtl.schema import TASKS, Task, TextTask
from jobmtl.text.detokenizer import Detokenizer
from jobmtl.text.subwords import Backbone
from jobmtl.text.tokenizer import Language
from jobmtl.text.vocabulary import FIRST_WORD, Vocabulary


class OutputWords(BaseModel):
    """One decoder's output vocabulary, and the spelling and form rules of its outputs."""

    ids: list[int]
    """Sorted by the number of training targets that have the word, most first."""
    shortlist: int
    """How many of the first `ids` are frequent enough for beam search to consider."""
    free: Keys
    """The words that an output may use even if the posting lacks them."""
    style: Detokenizer
    form: FormRules


class Lexicon(BaseModel):
    language: Language
    words: list[str]
    labels: list[str]
    outputs: dict[TextTask, OutputWords]
    companies: Keys
    """The training rows' company names, normalised by `company_key`."""
    multi_label: bool = False
    """Whether some posting has several categories."""
    backbone: Backbone | None = None

    @cached_property
    def vocabulary(self) -> Vocabulary:
        return Vocabulary(self.words)

    def subwords_of(self, task: TextTask) -> list[list[int]]:
        """The pretrained model's subword ids for each of a decoder's output words."""
        if self.backbone is None:
            return []
        return [self.backbone.spell(self.words[id_ - FIRST_WORD]) for id_ in self.outputs[task].ids]

    @property
    def tasks(self) -> list[Task]:
        learnt = {*self.outputs, "category"} if self.labels else set(self.outputs)
        return [task for task in TASKS if task in learnt]
