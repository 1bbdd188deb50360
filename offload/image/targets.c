#include "offload/image/targets.h"

#include <elf.h>
#include <stdio.h>
#include <string.h>

struct oa_target oa_targets[OA_MAX_TARGETS];
atomic_int oa_open_targets;

/* GPUs come first, so that one of them is the default device. */
static struct back_end {
    const struct oa_device_operations *operations;
    struct member {
        bool was_tried;
        const struct oa_target *target; /* NULL if it was left out */
    } members[OA_MAX_DEVICES];
} back_ends[] = {{.operations = &oa_cuda_device_operations},
                 {.operations = &oa_hsa_device_operations},
                 {.operations = &oa_host_device_operations}};

/* ---- Choosing an image ---- */

bool oa_binary_shares_memory(const struct oa_binary *binary)
{
    for (const struct oa_symbol *symbol = binary->symbols; symbol < binary->symbols_end; symbol++)
        if (symbol->language == OA_SYMBOL_OF_OPENMP && (symbol->flags & OA_SYMBOL_REQUIRES) &&
            (symbol->requirements & OA_REQUIRES_SHARED_MEMORY))
            return true;
    return false;
}

static bool accepts_any(const struct oa_device_operations *operations,
                        const struct oa_binary *binary)
{
    for (int32_t i = 0; i < binary->image_count; i++)
        if (operations->accepts(binary->images[i].start, oa_image_size(&binary->images[i])))
            return true;
    return false;
}

/* Returns its fit. */
static int choose_image(const struct oa_device_operations *operations, int ordinal,
                        const struct oa_binary *binary, const struct oa_embedded_image **best,
                        struct oa_complaint *why_none)
{
    int best_fit = 0;
    bool shares_memory = oa_binary_shares_memory(binary);
    for (int32_t i = 0; i < binary->image_count; i++) {
        const struct oa_embedded_image *image = &binary->images[i];
        struct oa_offer offer = {image->start, oa_image_size(image), shares_memory};
        int fit = operations->accepts(offer.bytes, offer.size)
                      ? operations->fit(ordinal, &offer, why_none)
                      : 0;
        if (fit == OA_FIT_UNKNOWN)
            return fit;
        if (fit > best_fit)
            *best = image, best_fit = fit;
    }
    return best_fit;
}

/* ---- Opening ---- */

void oa_targets_look_for(const struct oa_binary *binary)
{
    struct oa_complaint unused;
    for (struct back_end *end = back_ends; end < back_ends + OA_COUNT(back_ends); end++)
        if (accepts_any(end->operations, binary))
            end->operations->count(&unused);
}

static struct oa_target *add_target(const struct oa_device_operations *operations, int ordinal)
{
    int number = oa_target_count();
    if (number == OA_MAX_TARGETS) {
        oa_warn("a device is left out: a program can have %d", OA_MAX_TARGETS);
        return NULL;
    }
    struct oa_target *target = &oa_targets[number];
    struct oa_complaint complaint = {"out of memory"};
    target->device = (struct oa_device){operations, number, ordinal, .memory = 0};
    if (!target->table)
        target->table = oa_table_create();
    if (!target->table || operations->open(&target->device, &complaint) != OA_OK) {
        oa_warn("a device is left out: %s", complaint.text);
        return NULL;
    }
    char name[32];
    (void)snprintf(name, sizeof name, "device %d", number);
    oa_set_allocator_name(target->device.memory, name);
    /* Release: see oa_target_count. */
    atomic_store_explicit(&oa_open_targets, number + 1, memory_order_release);
    return target;
}

/* A machine without the devices is nothing to remark on, unless the user insists on them. Devices
 * that the program was not built for are. */
static bool open_back_end(struct back_end *end, const struct oa_binary *binary, const char *file,
                          const struct oa_embedded_image **images)
{
    struct oa_complaint why_none;
    int count = end->operations->count(&why_none), misfits = 0;
    bool is_usable = false;
    for (int ordinal = 0; ordinal < count && ordinal < OA_MAX_DEVICES; ordinal++) {
        const struct oa_embedded_image *image = NULL;
        int fit = choose_image(end->operations, ordinal, binary, &image, &why_none);
        misfits += fit == 0;
        if (fit == OA_FIT_UNKNOWN)
            oa_warn("cannot use the offload code of %s on GPU %d: %s", file, ordinal,
                    why_none.text);
        if (fit <= 0)
            continue;
        struct member *member = &end->members[ordinal];
        if (!member->was_tried)
            *member = (struct member){true, add_target(end->operations, ordinal)};
        if (member->target) {
            images[member->target->device.number] = image;
            is_usable = true;
        }
    }
    if (count > 0 && misfits == count)
        oa_warn("cannot use the offload code of %s: %s", file, why_none.text);
    return is_usable;
}

static void explain_absence(const struct oa_binary *binary, const char *file)
{
    struct oa_complaint why_none;
    for (struct back_end *end = back_ends; end < back_ends + OA_COUNT(back_ends); end++)
        if (end->operations != &oa_host_device_operations && accepts_any(end->operations, binary) &&
            end->operations->count(&why_none) == 0)
            oa_warn("cannot use the offload code of %s: %s", file, why_none.text);
}

static const char *describe_image(const struct oa_embedded_image *image)
{
    Elf64_Ehdr header;
    if (oa_image_size(image) < sizeof header || memcmp(image->start, ELFMAG, SELFMAG) != 0)
        return "is not an ELF file";
    memcpy(&header, image->start, sizeof header);
    return header.e_machine == EM_CUDA     ? "is for an NVIDIA GPU"
           : header.e_machine == EM_AMDGPU ? "is for an AMD GPU"
                                           : "is not a shared object for this processor";
}

bool oa_targets_open_for(const struct oa_binary *binary, const char *file,
                         const struct oa_embedded_image *images[OA_MAX_TARGETS])
{
    bool is_known = false, is_usable = false;
    for (struct back_end *end = back_ends; end < back_ends + OA_COUNT(back_ends); end++) {
        if (accepts_any(end->operations, binary)) {
            is_known = true;
            is_usable |= open_back_end(end, binary, file, images);
        }
    }
    if (!is_known)
        oa_warn("cannot use the offload code of %s: its image %s, and this build of ompalloc has "
                "no device that runs that",
                file, describe_image(binary->images));
    else if (!is_usable && oa_settings()->offload == OA_OFFLOAD_MANDATORY)
        explain_absence(binary, file);
    return is_usable;
}
