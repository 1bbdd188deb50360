/* An offload image, written out as clang would generate it. */

long counter = 7;

void add_one(void *environment, long *first, long *second)
{
    (void)environment;
    ++*first;
    ++*second;
}

void call_back(void *environment, long *data, void (*host_function)(long *data))
{
    (void)environment;
    host_function(data);
}
