# Titanium alloy Ti-6Al-4V.
# "Tabulated" values are second-hand, from the material tables of ORNL's Myna and of MeltpoolNet.
process: lpbf
base: generic_metal
aliases: [Ti-6Al-4V, Ti64, Ti-64, TC4, Ti6Al4V ELI,
          Ti-6-4, titanium alloy Ti-6Al-4V, titanium Ti64, Ti grade 5, titanium grade 5, Ti Gr 5,
          Ti grade 23, titanium grade 23, R56400, R56401, '3.7165', TiAl6V4]
calibrate: [trapping, spreading, keyhole_slope, keyhole_drag, elongation]

density: {value: 4430, factor: 1.03, source: tabulated}
heat_capacity: {value: 755, factor: 1.15, source: "second-hand, 412.7 + 0.1801 T at 1900 K"}
conductivity: {value: 26, factor: 1.3, source: "Boivineau et al. 2006, second-hand: 0.0146 T − 0.32 at 1800 K"}
liquidus_k: {value: 1933, sd: 15, source: tabulated}
boiling_k: {value: 3533, factor: 1.05, source: second-hand}
flat_infrared: {value: 0.26, factor: 1.3, source: "MeltpoolNet's minimum absorptivity"}
flat_green: {value: 0.43, factor: 1.3, source: "refractiveindex.info, for titanium"}
