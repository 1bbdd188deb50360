/* The routines that allocate device memory, and those that ask about or change the table. */
#include <string.h>

#include "offload/abi/routine.h"
#include "offload/table/fixed.h"
#include "offload/table/survey.h"

/* ---- Allocating ---- */

/* The handles llvm_omp_target_host_mem_alloc and its two siblings. */
enum memory { HOST_MEMORY = 100, SHARED_MEMORY = 101, DEVICE_MEMORY = 102 };

static __attribute__((noinline)) void *allocate_observed(const char *routine, const void *caller,
                                                         const struct oa_device *device,
                                                         size_t size, oa_allocator allocator)
{
    struct oa_call call;
    oa_call_begin(&call, routine, caller, (struct oa_operation){OA_ALLOCATE, device, .size = size});
    void *block = oa_alloc(size, allocator);
    call.operation.address = (uintptr_t)block;
    oa_call_end(&call);
    return block;
}

/* ON_HOST serves where DEVICE is the host's own number. This and `release` are inlined into their
 * routines, whose caller they name. */
OA_INLINE void *allocate(const char *routine, size_t size, int device, enum memory memory,
                         oa_allocator on_host)
{
    struct oa_target *target;
    if (!oa_routine_target(routine, device, &target))
        return NULL;
    if (!target)
        return oa_alloc(size, on_host);
    oa_allocator allocator = memory == HOST_MEMORY     ? target->device.host_memory
                             : memory == SHARED_MEMORY ? target->device.shared_memory
                                                       : target->device.memory;
    return oa_is_observed() && size > 0
               ? allocate_observed(routine, OA_CALLER, &target->device, size, allocator)
               : oa_alloc(size, allocator);
}

OA_PUBLIC void *omp_target_alloc(size_t size, int device)
{
    OA_HAND_ON(omp_target_alloc, size, device);
    /* Under unified_shared_memory the host may use any device's memory. */
    bool is_shared = atomic_load_explicit(&oa_shares_memory, memory_order_relaxed);
    return allocate(__func__, size, device, is_shared ? SHARED_MEMORY : DEVICE_MEMORY,
                    oa_default_mem_alloc);
}

static __attribute__((noinline)) void release_observed(const char *routine, const void *caller,
                                                       const struct oa_device *device, void *block)
{
    struct oa_call call;
    oa_call_begin(&call, routine, caller,
                  (struct oa_operation){OA_RELEASE, device, .address = (uintptr_t)block});
    oa_free(block);
    oa_call_end(&call);
}

OA_INLINE void release(const char *routine, void *block, int device)
{
    struct oa_target *target;
    if (!block || !oa_routine_target(routine, device, &target))
        return;
    if (oa_is_observed() && target)
        release_observed(routine, OA_CALLER, &target->device, block);
    else
        oa_free(block);
}

/* libomp serves the three handles through these routines, where the program's omp_alloc is its. */

OA_PUBLIC void *llvm_omp_target_alloc_host(size_t size, int device)
{
    OA_HAND_ON(llvm_omp_target_alloc_host, size, device);
    return allocate(__func__, size, device, HOST_MEMORY, HOST_MEMORY);
}

OA_PUBLIC void *llvm_omp_target_alloc_shared(size_t size, int device)
{
    OA_HAND_ON(llvm_omp_target_alloc_shared, size, device);
    return allocate(__func__, size, device, SHARED_MEMORY, SHARED_MEMORY);
}

OA_PUBLIC void *llvm_omp_target_alloc_device(size_t size, int device)
{
    OA_HAND_ON(llvm_omp_target_alloc_device, size, device);
    return allocate(__func__, size, device, DEVICE_MEMORY, oa_default_mem_alloc);
}

#define FREE(name)                                                                                 \
    OA_PUBLIC void name(void *block, int device)                                                   \
    {                                                                                              \
        OA_HAND_ON(name, block, device);                                                           \
        release(__func__, block, device);                                                          \
    }

FREE(omp_target_free)
FREE(llvm_omp_target_free_host)
FREE(llvm_omp_target_free_shared)
FREE(llvm_omp_target_free_device)

/* The CPU has no memory that belongs to a team. */
OA_PUBLIC void *llvm_omp_target_dynamic_shared_alloc(void)
{
    OA_HAND_ON(llvm_omp_target_dynamic_shared_alloc);
    return NULL;
}

/* ---- Pinning the program's own memory ---- */

/* Gives the address at which the device reaches the range, or NULL. */
OA_PUBLIC void *llvm_omp_target_lock_mem(void *start, size_t size, int device)
{
    OA_HAND_ON(llvm_omp_target_lock_mem, start, size, device);
    struct oa_target *target;
    struct oa_complaint complaint;
    void *address = start;
    if (!oa_routine_target(__func__, device, &target))
        return NULL;
    if (!start || size == 0 || size > UINTPTR_MAX - (uintptr_t)start)
        oa_routine_refuse(__func__, "the range is null or empty, or runs past the last address");
    else if (target && target->device.gpu &&
             target->device.operations->pin(&target->device, start, size, &address, &complaint) !=
                 OA_OK)
        oa_routine_refuse(__func__, complaint.text);
    else
        return address;
    return NULL;
}

OA_PUBLIC void llvm_omp_target_unlock_mem(void *start, int device)
{
    OA_HAND_ON(llvm_omp_target_unlock_mem, start, device);
    struct oa_target *target;
    struct oa_complaint complaint;
    if (oa_routine_target(__func__, device, &target) && target && target->device.gpu &&
        target->device.operations->unpin(&target->device, start, &complaint) != OA_OK)
        oa_routine_refuse(__func__, complaint.text);
}

/* ---- Asking ---- */

