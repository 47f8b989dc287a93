"""Exhaustive scoring in batched PyTorch on a GPU, for the shapes that test/gpu/radius.cpp times.

The peer is given every advantage but lower precision: its candidates are already on the device, cuDNN may choose its
algorithms, and the best of several batch sizes counts. TF32 is off, as it must be wherever a score clears a candidate.
"""

import time

import torch
from torch import nn

VOCABULARY, DIMENSIONS, OUTPUTS = 2000, 100, 2
# Tokens, slots, swaps a slot, level.
LSTM_CASES = [(50, 25, 20, 2), (20, 10, 20, 3), (50, 25, 8, 3)]
CNN_CASES = [(20, 10, 50, 3), (50, 25, 20, 3), (50, 25, 8, 4)]


class Lstm(nn.Module):
    def __init__(self):
        super().__init__()
        self.embed = nn.Embedding(VOCABULARY, DIMENSIONS)
        self.lstm = nn.LSTM(DIMENSIONS, 75, bidirectional=True)
        self.head = nn.Linear(150, OUTPUTS)

    def forward(self, ids):
        return self.head(self.lstm(self.embed(ids.T))[0].amax(0))


class Cnn(nn.Module):
    def __init__(self):
        super().__init__()
        self.embed = nn.Embedding(VOCABULARY, DIMENSIONS)
        self.convolutions = nn.ModuleList(nn.Conv1d(DIMENSIONS, 150, width) for width in (3, 4, 5))
        self.head = nn.Linear(450, OUTPUTS)

    def forward(self, ids):
        vectors = self.embed(ids).transpose(1, 2).contiguous()
        return self.head(torch.cat([convolve(vectors).amax(2) for convolve in self.convolutions], 1).relu())


def rate(model, tokens, batch, device):
    ids = torch.randint(VOCABULARY, (batch, tokens), device=device)

    def least_margin(repeats):
        logits = [model(ids) for _ in range(repeats)]
        return torch.stack([(each[:, 0] - each[:, 1]).min() for each in logits]).min().item()

    least_margin(2)
    repeats = 8
    start = time.perf_counter()
    least_margin(repeats)
    return repeats * batch / (time.perf_counter() - start)


def main(device="cuda", batches=(4096, 32768)):
    torch.backends.cuda.matmul.allow_tf32 = torch.backends.cudnn.allow_tf32 = False
    torch.backends.cudnn.benchmark = True
    for name, model, cases in [("LSTM", Lstm(), LSTM_CASES), ("CNN", Cnn(), CNN_CASES)]:
        model = model.to(device).eval()
        for tokens, slots, swaps, level in cases:
            with torch.inference_mode():
                best = max(rate(model, tokens, batch, device) for batch in batches)
            what = f"{name} candidates, {tokens} tokens, {slots} x {swaps} swaps, level {level}"
            print(f"rate\t{what}\ttorch\t{best:g}", flush=True)


if __name__ == "__main__":
    main()
