"""Labels as people write them, made into node labels and edge types that Cypher takes without backticks."""

import re
import unicodedata

NODE_LABELS = frozenset({"Source", "Record", "Case", "Entity", "KgRetired", "KgWorkspace"})
EDGE_TYPES = frozenset({"FROM", "IN", "MENTIONS"})
"""These two are the graph's own."""


def node_label(label: str) -> str:
    """`Location-Name` is `LocationName`; `ORG` and `故障设备` stay."""
    name = "".join(word[0].upper() + word[1:] for word in _words(label))
    return name if name[:1].isalpha() and name not in NODE_LABELS else f"Type{name}"


def edge_type(label: str) -> str:
    """`hasPart` is `HAS_PART`."""
    name = "_".join(_words(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", label))).upper()
    return name if name[:1].isalpha() and name not in EDGE_TYPES else f"RELATION_{name}"


def _words(label: str) -> list[str]:
    return re.findall(r"[^\W_]+", unicodedata.normalize("NFKC", label))
