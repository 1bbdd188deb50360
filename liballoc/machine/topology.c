#include "machine/topology.h"

#include <errno.h>
#include <fcntl.h>
#include <hwloc.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/bits.h"
#include "machine/numa.h"
#include "machine/system.h"

struct survey {
    hwloc_topology_t machine;
    hwloc_obj_t *objects; /* in the order of topology->nodes */
    struct hwloc_distances_s *distances;
    struct oa_topology *topology;
};

static uint64_t attribute(const struct survey *survey, hwloc_memattr_id_t id, hwloc_obj_t node,
                          hwloc_cpuset_t from)
{
    struct hwloc_location initiator = {HWLOC_LOCATION_TYPE_CPUSET, {.cpuset = from}};
    hwloc_uint64_t value;
    return hwloc_memattr_get_value(survey->machine, id, node, &initiator, 0, &value) == 0 ? value
                                                                                          : 0;
}

/* A node's own CPUs are those that reach it best. */
static uint64_t best_attribute(const struct survey *survey, hwloc_memattr_id_t id, hwloc_obj_t node)
{
    struct hwloc_location best;
    hwloc_uint64_t value;
    return hwloc_memattr_get_best_initiator(survey->machine, id, node, 0, &best, &value) == 0
               ? value
               : 0;
}

static int by_number(const void *a, const void *b)
{
    return (int)(*(const hwloc_obj_t *)a)->os_index - (int)(*(const hwloc_obj_t *)b)->os_index;
}

static void read_nodes(const struct survey *survey)
{
    struct oa_topology *topology = survey->topology;
    for (hwloc_obj_t object = NULL;
         (object = hwloc_get_next_obj_by_type(survey->machine, HWLOC_OBJ_NUMANODE, object));) {
        bool on_gpu = object->subtype && strcmp(object->subtype, "GPUMemory") == 0;
        if (object->os_index < OA_MAX_NODES && !on_gpu)
            survey->objects[topology->node_count++] = object;
    }
    qsort((void *)survey->objects, topology->node_count, sizeof(hwloc_obj_t), by_number);
    for (size_t i = 0; i < topology->node_count; i++) {
        hwloc_obj_t object = survey->objects[i];
        struct oa_node *node = &topology->nodes[i];
        node->number = (int)object->os_index;
        node->capacity = object->attr->numanode.local_memory;
        node->bandwidth = best_attribute(survey, HWLOC_MEMATTR_ID_BANDWIDTH, object);
        node->latency = best_attribute(survey, HWLOC_MEMATTR_ID_LATENCY, object);
        (void)snprintf(node->kind, sizeof node->kind, "%s", object->subtype ? object->subtype : "");
        oa_text_make_printable(node->kind);
        if (node->capacity > 0 &&
            hwloc_bitmap_isset(hwloc_topology_get_allowed_nodeset(survey->machine),
                               object->os_index))
            oa_nodes_add(&topology->allowed, node->number);
    }
}

/* With those outside the cpuset, which lstopo leaves out of a node's usual set. */
static hwloc_const_cpuset_t cpus_of(const struct survey *survey, size_t index)
{
    return survey->objects[index]->complete_cpuset;
}

/* Memory of no known kind is taken for DRAM, unless the same CPUs have some that is clearly nearer:
 * a socket may have only HBM of its own, and CXL memory beside it. */
static bool may_be_dram(const struct survey *survey, size_t index)
{
    const struct oa_node *nodes = survey->topology->nodes;
    for (size_t other = 0; other < index && nodes[index].kind[0] == '\0'; other++)
        if (nodes[other].capacity > 0 && nodes[other].latency != 0 &&
            oa_clearly_above(nodes[index].latency, nodes[other].latency) &&
            hwloc_bitmap_intersects(cpus_of(survey, index), cpus_of(survey, other)))
            return false;
    return nodes[index].kind[0] == '\0' || strcmp(nodes[index].kind, "DRAM") == 0;
}

/* hwloc hangs HBM and CXL nodes under CPUs as it does DRAM. Linux numbers the nodes that really
 * have CPUs first, so a CPU's ordinary node is the first that claims it, DRAM before other kinds.
 */
static void mark_ordinary_nodes(const struct survey *survey)
{
    struct oa_topology *topology = survey->topology;
    for (int any_kind = 0; any_kind <= 1; any_kind++) {
        for (size_t i = 0; i < topology->node_count; i++) {
            struct oa_node *node = &topology->nodes[i];
            bool claims = node->capacity > 0 && !hwloc_bitmap_iszero(cpus_of(survey, i)) &&
                          (any_kind || may_be_dram(survey, i));
            for (size_t other = 0; other < topology->node_count && claims; other++)
                claims = !topology->nodes[other].ordinary ||
                         !hwloc_bitmap_intersects(cpus_of(survey, i), cpus_of(survey, other));
            node->ordinary |= claims;
        }
    }
}

