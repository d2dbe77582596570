"""The head of Kimura's subtask: a linear IOB2 tagger on every token. Only training uses it."""

from torch import Tensor, nn

from jobmtl.model.encoder import Encoded
from jobmtl.model.labelling import label_layer, label_loss


class Tagger(nn.Module):
    def __init__(self, size: int, classes: int, binary: bool) -> None:
        """The tags are O, then B and I for the common phrases and for each class's own."""
        super().__init__()
        self.output = label_layer(size, 3 + 2 * classes)
        self.binary = binary

    def forward(self, encoded: Encoded, tags_BP: Tensor) -> Tensor:
        """Each posting's loss, summed over its tokens."""
        return label_loss(self.output(encoded.tokens_BPD), tags_BP[..., None], self.binary).sum(1)
