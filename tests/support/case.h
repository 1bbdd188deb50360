/* Black-box test cases. A program made of them runs each in a fresh process:
 *
 *     PROGRAM [--label TEXT] [PATTERN]...   runs the cases that match, or all of them
 *     PROGRAM --list [PATTERN]...           only names them
 *     PROGRAM --here NAME 2<>FILE           runs one in this process, as under a debugger
 *
 * A case holds if its body returns, the process then exits cleanly, and every line that ompalloc
 * printed was expected. */
#ifndef TESTS_CASE_H
#define TESTS_CASE_H

#include <stdbool.h>
#include <stddef.h>

#define KIB ((size_t)1 << 10)
#define MIB ((size_t)1 << 20)
#define GIB ((size_t)1 << 30)
#define COUNT(array) (sizeof(array) / sizeof *(array))

struct test_case {
    const char *file, *name;
    void (*body)(void);
    const char *variable;  /* NAME=VALUE to start the process with */
    const char *launcher;  /* shell words to put before the program, such as "numactl -m 1" */
    void (*prepare)(void); /* runs before exec, to set what a process inherits */
    struct test_case *next;
};

void register_case(struct test_case *test);

/* CASE(name) { ... } or CASE(name, .variable = "NAME=VALUE") { ... } */
#define CASE(function, ...)                                                                        \
    static void function(void);                                                                    \
    __attribute__((constructor)) static void register_##function(void)                             \
    {                                                                                              \
        static struct test_case test = {                                                           \
            .file = __FILE__, .name = #function, .body = function, __VA_ARGS__};                   \
        register_case(&test);                                                                      \
    }                                                                                              \
    static void function(void)

/* These end the case as failed, from any thread. */
#define FAIL(...) fail_at(__FILE__, __LINE__, __VA_ARGS__)
#define CHECK(condition) ((condition) ? (void)0 : FAIL("does not hold: %s", #condition))

__attribute__((noreturn, format(printf, 3, 4))) void fail_at(const char *file, int line,
                                                             const char *format, ...);

/* ompalloc has printed exactly one line since the last of these calls, and it contains the text,
 * in any letter case. */
#define EXPECT_MESSAGE(...) expect_message_at(__FILE__, __LINE__, __VA_ARGS__)

__attribute__((format(printf, 3, 4))) void expect_message_at(const char *file, int line,
                                                             const char *format, ...);

/* Accepts the lines that ompalloc has printed since then, and counts them. */
int take_messages(void);

#endif
