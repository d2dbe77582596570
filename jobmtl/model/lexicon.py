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
    """What one decoder can generate without copying, and how it is written."""

    ids: list[int]
    """Those in most training targets first."""
    shortlist: int
    """How many of them are in enough targets to be worth considering in a search."""
    free: Keys
    """Those that need not be in the posting."""
    style: Detokenizer
    form: FormRules


class Lexicon(BaseModel):
    language: Language
    words: list[str]
    labels: list[str]
    outputs: dict[TextTask, OutputWords]
    companies: Keys
    """Their names, as `company_key` gives them."""
    multi_label: bool = False
    """Whether some posting has several categories."""
    backbone: Backbone | None = None

    @cached_property
    def vocabulary(self) -> Vocabulary:
        return Vocabulary(self.words)

    def subwords_of(self, task: TextTask) -> list[list[int]]:
        """How a pretrained model spells each word that a decoder generates."""
        if self.backbone is None:
            return []
        return [self.backbone.spell(self.words[id_ - FIRST_WORD]) for id_ in self.outputs[task].ids]

    @property
    def tasks(self) -> list[Task]:
        learnt = {*self.outputs, *(["category"] if self.labels else [])}
        return [task for task in TASKS if task in learnt]
