/* The little that the cases for both drivers need of one. cuda.c and hsa.c each define it. */
#ifndef STAND_IN_CASES_DRIVER_H
#define STAND_IN_CASES_DRIVER_H

#include <stdint.h>

#include "stand_in/stand_in.h"
#include "support/case.h"

extern const struct driver {
    const char *name, *allocating_call;
    int out_of_memory, trap, bad_address, wrong_gpu, bad_image;
} driver;

void start_driver(void);
void stop_driver(void);

/* Device memory of GPU 0, or pinned memory that it may use. */
int try_to_allocate(enum stand_in_memory kind, size_t size, void **result);
void release(void *memory);
void *register_memory(void *host, size_t size); /* gives the GPU's address */
void unregister_memory(void *host);

int try_to_load(const void *image, size_t size);
void unload(void);
void *find_variable(const char *name, size_t *size); /* NULL if there is none */

/* These are in one order, as on a stream. */
void queue_copy(void *to, const void *from, size_t size);
void queue_kernel(const char *name, uint32_t teams, uint32_t threads, void *argument);
int wait_for_work(void);

/* ---- fixture.c ---- */

extern const struct stand_in *stand_in;

/* Starts the driver. Only the cases about leaks bother to give everything back. */
void begin(void);
uint64_t *allocate(enum stand_in_memory kind, size_t size);
const void *read_image(size_t *size);
void load(void);
uint64_t peek(const void *address);

/* The rest of the case runs in a child, which must end with that status, or minus that signal, and
 * have written the text on stderr. */
#define EXPECT_END(status, text)                                                                   \
    if (!is_child_that_ends(status, text))                                                         \
    return
#define EXPECT_BROKEN_RULE(text) EXPECT_END(STAND_IN_BROKEN_RULE, text)
bool is_child_that_ends(int wanted, const char *text);

#endif
