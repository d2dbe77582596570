"""The Hugging Face models that tests load. `make install` fetches them, and tests stay offline."""

from pathlib import Path

ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
T5 = "google/flan-t5-small"
MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"

_SMALL_BERT = {
    "hidden_size": 32,
    "num_hidden_layers": 2,
    "num_attention_heads": 2,
    "hidden_dropout_prob": 0.0,
}
_SMALL_T5 = {
    "d_model": 32,
    "d_ff": 64,
    "d_kv": 8,
    "num_heads": 2,
    "num_layers": 2,
    "dropout_rate": 0.0,
}


def shrunk(name: str, folder: Path) -> str:
    """A model's real tokenizer and architecture, at a toy size and with random weights."""
    import torch
    import transformers as hf

    torch.manual_seed(0)
    if name == T5:
        config = hf.AutoConfig.from_pretrained(name, num_decoder_layers=2, **_SMALL_T5)
        model = hf.AutoModelForSeq2SeqLM.from_config(config)
    else:
        config = hf.AutoConfig.from_pretrained(name, intermediate_size=64, **_SMALL_BERT)
        model = hf.AutoModel.from_config(config)
    model.save_pretrained(folder)
    hf.AutoTokenizer.from_pretrained(name).save_pretrained(folder)
    return str(folder)


if __name__ == "__main__":
    from huggingface_hub import snapshot_download

    for model in (ENCODER, T5, MULTILINGUAL):
        weights = ["model.safetensors"] * (model != MULTILINGUAL)
        snapshot_download(model, allow_patterns=["config.json", "*token*.json", *weights])
