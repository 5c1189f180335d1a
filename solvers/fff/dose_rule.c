/* Gaussian quadrature for the bonds' own distribution. It is built on the cube root of the dose, in
 * which every sintering law starts out linear. */
#include <lapacke.h>
#include <math.h>

#include "solvers/fff/heat.h"

/* A rule's error is proportional to the squared norm of the next orthogonal polynomial. */
static const double NEGLIGIBLE_NORM = 1e-9;

/* Stieltjes' procedure: the Jacobi matrix of `x`, which has mean 1. Returns its size. */
static int compute_jacobi_matrix(const double *x, size_t count, double *diagonal,
                                 double *off_diagonal) {
    AMS_SCRATCH(scratch);
    double *current = ams_new(scratch, double, 2 * count), *previous = current + count;
    for (size_t i = 0; i < count; i++)
        current[i] = 1;
    double norm = 1, ratio = 0, centre = 1;
    for (int size = 1;; size++) {
        diagonal[size - 1] = centre;
        double squares = 0, moment = 0;
        for (size_t i = 0; i < count; i++) {
            const double next = (x[i] - centre) * current[i] - ratio * previous[i];
            previous[i] = current[i];
            current[i] = next;
            squares += next * next;
            moment += x[i] * next * next;
        }
        const double next_norm = squares / (double)count;
        if (size == AMS_DOSE_NODES || next_norm < NEGLIGIBLE_NORM)
            return size;
        ratio = next_norm / norm;
        norm = next_norm;
        centre = moment / squares;
        off_diagonal[size - 1] = sqrt(ratio);
    }
}

ams_status ams_dose_rule_compute(const double *doses, size_t count, ams_dose_rule *rule,
                                 ams_error *err) {
    AMS_SCRATCH(scratch);
    double *roots = ams_new(scratch, double, count), mean = 0;
    for (size_t i = 0; i < count; i++) {
        roots[i] = cbrt(doses[i]);
        mean += roots[i] / (double)count;
    }
    *rule = (ams_dose_rule){.dose = {doses[0]}, .weight = {1}};
    if (count == 1 || mean == 0)
        return AMS_OK;
    for (size_t i = 0; i < count; i++)
        roots[i] /= mean;

    /* Golub and Welsch: the eigenvalues are the nodes, and the eigenvectors give the weights. */
    double nodes[AMS_DOSE_NODES], off_diagonal[AMS_DOSE_NODES], work[2 * AMS_DOSE_NODES];
    double vectors[AMS_DOSE_NODES][AMS_DOSE_NODES];
    const int size = compute_jacobi_matrix(roots, count, nodes, off_diagonal);
    const int info = LAPACKE_dstev_work(LAPACK_COL_MAJOR, 'V', size, nodes, off_diagonal,
                                        vectors[0], AMS_DOSE_NODES, work);
    if (info != 0)
        return ams_fail(err, AMS_FAILED, "the quadrature of %zu doses failed: dstev returned %d",
                        count, info);
    for (int i = 0; i < size; i++) {
        const double root = mean * fmax(nodes[i], 0);
        rule->dose[i] = root * root * root;
        rule->weight[i] = vectors[i][0] * vectors[i][0];
    }
    return AMS_OK;
}
