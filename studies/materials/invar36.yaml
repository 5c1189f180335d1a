# Invar 36, iron with 36% nickel. No hot properties were found, so they are those of similar alloys.
process: lpbf
base: generic_metal
aliases: [Invar, Invar 36, Invar-36, FeNi36, '1.3912']
calibrate: [trapping, spreading, keyhole_slope, keyhole_drag, elongation]

density: {value: 8110, factor: 1.03, source: additive.tools}
heat_capacity: {value: 650, factor: 1.25, source: a wide prior for hot steel}
conductivity: {value: 33, factor: 1.4, source: a wide prior for hot steel}
liquidus_k: {value: 1723, sd: 15, source: additive.tools}
flat_infrared: {value: 0.33, factor: 1.3, source: "a wide prior: that of 316L"}
