# Stainless steel 304L. Its hot properties are taken to be those of 316L.
process: lpbf
base: generic_metal
aliases: [SS304L, SS 304L, 304L SS, AISI 304L, '1.4307']
calibrate: [trapping, spreading, keyhole_slope, keyhole_drag, elongation]

density: {value: 8030, factor: 1.03, source: MeltpoolNet}
heat_capacity: {value: 609.3, factor: 1.2, source: "a wide prior: that of 316L at 1675 K"}
conductivity: {value: 35.56, factor: 1.35, source: "a wide prior: that of 316L at 1675 K"}
liquidus_k: {value: 1693, sd: 25, source: MeltpoolNet's melting point}
flat_infrared: {value: 0.33, factor: 1.3, source: "a wide prior: that of 316L"}
