/* cmocka tests that register themselves. The library is started before the first one runs, and the
 * checks in support/blocks.h and support/process.h may be used. */
#ifndef TESTS_UNIT_H
#define TESTS_UNIT_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "support/blocks.h"
#include "support/case.h"
#include "support/process.h"

void register_test(struct CMUnitTest test);

/* TEST(name) { ... } */
#define TEST(function)                                                                             \
    static void function(void **state);                                                            \
    __attribute__((constructor)) static void register_##function(void)                             \
    {                                                                                              \
        register_test((struct CMUnitTest)cmocka_unit_test(function));                              \
    }                                                                                              \
    static void function(__attribute__((unused)) void **state)

#endif
