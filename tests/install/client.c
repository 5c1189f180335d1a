/* A user's program: `client FILE NAME VALUE...` prints what the C API predicts at one setting. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <amstudy/amstudy.h>

enum { MOST_COLUMNS = 32 };

static double given(ams_fitted *fitted, size_t input, char **pairs) {
    for (; pairs[0] && pairs[1]; pairs += 2)
        if (strcmp(pairs[0], ams_fitted_input_name(fitted, input)) == 0) {
            char *end;
            const double number = strtod(pairs[1], &end);
            return *end ? ams_fitted_label(fitted, input, pairs[1]) : number;
        }
    return NAN;
}

int main(int argc, char **argv) {
    double setting[MOST_COLUMNS], value[MOST_COLUMNS], lo[MOST_COLUMNS], hi[MOST_COLUMNS];
    ams_fitted *fitted;
    ams_error err;
    if (argc < 2)
        return printf("amstudy %s\n", ams_version()) < 0;
    ams_status status = ams_fitted_open(argv[1], &fitted, &err);
    for (size_t i = 0; status == AMS_OK && i < ams_fitted_input_count(fitted); i++)
        setting[i] = given(fitted, i, argv + 2);
    if (status == AMS_OK)
        status = ams_fitted_predict(fitted, NULL, 1, setting, value, lo, hi, NULL, &err);
    if (status == AMS_OK)
        printf("output,value,lo,hi\n");
    else
        fprintf(stderr, "%s\n", err.message);
    for (size_t j = 0; status == AMS_OK && j < ams_fitted_output_count(fitted); j++)
        printf("%s,%.7g,%.7g,%.7g\n", ams_fitted_output_name(fitted, j), value[j], lo[j], hi[j]);
    ams_fitted_close(fitted);
    return (int)status;
}
