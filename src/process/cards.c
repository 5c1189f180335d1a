#include "process/cards.h"

#include <string.h>
#include <threads.h>

#include "base/text.h"
#include "base/unicode.h"

typedef struct {
    const char *name, *text;
} embedded_card;

/* The files of studies/materials/, compiled in so that the program needs none at run time. */
static const embedded_card EMBEDDED_CARDS[] = {
#include "built_in_cards.inc"
    {},
};

/* Returns the words of a name, in lower case and each between two '_'. */
static char *split_words(ams_arena *arena, const char *name) {
    return ams_format(arena, "_%s_", ams_text_normalize_words(arena, name, strlen(name)));
}

/* Returns the length of the words at the start of `words` that spell `name`, whatever the gaps in
 * either; or 0. Both are as split_words gives them. */
static size_t match_leading_words(const char *words, const char *name) {
    const char *end = words;
    for (name += *name == '_'; *name; name += *name == '_') {
        end += *end == '_';
        if (*end++ != *name++)
            return 0;
    }
    return *end == '_' ? (size_t)(end - words) : 0;
}

static bool same_name(const char *a, const char *b) {
    AMS_SCRATCH(scratch);
    const char *words = split_words(scratch, a);
    return match_leading_words(words, split_words(scratch, b)) + 1 == strlen(words);
}

/* Whether every word of `words` is in `vocabulary`. */
static bool contains_words(const char *vocabulary, const char *words) {
    for (const char *end; (end = strchr(words + 1, '_')); words = end)
        if (!memmem(vocabulary, strlen(vocabulary), words, (size_t)(end - words) + 1))
            return false;
    return true;
}

/* Returns the split_words of `first` and of each item of `list`, then null. */
static const char **list_names(ams_arena *arena, const char *first, const ams_node *list) {
    const size_t count = list ? list->count : 0;
    const char **names = ams_new(arena, const char *, count + 2);
    for (size_t i = 0; i <= count; i++)
        names[i] = split_words(arena, i == 0 ? first : list->items[i - 1]->text);
    return names;
}

typedef enum { NO_MATCH, QUALIFIED_MATCH, EXACT_MATCH } match_quality;

/* A label matches if it holds the card's name or an alias, whole or as its words in any order, and
 * each other word is in an alias or in `qualifiers`. So "316L stainless steel" does; "PLA-CF" not.
 */
static match_quality match_card(const ams_card *card, const char *label,
                                const ams_node *qualifiers) {
    AMS_SCRATCH(scratch);
    const char *const words = split_words(scratch, label), *vocabulary = "";
    const char **names = list_names(scratch, card->name, ams_node_get(card->root, "aliases"));
    bool named = false;
    for (const char **name = list_names(scratch, "", qualifiers); *name; name++)
        vocabulary = ams_format(scratch, "%s%s", vocabulary, *name);
    for (const char **name = names; *name; name++) {
        if (same_name(words, *name))
            return EXACT_MATCH;
        vocabulary = ams_format(scratch, "%s%s", vocabulary, *name);
        named |= contains_words(words, *name);
    }
    for (const char *rest = words; rest[1];) {
        size_t length = 0;
        for (const char **name = names; *name; name++)
            length = AMS_MAX(length, match_leading_words(rest, *name));
        named |= length > 0;
        const size_t word_length = strcspn(rest + 1, "_") + 1;
        if (length == 0 && !memmem(vocabulary, strlen(vocabulary), rest, word_length + 1))
            return NO_MATCH;
        rest += length ? length : word_length;
    }
    return named ? QUALIFIED_MATCH : NO_MATCH;
}

static bool suits(const ams_card *card, const ams_process *process) {
    const ams_node *owner = ams_node_get(card->root, "process");
    return !owner || (owner->text && same_name(owner->text, process->name));
}

/* Parsed on first use, and kept for the life of the process. It ends with a null `name`. */
static ams_card built_in_cards[AMS_COUNT_OF(EMBEDDED_CARDS)];

