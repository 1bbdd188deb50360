#ifndef STAND_IN_HSA_EXECUTABLES_H
#define STAND_IN_HSA_EXECUTABLES_H

#include <msgpack.h>

#include "../core/module.h"
#include "runtime.h"

/* Its handle is the kernel object too. */
struct executable_symbol {
    struct symbol symbol;
    msgpack_object kernel; /* what the compiler says of it; nil for a variable */
};

/* False if the image has none. The result points into the image. */
bool read_metadata(const struct image *image, msgpack_unpacked *metadata);

/* All zeros if the map has no such key. */
msgpack_object member(msgpack_object map, const char *key);
uint32_t number(msgpack_object map, const char *key);
bool is_text(msgpack_object object, const char *text);

/* These stop the process if the GPU would go wrong. */
struct stand_in_launch check_dispatch(const hsa_kernel_dispatch_packet_t *packet,
                                      const struct executable_symbol *kernel, int device);
void check_arguments(const hsa_kernel_dispatch_packet_t *packet,
                     const struct executable_symbol *kernel, const struct stand_in_launch *launch);

#endif
