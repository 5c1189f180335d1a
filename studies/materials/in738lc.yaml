# Nickel superalloy IN738LC. No hot properties were found, so they are those of similar alloys.
process: lpbf
base: generic_metal
aliases: [IN-738LC, IN 738 LC, IN738, IN-738, Inconel 738, Inconel 738LC]
calibrate: [trapping, spreading, keyhole_slope, keyhole_drag, elongation]

density: {value: 8110, factor: 1.03, source: MeltpoolNet}
heat_capacity: {value: 710, factor: 1.25, source: "a wide prior, between IN718's and IN625's"}
conductivity: {value: 32, factor: 1.4, source: "a wide prior, between IN718's and IN625's"}
liquidus_k: {value: 1543, sd: 50, source: MeltpoolNet's melting point}
flat_infrared: {value: 0.33, factor: 1.3, source: "a wide prior: that of 316L; Myna lists 0.36 for IN625 powder"}
flat_green: {value: 0.37, factor: 1.3, source: "refractiveindex.info, for nickel"}
