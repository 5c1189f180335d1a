/* Tables of task records. A record counts only once its seal, written last, matches it. */
#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <xxhash.h>

#include "base/text.h"
#include "store/file.h"

enum { BLOCK_BYTES = 1 << 19 };

/* A seal holds a state in its lowest bits. Above them is a checksum of the key and the record or,
 * for a failed task, of the key and the reason's id, which is the seal's upper half. */
enum { STATE_MASK = 3, REASON_ID_SHIFT = 32 };

/* Up to this many tasks each have a slot for their reason. A longer table has only this many slots,
 * chosen by the reason's id, so that tasks which fail alike share one. */
enum { REASON_SLOTS = 1 << 14 };

typedef struct {
    uint32_t id;
    char text[252];
} reason_slot;

struct ams_stored_table {
    ams_store *store;
    const char *path;
    hid_t group;
    size_t count, record_size, field_count;
    ams_rows hashes, seals, reasons, *fields;
};

static hid_t reason_type(ams_arena *arena) {
    const hid_t type = ams_hdf_own(arena, H5Tcreate(H5T_COMPOUND, sizeof(reason_slot)));
    H5Tinsert(type, "id", offsetof(reason_slot, id), H5T_NATIVE_UINT32);
    H5Tinsert(type, "text", offsetof(reason_slot, text),
              ams_hdf_text_type(arena, sizeof(reason_slot){0}.text));
    return type;
}

static bool lay_out_field(hid_t group, size_t count, const ams_field *field) {
    AMS_SCRATCH(scratch);
    const int rank = field->rows ? 3 : 2;
    const hsize_t shape[] = {count, field->rows ? field->rows : field->width, field->width};
    const hid_t dataset =
        ams_hdf_create(scratch, group, field->name, H5T_NATIVE_DOUBLE, rank, shape, nullptr);
    return ams_axis_attach(group, field->name, dataset, rank - 1, field->columns);
}

bool ams_table_lay_out(hid_t file, const ams_table_layout *layout) {
    AMS_SCRATCH(scratch);
    const hid_t group = ams_hdf_create_group(scratch, file, layout->path);
    const char **names = ams_new(scratch, const char *, layout->field_count);
    for (size_t f = 0; f < layout->field_count; f++) {
        names[f] = layout->fields[f].name;
        if (!lay_out_field(group, layout->count, &layout->fields[f]))
            return false;
    }
    const hsize_t count = layout->count, slots = AMS_MIN(count, REASON_SLOTS);
    return ams_hdf_set_texts(group, "fields", names, layout->field_count) &&
           ams_hdf_create(scratch, group, "key", H5T_NATIVE_UINT64, 1, &count, layout->hashes) >=
               0 &&
           ams_hdf_create(scratch, group, "seal", H5T_NATIVE_UINT64, 1, &count, nullptr) >= 0 &&
           ams_hdf_create(scratch, group, "reason", reason_type(scratch), 1, &slots, nullptr) >= 0;
}

static bool open_words(ams_stored_table *table, const char *name, ams_rows *rows) {
    return ams_rows_open(table->store->arena, table->group, name, H5T_NATIVE_UINT64, rows) &&
           rows->rank == 1;
}

static bool open_table(ams_stored_table *table) {
    AMS_SCRATCH(scratch);
    ams_arena *arena = table->store->arena;
    table->group = ams_hdf_own(arena, H5Gopen2(table->store->file, table->path, H5P_DEFAULT));
    const char **names =
        ams_hdf_texts(scratch, ams_hdf_own(scratch, H5Aopen(table->group, "fields", H5P_DEFAULT)),
                      &table->field_count);
    if (!names || !open_words(table, "key", &table->hashes) ||
        !open_words(table, "seal", &table->seals) ||
        !ams_rows_open(arena, table->group, "reason", reason_type(arena), &table->reasons))
        return false;
    table->count = table->hashes.shape[0];
    table->fields = ams_new(arena, ams_rows, table->field_count);
    for (size_t f = 0; f < table->field_count; f++) {
        if (!ams_rows_open(arena, table->group, names[f], H5T_NATIVE_DOUBLE, &table->fields[f]))
            return false;
        table->record_size += table->fields[f].width;
    }
    return true;
}

ams_status ams_store_table(ams_store *store, const char *path, ams_stored_table **table,
                           ams_error *err) {
    for (size_t t = 0; t < store->table_count; t++) {
        *table = store->tables[t];
        if (strcmp((*table)->path, path) == 0)
            return AMS_OK;
    }
    *table = ams_new(store->arena, ams_stored_table, 1);
    **table = (ams_stored_table){.store = store, .path = ams_format(store->arena, "%s", path)};
    if (!open_table(*table))
        return ams_store_damaged(store, path, err);
    AMS_APPEND(store->arena, store->tables, store->table_count, *table);
    return AMS_OK;
}

