amstudy_add_module(decision
  SOURCES acquisition.c evaluator.c assessment.c pareto.c signal.c optimize.c problem.c sensitivity.c suggest.c
  LINKS amstudy::study amstudy::parallel)
