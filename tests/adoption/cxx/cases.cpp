/* ompalloc.hpp. The argument names a case; without one, the names are listed. */
#include <ompalloc.hpp>

#include <cstring>
#include <list>
#include <memory>
#include <omp.h>
#include <string>
#include <vector>

#include "abi/loading/require.h"

using ompalloc::allocator;
using ompalloc::memory_resource;
using ompalloc::unique_handle;
template <class T> using vector = std::vector<T, allocator<T>>;

static_assert(!std::is_copy_constructible_v<unique_handle> &&
              !std::is_copy_assignable_v<unique_handle> &&
              std::is_nothrow_move_assignable_v<unique_handle>);
static_assert(!std::is_constructible_v<allocator<int>, unique_handle> &&
                  !std::is_constructible_v<memory_resource, unique_handle>,
              "a temporary would leave a destroyed handle behind");
static_assert(!std::is_convertible_v<unique_handle &, double>);

static unique_handle make_pool(std::size_t bytes)
{
    return {OA_SPACE_DEFAULT, {{OA_TRAIT_POOL_SIZE, bytes}, {OA_TRAIT_FALLBACK, OA_FALLBACK_NULL}}};
}

template <class Exception, class Action> static Exception thrown_by(Action action)
{
    try {
        action();
    } catch (const Exception &exception) {
        return exception;
    }
    std::abort();
}

static void containers_use_their_allocator()
{
    unique_handle pool = make_pool(1 << 20);
    vector<double> values(1000, pool);
    std::list<int, allocator<int>> nodes(3, 7, pool);
    auto shared = std::allocate_shared<long>(allocator<long>(pool), 5);
    REQUIRE(values[999] == 0 && oa_owner(values.data()) == pool.get());
    REQUIRE(oa_owner(&nodes.back()) == pool.get() && oa_owner(shared.get()) == pool.get());
    REQUIRE(oa_owner(vector<double>(values).data()) == pool.get());
}

static void openmp_handles_and_the_default_serve()
{
    vector<int> values(10, allocator<int>(omp_large_cap_mem_alloc));
    REQUIRE(oa_owner(values.data()) == oa_large_cap_mem_alloc);
    omp_set_default_allocator(omp_const_mem_alloc);
    REQUIRE(oa_owner(vector<int>(10).data()) == oa_const_mem_alloc);
}

static void assignment_keeps_the_place_and_swap_exchanges_it()
{
    unique_handle near = make_pool(4096), far = make_pool(4096);
    vector<int> first(near), second(100, 7, far), third(50, 8, far);
    first = std::move(second);
    REQUIRE(first[99] == 7 && oa_owner(first.data()) == near.get());
    first = third;
    REQUIRE(first[49] == 8 && oa_owner(first.data()) == near.get());
    first.swap(third);
    REQUIRE(first.get_allocator() == allocator<char>(far) && oa_owner(first.data()) == far.get());
    REQUIRE(first.get_allocator() != third.get_allocator());
}

static void a_full_pool_throws_and_recovers()
{
    unique_handle pool = make_pool(4000);
    vector<int> values(1000, 1, pool);
    auto refusal = thrown_by<ompalloc::bad_alloc>([&] { values.push_back(2); });
    REQUIRE(refusal.status() == OA_POOL_FULL && values.size() == 1000);
    REQUIRE(std::strcmp(refusal.what(), oa_status_text(OA_POOL_FULL)) == 0);
    thrown_by<std::bad_alloc>([&] { values.push_back(2); });
    values = vector<int>(pool);
    REQUIRE(vector<int>(1000, pool).size() == 1000);
}

static void odd_requests()
{
    struct alignas(8192) page {
        char first;
    };
    vector<page> pages(3);
    REQUIRE(reinterpret_cast<std::uintptr_t>(pages.data()) % alignof(page) == 0);
    allocator<double> plain;
    REQUIRE(plain.allocate(0) != plain.allocate(0));
    thrown_by<std::bad_array_new_length>([&] { plain.allocate(SIZE_MAX / 8 + 1); });

    struct tree {
        vector<tree> children;
    } root;
    root.children.resize(2);
    REQUIRE(oa_owner(root.children.data()) == oa_default_mem_alloc);
}

