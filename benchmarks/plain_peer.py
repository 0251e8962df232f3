"""The peer of teacher training: the textbook loop, in float32, over shuffled and padded batches of 16."""

import random
import time
from collections.abc import Sequence

import torch
from torch.nn.utils.rnn import pad_sequence
from torchcrf import CRF
from transformers import AutoModel, AutoTokenizer

from extractors.tags import TagScheme
from graph.records import Example

BATCH = 16
LONGEST = 510


def seconds_an_epoch(examples: Sequence[Example], encoder: str, steps: int) -> float:
    """The CPU time of that many steps of BERT, a BiLSTM and a CRF, scaled by the padded size of the whole epoch."""
    shuffled = random.Random(0).sample(examples, len(examples))
    batches = [shuffled[start : start + BATCH] for start in range(0, len(shuffled), BATCH)]
    sizes = [len(batch) * min(LONGEST, max(len(e.passage.text) for e in batch)) for batch in batches]
    scheme = TagScheme(sorted({mention.label for example in examples for mention in example.mentions}))
    tokenizer, bert = AutoTokenizer.from_pretrained(encoder), AutoModel.from_pretrained(encoder)
    lstm = torch.nn.LSTM(bert.config.hidden_size, 128, batch_first=True, bidirectional=True)
    output, crf = torch.nn.Linear(256, scheme.size), CRF(scheme.size, batch_first=True)
    optimiser = torch.optim.AdamW(torch.nn.ModuleList([bert, lstm, output, crf]).train().parameters(), 5e-5)
    seconds = []
    for batch in [batches[0][:2], *batches[1 : steps + 1]]:
        started = time.process_time()
        rows = [tokenizer.convert_tokens_to_ids(["[CLS]", *e.passage.text[:LONGEST], "[SEP]"]) for e in batch]
        ids = pad_sequence([torch.tensor(row) for row in rows], batch_first=True)
        gold = [torch.from_numpy(scheme.encode(len(e.passage.text), e.mentions)[:LONGEST]) for e in batch]
        states = bert(ids, attention_mask=ids > 0).last_hidden_state[:, 1:-1]
        loss = -crf(output(lstm(states)[0]), pad_sequence(gold, batch_first=True), ids[:, 2:] > 0)
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        seconds.append(time.process_time() - started)
    return sum(seconds[1:]) * sum(sizes) / sum(sizes[1 : steps + 1])
