amstudy_add_module(learners
  SOURCES forest.c average/average.c average/trends.c average/weights.c
          gp/classifier.c gp/gp.c gp/hypothesis.c gp/sampler.c gp/screening.c linear.c mean.c physics.c registry.c calibrated/calibrated.c
          calibrated/discrepancy.c dnn/dnn.c dnn/fit.c dnn/options.c dnn/plan.c dnn/prepare.c dnn/prior.c
          dnn/scale.c lpbf_pooled/outliers.c lpbf_pooled/output.c lpbf_pooled/pooled.c
          lpbf_pooled/frame.c lpbf_pooled/candidates.c lpbf_pooled/output_fit.c
          lpbf_pooled/scale.c lpbf_pooled/views.c lpbf_pooled/window.c
  LINKS amstudy::model)
