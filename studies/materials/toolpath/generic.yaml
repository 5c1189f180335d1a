# Any filament, with wide priors. The other cards of this process start from it.
process: toolpath
calibrate: [strength_floor_mpa, strength_bulk_mpa, healing_time_s]

conductivity: {value: 0.19, factor: 1.3, source: wide prior}
density: {value: 1150, factor: 1.15, source: wide prior}
heat_capacity: {value: 1800, factor: 1.25, source: wide prior}

# No measured fan curve or contact resistance is known. Other codes assume 10-30 W/m2K in still air
# and 80-120 at full fan.
h_air: {value: 20, factor: 1.7, source: wide prior}
h_fan: {value: 75, factor: 2, source: wide prior}
emissivity: {value: 0.9, sd: 0.05, source: wide prior}
contact_resistance: 0
bed_resistance: 0
room_temp_c: {value: 25, sd: 5, source: wide prior}

# WLF's universal constants, 17.44 and 51.6 K at the glass temperature, shifted to the reference.
glass_temp_c: {value: 85, sd: 25, source: wide prior}
wlf_reference_c: 230
wlf_c1: {value: 4.58, factor: 1.4, source: wide prior}
wlf_c2: {value: 196.6, factor: 1.3, source: wide prior}
softening_margin_k: 10

strength_floor_mpa: {value: 10, factor: 2.5, source: wide prior}
strength_bulk_mpa: {value: 45, factor: 1.6, source: wide prior}
healing_time_s: {value: 0.2, factor: 10, source: wide prior}

speed_factor: 1
element_length_mm: 8
tolerance_k: 1
