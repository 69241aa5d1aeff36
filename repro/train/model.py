"""A model and its solver on a device, taking one iteration at a time."""

from collections.abc import Iterator

import numpy as np
import torch
from torch import Tensor

from gddne.prototxt.fillers import Weights
from gddne.prototxt.net import Net
from gddne.prototxt.snapshot import SolverState
from gddne.prototxt.solver import Solver
from gddne.repro.devices import has_bfloat16
from gddne.repro.net.model import CaffeNet
from gddne.repro.teach.training_set import Batch, TrainingSet
from gddne.repro.train.update import Updater
from gddne.runtime.parallel import threaded


class Stepper:
    def __init__(
        self,
        net: Net,
        solver: Solver,
        weights: Weights,
        state: SolverState | None,
        device: torch.device,
    ) -> None:
        self.net, self.solver, self.device = net, solver, device
        self.model = CaffeNet(net, weights).to(device)
        for blob in self.model.parameters():
            if blob.ndim == 4:
                blob.data = blob.data.to(memory_format=torch.channels_last)
        self.updater = Updater(self.model, solver, state)
        self.bfloat16 = solver.gddne.bfloat16 and has_bfloat16(device)

    def run(self, training_set: TrainingSet, seed: int, until: int) -> Iterator[Tensor]:
        """Yield each iteration's loss, after its update, until that many have been done."""
        size = self.solver.iter_size

        def prepare(iteration: int) -> list[Batch]:
            indices = range(iteration * size, (iteration + 1) * size)
            return [training_set.batch(seed, index, self.net.batch) for index in indices]

        iterations = range(self.updater.iteration, until)
        # A GPU would wait for the transforms. A CPU has no idle core to make them on.
        ahead = self.device.type == "cuda" and training_set.transforms
        for batches in (threaded if ahead else map)(prepare, iterations):
            yield self.step([batch.blobs(self._move) for batch in batches])

    def _move(self, array: np.ndarray) -> Tensor:
        return torch.from_numpy(array).to(self.device, non_blocking=True).float()

    def step(self, batches: list[dict[str, Tensor]]) -> Tensor:
        losses = []
        for inputs in batches:
            with torch.autocast(self.device.type, torch.bfloat16, enabled=self.bfloat16):
                loss = self.model.objective(self.model(**inputs))
            loss.backward()
            losses.append(loss.detach())
        with torch.autocast(self.device.type, torch.bfloat16, enabled=self.bfloat16):
            self.updater.step()  # only Muon's matrix products are affected
        return torch.stack(losses).mean()
