"""Every #include obeys the layer table of docs/architecture.md."""

import re
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]

# Each library's headers may be included by these modules alone.
LIBRARY_USERS = {
    "petsc": {"src/base", "solvers/fff", "solvers/toolpath"},
    "hdf5": {"src/store"},
    "mpi.h": {"src/base", "src/parallel", "src/store"},
    "yaml.h": {"src/io"},
}


def read_layers():
    """Returns {module directory: layer} from the rows of the manual's table."""
    rows = re.findall(r"^\| (\d) \| (.*?) \|", (ROOT / "docs/architecture.md").read_text(), re.M)
    return {
        module: int(layer)
        for layer, cell in rows
        for module in re.findall(r"`((?:src|solvers)/\w+)`", cell)
    }


def get_module(path):
    return "/".join(path.relative_to(ROOT).parts[:2])


def list_sources():
    return sorted(path for top in ("src", "solvers") for path in (ROOT / top).rglob("*.[ch]"))


def find_violations(path, text, layers):
    module = get_module(path)
    for header in re.findall(r'^#include "(.+\.h)"', text, re.M):
        if header.startswith("amstudy/"):
            continue
        target = ROOT / header if header.startswith("solvers/") else ROOT / "src" / header
        if not target.exists():
            yield f"{path}: {header} is not a path from src/ or from the root"
        elif get_module(target) != module and layers[get_module(target)] >= layers[module]:
            yield f"{path}: {header} is not in a lower layer"
    for header in re.findall(r"^#include <(.+)>", text, re.M):
        for prefix, users in LIBRARY_USERS.items():
            if header.startswith(prefix) and module not in users:
                yield f"{path}: <{header}> belongs to {sorted(users)}"


class Layers(unittest.TestCase):
    def test_table_lists_every_module(self):
        self.assertEqual(set(read_layers()), {get_module(path) for path in list_sources()})

    def test_includes_point_to_lower_layers(self):
        layers = read_layers()
        violations = [
            violation
            for path in list_sources()
            for violation in find_violations(path, path.read_text(), layers)
        ]
        self.assertEqual(violations, [])

    def test_upward_sideways_and_library_includes_are_detected(self):
        text = '#include "study/study.h"\n#include "io/csv/csv.h"\n#include <petscts.h>\n'
        violations = find_violations(ROOT / "src/store/example.c", text, read_layers())
        self.assertEqual(len(list(violations)), 3)

    def test_include_directory_holds_only_installed_headers(self):
        installed = re.findall(
            r"include/(amstudy/\S+\.h)", (ROOT / "src/api/CMakeLists.txt").read_text()
        )
        present = [str(path.relative_to(ROOT / "include")) for path in ROOT.glob("include/*/*")]
        self.assertCountEqual(present, installed)


if __name__ == "__main__":
    unittest.main()
