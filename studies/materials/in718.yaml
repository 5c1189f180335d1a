# Nickel alloy 718.
# "Tabulated" values are second-hand, from the material tables of ORNL's Myna and of MeltpoolNet.
process: lpbf
base: generic_metal
aliases: [IN 718, Inconel 718, Inconel718, alloy 718, '2.4668',
          N07718, nickel alloy 718, nickel alloy IN718, Inco 718, Inconel alloy 718, NiCr19Fe19Nb5Mo3]
calibrate: [trapping, spreading, keyhole_slope, keyhole_drag, elongation]

density: {value: 8170, factor: 1.03, source: tabulated}
heat_capacity: {value: 705.8, factor: 1.15, source: "tabulated, 362 + 0.2118 T at the liquidus"}
conductivity: {value: 33.6, factor: 1.3, source: "tabulated, 5.291 + 0.0152 T + 1.382e-6 T² at the liquidus"}
liquidus_k: {value: 1623, sd: 15, source: tabulated}
flat_infrared: {value: 0.33, factor: 1.3, source: "a wide prior: that of 316L; Myna lists 0.36 for IN625 powder"}
flat_green: {value: 0.37, factor: 1.3, source: "refractiveindex.info, for nickel"}
