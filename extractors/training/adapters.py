"""Training less than the whole encoder: frozen lower layers, or LoRA over float or 4-bit weights."""

from importlib.util import find_spec
from typing import Any

import torch

from extractors.training.device import DEVICE, HAS_BFLOAT16
from extractors.training.encoders import PretrainedEncoder
from extractors.training.settings import Teaching
from graph.errors import KgError, MissingExtraError


def four_bit_loading() -> dict[str, Any]:
    """Arguments for `from_pretrained`."""
    from transformers import BitsAndBytesConfig

    if find_spec("bitsandbytes") is None:
        raise MissingExtraError("--qlora", "qlora")
    if DEVICE == "cpu" and not HAS_BFLOAT16:
        raise KgError("--qlora needs a CUDA GPU, or a processor with bfloat16. Use --lora 8 on this one.")
    config = BitsAndBytesConfig(load_in_4bit=True, bnb_4bit_quant_type="nf4")
    return {"quantization_config": config, "device_map": {"": DEVICE}}


def narrow(encoder: PretrainedEncoder, teaching: Teaching) -> None:
    model = encoder.model
    if teaching.lora:
        encoder.model = _with_lora(model, teaching.lora)
    elif frozen := round(teaching.freeze * model.config.num_hidden_layers):
        lowest = ("embeddings.", *(f"layer.{number}." for number in range(frozen)))
        for name, parameter in model.named_parameters():
            parameter.requires_grad_(not any(part in name for part in lowest))


def merge(encoder: PretrainedEncoder, teaching: Teaching) -> None:
    """Fold the adapters into the weights, so that a saved teacher needs no peft."""
    from peft import get_peft_model_state_dict, set_peft_model_state_dict

    adapted: Any = encoder.model
    if teaching.qlora:
        # Rounding the sum back to 4 bits would lose most of what the adapters learned.
        learned = get_peft_model_state_dict(adapted, save_embedding_layers=False)
        adapted = _with_lora(adapted.unload().dequantize(torch.float32), teaching.lora)
        set_peft_model_state_dict(adapted, learned)
    encoder.model = adapted.merge_and_unload()


def _with_lora(model: Any, rank: int) -> Any:
    from peft import LoraConfig, get_peft_model

    return get_peft_model(model, LoraConfig(r=rank, lora_alpha=2 * rank, target_modules="all-linear"))
