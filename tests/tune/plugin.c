/* A library that a program opens after it has started. It never frees its block. */
#include <stdlib.h>
#include <string.h>

void *make_table(void)
{
    void *table = malloc(1 << 20); /* TABLE */
    return table ? memset(table, 1, 1 << 20) : NULL;
}
