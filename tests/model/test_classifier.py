"""The category head's kinds, and the tagger beside it."""

from dataclasses import replace

import pytest
import torch
import torch.nn.functional as F
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence

from jobmtl.model.batch import NO_LABEL
from jobmtl.model.heads import label_loss
from jobmtl.model.recurrent import StackedBiLSTM
from jobmtl.training.subtask import with_tags
from tests.support import batch_of, english, learner_for, shard

SHINRA = {"classifier.kind": "linear", "classifier.lstm_layers": 2, "classifier.dropout_samples": 5}


def test_the_losses_are_torchs_own_and_zero_without_a_label():
    logits, labels = torch.randn(3, 4), torch.tensor([[2, NO_LABEL], [0, 3], [NO_LABEL] * 2])
    targets = torch.tensor([[0, 0, 1, 0], [1, 0, 0, 1], [0, 0, 0, 0.0]])
    binary = F.binary_cross_entropy_with_logits(logits, targets, reduction="none").sum(dim=1)
    torch.testing.assert_close(label_loss(logits, labels, True), binary * targets.any(dim=1))
    softmax = F.cross_entropy(logits, targets, reduction="none")
    torch.testing.assert_close(label_loss(logits, labels, False), softmax)


def test_the_stack_is_a_packed_bidirectional_lstm():
    ours, theirs = (
        StackedBiLSTM(5, 6, 3),
        torch.nn.LSTM(5, 3, 3, batch_first=True, bidirectional=True),
    )
    layers = [lstm for pair in zip(ours.forwards, ours.backwards, strict=True) for lstm in pair]
    weights = torch.nn.utils.parameters_to_vector(p for lstm in layers for p in lstm.parameters())
    torch.nn.utils.vector_to_parameters(weights, theirs.parameters())
    tokens, lengths = torch.randn(2, 7, 5), torch.tensor([7, 3])
    gaps = torch.arange(7) >= lengths[:, None]
    expected = pad_packed_sequence(theirs(pack_padded_sequence(tokens, lengths, True))[0], True)[0]
    torch.testing.assert_close(ours(tokens, gaps)[~gaps], expected[~gaps])


@torch.no_grad()
def test_several_draws_of_dropout_steady_the_loss_and_keep_its_mean():
    def losses(samples):
        settings = SHINRA | {"classifier.dropout_samples": samples, "model.dropout": 0.5}
        learner, prepared = learner_for(english(12), settings)
        batch, head = batch_of(prepared, 0), learner.network.heads["category"]
        encoded = learner.network.encoder(batch)
        return torch.cat([head(encoded, batch.targets["category"]) for _ in range(200)])

    one, many = losses(1), losses(16)
    assert many.std() < 0.4 * one.std() and abs(many.mean() - one.mean()) < 0.3 * one.std()


@pytest.mark.parametrize("variant", ["with_common", "without_common", "class_free"])
@pytest.mark.parametrize("encoder", ["gru", "bert"])
def test_the_subtask_and_the_shinra_head_learn_beside_the_decoders(encoder, variant, bert):
    postings = english(24)
    postings[0] = replace(postings[0], categories=())
    settings = SHINRA | {"tags.variant": variant, "classifier.loss": "binary", "train.epochs": 40}
    learner, prepared = learner_for(postings, settings, bert if encoder == "bert" else "default")
    losses = [learner.step(shard(prepared, range(24)), step) for step in range(80)]
    assert list(prepared.examples.targets) == ["category", "phrase", "headline", "tags"]
    assert (losses[-1] < 0.7 * losses[0]).all()
    together = learner.network.eval()(batch_of(prepared, *range(24)))
    for row in (0, 5):
        alone = learner.network(batch_of(prepared, row))
        torch.testing.assert_close(
            alone, {head: loss[row, None] for head, loss in together.items()}, atol=1e-4, rtol=1e-4
        )


def test_a_phrase_holds_no_special_token_and_no_word_that_the_vocabulary_lacks(bert):
    # In each row the words that come once stand in the same places, and so have the same ids.
    postings = [
        replace(p, body=f"{p.headline.split()[-1]} x{p.id[2:]} {p.phrase}") for p in english(9)
    ]
    _, prepared = learner_for(
        postings, {"tags.variant": "without_common", "text.output_min_count": 0}
    )
    found = with_tags(prepared.examples, prepared.lexicon, prepared.config.tags)[1]
    assert found["Care"] == ["Night Nurse"]
    postings = [replace(posting, body=posting.phrase) for posting in postings]
    _, prepared = learner_for(postings, {"tags.variant": "with_common"}, bert)
    assert prepared.examples.targets["tags"].rows()[1] == [0, 3, 4, 0]
