/* ompalloc info: what each memory space means on this machine, or on a recorded one. */
#include "info.h"

#include <errno.h>
#include <getopt.h>
#include <hwloc.h>
#include <linux/capability.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/bits.h"
#include "command.h"
#include "libraries.h"
#include "machine/numa.h"
#include "machine/room.h"

static const char usage[] =
    "Usage: ompalloc info [--json] [[--xml] FILE]\n"
    "Shows each memory space's nodes, size, speed and provider, and why they were chosen;\n"
    "and the GPUs with their pools, or why a driver cannot be used.\n"
    "\n"
    "  --xml FILE   describe the machine that 'lstopo FILE.xml' recorded, and not this one\n"
    "  --json       print JSON\n";

static uint64_t free_bytes(const struct info *info, int node)
{
    struct oa_node_memory memory;
    return !info->xml_path && oa_node_memory(node, &memory) ? memory.free : UNKNOWN;
}

struct figures figures_of(const struct info *info, const struct oa_nodes *nodes)
{
    struct figures figures = {.latency = UNKNOWN};
    for (size_t i = 0; i < info->topology.node_count; i++) {
        const struct oa_node *node = &info->topology.nodes[i];
        if (!oa_nodes_has(nodes, node->number))
            continue;
        uint64_t free = free_bytes(info, node->number);
        figures.size += node->capacity;
        figures.free = free == UNKNOWN || figures.free == UNKNOWN ? UNKNOWN : figures.free + free;
        figures.bandwidth = oa_max(figures.bandwidth, node->bandwidth);
        figures.latency = oa_min(figures.latency, node->latency != 0 ? node->latency : UNKNOWN);
    }
    if (figures.bandwidth == 0)
        figures.bandwidth = UNKNOWN;
    return figures;
}

char *cpus_of(const struct info *info, unsigned locality)
{
    hwloc_bitmap_t cpus = hwloc_bitmap_alloc();
    for (unsigned cpu = 0; cpus && cpu < info->topology.cpu_count; cpu++)
        if (info->topology.cpu_localities[cpu] == locality)
            hwloc_bitmap_set(cpus, cpu);
    char *list;
    if (!cpus || hwloc_bitmap_list_asprintf(&list, cpus) < 0) {
        oa_warn("info: out of memory");
        exit(EXIT_FAILURE);
    }
    hwloc_bitmap_free(cpus);
    return list;
}

const char *kind_of(const struct oa_node *node)
{
    return node->kind[0] != '\0' ? node->kind : node->ordinary ? "DRAM" : "other";
}

static bool has_lock_capability(void)
{
    struct __user_cap_header_struct header = {_LINUX_CAPABILITY_VERSION_3, 0};
    struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3];
    return syscall(SYS_capget, &header, sets) == 0 && (sets[0].effective >> CAP_IPC_LOCK & 1);
}

static bool may_bind(const struct oa_topology *topology)
{
    int node = oa_nodes_at(&topology->allowed, 0);
    void *page = node >= 0 ? oa_map_pages(oa_page_size(), 1) : NULL;
    bool bound = page && oa_numa_set_rule(page, oa_page_size(), oa_numa_prefer(node)) == OA_OK;
    if (page)
        oa_unmap_pages(page, oa_page_size());
    return bound;
}

static void examine_process(struct info *info)
{
    struct rlimit limit = {RLIM_INFINITY, RLIM_INFINITY};
    getrlimit(RLIMIT_MEMLOCK, &limit);
    info->lock_limit = limit.rlim_cur == RLIM_INFINITY ? UNKNOWN : limit.rlim_cur;
    info->may_pass_lock_limit = has_lock_capability();
    info->may_bind = may_bind(&info->topology);
    info->memkind_absence = oa_memkind_absence();
    if (!library_is_installed(JEMALLOC_LIBRARY))
        info->jemalloc_absence = "ompalloc was built without jemalloc";
}

static enum oa_provider_choice forced_provider(const struct info *info)
{
    enum oa_provider_choice provider;
    struct oa_complaint complaint;
    const char *trouble = complaint.text;
    if (oa_provider_from_text(getenv("OMPALLOC_PROVIDER"), &provider, &complaint) == OA_OK)
        trouble = provider == OA_PROVIDER_MEMKIND    ? info->memkind_absence
                  : provider == OA_PROVIDER_JEMALLOC ? info->jemalloc_absence
                                                     : NULL;
    if (trouble)
        oa_warn("OMPALLOC_PROVIDER: %s; it is ignored", trouble);
    return trouble ? OA_PROVIDER_ANY : provider;
}

static bool gather(struct info *info)
{
    static const oa_space spaces[SPACE_COUNT] = {
        OA_SPACE_DEFAULT, OA_SPACE_HIGH_BW, OA_SPACE_LOW_LAT, OA_SPACE_LARGE_CAP, OA_SPACE_CONST};
    const char *path = info->xml_path;
    /* hwloc reports a missing file as it does a malformed one. */
    if (path && strcmp(path, "-") != 0 && access(path, R_OK) != 0) {
        oa_warn("info: cannot read '%s': %s", path, strerror(errno));
        return false;
    }
    struct oa_complaint complaint;
    if (oa_topology_load(&info->topology, path, NULL, &complaint) != OA_OK) {
        oa_warn("info: %s: %s", path ? path : "this machine", complaint.text);
        return false;
    }
    if (!path)
        examine_process(info);
    enum oa_provider_choice forced = forced_provider(info);
    for (size_t i = 0; i < SPACE_COUNT; i++)
        info->tiers[i] = oa_space_tier(&info->topology, !path, spaces[i], forced);
    return true;
}

int command_info(int argc, char **argv)
{
    static const struct option options[] = {{"help", no_argument, NULL, 'h'},
                                            {"json", no_argument, NULL, 'j'},
                                            {"xml", required_argument, NULL, 'x'},
                                            {0}};
    static struct info info;
    bool json = false;
    for (int option; (option = getopt_long(argc, argv, ":h", options, NULL)) != -1;) {
        if (option == 'h')
            return fputs(usage, stdout) < 0;
        if (option == 'j')
            json = true;
        else if (option == 'x')
            info.xml_path = optarg;
        else
            return refuse_option(option, argv);
    }
    if (optind < argc && !info.xml_path)
        info.xml_path = argv[optind++];
    if (optind < argc) {
        oa_warn("info: '%s' is one file too many", argv[optind]);
        return EXIT_USAGE;
    }
    if (!gather(&info) || (json && !print_json(&info)))
        return EXIT_FAILURE;
    if (!json)
        print_text(&info);
    if (fflush(stdout) == 0 && !ferror(stdout))
        return EXIT_SUCCESS;
    oa_warn("info: cannot write: %s", strerror(errno));
    return EXIT_FAILURE;
}
