# Pure copper.
# "Tabulated" values are second-hand, from the material tables of ORNL's Myna and of MeltpoolNet.
process: lpbf
base: generic_metal
aliases: [copper, pure copper, Cu-OF, Cu-ETP,
          pure Cu, OFHC copper, C10100, C10200, C11000]
calibrate: [trapping, spreading, keyhole_slope, keyhole_drag, elongation]

density: {value: 8960, factor: 1.03, source: tabulated}
heat_capacity: {value: 524, factor: 1.15, source: "NIST's Shomate equation for copper, second-hand, at 1358 K"}
conductivity: {value: 330, factor: 1.3, source: "a wide prior for hot copper; it is 399 when cold"}
liquidus_k: {value: 1358, sd: 15, source: tabulated}
boiling_k: {value: 2850, factor: 1.1, source: "a wide prior, near that of copper"}
flat_infrared: {value: 0.03, factor: 1.3, source: "refractiveindex.info, for copper"}
flat_green: {value: 0.4, factor: 1.3, source: "refractiveindex.info, for copper"}
trapping: {value: 1, factor: 1.5, source: so reflective a metal melts only by trapping the light}
