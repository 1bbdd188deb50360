/* What a site is known by. Its head is the innermost line of its stack that is not in an allocation
 * wrapper. Much of this serves a static array too, which is known by its name. */
#ifndef OA_TOOLS_REPORT_HEADS_H
#define OA_TOOLS_REPORT_HEADS_H

#include "words.h"

/* Gives each site its "head", an index into its stack. */
void mark_heads(json_t *sites);

/* That frame, or NULL. */
json_t *head_of(json_t *site);

struct phrase name_of_site(json_t *site_or_array);
int64_t size_of_site(json_t *site_or_array);

/* A new list of both. */
json_t *sites_and_arrays(json_t *report);

/* Of both. Zero if the run has too few samples to tell any heat. */
int64_t accesses_of(json_t *report);

#endif
