"""One weight update, by Caffe's rules: its SGD and its Adam, and Muon as an extension."""

import math
from collections import defaultdict

import torch
from torch import Tensor
from torch.optim.adam import adam

from gddne.prototxt.snapshot import SolverState
from gddne.prototxt.solver import Solver, rate_drops, rate_factor
from gddne.repro.net.model import CaffeNet

MUON_MOMENTUM = 0.9
NEWTON_SCHULZ = (3.4445, -4.7750, 2.0315)  # Jordan et al., "Muon", 2024


def adam_epsilon(solver: Solver, step: int) -> float:
    """Caffe adds `delta` to the uncorrected root; torch, like formula 6, to the corrected one."""
    return solver.delta / math.sqrt(1 - solver.momentum2**step)


def orthogonalised(matrix: Tensor) -> Tensor:
    """Nearly the same singular vectors, with all singular values near 1."""
    a, b, c = NEWTON_SCHULZ
    tall = matrix.shape[0] > matrix.shape[1]
    x = matrix.T if tall else matrix
    x = x / (x.norm() + 1e-12)
    for _ in range(5):
        gram = x @ x.T
        x = torch.addmm(x, torch.addmm(gram, gram, gram, beta=b, alpha=c), x, beta=a)
    return x.T if tall else x


class Updater:
    """Holds the solver's history, in Caffe's order, and steps the model's weights."""

    def __init__(self, model: CaffeNet, solver: Solver, state: SolverState | None) -> None:
        self.solver, self.iteration = solver, state.iteration if state else 0
        self.blobs: list[Tensor] = list(model.parameters())
        moments = 2 if solver.type == "Adam" else 1
        self.history = [torch.zeros_like(blob) for blob in self.blobs * moments]
        self.muon: dict[int, Tensor] = {}  # each blob's momentum, by its index
        self.groups: dict[tuple[float, float], list[int]] = defaultdict(list)
        self.specs = list(model.net.params())
        layers = [layer for layer in model.net.layers for _ in layer.params]
        self.transposed = [layer.type == "Deconvolution" for layer in layers]
        for index, (blob, spec) in enumerate(zip(self.blobs, self.specs)):
            if spec.lr_mult and solver.gddne.muon_lr and blob.ndim == 4:
                self.muon[index] = torch.zeros_like(blob)
            elif spec.lr_mult:
                self.groups[spec.lr_mult, spec.decay_mult].append(index)
        if state:
            for tensor, saved in zip(self.history, state.history):
                tensor.copy_(torch.from_numpy(saved))
            for index, tensor in self.muon.items():
                if f"muon_{index}" in state.extension:
                    tensor.copy_(torch.from_numpy(state.extension[f"muon_{index}"]))

    def state(self) -> SolverState:
        return SolverState(
            self.iteration,
            [tensor.cpu().contiguous().numpy() for tensor in self.history],
            rate_drops(self.solver, max(self.iteration - 1, 0)),
            {f"muon_{index}": m.cpu().contiguous().numpy() for index, m in self.muon.items()},
        )

    @torch.no_grad()
    def step(self) -> None:
        """Apply and clear the gradients, which are sums over `iter_size` batches."""
        solver = self.solver
        gradients = {i: blob.grad for i, blob in enumerate(self.blobs) if blob.grad is not None}
        everything = list(gradients.values())
        if solver.clip_gradients >= 0:
            norm = torch.stack(torch._foreach_norm(everything)).norm()
            torch._foreach_mul_(
                everything, (solver.clip_gradients / norm).nan_to_num(1).clamp(max=1)
            )
        if solver.iter_size > 1:
            torch._foreach_div_(everything, solver.iter_size)
        factor = rate_factor(solver, self.iteration)
        self.iteration += 1
        for (lr_mult, decay_mult), indices in self.groups.items():
            rule = self._adam if solver.type == "Adam" else self._sgd
            rate, decay = solver.base_lr * factor * lr_mult, solver.weight_decay * decay_mult
            rule(indices, [gradients[index] for index in indices], rate, decay)
        for index in self.muon:
            rate = solver.gddne.muon_lr * factor * self.specs[index].lr_mult
            self._muon(index, gradients[index], rate)
        for blob in self.blobs:
            blob.grad = None

    def _sgd(self, indices: list[int], gradients: list[Tensor], rate: float, decay: float) -> None:
        """The rate goes into the momentum, so unlike torch's, a drop takes hold gradually."""
        for index, gradient in zip(indices, gradients):
            blob, update = self.blobs[index], self.history[index]
            gradient = gradient.add_(blob, alpha=decay) if decay else gradient
            blob.sub_(update.mul_(self.solver.momentum).add_(gradient, alpha=rate))

    def _adam(self, indices: list[int], gradients: list[Tensor], rate: float, decay: float) -> None:
        """Formulas 3 to 5, in one fused pass over each blob."""
        done = torch.full((len(indices),), self.iteration - 1.0, device=gradients[0].device)
        adam(
            [self.blobs[index] for index in indices],
            gradients,
            [self.history[index] for index in indices],
            [self.history[len(self.blobs) + index] for index in indices],
            [],
            list(done),
            fused=True,
            amsgrad=False,
            beta1=self.solver.momentum,
            beta2=self.solver.momentum2,
            lr=rate,
            weight_decay=decay,
            eps=adam_epsilon(self.solver, self.iteration),
            maximize=False,
        )

    def _muon(self, index: int, gradient: Tensor, rate: float) -> None:
        momentum = self.muon[index].lerp_(gradient, 1 - MUON_MOMENTUM)
        blob, ahead = self.blobs[index], gradient.lerp_(momentum, MUON_MOMENTUM)
        if self.transposed[index]:
            blob, ahead = blob.transpose(0, 1), ahead.transpose(0, 1)
        blob.sub_(orthogonalised(ahead.flatten(1)).reshape(blob.shape), alpha=rate)
