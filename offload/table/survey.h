/* Work on all the mappings of a table at once. */
#ifndef OA_OFFLOAD_TABLE_SURVEY_H
#define OA_OFFLOAD_TABLE_SURVEY_H

#include "offload/table/mapping.h"

/* Prints the table as it is at one moment. */
void oa_table_dump(struct oa_table *table, int device_number);

/* A library is about to be unloaded from TEXT, but what it mapped may stay. */
void oa_table_forget_names(struct oa_table *table, struct oa_range text);

/* In a forked child, lets go of what the parent's other threads had locked. */
void oa_table_recover(struct oa_table *table);

#endif
