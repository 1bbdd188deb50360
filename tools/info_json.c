/* ompalloc info, for programs. docs/placement.md has the format. */
#include <jansson.h>
#include <stdlib.h>

#include "allocator/spaces.h"
#include "info.h"

enum { FORMAT_VERSION = 1 };

static json_t *figure(uint64_t value)
{
    return value > INT64_MAX ? json_null() : json_integer((json_int_t)value);
}

static json_t *node_list(const struct oa_nodes *nodes)
{
    json_t *list = json_array();
    OA_NODES_EACH (node, nodes)
        json_array_append_new(list, json_integer(node));
    return list;
}

static json_t *with_figures(json_t *object, const struct info *info, const struct oa_nodes *nodes)
{
    struct figures figures = figures_of(info, nodes);
    json_object_set_new(object, "size_bytes", figure(figures.size));
    json_object_set_new(object, "free_bytes", figure(figures.free));
    json_object_set_new(object, "bandwidth_mib_per_s", figure(figures.bandwidth));
    json_object_set_new(object, "latency_ns", figure(figures.latency));
    return object;
}

static json_t *space(const struct info *info, const struct oa_tier *tier)
{
    json_t *nearest = json_array();
    for (unsigned locality = 0; locality < info->topology.locality_count; locality++) {
        struct oa_nodes nodes = oa_nearest_nodes(&info->topology, locality, &tier->nodes);
        char *cpus = cpus_of(info, locality);
        json_array_append_new(nearest,
                              json_pack("{ss so}", "cpus", cpus, "nodes", node_list(&nodes)));
        free(cpus);
    }
    /* A note may quote a setting that is not UTF-8, and is then null. */
    json_t *note = tier->caveat.text[0] != '\0' ? json_string(tier->caveat.text) : NULL;
    json_t *object =
        json_pack("{ss so ss ss so? so}", "name", oa_space_name(tier->space), "nodes",
                  node_list(&tier->nodes), "provider", oa_provider_name(tier->provider), "reason",
                  tier->reason, "note", note, "nearest", nearest);
    return with_figures(object, info, &tier->nodes);
}

static json_t *node(const struct info *info, const struct oa_node *facts)
{
    struct oa_nodes one = {0};
    oa_nodes_add(&one, facts->number);
    json_t *object =
        json_pack("{si so? sb}", "number", facts->number, "kind", json_string(kind_of(facts)),
                  "allowed", oa_nodes_has(&info->topology.allowed, facts->number));
    return with_figures(object, info, &one);
}

static json_t *gpu(const struct oa_gpu *facts)
{
    json_t *pools = json_array();
    for (int memory = 0; memory < OA_GPU_MEMORIES; memory++)
        if (facts->has[memory])
            json_array_append_new(pools, json_string(oa_gpu_memory_name(memory)));
    return json_pack("{si so? so? so? so so}", "ordinal", facts->ordinal, "name",
                     json_string(facts->name), "uid", json_string(facts->uid), "architecture",
                     json_string(facts->architecture), "size_bytes", figure(facts->memory_bytes),
                     "pools", pools);
}

static json_t *drivers(const struct info *info)
{
    if (info->xml_path)
        return json_null();
    json_t *list = json_array();
    for (int driver = 0; driver < OA_GPU_DRIVERS; driver++) {
        json_t *gpus = json_array();
        for (int ordinal = 0; ordinal < oa_driver_gpu_count(driver); ordinal++)
            json_array_append_new(gpus, gpu(oa_driver_gpu(driver, ordinal)));
        json_array_append_new(list, json_pack("{ss so? so}", "name", oa_gpu_driver_name(driver),
                                              "absence", json_string(oa_driver_absence(driver)),
                                              "gpus", gpus));
    }
    return list;
}

static json_t *process(const struct info *info)
{
    if (info->xml_path)
        return json_null();
    return json_pack("{so sb sb sb sb}", "lock_limit_bytes", figure(info->lock_limit),
                     "may_pass_lock_limit", info->may_pass_lock_limit, "may_bind", info->may_bind,
                     "has_memkind", !info->memkind_absence, "has_jemalloc",
                     !info->jemalloc_absence);
}

bool print_json(const struct info *info)
{
    json_t *spaces = json_array(), *nodes = json_array();
    for (size_t i = 0; i < SPACE_COUNT; i++)
        json_array_append_new(spaces, space(info, &info->tiers[i]));
    for (size_t i = 0; i < info->topology.node_count; i++)
        json_array_append_new(nodes, node(info, &info->topology.nodes[i]));
    json_t *all = json_pack("{si so so so so}", "version", FORMAT_VERSION, "spaces", spaces,
                            "nodes", nodes, "drivers", drivers(info), "process", process(info));
    bool printed = json_dumpf(all, stdout, JSON_INDENT(2)) == 0 && putchar('\n') != EOF;
    json_decref(all);
    if (!printed)
        oa_warn("info: cannot write JSON");
    return printed;
}
