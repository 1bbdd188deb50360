/* The simulator's engine, as a stand-in driver sees it.
 *
 * The stand-in's device process opens the library that GPUSIM_ENGINE names, and finds the table
 * below under the symbol `gpusim_engine`. Device code then runs in that process, and reaches just
 * the memory that is mapped there. One thread at a time may call the engine. It claims the
 * addresses from 0x50000000 to 0x78000000, and handles fatal signals while a kernel runs. */
#ifndef GPUSIM_ENGINE_H
#define GPUSIM_ENGINE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct gpusim_module;
struct gpusim_kernel;

/* With any but GPUSIM_OK, the engine has printed a line "gpusim: ..." on stderr. */
enum gpusim_status {
    GPUSIM_OK,
    GPUSIM_BAD_LAUNCH,  /* sizes that the GPU would refuse; nothing ran */
    GPUSIM_TRAP,        /* the kernel executed a trap, or failed an assertion */
    GPUSIM_BAD_ADDRESS, /* it touched memory that a GPU thread cannot reach */
    GPUSIM_MISUSE,      /* it did what the GPU leaves undefined */
    GPUSIM_DEADLOCK,    /* it would never end */
};

struct gpusim_launch {
    uint32_t teams[3];
    uint32_t threads[3]; /* of each team */
    uint32_t dynamic_shared_bytes;
    const void *arguments; /* packed as on the GPU; AMD's hidden arguments are not needed */

    /* Optional, and called from a signal handler: true if it has mapped the address. */
    bool (*reach)(uintptr_t address);
};

struct gpusim_engine {
    /* Loads the CPU's form of a real image, which is a cubin or an AMD code object. Each load has
     * globals of its own. Returns NULL, with a message, if scripts/gpusim did not build it. */
    struct gpusim_module *(*load)(const void *image, size_t size);
    void (*unload)(struct gpusim_module *module);

    /* One in the shared object that holds the module's code and variables. */
    const void *(*address)(const struct gpusim_module *module);

    /* Both return NULL, silently, for an unknown name. A kernel's name has no ".kd". The address
     * of a global is valid in the calling process only. */
    void *(*global)(struct gpusim_module *module, const char *name, size_t *size);
    const struct gpusim_kernel *(*kernel)(struct gpusim_module *module, const char *name);

    /* Runs the kernel to its end. What NVIDIA's vprintf printed is on stdout by then. */
    enum gpusim_status (*launch)(const struct gpusim_kernel *kernel,
                                 const struct gpusim_launch *launch);
};

#endif