static inline void *mapped_pointer(struct oa_target *target, const void *pointer)
{
    if (!target)
        return (void *)pointer;
    if (!pointer || (uintptr_t)pointer == UINTPTR_MAX)
        return NULL;
    oa_target_prepare(target);
    return (void *)oa_mapping_translate(target->table, (uintptr_t)pointer);
}

OA_PUBLIC void *omp_get_mapped_ptr(const void *pointer, int device)
{
    OA_HAND_ON(omp_get_mapped_ptr, pointer, device);
    struct oa_target *target;
    if (!oa_routine_target(__func__, device, &target))
        return NULL;
    if (oa_is_observed() && target)
        oa_observe_escape(&target->device);
    return mapped_pointer(target, pointer);
}

OA_PUBLIC int omp_target_is_present(const void *pointer, int device)
{
    OA_HAND_ON(omp_target_is_present, pointer, device);
    struct oa_target *target;
    return oa_routine_target(__func__, device, &target) && mapped_pointer(target, pointer);
}

static bool is_within_reach(const struct oa_device *device, const void *pointer)
{
    if (device->gpu)
        return device->operations->reaches(device, pointer);
    /* A host device could reach anything, but answers as a GPU would. */
    oa_allocator owner = oa_owner(pointer);
    return owner == device->memory || (owner >= HOST_MEMORY && owner <= DEVICE_MEMORY);
}

OA_PUBLIC int omp_target_is_accessible(const void *pointer, size_t size, int device)
{
    OA_HAND_ON(omp_target_is_accessible, pointer, size, device);
    struct oa_target *target;
    if (!oa_routine_target(__func__, device, &target) || !pointer)
        return false;
    if (!target || atomic_load_explicit(&oa_shares_memory, memory_order_relaxed))
        return true;
    return is_within_reach(&target->device, pointer) && size <= oa_usable_size(pointer);
}

OA_PUBLIC void ompx_dump_mapping_tables(void)
{
    OA_HAND_ON(ompx_dump_mapping_tables);
    for (int number = 0; number < oa_target_count(); number++)
        oa_table_dump(oa_targets[number].table, number);
}

static const char host_uid[] = "host";

OA_PUBLIC const char *omp_get_uid_from_device(int device)
{
    OA_HAND_ON(omp_get_uid_from_device, device);
    struct oa_target *target;
    if (device == OA_INVALID_DEVICE || !oa_routine_target(__func__, device, &target))
        return NULL;
    return target ? target->device.uid : host_uid;
}

OA_PUBLIC int omp_get_device_from_uid(const char *uid)
{
    OA_HAND_ON(omp_get_device_from_uid, uid);
    int count = oa_target_count();
    for (int number = 0; uid && number <= count; number++)
        if (strcmp(uid, number < count ? oa_targets[number].device.uid : host_uid) == 0)
            return number;
    return OA_INVALID_DEVICE;
}

/* ---- Associating ---- */

static struct oa_table *table_for(const char *routine, const void *host, int device)
{
    struct oa_target *target;
    if (!oa_routine_target(routine, device, &target))
        return NULL;
    if (!target || !host || (uintptr_t)host == UINTPTR_MAX) {
        oa_routine_refuse(routine, target ? "the host pointer is null" : "the device is the host");
        return NULL;
    }
    oa_target_prepare(target);
    return target->table;
}

/* Only one that has succeeded is told. */
static void tell_association(const char *routine, const void *caller, int device,
                             struct oa_operation operation)
{
    struct oa_call call;
    if (!oa_is_observed())
        return;
    operation.device = &oa_targets[device].device;
    oa_observe_escape(operation.device);
    oa_call_begin(&call, routine, caller, operation);
    oa_call_end(&call);
}

OA_PUBLIC int omp_target_associate_ptr(const void *host, const void *buffer, size_t size,
                                       size_t offset, int device)
{
    OA_HAND_ON(omp_target_associate_ptr, host, buffer, size, offset, device);
    struct oa_complaint complaint;
    struct oa_table *table = table_for(__func__, host, device);
    if (!table)
        return OA_ROUTINE_FAILED;
    if (!buffer)
        return oa_routine_refuse(__func__, "the device pointer is null");
    if (size == 0 || size > UINTPTR_MAX - (uintptr_t)host)
        return oa_routine_refuse(__func__, "the size is zero, or runs past the last address");
    if (oa_fixed_add(table, OA_ASSOCIATED, oa_range_at((uintptr_t)host, size),
                     (uintptr_t)buffer + offset, NULL, &complaint) == OA_OK) {
        tell_association(__func__, OA_CALLER, device,
                         (struct oa_operation){OA_ASSOCIATE, .host = (uintptr_t)host,
                                               .address = (uintptr_t)buffer + offset,
                                               .size = size});
        return 0;
    }
    oa_warn("%s: %p on device %d: %s", __func__, host, device, complaint.text);
    return OA_ROUTINE_FAILED;
}

OA_PUBLIC int omp_target_disassociate_ptr(const void *host, int device)
{
    OA_HAND_ON(omp_target_disassociate_ptr, host, device);
    struct oa_complaint complaint;
    struct oa_table *table = table_for(__func__, host, device);
    if (!table)
        return OA_ROUTINE_FAILED;
    if (oa_fixed_remove(table, OA_ASSOCIATED, (uintptr_t)host, 0, &complaint) == OA_OK) {
        tell_association(__func__, OA_CALLER, device,
                         (struct oa_operation){OA_DISASSOCIATE, .host = (uintptr_t)host});
        return 0;
    }
    oa_warn("%s: %p on device %d: %s", __func__, host, device, complaint.text);
    return OA_ROUTINE_FAILED;
}
