"""Download ibm-granite/granite-4.0-350m (Apache-2.0) and convert it to GGUF."""

import json
from pathlib import Path

import gguf
import numpy
import safetensors
from huggingface_hub import snapshot_download

REPOSITORY = "ibm-granite/granite-4.0-350m"
Q8_0 = gguf.GGMLQuantizationType.Q8_0

# GGUF's name for each figure of config.json. Every layer of this size attends, so it is a plain "granite".
WHOLE_NUMBERS = {
    "block_count": "num_hidden_layers",
    "context_length": "max_position_embeddings",
    "embedding_length": "hidden_size",
    "feed_forward_length": "shared_intermediate_size",
    "vocab_size": "vocab_size",
    "attention.head_count": "num_attention_heads",
    "attention.head_count_kv": "num_key_value_heads",
}
FRACTIONS = {
    "attention.layer_norm_rms_epsilon": "rms_norm_eps",
    "attention.scale": "attention_multiplier",
    "embedding_scale": "embedding_multiplier",
    "logit_scale": "logits_scaling",
    "residual_scale": "residual_multiplier",
    "rope.freq_base": "rope_theta",
}


def download():
    return Path(snapshot_download(REPOSITORY))


def convert(source, target, quantized):
    """With 8-bit weights, or else in full."""
    config = json.loads((source / "config.json").read_text())
    head_size = config["hidden_size"] // config["num_attention_heads"]
    partial = target.with_suffix(".partial")
    writer = gguf.GGUFWriter(partial, "granite")
    writer.add_name(REPOSITORY.partition("/")[2])
    writer.add_file_type(gguf.LlamaFileType.MOSTLY_Q8_0 if quantized else gguf.LlamaFileType.ALL_F32)
    writer.add_quantization_version(gguf.GGML_QUANT_VERSION)
    writer.add_rope_dimension_count(head_size)
    for table, add in ((WHOLE_NUMBERS, writer.add_uint32), (FRACTIONS, writer.add_float32)):
        for key, name in table.items():
            add(f"granite.{key}", config[name])
    add_vocabulary(writer, source, config)
    for name, weights in tensors(source, config["num_hidden_layers"], head_size):
        if weights.ndim == 1 or not quantized:
            writer.add_tensor(name, weights)
        else:
            writer.add_tensor(name, gguf.quantize(weights, Q8_0), raw_dtype=Q8_0)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    partial.rename(target)


def add_vocabulary(writer, source, config):
    tokenizer = json.loads((source / "tokenizer.json").read_text())
    tokens = {id: (text, gguf.TokenType.NORMAL) for text, id in tokenizer["model"]["vocab"].items()}
    for added in tokenizer["added_tokens"]:
        kind = gguf.TokenType.CONTROL if added["special"] else gguf.TokenType.USER_DEFINED
        tokens[added["id"]] = added["content"], kind
    texts, kinds = zip(*(tokens[id] for id in range(config["vocab_size"])), strict=True)
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("dbrx")
    writer.add_token_list(texts)
    writer.add_token_types(kinds)
    gguf.SpecialVocab(source, load_merges=True).add_to_gguf(writer, quiet=True)


def tensors(source, layers, head_size):
    """Each under its GGUF name, as 32-bit floats."""
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.GRANITE, layers)
    for name, stored in sorted(safetensors.deserialize((source / "model.safetensors").read_bytes())):
        bfloat16 = numpy.frombuffer(stored["data"], numpy.uint8)
        weights = gguf.dequantize(bfloat16, gguf.GGMLQuantizationType.BF16).reshape(stored["shape"])
        parts = {name.replace("shared_mlp.output_linear", "mlp.down_proj"): weights}
        if "shared_mlp.input_linear" in name:  # The gate and the up projection, stacked.
            halves = (name.replace("shared_mlp.input_linear", f"mlp.{half}_proj") for half in ("gate", "up"))
            parts = dict(zip(halves, numpy.vsplit(weights, 2), strict=True))
        elif "q_proj" in name or "k_proj" in name:
            # Rotary positions pair row i of a head with row i + half; llama.cpp wants each pair adjacent.
            paired = numpy.arange(len(weights)).reshape(-1, 2, head_size // 2).transpose(0, 2, 1)
            parts = {name: weights[paired.ravel()]}
        for part, values in parts.items():
            yield names.get_name(part, try_suffixes=(".weight",)), values
