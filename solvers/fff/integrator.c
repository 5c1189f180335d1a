#include "solvers/fff/integrator.h"

static const double OTHER_TOLERANCE = 1e-5; /* the other families of methods are of lower order */
static const char CASH_KARP[] = "5ck";      /* a TSRKType of our own */
enum { MIN_ROOM = 128, MAX_REJECTIONS = 50 };

static PetscErrorCode compute_rates(TS ts, PetscReal time, Vec y, Vec rates, void *context) {
    (void)ts, (void)time;
    const ams_integrator *it = context;
    const double *from;
    double *to;
    PetscCall(VecGetArrayRead(y, &from));
    PetscCall(VecGetArrayWrite(rates, &to));
    ams_equations_rates(it->equations, from, to);
    PetscCall(VecRestoreArrayWrite(rates, &to));
    return VecRestoreArrayRead(y, &from);
}

static PetscErrorCode compute_jacobian(TS ts, PetscReal time, Vec y, Mat jacobian, Mat same,
                                       void *context) {
    (void)ts, (void)time, (void)same;
    const ams_equations *equations = ((const ams_integrator *)context)->equations;
    const double *at;
    PetscCall(VecGetArrayRead(y, &at));
    PetscCall(MatZeroEntries(jacobian));
    for (PetscInt i = 0; i < (PetscInt)ams_equations_size(equations); i++) {
        const ams_jacobian_row row = ams_equations_jacobian_row(equations, at, (size_t)i);
        PetscCall(MatSetValue(jacobian, i, i, 0, ADD_VALUES)); /* TS shifts the diagonal */
        for (size_t j = 0; j < row.count; j++)
            PetscCall(
                MatSetValue(jacobian, i, (PetscInt)row.columns[j], row.values[j], ADD_VALUES));
    }
    PetscCall(VecRestoreArrayRead(y, &at));
    PetscCall(MatAssemblyBegin(jacobian, MAT_FINAL_ASSEMBLY));
    return MatAssemblyEnd(jacobian, MAT_FINAL_ASSEMBLY);
}

void ams_integrator_discard(ams_integrator *it) {
    if (!it->y)
        return; /* PETSc may not have started */
    TSDestroy(&it->ts);
    VecDestroy(&it->y);
    MatDestroy(&it->jacobian);
    ams_arena_clear(&it->series_arrays);
    it->capacity = 0;
}

/* Registers our methods, once. Every arrival restarts a method, and then Cash and Karp's pair takes
 * six evaluations where Dormand and Prince's takes seven. */
static PetscErrorCode register_methods() {
    static const double a[6][6] = {
        {0},
        {1. / 5},
        {3. / 40, 9. / 40},
        {3. / 10, -9. / 10, 6. / 5},
        {-11. / 54, 5. / 2, -70. / 27, 35. / 27},
        {1631. / 55296, 175. / 512, 575. / 13824, 44275. / 110592, 253. / 4096}};
    static const double fifth[] = {37. / 378, 0, 250. / 621, 125. / 594, 0, 512. / 1771};
    static const double fourth[] = {2825. / 27648, 0,     18575. / 48384, 13525. / 55296,
                                    277. / 14336,  1. / 4};
    static bool registered;
    if (registered)
        return 0;
    registered = true;
    PetscCall(TSRKRegister(CASH_KARP, 5, 6, a[0], fifth, nullptr, fourth, 0, nullptr));
    return ams_series_register();
}

/* The maximum norm keeps cold roads from diluting an error. Only an option selects it. */
static PetscErrorCode default_to_maximum_norm() {
    PetscBool given;
    PetscCall(PetscOptionsHasName(nullptr, nullptr, "-ts_adapt_wnormtype", &given));
    return given ? 0 : PetscOptionsSetValue(nullptr, "-ts_adapt_wnormtype", "infinity");
}

/* Searches the text of the options, because a query of PETSc's would mark them as used. A
 * controller may need Runge-Kutta's stages. */
static PetscErrorCode choose_method(TS ts, const char *options, bool stiff) {
    const bool needs_stages =
        strcasestr(options, "-ts_rk_") || strcasestr(options, "-ts_adapt_type");
    PetscCall(register_methods());
    PetscCall(default_to_maximum_norm());
    PetscCall(TSSetType(ts, stiff ? TSARKIMEX : needs_stages ? TSRK : AMS_TS_SERIES));
    PetscCall(TSSetMaxStepRejections(ts, MAX_REJECTIONS));
    PetscCall(TSSetMaxSNESFailures(ts, -1)); /* a shorter step is tried instead */
    PetscCall(TSSetMaxSteps(ts, PETSC_MAX_INT));
    PetscCall(TSSetFromOptions(ts));
    if (!strcasestr(options, "-ts_rk_type"))
        PetscCall(TSRKSetType(ts, CASH_KARP));
    PetscCall(TSARKIMEXSetFullyImplicit(ts, PETSC_TRUE));
    PetscCall(TSSetMaxTime(ts, PETSC_MAX_REAL / 2));
    PetscCall(TSSetExactFinalTime(ts, TS_EXACTFINALTIME_STEPOVER));
    return TSSetErrorIfStepFails(ts, PETSC_FALSE);
}

