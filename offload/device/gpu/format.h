/* printf for a kernel, from the record that it has written. */
#ifndef OA_OFFLOAD_DEVICE_GPU_FORMAT_H
#define OA_OFFLOAD_DEVICE_GPU_FORMAT_H

#include <stdint.h>
#include <stdio.h>

/* WORDS are the format and its items, and may hold anything. From a conversion that is not known or
 * has no item, the rest of the format is plain text. */
void oa_format_record(FILE *output, const uint64_t *words, size_t count);

#endif
