# Stainless steel 17-4PH. No hot properties were found, so they are those of similar steels.
process: lpbf
base: generic_metal
aliases: [17-4PH, 17-4 PH, 17-4, SS17-4PH, AISI 630, '1.4542']
calibrate: [trapping, spreading, keyhole_slope, keyhole_drag, elongation]

density: {value: 7750, factor: 1.03, source: MeltpoolNet}
heat_capacity: {value: 650, factor: 1.25, source: a wide prior for hot steel}
conductivity: {value: 32, factor: 1.4, source: "a wide prior; Ansys's database, second-hand, has 28.1 at 961 K"}
liquidus_k: {value: 1693, sd: 25, source: MeltpoolNet's melting point}
flat_infrared: {value: 0.33, factor: 1.3, source: "a wide prior: that of 316L"}
