"""The report's accuracy section: the model to trust, its accuracy, and whether to print more."""

from dataclasses import dataclass

import numpy as np

from .results import Column, Results, get_numbers

NOISE_FLOOR_FACTOR = 1.3  # times the scatter between repeated prints
MAX_ERROR_RATIO = 0.9  # to the error at the previous training size, for more prints to help
MIN_RELIABLE_ROW_COUNT = 10


@dataclass(frozen=True)
class Recommendation:
    output: str
    model: str
    reason: str
    accuracy: str
    data_advice: str


def format_quantity(value: float, output: Column) -> str:
    unit = {"1": "", "%": "percentage points"}.get(output.unit, output.unit)
    return f"{float(f'{value:.2g}'):g} {unit}".strip()


def compute_replicate_deviation(results: Results, output: Column) -> float:
    """Returns the pooled standard deviation of replicates; NaN below 3 degrees of freedom."""
    y = results.target_y[:, output.index]
    x = np.nan_to_num(results.target_x[~np.isnan(y)], nan=-1)
    y = y[~np.isnan(y)]
    _, setting, counts = np.unique(x, axis=0, return_inverse=True, return_counts=True)
    deviations = y - (np.bincount(setting.ravel(), y) / counts)[setting.ravel()]
    degrees_of_freedom = len(y) - len(counts)
    return (
        float(np.sqrt(np.sum(deviations**2) / degrees_of_freedom))
        if degrees_of_freedom >= 3
        else np.nan
    )


def advise_on_data(results: Results, output: Column, model: str) -> str:
    errors = get_numbers(results.get_scores(model), f"rmse_{output.name}")
    scatter = compute_replicate_deviation(results, output)
    noise_text = f"Repeated prints differ by {format_quantity(scatter, output)}"
    if errors[-1] <= NOISE_FLOOR_FACTOR * scatter:
        return f"Hardly, within these ranges. {noise_text}, which no model can foresee."
    if len(errors) > 1:
        previous, last = results.train_sizes[-2:]
        start, end = (format_quantity(error, output) for error in errors[-2:])
        change = f"The error went from {start} with {previous} rows to {end} with {last}."
        falling = errors[-1] < MAX_ERROR_RATIO * errors[-2]
        return f"{'Yes' if falling else 'Only slowly'}. {change}"
    if scatter > 0:
        return f"Probably. {noise_text}, well under the model's error."
    if results.target_row_count < MIN_RELIABLE_ROW_COUNT:
        return f"Yes. With {results.target_row_count} rows, even these figures are rough."
    return "Unknown. To find out, repeat a few prints, or list some evaluate.train_sizes."


def describe_accuracy(results: Results, output: Column, model: str) -> str:
    error = float(results.get_scores(model)[-1][f"rmse_{output.name}"])
    y = results.target_y[:, output.index]
    _, lo, hi = results.read_held_out(model)[..., output.index]
    tested_count, covered_count = np.sum(~np.isnan(y + lo)), np.sum((lo <= y) & (y <= hi))
    if results.is_binary(output):
        return f"About {error:.2g}, as the RMSE of its probability on unseen rows."
    r2 = float(results.get_scores(model)[-1][f"r2_{output.name}"])
    text = (
        f"About {format_quantity(error, output)} (RMSE on unseen rows), where the rows themselves "
        f"spread by {format_quantity(np.nanstd(y), output)}."
    )
    if not np.isnan(r2):
        text += f" R² is {r2:.3f}."
    if tested_count:
        text += f" Its 90% intervals held {covered_count} of {tested_count} rows."
    return text


def make_recommendations(results: Results) -> list[Recommendation]:
    recommendations = []
    for output, row in zip(results.outputs, results.trust, strict=False):
        model, reason = str(row["model"]), str(row["reason"])
        texts = "Not tested.", "Unknown."
        if not np.isnan(row["rmse"]):
            texts = (
                describe_accuracy(results, output, model),
                advise_on_data(results, output, model),
            )
        recommendations.append(Recommendation(output.title, model or "none", reason, *texts))
    return recommendations