/* A resource manager such as Flux hands a job a file that has only the job's CPUs. The other
 * sockets' memory would pass for another tier. */
static void mark_nodes_of_unseen_cpus(const struct survey *survey)
{
    char text[512];
    struct oa_nodes with_cpus;
    if (!oa_read_file("/sys/devices/system/node/has_cpu", text, sizeof text) ||
        !oa_nodes_from_text(oa_text_from(text), &with_cpus))
        return;
    for (size_t i = 0; i < survey->topology->node_count; i++) {
        struct oa_node *node = &survey->topology->nodes[i];
        node->ordinary |= node->capacity > 0 && hwloc_bitmap_iszero(cpus_of(survey, i)) &&
                          oa_nodes_has(&with_cpus, node->number);
    }
}

static uint64_t height_above(hwloc_obj_t cpu, hwloc_obj_t node)
{
    uint64_t height = 1;
    for (hwloc_obj_t above = cpu; above && !hwloc_bitmap_intersects(above->cpuset, node->cpuset);
         above = above->parent)
        height++;
    return height;
}

static void read_views(const struct survey *survey, hwloc_obj_t cpu, struct oa_node_view *row)
{
    const struct oa_topology *topology = survey->topology;
    hwloc_obj_t home = NULL;
    for (size_t i = 0; i < topology->node_count && !home; i++)
        if (hwloc_bitmap_isset(survey->objects[i]->cpuset, cpu->os_index))
            home = survey->objects[i];
    for (size_t i = 0; i < topology->node_count; i++) {
        hwloc_obj_t node = survey->objects[i];
        hwloc_uint64_t there = 0, back;
        if (home && survey->distances)
            hwloc_distances_obj_pair_values(survey->distances, home, node, &there, &back);
        row[i] =
            (struct oa_node_view){hwloc_bitmap_isset(node->cpuset, cpu->os_index), there,
                                  attribute(survey, HWLOC_MEMATTR_ID_LATENCY, node, cpu->cpuset),
                                  height_above(cpu, node)};
    }
}

static bool is_locality_of(const struct survey *survey, size_t locality, hwloc_obj_t cpu)
{
    const struct oa_topology *topology = survey->topology;
    const struct oa_node_view *row = &topology->views[locality * topology->node_count];
    for (size_t i = 0; i < topology->node_count; i++)
        if (row[i].local != (bool)hwloc_bitmap_isset(survey->objects[i]->cpuset, cpu->os_index))
            return false;
    return true;
}

static void read_localities(const struct survey *survey)
{
    struct oa_topology *topology = survey->topology;
    for (size_t cpu = 0; cpu < topology->cpu_count; cpu++)
        topology->cpu_localities[cpu] = OA_NO_LOCALITY;
    for (hwloc_obj_t cpu = NULL;
         (cpu = hwloc_get_next_obj_by_type(survey->machine, HWLOC_OBJ_PU, cpu));) {
        size_t locality = 0;
        while (locality < topology->locality_count && !is_locality_of(survey, locality, cpu))
            locality++;
        if (locality == topology->locality_count)
            read_views(survey, cpu,
                       &topology->views[topology->locality_count++ * topology->node_count]);
        if (cpu->os_index < topology->cpu_count)
            topology->cpu_localities[cpu->os_index] = (unsigned)locality;
    }
}

static oa_status copy_out(hwloc_topology_t machine, bool is_here, struct oa_topology *topology,
                          struct oa_complaint *complaint)
{
    int node_count = hwloc_get_nbobjs_by_type(machine, HWLOC_OBJ_NUMANODE);
    int last_cpu = hwloc_bitmap_last(hwloc_get_root_obj(machine)->cpuset);
    if (node_count <= 0 || last_cpu < 0)
        return oa_complain(complaint, OA_UNAVAILABLE, "the topology has no nodes or no CPUs");
    size_t nodes = (size_t)node_count;
    struct survey survey = {machine, (hwloc_obj_t *)calloc(nodes, sizeof(hwloc_obj_t)), NULL,
                            topology};
    topology->cpu_count = (size_t)last_cpu + 1;
    topology->nodes = calloc(nodes, sizeof *topology->nodes);
    topology->cpu_localities = calloc(topology->cpu_count, sizeof *topology->cpu_localities);
    /* The nodes' CPU sets nest like a tree's, so they cut the CPUs into at most this many sets. */
    topology->views = calloc(nodes + 1, nodes * sizeof *topology->views);
    bool complete =
        survey.objects && topology->nodes && topology->cpu_localities && topology->views;
    if (complete) {
        unsigned matrices = 1;
        hwloc_distances_get_by_type(machine, HWLOC_OBJ_NUMANODE, &matrices, &survey.distances,
                                    HWLOC_DISTANCES_KIND_MEANS_LATENCY, 0);
        read_nodes(&survey);
        mark_ordinary_nodes(&survey);
        if (is_here)
            mark_nodes_of_unseen_cpus(&survey);
        read_localities(&survey);
        if (survey.distances)
            hwloc_distances_release(machine, survey.distances);
    }
    free((void *)survey.objects);
    return complete ? OA_OK
                    : oa_complain(complaint, OA_OUT_OF_MEMORY, "no memory for the topology");
}

