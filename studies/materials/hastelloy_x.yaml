# Nickel alloy Hastelloy X. The data sheet is "HASTELLOY X alloy Information".
process: lpbf
base: generic_metal
aliases: [Hastelloy X, Hastelloy-X, HastelloyX, alloy X, '2.4665']
calibrate: [trapping, spreading, keyhole_slope, keyhole_drag, elongation]

density: {value: 8220, factor: 1.03, source: data sheet}
heat_capacity: {value: 700, factor: 1.2, source: "data sheet, at 871 °C; it peaks above that"}
conductivity: {value: 33.5, factor: 1.3, source: "data sheet: 27.2 at 927 °C, extrapolated to the solidus"}
liquidus_k: {value: 1628, sd: 15, source: data sheet}
flat_infrared: {value: 0.33, factor: 1.3, source: "a wide prior: that of 316L; Myna lists 0.36 for IN625 powder"}
flat_green: {value: 0.37, factor: 1.3, source: "refractiveindex.info, for nickel"}
