/* Standard containers in a pool of fast memory, and polymorphic ones in the largest memory.
 *
 *     c++ -std=c++17 containers.cpp $(pkg-config --cflags --libs ompalloc) -o containers */
#include <cstdio>
#include <map>
#include <ompalloc.hpp>
#include <vector>

template <class T> using placed_vector = std::vector<T, ompalloc::allocator<T>>;

int main()
{
    ompalloc::unique_handle pool(
        OA_SPACE_LOW_LAT, {{OA_TRAIT_POOL_SIZE, 1 << 20}, {OA_TRAIT_FALLBACK, OA_FALLBACK_NULL}});
    placed_vector<double> field(100000, 1.0, pool);

    // The map hands its resource down to the vectors in it.
    ompalloc::memory_resource roomy(oa_large_cap_mem_alloc);
    std::pmr::map<int, std::pmr::vector<double>> history(&roomy);
    for (int step = 0; step < 3; step++)
        history[step].assign(field.begin(), field.end());

    try {
        field.resize(200000);
    } catch (const ompalloc::bad_alloc &refusal) {
        std::printf("the field stays at %zu cells: %s\n", field.size(), refusal.what());
    }
    return field.size() == 100000 && oa_owner(history[2].data()) == oa_large_cap_mem_alloc ? 0 : 1;
}
