/* The allocate clause and directive, as the compiler at hand translates them. */
#include "support/openmp.h"
#include "support/tasks.h"

/* The analyzer does not see that a clause reads its allocator.
 * NOLINTBEGIN(clang-analyzer-deadcode.DeadStores) */

CASE(private_copies_are_charged_until_the_region_ends)
{
    handle pool = make_pool(50000);
    char copy[20000];
#pragma omp parallel num_threads(2) private(copy) allocate(pool : copy)
    {
        fill(copy, sizeof copy, omp_get_thread_num());
#pragma omp barrier
#pragma omp single
        CHECK(has_room_for_exactly(pool, 10000));
        CHECK(is_intact(copy, sizeof copy, omp_get_thread_num()));
    }
    CHECK(has_room_for_exactly(pool, 50000));
}

/* clang 14 passes only the low 32 bits of the handle, and extends their sign. */
CASE(late_handles_survive_a_clause)
{
    for (int i = 0; i < 20000; i++)
        omp_destroy_allocator(make_pool(1));
    handle late = MAKE(ALIGNMENT(4 * KIB));
    int value = 42;
#pragma omp parallel num_threads(2) firstprivate(value) allocate(late : value)
    CHECK(is_aligned(&value, 4 * KIB) && value == 42);
}

CASE(reduction_and_lastprivate_copies)
{
    handle pool = MAKE(POOL_SIZE(KIB), ALIGNMENT(512), OR_NULL);
    long sum = 0, last = 0;
#pragma omp parallel num_threads(3)
#pragma omp for reduction(+ : sum) lastprivate(last) allocate(pool : sum, last)
    for (long i = 1; i <= 100; i++) {
        CHECK(is_aligned(&sum, 512) && is_aligned(&last, 512));
        sum += i;
        last = i;
    }
    CHECK(sum == 5050 && last == 100 && has_room_for_exactly(pool, KIB));
}

CASE(copies_in_tasks_are_given_back)
{
    handle pool = make_pool(MIB);
#pragma omp parallel num_threads(2)
    {
#pragma omp single nowait
        for (size_t seed = 0; seed < 50; seed++) {
            char copy[300];
            fill(copy, sizeof copy, seed);
#pragma omp task firstprivate(copy) allocate(pool : copy)
            CHECK(is_intact(copy, sizeof copy, seed));
        }
        wait_until_tasks_are_made();
    }
    CHECK(has_room_for_exactly(pool, MIB));
}

/* Generated code does not test for NULL, so null_fb must act as abort_fb. */
CASE(a_copy_that_does_not_fit_ends_the_program)
{
    handle pool = make_pool(KIB);
    char copy[4800];
    int status;
    IN_CHILD (status) {
#pragma omp parallel num_threads(1) private(copy) allocate(pool : copy)
        opaque_pointer(copy);
    }
    CHECK(was_aborted(status));
    EXPECT_MESSAGE("4800");
}

#ifdef __clang__

CASE(the_directive_charges_until_the_scope_ends)
{
    handle pool = make_pool(1000);
    {
        char variable[800];
#pragma omp allocate(variable) allocator(pool)
        fill(variable, sizeof variable, 0);
        CHECK(has_room_for_exactly(pool, 200));
    }
    CHECK(has_room_for_exactly(pool, 1000));
}

CASE(the_directive_aligns)
{
    char variable[100];
#pragma omp allocate(variable) allocator(omp_large_cap_mem_alloc) align(8192)
    CHECK(is_aligned(variable, 8192));
}

/* clang allocates and frees these with a null handle. */
CASE(dependence_objects)
{
    int value = 0;
    omp_depend_t dependence;
#pragma omp depobj(dependence) depend(inout : value)
#pragma omp parallel num_threads(2)
    {
#pragma omp single nowait
        for (int i = 0; i < 10; i++) {
#pragma omp task depend(depobj : dependence) shared(value)
            CHECK(value++ == i);
        }
        wait_until_tasks_are_made();
    }
#pragma omp depobj(dependence) destroy
    CHECK(value == 10);
}

#else

/* clang leaves such a variable on the stack. */
CASE(a_clause_without_an_allocator_uses_the_default)
{
    int value = 42;
    omp_set_default_allocator(MAKE(ALIGNMENT(4 * KIB)));
#pragma omp parallel num_threads(2) firstprivate(value) allocate(value)
    CHECK(is_aligned(&value, 4 * KIB) && value == 42);
}

CASE(the_clause_aligns)
{
    char copy[100];
#pragma omp parallel num_threads(2) private(copy)                                                  \
    allocate(allocator(omp_large_cap_mem_alloc), align(8192) : copy)
    CHECK(is_aligned(copy, 8192));
}

#endif

/* NOLINTEND(clang-analyzer-deadcode.DeadStores) */
