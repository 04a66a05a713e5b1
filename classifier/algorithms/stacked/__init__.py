"""The default method, `best`: a stacked ensemble of linear models, a multilayer perceptron and calibration."""

from classifier.algorithms.protocol import Method
from classifier.algorithms.stacked.model import StackedClassifier
from classifier.algorithms.stacked.training import fit_model
from recsite.text.stemming import extract_stems

METHOD = Method(
    name="best",
    label="Best",
    summary="It is calibrated, so that of the genres that it gives 70%, about seven in ten should be right.",
    tokenize=extract_stems,
    fit=fit_model,
    load_model=StackedClassifier,
    uses_embedding=True,
)