static void parse_built_in_cards() {
    static ams_arena arena;
    ams_card *card = built_in_cards;
    for (const embedded_card *file = EMBEDDED_CARDS; file->name; file++) {
        ams_node *root;
        const char *origin = ams_format(&arena, "the card %s", file->name);
        if (ams_yaml_parse(&arena, file->text, origin, &root, &(ams_error){}) == AMS_OK)
            *card++ = (ams_card){.name = file->name, .root = root, .built_in = true};
    }
}

static const ams_card *get_built_in_cards() {
    static once_flag parsed = ONCE_FLAG_INIT;
    call_once(&parsed, parse_built_in_cards);
    return built_in_cards;
}

ams_card *ams_cards_built_in(ams_arena *arena, const ams_process *process, size_t *count) {
    ams_card *cards = nullptr;
    *count = 0;
    for (const ams_card *card = get_built_in_cards(); card->name; card++)
        if (suits(card, process))
            AMS_APPEND(arena, cards, *count, *card);
    return cards;
}

static bool find_built_in(ams_arena *arena, const ams_process *process, const char *name,
                          ams_card *card) {
    if (!*ams_text_normalize_words(arena, name, strlen(name)))
        return false;
    if (same_name(name, "generic") && process->default_card)
        name = process->default_card;
    for (const ams_card *known = get_built_in_cards(); known->name; known++)
        if (same_name(known->name, name) && suits(known, process)) {
            *card = *known;
            return true;
        }
    size_t count;
    const ams_card *cards = ams_cards_built_in(arena, process, &count);
    const ams_node *qualifiers = nullptr;
    for (size_t i = 0; i < count; i++)
        if (process->default_card && strcmp(cards[i].name, process->default_card) == 0)
            qualifiers = ams_node_get(cards[i].root, "qualifiers");
    size_t match_count = 0;
    for (size_t i = 0; i < count; i++) {
        const match_quality quality = match_card(&cards[i], name, qualifiers);
        if (quality != NO_MATCH)
            *card = cards[i];
        if (quality == EXACT_MATCH)
            return true;
        match_count += quality == QUALIFIED_MATCH;
    }
    return match_count == 1;
}

const char *ams_physics_card_for(const ams_process *process, const char *label) {
    AMS_SCRATCH(scratch);
    ams_card card;
    return find_built_in(scratch, process, label, &card) ? card.name : nullptr;
}

static bool is_path(const char *name) {
    const char *dot = strrchr(name, '.');
    return strchr(name, '/') || (dot && (same_name(dot, "yaml") || same_name(dot, "yml")));
}

static ams_status open_file(ams_arena *arena, const ams_process *process, const ams_node *name,
                            const char *directory, ams_card *card, ams_error *err) {
    const bool relative = name->text[0] != '/' && directory && *directory;
    const char *path = relative ? ams_format(arena, "%s/%s", directory, name->text) : name->text;
    ams_node *root;
    if (ams_yaml_read(arena, path, &root, err) != AMS_OK)
        return ams_node_fail(name, err, "%s", err->message);
    const char *slash = strrchr(path, '/');
    *card = (ams_card){
        .name = ams_format(arena, "%s", name->text),
        .root = root,
        .directory = slash ? ams_format(arena, "%.*s", AMS_MAX((int)(slash - path), 1), path) : ""};
    if (!suits(card, process))
        return ams_node_fail(ams_node_get(root, "process"), err,
                             "this card is for another process; the study's is %s", process->name);
    return AMS_OK;
}

ams_status ams_card_open(ams_arena *arena, const ams_process *process, const ams_node *name,
                         const char *directory, ams_card *card, ams_error *err) {
    const char *text;
    AMS_TRY(ams_node_text(name, &text, err));
    if (find_built_in(arena, process, text, card))
        return AMS_OK;
    if (is_path(text))
        return open_file(arena, process, name, directory, card, err);
    size_t count;
    const ams_card *cards = ams_cards_built_in(arena, process, &count);
    const char **names = ams_new(arena, const char *, count);
    for (size_t i = 0; i < count; i++)
        names[i] = cards[i].name;
    return ams_node_fail(name, err,
                         "%s has no material '%.80s', and a card of your own ends in .yaml; %s",
                         process->name, text, ams_suggest_name(arena, text, names, count));
}
