# ABS in an enclosed printer. "K&M" is the code released with Kapusuzoglu and Mahadevan, JOM 72,
# 4695 (2020). The spreads are wide priors, and the flow parameters are those of the generic card.
process: fff
base: generic
aliases: [acrylonitrile butadiene styrene, abs+, abs plus]

density: {value: 1050, factor: 1.05, source: K&M}
heat_capacity: {value: 2019.7, factor: 1.15, source: K&M}
h_air: {value: 86, factor: 2, source: K&M}
h_road: {value: 200, factor: 3, source: K&M}
h_bed: {value: 86, factor: 3, source: K&M}
contact_fraction: {value: 0.15, sd: 0.04, source: K&M}
air_temp_c: {value: 80, sd: 15, source: K&M}
bed_temp_c: {value: 80, sd: 15, source: K&M}

reference_temp_c: 240
cutoff_temp_c: 130
surface_tension: {value: 0.029, factor: 1.3, source: K&M}
surface_tension_slope: {value: -3.45e-4, sd: 2.0e-4, source: the literature value that K&M quote}
viscosity: {value: 5100, factor: 10, source: K&M}
viscosity_slope: {value: 0.056, factor: 1.5, source: K&M}

strength_bond: {value: 6, factor: 3, source: K&M}
strength_bulk: {value: 31, factor: 2, source: K&M}
strength_decay: {value: 21, factor: 4, source: K&M}

# The weld, with the WLF constants of toolpath/abs.yaml.
glass_temp_c: {value: 108, sd: 4, source: "Seppala et al. 2017, quoted second-hand"}
wlf_reference_c: 230
wlf_c1: {value: 4.65, factor: 1.15, source: "Seppala et al. 2017, quoted second-hand"}
wlf_c2: {value: 200.9, factor: 1.15, source: "Seppala et al. 2017, quoted second-hand"}
healing_time_s: {value: 2.0e-3, factor: 20, source: wide prior}
assumed_nozzle_temp_c: {value: 240, sd: 12, source: wide prior}
flow_temp_c: 170
fan_damage: {value: 0.4, factor: 2.5, source: wide prior; it solidifies hot and cracks in a draught}
