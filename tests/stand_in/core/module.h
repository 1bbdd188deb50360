/* Loaded images, their symbols, and launches. Names and limits come from the real image. Variables
 * and code are the simulator's, unless STAND_IN_KERNELS=skip. */
#ifndef STAND_IN_MODULE_H
#define STAND_IN_MODULE_H

#include "../../gpusim/engine.h"
#include "../stand_in.h"
#include "image.h"
#include "store.h"
#include "work.h"

/* Perhaps the first member of a vendor's record. */
struct module {
    struct object object;
    struct image image; /* its header is NULL until one is loaded */
    int device;
    uint64_t remote; /* its handle in the GPU's process */
};

/* Likewise. */
struct symbol {
    struct object object;
    struct module *module;
    const Elf64_Sym *entry;
    struct span span; /* of a variable */
    uint64_t remote;  /* of a kernel */
};

/* For the clean_up of its object. */
void clean_up_module(void *record);

/* The module takes the image over. */
void load_module(struct module *module, int device, struct image image);

/* Each gives the same record every time. The rest of a new one is zeros. */
void *variable_of(struct module *module, const Elf64_Sym *entry, const char *name, size_t size);
void *kernel_of(struct module *module, const Elf64_Sym *entry, const char *name, size_t size);

/* Gives GPUSIM_OK, GPUSIM_TRAP or GPUSIM_BAD_ADDRESS. What would hang a GPU, or is undefined on
 * one, ends the process: an error could pass for the one that a test expects. */
enum gpusim_status run_kernel(const struct symbol *kernel, const struct stand_in_launch *launch,
                              const void *arguments, size_t size);

#endif
