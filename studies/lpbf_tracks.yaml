# The melt pool against 677 single tracks in 316L: calibrated on a random half, and tested on the
# other. The data comes from postproc/fetch_data.py.
process: lpbf
data: {file: data/public/lpbf_tracks.csv}
physics:
  material: 316l
  absorptivity: {value: 0.45, factor: 1.5}
  calibrate: [absorptivity, keyhole_slope, keyhole_drag, spreading]
models:
  - physics
  # Two parameters only, with the keyhole's depth by Gan's law, or by an energy balance.
  - name: gan
    model: calibrated
    physics: {calibrate: [absorptivity, keyhole_slope], keyhole_drag: 0}
  - name: balance
    model: calibrated
    physics: {calibrate: [absorptivity, keyhole_slope], keyhole_drag: 0.5}
  - calibrated
  - calibrated+gp
  - pooled
evaluate: {split: random, group_by: none, test_size: 338, repeats: 1}
