/* ompalloc info, for people. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "allocator/spaces.h"
#include "base/bits.h"
#include "info.h"

struct cell {
    char text[32];
};

static struct cell scaled(uint64_t amount, size_t first_unit, const char *suffix)
{
    static const char *const units[] = {"B", "KiB", "MiB", "GiB", "TiB", "PiB"};
    struct cell cell = {"-"};
    double value = (double)amount;
    size_t unit = first_unit;
    for (; value >= 1024 && unit + 1 < OA_COUNT(units); unit++)
        value /= 1024;
    if (amount != UNKNOWN)
        (void)snprintf(cell.text, sizeof cell.text, "%.*f %s%s", value < 100 && unit > 0, value,
                       units[unit], suffix);
    return cell;
}

static void print_figures(const struct info *info, const struct oa_nodes *nodes)
{
    struct figures figures = figures_of(info, nodes);
    struct cell latency = {"-"};
    if (figures.latency != UNKNOWN)
        (void)snprintf(latency.text, sizeof latency.text, "%" PRIu64 " ns", figures.latency);
    printf("%10s %10s %12s %8s", scaled(figures.size, 0, "").text, scaled(figures.free, 0, "").text,
           scaled(figures.bandwidth, 2, "/s").text, latency.text);
}

static void print_heading(const char *first, const char *second, const char *rest)
{
    printf("%-10s %-10s %10s %10s %12s %8s%s\n", first, second, "size", "free", "bandwidth",
           "latency", rest);
}

static void print_spaces(const struct info *info)
{
    print_heading("space", "nodes", "  provider  why");
    for (const struct oa_tier *tier = info->tiers; tier < info->tiers + SPACE_COUNT; tier++) {
        printf("%-10s %-10s ", oa_space_name(tier->space), oa_nodes_show(&tier->nodes).text);
        print_figures(info, &tier->nodes);
        printf("  %-8s  %s\n", oa_provider_name(tier->provider), tier->reason);
    }
    for (const struct oa_tier *tier = info->tiers; tier < info->tiers + SPACE_COUNT; tier++)
        if (tier->caveat.text[0] != '\0')
            printf("Note: %s\n", tier->caveat.text);
}

static void print_nodes(const struct info *info)
{
    print_heading("node", "kind", "");
    for (size_t i = 0; i < info->topology.node_count; i++) {
        const struct oa_node *node = &info->topology.nodes[i];
        struct oa_nodes one = {0};
        oa_nodes_add(&one, node->number);
        printf("%-10d %-10s ", node->number, kind_of(node));
        print_figures(info, &one);
        puts(oa_nodes_has(&info->topology.allowed, node->number) ? "" : "  not allowed");
    }
}

static void print_nearest(const struct info *info)
{
    printf("%-21s", "nearest to CPUs");
    for (const struct oa_tier *tier = info->tiers; tier < info->tiers + SPACE_COUNT; tier++)
        printf(" %10s", oa_space_name(tier->space));
    for (unsigned locality = 0; locality < info->topology.locality_count; locality++) {
        char *cpus = cpus_of(info, locality);
        printf("\n%-21s", cpus);
        free(cpus);
        for (const struct oa_tier *tier = info->tiers; tier < info->tiers + SPACE_COUNT; tier++) {
            struct oa_nodes nodes = oa_nearest_nodes(&info->topology, locality, &tier->nodes);
            printf(" %10s", oa_nodes_show(&nodes).text);
        }
    }
    putchar('\n');
}

static void print_gpu(const struct oa_gpu *gpu)
{
    char label[16], pools[32] = "", *end = pools;
    (void)snprintf(label, sizeof label, "%s:%d", oa_gpu_driver_name(gpu->driver), gpu->ordinal);
    for (int memory = 0; memory < OA_GPU_MEMORIES; memory++)
        if (gpu->has[memory])
            end = stpcpy(stpcpy(end, end == pools ? "" : ","), oa_gpu_memory_name(memory));
    printf("%-10s %-10s %10s  %-21s  %s (%s)\n", label, gpu->architecture,
           scaled(gpu->memory_bytes, 0, "").text, pools, gpu->name, gpu->uid);
}

static void print_gpus(void)
{
    if (oa_driver_gpu_count(OA_GPU_CUDA) + oa_driver_gpu_count(OA_GPU_HSA) > 0)
        printf("%-10s %-10s %10s  %-21s  %s\n", "GPU", "kind", "size", "pools", "name");
    for (int driver = 0; driver < OA_GPU_DRIVERS; driver++) {
        for (int ordinal = 0; ordinal < oa_driver_gpu_count(driver); ordinal++)
            print_gpu(oa_driver_gpu(driver, ordinal));
        if (oa_driver_absence(driver))
            printf("%-10s no GPUs: %s\n", oa_gpu_driver_name(driver), oa_driver_absence(driver));
    }
}

static void print_process(const struct info *info)
{
    printf("lock limit  %s%s\n",
           info->lock_limit == UNKNOWN ? "none" : scaled(info->lock_limit, 0, "").text,
           info->may_pass_lock_limit ? ", which does not bind this user (CAP_IPC_LOCK)" : "");
    printf("binding     %s\n", info->may_bind ? "allowed" : "refused by the kernel (mbind)");
    printf("memkind     %s\n", info->memkind_absence ? info->memkind_absence : "available");
    printf("jemalloc    %s\n", info->jemalloc_absence ? info->jemalloc_absence : "available");
}

void print_text(const struct info *info)
{
    print_spaces(info);
    putchar('\n');
    print_nodes(info);
    putchar('\n');
    print_nearest(info);
    putchar('\n');
    if (info->xml_path) {
        puts("Free memory, the GPUs' drivers and the lock limit are not recorded in an XML file.");
        return;
    }
    print_gpus();
    putchar('\n');
    print_process(info);
}
