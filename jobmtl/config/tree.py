"""Every setting of a run. The defaults here are the `default` preset."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, field_validator

from jobmtl.schema import TextTask

ColumnRole = Literal[
    "id", "body", "headline", "phrase", "category", "company", "date", "hooks", "model_labelled"
]
TagVariant = Literal["with_common", "without_common", "class_free"]
Columns = dict[ColumnRole, list[str]]
Label = Annotated[str, Field(min_length=1, coerce_numbers_to_str=True)]


class Section(BaseModel):
    model_config = ConfigDict(
        extra="forbid", frozen=True, allow_inf_nan=False, use_attribute_docstrings=True
    )


class DataConfig(Section):
    columns: Columns = Field(default_factory=dict)
    """The file's columns for each role, as `--column` gives them."""
    labels: dict[str, Label | None] = Field(default_factory=dict)
    """The new name of each category that was renamed or merged, or `null` for a retired one."""
    valid_share: float = Field(default=0.1, gt=0, le=0.3)
    """Share of rows held out to choose the best epoch and trial, without `--valid`."""
    test_share: float = Field(default=0.1, ge=0, le=0.3)
    """Share of rows held out for the final scores, without `--valid` or `--test`."""
    hold_out: Literal["auto", "company", "date", "row"] = "auto"
    """Hold out whole companies, the newest rows, or any rows. `auto` prefers companies to rows."""
    unlabelled_rows: int = Field(default=20_000, ge=0)
    """Most rows with only a body that add to the vocabulary, the word vectors and the idf."""

    @field_validator("labels")
    @classmethod
    def _has_no_chain(cls, labels: dict[str, str | None]) -> dict[str, str | None]:
        # Rows that were already renamed, such as a run's test.jsonl, must stay as they are.
        if again := [new for new in labels.values() if new and labels.get(new, new) != new]:
            raise ValueError(f"{again[0]} is both a new name and an old one. Give the final name")
        return labels


class TextConfig(Section):
    language: Literal["auto", "ja", "en"] = "auto"
    """`ja` splits words with MeCab, `en` at spaces and marks. `auto` looks at the training rows."""
    dictionary: str | None = None
    """Folder of a compiled UTF-8 MeCab dictionary, such as NEologd. Unset means ipadic."""
    vocabulary_size: int = Field(default=12_000, ge=10)
    """Number of words that get an embedding. Other words can still be copied from the body."""
    output_min_count: int = Field(default=3, ge=0)
    """A decoder generates only words found in at least this many training targets; 0 means all."""
    body_words: int = Field(default=300, ge=1, le=10_000)
    """Most words of the body that the network reads."""
    passages: bool = True
    """Read the passages likeliest to hold the headline and phrase, if any, not the body's start."""
    supported_headlines: bool = True
    """Train the headline decoder only on headlines whose words the body mostly has."""
    headline_words: int = Field(default=40, ge=1, le=200)
    """Most words in a headline."""
    phrase_words: int = Field(default=16, ge=1, le=200)
    """Most words in a phrase."""

    def max_words(self, task: TextTask) -> int:
        return self.headline_words if task == "headline" else self.phrase_words


class VectorsConfig(Section):
    path: str | None = None
    """A fastText `.bin` or `.vec` file. Unset means training fastText on the training rows."""
    size: int = Field(default=128, ge=2)
    """Dimensions of the word embedding. With `vectors.path`, the file's size is used instead."""
    epochs: int | None = Field(default=None, ge=0)
    """fastText's epochs; 0 skips fastText. Unset means enough for ten million words, up to 30."""


