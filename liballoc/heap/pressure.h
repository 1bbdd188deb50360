/* Remembering that a backend is full.
 *
 * Finding out takes a failed commit, a sweep of all caches and another failed commit: thousands of
 * times the cost of a small block. So after a run of refusals, small blocks stop asking for a
 * moment, or until ompalloc frees any locked or placed memory. Larger blocks always ask. */
#ifndef OA_HEAP_PRESSURE_H
#define OA_HEAP_PRESSURE_H

#include "heap/backend.h"

/* OA_OK, or the refusal to repeat without asking the provider. */
oa_status oa_pressure_standing_refusal(struct oa_backend *backend);

/* STATUS is what a request for a small block got after everything was tried. */
void oa_pressure_note_refusal(struct oa_backend *backend, oa_status status);

void oa_pressure_note_release(const struct oa_backend *backend);

#endif
