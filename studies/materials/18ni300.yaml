# Maraging steel 18Ni300.
# "Tabulated" values are second-hand, from the material tables of ORNL's Myna and of MeltpoolNet.
process: lpbf
base: generic_metal
aliases: [18Ni-300, maraging steel, maraging 300, M300, MS1, '1.2709',
          18Ni300 maraging steel, maraging steel 300, maraging steel MS1, X3NiCoMoTi18-9-5]
calibrate: [trapping, spreading, keyhole_slope, keyhole_drag, elongation]

density: {value: 8100, factor: 1.03, source: tabulated}
heat_capacity: {value: 650, factor: 1.25, source: "a wide prior for hot steel; it is 450 when cold"}
conductivity: {value: 31, factor: 1.3, source: "tabulated, at the solidus"}
liquidus_k: {value: 1753, sd: 15, source: tabulated}
flat_infrared: {value: 0.33, factor: 1.3, source: "a wide prior: that of 316L"}
flat_green: {value: 0.49, factor: 1.3, source: "refractiveindex.info, for iron"}
