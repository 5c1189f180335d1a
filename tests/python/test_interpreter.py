"""The library shares its process with the interpreter: signals, threads, MPI and memory."""

from python_support import ApiCase
from support import MPIRUN, STUDIES, main

PRELUDE = f"""
import os, signal, sys, threading, warnings
import numpy as np, pandas as pd
import amstudy
warnings.simplefilter("ignore")
DATA = pd.read_csv("{STUDIES}/data/fff_demo.csv", comment="#")
SETTING = pd.DataFrame({{"nozzle_temp_c": [240], "speed_mm_s": [30]}})
def fit_for_hours():
    amstudy.fit(DATA, process="fff", models=["dnn"], network={{"epochs": 100000}},
                evaluate={{"split": "random", "test_size": 4, "repeats": 1000}})
def predict_with_physics():
    fit = amstudy.fit(DATA, process="fff", models=["physics"], evaluate={{"split": "none"}})
    return fit.predict(SETTING).neck_ratio[0]
"""


class Interpreter(ApiCase):
    def test_ctrl_c_stops_a_fit_and_the_next_one_succeeds(self):
        """The timer's thread needs the GIL to send its signal."""
        script = """
signal.signal(signal.SIGINT, signal.default_int_handler)
expected = predict_with_physics()  # PETSc has started
threading.Timer(1, os.kill, (os.getpid(), signal.SIGINT)).start()
try:
    fit_for_hours()
except KeyboardInterrupt:
    print("interrupted", predict_with_physics() == expected)
"""
        self.assertEqual(self.run_script(PRELUDE + script), "interrupted True\n")

    def test_a_call_from_a_signal_handler_raises(self):
        script = """
fit = amstudy.fit(DATA, process="fff", models=["linear"], evaluate={"split": "none"})
signal.signal(signal.SIGALRM, lambda *_: fit.predict(SETTING))
signal.alarm(1)
try:
    fit_for_hours()
except amstudy.AmstudyError as error:
    print(error, len(fit.predict(SETTING)))
"""
        self.assertRegex(self.run_script(PRELUDE + script), "^a signal handler cannot .* 1\n$")

    def test_threads_get_the_serial_answer(self):
        script = """
from concurrent.futures import ThreadPoolExecutor
fit = amstudy.fit(DATA, process="fff", models=["gp"], evaluate={"split": "none"})
frames = [SETTING + index / 10 for index in range(40)]
with ThreadPoolExecutor(4) as pool:
    print(all(a.equals(b) for a, b in zip(pool.map(fit.predict, frames), map(fit.predict, frames))))
"""
        self.assertEqual(self.run_script(PRELUDE + script), "True\n")

    def test_each_rank_of_mpi4py_fits_independently(self):
        """Rank 1 never calls the library, so a collective call in it would hang."""
        expected = self.run_script(PRELUDE + "print(predict_with_physics())")
        script = """
from mpi4py import MPI
world = MPI.COMM_WORLD
value = world.bcast(predict_with_physics() if world.rank == 0 else None)
if world.rank == 1:
    print(value)
"""
        self.assertEqual(self.run_script(PRELUDE + script, launcher=[*MPIRUN, "-n", "2"]), expected)

    def test_a_solve_after_mpi_finalize_raises(self):
        script = """
from mpi4py import MPI
predict_with_physics()
MPI.Finalize()
try:
    predict_with_physics()
except amstudy.AmstudyError as error:
    print(error)
"""
        self.assertIn("MPI_Finalize has been called", self.run_script(PRELUDE + script))

    def test_a_failed_allocation_raises(self):
        script = """
import resource
fit = amstudy.fit(DATA, process="fff", models=["linear"], evaluate={"split": "none"})
with open("large.csv", "w") as file:
    file.truncate(200 << 20)
size = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (size + (100 << 20), resource.RLIM_INFINITY))
try:
    fit.predict("large.csv")
except amstudy.AmstudyError as error:
    print(error, len(fit.summary("trust")))
"""
        self.assertEqual(self.run_script(PRELUDE + script), "out of memory 2\n")


if __name__ == "__main__":
    main()
