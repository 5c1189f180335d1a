#include "decision/sensitivity.h"

#include <math.h>

#include "base/text.h"
#include "cli/decision_context.h"
#include "cli/output/text_table.h"

static const double SHARE_STEPS = 1e6; /* finer digits would be sampling noise */

static void list_share(ams_text_table *text_table, ams_share share) {
    const double numbers[] = {share.value, share.lo, share.hi};
    for (size_t i = 0; i < AMS_COUNT_OF(numbers); i++)
        ams_text_table_add_number(text_table, round(numbers[i] * SHARE_STEPS) / SHARE_STEPS);
}

static void note_gaps(const ams_decision_context *decision, const ams_sensitivity *result) {
    const ams_schema *schema = decision->problem.schema;
    const size_t per_output = result->count / schema->output_count;
    if (result->failed_settings > 0)
        ams_note("%zu of %zu settings cannot be printed or solved; their samples are left out, "
                 "which biases the indices, so narrow the ranges if they are many. The first: %s",
                 result->failed_settings, result->settings, result->obstacle);
    for (size_t o = 0; o < schema->output_count; o++) {
        const ams_sobol_index *index = &result->items[o * per_output];
        for (size_t i = 1; i < per_output; i++) /* an input that an equality determines has none */
            if (result->items[o * per_output + i].failed < index->failed)
                index = &result->items[o * per_output + i];
        if (decision->choice.outputs[o].models.count > 0 && isnan(index->total.value))
            ams_note("%s %s, so its indices are left empty", schema->outputs[o].column.name,
                     index->failed < result->samples ? "is the same at every setting"
                                                     : "has no complete sample");
        if (!isnan(index->total.value) && !result->has_signal[o])
            ams_note("the prints show no effect on %s beyond their noise, so its intervals run "
                     "from 0 to 1",
                     schema->outputs[o].column.name);
    }
}

static void note_coupling(ams_arena *arena, const ams_domain *domain) {
    ams_words names = {};
    for (size_t i = 0; i < domain->schema->input_count; i++)
        if (ams_domain_is_coupled(domain, i))
            AMS_APPEND(arena, names.items, names.count, domain->schema->inputs[i].column.name);
    if (names.count > 1)
        ams_note("%s cannot vary independently, so each one's indices include the change that it "
                 "forces on the others",
                 ams_join(arena, names.items, names.count));
}

ams_status ams_command_sensitivity(ams_arena *arena, ams_communicator *communicator,
                                   const ams_arguments *arguments, ams_error *err) {
    ams_decision_context decision;
    ams_sensitivity result;
    AMS_TRY(ams_decision_context_open(arena, communicator, arguments, false, &decision, err));
    AMS_TRY(ams_sensitivity_compute(arena, &decision.evaluator, arguments->count, &result, err));
    if (!decision.leads)
        return AMS_OK;
    note_gaps(&decision, &result);
    note_coupling(arena, &decision.evaluator.domain);
    ams_note_confounding(&decision.evaluator.domain);
    ams_text_table text_table = {.arena = arena};
    ams_text_table_add_names(
        &text_table, "output,input,first,first_lo,first_hi,total,total_lo,total_hi,samples,failed");
    ams_text_table_end_header(&text_table);
    for (const ams_sobol_index *index = result.items; index < result.items + result.count;
         index++) {
        if (decision.choice.outputs[index->output].models.count == 0)
            continue;
        ams_text_table_add_text(&text_table,
                                decision.problem.schema->outputs[index->output].column.name);
        ams_text_table_add_text(&text_table,
                                decision.problem.schema->inputs[index->input].column.name);
        list_share(&text_table, index->first);
        list_share(&text_table, index->total);
        ams_text_table_add_number(&text_table, (double)result.samples);
        ams_text_table_add_number(&text_table, (double)index->failed);
    }
    return ams_text_table_write_csv(&text_table, err);
}
