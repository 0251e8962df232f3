"""Labels that a tiny random encoder can learn in seconds, and such encoders."""

import string
from itertools import product

import torch
import transformers
from tokenizers.pre_tokenizers import ByteLevel

from tests.helpers import WORK_ORDERS, example

# CRH380A2 is one WordPiece, and its two halves are two mentions.
EXAMPLES = [
    example(f"{{C|{train}}}{{P|{car}车}}{part}{{S|{symptom}}}，{{M|{measure}}}")
    for train, car, part, symptom, measure in product(
        ["CRH380A", "CRH2A"], "1234", ["受电弓", "车门"], ["故障", "异响", "卡滞"], ["更换", "复位", "切除"]
    )
]
ENGLISH = [
    example(f"{{M|{action}}} {{P|{part}}}{{C|{number}}} - {{S|{state}}}")
    for action, part, number, state in product(
        ["Replace", "check"], ["oil pump", "hose", "fan belt"], "1234", ["leaking", "not working", "worn"]
    )
]
WORDS = ["replace", "check", "oil", "pump", "pump2", "hose", "fan", "belt", "leak", "##ing", "not", "work", "worn"]


def save_encoder(folder, family="Bert"):
    if family == "Roberta":
        tokens = ["<s>", "<pad>", "</s>", "<unk>", "<mask>", *sorted(ByteLevel.alphabet())]
        tokenizer = transformers.RobertaTokenizer(vocab={token: n for n, token in enumerate(tokens)}, merges=[])
    else:
        characters = {*"".join(e.passage.text for e in EXAMPLES + WORK_ORDERS).lower(), *string.ascii_lowercase, *",-"}
        tokens = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *sorted(characters), *WORDS, "##1", "##2", "##3", "##4"]
        tokenizer = transformers.BertTokenizer(vocab={token: n for n, token in enumerate(tokens)})
    tokenizer.save_pretrained(folder)
    torch.manual_seed(0)
    shape = {"hidden_size": 64, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 64}
    shape |= {"embedding_size": 16} if family in ("Albert", "Electra") else {}
    config = getattr(transformers, f"{family}Config")(vocab_size=len(tokens), **shape)
    getattr(transformers, f"{family}Model")(config).save_pretrained(folder)
    return folder
