/* A fuzz target is a file that defines libFuzzer's entry point. scripts/fuzz links it to libFuzzer,
 * and `make check` to replay.c. Besides what the sanitizers find, it states what must hold. */
#ifndef TESTS_FUZZ_H
#define TESTS_FUZZ_H

#include <ctype.h>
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

/* In capitals, with spaces around each separator and a Windows line end. The caller frees it. */
static inline char *retype(const char *text)
{
    char *typed = malloc(3 * strlen(text) + sizeof "\r\n"), *end = typed;
    REQUIRE(typed);
    for (; *text; text++) {
        if (strchr(":;,=", *text))
            end += sprintf(end, " %c ", *text);
        else
            *end++ = (char)toupper((unsigned char)*text);
    }
    memcpy(end, "\r\n", sizeof "\r\n");
    return typed;
}

/* A refusal says something, on one line that a terminal shows as it is. */
static inline void require_reason(const char *text)
{
    REQUIRE(text[0] != '\0');
    for (; *text; text++)
        REQUIRE((unsigned char)*text >= ' ' && *text != '\x7f');
}

#endif
