"""Convert a SmolLM2 model to a Q8_0 GGUF file for llama-server: to_gguf.py REPO OUT

conda-forge's llama.cpp has no converter. This one needs only gguf, numpy and huggingface_hub,
and knows only SmolLM2: a Llama in one safetensors file of bfloat16.
"""

import argparse
import json
from pathlib import Path

import gguf
import numpy as np
from huggingface_hub import hf_hub_download

Q8_0 = gguf.GGMLQuantizationType.Q8_0


def add_architecture(writer, config):
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])


def add_tokenizer(writer, config, repo):
    tokenizer = read_json(repo, "tokenizer.json")
    vocabulary = tokenizer["model"]["vocab"]
    special = {token["id"] for token in tokenizer["added_tokens"]}
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(sorted(vocabulary, key=vocabulary.get))
    writer.add_token_types(
        [
            gguf.TokenType.CONTROL if index in special else gguf.TokenType.NORMAL
            for index in range(len(vocabulary))
        ]
    )
    writer.add_token_merges(tokenizer["model"]["merges"])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_add_bos_token(False)
    writer.add_chat_template(read_json(repo, "tokenizer_config.json")["chat_template"])


def add_weights(writer, config, repo):
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    rotated = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}
    for name, weights in read_tensors(download(repo, "model.safetensors")):
        if heads := rotated.get(name.split(".")[-2]):
            # Rotary embedding pairs a head's two halves in transformers, and neighbours here.
            halves = weights.reshape(heads, 2, -1, weights.shape[1])
            weights = halves.swapaxes(1, 2).reshape(weights.shape)
        name = names.get_name(name, (".weight",))
        if weights.ndim == 2:
            writer.add_tensor(name, gguf.quantize(weights, Q8_0), raw_dtype=Q8_0)
        else:
            writer.add_tensor(name, weights)


def read_tensors(path):
    """numpy has no bfloat16, but one is the upper half of a float32."""
    content = memoryview(path.read_bytes())
    header_end = 8 + int.from_bytes(content[:8], "little")
    header = json.loads(bytes(content[8:header_end]))
    header.pop("__metadata__", None)
    for name, tensor in header.items():
        if tensor["dtype"] != "BF16":
            raise SystemExit(f"{name} is {tensor['dtype']}, and only BF16 can be read.")
        start, end = tensor["data_offsets"]
        halves = np.frombuffer(content[header_end + start : header_end + end], "<u2")
        yield name, (halves.astype("<u4") << 16).view("<f4").reshape(tensor["shape"])


def download(repo, name):
    """One file, by its name: a mirror of the Hub may not list a repository's files."""
    return Path(hf_hub_download(repo, name))


def read_json(repo, name):
    return json.loads(download(repo, name).read_text(encoding="utf-8"))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repo")
    parser.add_argument("out")
    arguments = parser.parse_args()

    config = read_json(arguments.repo, "config.json")
    writer = gguf.GGUFWriter(arguments.out, "llama")
    add_architecture(writer, config)
    add_tokenizer(writer, config, arguments.repo)
    add_weights(writer, config, arguments.repo)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


if __name__ == "__main__":
    main()
