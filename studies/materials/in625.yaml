# Nickel alloy 625. The values are second-hand, from the material tables of ORNL's Myna.
process: lpbf
base: generic_metal
aliases: [IN 625, Inconel 625, Inconel625, alloy 625, '2.4856']
calibrate: [trapping, spreading, keyhole_slope, keyhole_drag, elongation]

density: {value: 8440, factor: 1.03, source: Capriccioli and Frosi 2009}
heat_capacity: {value: 720, factor: 1.15, source: "Capriccioli and Frosi 2009: 338.39 + 0.2441 T at 1563 K"}
conductivity: {value: 30.1, factor: 1.3, source: "Capriccioli and Frosi 2009, for the liquid"}
liquidus_k: {value: 1623, sd: 15, source: Pawel and Williams 1985}
boiling_k: {value: 3000, factor: 1.05, source: Myna}
flat_infrared: {value: 0.33, factor: 1.3, source: "a wide prior: that of 316L; Myna lists 0.36 for IN625 powder"}
flat_green: {value: 0.37, factor: 1.3, source: "refractiveindex.info, for nickel"}
