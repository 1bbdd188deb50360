#include "offload/abi/flang_names.h"

#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "offload/base/records.h"
#include "offload/base/report.h"
#include "offload/image/binaries.h"

struct directive {
    uint64_t edition; /* of the binaries: in a later one, its address may be another's */
    struct oa_location location;
    const char *names[];
};

/* Guards both indexes. Nothing in them is freed, since mappings and observers keep the names. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct oa_index directives, declarations;

static void take_lock(void)
{
    pthread_mutex_lock(&lock);
}

static void drop_lock(void)
{
    pthread_mutex_unlock(&lock);
}

static void prepare_for_forks(void)
{
    (void)pthread_atfork(take_lock, drop_lock, drop_lock);
}

static void *look_up(const struct oa_index *index, uintptr_t key)
{
    struct oa_range found;
    void *value = oa_index_next(index, key, &found);
    return value && found.begin == key ? value : NULL;
}

static __attribute__((format(printf, 1, 2))) char *lasting_text(const char *format, ...)
{
    char text[512];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    return memcpy(oa_records_require(NULL, strlen(text) + 1), text, strlen(text) + 1);
}

/* ---- Variables ---- */

/* A hash of the file, and of the line and column that end the name. */
static uintptr_t place_of(struct oa_source source)
{
    uint64_t hash = 0;
    for (size_t i = 0; i < source.file.length; i++)
        hash = hash * 131 + (unsigned char)source.file.start[i];
    for (const char *at = source.line.start; at && *at; at++)
        hash = hash * 131 + (unsigned char)*at;
    return hash >> 1;
}

/* Data has the place of its descriptor's declaration, which this or an earlier directive may have
 * named. */
static void name_items(const char **names, const struct oa_clauses *clauses)
{
    for (uint32_t i = 0; i < clauses->count; i++) {
        struct oa_source source = oa_source_of_name(clauses->names[i]);
        if (source.variable.length > 0 && !look_up(&declarations, place_of(source)))
            oa_index_require(&declarations, oa_range_at(place_of(source), 1),
                             lasting_text("%.*s", OA_TEXT_SHOWN(source.variable)));
    }
    for (uint32_t i = clauses->count; i-- > 0;) {
        struct oa_source source = oa_source_of_name(clauses->names[i]);
        const char *known = look_up(&declarations, place_of(source));
        bool has_member = i + 1 < clauses->count && clauses->types[i + 1] >> OA_MAP_PARENT_SHIFT;
        if (source.variable.length > 0 || source.file.length == 0)
            names[i] = lasting_text("%s", clauses->names[i] ? clauses->names[i] : "");
        else if (known)
            names[i] = lasting_text(";%s;%.*s;%.*s", known, (int)source.file.length,
                                    source.file.start, OA_TEXT_SHOWN(source.line));
        else if (has_member)
            names[i] = names[i + 1];
        else
            names[i] = lasting_text(";the variable of line %.*s;%.*s;%.*s",
                                    OA_TEXT_SHOWN(source.line), (int)source.file.length,
                                    source.file.start, OA_TEXT_SHOWN(source.line));
    }
}

/* ---- Directives ---- */

/* A kernel's name ends in "_l" and its line. */
static long line_of(const struct oa_location *location, const void *marker)
{
    struct oa_text given = oa_source_of_location(location).line;
    long line = given.length > 0 ? strtol(given.start, NULL, 10) : 0;
    const char *kernel = line == 0 && marker ? oa_binaries_kernel_name(marker) : NULL;
    for (const char *at = kernel; at && (at = strstr(at, "_l")); at++)
        line = strtol(at + 2, NULL, 10);
    return line;
}

/* The file is taken to be that of a variable's declaration, not an included one if possible. */
static struct directive *describe(const struct oa_clauses *clauses, long line)
{
    uint32_t chosen = clauses->count - 1;
    while (chosen > 0 &&
           !(oa_name_is_flangs(clauses->names[chosen]) && *clauses->names[chosen] == ';'))
        chosen--;
    struct oa_text file = oa_source_of_name(clauses->names[chosen]).file;
    struct directive *directive =
        oa_records_require(NULL, sizeof *directive + clauses->count * sizeof *directive->names);
    directive->location = (struct oa_location){
        .text = lasting_text(";%.*s;unknown;%ld;0;;", (int)file.length, file.start, line)};
    name_items(directive->names, clauses);
    return directive;
}

struct oa_naming oa_naming_of(const struct oa_location *location, const void *marker,
                              const struct oa_clauses *clauses)
{
    static pthread_once_t preparing = PTHREAD_ONCE_INIT;
    if (clauses->count == 0 || !clauses->names || !oa_name_is_flangs(clauses->names[0]))
        return (struct oa_naming){location, clauses->names};
    pthread_once(&preparing, prepare_for_forks);
    /* Relaxed: a binary is registered before its code runs. */
    uint64_t edition = atomic_load_explicit(&oa_binaries_edition, memory_order_relaxed);
    struct oa_range key = oa_range_at((uintptr_t)(marker ? marker : clauses->names), 1);
    take_lock();
    struct directive *directive = look_up(&directives, key.begin);
    bool is_known = directive && directive->edition == edition;
    drop_lock();
    if (!is_known) {
        /* This takes the binaries' lock, so it comes before ours. */
        long line = line_of(location, marker);
        take_lock();
        if (look_up(&directives, key.begin))
            oa_index_remove(&directives, key);
        directive = describe(clauses, line);
        directive->edition = edition;
        oa_index_require(&directives, key, directive);
        drop_lock();
    }
    return (struct oa_naming){&directive->location, directive->names};
}
