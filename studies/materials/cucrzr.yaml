# Copper alloy CuCrZr.
# "Tabulated" values are second-hand, from the material tables of ORNL's Myna and of MeltpoolNet.
process: lpbf
base: generic_metal
aliases: [Cu-Cr-Zr, CuCr1Zr, C18150, CW106C,
          copper alloy CuCrZr, copper chromium zirconium, '2.1293']
calibrate: [trapping, spreading, keyhole_slope, keyhole_drag, elongation]

density: {value: 8940, factor: 1.03, source: tabulated}
heat_capacity: {value: 524, factor: 1.15, source: "NIST's Shomate equation for copper, second-hand, at 1358 K"}
conductivity: {value: 323, factor: 1.3, source: "tabulated"}
liquidus_k: {value: 1354, sd: 15, source: tabulated}
boiling_k: {value: 2850, factor: 1.1, source: "a wide prior, near that of copper"}
flat_infrared: {value: 0.03, factor: 1.3, source: "refractiveindex.info, for copper"}
flat_green: {value: 0.4, factor: 1.3, source: "refractiveindex.info, for copper"}
trapping: {value: 1, factor: 1.5, source: so reflective a metal melts only by trapping the light}
