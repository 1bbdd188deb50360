// Replaces only the plain new and delete, and keeps a header in each block. The standard says that
// the array, sized and nothrow forms call these. The suite also builds this as a library.
#include <cstdlib>
#include <new>
#include <string>

#include "abi/loading/require.h"
#include "probe.h"

namespace
{

constexpr std::size_t header = 16;
int live;

} // namespace

__attribute__((noinline)) void *operator new(std::size_t size)
{
    char *block = static_cast<char *>(std::malloc(header + size));
    REQUIRE(is_placed(block));
    live++;
    return block + header;
}

__attribute__((noinline)) void operator delete(void *block) noexcept
{
    live--;
    std::free(static_cast<char *>(block) - header);
}

int main()
{
    const int before = live;
    long *const blocks[] = {new long, new long[5], new (std::nothrow) long};
    {
        std::string text;
        text.resize(1000);
        REQUIRE(live == before + 4);
    }
    // NOLINTBEGIN(clang-analyzer-unix.MismatchedDeallocator): it sees through new, but not delete
    ::operator delete(blocks[0], sizeof(long));
    delete[] blocks[1];
    ::operator delete(blocks[2], std::nothrow);
    // NOLINTEND(clang-analyzer-unix.MismatchedDeallocator)
    REQUIRE(live == before);
    return 0;
}