static void a_handle_is_destroyed_once_by_its_last_owner()
{
    unique_handle first = make_pool(4096), second(OA_SPACE_DEFAULT, {});
    void *kept = oa_alloc(8, first.get()), *lost = oa_alloc(8, second.get());
    second = std::move(first);
    REQUIRE(oa_owner(kept) == second.get() && oa_usable_size(lost) == 0);
    oa_allocator released = second.release();
    REQUIRE(second.get() == oa_null_allocator && oa_owner(kept) == released);
    unique_handle::adopt(released);
    REQUIRE(oa_usable_size(kept) == 0);
}

static void a_bad_trait_throws_with_a_message()
{
    auto refusal = thrown_by<ompalloc::error>(
        [] { unique_handle odd(OA_SPACE_DEFAULT, {{OA_TRAIT_ALIGNMENT, 48}}); });
    REQUIRE(refusal.status() == OA_BAD_TRAIT);
}

static void a_resource_serves_nested_containers()
{
    unique_handle pool = make_pool(1 << 16);
    memory_resource resource(pool), twin(pool.get()), other;
    {
        std::pmr::vector<std::pmr::string> names(&resource);
        names.emplace_back(1000, 'x');
        REQUIRE(oa_owner(names[0].data()) == pool.get());
        thrown_by<ompalloc::bad_alloc>([&] { names.emplace_back(1 << 16, 'x'); });
    }
    REQUIRE(resource == twin && resource != other && other != *std::pmr::new_delete_resource());
    twin.deallocate(resource.allocate(1 << 16), 1 << 16);
    for (std::size_t alignment = 1; alignment <= 1 << 20; alignment *= 2)
        REQUIRE(reinterpret_cast<std::uintptr_t>(resource.allocate(alignment % 3 - 1, alignment)) %
                    alignment ==
                0);
}

static void a_handle_is_named_and_counted()
{
    REQUIRE(oa_start_counting() == OA_OK);
    unique_handle pool = make_pool(4096);
    char name[OA_MAX_NAME + 1];
    pool.set_name("halo");
    REQUIRE(oa_get_allocator_name(pool.get(), name, sizeof name) == OA_OK &&
            std::strcmp(name, "halo") == 0);
    std::vector<char, ompalloc::allocator<char>> bytes(100, pool);
    REQUIRE(pool.counter(OA_COUNTER_LIVE_BYTES) == 100);
}

static void an_absent_gpu_throws_with_a_message()
{
    auto refusal =
        thrown_by<ompalloc::error>([] { ompalloc::gpu_space(OA_GPU_CUDA, 999, OA_GPU_MANAGED); });
    REQUIRE(refusal.status() == OA_UNAVAILABLE);
}

#define ENTRY(function) {#function, function}

int main(int argc, char **argv)
{
    const std::pair<const char *, void (*)()> cases[] = {
        ENTRY(containers_use_their_allocator),
        ENTRY(openmp_handles_and_the_default_serve),
        ENTRY(assignment_keeps_the_place_and_swap_exchanges_it),
        ENTRY(a_full_pool_throws_and_recovers),
        ENTRY(odd_requests),
        ENTRY(a_handle_is_destroyed_once_by_its_last_owner),
        ENTRY(a_bad_trait_throws_with_a_message),
        ENTRY(a_handle_is_named_and_counted),
        ENTRY(an_absent_gpu_throws_with_a_message),
        ENTRY(a_resource_serves_nested_containers)};
    for (auto [name, body] : cases) {
        if (argc == 1)
            std::puts(name);
        else if (std::strcmp(name, argv[1]) == 0)
            return body(), 0;
    }
    return argc != 1;
}
