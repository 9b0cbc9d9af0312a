"""Explainers that look inside the model: attention, activations and gradients."""

from __future__ import annotations

import warnings
from collections.abc import Sequence
from contextlib import ExitStack
from functools import cache
from typing import Any

import numpy as np
import torch
from captum.attr import (
    GuidedBackprop,
    InputXGradient,
    IntegratedGradients,
    LayerActivation,
    Saliency,
)

from faithlab.core.checks import warn
from faithlab.hf.batching import stacked
from faithlab.hf.heads import MULTI
from faithlab.hf.methods import ATTENTION, Method
from faithlab.hf.network import Network, Pass, Row

# A real mean over the embedding axis is about 1e-3 of the norm; float32 rounding, about 1e-9.
_CANCELLED = 1e-6
# Integrated gradients has converged if its terms sum to within this share of what they should.
_CONVERGED = 0.05
# Unless the user chooses the steps, a text gets each of these in turn until it has converged.
_STEPS = (32, 64, 128, 256, 512)
_NO_BLOCK = (
    "This model has no embeddings block that gives one vector a token, as BERT's does. "
    'Leave out "block" to use the table of token embeddings.'
)


def _explained(network: Network, logits: Any, output: str) -> Any:
    """One column a class: its logit, or minus its loss, so that higher always means support."""
    if output == "prediction":
        return logits
    # In float32 a confident model's 1 − p, and with it the loss's gradient, rounds away.
    exact = logits.cpu().double()
    if network.head.kind == MULTI:
        return torch.nn.functional.logsigmoid(exact)
    return exact.log_softmax(dim=1)


class _FromVectors(torch.nn.Module):
    """The model as Captum needs it: a function of the token embeddings."""

    def __init__(self, network: Network, inputs: dict[str, Any], output: str) -> None:
        super().__init__()
        self.model = network.model  # registered, so that guided backprop finds its ReLUs
        self.network, self.inputs, self.output = network, inputs, output

    def forward(self, vectors: Any) -> Any:
        return _explained(self.network, self.network.run(self.inputs, vectors).logits, self.output)


def _attention(forward: Pass, width: int, family: str) -> Any:
    """For each row, the attention paid by the positions that the model's head reads."""
    layers = forward.attention
    if not layers or any(getattr(layer, "shape", ())[2:] != (width, width) for layer in layers):
        raise ValueError(
            f"{family} needs a model with one stack of self-attention layers, each giving a "
            "weight for every pair of tokens. Use a gradient or an erasure method."
        )
    heads = [layer.detach().mean(dim=1) for layer in layers]
    flow = heads[-1]
    if family == "rollout":  # half of each layer's output comes through the residual connection
        flow = torch.eye(width, device=flow.device)
        for layer in heads:
            flow = (layer @ flow + flow) / 2
    read = _read_by_head(forward, width)[..., None]
    return (flow * read).sum(dim=1) / read.sum(dim=1)


def _read_by_head(forward: Pass, width: int) -> Any:
    """By (row, token), whether the logits depend on that position's last state.

    That is `[CLS]` in BERT, the last token in GPT-2, and every token under mean pooling.
    """
    states, slopes = forward.states, None
    if getattr(states, "requires_grad", False) and states.shape[1] == width:
        with torch.enable_grad():
            total = forward.logits[:, -1].sum()
            (slopes,) = torch.autograd.grad(total, states, retain_graph=True, allow_unused=True)
    if slopes is None or not slopes.flatten(1).any(dim=1).all():
        raise ValueError(
            "Cannot tell which tokens this model's head reads, so its attention has no row to "
            "show. Use a gradient or an erasure method."
        )
    return slopes.any(dim=2)


def _block(network: Network) -> Any:
    """The module that adds positions to the token embeddings and normalises them."""
    block: Any = getattr(network.model.base_model, "embeddings", None)
    if not isinstance(block, torch.nn.Module) or network.embedding not in block.children():
        raise ValueError(_NO_BLOCK)
    return block


def _baseline(network: Network, vectors: Any, shares: Sequence[np.ndarray]) -> Any:
    """Every word's tokens become the mask token, or zero if there is none; special tokens stay.

    The path from the padding token bends more sharply, and needs many more steps.
    """
    mask = network.tokenizer.mask_token_id
    blank = 0.0 if mask is None else network.embedding(torch.tensor([[mask]]).to(vectors.device))[0]
    baseline = vectors.detach().clone()
    for row, share in enumerate(shares):
        baseline[row, np.flatnonzero(share.any(axis=0)).tolist()] = blank
    return baseline


def _at_baseline(
    network: Network, rows: Sequence[Row], shares: Sequence[np.ndarray], baseline: Any
) -> np.ndarray:
    """The logits at the start of the path. Rows of mask tokens are remembered like any other."""
    mask = network.tokenizer.mask_token_id
    if mask is None:
        with torch.no_grad():
            return network.run(stacked(network.model, rows), baseline).logits.cpu().double().numpy()
    masked = [
        row | {"input_ids": np.where(share.any(axis=0), mask, row["input_ids"]).tolist()}
        for row, share in zip(rows, shares, strict=True)
    ]
    return network.logits(masked)


