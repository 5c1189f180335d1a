#include "base/petsc_runtime.h"

#include <assert.h>
#include <ctype.h>
#include <dlfcn.h>

#include "base/mpi_init.h"
#include "base/text.h"

struct ams_petsc_options {
    const char *text;
    PetscOptions database; /* null until the first ams_petsc_enter */
};

static void *library; /* null until the first ams_petsc_enter */

static ams_status load_library(ams_error *err) {
    /* If it is linked, its dependencies must not become global: a host may load another HDF5. */
    if (!library)
        library = dlopen(PETSC_SONAME, RTLD_LAZY | RTLD_NOLOAD);
    if (!library)
        library = dlopen(PETSC_SONAME, RTLD_LAZY | RTLD_GLOBAL);
    return library ? AMS_OK : ams_fail(err, AMS_FAILED, "cannot load PETSc: %s", dlerror());
}

void *ams_petsc_find_symbol(const char *name) {
    assert(library);
    return dlsym(library, name);
}

static bool is_mpi_finalized() {
    int finalized;
    MPI_Finalized(&finalized);
    return finalized;
}

static void finalize_petsc() {
    if (!is_mpi_finalized())
        PetscFinalize();
}

static PetscErrorCode initialize_petsc() {
    PetscBool initialized;
    PetscCall(PetscInitialized(&initialized));
    if (initialized)
        return 0;
    static char *words[] = {"amstudy", "-skip_petscrc", "-no_signal_handler", nullptr};
    char **arguments = words;
    int count = AMS_COUNT_OF(words) - 1;
    ams_mpi_start();
    /* Each rank initialises at its first solve. */
    *AMS_PETSC_ADDRESS(PETSC_COMM_WORLD) = MPI_COMM_SELF;
    PetscCall(PetscInitialize(&count, &arguments, nullptr, nullptr));
    atexit(finalize_petsc);
    return PetscPushErrorHandler(AMS_PETSC_ADDRESS(PetscReturnErrorHandler), nullptr);
}

static void destroy_database(void *options) {
    if (((ams_petsc_options *)options)->database)
        PetscOptionsDestroy(&((ams_petsc_options *)options)->database);
}

ams_petsc_options *ams_petsc_options_create(ams_arena *arena, const char *text) {
    ams_petsc_options *options = ams_new(arena, ams_petsc_options, 1);
    options->text = ams_format(arena, "%s", text);
    ams_arena_defer(arena, destroy_database, options);
    return options;
}

/* PETSc accepts the old name of a renamed option, but would print a warning into our output. */
static PetscErrorCode fill_database(ams_petsc_options *options) {
    static const char quiet[] = "-options_suppress_deprecated_warnings";
    PetscCall(initialize_petsc());
    PetscCall(PetscOptionsCreate(&options->database));
    PetscCall(PetscOptionsSetValue(options->database, quiet, nullptr));
    PetscCall(PetscOptionsHasName(options->database, nullptr, quiet, &(PetscBool){0})); /* used */
    return PetscOptionsInsertString(options->database, options->text);
}

ams_status ams_petsc_status(PetscErrorCode code, ams_error *err) {
    if (!code)
        return AMS_OK;
    const char *kind = nullptr, *detail = nullptr;
    PetscErrorMessage(code, &kind, (void *)&detail); /* `char **` before PETSc 3.25 */
    return ams_fail(err, AMS_FAILED, "PETSc: %s", detail && *detail ? detail : kind);
}

ams_status ams_petsc_enter(ams_petsc_options *options, ams_error *err) {
    if (is_mpi_finalized()) /* any MPI call would abort */
        return ams_fail(err, AMS_FAILED, "the solver needs MPI, and MPI_Finalize has been called");
    AMS_TRY(load_library(err));
    if (!options->database && ams_petsc_status(fill_database(options), err) != AMS_OK) {
        destroy_database(options);
        return err->status;
    }
    return ams_petsc_status(PetscOptionsPush(options->database), err);
}

void ams_petsc_leave() {
    PetscOptionsPop();
}

/* PETSc silently skips a word that follows no option's name. */
static ams_status check_syntax(const char *text, ams_error *err) {
    bool after_name = false;
    while (*(text += strspn(text, " "))) {
        const int length = (int)strcspn(text, " ");
        const bool name = text[0] == '-' && isalpha((unsigned char)text[1]);
        if (!name && !after_name)
            return ams_fail(err, AMS_BAD_INPUT, "'%.*s' is no option; write them as -ts_type bdf",
                            length, text);
        after_name = name;
        text += length;
    }
    return AMS_OK;
}

static ams_status check_all_used(ams_error *err) {
    PetscInt count = 0;
    char **names, **values;
    AMS_TRY(ams_petsc_status(PetscOptionsLeftGet(nullptr, &count, &names, &values), err));
    const ams_status status =
        count == 0 ? AMS_OK
                   : ams_fail(err, AMS_BAD_INPUT,
                              "the solver has no use for '-%s'; check its spelling", names[0]);
    PetscOptionsLeftRestore(nullptr, &count, &names, &values);
    return status;
}

ams_status ams_petsc_check_options(const char *text,
                                   ams_status (*run_trial)(const char *text, ams_error *err),
                                   ams_error *err) {
    AMS_SCRATCH(scratch);
    if (check_syntax(text, err) == AMS_OK &&
        ams_petsc_enter(ams_petsc_options_create(scratch, text), err) == AMS_OK) {
        const bool valid = run_trial(text, err) == AMS_OK && check_all_used(err) == AMS_OK;
        ams_petsc_leave();
        if (valid)
            return AMS_OK;
    }
    return ams_fail(err, AMS_BAD_INPUT, "options '%s': %s", text, err->message);
}
