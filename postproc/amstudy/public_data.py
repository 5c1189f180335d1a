"""Download the public measurements and G-code files, and convert the measurements to CSV tables.

To work without a network, set AMSTUDY_DATA_MIRROR to a directory that holds the original files.
"""

import argparse
import csv
import hashlib
import http.client
import io
import os
import re
import statistics
import sys
import time
import tomllib
import urllib.parse
import urllib.request
import zipfile
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from urllib.error import HTTPError
from xml.etree import ElementTree

from .errors import PostprocessError, exit_on_error
from .files import write_atomically

SERVER = "https://raw.githubusercontent.com"
DEFAULT_DIRECTORY = Path(__file__).resolve().parents[2] / "studies" / "data" / "public"
TIMEOUT_S = 60
RETRY_DELAYS_S = (1, 3)
TRANSIENT_HTTP_STATUSES = (408, 429, 500, 502, 503, 504)
GCODE_MANIFEST = "gcode/manifest.csv"
UM_PER_MM = 1000

Row = dict[str, str | float]


def parse_fff_parts(original: bytes) -> Iterator[tuple[Row, list[float]]]:
    """Yields each part's settings, and the columns that follow them."""
    for line in original.decode().splitlines():
        if line.strip() and not line.startswith("#"):
            temperature, speed, height, width, layers, bonds, length, *rest = map(
                float, line.split()
            )
            settings: Row = {
                "nozzle_temp_c": temperature,
                "speed_mm_s": speed,
                "layer_height_mm": height,
                "road_width_mm": width,
                "layers": layers,
                "roads_per_layer": bonds + 1,
                "length_mm": length,
            }
            yield settings, rest


def convert_fff_measurements(original: bytes) -> Iterator[Row]:
    for settings, (_, _, neck_ratio, porosity, _) in parse_fff_parts(original):
        yield settings | {"neck_ratio": neck_ratio, "porosity": porosity}


def convert_fff_authors_solver(original: bytes) -> Iterator[Row]:
    for settings, (neck_ratio, porosity, _) in parse_fff_parts(original):
        # The authors' sintering code fixes this geometry, whatever a row says.
        geometry = settings["layer_height_mm"], settings["road_width_mm"], settings["length_mm"]
        if geometry == (0.7, 0.8, 35):
            yield settings | {"neck_ratio": neck_ratio, "porosity": porosity}


def read_first_sheet(workbook: bytes) -> list[dict[str, str]]:
    """Returns each row of the workbook's first sheet as a map from column letter to cell text."""
    with zipfile.ZipFile(io.BytesIO(workbook)) as archive:
        strings = ElementTree.fromstring(archive.read("xl/sharedStrings.xml"))
        sheet = ElementTree.fromstring(archive.read("xl/worksheets/sheet1.xml"))
    shared = ["".join(item.itertext()).strip() for item in strings]

    def get_text(cell: ElementTree.Element) -> str:
        value = cell.findtext("{*}v", "")
        return shared[int(value)] if cell.get("t") == "s" else value

    return [
        {cell.attrib["r"].rstrip("0123456789"): get_text(cell) for cell in row}
        for row in sheet.iterfind(".//{*}row")
    ]


def parse_csv(original: bytes) -> Iterator[dict[str, str]]:
    return csv.DictReader(io.StringIO(original.decode("utf-8-sig"), newline=""))


def convert_lpbf_densities(original: bytes) -> Iterator[Row]:
    header, *rows = read_first_sheet(original)
    for row in rows:
        cells = {name: row[letter] for letter, name in header.items()}
        yield {
            "laser_power_w": float(cells["Laser Power (W)"]),
            "scan_speed_mm_s": float(cells["Scan Speed (mm/s)"]),
            "hatch_um": float(cells["Hatch space (mm)"]) * UM_PER_MM,
            "spot_um": float(cells["Spot size (mm)"]) * UM_PER_MM,
            "layer_um": float(cells["Layer thickness (mm)"]) * UM_PER_MM,
            "powder_d50_um": float(cells["D50 μm"]),
            "density_pct": float(cells["RD (%)"]),
            "material": cells["Material"],
            "machine": cells["Printer Model"],
            "source": cells["DOI"],
        }


