#!/usr/bin/env python3
"""Holds every kernel of CUDA programs against the limits of each NVIDIA architecture.

Usage: check_launches.py CUOBJDUMP PROGRAM...

It needs no GPU. Registers and static shared memory come from cuobjdump. Launch bounds, threads and
team scratch are template arguments, and so stand in a kernel's mangled name.
"""

import re
import subprocess
import sys
from collections import Counter
from typing import NamedTuple


class Card(NamedTuple):
    """One multiprocessor. Kept apart from the library's table, so that either checks the other."""

    name: str
    shared_kib: int
    threads: int
    teams: int


CARDS = {
    70: Card("V100", 96, 2048, 32),
    75: Card("T4", 64, 1024, 16),
    80: Card("A100", 164, 2048, 32),
    86: Card("RTX 30", 100, 1536, 16),
    87: Card("Orin", 164, 1536, 16),
    89: Card("RTX 40", 100, 1536, 24),
    90: Card("H100", 228, 2048, 32),
    100: Card("B200", 228, 2048, 32),
    110: Card("Thor", 228, 1536, 24),
    120: Card("RTX 50", 100, 1536, 24),
}
# The same on all of them.
REGISTERS = 65536
TEAM_BYTES = 48 * 1024
TEAM_THREADS = 1024
WARP = 32
# What the driver keeps of each team's shared memory, from Ampere on.
DRIVER_BYTES = 1024
TENSOR_NEEDS = re.compile(r"11TensorNeedsILj(\d+)ELm(\d+)ELj(\d+)E")


class Kernel(NamedTuple):
    name: str
    capability: int
    registers: int
    static_bytes: int
    # The arguments of __launch_bounds__.
    bound_threads: int
    bound_teams: int
    # Of the largest team that is launched.
    threads: int
    scratch_bytes: int

    @property
    def is_team_kernel(self):
        return "10TeamPolicy" in self.name

    def team_bytes(self, threads):
        """Kokkos adds a word for each thread of a team, and two more."""
        own = 8 * (threads + 2) if self.is_team_kernel else 0
        return self.static_bytes + self.scratch_bytes + own

    def resident_teams(self, card, threads):
        if self.team_bytes(threads) > TEAM_BYTES:
            return 0
        # Registers are granted in eights, and warps in fours.
        warps = REGISTERS // (WARP * -(-self.registers // 8) * 8) // 4 * 4
        by_memory = card.shared_kib * 1024 // max(self.team_bytes(threads), 1)
        return min(warps * WARP // threads, by_memory, card.threads // threads, card.teams)

    def launches_on(self, card):
        """Kokkos' own test: a block at least as large as the team must meet the second bound."""
        sizes = range(self.threads, min(self.bound_threads, TEAM_THREADS) + 1, WARP)
        return any(self.resident_teams(card, size) >= max(self.bound_teams, 1) for size in sizes)

    def fits_own_card(self):
        """Bounds that ask for more teams than fit would take registers away for nothing."""
        wanted = self.bound_threads * self.bound_teams // self.threads
        return self.resident_teams(CARDS[self.capability], self.threads) >= wanted


def kernels_of(cuobjdump, program):
    listing = subprocess.run(
        [cuobjdump, "-res-usage", program], check=True, capture_output=True, text=True
    ).stdout
    capability = 0
    pattern = r"arch = sm_(\d+)|Function (\S+):\s+REG:(\d+) STACK:\d+ SHARED:(\d+)"
    for arch, name, registers, shared in re.findall(pattern, listing):
        if arch:
            capability = int(arch)
            continue
        # From Hopper on, cuobjdump counts the kilobyte that the driver keeps for itself.
        static_bytes = max(int(shared) - (DRIVER_BYTES if capability >= 90 else 0), 0)
        bounds = re.search(r"Lj(\d+)ELj(\d+)EEEvT_$", name)
        bound_threads, bound_teams = map(int, bounds.groups()) if bounds else (TEAM_THREADS, 0)
        needs = re.search(r"9TeamNeedsILj(\d+)ELm(\d+)E", name)
        threads, scratch = map(int, needs.groups()) if needs else (0, 0)
        # Without a bound, the launch chooses a size that fits.
        threads = threads or (bound_threads if bounds else WARP)
        yield Kernel(
            name,
            capability,
            int(registers),
            static_bytes,
            bound_threads,
            bound_teams,
            threads,
            scratch,
        )


def faults_of_tensor_kernel(kernel, threads, team_bytes, teams):
    """It asks for its own shared memory. Where a card has too little, the call takes other kernels,
    which must not happen on the card that it was compiled for."""
    card = CARDS[kernel.capability]
    if kernel.capability < 80:
        yield "uses instructions that its card lacks"
    if kernel.static_bytes > 0:
        yield "has static shared memory, which would misalign its tiles"
    if teams * (team_bytes + DRIVER_BYTES) > card.shared_kib * 1024:
        yield f"its teams need more shared memory than {card.name} has"
    if teams * threads > card.threads or teams * threads * kernel.registers > REGISTERS:
        yield f"its teams need more threads or registers than {card.name} has"


def faults_of(kernel):
    if needs := TENSOR_NEEDS.search(kernel.name):
        yield from faults_of_tensor_kernel(kernel, *map(int, needs.groups()))
        return
    is_ours = kernel.is_team_kernel and "6lacuna6detail" in kernel.name
    if is_ours and "9TeamNeeds" not in kernel.name:
        yield "not launched by for_each_team, so its scratch is unknown"
    for capability, card in CARDS.items():
        if not kernel.launches_on(card):
            yield f"refused on {card.name} ({capability / 10})"
    if not kernel.fits_own_card():
        yield "its bounds ask for more teams than fit the card that it was compiled for"


def main(cuobjdump, *programs):
    kernels = sorted({kernel for program in programs for kernel in kernels_of(cuobjdump, program)})
    totals = Counter()
    failed = 0
    for kernel in kernels:
        if faults := list(faults_of(kernel)):
            failed += 1
            totals.update(faults)
            print(kernel, *faults, sep="\n  ")
    for fault, count in sorted(totals.items()):
        print(f"{count} kernels: {fault}")
    bounded = sum(kernel.bound_teams > 0 for kernel in kernels)
    if bounded == 0:
        sys.exit("found no kernel with resident teams: the names are not as expected")
    if not any(TENSOR_NEEDS.search(kernel.name) for kernel in kernels):
        sys.exit("found no kernel for tensor cores: the names are not as expected")
    print(f"{len(kernels)} kernels, {bounded} with resident teams, on {len(CARDS)} architectures")
    print(f"{len(kernels) - failed} passed, {failed} failed")
    sys.exit(1 if failed else 0)


if __name__ == "__main__":
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    main(*sys.argv[1:])
