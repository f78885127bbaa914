"""A tiny ONNX network with fixed random weights, to stand in for a pretrained one."""

import numpy as np
import pytest


def write_network(path, seed=0, side=64, channels_last=False):
    onnx = pytest.importorskip("onnx", reason="needs the networks' libraries")
    helper, floats = onnx.helper, onnx.TensorProto.FLOAT
    # The old generator's stream is frozen, so kept models find the same weights in any NumPy.
    kernels = np.random.RandomState(seed).normal(size=(24, 3, 4, 4)).astype(np.float32) / 7
    turn = [0, 3, 1, 2] if channels_last else [0, 1, 2, 3]
    nodes = [
        helper.make_node("Transpose", ["photo"], ["planes"], perm=turn),
        helper.make_node("Conv", ["planes", "kernels"], ["sums"], strides=[4, 4]),
        helper.make_node("Relu", ["sums"], ["active"]),
        helper.make_node("Transpose", ["active"], ["maps"], perm=np.argsort(turn).tolist()),
    ]
    shape = [1, side, side, 3] if channels_last else [1, 3, side, side]
    graph = helper.make_graph(
        nodes,
        "tiny",
        [helper.make_tensor_value_info("photo", floats, shape)],
        [helper.make_tensor_value_info("maps", floats, None)],
        [onnx.numpy_helper.from_array(kernels, "kernels")],
    )
    opsets = [helper.make_opsetid("", 17)]
    onnx.save(helper.make_model(graph, opset_imports=opsets, ir_version=8), path)
    return str(path)