/* Without its libxml2 plugin, hwloc reads neither carriage returns nor a byte order mark. */
static bool set_xml(hwloc_topology_t machine, const char *path, char **text)
{
    static const char mark[] = "\xef\xbb\xbf";
    FILE *file = strcmp(path, "-") == 0 ? stdin : fopen(path, "re");
    size_t capacity = 0, kept = 0;
    if (!file)
        return false;
    errno = EINVAL; /* for an empty file */
    ssize_t length = getdelim(text, &capacity, '\0', file);
    int error = errno;
    if (file != stdin)
        (void)fclose(file);
    errno = error;
    if (length < 0)
        return false;
    for (const char *at = *text + (strncmp(*text, mark, strlen(mark)) ? 0 : strlen(mark)); *at;
         at++)
        if (*at != '\r')
            (*text)[kept++] = *at;
    /* A new hwloc takes the last byte for a terminator. An old one passes it on to libxml2, whose
     * new versions refuse a zero there. A line's end suits all. */
    (*text)[kept] = '\n';
    return hwloc_topology_set_xmlbuffer(machine, *text, (int)oa_min(kept + 1, INT_MAX)) == 0;
}

static bool discover(hwloc_topology_t machine, const char *xml_path, const char *synthetic)
{
    /* The x86 component moves the calling thread over every CPU, and tells nothing about memory. */
    hwloc_topology_set_components(machine, HWLOC_TOPOLOGY_COMPONENTS_FLAG_BLACKLIST, "x86");
    /* Caches and cores take long to read from /sys. In a description they must stay: a node may
     * hang under one, and would get all the CPUs of the object above it. */
    if (!xml_path && !synthetic && !getenv("HWLOC_XMLFILE") && !getenv("HWLOC_SYNTHETIC")) {
        hwloc_topology_set_cache_types_filter(machine, HWLOC_TYPE_FILTER_KEEP_NONE);
        hwloc_topology_set_type_filter(machine, HWLOC_OBJ_CORE, HWLOC_TYPE_FILTER_KEEP_NONE);
    }
    /* Threads may run on CPUs whose own nodes are forbidden, and still need their distances. */
    hwloc_topology_set_flags(machine, HWLOC_TOPOLOGY_FLAG_INCLUDE_DISALLOWED);
    char *xml = NULL;
    bool loaded = (!xml_path || set_xml(machine, xml_path, &xml)) &&
                  (!synthetic || hwloc_topology_set_synthetic(machine, synthetic) == 0) &&
                  hwloc_topology_load(machine) == 0;
    free(xml);
    return loaded;
}

/* hwloc takes a file that it cannot open for one that is not there. It has a few open at once. */
static bool can_open_files(void)
{
    int files[4], count = 0;
    while (count < (int)OA_COUNT(files) && (files[count] = open("/", O_PATH | O_CLOEXEC)) >= 0)
        count++;
    int error = count == OA_COUNT(files) ? 0 : errno;
    while (count > 0)
        close(files[--count]);
    errno = error;
    return error != EMFILE && error != ENFILE;
}

/* Without /sys, hwloc makes up a machine of one node, which all sockets would then be bound to.
 * With it, one node is also what is left when the others are the memory of GPUs. */
static bool is_made_up(const struct oa_topology *topology)
{
    char list[32];
    return topology->node_count == 1 &&
           (topology->nodes[0].capacity == 0 ||
            (!oa_numa_is_single_node() &&
             !oa_read_file("/sys/devices/system/node/has_memory", list, sizeof list)));
}

static oa_status refuse_discovery(struct oa_complaint *complaint)
{
    bool may_pass = errno == ENOMEM || errno == EMFILE || errno == ENFILE;
    return oa_complain(complaint, may_pass ? OA_OUT_OF_MEMORY : OA_UNAVAILABLE,
                       "hwloc cannot read the topology: %s",
                       errno == EINVAL ? "it is not in a form that hwloc knows" : strerror(errno));
}

