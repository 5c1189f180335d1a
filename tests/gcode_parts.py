"""Writes the G-code of simple parts. A part is a list of layers; a layer is a list of paths; a path
is a list of (x, y) points."""

import math

FILAMENT_AREA = math.pi / 4 * 1.75**2
# Limits so high that every move runs at its feed rate.
NO_INERTIA = ["M204 S10000000", "M205 X100000 Y100000 Z100000 E100000"]
# The properties of tests/reference/toolpath_heat.csv.
REFERENCE_PHYSICS = {
    "conductivity": 0.18,
    "density": 1000,
    "heat_capacity": 2000,
    "emissivity": 0,
    "contact_resistance": 0,
    "bed_resistance": 0,
    "glass_temp_c": 105,
    "wlf_c1": 4.65,
    "wlf_c2": 200.9,
    "wlf_reference_c": 230,
}


def format_gcode(
    layers,
    width=0.45,
    height=0.2,
    speed=40,
    nozzle=240,
    bed=90,
    fan=0,
    material="ABS",
    interval=None,
    angle=0,
    tags=True,
):
    """`interval` is the time from the start of one path to the start of the next. `angle` rotates
    the part, in degrees."""
    cosine, sine = math.cos(math.radians(angle)), math.sin(math.radians(angle))
    travel_speed = 1e5 if interval else 150
    lines = [f"; filament_type = {material}"] if material else []
    lines += [f"M140 S{bed}", f"M109 S{nozzle}", "G90", "M83", f"M106 S{fan * 2.55:g}", *NO_INERTIA]
    for index, paths in enumerate(layers):
        lines += [";LAYER_CHANGE"] if tags else []
        for path in paths:
            points = [(100 + cosine * x - sine * y, 100 + sine * x + cosine * y) for x, y in path]
            z = height * (index + 1)
            lines.append(
                "G0 X{:.4f} Y{:.4f} Z{:.4f} F{:.0f}".format(*points[0], z, travel_speed * 60)
            )
            lengths = [math.dist(a, b) for a, b in zip(points, points[1:], strict=False)]
            for (x, y), length in zip(points[1:], lengths, strict=True):
                e = length * width * height / FILAMENT_AREA
                lines.append(f"G1 X{x:.4f} Y{y:.4f} E{e:.6f} F{speed * 60:g}")
            if interval:
                lines.append(f"G4 P{1000 * (interval - sum(lengths) / speed):.1f}")
    return "\n".join(lines) + "\n"


def make_roads(count, length, width=0.45, origin=(0, 0), across=False):
    """Parallel roads that fill a rectangle: along x, or along y if `across`."""
    roads = [[(0, (i + 0.5) * width), (length, (i + 0.5) * width)] for i in range(count)]
    return [
        [(origin[0] + (b if across else a), origin[1] + (a if across else b)) for a, b in road]
        for road in roads
    ]


def make_loops(side, count, width=0.45, origin=(0, 0)):
    """Nested square perimeters, the innermost first."""
    x, y = origin
    insets = [(i + 0.5) * width for i in reversed(range(count))]
    return [
        [(x + a, y + a), (x + b, y + a), (x + b, y + b), (x + a, y + b), (x + a, y + a)]
        for a, b in ((inset, side - inset) for inset in insets)
    ]


def make_plate(road_count, layer_count, width=0.45):
    """A solid square whose layers cross at right angles."""
    side = road_count * width
    return [make_roads(road_count, side, width, across=i % 2 == 1) for i in range(layer_count)]


def make_tubes(side, layer_count, copy_count=1, loop_count=2):
    """Copies of a square tube, printed together."""
    layer = [
        loop
        for i in range(copy_count)
        for loop in make_loops(
            side, loop_count, origin=((side + 5) * (i % 10), (side + 5) * (i // 10))
        )
    ]
    return [layer] * layer_count
