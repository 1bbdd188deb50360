/* Moving the contents of private anonymous memory to another address, without holding them twice
 * and without making untouched pages resident.
 *
 * In both calls the ranges are whole pages, and TO is mapped and untouched. FROM stays mapped, and
 * its contents are lost. Neither can fail. */
#ifndef OA_MACHINE_REMAP_H
#define OA_MACHINE_REMAP_H

#include <stddef.h>

/* Moves the pages themselves, with their memory policy. That adds to the process's mappings until
 * TO is unmapped. Where the kernel cannot, as before Linux 5.7, it does what the next does. */
void oa_remap_pages(char *to, char *from, size_t size);

/* Copies the pages that are not all zeros, and discards the old ones as it goes. */
void oa_copy_and_discard_pages(char *to, char *from, size_t size);

#endif
