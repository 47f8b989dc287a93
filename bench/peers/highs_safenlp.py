"""Decides safeNLP instances with HiGHS on one thread, as a mixed-integer program.

Usage: highs_safenlp.py INSTANCES.csv. Prints a JSON line for each instance, with the solver's time alone.
Only unstable neurons that lower the margin get a binary, and the search stops once the margin's sign is known.
"""

import csv
import functools
import json
import re
import sys
import time
from pathlib import Path

import highspy
import numpy as np
import onnx
from onnx import numpy_helper


@functools.cache
def read_network(path):
    """The hidden layer, and the margin Y_0 - Y_1 as a function of its outputs."""
    graph = onnx.load(path).graph
    constants = {tensor.name: numpy_helper.to_array(tensor).astype(float) for tensor in graph.initializer}
    assert [node.op_type for node in graph.node] == ["MatMul", "Add", "Relu", "MatMul", "Add"]
    weights, bias, head, head_bias = (constants[node.input[1]] for node in graph.node if node.op_type != "Relu")
    return weights.T, bias, head[:, 0] - head[:, 1], head_bias[0] - head_bias[1]


def read_box(path):
    text = path.read_text()
    assert "(assert (<= Y_0 Y_1))" in text
    return (np.array(re.findall(rf"\({sign} X_\d+ (\S+?)\)", text), float) for sign in (">=", "<="))


def encode(network, lower, upper):
    weights, bias, costs, offset = network
    centre = weights @ (lower + upper) / 2 + bias
    reach = np.abs(weights) @ (upper - lower) / 2
    least, most = centre - reach, centre + reach
    active = least >= 0
    model = highspy.Highs()
    model.setOptionValue("output_flag", False)
    model.changeObjectiveOffset(offset + costs[active] @ bias[active])

    def column(cost, low, high):
        model.addCol(cost, low, high, 0, [], [])
        return model.getNumCol() - 1

    def row(low, high, columns, values):
        model.addRow(low, high, len(columns), np.array(columns, np.int32), np.array(values, float))

    inputs = [column(*entry) for entry in zip(costs[active] @ weights[active], lower, upper)]
    for neuron in np.flatnonzero(~active & (most > 0)):
        output = column(costs[neuron], 0, most[neuron])
        if costs[neuron] >= 0:
            row(bias[neuron], np.inf, [*inputs, output], [*-weights[neuron], 1])
            continue
        phase = column(0, 0, 1)
        model.changeColIntegrality(phase, highspy.HighsVarType.kInteger)
        row(-np.inf, 0, [output, phase], [1, -most[neuron]])
        row(-np.inf, bias[neuron] - least[neuron], [*inputs, output, phase], [*-weights[neuron], 1, -least[neuron]])
    # The margin as a constraint: HiGHS ignores objective_bound here, and this is quicker than an interrupt.
    program = model.getLp()
    row(-np.inf, -program.offset_, range(program.num_col_), program.col_cost_)
    return model


def decide(model, limit):
    for option, value in dict(threads=1, time_limit=limit, objective_target=0.0).items():
        model.setOptionValue(option, value)
    start = time.perf_counter()
    model.run()
    seconds = time.perf_counter() - start
    if model.getInfo().primal_solution_status == highspy.kSolutionStatusFeasible:
        return "sat", seconds
    return "unsat" if model.getModelStatus() == highspy.HighsModelStatus.kInfeasible else "timeout", seconds


def main(listing):
    for network, prop, limit in csv.reader(listing.open()):
        model = encode(read_network(listing.parent / network), *read_box(listing.parent / prop))
        result, seconds = decide(model, float(limit))
        print(json.dumps({"result": result, "seconds": seconds, "version": model.version()}), flush=True)


main(Path(sys.argv[1]))
