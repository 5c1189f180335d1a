/* Times one learner on a table that peer_learners.py sends.
 *
 *     bench_learners forest|gp ROWS TEST_ROWS COLUMNS TREES < table > results
 *
 * Both streams are raw doubles. In come the training and test settings, each with a last column for
 * the source, and then the training measurements. Out go the CPU seconds of the fit and of the
 * prediction, and then the predictions. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "../unit/table_fixture.h"

static double cpu_seconds() {
    return (double)clock() / CLOCKS_PER_SEC;
}

static bool read_matrix(ams_matrix m) {
    return fread(m.at, m.cols * sizeof *m.at, m.rows, stdin) == m.rows;
}

static ams_status measure(char **words, ams_error *err) {
    AMS_SCRATCH(arena);
    const ams_learner *learner = strcmp(words[0], "gp") ? &ams_forest_learner : &ams_gp_learner;
    const size_t rows = strtoul(words[1], nullptr, 10), test_rows = strtoul(words[2], nullptr, 10);
    const size_t columns = strtoul(words[3], nullptr, 10);
    ams_model_config config = table_config(arena, learner, columns, 1);
    config.options = make_forest_options(arena, strtoul(words[4], nullptr, 10));
    const ams_matrix x = ams_matrix_zeros(arena, rows + test_rows, columns + 1);
    const ams_matrix y = ams_matrix_zeros(arena, rows, 1);
    if (!read_matrix(x) || !read_matrix(y))
        return ams_fail(err, AMS_BAD_INPUT, "the table is too short");
    const ams_training_set training =
        ams_training_set_create(ams_matrix_slice(x, 0, rows), y, rows, 1);
    const ams_prediction out = {.value = ams_matrix_zeros(arena, test_rows, 1)};

    ams_predictor *predictor;
    const double start = cpu_seconds();
    AMS_TRY(table_train(arena, &config, &training, &predictor, err));
    const double fitted = cpu_seconds();
    AMS_TRY(predict_unclipped(learner, predictor, ams_matrix_slice(x, rows, test_rows), out, err));
    const double seconds[] = {fitted - start, cpu_seconds() - fitted};
    fwrite(seconds, sizeof seconds, 1, stdout);
    fwrite(out.value.at, sizeof(double), test_rows, stdout);
    return AMS_OK;
}

int main(int argc, char **argv) {
    ams_error err = {AMS_BAD_INPUT, "usage: bench_learners forest|gp ROWS TEST_ROWS COLUMNS TREES"};
    if (argc == 6 && measure(argv + 1, &err) == AMS_OK)
        return 0;
    fprintf(stderr, "%s\n", err.message);
    return err.status;
}
