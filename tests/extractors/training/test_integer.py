import torch

from extractors.training.integer import IntegerLinear


def test_one_huge_token_does_not_flatten_the_others():
    torch.manual_seed(0)
    linear, states = torch.nn.Linear(64, 32), torch.randn(3, 20, 64)
    states[0, 0] *= 1000
    with torch.no_grad():
        assert torch.cosine_similarity(IntegerLinear(linear)(states), linear(states), dim=-1).min() > 0.999
