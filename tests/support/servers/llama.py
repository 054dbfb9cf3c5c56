"""llama.cpp's server with a small real model, both found or installed."""

import json
import shutil
import subprocess
import urllib.request
from contextlib import contextmanager
from pathlib import Path

from minutebook.util import system
from support import free_port, wait_until

TOOLS = Path(__file__).parents[3] / ".tools"
MODEL, REVISION = "HuggingFaceTB/SmolLM2-135M-Instruct", "12fd25f77366fa6b3b4b768ec3050bf629380bac"
CONTEXT = 2048  # tokens


@contextmanager
def llama_server(folder, key):
    """Its URL."""
    TOOLS.mkdir(exist_ok=True)
    with system.locked(TOOLS / "llama.lock", 600):
        program, model = _program(), _gguf(MODEL, REVISION)
    port, output = free_port(), folder / "llama-server.out"
    options = {"--model": model, "--host": "127.0.0.1", "--port": port, "--api-key": key}
    options |= {"--ctx-size": CONTEXT, "--parallel": 1, "--threads": 1}  # more threads spin on a busy machine
    command = [program, *(str(word) for option in options.items() for word in option)]
    with output.open("wb") as log, subprocess.Popen(command, stdout=log, stderr=log) as server:
        try:
            wait_until(lambda: server.poll() is not None or _is_ready(port), 60)
            assert server.poll() is None, output.read_text()
            yield f"http://127.0.0.1:{port}/v1"
        finally:
            server.kill()


def _is_ready(port):
    try:
        urllib.request.urlopen(f"http://127.0.0.1:{port}/health", timeout=5).close()
    except OSError:
        return False
    return True


def _program():
    if found := shutil.which("llama-server"):
        return found
    folder = TOOLS / "llama.cpp"
    if not (done := folder / "installed").exists():
        conda = next(filter(None, map(shutil.which, ("micromamba", "mamba", "conda"))), None)
        assert conda, "this test needs llama-server on PATH, or micromamba, mamba or conda to install it"
        shutil.rmtree(folder, ignore_errors=True)
        build = "llama.cpp=*=cpu*"
        command = [conda, "create", "-qy", "-p", folder, "--override-channels", "-c", "conda-forge", build]
        installed = subprocess.run(command, capture_output=True, text=True, check=False)
        assert installed.returncode == 0, installed.stderr
        done.touch()
    return folder / "bin" / "llama-server"


def _gguf(name, revision):
    """The model's own weights in llama.cpp's format. The converter that comes with llama.cpp needs PyTorch."""
    path = TOOLS / f"{Path(name).name}-{revision[:8]}.gguf"
    if path.exists():
        return path
    import gguf
    from huggingface_hub import hf_hub_download

    files = ("config.json", "tokenizer.json", "tokenizer_config.json", "model.safetensors")
    *described, weights = (Path(hf_hub_download(name, file, revision=revision)) for file in files)
    config, tokenizer, chat = (json.loads(file.read_bytes()) for file in described)
    writer = gguf.GGUFWriter(partial := path.with_suffix(".part"), "llama")
    _describe_model(writer, config)
    _describe_tokenizer(writer, tokenizer, config)
    writer.add_chat_template(chat["chat_template"])
    _add_weights(writer, weights, config)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    return partial.rename(path)


def _describe_model(writer, config):
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])


def _describe_tokenizer(writer, tokenizer, config):
    from gguf import TokenType

    vocabulary, merges = tokenizer["model"]["vocab"], tokenizer["model"]["merges"]
    tokens, special = sorted(vocabulary, key=vocabulary.get), {added["content"] for added in tokenizer["added_tokens"]}
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types([TokenType.CONTROL if token in special else TokenType.NORMAL for token in tokens])
    writer.add_token_merges(merges)
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_add_bos_token(False)


def _add_weights(writer, path, config):
    import gguf
    import numpy as np
    import safetensors

    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    kinds = gguf.GGMLQuantizationType
    heads = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}
    for name, stored in safetensors.deserialize(path.read_bytes()):
        weights = gguf.dequantize(np.frombuffer(stored["data"], np.uint8), kinds.BF16).reshape(stored["shape"])
        if count := heads.get(name.split(".")[-2]):  # llama.cpp rotates adjacent pairs, and transformers halves
            weights = weights.reshape(count, 2, -1, weights.shape[1]).swapaxes(1, 2).reshape(weights.shape)
        kind = kinds.Q8_0 if weights.ndim == 2 else kinds.F32
        writer.add_tensor(names.get_name(name, try_suffixes=[".weight"]), gguf.quantize(weights, kind), raw_dtype=kind)