size_t ams_table_count(const ams_stored_table *table) {
    return table->count;
}

size_t ams_table_record_size(const ams_stored_table *table) {
    return table->record_size;
}

size_t ams_table_block(const ams_stored_table *table) {
    return 1 + BLOCK_BYTES / (sizeof(double) * (table->record_size + 2));
}

ams_status ams_table_read_hashes(ams_stored_table *table, size_t first, size_t count,
                                 ams_hash *hashes, ams_error *err) {
    if (!ams_rows_read(&table->hashes, first, count, hashes))
        return ams_store_damaged(table->store, table->path, err);
    return AMS_OK;
}

static uint64_t compute_format_1_checksum(ams_hash hash, const double *record, size_t size) {
    hash = ams_hash_add(hash, size);
    for (size_t i = 0; i < size; i++) {
        uint64_t bits;
        memcpy(&bits, &record[i], sizeof bits);
        hash = ams_hash_add(hash, bits);
    }
    return hash;
}

static uint64_t done_seal(const ams_stored_table *table, ams_hash hash, const double *record) {
    const size_t size = table->record_size;
    const uint64_t checksum = table->store->version == 1
                                  ? compute_format_1_checksum(hash, record, size)
                                  : XXH3_64bits_withSeed(record, size * sizeof *record, hash);
    return (checksum & ~(uint64_t)STATE_MASK) | AMS_DONE;
}

static uint64_t failed_seal(ams_hash hash, uint32_t reason_id) {
    const uint32_t checksum = (uint32_t)ams_hash_add(hash, reason_id) & ~(uint32_t)STATE_MASK;
    return (uint64_t)reason_id << REASON_ID_SHIFT | checksum | AMS_TASK_FAILED;
}

static bool seals_failure(uint64_t seal, ams_hash hash) {
    return seal == failed_seal(hash, (uint32_t)(seal >> REASON_ID_SHIFT));
}

static ams_task_state verify(const ams_stored_table *table, uint64_t seal, ams_hash hash,
                             const double *record) {
    if ((seal & STATE_MASK) == AMS_DONE && seal == done_seal(table, hash, record))
        return AMS_DONE;
    return seals_failure(seal, hash) ? AMS_TASK_FAILED : AMS_PENDING;
}

static void copy_columns(double *to, size_t to_stride, const double *from, size_t from_stride,
                         size_t count, size_t width) {
    for (size_t i = 0; i < count; i++)
        for (size_t j = 0; j < width; j++)
            to[i * to_stride + j] = from[i * from_stride + j];
}

static bool read_fields(const ams_stored_table *table, size_t first, size_t count,
                        double *records) {
    for (const ams_rows *field = table->fields; field < table->fields + table->field_count;
         records += field++->width) {
        AMS_SCRATCH(scratch);
        const bool direct = count == 1; /* a long record is a block of its own */
        double *values = direct ? records : ams_new(scratch, double, count * field->width);
        if (!ams_rows_read(field, first, count, values))
            return false;
        if (!direct)
            copy_columns(records, table->record_size, values, field->width, count, field->width);
    }
    return true;
}

static bool write_fields(const ams_stored_table *table, size_t first, size_t count,
                         const double *records) {
    for (const ams_rows *field = table->fields; field < table->fields + table->field_count;
         records += field++->width) {
        AMS_SCRATCH(scratch);
        double *values = ams_new(scratch, double, count * field->width);
        copy_columns(values, field->width, records, table->record_size, count, field->width);
        if (!ams_rows_write(field, first, count, values))
            return false;
    }
    return true;
}

static bool read_block(const ams_stored_table *table, size_t first, size_t count, double *records,
                       ams_task_state *states) {
    AMS_SCRATCH(scratch);
    const size_t size = table->record_size;
    uint64_t *seals = ams_new(scratch, uint64_t, count), any_seal = 0;
    if (!ams_rows_read(&table->seals, first, count, seals))
        return false;
    for (size_t i = 0; i < count; i++) {
        any_seal |= seals[i];
        states[i] = AMS_PENDING;
    }
    if (!any_seal)
        return true;
    ams_hash *hashes = ams_new(scratch, ams_hash, count);
    records = records ? records : ams_new(scratch, double, count *size);
    if (!ams_rows_read(&table->hashes, first, count, hashes) ||
        !read_fields(table, first, count, records))
        return false;
    for (size_t i = 0; i < count; i++) {
        states[i] = verify(table, seals[i], hashes[i], records + i * size);
        if (seals[i] && states[i] == AMS_PENDING && table->store->rejects_corrupt_records)
            return false;
    }
    return true;
}

