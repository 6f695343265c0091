"""A PyTorch model that scores for itself.

sluice run examples/examples.yaml --set fit.filter=examples/torch_autoencoder.py
"""

import torch
from torch.nn.functional import dropout, normalize

import sluice


def logits(weights: dict[str, torch.Tensor], liked: torch.Tensor) -> torch.Tensor:
    return torch.tanh(normalize(liked) @ weights["encoder"]) @ weights["decoder"].T


def fit(data: sluice.Training, *, factors: int = 64, epochs: int = 20) -> dict[str, torch.Tensor]:
    """A denoising autoencoder: rebuild each user's history from half of it."""
    liked = torch.from_numpy(data.liked.toarray())
    start = torch.randn(liked.shape[1], factors) / 100
    weights = {name: start.clone().requires_grad_() for name in ("encoder", "decoder")}
    optimizer = torch.optim.Adam(weights.values(), lr=0.005)
    for epoch in range(epochs):
        for users in torch.randperm(len(liked)).split(128):
            loss = -(logits(weights, dropout(liked[users])).log_softmax(1) * liked[users]).mean()
            optimizer.zero_grad()
            torch.autograd.backward(loss)
            optimizer.step()
        sluice.point("loss", epoch + 1, loss.item())
    return weights


def score(weights: dict[str, sluice.Array], asked: sluice.Queries) -> torch.Tensor:
    tensors = {name: torch.from_numpy(array) for name, array in weights.items()}
    return logits(tensors, torch.from_numpy(asked.liked.toarray()))


sluice.train(fit, score, new_users=True)