def convert_lpbf_tracks(original: bytes) -> Iterator[Row]:
    # The header is one quoted field, so the columns are taken by position.
    for line in original.decode().splitlines()[1:]:
        _, power, speed, spot_mm, layer, width, depth, _, balling = map(float, line.split(","))
        yield {
            "laser_power_w": power,
            "scan_speed_mm_s": speed,
            "spot_um": spot_mm * UM_PER_MM,
            "layer_um": layer,
            "material": "316L",
            "width_um": width,
            "depth_um": depth,
            "balling": balling,
        }


def convert_lpbf_melt_pools(original: bytes) -> Iterator[Row]:
    """Yields the laser powder-bed rows with a spot of 15-300 µm and at least 20 mm/s."""
    published_names = {
        "laser_power_w": "Power",
        "scan_speed_mm_s": "Velocity",
        "spot_um": "beam D",
        "layer_um": "layer thickness",
        "hatch_um": "Hatch spacing",
        "material": "Material",
        "source": "paper ID",
        "width_um": "width of melt pool",
        "depth_um": "depth of meltpool",
        "length_um": "length of melt pool",
    }
    for cells in parse_csv(original):
        spot_um, speed = float(cells["beam D"] or 0), float(cells["Velocity"])
        if cells["Sub-process"] == "SLM" and 15 <= spot_um <= 300 and speed >= 20:
            yield {name: cells[published].strip() for name, published in published_names.items()}


def convert_campaign(original: bytes) -> Iterator[Row]:
    """Yields each distinct setting once, with the mean of the objective in the last column."""
    rows = list(parse_csv(original))
    *inputs, objective = rows[0]
    replicates: dict[tuple[float, ...], list[float]] = {}
    for cells in rows:
        setting = tuple(float(cells[name]) for name in inputs)
        replicates.setdefault(setting, []).append(float(cells[objective]))
    for setting, values in replicates.items():
        yield dict(zip(rows[0], (*setting, statistics.fmean(values)), strict=True))


def convert_flow_test(original: bytes) -> Iterator[Row]:
    """Yields the fraction of weight lost against the slowest flow at the same temperature."""
    rows = read_first_sheet(original)
    temperatures, weights = rows[3], rows[5:13]
    for letter in "CDE":
        for cells in weights:
            yield {
                "nozzle_temp_c": float(temperatures[letter]),
                "flow_mm3_s": float(cells["B"]),
                "underextrusion": round(1 - float(cells[letter]) / float(weights[0][letter]), 12),
            }


@dataclass(frozen=True)
class Source:
    """One published file, pinned by commit and checksum."""

    repository: str
    commit: str
    path: str
    sha256: str
    credit: str
    converter: str = ""  # the name of a function of this module; without one, the file is copied

    @property
    def url(self) -> str:
        return f"{SERVER}/{self.repository}/{self.commit}/{urllib.parse.quote(self.path)}"


SOURCES = {
    name: Source(**entry)
    for name, entry in tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8")).items()
}


def download_url(url: str, retry_delays_s: tuple[float, ...]) -> bytes:
    """Returns the body at `url`, and retries a transient failure after each of `retry_delays_s`."""
    try:
        with urllib.request.urlopen(url, timeout=TIMEOUT_S) as response:
            return bytes(response.read())
    except (OSError, http.client.HTTPException) as error:
        is_permanent = isinstance(error, HTTPError) and error.code not in TRANSIENT_HTTP_STATUSES
        if is_permanent or not retry_delays_s:
            raise
    time.sleep(retry_delays_s[0])
    return download_url(url, retry_delays_s[1:])


