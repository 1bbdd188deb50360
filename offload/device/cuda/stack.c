/* The stack of a kernel that may recurse, which without optimisation is every kernel.
 *
 * The driver gives other kernels the stack that nvlink has worked out for them. These get the
 * context's limit, which starts at 1 KiB: less than a region and one omp_alloc need at -O0. */
#include <gelf.h>
#include <pthread.h>
#include <string.h>

#include "offload/base/settings.h"
#include "offload/device/cuda/context.h"

/* The limit is raised until any chain of this many different functions fits. Every thread that the
 * GPU can hold gets that much, so 4 KiB takes about 1 GiB of an H100. */
enum { CHAIN = 16, LEAST_BYTES = 4096, MOST_BYTES = 512 * 1024 };

/* The section .nv.info is a list of these. NVIDIA does not document it, so other records and other
 * forms are passed over. Both that matter have a symbol's index and a number of bytes. */
struct record {
    uint8_t form, attribute;
    uint16_t size; /* of what follows, in the SIZED form */
};
enum { SIZED = 4, FRAME_SIZE = 0x11, LEAST_STACK_SIZE = 0x12 };
#define UNKNOWN_SIZE UINT32_MAX

/* Zero if the size of every kernel's stack is known. */
static size_t stack_for(const char *records, size_t size)
{
    uint32_t largest[CHAIN] = {0}, values[2];
    bool is_unknown = false;
    struct record record;
    for (size_t at = 0; at + sizeof record + sizeof values <= size;
         at += sizeof record + (record.form == SIZED ? record.size : 0)) {
        memcpy(&record, records + at, sizeof record);
        memcpy(values, records + at + sizeof record, sizeof values);
        if (record.form != SIZED || record.size != sizeof values)
            continue;
        is_unknown |= record.attribute == LEAST_STACK_SIZE && values[1] == UNKNOWN_SIZE;
        uint32_t *least = largest;
        for (int i = 0; i < CHAIN; i++)
            least = largest[i] < *least ? &largest[i] : least;
        if (record.attribute == FRAME_SIZE && values[1] > *least)
            *least = values[1];
    }
    size_t sum = 0;
    for (int i = 0; i < CHAIN; i++)
        sum += largest[i];
    return is_unknown ? oa_min(oa_max(sum, LEAST_BYTES), MOST_BYTES) : 0;
}

/* libelf has been started, since the image's symbols are read before it is loaded. */
static size_t stack_for_image(const void *bytes, size_t size)
{
    Elf *file = elf_memory((char *)bytes, size);
    size_t names = 0, stack = 0;
    GElf_Shdr header;
    elf_getshdrstrndx(file, &names);
    for (Elf_Scn *section = NULL; (section = elf_nextscn(file, section));) {
        const char *name =
            gelf_getshdr(section, &header) ? elf_strptr(file, names, header.sh_name) : NULL;
        const Elf_Data *data =
            name && strcmp(name, ".nv.info") == 0 ? elf_rawdata(section, NULL) : NULL;
        if (data && data->d_buf)
            stack = stack_for(data->d_buf, data->d_size);
    }
    elf_end(file);
    return stack;
}

static oa_status raise_limit(const struct oa_cuda_context *context, size_t bytes,
                             struct oa_complaint *complaint)
{
    size_t limit = 0;
    OA_TRY(OA_IN_CONTEXT(context, OA_OURS, complaint, cuCtxGetLimit, &limit, CU_LIMIT_STACK_SIZE));
    return limit >= bytes ? OA_OK
                          : OA_IN_CONTEXT(context, OA_OURS, complaint, cuCtxSetLimit,
                                          CU_LIMIT_STACK_SIZE, bytes);
}

void oa_cuda_make_room_for_stacks(const struct oa_cuda_context *context, const void *bytes,
                                  size_t size)
{
    /* Or two loads could each see the old limit, and the lower one come last. */
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    struct oa_complaint complaint;
    size_t stack = oa_gpu_settings()->stack_bytes > 0 ? 0 : stack_for_image(bytes, size);
    if (stack == 0)
        return;
    pthread_mutex_lock(&lock);
    oa_status status = raise_limit(context, stack, &complaint);
    pthread_mutex_unlock(&lock);
    if (status != OA_OK)
        oa_warn(
            "cannot give each GPU thread a stack of %zu bytes, so a kernel may overflow its own; "
            "set LIBOMPTARGET_STACK_SIZE: %s",
            stack, complaint.text);
}
