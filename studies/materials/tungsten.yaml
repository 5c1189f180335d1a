# Pure tungsten. "MOOSE" is the fit that Idaho National Laboratory's MOOSE documents.
process: lpbf
base: generic_metal
aliases: [W, pure tungsten, wolfram]
calibrate: [trapping, spreading, keyhole_slope, keyhole_drag, elongation]

density: {value: 19250, factor: 1.03, source: MOOSE}
heat_capacity: {value: 287, factor: 1.2, source: "MOOSE, at 3653 K"}
conductivity: {value: 90, factor: 1.3, source: "MOOSE, at 3653 K"}
liquidus_k: {value: 3695, sd: 15, source: MeltpoolNet}
boiling_k: {value: 5830, factor: 1.1, source: a wide prior}
flat_infrared: {value: 0.28, factor: 1.3, source: MeltpoolNet's minimum absorptivity}