def read_original(name: str, mirror: Path | None) -> bytes:
    """Returns the verified published bytes of SOURCES[name], from `mirror` unless it is None."""
    source = SOURCES[name]
    mirror_name = Path(source.path).name if source.converter else name
    location: Path | str = mirror / mirror_name if mirror else source.url
    try:
        if isinstance(location, Path):
            original = location.read_bytes()
        else:
            original = download_url(location, RETRY_DELAYS_S)
    except (OSError, http.client.HTTPException) as error:
        raise PostprocessError(
            f"cannot read {location}: {error}. Download {source.url} on a machine with internet "
            f"access, save it as DIR/{mirror_name}, and set AMSTUDY_DATA_MIRROR=DIR."
        ) from error
    checksum = hashlib.sha256(original).hexdigest()
    if checksum != source.sha256:
        raise PostprocessError(
            f"{location} is not the published file: its SHA-256 is {checksum}, not "
            f"{source.sha256}. Download it again from {source.url}."
        )
    return original


def format_csv(rows: list[Mapping[str, str | float]]) -> str:
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(rows[0])
    for row in rows:
        # 15 digits keep what was published and drop the rounding of a change of unit.
        writer.writerow(cell if isinstance(cell, str) else f"{cell:.15g}" for cell in row.values())
    return text.getvalue()


def format_credits() -> str:
    sections = (
        f"## {name}\n{source.credit}\n\nFrom <{source.url}>\n" for name, source in SOURCES.items()
    )
    heading = "# Public data\n\nThese files belong to their authors. Cite them when you use one.\n"
    return "\n".join([heading, *sections])


def fetch_sources(names: list[str], directory: Path, mirror: Path | None) -> None:
    for name in names:
        source = SOURCES[name]
        content = read_original(name, mirror)
        if source.converter:
            content = format_csv(list(globals()[source.converter](content))).encode()
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        write_atomically(directory / "README.md", format_credits().encode())
        write_atomically(directory / name, content)
        print(f"{directory / name}: {source.credit}", file=sys.stderr)


def copy_unpublished_gcode(mirror: Path, directory: Path) -> None:
    """Copies the mirror's G-code manifest, and each file that it lists and SOURCES lacks."""
    manifest = mirror / GCODE_MANIFEST
    if manifest.exists():
        listed = {row["file"] for row in parse_csv(manifest.read_bytes())} | {manifest.name}
        (directory / "gcode").mkdir(parents=True, exist_ok=True)
        for path in manifest.parent.iterdir():
            if path.name in listed and f"gcode/{path.name}" not in SOURCES:
                write_atomically(directory / "gcode" / path.name, path.read_bytes())


def find_referenced_sources(study: Path) -> list[str]:
    """Returns the names in SOURCES that `study` mentions outside its comments."""
    text = re.sub(r"(?m)(^|\s)#.*", "", study.read_text(encoding="utf-8", errors="replace"))
    mentioned = re.findall(r"(?<![\w./-])(?:\./)?data/public/([\w./-]+)", text)
    return [name for name in SOURCES if name in mentioned]


def main(arguments: list[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="fetch_data", description=__doc__)
    target = parser.add_mutually_exclusive_group()
    target.add_argument(
        "--dest",
        type=Path,
        default=DEFAULT_DIRECTORY,
        metavar="DIR",
        help="write every file here (default: %(default)s)",
    )
    target.add_argument(
        "--for",
        dest="study",
        type=Path,
        metavar="STUDY.yaml",
        help="fetch only the files that this study names and lacks, into data/public beside it",
    )
    parser.add_argument("--missing", action="store_true", help="skip the files that exist already")
    options = parser.parse_args(arguments)
    mirror = Path(value) if (value := os.environ.get("AMSTUDY_DATA_MIRROR")) else None
    directory = options.study.parent / "data" / "public" if options.study else options.dest
    with exit_on_error(parser, status=1):
        names = find_referenced_sources(options.study) if options.study else list(SOURCES)
        if options.study or options.missing:
            names = [name for name in names if not (directory / name).exists()]
        fetch_sources(names, directory, mirror)
        if mirror and not options.study:
            copy_unpublished_gcode(mirror, directory)
    return 0
