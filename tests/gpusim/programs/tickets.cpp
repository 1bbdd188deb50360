// Usage: tickets STATUS | tickets unmapped
//
// Prints the order in which a GPU's threads take tickets, and exits with that status.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { THREADS = 256, CONSTRUCTED = 7 };

#pragma omp declare target
static volatile int initial = CONSTRUCTED;
static const int constructed = initial;
#pragma omp end declare target

int main(int count, char **arguments)
{
    int order[THREADS], next = 0, seen = 0, *unmapped = &seen;
    if (count != 2)
        return EXIT_FAILURE;
    if (strcmp(arguments[1], "unmapped") == 0) {
#pragma omp target is_device_ptr(unmapped)
        *unmapped = 1;
    }
#pragma omp target map(from : seen)
    seen = constructed;
#pragma omp target teams distribute parallel for num_teams(2) thread_limit(128) map(next, order)
    for (int thread = 0; thread < THREADS; thread++) {
        int ticket;
#pragma omp atomic capture
        ticket = next++;
        order[ticket] = thread;
    }
    for (int thread : order)
        printf("%d\n", thread);
    return seen == CONSTRUCTED ? (int)strtol(arguments[1], NULL, 10) : EXIT_FAILURE;
}
