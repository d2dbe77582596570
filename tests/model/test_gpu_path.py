"""The branches that a GPU takes.

A `meta` tensor has no values, so anything that would make the host wait for a device raises.
"""

from functools import partial

import pytest
import safetensors.torch
import torch

from jobmtl.inference import beam
from jobmtl.inference.beam import BeamConstraints
from jobmtl.inference.predictor import Predictor
from jobmtl.model import runtime
from jobmtl.model.decoder import PointerGeneratorState
from jobmtl.training import step as learning
from jobmtl.training.loop import train_alone
from jobmtl.training.step import ProcessGroup
from tests.support import CPU, batch_of, english, learner_for, prepare, shard, tiny

META = torch.device("meta")
both_presets = pytest.mark.parametrize("preset", ["default", "paper"])


@both_presets
def test_a_training_step_never_reads_a_value(preset, monkeypatch):
    on_cpu, prepared = learner_for(english(12), {"model.dropout": 0.3}, preset)
    # Autocast and the fused kernels don't exist for `meta`.
    monkeypatch.setattr(learning, "autocast_to", lambda *_: torch.enable_grad())
    monkeypatch.setattr(torch.optim, "Adam", lambda weights, **_: torch.optim.SGD(weights))
    clip = torch.nn.utils.clip_grad_norm_
    monkeypatch.setattr(torch.nn.utils, "clip_grad_norm_", lambda *a, **_: clip(*a))
    learner = learning.Learner(on_cpu.network, prepared.config, ProcessGroup(device=META), 1)
    assert learner.step(shard(prepared, range(12)), 0).is_meta
    assert all(weight.grad.is_meta for weight in learner.network.parameters())


@both_presets
def test_the_beam_reads_no_value_before_its_eighth_word(preset, monkeypatch):
    learner, prepared = learner_for(english(12), preset=preset)
    network = learner.network.to(META).eval()
    monkeypatch.setattr(beam, "_by_posting", lambda found, count: [[]] * count)
    with torch.inference_mode():
        encoded = network.encoder(batch_of(prepared, 0, 1).to(META))
        state = PointerGeneratorState.start(network.heads["headline"].for_search(3), encoded)
        ids, biases = state.words_BX, state.words_BX.float()
        state = state.with_hints(ids[:, 0], ids[:, 0], 9)
        constraints = BeamConstraints(biases, biases, ids, ids, ids[:, :1], ids[:, :1])
        search = partial(beam.beam_search, state, ids < 0, config=prepared.config.decode)
        assert search(max_words=6, constraints=constraints) == [[], []]
        with pytest.raises((RuntimeError, NotImplementedError), match="meta"):
            search(max_words=7, constraints=constraints)


@pytest.mark.parametrize(("native", "expected"), [(True, "bf16"), (False, "fp32")])
def test_bf16_is_chosen_only_where_it_is_native(monkeypatch, native, expected):
    # A T4 and an older Xeon both say yes if emulation counts.
    monkeypatch.setattr(
        torch.cuda, "is_bf16_supported", lambda including_emulation: native or including_emulation
    )
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: {"avx512_bf16": native})
    for device in (CPU, torch.device("cuda")):
        assert runtime.choose_precision("auto", device) == expected


def test_weights_leave_as_independent_copies_even_from_one_flat_buffer():
    learner, prepared = learner_for(english(12))
    parameters = list(learner.network.parameters())
    flat = torch.nn.utils.parameters_to_vector(parameters).detach()
    torch.nn.utils.vector_to_parameters(flat, parameters)
    weights, before = learner.network.weights(), flat.clone()
    flat.zero_()
    saved = safetensors.torch.load(safetensors.torch.save(weights))
    restored = prepared.new_network(prepared.config)
    torch.nn.init.zeros_(restored.encoder.embedding.weight)
    restored.load_weights(saved)
    assert torch.equal(torch.nn.utils.parameters_to_vector(restored.parameters()), before)
    assert restored.heads["phrase"].embedding is restored.encoder.embedding


@both_presets
@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
def test_a_model_trained_on_a_gpu_predicts_alike_on_a_cpu(preset):
    settings = {"train.epochs": 12, "train.precision": "auto", "text.vocabulary_size": 12}
    prepared = prepare(english(240), english(9, seed=1), tiny(settings, preset))
    trained = train_alone(prepared, prepared.config, lambda event: None, torch.device("cuda"))
    assert trained.best.scores["accuracy"] == 1

    def headlines(device):
        network = prepared.new_network(prepared.config).to(device)
        network.load_weights(trained.weights)
        predictor = Predictor(network, prepared.lexicon, prepared.config, prepared.salience)
        return [
            result.headline for result in predictor.predict_many(p.body for p in prepared.valid)
        ]

    assert headlines("cuda") == headlines("cpu")
