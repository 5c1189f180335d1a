/* bench_api RESULTS.h5 MODEL: prints the CPU seconds of one ams_fitted_predict of one row, with its
 * interval and its `extrapolated` flag, on an open file of a table whose inputs span 0 to 1. */
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

#include "amstudy/amstudy.h"

constexpr size_t CALL_COUNT = 2000;
constexpr size_t MAX_COLUMNS = 64;

static ams_status predict_row(ams_fitted *fitted, const char *model, size_t call, ams_error *err) {
    double setting[MAX_COLUMNS], value[MAX_COLUMNS], lo[MAX_COLUMNS], hi[MAX_COLUMNS];
    int extrapolated;
    for (size_t i = 0; i < ams_fitted_input_count(fitted); i++)
        setting[i] = strcmp(ams_fitted_input_name(fitted, i), "source") == 0
                         ? NAN
                         : (double)(call * (2 * i + 7) % 101) / 100;
    return ams_fitted_predict(fitted, model, 1, setting, value, lo, hi, &extrapolated, err);
}

static ams_status measure(ams_fitted *fitted, const char *model, ams_error *err) {
    ams_status status = predict_row(fitted, model, 0, err); /* it loads the model */
    const clock_t start = clock();
    for (size_t call = 1; status == AMS_OK && call <= CALL_COUNT; call++)
        status = predict_row(fitted, model, call, err);
    printf("%g\n", (double)(clock() - start) / CLOCKS_PER_SEC / CALL_COUNT);
    return status;
}

int main(int argc, char **argv) {
    ams_error err = {AMS_BAD_INPUT, "usage: bench_api RESULTS.h5 MODEL"};
    ams_fitted *fitted = nullptr;
    ams_status status = argc == 3 ? ams_fitted_open(argv[1], &fitted, &err) : err.status;
    if (status == AMS_OK)
        status = measure(fitted, argv[2], &err);
    if (status != AMS_OK)
        fprintf(stderr, "%s\n", err.message);
    ams_fitted_close(fitted);
    return (int)status;
}
