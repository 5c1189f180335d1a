"""The file that `amstudy analyze -o` writes, and the data of its part view."""

from pathlib import Path

import h5py
import numpy as np

from .encoding import encode_array, list_numbers
from .errors import DamagedFileError
from .program import BadInputError, Table, run_program
from .results import Array, DatasetReader
from .scales import make_colour_scale, make_linear_ticks, make_log_ticks

MAX_ELEMENT_COUNT = 500000  # in the page; a larger part shows evenly spaced layers
MAX_BAND_COUNT = 10
NO_WELD_BAND, NO_OBJECT_BAND = 254, 255  # as in part_view.js
COORDINATE_STEPS = 65535


def is_analysis_file(path: Path) -> bool:
    """Returns False for an unreadable file, whose fault the program then describes."""
    try:
        with h5py.File(path, "r", locking=False) as file:
            return "analysis" in file
    except (OSError, KeyError, RuntimeError):
        return False


class Analysis(DatasetReader):
    def __init__(self, path: Path) -> None:
        super().__init__(path)
        try:
            run_program("summary", self.path)
        except BadInputError as error:  # it verifies the checksums before it declines the file
            if " is damaged" in str(error):
                raise DamagedFileError(str(error)) from error
        self.summary = self.read_rows("summary")[0]

    def read_table(self, name: str) -> dict[str, Array]:
        names = self.read_texts(f"analysis/{name}_columns")
        values = self.read_dataset(f"analysis/{name}").reshape(-1, len(names))
        return dict(zip(names, values.T, strict=True))

    def read_rows(self, name: str) -> Table:
        columns = self.read_table(name)
        rows = zip(*(column.tolist() for column in columns.values()), strict=True)
        return [dict(zip(columns, row, strict=True)) for row in rows]

    def read_objects(self) -> Table:
        pairs = zip(
            self.read_rows("objects"), self.read_texts("analysis/objects_names"), strict=True
        )
        return [row | {"name": name} for row, name in pairs]


def describe_quantity(title: str, values: Array, objects: Array, is_log: bool) -> dict[str, object]:
    """The scale spans the central 98% of `values`, so that a few elements do not flatten it."""
    known = values[values > 0 if is_log else np.isfinite(values)]
    low, high = np.percentile(known, [1, 99]) if len(known) else (1, 1)
    if is_log:
        levels = make_log_ticks(0.99 * low, 1.01 * high, MAX_BAND_COUNT + 1)
    else:
        levels = make_linear_ticks(low - 0.5, high + 0.5, MAX_BAND_COUNT + 1)
    bands = np.searchsorted(levels[1:-1], values, "right").astype(np.uint8)
    bands[np.isnan(values)] = NO_WELD_BAND
    bands[np.isnan(objects)] = NO_OBJECT_BAND
    scale = make_colour_scale(levels, "viridis" if is_log else "plasma")
    return {"title": title, "scale": scale.describe(), "bands": encode_array(bands)}


def describe_part(analysis: Analysis) -> dict[str, object]:
    """Returns the data of part_view.js. Lengths are in multiples of `unit` mm."""
    elements, layers = analysis.read_table("elements"), analysis.read_table("layers")
    stride = -(-len(elements["layer"]) // MAX_ELEMENT_COUNT)
    weakest_layers = analysis.read_table("objects")["weakest_layer"]
    is_shown = (layers["layer"] % stride == 1 % stride) | np.isin(layers["layer"], weakest_layers)
    layers = {name: column[is_shown] for name, column in layers.items()}
    kept = np.flatnonzero(np.isin(elements["layer"], layers["layer"]))
    kept = kept[np.argsort(elements["layer"][kept], kind="stable")]
    elements = {name: column[kept] for name, column in elements.items()}
    x, y = (np.array([elements[f"{axis}0_mm"], elements[f"{axis}1_mm"]]) for axis in "xy")
    lengths = {"x": x - x.min(), "y": y - y.min(), "z": elements["z_mm"]}
    lengths |= {"width": elements["width_mm"], "height": stride * elements["height_mm"]}
    unit = max(values.max() for values in lengths.values()) / COORDINATE_STEPS
    weakest = np.flatnonzero(layers["layer"] == analysis.summary["weakest_layer"])
    return {
        "unit": unit,
        "stride": stride,
        "lengths": {
            name: encode_array(np.rint(values.clip(0) / unit).astype("<u2"))
            for name, values in lengths.items()
        },
        "layerEnds": np.searchsorted(elements["layer"], layers["layer"], "right").tolist(),
        "layers": {name: list_numbers(column) for name, column in layers.items()},
        "weakestIndex": int(weakest[0]) if len(weakest) else None,
        "quantities": [
            describe_quantity(title, elements[name], elements["object"], name == "weld_time_s")
            for name, title in (
                ("weld_time_s", "Weld time (s)"),
                ("substrate_temp_c", "Substrate temperature (°C)"),
            )
        ],
    }