double ams_integrator_get_tolerance(double fallback) {
    double tolerance = 0;
    const bool valid = !PetscOptionsGetReal(nullptr, nullptr, "-ts_rtol", &tolerance, nullptr);
    return valid && tolerance > 0 ? tolerance : fallback; /* TSSetFromOptions reports a bad value */
}

/* The unknowns are scaled, so the absolute tolerance follows the relative one. */
static PetscErrorCode choose_tolerances(const ams_integrator *it) {
    double relative = ams_integrator_get_tolerance(it->family == AMS_OTHER_METHOD ? OTHER_TOLERANCE
                                                                                  : AMS_TOLERANCE);
    double absolute = relative;
    PetscCall(PetscOptionsGetReal(nullptr, nullptr, "-ts_atol", &absolute, nullptr));
    return TSSetTolerances(it->ts, absolute, nullptr, relative, nullptr);
}

static PetscErrorCode inspect_method(ams_integrator *it) {
    TSAdapt adapt;
    PetscBool series, runge_kutta, fixed;
    PetscCall(PetscObjectTypeCompare((PetscObject)it->ts, AMS_TS_SERIES, &series));
    PetscCall(PetscObjectTypeCompare((PetscObject)it->ts, TSRK, &runge_kutta));
    it->family = series ? AMS_SERIES : runge_kutta ? AMS_RUNGE_KUTTA : AMS_OTHER_METHOD;
    PetscCall(TSGetAdapt(it->ts, &adapt));
    PetscCall(PetscObjectTypeCompare((PetscObject)adapt, TSADAPTNONE, &fixed));
    it->adapts = !fixed;
    it->fixed_step = 0;
    /* PETSc 3.25 renamed the first option to the second. Both work with every version. */
    PetscCall(PetscOptionsGetReal(nullptr, nullptr, "-ts_dt", &it->fixed_step, nullptr));
    PetscCall(PetscOptionsGetReal(nullptr, nullptr, "-ts_time_step", &it->fixed_step, nullptr));
    return TSGetMaxSteps(it->ts, &it->max_steps);
}

/* The systems are small and sparse, and an iteration's residue would pass for a step's error. */
static PetscErrorCode attach_jacobian(ams_integrator *it, PetscInt size) {
    SNES snes;
    KSP ksp;
    PC pc;
    PetscCall(MatCreateSeqAIJ(PETSC_COMM_SELF, size, size, AMS_JACOBIAN_ROW_ENTRIES, nullptr,
                              &it->jacobian));
    PetscCall(TSSetRHSJacobian(it->ts, it->jacobian, it->jacobian, compute_jacobian, it));
    PetscCall(TSGetSNES(it->ts, &snes));
    PetscCall(SNESGetKSP(snes, &ksp));
    PetscCall(KSPSetType(ksp, KSPPREONLY));
    PetscCall(KSPGetPC(ksp, &pc));
    return PCSetType(pc, PCLU);
}

static PetscErrorCode attach_series(ams_integrator *it, size_t size) {
    it->series = ams_series_get(&it->series_arrays, size);
    return TSSetApplicationContext(it->ts, &it->series);
}

static PetscErrorCode build(ams_integrator *it, size_t size, bool stiff, bool with_jacobian) {
    ams_integrator_discard(it);
    PetscCall(VecCreateSeq(PETSC_COMM_SELF, (PetscInt)size, &it->y));
    PetscCall(TSCreate(PETSC_COMM_SELF, &it->ts));
    PetscCall(TSSetSolution(it->ts, it->y));
    PetscCall(TSSetRHSFunction(it->ts, nullptr, compute_rates, it));
    if (with_jacobian)
        PetscCall(attach_jacobian(it, (PetscInt)size));
    PetscCall(choose_method(it->ts, it->options, stiff));
    PetscCall(inspect_method(it));
    PetscCall(choose_tolerances(it));
    if (it->family == AMS_SERIES)
        PetscCall(attach_series(it, size));
    return TSViewFromOptions(it->ts, nullptr, "-ts_view");
}

/* Making a TS costs as much as a hundred steps. The series ignores spare unknowns, so one TS serves
 * many stretches. Any option or stiffness may bring a method that remembers earlier steps, and then
 * each stretch gets its own. */
static PetscErrorCode prepare(ams_integrator *it, size_t size, bool stiff) {
    if (*it->options || stiff)
        return build(it, size, stiff, true);
    if (size > it->capacity) {
        const size_t capacity = AMS_MAX(2 * size, MIN_ROOM);
        PetscCall(build(it, capacity, stiff, false));
        it->capacity = capacity;
    }
    return 0;
}

PetscErrorCode ams_integrator_start(ams_integrator *it, const ams_equations *equations,
                                    bool stiff) {
    PetscCall(prepare(it, ams_equations_size(equations), stiff));
    it->equations = it->series.equations = equations;
    PetscCall(TSSetTime(it->ts, 0));
    PetscCall(TSSetStepNumber(it->ts, 0));
    return TSRestartStep(it->ts);
}
