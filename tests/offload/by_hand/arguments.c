/* The memory routines' answers to unusual and wrong arguments. */
#include <string.h>

#include "calls.h"

void *llvm_omp_target_alloc_host(size_t size, int device);
void *llvm_omp_target_alloc_shared(size_t size, int device);
int omp_target_is_accessible(const void *pointer, size_t size, int device);
const char *omp_get_uid_from_device(int device);
int omp_target_memcpy_async(void *to, const void *from, size_t size, size_t to_offset,
                            size_t from_offset, int to_device, int from_device, int count,
                            void *objects);
int omp_target_memcpy_rect(void *to, const void *from, size_t element, int dimensions,
                           const size_t *volume, const size_t *to_offsets,
                           const size_t *from_offsets, const size_t *to_shape,
                           const size_t *from_shape, int to_device, int from_device);

enum { HOST = 4, NO_DEVICE = 99 };

#define REFUSED(failure, text) (CHECK(failure), EXPECT_MESSAGE(text))

CASE(host_and_shared_memory_suit_both_sides)
{
    __tgt_register_lib(read_binary());
    for (int device = 0; device <= HOST; device += HOST) {
        void *blocks[] = {llvm_omp_target_alloc_host(100, device),
                          llvm_omp_target_alloc_shared(100, device)};
        for (size_t i = 0; i < COUNT(blocks); i++) {
            CHECK(omp_target_is_accessible(blocks[i], 100, 0));
            omp_target_free(memset(blocks[i], 1, 100), device);
        }
    }
}

CASE(each_routine_names_a_device_that_is_not_there)
{
    long data = 0, copy = 0;
    __tgt_register_lib(read_binary());
    REFUSED(!llvm_omp_target_alloc_host(1, NO_DEVICE), "99");
    REFUSED(!llvm_omp_target_alloc_shared(1, NO_DEVICE), "99");
    REFUSED(!omp_target_is_accessible(&data, 1, NO_DEVICE), "99");
    REFUSED(!omp_get_uid_from_device(NO_DEVICE), "99");
    REFUSED(omp_target_associate_ptr(&data, &copy, 1, 0, NO_DEVICE), "99");
    REFUSED(omp_target_disassociate_ptr(&data, NO_DEVICE), "99");
    REFUSED(omp_target_memcpy_async(&data, &copy, 1, 0, 0, NO_DEVICE, HOST, 0, NULL), "99");
}

CASE(an_association_needs_two_real_ends)
{
    long data = 0, copy = 0;
    __tgt_register_lib(read_binary());
    REFUSED(omp_target_associate_ptr(NULL, &copy, 1, 0, 0), "host pointer is null");
    REFUSED(omp_target_associate_ptr(&data, NULL, 1, 0, 0), "device pointer is null");
    REFUSED(omp_target_associate_ptr(&data, &copy, 1, 0, HOST), "device is the host");
    REFUSED(omp_target_associate_ptr(&data, &copy, 0, 0, 0), "size is zero");
    REFUSED(omp_target_associate_ptr(&data, &copy, SIZE_MAX, 0, 0), "last address");
    CHECK(!omp_get_mapped_ptr(&data, 0));
}

CASE(a_box_is_checked_before_it_is_copied)
{
    long data = 1, copy = 2;
    const size_t one[] = {1, 1}, zero[] = {0, 0}, vast[] = {SIZE_MAX / 2, SIZE_MAX / 2};
    __tgt_register_lib(read_binary());
    REFUSED(omp_target_memcpy_rect(&data, &copy, 8, 0, one, zero, zero, one, one, HOST, HOST),
            "dimensions, not 0");
    REFUSED(omp_target_memcpy_rect(&data, &copy, 8, 2, NULL, zero, zero, one, one, HOST, HOST),
            "are null");
    REFUSED(omp_target_memcpy_rect(&data, &copy, 8, 2, one, zero, zero, vast, one, HOST, HOST),
            "overflows");
    CHECK(data == 1);
}

CASE(without_libomp_a_deferred_copy_is_done_at_once)
{
    long data = 1, copy = 2;
    __tgt_register_lib(read_binary());
    CHECK(omp_target_memcpy_async(&data, &copy, sizeof data, 0, 0, HOST, HOST, 0, NULL) == 0);
    CHECK(data == 2);
}
