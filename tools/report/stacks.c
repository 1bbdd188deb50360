#include "stacks.h"

#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "../symbols/symbols.h"
#include "format.h"
#include "values.h"

static bool is_standard_source(const char *path)
{
    return strncmp(path, "/usr/include/", strlen("/usr/include/")) == 0 ||
           strstr(path, "/include/c++/") || strcmp(basename(path), "ompalloc.hpp") == 0 ||
           strcmp(basename(path), "ompalloc.f90") == 0;
}

struct lookup {
    json_t *frames;
    const char *module;
    uint64_t address;
};

static void add_frame(const struct frame *frame, void *context)
{
    const struct lookup *lookup = context;
    char place[sizeof((struct oa_module){0}.path) + 32];
    (void)snprintf(place, sizeof place, "%s+%#" PRIx64, lookup->module, lookup->address);
    json_array_append_new(lookup->frames, json_pack("{so si so si}", "file",
                                                    text_from(frame->file ? frame->file : place),
                                                    "line", frame->file ? frame->line : 0,
                                                    "function", text_from(frame->function),
                                                    "function_line", frame->function_line));
}

/* Kept until the command ends, since most stacks share their outer addresses. */
static json_t *frames_at(const struct oa_module *module, uintptr_t return_address)
{
    static json_t *known;
    char key[64];
    (void)snprintf(key, sizeof key, "%p %" PRIxPTR, (const void *)module, return_address);
    if (!known)
        known = json_object();
    struct lookup lookup = {json_object_get(known, key), module->path,
                            return_address - 1 - module->bias};
    if (!lookup.frames) {
        json_object_set_new(known, key, lookup.frames = json_array());
        visit_frames(module->path, lookup.address, add_frame, &lookup);
    }
    return lookup.frames;
}

static bool is_same_place(json_t *a, json_t *b)
{
    return text_is(a, "file", text_of(b, "file")) && count_of(a, "line") == count_of(b, "line") &&
           text_is(a, "function", text_of(b, "function"));
}

/* One line may come twice in a row: in a parallel region, and in the function made for it. */
static void add_if_own(json_t *frames, json_t *frame)
{
    size_t count = json_array_size(frames);
    if (count < MOST_FRAMES && !is_standard_source(text_of(frame, "file")) &&
        !text_is(frame, "function", "_start") &&
        (count == 0 || !is_same_place(frame, json_array_get(frames, count - 1))))
        json_array_append(frames, frame);
}

json_t *frames_of(const struct oa_snapshot *snapshot, const struct oa_stack *stack)
{
    json_t *frames = json_array();
    for (size_t i = 0; i < OA_STACK_DEPTH && stack->addresses[i] != 0; i++) {
        const struct oa_module *module = &snapshot->modules[stack->modules[i]];
        if (!is_runtime(module->path))
            EACH (frame, frames_at(module, stack->addresses[i]))
                add_if_own(frames, frame);
    }
    if (json_array_size(frames) > 0 || stack->addresses[0] == 0)
        return frames;
    const struct oa_module *module = &snapshot->modules[stack->modules[0]];
    if (is_runtime(module->path))
        json_array_append_new(frames,
                              json_pack("{so si ss}", "file", text_from(basename(module->path)),
                                        "line", 0, "function", ""));
    else
        json_array_append(frames, json_array_get(frames_at(module, stack->addresses[0]), 0));
    return frames;
}

size_t region_frames_of(const struct oa_snapshot *snapshot, const struct oa_stack *stack)
{
    struct oa_stack inner = *stack;
    for (size_t i = 1; i < OA_STACK_DEPTH && stack->addresses[i] != 0; i++) {
        if (is_openmp_runtime(snapshot->modules[stack->modules[i]].path)) {
            inner.addresses[i] = 0;
            json_t *frames = frames_of(snapshot, &inner);
            size_t count = json_array_size(frames);
            json_decref(frames);
            return count;
        }
    }
    return 0;
}

bool is_ompallocs_own(const struct oa_snapshot *snapshot, const struct oa_stack *stack)
{
    const char *name = basename(snapshot->modules[stack->modules[0]].path);
    return strncmp(name, "libompalloc", strlen("libompalloc")) == 0;
}

/* Nobody has the sources of a library that a distribution or a package manager has built. */
bool is_programs_own(const struct oa_snapshot *snapshot, const struct oa_stack *stack)
{
    const struct oa_module *module = &snapshot->modules[stack->modules[0]];
    const char *suffix = strstr(basename(module->path), ".so");
    if (!suffix || (suffix[3] != '\0' && suffix[3] != '.'))
        return true;
    json_t *frames = is_runtime(module->path) ? NULL : frames_at(module, stack->addresses[0]);
    json_t *outermost = json_array_get(frames, json_array_size(frames) - 1);
    return count_of(outermost, "line") > 0 && access(text_of(outermost, "file"), F_OK) == 0;
}
