"""The network kernels compile for Arm. tests/CMakeLists.txt runs them at AVX-512's width."""

import shutil
import subprocess
import unittest
from pathlib import Path

from support import ROOT, Case, main

ARM_HEADERS = Path("/usr/aarch64-linux-gnu/include")


@unittest.skipUnless(
    shutil.which("clang-22") and ARM_HEADERS.exists(), "needs clang-22 and libc6-dev-arm64-cross"
)
class Arm(Case):
    def test_the_kernels_compile_to_fused_neon_instructions(self):
        kernels = sorted((ROOT / "src/numerics/network").glob("*_kernel.c"))
        self.assertTrue(kernels)
        blas = subprocess.check_output(["pkg-config", "--cflags", "openblas"], text=True).split()
        command = [
            *("clang-22", "--target=aarch64-linux-gnu", "-isystem", ARM_HEADERS, "-std=gnu23"),
            *("-O2", "-Wall", "-Werror", "-ffp-contract=off", "-fno-math-errno", "-S"),
            *("-D_GNU_SOURCE", "-DAMS_KERNEL_ISA=baseline", f"-I{ROOT}/include", f"-I{ROOT}/src"),
        ]
        subprocess.run([*command, *blas, *kernels], cwd=self.folder, check=True)
        self.assertIn("fmla", "".join(path.read_text() for path in self.folder.glob("*.s")))


if __name__ == "__main__":
    main()
