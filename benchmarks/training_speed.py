"""Training images a second: our two recipes against plain torch on the same net and batch.

python benchmarks/training_speed.py [--device cuda] [--batches 8 32]
"""

import argparse
import time
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import torch

from gddne.prototxt.fillers import initial_weights
from gddne.prototxt.solver import read_recipe, with_length
from gddne.repro.devices import choose_device
from gddne.repro.net.model import CaffeNet
from gddne.repro.teach.training_set import TrainingSet
from gddne.repro.train.model import Stepper

TRAINING_SET = TrainingSet(np.zeros((64, 2)), np.full((64, 128, 128, 4), 99, np.uint8))


def ours(recipe: str, batch: int, device: torch.device) -> Iterator[torch.Tensor]:
    solver, net = read_recipe(recipe)
    net = replace(net, batch=batch)
    stepper = Stepper(net, with_length(solver, 10**6), initial_weights(net, 0), None, device)
    return stepper.run(TRAINING_SET, 0, 10**6)


def plain(batch: int, device: torch.device) -> Iterator[torch.Tensor]:
    """The paper's net in float32 and NCHW, with torch.optim.Adam as it comes."""
    _, net = read_recipe("paper")
    model = CaffeNet(net, initial_weights(net, 0)).to(device)
    adam = torch.optim.Adam(model.parameters(), 5e-4)
    for index in range(10**6):
        blobs = TRAINING_SET.batch(0, index, batch).blobs(
            lambda x: torch.tensor(x).to(device).float()
        )
        loss = model.objective(model(**blobs))
        adam.zero_grad()
        loss.backward()
        adam.step()
        yield loss


def steps_a_second(steps: Iterator[torch.Tensor], seconds: float) -> float:
    for _ in range(5):
        next(steps).item()
    began, done = time.perf_counter(), 0
    while done < 3 or time.perf_counter() - began < seconds:
        loss, done = next(steps), done + 1
    loss.item()
    return done / (time.perf_counter() - began)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="auto")
    parser.add_argument("--batches", type=int, nargs="+", default=[16])
    parser.add_argument("--seconds", type=float, default=3)
    args = parser.parse_args()
    device = choose_device(args.device)
    for batch in args.batches:
        base = batch * steps_a_second(plain(batch, device), args.seconds)
        print(f"{device}, batch {batch}: plain torch {base:.0f}", end="")
        for recipe in ("paper", "fast"):
            rate = batch * steps_a_second(ours(recipe, batch, device), args.seconds)
            print(f", {recipe} {rate:.0f} ({rate / base:.2f}x)", end="")
        print(flush=True)


if __name__ == "__main__":
    main()
