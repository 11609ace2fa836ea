"""Memory probes. Each runs in a process of its own and prints a number of bytes.

python bench/memory.py peak COMMAND...
python bench/memory.py resident POLICY THREADS ITEMS DIM
python bench/memory.py serving FILE USERS
"""

import resource
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor, wait


def probe(*arguments):
    """Run a probe. In the caller's process, memory that earlier work frees would hide growth."""
    command = [sys.executable, __file__, *map(str, arguments)]
    return int(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)


def peak(*command):
    """The peak of a command. A child starts at its parent's peak, so this process stays small."""
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    unit = 1 if sys.platform == "darwin" else 1024
    return unit * resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss


def resident(policy, threads, items, dim):
    """What a simulation holds while all of its threads are at work, over what was there before."""
    import numpy as np
    import psutil

    import conbandit as cb

    threads = int(threads)
    dataset = cb.datasets.synthetic(seed=0, users=32, items=int(items), dim=int(dim))
    process, samples = psutil.Process(), []
    with ThreadPoolExecutor(1) as executor:
        before = process.memory_info().rss
        run = executor.submit(
            cb.simulate, dataset, [policy], rounds=2000, threads=threads, progress=False
        )
        while wait([run], timeout=0.002).not_done:
            samples.append(process.memory_info().rss)
        run.result()
    return int(np.percentile(samples, 75)) - before


def serving(path, users):
    """What a process holds once it has served so many users, whom it leaves in an SQLite file."""
    import psutil

    import traffic

    rec = traffic.on_sqlite(path)
    with rec.store:
        traffic.populate(rec, int(users))
        memory = psutil.Process().memory_info()
    # A large file pushes the libraries' pages out of memory, which would hide growth.
    return memory.rss - getattr(memory, "shared", 0)


if __name__ == "__main__":
    print({"peak": peak, "resident": resident, "serving": serving}[sys.argv[1]](*sys.argv[2:]))
