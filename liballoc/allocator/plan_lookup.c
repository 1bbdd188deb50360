#include "config.h"

#include "allocator/plan_lookup.h"

#include <errno.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/cancellation.h"
#include "base/output.h"
#include "machine/object.h"
#include "observe/command.h"
#include "observe/stack.h"

/* ---- The table ---- */

static bool list_module(const struct oa_object *object, void *context)
{
    struct oa_plan_table *table = context;
    struct oa_module *module = &table->modules[table->module_count++];
    module->bias = object->base;
    oa_module_set_path(module, object->path);
    return table->module_count == OA_PLAN_MODULES;
}

struct oa_plan_table *oa_plan_table_open(int *file)
{
    struct oa_plan_table *table = MAP_FAILED;
    if ((*file = oa_command_file(sizeof *table)) >= 0)
        table = mmap(NULL, sizeof *table, PROT_READ | PROT_WRITE, MAP_SHARED, *file, 0);
    if (table == MAP_FAILED) {
        OA_WARN_ONCE("the plan is ignored: cannot make a file in memory: %s",
                     oa_output_error_text(errno));
        if (*file >= 0)
            close(*file);
        return NULL;
    }
    strcpy(table->version, PACKAGE_VERSION);
    struct oa_object unused;
    oa_object_find(list_module, table, &unused);
    return table;
}

void oa_plan_table_drop(const struct oa_plan_table *table)
{
    munmap((void *)table, sizeof *table);
}

/* A module that has been searched keeps its place, and loses its path. False if all have. */
static bool carry_over(struct oa_plan_table *table, const struct oa_plan_table *old)
{
    table->has_rules = true;
    table->min_size = old->min_size;
    table->rule_count = old->rule_count;
    table->frame_count = old->frame_count;
    table->range_count = old->range_count;
    memcpy(table->rules, old->rules, old->rule_count * sizeof *old->rules);
    memcpy(table->frames, old->frames, old->frame_count * sizeof *old->frames);
    memcpy(table->ranges, old->ranges, old->range_count * sizeof *old->ranges);
    bool has_news = false;
    for (struct oa_module *module = table->modules; module < table->modules + table->module_count;
         module++) {
        for (uint32_t i = 0; i < old->module_count; i++)
            if (old->modules[i].bias == module->bias)
                module->path[0] = '\0';
        has_news |= module->path[0] != '\0';
    }
    return has_news;
}

bool oa_plan_table_complete(struct oa_plan_table *table, int file, const struct oa_plan_table *old)
{
    bool succeeded;
    int cancellation = oa_cancellation_pause();
    int error =
        !old || carry_over(table, old) ? oa_command_run("run", "--locate", file, &succeeded) : 0;
    if (error != 0)
        OA_WARN_ONCE("the plan is ignored: cannot run %s: %s", oa_command_path(),
                     oa_output_error_text(error));
    close(file);
    oa_cancellation_resume(cancellation);
    if (table->is_located)
        return true;
    oa_plan_table_drop(table);
    return false;
}

/* ---- Matching ---- */

size_t oa_plan_rule_for(const struct oa_plan_table *table, const uintptr_t *addresses, size_t count)
{
    /* For each of the plan's frames, a bit for each return address that it holds. */
    uint16_t depths[OA_PLAN_FRAMES];
    memset(depths, 0, table->frame_count * sizeof *depths);
    for (const struct oa_plan_range *range = table->ranges;
         range < table->ranges + table->range_count; range++)
        for (size_t i = 0; i < count; i++)
            if (addresses[i] - 1 - range->start < range->end - range->start)
                depths[range->frame] |= 1U << i;
    size_t best = OA_NO_RULE, best_score = 0;
    for (size_t index = 0; index < table->rule_count; index++) {
        const struct oa_plan_rule *rule = &table->rules[index];
        /* Inlined calls share one address, so a frame may lie as deep as the one before it. */
        unsigned left = UINT16_MAX;
        for (uint32_t i = 0; i < rule->frame_count; i++) {
            unsigned places = depths[rule->first_frame + i] & left;
            left = places | -places;
        }
        if (left == 0)
            continue;
        size_t score = (size_t)rule->is_by_hand << 16 | rule->frame_count << 8 |
                       (OA_MOST_FRAMES - (unsigned)__builtin_ctz(depths[rule->first_frame]));
        if (score > best_score) {
            best = index;
            best_score = score;
        }
    }
    return best;
}
