// The C and C++ libraries in kernels. Most functions here run on the host, with its libraries, and
// in a kernel, and both must note the same numbers.
#undef NDEBUG
#include <algorithm>
#include <array>
#include <cassert>
#include <cmath>
#include <complex>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <numeric>
#include <omp.h>
#include <vector>

namespace
{

enum { THREADS = 70, TEAMS = 3, MOST_NOTES = 400 };

struct notes {
    double values[MOST_NOTES];
    int count;

    void add(double value)
    {
        assert(count < MOST_NOTES);
        values[count++] = value;
    }
    void add_sign(int order)
    {
        add((order > 0) - (order < 0));
    }
    void add_place(const void *found, const char *start)
    {
        add(found ? static_cast<double>(static_cast<const char *>(found) - start) : -1);
    }
    void add_bytes(const char *bytes, size_t size)
    {
        add(std::accumulate(bytes, bytes + size, 0U, [](unsigned sum, char byte) {
            return sum * 31 + static_cast<unsigned char>(byte);
        }));
    }
};

// ONE is 1, which the optimiser does not know.
void strings(notes &seen, size_t one)
{
    char text[40] = "the cat\xe9 sat", other[40];
    const char *start = text + one - 1;
    std::memset(other, '#', sizeof other * one);
    std::memcpy(other + 1, start, 7 * one);
    std::memmove(other + 3, other + 1, 9 * one);
    std::memmove(other, other + 2, 5 * one);
    seen.add_bytes(other, sizeof other);
    std::strncpy(other, start + 9, 6 * one);
    seen.add_bytes(other, sizeof other);
    // NOLINTNEXTLINE(clang-analyzer-security.insecureAPI.strcpy): they are what is tested
    std::strncat(std::strcat(std::strcpy(other, start), start + 8), start, 2 * one);
    seen.add_bytes(other, sizeof other);
    for (size_t i = 0; i <= std::strlen(start); i++) {
        seen.add_sign(std::strcmp(start + i, other + 4));
        seen.add_sign(std::strncmp(start + i, other + 4, i));
        seen.add_sign(std::memcmp(start + i, other + 4, 4 * one));
        seen.add_place(std::strchr(start, text[i]), text);
        seen.add_place(std::strrchr(start, text[i]), text);
        seen.add_place(std::memchr(start, text[i], 5 * one), text);
        seen.add_place(std::strstr(other + 1, start + i), other);
        seen.add_place(std::strpbrk(start + i, "hc"), text);
        seen.add(static_cast<double>(std::strspn(start + i, "the ") + 100 * strnlen(start, i)));
        seen.add(static_cast<double>(std::strcspn(start + i, "sc")));
    }
}

struct alignas(128) wide {
    size_t value;
};

void containers(notes &seen, size_t one)
{
    std::array<char, 50> from{}, to{};
    std::iota(from.begin(), from.end(), 1);
    std::fill(to.begin(), to.begin() + 30 * one, 'x');
    std::copy(from.begin(), from.begin() + 20 * one, to.begin() + 2);
    seen.add(std::equal(from.begin(), from.begin() + 20 * one, to.begin() + 2));
    seen.add(std::equal(from.begin(), from.begin() + 21 * one, to.begin() + 2));
    seen.add_bytes(to.data(), to.size());

    std::vector<int> numbers;
    while (numbers.size() < 40 * one)
        numbers.push_back(static_cast<int>(numbers.size() * 17 % 41));
    std::sort(numbers.begin(), numbers.end());
    seen.add(numbers.at(25 * one));
    auto aligned = std::make_unique<wide[]>(3 * one);
    seen.add(static_cast<double>(reinterpret_cast<uintptr_t>(aligned.get()) % alignof(wide)));
}

template <typename real> void complex_numbers(notes &seen, size_t one)
{
    const real unit = static_cast<real>(one), huge = unit * HUGE_VALF;
    const std::complex<real> numbers[] = {{3 * unit, -4}, {0.5, 2 * unit}, {huge, 1}, {0, 0}};
    for (auto left : numbers)
        for (auto right : numbers)
            for (auto result : {left * right, left / right}) {
                bool is_infinite = std::isinf(result.real()) || std::isinf(result.imag());
                seen.add(is_infinite ? HUGE_VAL : result.real());
                seen.add(is_infinite ? HUGE_VAL : result.imag());
            }
    for (auto result : {std::exp(numbers[1]), std::sqrt(numbers[0]), std::log(numbers[0])})
        seen.add(std::abs(result) + std::arg(result));
}

void use_everything(notes &seen, size_t one)
{
    strings(seen, one);
    containers(seen, one);
    complex_numbers<float>(seen, one);
    complex_numbers<double>(seen, one);
}

void the_libraries_agree_with_the_hosts(size_t one)
{
    static notes host, kernel;
    use_everything(host, one);
#pragma omp target map(kernel)
    use_everything(kernel, one);
    assert(kernel.count == host.count);
    for (int i = 0; i < host.count; i++) {
        double wanted = host.values[i], found = kernel.values[i];
        if (found == wanted || (std::isnan(found) && std::isnan(wanted)) ||
            std::fabs(found - wanted) < 1e-5)
            continue;
        std::printf("note %d is %g, and %g on the host\n", i, found, wanted);
        std::exit(1);
    }
}

// Its constructor takes long enough for other threads to arrive meanwhile.
struct slow {
    volatile int sum = 0;

    explicit slow(int *constructions)
    {
#pragma omp atomic
        ++*constructions;
        for (int i = 0; i < 100; i++)
            sum = sum + 1;
    }
    slow(const slow &) = delete;
    slow &operator=(const slow &) = delete;
    ~slow()
    {
        sum = 0;
    }
};

int sum_of_the_static(int *constructions)
{
    static slow kept(constructions);
    return kept.sum;
}

void a_local_static_is_made_once()
{
    int constructions = 0, total = 0;
#ifdef WITHOUT_GUARDS
#pragma omp target map(constructions)
    sum_of_the_static(&constructions);
#endif
#pragma omp target teams distribute parallel for num_teams(TEAMS) thread_limit(THREADS)            \
    map(constructions) reduction(+ : total)
    for (int i = 0; i < TEAMS * THREADS; i++)
        total += sum_of_the_static(&constructions);
    assert(constructions == 1 && total == 100 * TEAMS * THREADS);
}

} // namespace

int main(int argc, char ** /*unused*/)
{
    the_libraries_agree_with_the_hosts(argc);
    a_local_static_is_made_once();
}