class ModelConfig(Section):
    hidden_size: int = Field(default=256, ge=2, multiple_of=2)
    """Size of the decoders' states, and of the encoder's two directions concatenated."""
    encoder_layers: int = Field(default=1, ge=1)
    """Bidirectional GRU layers in the shared encoder."""
    decoder_layers: int = Field(default=1, ge=1)
    """GRU layers in each decoder."""
    attention: Literal["additive", "dot"] = "dot"
    """How a decoder scores the body's words. `additive` is the paper's, and slower."""
    dropout: float = Field(default=0.3, ge=0, le=0.9)
    """Dropout on embeddings, between layers, and before each output layer."""
    word_dropout: float = Field(default=0.1, ge=0, le=0.9)
    """Share of words masked as unknown in training, so that the model learns to copy new words."""
    coverage_weight: float = Field(default=0.1, ge=0)
    """Weight of the coverage loss, which penalises attending to the same word again."""
    word_cues: bool = True
    """Give the encoder features of each word: letter case, repeats in the posting, and salience."""
    hints: bool = True
    """Train the decoders to follow a given category and a given length in words."""


class PretrainedConfig(Section):
    model: str | None = Field(default=None, min_length=1)
    """The name or folder of a Hugging Face model to fine-tune. Unset means none."""
    max_tokens: int = Field(default=384, ge=8, le=16_384)
    """Most subwords that the pretrained model reads, capped at the model's own limit."""
    learning_rate: float | None = Field(default=None, gt=0)
    """The pretrained model's learning rate. Unset means 0.0384 / its hidden size, × 4 for T5."""
    warmup_epochs: float = Field(default=0.3, ge=0)
    """Epochs over which the pretrained model's learning rate rises from zero."""
    frozen_layers: int | None = Field(default=0, ge=0)
    """Freeze the pretrained embeddings and this many lowest encoder layers. Unset freezes none."""


class ClassifierConfig(Section):
    kind: Literal["perceptron", "linear"] = "perceptron"
    """`perceptron` attends over all tokens (Nishino); `linear` reads the first token (Kimura)."""
    loss: Literal["softmax", "binary"] = "softmax"
    """Cross-entropy for the category and the tags. Multi-label categories always use `binary`."""
    lstm_layers: int = Field(default=0, ge=0, le=8)
    """BiLSTM layers of `model.hidden_size` between the encoder and the classifier."""
    dropout_samples: int = Field(default=1, ge=1, le=64)
    """Multi-sample dropout: the loss is the mean over this many dropout masks."""


class TagsConfig(Section):
    variant: TagVariant | None = None
    """Which frequent phrases Kimura's subtask learns to tag. Unset means no subtask."""
    phrases: int = Field(default=100, ge=1, le=10_000)
    """N: the number of phrases mined from each category, or from all rows for `class_free`."""


class TaskSchedule(Section):
    p_th: float = Field(default=0.0, ge=0)
    """The epoch at which this task's weight is half of `lambda_const`."""
    lambda_const: float = Field(default=1.0, gt=0)
    """The weight that this task's loss rises to."""


class ScheduleConfig(Section):
    kind: Literal["sigmoid", "constant"] = "sigmoid"
    """`sigmoid` is eq. 11 of Nishino et al.; `constant` uses `lambda_const` throughout."""
    alpha: float = Field(default=0.5, gt=0)
    """α: how gradually each task's loss weight rises, in epochs."""
    category: TaskSchedule = TaskSchedule()
    phrase: TaskSchedule = TaskSchedule()
    headline: TaskSchedule = TaskSchedule()
    tags: TaskSchedule = TaskSchedule()


