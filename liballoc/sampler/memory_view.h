/* A private view of the process's memory, in which any address may be read without a fault, and
 * written without effect. It holds a few lines, so a write may be forgotten. */
#ifndef OA_SAMPLER_MEMORY_VIEW_H
#define OA_SAMPLER_MEMORY_VIEW_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { OA_VIEW_LINES = 48, OA_VIEW_LINE = 1024 };

struct oa_memory_view {
    int process;
    size_t fetches;
    uintptr_t addresses[OA_VIEW_LINES];
    char lines[OA_VIEW_LINES][OA_VIEW_LINE];
};

/* Forgets everything. */
void oa_view_open(struct oa_memory_view *view);

/* Returns how many bytes could be read. */
size_t oa_view_read(struct oa_memory_view *view, uintptr_t address, void *bytes, size_t size);
void oa_view_write(struct oa_memory_view *view, uintptr_t address, const void *bytes, size_t size);

#endif
