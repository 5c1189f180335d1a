# Stainless steel 316L.
# "Tabulated" values are second-hand, from the material tables of ORNL's Myna and of MeltpoolNet.
process: lpbf
base: generic_metal
aliases: [SS316L, SS 316L, 316L SS, AISI 316L, stainless steel 316L, '1.4404',
          S31603, X2CrNiMo17-12-2, SUS316L, 316L austenitic]
calibrate: [trapping, spreading, keyhole_slope, keyhole_drag, elongation]

density: {value: 7955, factor: 1.03, source: tabulated}
heat_capacity: {value: 609.3, factor: 1.15, source: "tabulated, 386.7 + 0.1329 T at 1675 K"}
conductivity: {value: 35.56, factor: 1.3, source: "tabulated, 9.248 + 0.01571 T at 1675 K"}
liquidus_k: {value: 1730, sd: 15, source: tabulated}
flat_infrared: {value: 0.33, factor: 1.3, source: "MeltpoolNet's minimum absorptivity"}
flat_green: {value: 0.37, factor: 1.3, source: "refractiveindex.info"}
