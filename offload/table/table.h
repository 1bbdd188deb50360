/* The mapping table of one device: which host ranges are present, and their entries.
 *
 * All three types here are incomplete. Every operation takes an accessor, and the only way to have
 * one is to be called back by oa_table_read or oa_table_write, which hold the lock meanwhile. So
 * code that skips the lock, or changes the table as a reader, does not compile.
 *
 * An accessor covers the range that it was asked for, and its operations must keep within that.
 * Readers share. A callback must not wait for anything, nor ask for a second accessor. */
#ifndef OA_OFFLOAD_TABLE_TABLE_H
#define OA_OFFLOAD_TABLE_TABLE_H

#include "offload/base/range.h"

/* Older compilers let the wrong accessor pass with a warning. */
#pragma GCC diagnostic error "-Wincompatible-pointer-types"

struct oa_table;
struct oa_table_reader;
struct oa_table_writer;
struct oa_mapping;

#define OA_ALL_ADDRESSES ((struct oa_range){0, UINTPTR_MAX})

/* NULL if memory is out. A table is never destroyed. */
struct oa_table *oa_table_create(void);

/* RANGE is not empty. */
void oa_table_read(struct oa_table *table, struct oa_range range,
                   void (*visit)(const struct oa_table_reader *reader, void *context),
                   void *context);
void oa_table_write(struct oa_table *table, struct oa_range range,
                    void (*visit)(struct oa_table_writer *writer, void *context), void *context);

const struct oa_table_reader *oa_table_as_reader(const struct oa_table_writer *writer);

/* The lowest mapping that overlaps the accessor's range, or NULL. Sets *FOUND to its range. */
struct oa_mapping *oa_table_find(const struct oa_table_reader *reader, struct oa_range *found);

/* Visits each mapping once, in no order. The accessor covers all addresses. */
void oa_table_each(const struct oa_table_reader *reader,
                   void (*visit)(struct oa_mapping *mapping, void *context), void *context);

/* How many mappings share a lock with the first byte of the accessor's range. */
size_t oa_table_crowd(const struct oa_table_reader *reader);

/* These add and remove the accessor's range itself. Adding needs oa_table_find to have found
 * nothing, and gives false if memory is out. */
bool oa_table_insert(struct oa_table_writer *writer, struct oa_mapping *mapping);
void oa_table_remove(struct oa_table_writer *writer);

/* Keep all accessors out across a fork. They give no access themselves. */
void oa_table_freeze(struct oa_table *table);
void oa_table_thaw(struct oa_table *table);

#endif