oa_status oa_topology_load(struct oa_topology *topology, const char *xml_path,
                           const char *synthetic, struct oa_complaint *complaint)
{
    *topology = (struct oa_topology){0};
    hwloc_topology_t machine;
    if (hwloc_topology_init(&machine) != 0)
        return oa_complain(complaint, OA_OUT_OF_MEMORY, "hwloc cannot start: %s", strerror(errno));
    oa_status status;
    bool is_here = !xml_path && !synthetic;
    if ((is_here && !can_open_files()) || !discover(machine, xml_path, synthetic))
        status = refuse_discovery(complaint);
    else
        status = copy_out(machine, is_here, topology, complaint);
    if (status == OA_OK && is_here && is_made_up(topology))
        status = oa_complain(complaint, OA_UNAVAILABLE, "hwloc cannot see the nodes in /sys");
    hwloc_topology_destroy(machine);
    if (status != OA_OK)
        oa_topology_free(topology);
    else if (is_here)
        oa_numa_keep_allowed(&topology->allowed);
    return status;
}

void oa_topology_free(struct oa_topology *topology)
{
    free(topology->nodes);
    free(topology->views);
    free(topology->cpu_localities);
    *topology = (struct oa_topology){0};
}

unsigned oa_topology_locality(const struct oa_topology *topology, int cpu)
{
    bool known = cpu >= 0 && (size_t)cpu < topology->cpu_count &&
                 topology->cpu_localities[cpu] != OA_NO_LOCALITY;
    return known ? topology->cpu_localities[cpu] : 0;
}

enum criterion { BY_LOCALITY, BY_DISTANCE, BY_LATENCY, BY_HEIGHT, CRITERION_COUNT };

/* Smaller is nearer, and zero is unknown. */
static uint64_t cost(const struct oa_node_view *view, enum criterion criterion)
{
    switch (criterion) {
    case BY_LOCALITY:
        return view->local ? 1 : 2;
    case BY_DISTANCE:
        return view->distance;
    case BY_LATENCY:
        return view->latency;
    default:
        return view->height;
    }
}

struct oa_nodes oa_nearest_nodes(const struct oa_topology *topology, unsigned locality,
                                 const struct oa_nodes *nodes)
{
    const struct oa_node_view *row = &topology->views[locality * topology->node_count];
    struct oa_nodes nearest = *nodes;
    for (enum criterion criterion = 0; criterion < CRITERION_COUNT; criterion++) {
        uint64_t least = UINT64_MAX;
        for (size_t i = 0; i < topology->node_count; i++)
            if (oa_nodes_has(&nearest, topology->nodes[i].number) &&
                cost(&row[i], criterion) < least)
                least = cost(&row[i], criterion);
        struct oa_nodes farther = {0};
        for (size_t i = 0; i < topology->node_count && least != 0; i++)
            if (criterion == BY_LATENCY ? oa_clearly_above(cost(&row[i], criterion), least)
                                        : cost(&row[i], criterion) > least)
                oa_nodes_add(&farther, topology->nodes[i].number);
        oa_nodes_subtract(&nearest, &farther);
    }
    return nearest;
}

size_t oa_topology_size(const struct oa_topology *topology, const struct oa_nodes *nodes)
{
    size_t size = 0;
    for (size_t i = 0; i < topology->node_count; i++)
        if (oa_nodes_has(nodes, topology->nodes[i].number))
            size += topology->nodes[i].capacity;
    return size;
}

bool oa_is_local_node(const struct oa_topology *topology, unsigned locality, int node)
{
    for (size_t i = 0; i < topology->node_count; i++)
        if (topology->nodes[i].number == node)
            return topology->views[locality * topology->node_count + i].local;
    return false;
}

int oa_ordinary_node_beside(const struct oa_topology *topology, int node)
{
    struct oa_nodes ordinary = {0};
    for (size_t i = 0; i < topology->node_count; i++)
        if (topology->nodes[i].ordinary &&
            oa_nodes_has(&topology->allowed, topology->nodes[i].number))
            oa_nodes_add(&ordinary, topology->nodes[i].number);
    if (oa_nodes_has(&ordinary, node) || oa_nodes_count(&ordinary) == 0)
        return node;
    unsigned locality = 0;
    while (locality + 1 < topology->locality_count && !oa_is_local_node(topology, locality, node))
        locality++;
    struct oa_nodes nearest = oa_nearest_nodes(topology, locality, &ordinary);
    return oa_nodes_next(&nearest, -1);
}
