/* A fuzz target is a file that defines libFuzzer's entry point. scripts/fuzz links it to libFuzzer,
 * and `make check` to replay.c. Besides what the sanitizers find, it states what must hold. */
#ifndef TESTS_FUZZ_H
#define TESTS_FUZZ_H

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

#define REQUIRE(condition)                                                                         \
    ((condition) ? (void)0                                                                         \
                 : (fprintf(stderr, "%s:%d: does not hold: %s\n", __FILE__, __LINE__, #condition), \
                    abort()))

/* The input as a variable's value, which ends at its first zero. The caller frees it. */
static inline char *as_string(const uint8_t *bytes, size_t size)
{
    char *string = strndup((const char *)bytes, size);
    REQUIRE(string);
    return string;
}

/* A refusal says something, on one line that a terminal shows as it is. */
static inline void require_reason(const char *text)
{
    REQUIRE(text[0] != '\0');
    for (; *text; text++)
        REQUIRE((unsigned char)*text >= ' ' && *text != '\x7f');
}

#endif
