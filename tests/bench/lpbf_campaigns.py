"""Prints the table of docs/lpbf.md in which every campaign of the density table is a new machine.

Usage: lpbf_campaigns.py [BUILD_DIRECTORY [DRAW_COUNT]]. It needs the files that
postproc/fetch_data.py writes, and a few minutes. tests/accuracy/test_lpbf_campaigns.py is a quick
version.
"""

import subprocess
import sys
import tempfile
from io import StringIO
from pathlib import Path

import numpy as np
import pandas as pd
from lpbf_results import ALLOYS, ROOT, run

DENSITIES = ROOT / "studies" / "data" / "public" / "lpbf_density.csv"
MIN_CAMPAIGN_ROWS = 12
MODELS = "models=[pooled, {name: alone, model: pooled, use_related: false}]"

# The column that each error is in, and what it does to the cell.
TYPING_ERRORS = {
    "Porosity × 10": ("density_pct", lambda value: max(100 - 10 * (100 - value), 30)),
    "Tens digit of the density one too low": ("density_pct", lambda value: value - 10),
    "Speed × 10": ("scan_speed_mm_s", lambda value: 10 * value),
    "Power ÷ 10": ("laser_power_w", lambda value: max(value / 10, 5)),
}


def predict_campaigns(program: Path, alloys: list[str], draw_count: int) -> pd.DataFrame:
    """A row for each test print, when 4 or 8 prints of its campaign train, with and without the
    alloy's other campaigns."""
    keys = f"group_by: source, min_group: {MIN_CAMPAIGN_ROWS}, shots: [4, 8], repeats: {draw_count}"
    frames = []
    for alloy in alloys:
        options = [MODELS, f"data.where.material={alloy}", f"evaluate={{{keys}}}", "seed=2"]
        results = run(program, "lpbf_best.yaml", *options)
        pooled, alone = results.trials["pooled"], results.trials["alone"]
        for split, measured in enumerate(results.measured):
            columns = {
                "predicted": pooled["value"][split],
                "squared_error": (pooled["value"][split] - measured) ** 2,
                "squared_error_alone": (alone["value"][split] - measured) ** 2,
                "covered": (pooled["lo"][split] <= measured) & (measured <= pooled["hi"][split]),
                "covered_alone": (alone["lo"][split] <= measured)
                & (measured <= alone["hi"][split]),
                "width": pooled["hi"][split] - pooled["lo"][split],
            }
            frame = pd.DataFrame({name: cells[:, 0] for name, cells in columns.items()})
            frames.append(
                frame.assign(
                    alloy=alloy, campaign=results.folds[split], prints=results.sizes[split]
                )
            )
    return pd.concat(frames, ignore_index=True)


def score_campaigns(predictions: pd.DataFrame) -> pd.DataFrame:
    """A row for each number of prints and campaign. `ratio` is of the RMSEs with and without."""
    scores = predictions.groupby(["prints", "alloy", "campaign"]).mean()
    return scores.assign(ratio=np.sqrt(scores.squared_error / scores.squared_error_alone))


def compute_coverage_by_fifth(predictions: pd.DataFrame) -> pd.Series:
    return predictions.covered.groupby(pd.qcut(predictions.predicted, 5, labels=False)).mean()


def compute_test_error(program: Path, train: pd.DataFrame, test: pd.DataFrame) -> float:
    with tempfile.TemporaryDirectory() as directory:

        def call(*arguments: str) -> str:
            command = [program.resolve(), *arguments]
            return subprocess.run(command, cwd=directory, capture_output=True, check=True).stdout

        train.to_csv(f"{directory}/train.csv", index=False)
        test.drop(columns="density_pct").to_csv(f"{directory}/test.csv", index=False)
        Path(directory, "study.yaml").write_text(
            "process: lpbf\ndata: {file: train.csv}\nmodels: [pooled]\nevaluate: {split: none}\n"
        )
        call("run", "study.yaml", "-o", "fit.h5")
        predicted = pd.read_csv(StringIO(call("predict", "fit.h5", "test.csv").decode()))
    return float(np.sqrt(np.mean((predicted.density_pct - test.density_pct.to_numpy()) ** 2)))


def score_typing_errors(program: Path, alloys: list[str], draw_count: int) -> pd.DataFrame:
    """For each campaign of 24 prints or more, and each draw of 16 that train: the RMSE on the other
    prints after each typing error, as a multiple of that without."""
    table = pd.read_csv(DENSITIES).drop(columns="machine").astype({"laser_power_w": float})
    random, ratios = np.random.default_rng(2), []
    for _, campaign in table[table.material.isin(alloys)].groupby(["material", "source"]):
        for _ in range(draw_count if len(campaign) >= 24 else 0):
            shuffled = campaign.iloc[random.permutation(len(campaign))]
            train, test = shuffled[:16], shuffled[16:]
            clean_error = compute_test_error(program, train, test)
            ratios.append({})
            for name, (column, mistype) in TYPING_ERRORS.items():
                mistyped = train.copy()
                mistyped.loc[train.index[0], column] = mistype(train[column].iloc[0])
                ratios[-1][name] = compute_test_error(program, mistyped, test) / clean_error
    return pd.DataFrame(ratios)


def main() -> None:
    program = Path(sys.argv[1] if len(sys.argv) > 1 else ROOT / "build") / "amstudy"
    draw_count = int(sys.argv[2]) if len(sys.argv) > 2 else 10
    predictions = predict_campaigns(program, ALLOYS, draw_count)
    for prints, scores in score_campaigns(predictions).groupby("prints"):
        fifths = compute_coverage_by_fifth(predictions[predictions.prints == prints])
        print(f"{prints} prints of each of {len(scores)} campaigns")
        print(f"  RMSE ratio: geometric mean {np.exp(np.log(scores.ratio).mean()):.3f}")
        print(f"  RMSE ratio: largest {np.sort(scores.ratio)[::-1][:5].round(2)}")
        print(f"  campaigns with a ratio above 1.05: {(scores.ratio > 1.05).sum()}")
        print(f"  coverage: {scores.covered.mean():.1%}, alone {scores.covered_alone.mean():.1%}")
        print(
            f"  coverage: quartiles {scores.covered.quantile([0, 0.25, 0.75, 1]).round(2).values}"
        )
        print(f"  coverage by fifth of the prediction: {fifths.round(2).values}")
        print(f"  coverage by alloy: {scores.covered.groupby('alloy').mean().round(2).to_dict()}")
    ratios = score_typing_errors(program, ALLOYS, max(1, draw_count // 5))
    print(f"RMSE ratio after one typing error, over {len(ratios)} tables")
    print(ratios.describe(percentiles=[0.5, 0.9]).T.round(2).to_string())


if __name__ == "__main__":
    main()
