/* The operators are defined by their mangled names, so that the library needs no C++ library. Every
 * form takes up to three arguments in registers, so one signature serves for all.
 *
 * A program may replace only some operators, or malloc, and rely on the standard's rule that the
 * others call those: sized delete must then reach its unsized one. In such a program each operator
 * here only calls the definition that it hides. */
#include "malloc/new.h"

#include <dlfcn.h>
#include <stdlib.h>

#include "base/message.h"
#include "machine/object.h"
#include "malloc/next.h"
#include "malloc/slow.h"

enum { ALIGNED = 1, NOTHROW = 2 };

#define EACH_NEW(X)                                                                                \
    X(_Znwm, 0)                                                                                    \
    X(_Znam, 0)                                                                                    \
    X(_ZnwmRKSt9nothrow_t, NOTHROW)                                                                \
    X(_ZnamRKSt9nothrow_t, NOTHROW)                                                                \
    X(_ZnwmSt11align_val_t, ALIGNED)                                                               \
    X(_ZnamSt11align_val_t, ALIGNED)                                                               \
    X(_ZnwmSt11align_val_tRKSt9nothrow_t, ALIGNED | NOTHROW)                                       \
    X(_ZnamSt11align_val_tRKSt9nothrow_t, ALIGNED | NOTHROW)

#define EACH_DELETE(X)                                                                             \
    X(_ZdlPv, 0)                                                                                   \
    X(_ZdaPv, 0)                                                                                   \
    X(_ZdlPvm, 0)                                                                                  \
    X(_ZdaPvm, 0)                                                                                  \
    X(_ZdlPvRKSt9nothrow_t, NOTHROW)                                                               \
    X(_ZdaPvRKSt9nothrow_t, NOTHROW)                                                               \
    X(_ZdlPvSt11align_val_t, ALIGNED)                                                              \
    X(_ZdaPvSt11align_val_t, ALIGNED)                                                              \
    X(_ZdlPvmSt11align_val_t, ALIGNED)                                                             \
    X(_ZdaPvmSt11align_val_t, ALIGNED)                                                             \
    X(_ZdlPvSt11align_val_tRKSt9nothrow_t, ALIGNED | NOTHROW)                                      \
    X(_ZdaPvSt11align_val_tRKSt9nothrow_t, ALIGNED | NOTHROW)

#define INDEX(name, form) AT##name,
#define ROW(name, form) {#name, form, NULL},

enum { EACH_NEW(INDEX) EACH_DELETE(INDEX) OPERATORS };

static struct cxx_operator {
    const char *name;
    int form;
    /* The definition that this one hides. Relaxed: threads that race find the same. */
    _Atomic(void *) hidden;
} operators[OPERATORS] = {EACH_NEW(ROW) EACH_DELETE(ROW)};

/* Relaxed: either way gives blocks that the other can free. */
static atomic_bool is_direct;

OA_INLINE bool goes_direct(void)
{
    return OA_LIKELY(atomic_load_explicit(&is_direct, memory_order_relaxed));
}

/* ---- The hidden definitions ---- */

static bool in_same_object(const void *first, const void *second)
{
    struct oa_object object;
    return oa_object_at((uintptr_t)first, &object) && oa_object_holds(&object, (uintptr_t)second);
}

/* Another allocator's operators would not call malloc, and so are of no use. */
static void *unless_an_allocators(void *definition)
{
    const struct oa_hidden_definitions *next = oa_hidden_definitions();
    bool is_of_use = definition && !in_same_object(definition, (void *)next->malloc) &&
                     !in_same_object(definition, (void *)next->dallocx) &&
                     !in_same_object(definition, operators);
    return is_of_use ? definition : NULL;
}

/* The library stays open, since the definition is kept. */
static void *definition_in(const char *library, const char *name)
{
    void *handle = dlopen(library, RTLD_LAZY | RTLD_NOLOAD);
    return handle ? unless_an_allocators(dlsym(handle, name)) : NULL;
}

