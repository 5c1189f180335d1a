"""Runs benchmarks, and prints their tables as Markdown.

Each peer_NAME.py times our side beside a peer's, and checks that both give the same answer. The
others have no peer, and print tables of their own. peer_botorch.py and peer_campaigns.py compare
accuracy over many seeds, and are run separately.
"""

import argparse
import contextlib
import importlib
import io
import os
import re
from pathlib import Path

from timing import ROOT, duration

PAGE = ROOT / "docs" / "performance.md"
PEERS = ("keras", "network", "solver", "learners", "farm", "ranks")
NAMES = ("machine", *PEERS, "growth", "latency", "breadth", "projection")


def print_machine():
    cpu = dict(re.findall(r"(?m)^(.+?)\s*: (.*)$", Path("/proc/cpuinfo").read_text()))
    system = re.search(r'PRETTY_NAME="(.*)"', Path("/etc/os-release").read_text())[1]
    flags = cpu.get("flags", "").split()
    isa = "AVX-512" if "avx512f" in flags else "AVX2" if "avx2" in flags else "Baseline"
    processor = cpu.get("model name", "") + (", virtual" if "hypervisor" in flags else "")
    print("| Processor | Cores | Instruction set | System |\n|---|---|---|---|")
    print(f"| {processor} | {os.cpu_count()} | {isa} | {system} |")


def print_comparisons(rows):
    print("| Work | Peer | Ours | Peer's | Ratio | Target | Goal | Meets |\n" + "|---" * 8 + "|")
    for row in rows:
        ratio = row["peer_s"] / row["ours_s"]
        meets = (
            "Goal" if ratio >= row["goal"] else "Target" if ratio >= row["required"] else "Neither"
        )
        cells = [row["work"], row["peer"], duration(row["ours_s"]), duration(row["peer_s"])]
        cells += [f"{ratio:.3g}×", f"{row['required']:g}×", f"{row['goal']:g}×", meets]
        print("|", " | ".join(cells), "|")


def measure_table(build, name):
    with contextlib.redirect_stdout(io.StringIO()) as table:
        if name == "machine":
            print_machine()
        elif name in PEERS:
            print_comparisons(importlib.import_module(f"peer_{name}").compare(build))
        else:
            importlib.import_module(name).report(build)
    return table.getvalue()


def replace_table(name, table):
    """Replaces the table that follows the comment `<!-- NAME -->` in PAGE."""
    pattern = rf"(<!-- {name} -->\n\n)(?:\|.*\n)+"
    text, count = re.subn(pattern, lambda match: match[1] + table, PAGE.read_text())
    assert count == 1, f"{PAGE} has {count} tables named {name}"
    PAGE.write_text(text)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="the build directory")
    parser.add_argument("names", nargs="*", help=f"some of {', '.join(NAMES)}; by default all")
    parser.add_argument("--write", action="store_true", help=f"also update docs/{PAGE.name}")
    arguments = parser.parse_intermixed_args()
    if unknown := set(arguments.names) - set(NAMES):
        parser.error(f"no benchmark {', '.join(unknown)}; there are: {', '.join(NAMES)}")
    for name in arguments.names or NAMES:
        table = measure_table(arguments.build.resolve(), name)
        print(table, flush=True)
        if arguments.write:
            replace_table(name, table)


if __name__ == "__main__":
    main()