def _integrated(
    network: Network,
    rows: Sequence[Row],
    shares: Sequence[np.ndarray],
    output: str,
    target: list[int],
    steps: int | None,
) -> Any:
    """The terms of integrated gradients. Those of the exact integral sum to the output's change."""
    inputs = stacked(network.model, rows)
    vectors = network.embedding(inputs["input_ids"]).detach()
    baseline = _baseline(network, vectors, shares)
    ends = network.logits(rows), _at_baseline(network, rows, shares, baseline)
    end, start = (_explained(network, torch.as_tensor(z), output) for z in ends)
    change = (end - start)[range(len(rows)), target]
    terms, left = torch.zeros_like(vectors), list(range(len(rows)))
    for count in _STEPS if steps is None else [steps]:
        forward = _FromVectors(network, {name: each[left] for name, each in inputs.items()}, output)
        found = IntegratedGradients(forward).attribute(
            vectors[left],
            baseline[left],
            [target[i] for i in left],
            n_steps=count,
            internal_batch_size=len(left),
        )
        terms[left] = found.detach().to(terms)
        gap = (terms.cpu().double().sum(dim=(1, 2)) - change).abs()
        left = [i for i in left if gap[i] > max(_CONVERGED * change[i].abs(), 1e-5)]
        if not left:
            return terms
    text = network.tokenizer.decode(rows[left[0]]["input_ids"], skip_special_tokens=True)
    missed = (
        f"Integrated gradients has not converged at steps={count}: on the text that starts "
        f"{text[:40]!r}, its terms miss the output's change by "
        f"{gap[left[0]] / change[left[0]].abs():.0%}."
    )
    if steps is None:
        raise ValueError(f"{missed} Use another method, or choose the steps: steps={4 * count}.")
    warn(f"{missed} Pass more steps, or leave steps out.")
    return terms


def token_scores(
    network: Network,
    rows: Sequence[Row],
    shares: Sequence[np.ndarray],
    labels: Sequence[int | None],
    columns: Sequence[int | None],
    methods: set[Method],
    steps: int | None,
) -> dict[Method, np.ndarray]:
    """Score every token of equally long rows. All but integrated gradients share one pass.

    Args:
        labels: Each row's true class, for the loss. None stands for the column explained.
        columns: The column to explain in each row. None stands for the highest output.
    """
    inputs = stacked(network.model, rows)
    ids, layer = inputs["input_ids"], network.embedding
    vectors = layer(ids).detach().requires_grad_()
    families = {method.family for method in methods}
    at_block = any(method.layer == "block" for method in methods)
    layers = {"table": vectors}
    # Without the block, these two need only the predicted class.
    if at_block or families - {"integrated gradients", "activation"}:
        with torch.enable_grad(), ExitStack() as hooks:
            if at_block:
                hooks.enter_context(
                    _block(network).register_forward_hook(lambda *c: layers.update(block=c[-1]))
                )
            shared = network.run(inputs, vectors, attention=bool(families & {*ATTENTION}))
        network.remember(rows, shared.logits)
    if at_block and getattr(layers.get("block"), "shape", ())[:2] != ids.shape:
        raise ValueError(_NO_BLOCK)
    highest = network.logits(rows).argmax(axis=1).tolist()
    top = [h if column is None else column for h, column in zip(highest, columns, strict=True)]
    truth = [t if label is None else label for t, label in zip(top, labels, strict=True)]
    targets = {"prediction": top, "loss": truth}

    @cache
    def gradient(output: str) -> Any:
        with torch.enable_grad():
            chosen = _explained(network, shared.logits, output)[range(len(rows)), targets[output]]
            slopes = torch.autograd.grad(chosen.sum(), [*layers.values()], retain_graph=True)
        return dict(zip(layers, slopes, strict=True))

    @cache
    def attribute(family: str, output: str, where: str) -> Any:
        if where == "block":
            return layers[where] * (1 if family == "activation" else gradient(output)[where])
        forward, target = _FromVectors(network, inputs, output), targets[output]
        if family == "activation":
            return LayerActivation(layer, layer).attribute(ids)
        if family == "integrated gradients":
            return _integrated(network, rows, shares, output, target, steps)
        explainer = {
            "saliency": Saliency,
            "input × gradient": InputXGradient,
            "guided backprop": GuidedBackprop,
        }[family](forward)
        relus = any(isinstance(module, torch.nn.ReLU) for module in forward.modules())
        if not (family == "guided backprop" and relus):  # otherwise the gradient itself differs
            explainer.gradient_func = lambda *_: (gradient(output)[where],)
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Setting backward hooks on ReLU")
            return explainer.attribute(vectors, target=target)

    scores = {}
    for method in methods:
        if method.family in ATTENTION:
            values = _attention(shared, ids.shape[1], method.family)
        else:
            full = attribute(method.family, method.output, method.layer).detach()
            values = full.norm(dim=2) if method.aggregation == "l2" else full.mean(dim=2)
            # Layer normalisation makes some means 0. Their rounding errors must not rank the words.
            values[values.abs().amax(dim=1) < _CANCELLED * full.norm(dim=2).amax(dim=1)] = 0
        scores[method] = values.cpu().numpy()
    return scores
