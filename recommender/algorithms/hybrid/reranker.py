"""The reranker: an ensemble of multilayer perceptrons with a listwise loss, and a penalty on likely dislikes.

The loss is the softmax cross-entropy of ListNet (Cao et al., 2007), which is invariant to a shift of a list's scores.
A small calibration loss fixes that shift, so that scores are comparable between histories: it fits a list's
logsumexp to the log odds that a relevant film is among the candidates.
"""

from itertools import pairwise

import numpy as np

from recommender.algorithms.data import MAX_DISLIKED_STARS
from recommender.algorithms.hybrid.features import (
    FIXED_WEIGHTS,
    POOLED_FEATURE_COUNT,
    POPULARITY_COLUMN,
    POPULARITY_WEIGHT,
    STARS_COLUMN,
    STARS_WEIGHT,
    STD_COLUMN,
)
from recsite.arrays.optimizers import Adam
from recsite.arrays.parallel import BlockRunner
from recsite.arrays.types import Arrays, Floats

ENSEMBLE_SIZE, HIDDEN_SIZES = 2, (32, 16)
LAYER_NAMES = [f"layer_{index}" for index in range(len(HIDDEN_SIZES) + 1)]
LINEAR_DISLIKE_PENALTY, QUADRATIC_DISLIKE_PENALTY = 1.5, 17
EPOCHS, BATCH_SIZE = 10, 48
LEARNING_RATE, WEIGHT_DECAY, WARMUP_STEPS = 0.008, 2000, 30
CALIBRATION_LOSS_WEIGHT = 0.01

type Layers = list[Floats]  # each (inputs + 1, outputs), with the biases in the last row


def score_candidates(model: Arrays, features: Floats) -> Floats:
    """Return the ensemble's score minus the dislike penalty, or the FIXED_WEIGHTS score if `model` has no layers."""
    stars = features[:, STARS_COLUMN]
    if LAYER_NAMES[0] not in model:
        pooled, log_popularity = features[:, -POOLED_FEATURE_COUNT:], features[:, POPULARITY_COLUMN]
        scores: Floats = pooled @ FIXED_WEIGHTS.ravel() + POPULARITY_WEIGHT * log_popularity
        scores += STARS_WEIGHT * stars
        return scores
    dislike_probability = estimate_dislike_probabilities(stars, features[:, STD_COLUMN])
    penalty = dislike_probability * (LINEAR_DISLIKE_PENALTY + QUADRATIC_DISLIKE_PENALTY * dislike_probability)
    return predict_ensemble([model[name] for name in LAYER_NAMES], features) - penalty


def estimate_dislike_probabilities(stars: Floats, std: Floats) -> Floats:
    """Return the probability of MAX_DISLIKED_STARS or fewer. tanh is within 0.01 of the normal CDF, without SciPy."""
    probabilities: Floats = 0.5 - 0.5 * np.tanh(0.85 * (stars - MAX_DISLIKED_STARS - 0.5) / std)
    return probabilities


def predict_ensemble(layers: Layers, features: Floats) -> Floats:
    """Return the mean output of the networks, which are stacked on the first axis of each layer."""
    scores: Floats = _compute_activations(layers, features)[-1].sum(axis=0)[:, 0] / len(layers[0])
    return scores


def train_ensemble(features: Floats, gains: Floats, run_blocks: BlockRunner) -> Layers:
    """Return stacked layers, with the standardization of the inputs merged into the first.

    `features` has shape (examples, candidates, features), and is overwritten. `gains` has shape
    (examples, candidates + 1), with the total gain of the non-candidates last.
    """
    sample = features[:: 1 + len(features) // 1000].astype(float)
    mean, std = sample.mean(axis=(0, 1)).astype(np.float32), sample.std(axis=(0, 1)).astype(np.float32)
    # A feature that is constant in training gets a scale of 0, so that it has no effect at inference.
    scale = (std > 1e-4) / (std + 1e-4)
    features -= mean
    features *= scale
    networks = run_blocks(_train_network, range(ENSEMBLE_SIZE), features, gains)
    layers = [np.stack(layer) for layer in zip(*networks, strict=True)]
    layers[0][:, :-1] *= scale[:, None]
    layers[0][:, -1] -= mean @ layers[0][:, :-1]
    return layers


def _train_network(seed: int, features: Floats, gains: Floats) -> Layers:
    """AdamW (Loshchilov and Hutter, 2019), with warmup, linear decay, and a weight decay of WEIGHT_DECAY / examples."""
    rng = np.random.default_rng(seed)
    layers: Layers = [
        np.vstack([rng.normal(0, fan_in**-0.5, (fan_in, fan_out)), np.zeros(fan_out)], dtype=np.float32)
        for fan_in, fan_out in pairwise([features.shape[2], *HIDDEN_SIZES, 1])
    ]
    layers[-1][-1] = -np.log(features.shape[1])
    order = np.concatenate([rng.permutation(len(features)) for _ in range(EPOCHS)])
    batches = np.array_split(order, len(order) // BATCH_SIZE)
    optimizer = Adam(layers)
    for step, batch in enumerate(batches, 1):
        learning_rate = LEARNING_RATE * min(step / WARMUP_STEPS, 1) * (1 - step / len(batches))
        gradients = compute_gradients(layers, features[batch], gains[batch])
        for layer in layers:
            layer[:-1] *= 1 - learning_rate * WEIGHT_DECAY / len(features)
        optimizer.step(gradients, learning_rate)
    return layers


def compute_gradients(layers: Layers, features: Floats, gains: Floats) -> Layers:
    """Backpropagate the ListNet and calibration losses of a batch through one network."""
    *layer_inputs, scores = _compute_activations(layers, features.reshape(-1, features.shape[2]))
    odds = np.exp(np.clip(scores.reshape(len(features), -1), -30, 30))
    total_odds, candidate_gain = odds.sum(axis=1, keepdims=True), gains[:, :-1].sum(axis=1, keepdims=True)
    calibration_error = (candidate_gain + gains[:, -1:]) * total_odds / (1 + total_odds) - candidate_gain
    delta = odds / total_odds * (candidate_gain + CALIBRATION_LOSS_WEIGHT * calibration_error) - gains[:, :-1]
    delta = delta.reshape(-1, 1)
    gradients = []
    for layer, inputs in zip(layers[::-1], layer_inputs[::-1], strict=True):
        gradients.append(np.vstack([inputs.T @ delta, np.ones(len(delta), delta.dtype) @ delta]))
        if layer is not layers[0]:
            delta = np.dot(delta, layer[:-1].T)
            delta *= inputs > 0
    return gradients[::-1]


def _compute_activations(layers: Layers, features: Floats) -> list[Floats]:
    """Return `features`, each hidden layer's ReLU output, and the linear output."""
    activations = [features]
    for layer in layers:
        output = activations[-1] @ layer[..., :-1, :]
        output += layer[..., -1:, :]
        activations.append(output if layer is layers[-1] else np.maximum(output, 0, out=output))
    return activations
