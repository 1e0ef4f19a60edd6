"""CAM++ (Wang and others, 2023, arXiv:2303.00332) as an ONNX graph, from weights with 3D-Speaker's names."""

import numpy as np
from onnx import TensorProto, helper, numpy_helper

BLOCKS = [(12, 1), (24, 2), (16, 2)]  # each dense block's layers and dilation
SEGMENT = 100  # frames, at half the input's rate
METADATA = {
    "framework": "3d-speaker",
    "language": "Chinese-English",
    "sample_rate": "16000",
    "output_dim": "192",
    "normalize_samples": "1",
    "feature_normalize_type": "global-mean",
}


class Graph:
    """Each method adds nodes and returns the name of their result."""

    def __init__(self, weights):
        self.weights, self.nodes, self.constants = weights, [], []

    def add(self, operation, *inputs, **attributes):
        names = [value if isinstance(value, str) else self.constant(value) for value in inputs]
        self.nodes.append(helper.make_node(operation, names, [f"node{len(self.nodes)}"], **attributes))
        return self.nodes[-1].output[0]

    def constant(self, value):
        self.constants.append(numpy_helper.from_array(np.asarray(value), f"constant{len(self.constants)}"))
        return self.constants[-1].name

    def convolved(self, x, name, dilation=1, **attributes):
        """The padding keeps the length, before any stride."""
        kernel = self.weights[f"{name}.weight"]
        bias = [self.weights[f"{name}.bias"]] if f"{name}.bias" in self.weights else []
        pads = [size // 2 * dilation for size in kernel.shape[2:]]
        return self.add(
            "Conv", x, kernel, *bias, pads=2 * pads, dilations=[dilation] * len(pads), **attributes
        )

    def normalised(self, x, name):
        mean, variance = self.weights[f"{name}.running_mean"], self.weights[f"{name}.running_var"]
        scale = self.weights.get(f"{name}.weight", np.ones_like(mean))
        shift = self.weights.get(f"{name}.bias", np.zeros_like(mean))
        return self.add("BatchNormalization", x, scale, shift, mean, variance)

    def activated(self, x, name):
        return self.add("Relu", self.normalised(x, name))

    def residual_block(self, x, name, stride):
        y = self.activated(self.convolved(x, f"{name}.conv1", strides=[stride, 1]), f"{name}.bn1")
        y = self.normalised(self.convolved(y, f"{name}.conv2"), f"{name}.bn2")
        if stride > 1:
            x = self.convolved(x, f"{name}.shortcut.0", strides=[stride, 1])
            x = self.normalised(x, f"{name}.shortcut.1")
        return self.add("Relu", self.add("Add", y, x))

    def head(self, x):
        """Two-dimensional convolutions turn (batch, frames, 80) into (batch, 320, frames)."""
        x = self.add("Unsqueeze", self.add("Transpose", x, perm=[0, 2, 1]), [1])
        x = self.activated(self.convolved(x, "head.conv1"), "head.bn1")
        for layer in ("head.layer1", "head.layer2"):
            x = self.residual_block(self.residual_block(x, f"{layer}.0", 2), f"{layer}.1", 1)
        x = self.activated(self.convolved(x, "head.conv2", strides=[2, 1]), "head.bn2")
        return self.add("Reshape", x, [0, 320, -1])

    def context(self, x):
        """Each frame gets the mean of all frames plus the mean of its own segment."""
        # These are the attributes that PyTorch exports, so that the tests meet the same faults as users.
        means = self.add(
            "AveragePool",
            x,
            ceil_mode=1,
            count_include_pad=1,
            kernel_shape=[SEGMENT],
            pads=[0, 0],
            strides=[SEGMENT],
        )
        repeated = self.add("Expand", self.add("Unsqueeze", means, [3]), [1, 1, 1, SEGMENT])
        frames = self.add("Gather", self.add("Shape", x), [2])
        segments = self.add("Slice", self.add("Reshape", repeated, [0, 0, -1]), [0], frames, [2])
        return self.add("Add", self.add("ReduceMean", x, axes=[2]), segments)

    def masked_layer(self, x, name, dilation):
        x = self.convolved(self.activated(x, f"{name}.nonlinear1.batchnorm"), f"{name}.linear1")
        x = self.activated(x, f"{name}.nonlinear2.batchnorm")
        hidden = self.add("Relu", self.convolved(self.context(x), f"{name}.cam_layer.linear1"))
        mask = self.add("Sigmoid", self.convolved(hidden, f"{name}.cam_layer.linear2"))
        return self.add("Mul", self.convolved(x, f"{name}.cam_layer.linear_local", dilation), mask)

    def statistics(self, x):
        """Each channel's mean and unbiased deviation make (batch, twice the channels, 1)."""
        mean = self.add("ReduceMean", x, axes=[2])
        squares = self.add("ReduceSumSquare", self.add("Sub", x, mean), axes=[2])
        frames = self.add("Cast", self.add("Gather", self.add("Shape", x), [2]), to=TensorProto.FLOAT)
        variance = self.add("Div", squares, self.add("Sub", frames, np.float32(1)))
        return self.add("Concat", mean, self.add("Sqrt", variance), axis=1)

    def embedding(self, x):
        x = self.convolved(self.head(x), "xvector.tdnn.linear", strides=[2])
        x = self.activated(x, "xvector.tdnn.nonlinear.batchnorm")
        for block, (layers, dilation) in enumerate(BLOCKS, 1):
            for layer in range(1, layers + 1):
                grown = self.masked_layer(x, f"xvector.block{block}.tdnnd{layer}", dilation)
                x = self.add("Concat", x, grown, axis=1)
            x = self.activated(x, f"xvector.transit{block}.nonlinear.batchnorm")
            x = self.convolved(x, f"xvector.transit{block}.linear")
        x = self.statistics(self.activated(x, "xvector.out_nonlinear.batchnorm"))
        x = self.normalised(self.convolved(x, "xvector.dense.linear"), "xvector.dense.nonlinear.batchnorm")
        return self.add("Squeeze", x, [2])


def exported(weights):
    """Returns an ONNX file's bytes, with the input, the output and the metadata of sherpa-onnx's export."""
    graph = Graph(weights)
    graph.nodes.append(helper.make_node("Identity", [graph.embedding("x")], ["embedding"]))
    inputs = [helper.make_tensor_value_info("x", TensorProto.FLOAT, ["N", "T", 80])]
    outputs = [helper.make_tensor_value_info("embedding", TensorProto.FLOAT, ["N", 192])]
    model = helper.make_model(
        helper.make_graph(graph.nodes, "campplus", inputs, outputs, graph.constants),
        opset_imports=[helper.make_opsetid("", 13)],
        ir_version=7,
    )
    helper.set_model_props(model, METADATA)
    return model.SerializeToString()
