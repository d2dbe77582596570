"""The parts that come from Hugging Face compute what the library's own do."""

from dataclasses import replace

import pytest
import torch
import torch.nn.functional as F
import transformers as hf

from jobmtl.model.kernels.attention import quickest_attention
from jobmtl.model.pretrained import T5 as T5Layers
from jobmtl.model.pretrained import Transformer
from jobmtl.training.schedule import learning_rates
from tests.hub import ENCODER, T5
from tests.support import batch_of, english, learner_for, shard, tiny

TEXTS = ["We seek a night nurse for our clinic in the Bronx.", "Bus driver"]
SMALL = {"vocab_size": 50, "hidden_size": 16, "num_hidden_layers": 2, "num_attention_heads": 2}


def test_the_encoder_starts_as_the_library_loads_it():
    learner, prepared = learner_for(english(12), {"pretrained.model": ENCODER}, "pretrained")
    bodies = [posting.body for posting in english(12)]
    inputs = hf.AutoTokenizer.from_pretrained(ENCODER)(bodies, padding=True, return_tensors="pt")
    expected = hf.AutoModel.from_pretrained(ENCODER)(**inputs).last_hidden_state
    encoded = learner.network.eval().encoder(batch_of(prepared, *range(12)))
    actual, is_token = encoded.tokens_BPD[~encoded.padding_BP], inputs["attention_mask"].bool()
    torch.testing.assert_close(actual, expected[is_token], atol=1e-4, rtol=0)


def toy_t5(kind, **settings):
    torch.manual_seed(0)
    config = hf.AutoConfig.for_model(
        kind, vocab_size=32128, d_model=16, d_kv=4, d_ff=16, num_layers=2, num_heads=2, **settings
    )
    return hf.AutoModelForSeq2SeqLM.from_config(config)


@pytest.mark.parametrize("kind", ["flan", "t5", "mt5", "umt5"])
@torch.no_grad()
def test_t5s_layers_give_the_librarys_probabilities_at_once_and_from_the_cache(kind):
    model = (
        hf.AutoModelForSeq2SeqLM.from_pretrained(T5) if kind == "flan" else toy_t5(kind)
    ).eval()
    inputs = hf.AutoTokenizer.from_pretrained(T5)(TEXTS, padding=True, return_tensors="pt")
    previous = torch.tensor([[0, 5190, 10444, 5], [0, 5703, 2535, 1]])
    expected = model(**inputs, decoder_input_ids=previous).logits.log_softmax(dim=-1)

    transformer, padding = Transformer(model), inputs["attention_mask"] == 0
    t5: T5Layers = transformer.t5
    body = t5.project_body(transformer(inputs["input_ids"], padding))
    embedded = t5.embedding(previous)[:, None]
    steps, past = [], []
    for step in embedded.split(1, dim=2):
        hidden, past = t5(step, body, padding, past)
        steps.append(hidden)
    for hidden in (t5(embedded, body, padding, [])[0], torch.cat(steps, dim=2)):
        actual = (hidden[:, 0] @ t5.readout.weight.T).log_softmax(dim=-1)
        torch.testing.assert_close(actual, expected, atol=2e-3, rtol=0)


@torch.no_grad()
def test_t5s_cache_survives_reordering_beams_and_selecting_rows(t5):
    learner, prepared = learner_for(english(12), preset=t5)
    network = learner.network.eval()
    start = network.heads["headline"].init_state(network.encoder(batch_of(prepared, 0, 1)))

    def after(state, *steps):
        for words in steps:
            output, state = state.step(torch.tensor(words), None)
        return output, state

    two_beams = after(start, [[2], [2]])[1].reorder_beams(torch.zeros(2, 2, dtype=torch.long))
    swapped = after(two_beams, [[4, 5], [6, 7]])[1].reorder_beams(torch.tensor([[1, 0], [1, 1]]))
    branched = after(swapped.select_rows(torch.tensor([1])), [[8, 9]])[0]
    straight = after(start.select_rows(torch.tensor([1])), [[2]], [[7]], [[9]])[0]
    torch.testing.assert_close([x[:, 1:] for x in branched], list(straight), atol=1e-4, rtol=0)


