// new and delete, under an allocator that has less than 200 MiB and no fallback. The suite also
// builds this as the library of a C program, which changes whose operators come next.
#include <cstdint>
#include <new>
#include <vector>

#include "abi/loading/require.h"
#include "probe.h"

namespace
{

struct alignas(512) Aligned {
    char bytes[1024];
};

constexpr std::size_t too_much = std::size_t{200} << 20;
int handler_calls;

template <typename Type> void expect_placed_in_every_form()
{
    Type *const blocks[] = {new Type(), new (std::nothrow) Type(), new Type[300](),
                            new (std::nothrow) Type[300]()};
    for (Type *block : blocks)
        REQUIRE(is_placed(block) && reinterpret_cast<std::uintptr_t>(block) % alignof(Type) == 0);
    delete blocks[0];
    delete blocks[1];
    delete[] blocks[2];
    delete[] blocks[3];
}

template <typename Type> void expect_refusal_in_every_form()
{
    handler_calls = 0;
    std::set_new_handler([] {
        handler_calls++;
        std::set_new_handler(nullptr);
    });
    bool thrown = false;
    try {
        std::vector<Type>().reserve(too_much / sizeof(Type));
    } catch (const std::bad_alloc &) {
        thrown = true;
    }
    REQUIRE(thrown && handler_calls == 1);
    /* Volatile, or the compiler may drop the request. */
    Type *volatile refused = new (std::nothrow) Type[too_much / sizeof(Type)];
    REQUIRE(!refused);
}

} // namespace

int main()
{
    expect_placed_in_every_form<double>();
    expect_placed_in_every_form<Aligned>();
    expect_refusal_in_every_form<double>();
    expect_refusal_in_every_form<Aligned>();
    return 0;
}
