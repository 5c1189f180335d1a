# An unknown alloy: a steel-like centre with wide priors. The other LPBF cards start from this one.
process: lpbf
aliases: [unknown]
# Words that a label may add to any metal's name or alias.
qualifiers: [powder, gas, atomized, atomised, virgin, recycled, stainless, steel, ss, superalloy,
             grade, type, aisi, astm, ams, din, en, sae, uns, eos, slm, renishaw, sandvik, osprey]
calibrate: [trapping, conductivity, spreading, keyhole_slope, keyhole_drag, elongation]

density: {value: 7000, factor: 1.5, source: a wide prior}
heat_capacity: {value: 600, factor: 1.3, source: a wide prior}
conductivity: {value: 35, factor: 3, source: a wide prior}
liquidus_k: {value: 1650, factor: 1.25, source: a wide prior}
boiling_k: {value: 3050, factor: 1.1, source: "a wide prior, near that of iron and nickel"}
initial_temp_k: {value: 300, source: an unheated plate}

absorptivity: {value: 0, source: worked out from the wavelength unless you state it}
flat_infrared: {value: 0.33, factor: 1.5, source: "a wide prior, around that of 316L"}
flat_green: {value: 0.4, factor: 1.5, source: a wide prior}
trapping: {value: 0.28, factor: 2.5, source: fitted to MeltpoolNet's pools}

typical_spot_um: {value: 80, factor: 1.5, source: common in commercial machines}
typical_wavelength_nm: {value: 1070, source: an ytterbium fibre laser}

spreading: {value: 1, factor: 1.2, source: conduction alone}
keyhole_slope: {value: 0.49, factor: 1.4, source: "fitted to MeltpoolNet's pools; Gan's law has 0.4"}
keyhole_drag: {value: 0.28, sd: 0.15, source: "fitted likewise; Gan's law has 0, and an energy balance 0.5"}
elongation: {value: 1, factor: 1.7, source: conduction alone}
balling_ratio: {value: 3.1416, factor: 1.2, source: "π, as for a free cylinder of liquid (Plateau and Rayleigh)"}
