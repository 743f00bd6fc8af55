"""Learn `sort` with the adaptive paper's method and then with the default, and compare them."""

import json
import subprocess
import sys
from pathlib import Path

# Each method's further options. Refining is in neither paper, and takes most of `atp`'s time.
METHODS = {"atp": ["--no-refine", "--restarts", "2"], "auto": []}
INPUT = "3 1 4 1 2"


def main(folder: Path) -> None:
    for method, options in METHODS.items():
        output = ["-o", str(folder / method), "--overwrite"]
        arguments = ["learn", "sort", "--method", method, *options, *output]
        print(f"\n$ tprog {' '.join(arguments)}", flush=True)
        subprocess.run([sys.executable, "-m", "tprog", *arguments], check=True)
        program = str(folder / method / "program.py")
        print(f"\n$ python {program} {INPUT}", flush=True)
        subprocess.run([sys.executable, "-I", "-S", program, INPUT], check=True)
    print(
        f"\n{'method':8}{'seconds':>9}{'accuracy':>17}{'lines':>8}{'variables':>11}{'entries':>9}"
    )
    for method in METHODS:
        m = json.loads((folder / method / "metrics.json").read_text())
        split = "test" if m["test"] else "valid"
        accuracy = f"{m[split]['accuracy']:.2%} ({split})"
        sizes = f"{m['lines']:8}{m['variables']:11}{m['entries']:9}"
        print(f"{method:8}{m['seconds']:9.1f}{accuracy:>17}{sizes}")
    print(f"Without {' '.join(METHODS['atp'])}, atp takes a minute or so, and is more accurate.")
    print("A first run's seconds include compiling, which happens once.")


if __name__ == "__main__":
    main(Path(sys.argv[1] if len(sys.argv) > 1 else "runs/demo"))
