#!/usr/bin/env python3
"""Fails if a main kernel that was compiled for an AMD GPU spills vector registers.

Usage: check_spills.py BINARY...

It needs no GPU. Each kernel's code object describes it in MessagePack, with the keys in order.
"""

import re
import subprocess
import sys
from pathlib import Path

# A count under 128 is one byte. A larger one starts with a byte over 128, so it is not 0 either.
KERNEL = re.compile(rb"\.symbol.{1,3}?(_Z\w+)\.kd.*?\.vgpr_spill_count(.)", re.DOTALL)
# The attention kernels for dropout, additive scores, edge features and very wide heads.
EXEMPT = re.compile(r"10LaneKernel.*5ScopeE2E")


def main():
    spills = {}
    for path in sys.argv[1:]:
        for name, count in KERNEL.findall(Path(path).read_bytes()):
            if b"lacuna" in name:
                spills[name.decode()] = count[0]
    if not spills:
        sys.exit("found no kernels of Lacuna's")
    spilling = [name for name, count in spills.items() if count > 0]
    faulty = [name for name in spilling if not EXEMPT.search(name)]
    print(f"{len(spilling)} of {len(spills)} kernels spill, and {len(faulty)} of those must not")
    if faulty:
        sys.exit(subprocess.check_output(["c++filt"], input="\n".join(faulty), text=True))


if __name__ == "__main__":
    main()
