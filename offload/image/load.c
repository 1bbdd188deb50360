#include "offload/image/load.h"

#include <stdlib.h>
#include <string.h>

#include "offload/base/records.h"
#include "offload/observe/observe.h"
#include "offload/table/fixed.h"

struct symbol {
    enum { KERNEL, VARIABLE, FUNCTION, REFERENCE } kind;
    struct oa_range host;
    const char *name; /* the load's own copy */
    const char *shown_name;
    uintptr_t device;
    uintptr_t value; /* of a reference: the host's pointer */
};

/* The names follow the symbols. */
struct oa_load {
    struct oa_target *target;
    void *bytes; /* until it is loaded */
    size_t size;
    void *image;
    size_t symbol_count;
    struct symbol symbols[];
};

/* ---- Preparing ---- */

static bool is_in_image(const struct oa_symbol *symbol)
{
    return symbol->language == OA_SYMBOL_OF_OPENMP && symbol->host && symbol->name &&
           !(symbol->flags & (OA_SYMBOL_REQUIRES | OA_SYMBOL_VIRTUAL_TABLE));
}

/* The compiler reaches `link` variables, and all under unified_shared_memory, through a pointer. */
static bool is_reference(const char *name)
{
    static const char suffix[] = "_decl_tgt_ref_ptr";
    const char *found = strstr(name, suffix);
    return found && strcmp(found, suffix) == 0;
}

static struct symbol describe(const struct oa_symbol *from, const char *name, bool shares_memory)
{
    struct symbol symbol = {.kind = KERNEL,
                            .host = oa_range_at((uintptr_t)from->host, 1),
                            .name = name,
                            .shown_name = from->name};
    if (from->flags & OA_SYMBOL_INDIRECT) {
        symbol.kind = FUNCTION;
    } else if (from->size > 0) {
        symbol.kind = shares_memory && is_reference(name) ? REFERENCE : VARIABLE;
        symbol.host = oa_range_at((uintptr_t)from->host, from->size);
    }
    if (symbol.kind == REFERENCE)
        memcpy(&symbol.value, from->host, sizeof symbol.value);
    return symbol;
}

struct oa_load *oa_load_prepare(struct oa_target *target, const struct oa_binary *binary,
                                const struct oa_embedded_image *image, bool shares_memory)
{
    size_t count = 0, name_bytes = 0;
    for (const struct oa_symbol *from = binary->symbols; from < binary->symbols_end; from++)
        if (is_in_image(from))
            count++, name_bytes += strlen(from->name) + 1;
    struct oa_load *load =
        oa_records_require(NULL, sizeof *load + count * sizeof *load->symbols + name_bytes);
    *load = (struct oa_load){.target = target, .size = oa_image_size(image)};
    load->bytes = memcpy(oa_records_require(NULL, load->size), image->start, load->size);
    char *names = (char *)&load->symbols[count];
    for (const struct oa_symbol *from = binary->symbols; from < binary->symbols_end; from++) {
        if (is_in_image(from)) {
            char *name = names;
            names = stpcpy(name, from->name) + 1;
            load->symbols[load->symbol_count++] = describe(from, name, shares_memory);
        }
    }
    return load;
}

/* ---- Loading ---- */

static oa_status find_symbols(struct oa_load *load, struct oa_complaint *complaint)
{
    for (size_t i = 0; i < load->symbol_count; i++) {
        struct symbol *symbol = &load->symbols[i];
        void *found;
        oa_status status = load->target->device.operations->find(
            load->image, symbol->name, symbol->kind == KERNEL, &found, complaint);
        if (status != OA_OK)
            return status;
        /* A kernel that is missing matters only if it is launched. */
        if (!found && symbol->kind != KERNEL)
            return oa_complain(complaint, OA_BAD_ARGUMENT, "it lacks the symbol %s", symbol->name);
        symbol->device = (uintptr_t)found;
    }
    return OA_OK;
}

