"""Stage 2: a multilayer perceptron with one hidden layer, over all genres' base scores and the sentence embedding.

It models the interactions between genres, which the linear models cannot.
scikit-learn's MLPClassifier has no dropout, without which this network overfits the embeddings.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from classifier.algorithms.stacked.calibration import compute_prior_log_odds
from recsite.arrays.logistic import expit
from recsite.arrays.optimizers import Adam
from recsite.arrays.types import Floats, Mask

HIDDEN_UNIT_COUNT = 128
EPOCH_COUNT = 10
MAX_BATCH_SIZE = 256
MIN_STEP_COUNT = 100
LEARNING_RATE = 5e-3
WEIGHT_DECAY = 0.2
HIDDEN_DROPOUT_RATE = 0.2
EMBEDDING_DROPOUT_RATE = 0.5
EMBEDDING_SCALE = 0.5


class Network(NamedTuple):
    hidden_weights: Floats  # (inputs, hidden units)
    hidden_bias: Floats  # (hidden units,)
    output_weights: Floats  # (hidden units, genres)

    def predict_logits(self, scores: Floats, embeddings: Floats) -> Floats:
        """Return each genre's log odds minus its prior log odds, shape (texts, genres)."""
        activations = np.maximum(_build_inputs(scores, embeddings) @ self.hidden_weights + self.hidden_bias, 0)
        logits: Floats = activations @ self.output_weights
        return logits


def average_networks(networks: Sequence[Network]) -> Network:
    """Concatenate the hidden layers of `networks` into one network whose output is the mean of theirs."""
    hidden_weights, hidden_bias, output_weights = zip(*networks, strict=True)
    return Network(
        np.hstack(hidden_weights),
        np.hstack(hidden_bias),
        np.vstack(output_weights) / len(networks),
    )


def _build_inputs(scores: Floats, embeddings: Floats) -> Floats:
    """Return (texts, inputs) from standardized `scores` (texts, genres, scores) and centered unit `embeddings`."""
    return np.hstack([scores.reshape(len(scores), -1), embeddings * (EMBEDDING_SCALE * embeddings.shape[1] ** 0.5)])


def fit_network(scores: Floats, embeddings: Floats, labels: Mask, rng: np.random.Generator) -> Network:
    """Minimize log loss by Adam with decoupled weight decay (Loshchilov and Hutter, 2019)."""
    inputs = _build_inputs(scores, embeddings)
    input_dropout_rates = np.repeat([0, EMBEDDING_DROPOUT_RATE], [scores[0].size, embeddings.shape[1]])
    network, prior = _initialize_network(inputs.shape[1], labels.shape[1], rng), compute_prior_log_odds(labels)
    batch_size = min(MAX_BATCH_SIZE, len(inputs))
    step_count = max(MIN_STEP_COUNT, EPOCH_COUNT * len(inputs) // batch_size)
    shuffled_rows = np.concatenate([rng.permutation(len(inputs)) for _ in range(EPOCH_COUNT)])
    batches = np.resize(shuffled_rows, (step_count, batch_size))
    # Sampling new masks would cost as much as the step itself, so each step slices a window from one long mask.
    input_masks = _sample_dropout_masks(input_dropout_rates, batch_size, rng)
    hidden_masks = _sample_dropout_masks(np.full(HIDDEN_UNIT_COUNT, HIDDEN_DROPOUT_RATE), batch_size, rng)
    optimizer = Adam(network)
    for step, rows in enumerate(batches, 1):
        window = slice(start := rng.integers(len(input_masks) - batch_size), start + batch_size)
        batch = inputs[rows] * input_masks[window]
        gradients = _compute_gradients(network, batch, labels[rows], prior, hidden_masks[window])
        learning_rate = LEARNING_RATE * (1 - step / step_count)
        for weights in (network.hidden_weights, network.output_weights):
            weights *= 1 - learning_rate * WEIGHT_DECAY
        optimizer.step(gradients, learning_rate / (1 - 0.9**step))
    return network


def _initialize_network(input_count: int, genre_count: int, rng: np.random.Generator) -> Network:
    return Network(
        rng.standard_normal((input_count, HIDDEN_UNIT_COUNT), np.float32) / input_count**0.5,
        np.zeros(HIDDEN_UNIT_COUNT, np.float32),
        np.zeros((HIDDEN_UNIT_COUNT, genre_count), np.float32),
    )


def _sample_dropout_masks(rates: Floats, batch_size: int, rng: np.random.Generator) -> Floats:
    """Return inverted-dropout multipliers, shape (8 * batch_size, len(rates))."""
    return ((rng.random((8 * batch_size, len(rates))) >= rates) / (1 - rates)).astype(np.float32)


def _compute_gradients(network: Network, inputs: Floats, labels: Mask, prior: Floats, dropout_mask: Floats) -> Network:
    preactivations = inputs @ network.hidden_weights + network.hidden_bias
    gates = (preactivations > 0) * dropout_mask
    activations = preactivations * gates
    output_gradients = (expit(activations @ network.output_weights + prior) - labels) / len(inputs)
    hidden_gradients = output_gradients @ network.output_weights.T * gates
    return Network(inputs.T @ hidden_gradients, hidden_gradients.sum(axis=0), activations.T @ output_gradients)
