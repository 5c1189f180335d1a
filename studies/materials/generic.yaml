# An unknown thermoplastic on an unknown desktop printer, and the base of the other FFF cards.
# `sd` and `factor` (×/÷) are one σ of the prior. docs/fff.md explains each parameter.
process: fff
# Words that a label may add to any plastic's name or alias. A filler or a blend is not one.
qualifiers: [filament, plastic, generic, basic, standard, natural, clear, transparent, black, white,
             grey, gray, red, orange, yellow, green, blue, prusament, prusa, bambu, lab, esun, sunlu,
             polymaker, polylite, ultimaker, overture, hatchbox, creality, elegoo]
law: squeeze
order: same_side
calibrate: [melt_capacity, melt_capacity_slope, slip_sharpness, slip_gap, base_gap, base_gap_power,
            gap_scatter, void_factor, void_power, viscosity,
            assumed_nozzle_temp_c, assumed_speed_mm_s, assumed_layer_height_mm, assumed_width_ratio,
            strength_bond, strength_bulk, strength_decay, strength_height_power, section_width_mm,
            skin_share, infill_power, bridging, groove_factor, healing_time_s, weld_floor,
            fan_damage]

density: {value: 1150, factor: 1.15, source: wide prior}
heat_capacity: {value: 1900, factor: 1.25, source: wide prior}
h_air: {value: 86, factor: 2, source: "wide prior, centred as in the abs card"}
h_fan: {value: 75, factor: 2, source: wide prior}
h_road: {value: 200, factor: 3, source: "wide prior, centred as in the abs card"}
h_bed: {value: 86, factor: 3, source: "wide prior, centred as in the abs card"}
contact_fraction: {value: 0.15, sd: 0.04, source: "wide prior, centred as in the abs card"}
air_temp_c: {value: 40, sd: 20, source: wide prior}
bed_temp_c: {value: 75, sd: 15, source: wide prior}

reference_temp_c: 240
cutoff_temp_c: 130
flow_temp_c: 140 # common filaments melt above it
surface_tension: {value: 0.03, factor: 1.4, source: wide prior}
surface_tension_slope: {value: -6.0e-5, sd: 1.5e-4, source: wide prior}
viscosity: {value: 2000, factor: 10, source: wide prior}
viscosity_slope: {value: 0.04, factor: 1.6, source: wide prior}

melt_capacity: {value: 15, factor: 2, source: wide prior for desktop hot ends}
melt_capacity_slope: {value: 0.01, sd: 0.01, source: wide prior}
slip_sharpness: {value: 6, factor: 2, source: wide prior}
slip_gap: {value: 0.15, factor: 2.5, source: wide prior}
base_gap: {value: 0.04, factor: 2.5, source: wide prior}
base_gap_power: {value: 1, sd: 0.5, source: "wide prior; at 1 the voids shrink with the corners"}
gap_scatter: {value: 0.3, factor: 2, source: wide prior}
void_factor: {value: 0.7, factor: 1.5, source: wide prior}
void_power:
  value: 1.15
  factor: 1.2
  source: wide prior between circular arcs (1) and voids that keep their shape (4/3)

strength_bond: {value: 6, factor: 3, source: "wide prior, centred as in the abs card"}
strength_bulk: {value: 31, factor: 2, source: "wide prior, centred as in the abs card"}
strength_decay: {value: 21, factor: 4, source: "wide prior, centred as in the abs card"}
strength_height_power: {value: 0, sd: 0.2, source: wide prior}
section_width_mm: {value: 13, factor: 1.6, source: wide prior around a standard tensile bar}
skin_share: {value: 0.35, factor: 1.6, source: wide prior}
infill_power: {value: 1.3, factor: 1.5, source: wide prior between stretched (1) and bent (2) cell walls}
bridging: {value: 0.15, factor: 2, source: wide prior}
groove_factor: {value: 0.5, factor: 1.5, source: wide prior}

# The weld, with the WLF constants of toolpath/generic.yaml.
glass_temp_c: {value: 85, sd: 25, source: wide prior}
wlf_reference_c: 230
wlf_c1: {value: 4.58, factor: 1.4, source: wide prior}
wlf_c2: {value: 196.6, factor: 1.3, source: wide prior}
healing_time_s: {value: 1.0e-4, factor: 20, source: wide prior}
weld_floor: {value: 0.2, factor: 2, source: wide prior}
fan_damage: {value: 0.1, factor: 2.5, source: wide prior}

# Settings that a study does not report.
assumed_nozzle_temp_c: {value: 230, sd: 20, source: wide prior}
assumed_speed_mm_s: {value: 50, factor: 1.6, source: wide prior}
assumed_layer_height_mm: {value: 0.2, factor: 1.4, source: wide prior}
assumed_width_ratio: {value: 1.125, factor: 1.2, source: wide prior}
nozzle_diameter_mm: 0.4
fan_pct: 0
infill_pct: 100
wall_count: 2
raster_angle_deg: 45
orientation: flat
build_angle_deg: 0