class TrainConfig(Section):
    seed: int = Field(default=0, ge=0, lt=2**32)
    """Seeds the initial weights, the order of batches and dropout."""
    epochs: int | None = Field(default=None, ge=1)
    """Most passes over the training rows. Unset means 6 to 20: fewer, the more rows there are."""
    valid_rows: int | None = Field(default=200, ge=10)
    """Most validation rows that score an epoch. `tune` takes at least 2,000. Unset means all."""
    patience: int = Field(default=3, ge=1)
    """Stop after this many epochs with every task switched on and no better validation score."""
    batch_size: int = Field(default=16, ge=1)
    """Postings in a step, for each worker."""
    learning_rate: float = Field(default=0.005, gt=0)
    """Adam's highest learning rate. With a pretrained model, both rates always decay to zero."""
    anneal: bool = True
    """Warm the learning rate up, then lower it to zero. Later epochs win near-ties in score."""
    beta2: float = Field(default=0.98, gt=0, lt=1)
    """Adam's β₂. A short run needs an average of squared gradients that adapts quickly."""
    weight_decay: float = Field(default=0.1, ge=0)
    """AdamW's weight decay."""
    l2: float = Field(default=0.0, ge=0)
    """An L2 penalty on the weights, in place of `train.weight_decay`."""
    model_labelled_weight: float = Field(default=1.0, ge=0, le=100)
    """A model-labelled answer's weight in the loss, relative to a person's for the same task."""
    clip_norm: float | None = Field(default=2.0, gt=0)
    """Largest norm of a step's gradient. Unset means no clipping."""
    average_epochs: float = Field(default=0.0, ge=0)
    """Validate and keep a moving average of the weights over this many epochs; 0 turns it off."""
    precision: Literal["auto", "fp32", "bf16"] = "auto"
    """`auto` trains in bf16 where the hardware has it natively. Prediction always sums in fp32."""
    checkpoint_steps: int = Field(default=500, ge=1)
    """Steps between checkpoints. Every epoch ends with one too."""


class ScoreConfig(Section):
    category: float = Field(default=1.0, ge=0)
    """The category's weight in the overall score, which ranks epochs, trials and promotions."""
    phrase: float = Field(default=1.0, ge=0)
    """The phrase's weight in the overall score."""
    headline: float = Field(default=1.0, ge=0)
    """The headline's weight in the overall score."""


class DecodeConfig(Section):
    beam_size: int = Field(default=4, ge=1, le=64)
    """Hypotheses kept for each posting."""
    length_penalty: float = Field(default=1.0, ge=0)
    """A finished hypothesis scores its log-probability divided by its length to this power."""
    no_repeat: int = Field(default=2, ge=0)
    """Block repeated n-grams of this many words in an output; 0 allows repeats."""
    slack: float = Field(default=2.0, ge=0)
    """Also keep finished hypotheses within this log-probability of the beam, as more candidates."""
    guards: bool = True
    """Filter out candidates with an unsupported claim, or a form that your own outputs avoid."""
    grammar: bool = True
    """With `guards`, keep Japanese outputs from cutting a compound or joining the wrong forms."""
    joint: bool = True
    """Rerank the outputs together, using a linear classifier and the nearest training postings."""
    spans: bool = True
    """With `joint`: rank headlines by `quality`, and compose Japanese ones from whole spans too."""
    shortlist: bool = True
    """Generate only words found in at least two training targets. Any word can still be copied."""
    flag_other_trades: bool = True
    """Flag a posting as `unfamiliar` if it has few of the words that name your board's jobs."""


class ResourcesConfig(Section):
    cpus: int | None = Field(default=None, ge=1)
    """CPUs for each worker. Unset divides the cluster's CPUs among the workers."""
    gpus: int | None = Field(default=None, ge=0, le=1)
    """GPUs for each worker. Unset means `JOBMTL_GPUS`, or one if the cluster has any."""
    memory_gb: float | None = Field(default=None, gt=0)
    """Memory for each worker, which limits how many run at once. Unset means an estimate."""


class Config(Section):
    data: DataConfig = DataConfig()
    text: TextConfig = TextConfig()
    vectors: VectorsConfig = VectorsConfig()
    model: ModelConfig = ModelConfig()
    pretrained: PretrainedConfig = PretrainedConfig()
    classifier: ClassifierConfig = ClassifierConfig()
    tags: TagsConfig = TagsConfig()
    schedule: ScheduleConfig = ScheduleConfig()
    train: TrainConfig = TrainConfig()
    score: ScoreConfig = ScoreConfig()
    decode: DecodeConfig = DecodeConfig()
    resources: ResourcesConfig = ResourcesConfig()
