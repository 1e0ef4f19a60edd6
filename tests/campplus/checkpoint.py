"""A reader for PyTorch's checkpoints, so that the tests need no PyTorch."""

import io
import pickle
from collections import OrderedDict
from zipfile import ZipFile

import numpy as np

STORAGE_TYPES = {"FloatStorage": "<f4", "LongStorage": "<i8"}


def tensor(storage, offset, shape, strides, *_):
    size = storage.itemsize
    return np.ndarray(shape, storage.dtype, storage, offset * size, [step * size for step in strides])


class Checkpoint(pickle.Unpickler):
    """A checkpoint is a zip file with one pickle, whose tensors are views of the other members."""

    def __init__(self, content):
        self.archive = ZipFile(io.BytesIO(content))
        super().__init__(self.archive.open("archive/data.pkl"))

    def find_class(self, module, name):
        # A pickle can call whatever it names, so only these names are known.
        return {"OrderedDict": OrderedDict, "_rebuild_tensor_v2": tensor, **STORAGE_TYPES}[name]

    def persistent_load(self, reference):
        _, dtype, member, *_ = reference
        return np.frombuffer(self.archive.read(f"archive/data/{member}"), dtype)
