// The standard library's frames lie between the program's line and the allocator.
#include <ompalloc.hpp>
#include <vector>

int main()
{
    std::vector<double, ompalloc::allocator<double>> field(100000); /* VECTOR */
    return field.back() != 0;
}
