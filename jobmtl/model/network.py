"""The shared encoder with a head for each task that the data has."""

from torch import Tensor, nn

from jobmtl.config.tree import Config, ModelConfig
from jobmtl.model.batch import Batch
from jobmtl.model.classifier import Classifier
from jobmtl.model.decoder import Decoder
from jobmtl.model.embedding import WordEmbedding
from jobmtl.model.encoder import Encoder
from jobmtl.schema import Task
from jobmtl.text.lexicon import Lexicon

Weights = dict[str, Tensor]


class Network(nn.Module):
    def __init__(self, config: ModelConfig, embedding_size: int, lexicon: Lexicon) -> None:
        super().__init__()
        embedding = WordEmbedding(len(lexicon.vocabulary), embedding_size)
        self.encoder = Encoder(config, embedding)
        self.heads = nn.ModuleDict()
        if lexicon.labels:
            self.heads["category"] = Classifier(config, len(lexicon.labels))
        for task, output in lexicon.outputs.items():
            self.heads[task] = Decoder(config, embedding, output.ids)

    def forward(self, batch: Batch) -> dict[Task, Tensor]:
        """Each task's loss for each posting.

        Every head runs even when no row has its task, since DDP waits for every gradient.
        """
        encoded = self.encoder(batch)
        return {task: self.heads[task](encoded, targets) for task, targets in batch.targets.items()}

    def weights(self) -> Weights:
        """Independent CPU copies, with the shared embedding once."""
        return {name: p.detach().to("cpu", copy=True) for name, p in self.named_parameters()}

    @classmethod
    def restored(cls, config: Config, lexicon: Lexicon, weights: Weights) -> "Network":
        network = cls(config.model, config.vectors.size, lexicon)
        shapes = {name: parameter.shape for name, parameter in network.named_parameters()}
        if shapes != {name: weight.shape for name, weight in weights.items()}:
            raise ValueError("the weights don't fit the settings")
        # Not strict, since the shared embedding is there under only one of its names.
        network.load_state_dict(weights, strict=False)
        return network
