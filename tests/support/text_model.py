"""A real ONNX sentence model, small enough to write out: each word's vector points at its subject."""

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper
from tokenizers import Tokenizer, models, normalizers, pre_tokenizers

SUBJECTS = (("shark", "ocean", "seaside"), ("robot", "android", "machine"), ("thief", "robbery", "burglar"))


def write_model(directory, subjects=SUBJECTS):
    pytest.importorskip("onnxruntime")
    words = {word: subject for subject, group in enumerate(subjects) for word in group}
    table = np.zeros((len(words) + 1, len(subjects)), dtype=np.float32)
    table[np.arange(1, len(table)), list(words.values())] = 1
    graph = helper.make_graph(
        [helper.make_node("Gather", ["table", "input_ids"], ["tokens"])],
        "toy",
        [helper.make_tensor_value_info("input_ids", TensorProto.INT64, ["texts", "length"])],
        [helper.make_tensor_value_info("tokens", TensorProto.FLOAT, ["texts", "length", len(subjects)])],
        [numpy_helper.from_array(table, "table")],
    )
    directory.mkdir(parents=True, exist_ok=True)
    onnx.save(
        helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 13)]), directory / "model.onnx"
    )
    vocabulary = {word: number for number, word in enumerate(["[UNK]", *words])}
    tokenizer = Tokenizer(models.WordLevel(vocabulary, unk_token="[UNK]"))
    tokenizer.normalizer, tokenizer.pre_tokenizer = normalizers.Lowercase(), pre_tokenizers.Whitespace()
    tokenizer.save(str(directory / "tokenizer.json"))
    return directory
