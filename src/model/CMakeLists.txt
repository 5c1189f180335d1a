amstudy_add_module(model
  SOURCES constraints.c extrapolation.c features.c joint.c model_config.c predictive.c
          prior_predictive.c transform.c model.c per_output.c training_set.c
          calibration/calibration.c calibration/data.c calibration/forward_model.c
          calibration/outliers.c calibration/report.c
  LINKS amstudy::process)
