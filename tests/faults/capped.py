"""Runs the cells of a JSON list with little memory and time, and prints each one's error identifier."""

import json
import resource
import sys

import psutil

from mgpu_kernel import MatlabError, Session
from mgpu_kernel.runtime import free_memory

resource.setrlimit(resource.RLIMIT_CPU, (120, 120))
session = Session("cpu")
session.run("kept = 7; y = sin(1:1e5) * ones(1e5, 2);")

# The machine seems to have this much memory free as each cell starts. No case takes much more if it is let.
FREE = 400 << 20
machine, swap = psutil.virtual_memory(), psutil.swap_memory()._replace(free=0)
psutil.virtual_memory = lambda: machine._replace(available=FREE + began_with - free_memory._resident_bytes())
psutil.swap_memory = lambda: swap
free_memory._unused_bytes = lambda: psutil.virtual_memory().available // 2
free_memory._MOST_RESERVE = 20 << 20

for cell in json.load(sys.stdin):
    began_with = free_memory._resident_bytes()
    try:
        session.run(cell)
        print("ok", flush=True)
    except MatlabError as error:
        print(error.identifier, flush=True)
    session.run("assert(kept == 7); clearvars -except kept")
