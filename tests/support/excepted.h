/* EXCEPT_CASES holds shell patterns, separated by spaces, for the cases that are not to run. */
#ifndef TESTS_EXCEPTED_H
#define TESTS_EXCEPTED_H

#include <fnmatch.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

static inline bool is_excepted(const char *name)
{
    char pattern[256];
    int length;
    for (const char *rest = getenv("EXCEPT_CASES");
         rest && sscanf(rest, "%255s%n", pattern, &length) == 1; rest += length)
        if (fnmatch(pattern, name, 0) == 0)
            return true;
    return false;
}

#endif
