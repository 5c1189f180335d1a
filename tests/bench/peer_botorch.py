"""Solves the problems of campaigns.py with BoTorch, ExtraTrees and random choice, on one thread.

It needs conda-forge's botorch, pytorch-cpu and scikit-learn. Results go to the cache, where
peer_campaigns.py reads them. An interrupted run resumes, and its completed seeds are usable.

BoTorch runs SingleTaskGP with its default priors, and qLogNEI or qLogNEHVI. qLogNEHVI is given
the reference point that scores it. `botorch` searches with the REDUCED effort, so that 30 seeds
are affordable; `botorch_full` has the effort of BoTorch's tutorials, and runs only where time is
measured, unless --full is given.
"""

import argparse
import os
import warnings
from functools import partial
from typing import NamedTuple

os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", MKL_NUM_THREADS="1")

import campaigns
import torch
from botorch.acquisition.logei import qLogNoisyExpectedImprovement
from botorch.acquisition.multi_objective.logei import qLogNoisyExpectedHypervolumeImprovement
from botorch.fit import fit_gpytorch_mll
from botorch.models import ModelListGP, SingleTaskGP
from botorch.models.transforms import Normalize, Standardize
from botorch.optim import optimize_acqf, optimize_acqf_discrete
from botorch.sampling import SobolQMCNormalSampler
from gpytorch.mlls import ExactMarginalLogLikelihood
from sklearn.ensemble import ExtraTreesRegressor

NORMAL_QUANTILE_95 = 1.6448536


class Effort(NamedTuple):
    sample_count: int  # of the posterior, for the acquisition function
    raw_sample_count: int
    restart_count: int
    max_iterations: int


FULL = Effort(256, 512, 10, 200)
REDUCED = Effort(128, 256, 4, 50)


def fit_gp(space, x, y):
    """Fits one output, `y` [row_count], with the inputs scaled by the bounds of `space`."""
    model = SingleTaskGP(
        torch.tensor(x),
        torch.tensor(y[:, None]),
        input_transform=Normalize(x.shape[1], bounds=torch.tensor(space.bounds)),
        outcome_transform=Standardize(1),
    )
    fit_gpytorch_mll(ExactMarginalLogLikelihood(model.likelihood, model))
    return model


class BotorchMethod:
    def __init__(self, effort, seed):
        self.effort = effort
        torch.manual_seed(seed)

    def create_acquisition(self, space, x, y):
        models = [fit_gp(space, x, column) for column in (y * space.signs).T]
        sampler = SobolQMCNormalSampler(torch.Size([self.effort.sample_count]))
        options = {"X_baseline": torch.tensor(x), "sampler": sampler, "prune_baseline": True}
        if len(models) == 1:
            return qLogNoisyExpectedImprovement(models[0], **options)
        reference = (space.signs * space.reference).tolist()
        return qLogNoisyExpectedHypervolumeImprovement(ModelListGP(*models), reference, **options)

    def predict(self, space, x, y, new_x):
        model = fit_gp(space, x, y[:, 0])
        with torch.no_grad():
            posterior = model.posterior(torch.tensor(new_x), observation_noise=True)
            value = posterior.mean.numpy()[:, 0]
            half_width = NORMAL_QUANTILE_95 * posterior.variance.sqrt().numpy()[:, 0]
        return value, (value - half_width, value + half_width)

    def select_candidates(self, space, x, y, candidates, count):
        choices = torch.tensor(candidates)
        batch, _ = optimize_acqf_discrete(self.create_acquisition(space, x, y), count, choices)
        return [int((choices == row).all(dim=1).nonzero()[0]) for row in batch]

    def suggest_batch(self, space, x, y, count):
        batch, _ = optimize_acqf(
            self.create_acquisition(space, x, y),
            torch.tensor(space.bounds),
            q=count,
            num_restarts=self.effort.restart_count,
            raw_samples=self.effort.raw_sample_count,
            options={
                "batch_limit": 5,
                "init_batch_limit": 64,
                "maxiter": self.effort.max_iterations,
            },
            sequential=len(space.objectives) > 1,
        )
        return batch.numpy()


class ExtraTreesMethod:
    def __init__(self, seed):
        self.forest = ExtraTreesRegressor(random_state=seed)

    def predict(self, space, x, y, new_x):
        return self.forest.fit(x, y[:, 0]).predict(new_x), None


def select_methods(problem, full_effort):
    """Returns {name: constructor} for the methods that run on `problem`."""
    methods = {"botorch": partial(BotorchMethod, REDUCED)}
    if problem.startswith("predict"):
        return methods | {"extra_trees": ExtraTreesMethod}
    if problem.startswith("timing") or full_effort:
        methods["botorch_full"] = partial(BotorchMethod, FULL)
    return methods if problem.startswith("timing") else methods | {"random": campaigns.RandomMethod}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("problems", nargs="*", help="name prefixes, such as batch4; default: all")
    parser.add_argument("--seeds", type=campaigns.parse_seeds, default=campaigns.REPORTED_SEEDS)
    parser.add_argument("--full", action="store_true", help="also plan with the tutorials' effort")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    torch.set_num_threads(1)
    jobs = [
        (problem, seed)
        for problem in campaigns.select_problems(options.problems)
        for seed in campaigns.select_seeds(problem, options.seeds)
    ]
    for problem, seed in sorted(jobs, key=lambda job: (not job[0].startswith("predict"), job[1])):
        for name, create_method in select_methods(problem, options.full).items():
            start = campaigns.get_cpu_seconds()
            metrics = campaigns.solve_problem(problem, name, create_method, seed)
            elapsed = campaigns.get_cpu_seconds() - start
            print(f"{problem} {name} {seed}: {metrics}, {elapsed:.1f} CPU s", flush=True)


if __name__ == "__main__":
    main()
