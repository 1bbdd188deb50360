#include "stacks.h"

#include <inttypes.h>
#include <stdio.h>

#include "format.h"
#include "symbols.h"
#include "values.h"

static bool is_runtime(const char *path)
{
    static const char *const names[] = {"libompalloc", "libomptarget.", "libomp.",  "libiomp5.",
                                        "libgomp.",    "libc.so",       "ld-linux", "libstdc++.",
                                        "libc++.",     "libgfortran.",  "libhwloc."};
    for (size_t i = 0; i < OA_COUNT(names); i++)
        if (strncmp(basename(path), names[i], strlen(names[i])) == 0)
            return true;
    return false;
}

static bool is_standard_source(const char *path)
{
    return strncmp(path, "/usr/include/", strlen("/usr/include/")) == 0 ||
           strstr(path, "/include/c++/") || strcmp(basename(path), "ompalloc.hpp") == 0 ||
           strcmp(basename(path), "ompalloc.f90") == 0;
}

bool is_runtimes_own(const struct oa_snapshot *snapshot, const struct oa_stack *stack)
{
    return is_runtime(snapshot->modules[stack->modules[0]].path);
}

struct lookup {
    json_t *frames;
    const char *module;
    uint64_t address;
};

static void add_frame(const char *file, int line, const char *function, void *context)
{
    const struct lookup *lookup = context;
    char name[MOST_TEXT_BYTES], place[sizeof((struct oa_module){0}.path) + 32];
    /* Compilers name a parallel region or a clone by adding to the name, after a dot. */
    (void)snprintf(name, sizeof name, "%.*s", function ? (int)strcspn(function, ".") : 0,
                   function ? function : "");
    (void)snprintf(place, sizeof place, "%s+%#" PRIx64, lookup->module, lookup->address);
    json_array_append_new(lookup->frames,
                          json_pack("{so si so}", "file", text_from(file ? file : place), "line",
                                    file ? line : 0, "function", text_from(name)));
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

/* One line may come twice in a row: in a parallel region, and in the function made for it. */
static void add_if_own(json_t *frames, json_t *frame)
{
    size_t count = json_array_size(frames);
    if (count < MOST_FRAMES && !is_standard_source(text_of(frame, "file")) &&
        !text_is(frame, "function", "_start") &&
        (count == 0 || !json_equal(frame, json_array_get(frames, count - 1))))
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
