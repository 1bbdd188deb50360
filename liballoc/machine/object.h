/* The program and its libraries as the dynamic loader has mapped them: what each defines and refers
 * to, and how to change either.
 *
 * Nothing here allocates, or takes the lock that the loader holds while constructors run. The
 * caller must know that the object stays loaded. */
#ifndef OA_MACHINE_OBJECT_H
#define OA_MACHINE_OBJECT_H

#include <link.h>
#include <stdbool.h>
#include <stdint.h>

struct oa_object {
    const char *path; /* empty for the program */
    uintptr_t base;
    const ElfW(Phdr) * segments;
    size_t segment_count;

    /* These are null or zero in an object that is not linked dynamically. */
    const ElfW(Dyn) * dynamic;
    const char *strings, *soname;
    const ElfW(Sym) * symbols;
    const uint32_t *gnu_hash, *hash;
    const ElfW(Rela) * data_relocations, *call_relocations;
    size_t data_relocation_count, call_relocation_count;
};

/* ---- Finding an object ---- */

/* Stops at the first object, in the order of loading, that MATCHES accepts. MATCHES runs while no
 * object can come or go, and must not call the loader. */
bool oa_object_find(bool (*matches)(const struct oa_object *object, void *context), void *context,
                    struct oa_object *found);

bool oa_object_at(uintptr_t address, struct oa_object *found);
bool oa_object_numbered(size_t number, struct oa_object *found);

/* The object that a dependency of this name stands for. */
bool oa_object_named(const char *name, struct oa_object *found);

/* The object that this code is part of. */
struct oa_object oa_own_object(void);

/* It grows whenever an object is loaded. */
unsigned long long oa_objects_loaded(void);

bool oa_object_holds(const struct oa_object *object, uintptr_t address);

/* The name of one of its direct dependencies, in their order, or NULL after the last. */
const char *oa_object_dependency(const struct oa_object *object, size_t number);

/* ---- What it defines ---- */

/* The address of a function that the object itself exports, or zero. */
uintptr_t oa_object_function(const struct oa_object *object, const char *name);

/* The names of those functions in turn, and then NULL. CURSOR starts at zero. */
const char *oa_object_next_function(const struct oa_object *object, size_t *cursor);

/* From now on, whoever looks up this function in the object gets ADDRESS, under every symbol
 * version. References that are bound already stay. False if the system forbids the change. */
bool oa_object_redefine(const struct oa_object *object, const char *name, uintptr_t address);

/* ---- What it refers to ---- */

/* A word that the loader fills with the address of a symbol. */
struct oa_reference {
    const char *name;
    uintptr_t slot;
    uintptr_t target; /* zero while lazy binding waits for the first call */
};

/* CURSOR starts at zero. The object must have been relocated. */
bool oa_object_next_reference(const struct oa_object *object, size_t *cursor,
                              struct oa_reference *reference);

/* Other threads may be calling through the reference. False if the system forbids the change. */
bool oa_object_rebind(const struct oa_object *object, const struct oa_reference *reference,
                      uintptr_t target);

#endif
