"""A tiny speaker network: random filters over the bands, averaged over time."""

import numpy as np
from onnx import TensorProto, helper, numpy_helper, save


def tiny_network(path, input_name="feats", bands=80, seed=0, pooled=True):
    weights = np.random.default_rng(seed).normal(size=(bands, 96)).astype(np.float32)
    weights[60:] = 0  # the invented speakers have nothing above 4 kHz
    nodes = [
        helper.make_node("MatMul", [input_name, "weights"], ["filtered"]),
        helper.make_node("Abs", ["filtered"], ["levels"]),
        helper.make_node("ReduceMean", ["levels"], ["embs"], axes=[1 if pooled else 2], keepdims=0),
    ]
    graph = helper.make_graph(
        nodes,
        "tiny",
        [helper.make_tensor_value_info(input_name, TensorProto.FLOAT, ["batch", "frames", bands])],
        [helper.make_tensor_value_info("embs", TensorProto.FLOAT, ["batch", "values"])],
        [numpy_helper.from_array(weights, "weights")],
    )
    save(helper.make_model(graph, opset_imports=[helper.make_opsetid("", 14)], ir_version=8), path)
    return path
