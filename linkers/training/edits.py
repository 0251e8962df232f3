"""Learning which differences between two names keep the meaning."""

import random
from itertools import combinations

import numpy as np
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression

from linkers.edits import Clues
from linkers.model_folder import Weights
from linkers.pairs import things
from linkers.training.triplets import Sampler

MOST_WORDINGS = 8
MOST_PAIRS = 70_000
DRAWS = 2
MOST_CLUES = 40_000


def learn_edits(sampler: Sampler, clues: Clues, seed: int) -> Weights:
    """From aliases, against near misses, names that hold another, and names with a word slipped in."""
    chance, mined, names = random.Random(seed), sampler.mine(None), set(sampler.names)
    same = [pair for own in things(sampler.links.pairs).values() for pair in combinations(own[:MOST_WORDINGS], 2)]
    triplets = [triplet for _ in range(DRAWS) for triplet in sampler.labelled(mined, chance)]
    # The same word beside two names must not make them more alike.
    rewritten = sampler.rewritten(triplets[: len(triplets) // DRAWS], chance)
    same += [triplet[:2] for triplet in rewritten]
    different = [(name, negative) for *own, negative in (*triplets, *rewritten) for name in own]
    different += [(name, sampler.slipped(name, chance)) for name in sampler.names]
    parts = ((name, name[at:end]) for name in sampler.names for at, end in combinations(range(len(name) + 1), 2))
    different += [(name, part) for name, part in parts if 2 * len(part) >= len(name) and part in names]
    different = [pair for pair in dict.fromkeys(different) if not sampler.go_together(*pair)]
    same, different = (chance.sample(own, min(len(own), MOST_PAIRS)) for own in (same, different))
    different += [pair[:2] for pair in sampler.links.pairs if not pair.is_link]
    if not same or not different:
        return {}
    counter = CountVectorizer(analyzer=clues, dtype=np.float64)
    rows = counter.fit_transform([*same, *different])
    fitted = LogisticRegression(solver="liblinear", tol=1e-3, random_state=0)
    weights = fitted.fit(rows, [True] * len(same) + [False] * len(different)).coef_[0]
    merit = np.abs(weights) * np.sqrt(np.asarray(rows.sum(axis=0)).ravel())
    kept, written = np.sort(np.argsort(-merit, kind="stable")[:MOST_CLUES]), counter.get_feature_names_out()
    return dict(zip(written[kept].tolist(), weights[kept].round(2).tolist(), strict=True))
