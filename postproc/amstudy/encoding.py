"""Arrays as JSON values, which decodeArray in templates/common.js reads."""

import base64
import zlib
from typing import Any

import numpy as np
from numpy.typing import NDArray

FLOAT_MASK = 0xFFFFFFC0  # keeps 18 significant bits of a float32, so that it compresses better


def encode_array(values: NDArray[Any]) -> dict[str, str]:
    """`values` is uint8, uint16, uint32 or floating point, and is flattened in row-major order."""
    if values.dtype.kind == "f":
        with np.errstate(over="ignore"):
            bits = values.astype("<f4").view("<u4")
        values = ((bits + np.uint32(32)) & np.uint32(FLOAT_MASK)).view("<f4")
    compressed = zlib.compress(values.tobytes(), 3)
    return {"type": values.dtype.name, "data": base64.b64encode(compressed).decode()}


def list_numbers(values: NDArray[Any]) -> list[float | None]:
    """Replaces what JSON cannot hold by None."""
    return [float(value) if np.isfinite(value) else None for value in values]
