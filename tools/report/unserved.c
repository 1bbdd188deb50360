/* The memory of a process that is not ompalloc's. The process waits for the command, so the kernel
 * can be asked about it. */
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "../symbols/symbols.h"
#include "heap/block.h"
#include "import.h"
#include "machine/numa.h"
#include "machine/system.h"
#include "values.h"

struct visit {
    json_t *arrays;
    const struct oa_snapshot *snapshot;
    const struct heat *heat;
    const struct oa_module *module;
    json_t *seen; /* addresses, since a variable may have several names */
    int page_map;
};

static void add_share(json_t *row, int node, int64_t bytes)
{
    json_array_append_new(list_of(row, "nodes"),
                          json_pack("{si sI}", "node", node, "bytes", (json_int_t)bytes));
}

static bool is_present(const struct visit *visit, const void *page)
{
    uint64_t entry;
    off_t offset = (off_t)((uintptr_t)page / oa_page_size() * sizeof entry);
    return pread(visit->page_map, &entry, sizeof entry, offset) != sizeof entry || entry >> 63;
}

/* Looks at some pages, a prime number of them so as not to keep step with an interleaving. */
static void add_residence(json_t *row, const struct visit *visit, uintptr_t start, uint64_t size)
{
    enum { PAGES = 251 };
    const void *pages[PAGES];
    int nodes[PAGES];
    for (size_t i = 0; i < PAGES; i++)
        pages[i] = (const void *)(start + size / PAGES * i + size / PAGES / 2);
    bool has_nodes = oa_numa_locate_each(visit->snapshot->process, pages, PAGES, nodes);
    for (size_t i = 0; i < PAGES; i++) {
        int64_t bytes = (int64_t)((size + i) / PAGES);
        if (has_nodes && nodes[i] >= 0)
            add_share(row, nodes[i], bytes);
        /* NUMA balancing hides pages from the first call for a while. */
        if ((has_nodes && nodes[i] >= 0) || is_present(visit, pages[i]))
            add_count(row, "resident_bytes", bytes);
    }
}

static void add_array(const struct symbol *symbol, void *context)
{
    const struct visit *visit = context;
    if (symbol->is_function || symbol->size < OA_LEAST_ARRAY || symbol->size > OA_BLOCK_MAX)
        return;
    /* clang links a sanitizer's runtime into the program. */
    if (strstr(symbol->raw_name, "__sanitizer") || strstr(symbol->raw_name, "__asan") ||
        strstr(symbol->raw_name, "__tsan"))
        return;
    uintptr_t start = visit->module->bias + symbol->address;
    char key[32];
    (void)snprintf(key, sizeof key, "%p", (void *)start);
    if (json_object_get(visit->seen, key))
        return;
    json_object_set(visit->seen, key, json_true());
    json_t *row =
        json_pack("{so so sI si s[]}", "name", text_from(source_name(symbol->raw_name).text),
                  "file", text_from(visit->module->path), "size_bytes", (json_int_t)symbol->size,
                  "resident_bytes", 0, "nodes");
    add_residence(row, visit, start, symbol->size);
    add_heat_of_range(row, visit->heat, start, symbol->size);
    if (count_of(row, "resident_bytes") >= (int64_t)OA_LEAST_ARRAY / 2)
        json_array_append(visit->arrays, row);
    json_decref(row);
}

void import_unserved(json_t *report, const struct oa_snapshot *snapshot, const struct heat *heat)
{
    char path[64], status[4096];
    (void)snprintf(path, sizeof path, "/proc/%d/pagemap", snapshot->process);
    struct visit visit = {json_array(), snapshot, heat, NULL, json_object(), open(path, O_RDONLY)};
    for (uint32_t i = 1; i < snapshot->module_count; i++) {
        visit.module = &snapshot->modules[i];
        if (!is_runtime(visit.module->path))
            visit_symbols(visit.module->path, add_array, &visit);
    }
    json_object_set_new(report, "static_arrays", visit.arrays);
    json_decref(visit.seen);
    if (visit.page_map >= 0)
        close(visit.page_map);
    (void)snprintf(path, sizeof path, "/proc/%d/status", snapshot->process);
    if (!oa_read_file(path, status, sizeof status))
        return;
    json_t *process = json_array_get(list_of(report, "processes"), 0);
    set_count(process, "resident_bytes", (int64_t)(oa_number_after(status, "VmHWM:") * OA_KIB));
    set_count(process, "stack_bytes", (int64_t)(oa_number_after(status, "VmStk:") * OA_KIB));
    set_count(
        process, "file_bytes",
        (int64_t)((oa_number_after(status, "RssFile:") + oa_number_after(status, "RssShmem:")) *
                  OA_KIB));
}
