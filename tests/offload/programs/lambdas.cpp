// What lambdas capture must lead to the device's data. The status is the line that failed.
#ifdef SHARED
#pragma omp requires unified_shared_memory
#endif

#define CHECK(condition)                                                                           \
    if (!(condition))                                                                              \
    return __LINE__

// The ways in which portability layers hand a loop's body to a region.
template <class Body> static void for_all_mapped(int count, Body body)
{
#pragma omp target teams distribute parallel for map(to : body)
    for (int i = 0; i < count; i++)
        body(i);
}

template <class Body> static void for_all_private(int count, Body body)
{
#pragma omp target teams distribute parallel for firstprivate(body)
    for (int i = 0; i < count; i++)
        body(i);
}

template <class Body> static void for_all_implicit(int count, const Body &body)
{
#pragma omp target teams distribute parallel for
    for (int i = 0; i < count; i++)
        body(i);
}

struct Field {
    long cells[4] = {10, 20, 30, 40}, shift = 5;

    int with_this()
    {
        long got = 0;
        auto change = [this](int i) { return cells[i] += shift; };
#pragma omp target map(this[0 : 1]) map(from : got)
        got = change(2);
        CHECK(got == 35 && cells[2] == 35);
#pragma omp target map(from : got)
        got = change(2);
        CHECK(got == 40 && cells[2] == 40);
        return 0;
    }

    int with_a_copy_of_this()
    {
        long got = 0, more = 1;
        auto read = [*this, &more](int i) { return cells[i] + shift + more; };
        shift = 0;
#pragma omp target map(from : got)
        got = read(0);
        CHECK(got == 16);
        return 0;
    }

    int in_loops(long *weights)
    {
        long factor = 2;
        // The writes are lost unless they go to the device's copy.
#pragma omp target data map(this[0 : 1]) map(weights[0 : 4])
        {
            auto body = [this, weights, factor](int i) { cells[i] += factor * weights[i]++; };
            for_all_mapped(4, body);
            for_all_private(4, body);
            for_all_implicit(4, body);
            for_all_mapped(4, [&](int i) { cells[i] += weights[i]++; });
            for_all_private(4, [&](int i) { cells[i] += weights[i]++; });
        }
        CHECK(cells[3] == 40 + 2 * (1 + 2 + 3) + 4 + 5 && weights[3] == 6);
        return 0;
    }

    int with_only_a_member_mapped()
    {
#pragma omp target data map(shift)
        for_all_private(1, [this](int) { shift++; });
        CHECK(shift == 6);
        return 0;
    }

    int nested(long *weights)
    {
        long scalar = 100, got = 0;
        auto inner = [this, &scalar, weights](int i) { return cells[i] += weights[i]++ + scalar; };
        auto by_reference = [&inner](int i) { return inner(i); };
        auto by_copy = [inner](int i) { return inner(i); };
#pragma omp target data map(this[0 : 1]) map(weights[0 : 4])
#pragma omp target map(from : got)
        got = by_reference(0) + by_copy(1);
        CHECK(got == 111 + 121 && cells[0] == 111 && cells[1] == 121 && weights[1] == 2);
        return 0;
    }
};

// Its copy is smaller than a pointer.
struct Letter {
    char code = 'a';

    int with_a_copy_of_this()
    {
        char got = 0;
        auto next = [*this] { return static_cast<char>(code + 1); };
#pragma omp target map(from : got)
        got = next();
        CHECK(got == 'b');
        return 0;
    }
};

int main()
{
    long first[4] = {1, 1, 1, 1}, second[4] = {1, 1, 1, 1};
    const int lines[] = {Field().with_this(),     Field().with_a_copy_of_this(),
                         Field().in_loops(first), Field().with_only_a_member_mapped(),
                         Field().nested(second),  Letter().with_a_copy_of_this()};
    for (const int line : lines)
        if (line != 0)
            return line;
    return 0;
}
