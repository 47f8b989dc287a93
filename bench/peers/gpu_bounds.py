"""The interval and linear bounds of test/gpu/bounds.cpp in batched PyTorch: float32, TF32 off, no rounding allowance.

Each rate is for the best batch size, from boxes in the host's memory to bounds there.
"""

import math
import statistics
import time

import torch

torch.backends.cuda.matmul.fp32_precision = "ieee"
torch.manual_seed(0)
device = "cuda" if torch.cuda.is_available() else "cpu"
widths = [384, 256, 128, 2]
box_count = 10_000


def draw(*shape):
    return 2 * torch.rand(shape) - 1


layers = [
    tuple((math.sqrt(6 / inputs) * values).to(device) for values in (draw(outputs, inputs), draw(outputs)))
    for inputs, outputs in zip(widths, widths[1:])
]


def affine(lower, upper, weights, bias):
    centre = torch.addmm(bias, (lower + upper) / 2, weights.T)
    radius = ((upper - lower) / 2) @ weights.abs().T
    return centre - radius, centre + radius


def intervals(lower, upper):
    for layer in layers[:-1]:
        lower, upper = (end.relu() for end in affine(lower, upper, *layer))
    return affine(lower, upper, *layers[-1])


def relax(lower, upper):
    lower, upper = lower.clamp(max=0), upper.clamp(min=0)
    slope = upper / (upper - lower).clamp(min=1e-30)
    return (slope > 0.5).float(), slope, -lower * slope


def times(rows, vectors):
    return (rows @ vectors[..., None])[..., 0] if rows.dim() == 3 else vectors @ rows.T


def linear(lower, upper):
    centre, radius = (lower + upper) / 2, (upper - lower) / 2
    ranges = affine(lower, upper, *layers[0])
    relaxations = []
    for weights, bias in layers[1:]:
        relaxations.append(relax(*ranges))
        rows, bounds = torch.cat([weights, -weights]), torch.cat([bias, -bias])
        for index in reversed(range(len(relaxations))):
            lower_slope, upper_slope, intercept = relaxations[index]
            earlier_weights, earlier_bias = layers[index]
            bounds = bounds + times(rows.clamp(max=0), intercept)
            factors = torch.where(rows >= 0, lower_slope[:, None], upper_slope[:, None]).mul_(rows)
            # At the first layer the centre goes forward, which saves a pass over the largest tensor.
            offsets = earlier_bias if index > 0 else torch.addmm(earlier_bias, centre, earlier_weights.T)
            bounds = bounds + (factors @ offsets if index > 0 else times(factors, offsets))
            rows = factors @ earlier_weights
        least, negated_most = (bounds - times(rows.abs_(), radius)).chunk(2, dim=1)
        ranges = least, -negated_most
    return ranges


def seconds_for(method, lower, upper, batch):
    start = time.perf_counter()
    parts = zip(lower.to(device).split(batch), upper.to(device).split(batch))
    torch.cat([torch.cat(method(*part), dim=1) for part in parts]).cpu()
    return time.perf_counter() - start


def report(name, method, radius):
    centres = draw(box_count, widths[0])
    lower, upper = centres - radius, centres + radius
    runs = [[seconds_for(method, lower, upper, batch) for _ in range(6)] for batch in (500, 2500, box_count)]
    seconds = min(statistics.median(run[1:]) for run in runs)
    print(f"rate\tboxes of radius {radius}, {name}\ttorch\t{box_count / seconds:g}")


if __name__ == "__main__":
    report("interval bounds", intervals, 0.01)
    for radius in (0.002, 0.01, 0.05):
        report("linear bounds", linear, radius)
