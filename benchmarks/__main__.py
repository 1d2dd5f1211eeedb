"""Run the named benchmarks, or all of them: python -m benchmarks [NAME]..."""

import os
import sys
from importlib import import_module
from pathlib import Path

names = sorted(path.stem for path in Path(__file__).with_name("jobs").glob("[!_]*.py"))
groups = {"fitting": ["lda", "ctm"]}
asked = [name for word in sys.argv[1:] for name in groups.get(word, [word])]
if unknown := set(asked) - set(names):
    sys.exit(f"Unknown: {', '.join(unknown)}. Choose from {', '.join([*names, *groups])}.")

print(f"{os.cpu_count()} cores, Python {sys.version.split()[0]}")
for name in asked or names:
    print(f"\n## {name}\n")
    import_module(f"benchmarks.jobs.{name}").run()
