"""The ops of `ai.onnx.ml`, against ONNX Runtime."""

import numpy as np
import pytest
from onnx import TensorProto
from onnx_models import check, normal, runtime, single

from postfuse.onnx import UnsupportedError, translate

ROWS = np.float32([[1, -4, 0], [0, 0, 0], [-3, -2, -1], [0.5, 2, 7]])
LINEAR = {"coefficients": normal(6).tolist(), "intercepts": [0.5, -1.0]}
CASES = [
    ("Scaler", [ROWS], {"offset": [1.0, 2.0, 3.0], "scale": [0.5, 2.0, -1.0]}),
    ("Scaler", [np.int64(ROWS)], {"offset": [1.0], "scale": [0.5]}),
    ("Binarizer", [ROWS], {"threshold": 0.5}),
    ("Imputer", [ROWS], {"imputed_value_floats": [7.0, 8.0, 9.0]}),
    (
        "Imputer",
        [np.float32([[np.nan, 0]])],
        {"imputed_value_floats": [7.0], "replaced_value_float": np.nan},
    ),
    *(("Normalizer", [ROWS], {"norm": norm}) for norm in ("MAX", "L1", "L2")),
    ("ArrayFeatureExtractor", [ROWS, np.int64([[2], [0]])], {}),
    ("ArrayFeatureExtractor", [ROWS[0], np.int64([2, 2, 1])], {}),
    ("FeatureVectorizer", [ROWS, ROWS, ROWS], {"inputdimensions": [2, 4, 3]}),
    ("OneHotEncoder", [np.int64(ROWS)], {"cats_int64s": [0, 7, -2]}),
    ("LinearRegressor", [ROWS], LINEAR | {"targets": 2}),
    ("LinearRegressor", [ROWS[0]], {"coefficients": [1.0, 2.0, 3.0]}),
]


@pytest.mark.parametrize(("op", "inputs", "attributes"), CASES)
def test_op(op, inputs, attributes):
    check(*single(f"ai.onnx.ml.{op}", inputs, **attributes), oracle=runtime)


@pytest.mark.parametrize("transform", ["NONE", "LOGISTIC", "SOFTMAX"])
def test_linear_classifier(transform):
    attributes = LINEAR | {"classlabels_ints": [10, 20], "post_transform": transform}
    model, feeds = single("ai.onnx.ml.LinearClassifier", [ROWS], 2, **attributes)
    model.graph.output[0].type.tensor_type.elem_type = TensorProto.INT64
    check(model, feeds, oracle=runtime)


def test_labels_that_are_strings_are_refused():
    attributes = LINEAR | {"classlabels_strings": ["a", "b"]}
    with pytest.raises(UnsupportedError, match="LinearClassifier with strings"):
        translate(single("ai.onnx.ml.LinearClassifier", [ROWS], **attributes)[0])