/* A plugin of a C program has its C++ library outside the global scope, or linked into itself. */
static void *find_hidden(struct cxx_operator *self, const void *caller)
{
    Dl_info plugin;
    void *found = atomic_load_explicit(&self->hidden, memory_order_relaxed);
    if (found)
        return found;
    found = unless_an_allocators(dlsym(RTLD_NEXT, self->name));
    if (!found)
        found = definition_in("libstdc++.so.6", self->name);
    if (!found)
        found = definition_in("libc++.so.1", self->name);
    if (!found && dladdr(caller, &plugin))
        found = definition_in(plugin.dli_fname, self->name);
    atomic_store_explicit(&self->hidden, found, memory_order_relaxed);
    return found;
}

void oa_operators_prepare(void)
{
    void *in_cxx_library = dlsym(RTLD_NEXT, "_ZSt15get_new_handlerv");
    bool is_replaced = false;
    for (struct cxx_operator *each = operators; each < operators + OPERATORS; each++) {
        void *hidden = unless_an_allocators(dlsym(RTLD_NEXT, each->name));
        if (hidden)
            atomic_store_explicit(&each->hidden, hidden, memory_order_relaxed);
        is_replaced |= !in_same_object(operators, dlsym(RTLD_DEFAULT, each->name)) ||
                       (hidden && !in_same_object(hidden, in_cxx_library));
    }
    atomic_store_explicit(&is_direct, !is_replaced, memory_order_relaxed);
}

/* ---- The operators ---- */

/* When there is no memory, the C++ library's definition tries malloc again, runs the new-handler,
 * and throws or returns null. */
static __attribute__((noinline)) void *new_slowly(size_t size, size_t second, size_t third,
                                                  struct cxx_operator *self, const void *caller)
{
    size_t alignment = self->form & ALIGNED ? second : 1;
    void *block = goes_direct() ? oa_malloc_slowly(size, alignment, false, caller) : NULL;
    if (block)
        return block;
    void *(*hidden)(size_t, size_t, size_t) = (__typeof__(hidden))find_hidden(self, caller);
    if (hidden)
        return hidden(size, second, third);
    block = alignment > 1 ? memalign(alignment, size) : malloc(size);
    if (!block && !(self->form & NOTHROW)) {
        oa_warn("new cannot allocate %zu bytes, and finds no C++ library to throw from", size);
        abort();
    }
    return block;
}

static __attribute__((noinline)) void delete_slowly(void *block, size_t second, size_t third,
                                                    struct cxx_operator *self, const void *caller)
{
    void (*hidden)(void *, size_t, size_t) = (__typeof__(hidden))find_hidden(self, caller);
    if (hidden)
        hidden(block, second, third);
    else
        free(block);
}

// NOLINTBEGIN(bugprone-macro-parentheses): they define functions
#define DEFINE_NEW(name, form)                                                                     \
    OA_PUBLIC void *name(size_t size, size_t second, size_t third)                                 \
    {                                                                                              \
        void *block =                                                                              \
            goes_direct() ? oa_malloc_quickly(size, (form) & ALIGNED ? second : 1) : NULL;         \
        if (OA_LIKELY(block))                                                                      \
            return block;                                                                          \
        return new_slowly(size, second, third, &operators[AT##name], OA_CALLER);                   \
    }

#define DEFINE_DELETE(name, form)                                                                  \
    OA_PUBLIC void name(void *block, size_t second, size_t third)                                  \
    {                                                                                              \
        if (goes_direct())                                                                         \
            oa_free_for(block);                                                                    \
        else                                                                                       \
            delete_slowly(block, second, third, &operators[AT##name], OA_CALLER);                  \
    }
// NOLINTEND(bugprone-macro-parentheses)

EACH_NEW(DEFINE_NEW)
EACH_DELETE(DEFINE_DELETE)