ams_status ams_table_read(ams_stored_table *table, size_t first, size_t count, double *records,
                          ams_task_state *states, ams_error *err) {
    const size_t size = table->record_size, block = ams_table_block(table);
    for (size_t at = 0; at < count; at += block)
        if (!read_block(table, first + at, AMS_MIN(block, count - at),
                        records ? records + at * size : nullptr, states + at))
            return ams_fail(err, AMS_BAD_INPUT,
                            "%s is damaged: a record of %s is unreadable or fails its "
                            "checksum; repeat its `amstudy run` to recompute the record",
                            table->store->path, table->path);
    for (size_t i = 0; records && i < count; i++)
        for (size_t j = 0; states[i] != AMS_DONE && j < size; j++)
            records[i * size + j] = NAN;
    return AMS_OK;
}

static bool read_reason(ams_stored_table *table, size_t task, uint32_t id, size_t *index,
                        reason_slot *slot) {
    *index = table->count <= REASON_SLOTS ? task : id % REASON_SLOTS;
    return table->reasons.rank == 1 && ams_rows_read(&table->reasons, *index, 1, slot);
}

/* Of two reasons that want one slot, the greater id keeps it, whichever came first. */
static bool write_reason(ams_stored_table *table, size_t task, const char *reason, uint32_t *id) {
    reason_slot old, slot = {};
    snprintf(slot.text, sizeof slot.text, "%s", reason);
    *id = slot.id = (uint32_t)XXH3_64bits(slot.text, sizeof slot.text);
    size_t index;
    if (!read_reason(table, task, slot.id, &index, &old))
        return false;
    const bool taken = table->count > REASON_SLOTS && old.id >= slot.id;
    return taken || ams_rows_write(&table->reasons, index, 1, &slot);
}

ams_status ams_table_reason(ams_arena *arena, ams_stored_table *table, size_t task,
                            const char **reason, ams_error *err) {
    uint64_t seal;
    size_t index;
    reason_slot slot;
    if (!ams_rows_read(&table->seals, task, 1, &seal) ||
        !read_reason(table, task, (uint32_t)(seal >> REASON_ID_SHIFT), &index, &slot))
        return ams_store_damaged(table->store, table->path, err);
    if (table->store->rejects_corrupt_records && slot.id &&
        slot.id != (uint32_t)XXH3_64bits(slot.text, sizeof slot.text))
        return ams_store_damaged(table->store, ams_format(arena, "%s/reason", table->path), err);
    if ((seal & STATE_MASK) != AMS_TASK_FAILED)
        *reason = "";
    else if (slot.id != seal >> REASON_ID_SHIFT)
        *reason = "the reason was not kept";
    else
        *reason = ams_format(arena, "%.*s", (int)sizeof slot.text, slot.text);
    return AMS_OK;
}

ams_status ams_table_failures(ams_arena *arena, ams_stored_table *table, size_t *count,
                              const char **reason, ams_error *err) {
    AMS_SCRATCH(scratch);
    const size_t block = AMS_MIN(table->count, BLOCK_BYTES / sizeof(uint64_t));
    uint64_t *seals = ams_new(scratch, uint64_t, block),
             *hashes = ams_new(scratch, ams_hash, block);
    *count = 0;
    *reason = "";
    for (size_t first = 0; first < table->count; first += block) {
        const size_t read = AMS_MIN(block, table->count - first);
        if (!ams_rows_read(&table->seals, first, read, seals) ||
            !ams_rows_read(&table->hashes, first, read, hashes))
            return ams_store_damaged(table->store, table->path, err);
        for (size_t i = 0; i < read; i++)
            if (seals_failure(seals[i], hashes[i]) && (*count)++ == 0)
                AMS_TRY(ams_table_reason(arena, table, first + i, reason, err));
    }
    return AMS_OK;
}

ams_status ams_table_write(ams_stored_table *table, size_t first, size_t count,
                           const double *records, const char *const *reasons, ams_error *err) {
    AMS_SCRATCH(scratch);
    const size_t size = table->record_size;
    ams_hash *hashes = ams_new(scratch, ams_hash, count);
    uint64_t *seals = ams_new(scratch, uint64_t, count);
    AMS_TRY(ams_table_read_hashes(table, first, count, hashes, err));
    errno = 0;
    for (size_t i = 0; i < count; i++) {
        uint32_t reason_id;
        if (!reasons || !reasons[i])
            seals[i] = done_seal(table, hashes[i], records + i * size);
        else if (write_reason(table, first + i, reasons[i], &reason_id))
            seals[i] = failed_seal(hashes[i], reason_id);
        else
            return ams_store_unwritable(table->store->path, err);
    }
    if (!write_fields(table, first, count, records) ||
        !ams_rows_write(&table->seals, first, count, seals))
        return ams_store_unwritable(table->store->path, err);
    return AMS_OK;
}