static oa_status exchange_pointers(struct oa_load *load, struct oa_complaint *complaint)
{
    struct oa_queue queue;
    oa_queue_start(&queue, &load->target->device);
    for (size_t i = 0; i < load->symbol_count; i++) {
        struct symbol *symbol = &load->symbols[i];
        /* For an indirect function, the image's symbol is a pointer to it. */
        if (symbol->kind == FUNCTION)
            oa_queue_copy(&queue, (uintptr_t)&symbol->device, symbol->device, sizeof(void *),
                          OA_FROM_DEVICE);
        else if (symbol->kind == REFERENCE)
            oa_queue_copy(&queue, symbol->device, (uintptr_t)&symbol->value, sizeof(void *),
                          OA_TO_DEVICE);
    }
    return oa_queue_conclude(&queue, complaint);
}

static int compare_functions(const void *left, const void *right)
{
    const struct oa_function_pair *first = left, *second = right;
    return (first->host > second->host) - (first->host < second->host);
}

static oa_status start_image(struct oa_load *load, struct oa_complaint *complaint)
{
    struct oa_function_pair *functions =
        oa_records_require(NULL, load->symbol_count * sizeof *functions);
    size_t count = 0;
    for (size_t i = 0; i < load->symbol_count; i++) {
        const struct symbol *symbol = &load->symbols[i];
        if (symbol->kind == FUNCTION)
            functions[count++] = (struct oa_function_pair){symbol->host.begin, symbol->device};
    }
    qsort(functions, count, sizeof *functions, compare_functions);
    oa_status status = load->target->device.operations->start(
        load->image, &(struct oa_surroundings){oa_target_count(), functions, count}, complaint);
    oa_free(functions);
    return status;
}

void oa_load_run(struct oa_load *load, const char *file)
{
    const struct oa_device *device = &load->target->device;
    struct oa_complaint complaint;
    if (device->operations->load(device, load->bytes, load->size, &load->image, &complaint) !=
            OA_OK ||
        find_symbols(load, &complaint) != OA_OK || exchange_pointers(load, &complaint) != OA_OK ||
        (device->operations->start && start_image(load, &complaint) != OA_OK))
        OA_FATAL("cannot load the image of %s on device %d: %s", file, device->number,
                 complaint.text);
    oa_free(load->bytes);
    load->bytes = NULL;
}

void oa_load_stop(struct oa_load *load)
{
    if (load->target->device.operations->stop)
        load->target->device.operations->stop(load->image);
}

void oa_load_discard(struct oa_load *load)
{
    oa_load_stop(load);
    load->target->device.operations->unload(load->image);
    oa_free(load);
}

/* ---- Publishing ----
 *
 * Several binaries may list one host symbol, such as a C++ inline variable. The first keeps it. */

void oa_load_publish(const struct oa_load *load)
{
    struct oa_target *target = load->target;
    for (size_t i = 0; i < load->symbol_count; i++) {
        const struct symbol *symbol = &load->symbols[i];
        struct oa_complaint unused;
        bool has_room = true;
        if (symbol->kind != KERNEL)
            has_room = oa_fixed_add(target->table, OA_DECLARED, symbol->host, symbol->device,
                                    symbol->shown_name, &unused) != OA_OUT_OF_MEMORY;
        else if (symbol->device != 0 && !oa_target_find_kernel(target, symbol->host.begin))
            has_room = oa_index_insert(&target->kernels, symbol->host, (void *)symbol->device);
        if (symbol->kind == VARIABLE)
            oa_observe_global(&target->device, symbol->host, symbol->device, symbol->shown_name);
        if (!has_room)
            OA_FATAL("cannot add %s to device %d: out of memory", symbol->name,
                     target->device.number);
    }
}

void oa_load_withdraw(const struct oa_load *load)
{
    struct oa_target *target = load->target;
    for (size_t i = 0; i < load->symbol_count; i++) {
        const struct symbol *symbol = &load->symbols[i];
        struct oa_complaint unused;
        if (symbol->kind != KERNEL)
            oa_fixed_remove(target->table, OA_DECLARED, symbol->host.begin, symbol->device,
                            &unused);
        else if (symbol->device != 0 &&
                 oa_target_find_kernel(target, symbol->host.begin) == (void *)symbol->device)
            oa_index_remove(&target->kernels, symbol->host);
    }
}
