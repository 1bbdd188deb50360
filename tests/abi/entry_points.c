/* The names that compilers call, called directly. They must share one heap with omp_alloc. */
#include <dlfcn.h>

#include "support/openmp.h"

/* The library declares these with its own names for the same machine types. */
#ifdef __clang__
#pragma clang attribute push(__attribute__((no_sanitize("function"))), apply_to = function)
#endif

/* No one runtime has all of them, so an unmodified program could not be linked against them. */
static void *find(const char *name)
{
    void *address = dlsym(RTLD_DEFAULT, name);
    if (!address)
        FAIL("%s is not exported", name);
    return address;
}

/* NOLINTNEXTLINE(bugprone-macro-parentheses): the arguments are parts of a type */
#define CALL(result, name, parameters) ((result(*) parameters)find(#name))

/* libomp's number for the calling thread, which a program on libgomp does not have. */
static int thread_number(void)
{
    int (*ask)(void *) = (int (*)(void *))dlsym(RTLD_DEFAULT, "__kmpc_global_thread_num");
    return ask ? ask(NULL) : 0;
}

CASE(the_names_of_libomp)
{
    int self = thread_number();
    handle pool = CALL(handle, __kmpc_init_allocator, (int, uintptr_t, int, omp_alloctrait_t *))(
        self, 0, TRAITS(POOL_SIZE(1000), OR_NULL));
    void *plain = CALL(void *, __kmpc_alloc, (int, size_t, handle))(self, 100, made(pool));
    void *alias = CALL(void *, __kmpc_allocate, (int, size_t, handle))(self, 50, pool);
    void *aligned =
        CALL(void *, __kmpc_aligned_alloc, (int, size_t, size_t, handle))(self, 4096, 200, pool);
    void *zeroed = CALL(void *, __kmpc_calloc, (int, size_t, size_t, handle))(self, 30, 10, pool);
    CHECK(is_aligned(aligned, 4096) && is_zeroed(zeroed, 300) && has_room_for_exactly(pool, 350));

    plain = CALL(void *, __kmpc_realloc,
                 (int, void *, size_t, handle, handle))(self, fill(plain, 100, 3), 400, pool, pool);
    CHECK(is_intact(plain, 100, 3) && has_room_for_exactly(pool, 50));
    CALL(void, __kmpc_free, (int, void *, handle))(self, plain, omp_null_allocator);
    omp_free(alias, pool);
    CHECK(has_room_for_exactly(pool, 500));

    CALL(void, __kmpc_destroy_allocator, (int, handle))(self, pool);
    CHECK(!grants(pool, 1));
    EXPECT_MESSAGE("allocator");
}

CASE(the_default_allocator_under_the_names_of_libomp)
{
    handle pool = make_pool(100);
    CALL(void, __kmpc_set_default_allocator, (int, handle))(thread_number(), pool);
    CHECK(omp_get_default_allocator() == pool && has_room_for_exactly(omp_null_allocator, 100));
    omp_set_default_allocator(omp_const_mem_alloc);
    CHECK(CALL(handle, __kmpc_get_default_allocator, (int))(thread_number()) ==
          omp_const_mem_alloc);
}

CASE(the_names_of_libgomp)
{
    void *(*allocate)(size_t, size_t, handle) = CALL(void *, GOMP_alloc, (size_t, size_t, handle));
    handle pool = make_pool(1000);
    void *block = allocate(2048, 600, pool);
    CHECK(is_aligned(block, 2048) && has_room_for_exactly(pool, 400));
    CALL(void, GOMP_free, (void *, handle))(block, omp_null_allocator);
    CHECK(has_room_for_exactly(pool, 1000));
    /* A variable of no size is not a failure. */
    CHECK(!allocate(8, 0, pool));
}

/* libgomp's Fortran module passes a handle by reference, and libomp's by value. */
#ifdef __clang__
#define FORTRAN_HANDLE(variable) ((uintptr_t)(variable))
#else
#define FORTRAN_HANDLE(variable) ((uintptr_t)&(variable))
#endif

CASE(the_fortran_names)
{
    omp_memspace_handle_t space = omp_default_mem_space;
    omp_alloctrait_t traits[] = {POOL_SIZE(100), OR_NULL};
    /* The second number shows a read of eight bytes. */
    int32_t count[] = {COUNT(traits), -1};
    handle pool =
        CALL(handle, omp_init_allocator_, (void *, void *, void *))(&space, count, traits);
    CALL(void, omp_set_default_allocator_, (uintptr_t))(FORTRAN_HANDLE(pool));
    CHECK(CALL(handle, omp_get_default_allocator_, (void))() == made(pool));
    CHECK(has_room_for_exactly(omp_null_allocator, 100));
    CALL(void, omp_destroy_allocator_, (uintptr_t))(FORTRAN_HANDLE(pool));
    CHECK(!grants(pool, 1));
    EXPECT_MESSAGE("allocator");
}

#ifdef __clang__
#pragma clang attribute pop
#endif
