/* The ranking that each penalised step mends, against a plain sort. */
#define AMS_KERNEL_ISA baseline
#include <stdlib.h>

#include "base/random.h"
#include "check.h"
#include "numerics/network/ranking.h"

static void check_ranking(ams_ranking *ranking, const float *values, size_t count, float sign) {
    AMS_SCRATCH(scratch);
    double *signed_values = ams_new(scratch, double, count);
    for (size_t i = 0; i < count; i++)
        signed_values[i] = sign * values[i];
    const size_t *expected = ams_argsort(scratch, signed_values, count);
    ams_ranking_update(ranking, values, sign);
    const size_t rows = ranking->keys.rows;
    for (size_t rank = 0; rank < count; rank++)
        assert_int_equal(ams_ranking_item(ranking, rank % rows, rank / rows), expected[rank]);
}

/* The drift grows from a fraction of a rank to a reshuffle, and then dies down again. */
static void follow_drift(size_t count, bool with_ties) {
    AMS_SCRATCH(scratch);
    ams_random random = {count, 0};
    ams_ranking ranking = ams_ranking_create(scratch, count);
    float *values = ams_new(scratch, float, count + LANES);
    for (size_t i = 0; i < count; i++)
        values[i] = (float)(ams_random_uniform(&random) * (double)count);
    for (int step = -14; step <= 14; step++) {
        const double drift = ldexp(1, 11 - abs(step));
        for (size_t i = 0; i < count; i++) {
            values[i] += (float)(drift * (ams_random_uniform(&random) - 0.5));
            values[i] = with_ties && i % 3 ? roundf(values[i]) : values[i];
        }
        check_ranking(&ranking, values, count, count % 2 ? 1 : -1);
    }
}

TEST(a_ranking_stays_exact_as_its_values_drift) {
    const size_t counts[] = {2, 33, 64, 96, 255, 256, 700, 1024, 1525, 5000};
    for (size_t i = 0; i < AMS_COUNT_OF(counts); i++) {
        follow_drift(counts[i], false);
        follow_drift(counts[i], true);
    }
}

int main() {
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_ranking_stays_exact_as_its_values_drift)};
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
