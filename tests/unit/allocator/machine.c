#include "unit/allocator/machine.h"

#include <hwloc.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "unit/unit.h"

enum { MOST_NODES = 16 };

static void set_figure(hwloc_topology_t made, hwloc_obj_t node, hwloc_memattr_id_t id,
                       uint64_t value)
{
    struct hwloc_location own_cpus = {HWLOC_LOCATION_TYPE_CPUSET, {.cpuset = node->cpuset}};
    CHECK(value == 0 || hwloc_memattr_set_value(made, id, node, &own_cpus, 0, value) == 0);
}

static void rate(hwloc_topology_t made, const struct rating *rating)
{
    struct oa_nodes nodes;
    CHECK(oa_nodes_from_text(oa_text_from(rating->nodes), &nodes));
    OA_NODES_EACH (number, &nodes) {
        hwloc_obj_t node = hwloc_get_numanode_obj_by_os_index(made, (unsigned)number);
        CHECK(node);
        set_figure(made, node, HWLOC_MEMATTR_ID_BANDWIDTH, rating->bandwidth);
        set_figure(made, node, HWLOC_MEMATTR_ID_LATENCY, rating->latency);
        if (rating->kind)
            node->subtype = strdup(rating->kind);
        if (rating->gibibytes)
            node->attr->numanode.local_memory = rating->gibibytes * GIB;
    }
}

static void allow(hwloc_topology_t made, const char *list)
{
    hwloc_bitmap_t nodes = hwloc_bitmap_alloc();
    CHECK(nodes && hwloc_bitmap_list_sscanf(nodes, list) == 0);
    CHECK(hwloc_topology_allow(made, NULL, nodes, HWLOC_ALLOW_FLAG_CUSTOM) == 0);
    hwloc_bitmap_free(nodes);
}

static void add_distances(hwloc_topology_t made, const uint64_t *distances)
{
    hwloc_obj_t nodes[MOST_NODES];
    unsigned count = 0;
    while (count < MOST_NODES && (nodes[count] = hwloc_get_numanode_obj_by_os_index(made, count)))
        count++;
    void *matrix = hwloc_distances_add_create(
        made, "NUMALatency", HWLOC_DISTANCES_KIND_FROM_OS | HWLOC_DISTANCES_KIND_MEANS_LATENCY, 0);
    CHECK(matrix);
    CHECK(hwloc_distances_add_values(made, matrix, count, nodes, (uint64_t *)distances, 0) == 0);
    CHECK(hwloc_distances_add_commit(made, matrix, 0) == 0);
}

static void write_xml(const struct machine *machine, const char *path)
{
    hwloc_topology_t made;
    CHECK(hwloc_topology_init(&made) == 0);
    CHECK(hwloc_topology_set_flags(made, HWLOC_TOPOLOGY_FLAG_INCLUDE_DISALLOWED) == 0);
    CHECK(hwloc_topology_set_synthetic(made, machine->synthetic) == 0);
    CHECK(hwloc_topology_load(made) == 0);
    for (size_t i = 0; i < COUNT(machine->ratings); i++)
        rate(made, &machine->ratings[i]);
    if (machine->allowed)
        allow(made, machine->allowed);
    if (machine->distances)
        add_distances(made, machine->distances);
    CHECK(hwloc_topology_export_xml(made, path, 0) == 0);
    hwloc_topology_destroy(made);
}

const struct oa_topology *load_machine(struct machine machine)
{
    static struct oa_topology topology;
    struct oa_complaint complaint;
    char path[] = "machine-XXXXXX";
    int file = mkstemp(path);
    CHECK(file >= 0 && close(file) == 0);
    write_xml(&machine, path);
    oa_topology_free(&topology);
    oa_status status = oa_topology_load(&topology, path, NULL, &complaint);
    unlink(path);
    if (status != OA_OK)
        FAIL("%s", complaint.text);
    return &topology;
}
