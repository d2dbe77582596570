"""A real OpenAI-compatible server on loopback: llama.cpp, with a small chat model.

`make install` runs this module to fetch and convert the model, and tests stay offline.
"""

import json
import platform
import shutil
from contextlib import contextmanager, suppress
from pathlib import Path

import gguf
import httpx
import pytest
from huggingface_hub import snapshot_download
from safetensors.torch import load_file

from jobmtl.demo import free_port
from tests.support import running, wait_for

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
KEY = "made-up-key-7be20d"
SLOTS, CONTEXT = 2, 8192
_VENV = Path(__file__).parents[1] / ".venv"
_WEIGHTS = _VENV / "chat-model.gguf"


@contextmanager
def real_llm(log_path):
    """Yields the base URL, the model's name and the API key, once the server answers."""
    program = shutil.which("llama-server") or shutil.which(_VENV / "llama/bin/llama-server")
    if not (program and _WEIGHTS.exists()):
        missing = "This test needs llama.cpp: put llama-server or micromamba on PATH, then run "
        # conda-forge may have no build for another processor.
        end = pytest.fail if platform.machine() == "x86_64" else pytest.skip
        end(missing + "`make install`.")
    port = free_port()
    url = f"http://127.0.0.1:{port}"
    options = {
        "--model": _WEIGHTS,
        "--alias": MODEL,
        "--host": "127.0.0.1",
        "--port": port,
        "--api-key": KEY,
        "--parallel": SLOTS,
        "--ctx-size": SLOTS * CONTEXT,
        # Its threads wait for each other, so on a busy machine one is faster than two.
        "--threads": 1,
        "--temp": 0,
    }
    arguments = [program, *(str(part) for option in options.items() for part in option)]

    def is_ready():
        assert server.poll() is None, log_path.read_text()
        with suppress(httpx.TransportError):
            return httpx.get(f"{url}/health", trust_env=False).is_success

    with running(arguments, log_path) as server:
        wait_for(is_ready)
        yield f"{url}/v1", MODEL, KEY


def convert(folder, path):
    """To GGUF, for this model only. conda-forge's llama.cpp comes without its converter."""
    config, tokenizer, chat = (
        json.loads((folder / f"{name}.json").read_bytes())
        for name in ("config", "tokenizer", "tokenizer_config")
    )
    writer = gguf.GGUFWriter(path, "llama")
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])

    ids = tokenizer["model"]["vocab"]
    tokens = sorted(ids, key=ids.get)
    special = {added["content"]: gguf.TokenType.CONTROL for added in tokenizer["added_tokens"]}
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types([special.get(token, gguf.TokenType.NORMAL) for token in tokens])
    writer.add_token_merges(tokenizer["model"]["merges"])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_chat_template(chat["chat_template"])

    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    head_size = config["hidden_size"] // config["num_attention_heads"]
    for name, tensor in load_file(folder / "model.safetensors").items():
        if name.endswith(("q_proj.weight", "k_proj.weight")):
            # Transformers rotates the two halves of a head together, and llama.cpp neighbours.
            tensor = tensor.unflatten(0, (-1, 2, head_size // 2)).transpose(1, 2).flatten(0, 2)
        kind = gguf.GGMLQuantizationType["Q8_0" if tensor.ndim == 2 else "F32"]
        values = gguf.quantize(tensor.float().numpy(), kind)
        writer.add_tensor(names.get_name(name, [".weight"]), values, raw_dtype=kind)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


if __name__ == "__main__":
    files = ["config.json", "tokenizer*.json", "model.safetensors"]
    convert(Path(snapshot_download(MODEL, allow_patterns=files)), _WEIGHTS)