@pytest.mark.parametrize(
    "kind",
    [
        "bert",
        "roberta",
        "xlm-roberta",
        "distilbert",
        "mpnet",
        "electra",
        "albert",
        "deberta-v2",
        "modernbert",
        "bart",
    ],
)
def test_any_encoder_ignores_padding_and_learns_above_its_frozen_layers(kind):
    extra = {"pad_token_id": 1, "decoder_attention_heads": 2, "decoder_layers": 1}
    transformer = Transformer.build(
        hf.AutoConfig.for_model(kind, **SMALL, **extra).to_dict(), False
    )
    transformer.eval().freeze(1)
    ids = torch.tensor([[5, 6, 7, -1, -1, -1, -1, -1]])
    states = transformer(ids, ids < 0)[:, :3]
    torch.testing.assert_close(states, transformer(ids[:, :3], ids[:, :3] < 0), atol=1e-5, rtol=0)
    assert states.shape[-1] == transformer.size
    with torch.autocast("cpu", torch.bfloat16):
        rounded = transformer(ids, ids < 0)[:, :3]
    torch.testing.assert_close(rounded.float(), states, atol=0.1, rtol=0)
    rounded[..., 0].sum().backward()
    assert transformer.encoder.get_input_embeddings().weight.grad is None
    assert any(p.grad is not None and p.grad.any() for p in transformer.parameters())


@pytest.mark.parametrize(("frozen", "moved"), [(None, "e01"), (0, "01"), (1, "1"), (9, "")])
def test_frozen_layers_stay_as_they_were(bert, frozen, moved):
    learner, prepared = learner_for(english(12), {"pretrained.frozen_layers": frozen}, bert)
    learner.steps_per_epoch = 4
    for step in range(3):
        learner.step(shard(prepared, range(12)), step)
    changed = {
        name.split(".")[3] if ".layer." in name else "e"
        for name, weight in learner.averaged.transformer.named_parameters()
        if not weight.equal(torch.tensor(prepared.pretrained[name]))
    }
    assert changed == set(moved)


def test_only_the_pretrained_weights_warm_up_and_both_rates_then_fall():
    settings = {"train.epochs": 4, "pretrained.warmup_epochs": 2, "pretrained.learning_rate": 0.004}
    rates = [
        learning_rates(tiny(settings, "pretrained"), 1.0, progress, 4) for progress in (0, 1, 2, 4)
    ]
    assert rates == [
        pytest.approx(r) for r in [(0.01, 0), (0.0075, 0.0015), (0.005, 0.002), (0, 0)]
    ]
    assert learning_rates(tiny(settings, "paper"), None, 3, 4)[0] == 0.01


@pytest.mark.parametrize(
    "mask", [None, torch.tensor([[True, True, False]]), torch.tensor([[0.5, -1, -torch.inf]])]
)
def test_unfused_attention_equals_the_fused_kernel(mask):
    torch.manual_seed(0)
    inputs = [torch.randn(2, 2, 3, 4, dtype=torch.float64, requires_grad=True) for _ in range(3)]
    mask = mask.double() if mask is not None and mask.is_floating_point() else mask

    def run_attention():
        output = F.scaled_dot_product_attention(*inputs, attn_mask=mask)
        return output.grad_fn.name(), (output, torch.autograd.grad(output.square().sum(), inputs))

    fused_kernel, fused = run_attention()
    with torch.autocast("cpu", torch.bfloat16), quickest_attention():
        unfused_kernel, unfused = run_attention()
    assert unfused_kernel != fused_kernel
    torch.testing.assert_close(unfused, fused)


def test_a_plain_classifier_has_no_decoder_and_no_word_embedding(t5):
    postings = [replace(posting, headline=None, phrase=None) for posting in english(12)]
    names = learner_for(postings, preset=t5)[0].network.weights()
    assert all(n.startswith(("encoder.transformer.encoder.", "heads.category.")) for n in names)
