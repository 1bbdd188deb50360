// What only C++ asks of the runtime: lambdas, references and `this`. The status names what failed.
struct Accumulator {
    int count, *values, &total;

    void run()
    {
#pragma omp target map(to : values[0 : count]) map(total)
        for (int i = 0; i < count; i++)
            total += values[i]++;
    }
};

int main()
{
    int values[] = {1, 2, 3}, *pointer = values, total = 0, scalar = 10, result = 0, first = 0;
    Accumulator{3, values, total}.run();
    if (total != 6 || values[0] != 1)
        return 1;

    auto change = [&scalar, pointer] { return pointer[1] += scalar++; };
#pragma omp target data map(to : pointer[0 : 3])
    {
#pragma omp target map(from : first)
        first = change();
#pragma omp target map(to : change) map(from : result) map(scalar)
        result = change();
    }
    if (first != 12)
        return 2;
    return result == 22 && values[1] == 2 && scalar == 11 ? 0 : 3;
}
