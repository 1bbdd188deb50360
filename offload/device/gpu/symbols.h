/* What only an image's symbol table can tell, since no driver lists symbols. */
#ifndef OA_OFFLOAD_DEVICE_GPU_SYMBOLS_H
#define OA_OFFLOAD_DEVICE_GPU_SYMBOLS_H

#include "offload/device/gpu/vendor.h"

/* Both arrays are indexed by enum oa_procedure. */
struct oa_gpu_symbols {
    bool uses_pool;
    bool has_procedures[2];
    /* For an image that lacks the arrays: the variables that each point to one function, by
     * ascending priority. */
    struct oa_procedure_list {
        size_t count;
        struct oa_procedure_pointer {
            char *name;
            size_t priority, place;
        } *pointers;
    } lists[2];
};

/* After a failure there is nothing to free. */
oa_status oa_gpu_symbols_read(const struct oa_gpu_vendor *vendor, const void *bytes, size_t size,
                              struct oa_gpu_symbols *symbols, struct oa_complaint *complaint);
void oa_gpu_symbols_free(struct oa_gpu_symbols *symbols);

#endif
