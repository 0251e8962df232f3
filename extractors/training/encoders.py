"""Characters to vectors: a pretrained transformer, or plain embeddings. Both add the passage's role."""

import unicodedata
from collections import defaultdict
from pathlib import Path
from typing import TYPE_CHECKING, Self

import torch
from opencc import OpenCC
from torch import Tensor, nn

from extractors.alphabet import PADDING, UNKNOWN, Alphabet
from graph.errors import KgError

if TYPE_CHECKING:
    from transformers import PreTrainedModel

# Chinese BERT has no curly quotes, long dashes or line breaks.
STAND_INS = {"“": '"', "”": '"', "‘": "'", "’": "'", "—": "-", "–": "-", "…": ".", "\n": ";", "\r": " "}


class CharacterEncoder(nn.Module):
    def __init__(self, vectors: Tensor, roles: int) -> None:
        super().__init__()
        self.width = vectors.shape[1]
        self.characters = nn.Embedding.from_pretrained(vectors, freeze=False)
        self.roles = _zero_embedding(roles, self.width)

    def forward(self, ids: Tensor, lengths: Tensor, roles: Tensor) -> Tensor:
        states: Tensor = self.characters(ids) + self.roles(roles)[:, None]
        return states


class PretrainedEncoder(nn.Module):
    """A Hugging Face encoder fed one token a character, since WordPiece drops spaces and fuses `CRH380A2`."""

    token_ids: Tensor

    def __init__(self, model: "PreTrainedModel", token_ids: list[int], roles: int) -> None:
        """`token_ids` gives the encoder's id for each alphabet entry, then for its opening and closing markers."""
        super().__init__()
        self.model = model
        self.width: int = model.config.hidden_size
        self.register_buffer("token_ids", torch.tensor(token_ids))
        self.roles = _zero_embedding(roles, self.character_vectors().shape[1])

    @classmethod
    def download(cls, name: str, roles: int) -> tuple[Self, Alphabet]:
        from transformers import AutoModel, AutoTokenizer, logging

        logging.set_verbosity_error()
        logging.disable_progress_bar()
        try:
            tokenizer, model = AutoTokenizer.from_pretrained(name), AutoModel.from_pretrained(name)
        except (OSError, ValueError) as error:
            raise KgError(
                f"The encoder {name} could not be loaded. Give --encoder another name or a local folder, "
                f"or set HF_ENDPOINT to a mirror. ({str(error).splitlines()[0]})"
            ) from error
        vocabulary = tokenizer.get_vocab()
        unknown = tokenizer.unk_token_id
        vocabulary[" "] = vocabulary.get("[unused1]", unknown)
        groups = _group_characters({token for token in vocabulary if len(token) == 1})
        reserved = {PADDING: tokenizer.pad_token_id, UNKNOWN: unknown}
        token_ids = [reserved[n] for n in range(len(reserved))] + [vocabulary[token] for token in groups]
        encoder = cls(model, [*token_ids, tokenizer.cls_token_id, tokenizer.sep_token_id], roles)
        return encoder, Alphabet([""] * len(reserved) + list(groups.values()))

    @classmethod
    def untrained(cls, folder: Path, alphabet: Alphabet, roles: int) -> Self:
        """The shape saved in a teacher's folder, ready for its weights."""
        from transformers import AutoConfig, AutoModel

        model = AutoModel.from_config(AutoConfig.from_pretrained(folder))
        return cls(model, [0] * (len(alphabet) + 2), roles)

    def character_vectors(self) -> Tensor:
        vectors: Tensor = self.model.get_input_embeddings()(self.token_ids[:-2])
        return vectors.detach()

    def forward(self, ids: Tensor, lengths: Tensor, roles: Tensor) -> Tensor:
        tokens = self.token_ids[nn.functional.pad(ids, (1, 1), value=PADDING)]
        tokens[:, 0] = self.token_ids[-2]
        tokens[torch.arange(len(ids)), lengths + 1] = self.token_ids[-1]
        mask = torch.arange(tokens.shape[1], device=ids.device) < lengths[:, None] + 2
        vectors = self.model.get_input_embeddings()(tokens) + self.roles(roles)[:, None]
        states: Tensor = self.model(inputs_embeds=vectors, attention_mask=mask).last_hidden_state
        return states[:, 1:-1]


def _zero_embedding(count: int, width: int) -> nn.Embedding:
    return nn.Embedding(count, width, _weight=torch.zeros(count, width))


def _group_characters(tokens: set[str]) -> dict[str, str]:
    """Each token with the characters that read as it, whatever their width, case or script."""
    simplify = OpenCC("t2s").convert
    groups: dict[str, str] = defaultdict(str)
    for character in sorted(tokens | {chr(n) for n in range(9, 0x10000) if not 0xD800 <= n < 0xE000}):
        plain = STAND_INS.get(character) or unicodedata.normalize("NFKC", character).lower()
        if plain.isspace() or unicodedata.category(character) == "Cf":
            plain = " "
        token = next((form for form in (simplify(plain), plain, character) if form in tokens), None)
        if token:
            groups[token] += character
    return groups
