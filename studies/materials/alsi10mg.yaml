# Aluminium alloy AlSi10Mg.
# "Tabulated" values are second-hand, from the material tables of ORNL's Myna and of MeltpoolNet.
process: lpbf
base: generic_metal
aliases: [Al-Si10-Mg, Al-10Si-Mg,
          aluminium alloy AlSi10Mg, aluminum alloy AlSi10Mg, AC-43000, '3.2381']
calibrate: [trapping, spreading, keyhole_slope, keyhole_drag, elongation]

density: {value: 2700, factor: 1.03, source: tabulated}
heat_capacity: {value: 915, factor: 1.15, source: "tabulated"}
conductivity: {value: 140, factor: 1.3, source: "tabulated; Akwaboa et al. 2023, second-hand, have 138 to 170 up to 673 K"}
liquidus_k: {value: 883, sd: 15, source: tabulated}
boiling_k: {value: 2740, factor: 1.1, source: "a wide prior, near that of aluminium"}
flat_infrared: {value: 0.05, factor: 1.3, source: "refractiveindex.info, for aluminium"}
flat_green: {value: 0.08, factor: 1.3, source: "refractiveindex.info, for aluminium"}
trapping: {value: 1, factor: 1.5, source: so reflective a metal melts only by trapping the light}
