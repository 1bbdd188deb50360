#include "offload/image/load.h"

#include <string.h>

#include "offload/base/records.h"
#include "offload/table/fixed.h"

struct symbol {
    enum { KERNEL, VARIABLE, FUNCTION, REFERENCE } kind;
    struct oa_range host;
    const char *name; /* the load's own copy */
    const char *shown_name;
    uintptr_t device;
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

static struct symbol describe(const struct oa_symbol *from, const char *name)
{
    struct symbol symbol = {KERNEL, oa_range_at((uintptr_t)from->host, 1), name, from->name, 0};
    if (from->flags & OA_SYMBOL_INDIRECT) {
        symbol.kind = FUNCTION;
    } else if (from->size > 0) {
        symbol.kind = is_reference(name) ? REFERENCE : VARIABLE;
        symbol.host = oa_range_at((uintptr_t)from->host, from->size);
    }
    return symbol;
}

struct oa_load *oa_load_prepare(struct oa_target *target, const struct oa_binary *binary)
{
    const struct oa_embedded_image *image = binary->images, *end = image + binary->image_count;
    while (image < end && !target->device.operations->accepts(image->start, oa_image_size(image)))
        image++;
    if (image >= end)
        return NULL;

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
            load->symbols[load->symbol_count++] = describe(from, name);
        }
    }
    return load;
}

/* ---- Loading ---- */

static void copy_pointer(const struct oa_load *load, uintptr_t to, uintptr_t from,
                         enum oa_direction direction)
{
    struct oa_queue queue;
    oa_queue_start(&queue, &load->target->device);
    oa_queue_copy(&queue, to, from, sizeof(void *), direction);
    if (oa_queue_finish(&queue) != OA_OK)
        OA_FATAL("cannot set up an image on device %d: %s", queue.device->number,
                 queue.complaint.text);
}

void oa_load_run(struct oa_load *load, const char *file)
{
    const struct oa_device *device = &load->target->device;
    struct oa_complaint complaint;
    if (device->operations->load(device, load->bytes, load->size, &load->image, &complaint) !=
        OA_OK)
        OA_FATAL("cannot load the image of %s on device %d: %s", file, device->number,
                 complaint.text);
    oa_free(load->bytes);
    load->bytes = NULL;
    for (struct symbol *symbol = load->symbols; symbol < load->symbols + load->symbol_count;
         symbol++) {
        symbol->device =
            (uintptr_t)device->operations->find(load->image, symbol->name, symbol->kind == KERNEL);
        /* A kernel that is missing matters only if it is launched. */
        if (symbol->device == 0 && symbol->kind != KERNEL)
            OA_FATAL("cannot load the image of %s on device %d: it lacks the symbol %s", file,
                     device->number, symbol->name);
        /* For an indirect function, the image's symbol is a pointer to it. */
        if (symbol->kind == FUNCTION)
            copy_pointer(load, (uintptr_t)&symbol->device, symbol->device, OA_FROM_DEVICE);
    }
}

void oa_load_discard(struct oa_load *load)
{
    load->target->device.operations->unload(load->image);
    oa_free(load);
}

/* ---- Publishing ----
 *
 * Several binaries may list one host symbol, such as a C++ inline variable. The first keeps it. */

void oa_load_publish(const struct oa_load *load, bool shares_memory)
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
        if (!has_room)
            OA_FATAL("cannot add %s to device %d: out of memory", symbol->name,
                     target->device.number);
        if (symbol->kind == REFERENCE && shares_memory)
            copy_pointer(load, symbol->device, symbol->host.begin, OA_TO_DEVICE);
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
