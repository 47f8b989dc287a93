"""Bounds by auto_LiRPA, for bench/suites/bounds.ts.

lirpa_bounds.py FOLDER METHOD THREADS reads FOLDER/{widths.json,weights,lower,upper} (raw float32), writes the
outputs' lower and then upper bounds to FOLDER/bounds, and prints the seconds taken with its best batch size.

The last release on PyPI, 0.3, asks for a PyTorch from 2022. Install it with `pip install --no-deps auto_LiRPA==0.3`;
`restore_old_names` lets it run unchanged on today's.
"""

import importlib
import json
import sys
import time
import types
import warnings
from pathlib import Path

import numpy
import torch


def restore_old_names():
    from torch.onnx._internal.torchscript_exporter import _globals, utils

    sys.modules["numpy.lib.arraysetops"] = types.SimpleNamespace(isin=numpy.isin)
    numpy.int = int
    importlib.import_module("torch.onnx.utils")._optimize_graph = utils._optimize_graph
    importlib.import_module("torch.onnx.symbolic_helper")._set_opset_version = lambda version: setattr(
        _globals.GLOBALS, "export_onnx_opset_version", version
    )
    torch._C.Node.__getitem__ = lambda node, key: getattr(node, node.kindOf(key))(key)


def read(path):
    return torch.from_numpy(numpy.fromfile(path, dtype=numpy.float32))


def network_in(folder, widths):
    layers = []
    for inputs, outputs in zip(widths, widths[1:]):
        layers += [torch.nn.Linear(inputs, outputs), torch.nn.ReLU()]
    network = torch.nn.Sequential(*layers[:-1])
    torch.nn.utils.vector_to_parameters(read(folder / "weights"), network.parameters())
    return network.requires_grad_(False)


def main(folder, method, threads):
    restore_old_names()
    with warnings.catch_warnings(record=True):
        from auto_LiRPA import BoundedModule, BoundedTensor, PerturbationLpNorm

    torch.set_num_threads(threads)
    widths = json.loads((folder / "widths.json").read_text())
    lower, upper = (read(folder / name).view(-1, widths[0]) for name in ("lower", "upper"))
    count = len(lower)
    # Its sparse slopes cannot be reused from one batch to the next.
    options = {"sparse_features_alpha": False, "sparse_spec_alpha": False}
    model = BoundedModule(network_in(folder, widths), lower[:1], bound_opts=options)

    def bound(batch, count):
        start = time.perf_counter()
        parts = []
        for low, high in zip(lower[:count].split(batch), upper[:count].split(batch)):
            box = BoundedTensor((low + high) / 2, PerturbationLpNorm(norm=numpy.inf, x_L=low, x_U=high))
            with torch.set_grad_enabled(method == "CROWN-Optimized"):
                parts.append(torch.stack(model.compute_bounds(x=(box,), method=method)).detach())
        return time.perf_counter() - start, torch.cat(parts, dim=1)

    batches, sample = {"IBP": ([256, 1024, 4096], count), "CROWN": ([8, 16, 32, 128], 256)}.get(method, ([16], 1))
    bound(batches[0], sample)
    best = min(batches, key=lambda batch: bound(batch, sample)[0])
    seconds, bounds = min((bound(best, count) for _ in range(5 if method == "IBP" else 1)), key=lambda run: run[0])
    bounds.numpy().tofile(folder / "bounds")
    print(seconds)


main(Path(sys.argv[1]), sys.argv[2], int(sys.argv[3]))
