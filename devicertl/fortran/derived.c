/* The layouts are those of flang's module __fortran_type_info. Nothing here recurses, since a
 * kernel that may recurse gets a stack of many KiB for each thread. */
#include "fortran/derived.h"

#include "base/message.h"
#include "libc/libc.h"

enum genre { DATA = 1, POINTER = 2, ALLOCATABLE = 3 };
enum category { INTEGER, UNSIGNED, REAL, COMPLEX, CHARACTER, LOGICAL, DERIVED };

/* A pointer of rank RANK, of which only the address matters here. */
#define TABLE(type, name, rank, has_type)                                                          \
    const type *name;                                                                              \
    uint64_t name##_rest[2 + 3 * (rank) + 2 * (has_type)]

enum { EXPLICIT = 2 };
struct value {
    uint8_t genre;
    int64_t value;
};

struct component {
    TABLE(char, name, 0, 0);
    uint8_t genre, category, kind, rank;
    uint64_t offset;
    struct value length;
    TABLE(struct oa_derived_type, type, 0, 1);
    TABLE(struct value, length_parameters, 1, 1);
    TABLE(struct value, bounds, 2, 1); /* the lower and upper of each dimension */
    const char *initial;
};

struct oa_derived_type {
    TABLE(void, bindings, 1, 1);
    TABLE(char, name, 0, 0);
    uint64_t size;
    TABLE(void, uninstantiated, 0, 1);
    TABLE(void, kind_parameters, 1, 0);
    TABLE(void, length_kinds, 1, 0);
    TABLE(struct component, components, 1, 1);
    TABLE(void, procedure_pointers, 1, 1);
    TABLE(void, special_bindings, 1, 1);
    uint32_t special_bits;
    bool has_parent, needs_no_values, needs_no_destruction, has_no_final, has_no_assignment;
};

_Static_assert(sizeof(struct oa_derived_type) == 440 && sizeof(struct component) == 256,
               "flang's tables");

static size_t component_count(const struct oa_derived_type *type)
{
    const struct oa_array *table = (const struct oa_array *)&type->components;
    return table->base ? table->dimensions[0].extent : 0;
}

static size_t element_size(const struct component *component)
{
    if (component->category == CHARACTER)
        return component->length.genre == EXPLICIT ? component->length.value * component->kind : 0;
    if (component->category == DERIVED)
        return component->type ? component->type->size : 0;
    return (size_t)component->kind * (component->category == COMPLEX ? 2 : 1);
}

static size_t element_count(const struct component *component)
{
    size_t count = 1;
    for (size_t i = 0; i < component->rank; i++) {
        int64_t extent = component->bounds[2 * i + 1].value - component->bounds[2 * i].value + 1;
        count *= extent > 0 ? extent : 0;
    }
    return count;
}

static int8_t type_code(const struct component *component)
{
    int size = __builtin_ctz(component->kind | 32);
    switch (component->category) {
    case INTEGER:
        return OA_INTEGER_1 + size;
    case UNSIGNED:
        return OA_UNSIGNED_1 + size;
    case REAL:
        return OA_REAL_4 + size - 2;
    case COMPLEX:
        return OA_COMPLEX_4 + size - 2;
    case CHARACTER:
        return size == 0 ? OA_CHARACTER : OA_CHARACTER_2 + size - 1;
    case LOGICAL:
        return size == 0 ? OA_LOGICAL_1 : OA_LOGICAL_2 + size - 1;
    default:
        return OA_DERIVED;
    }
}

static void establish(struct oa_array *array, const struct component *component)
{
    *array = (struct oa_array){.element_size = element_size(component),
                               .version = OA_DESCRIPTOR_VERSION,
                               .rank = component->rank,
                               .code = type_code(component),
                               .attribute =
                                   component->genre == POINTER ? OA_IS_POINTER : OA_IS_ALLOCATABLE,
                               .extra = component->category == DERIVED ? OA_HAS_TYPE : 0};
    for (int i = 0; i < array->rank; i++)
        array->dimensions[i] = (struct oa_dimension){1, 0, 0};
    if (array->extra)
        *(const void **)&array->dimensions[array->rank] = component->type;
}

/* ---- Walking through objects and all that they hold ---- */

enum action { INITIALISE, UNSHARE, DESTROY };
enum { DEEPEST = 12 };

struct level {
    const struct oa_derived_type *type;
    char *object;
    size_t objects_left, component;
    void *to_free; /* when the level is done */
};

static bool has_work(enum action action, const struct oa_derived_type *type)
{
    if (type && action == DESTROY && !type->has_no_final)
        oa_stop("a kernel cannot call the final procedure of a derived type", 0, 0);
    return type && !(action == INITIALISE ? type->needs_no_values : type->needs_no_destruction);
}

static struct level initialise(const struct component *component, char *at)
{
    if (component->genre != DATA) {
        establish((struct oa_array *)at, component);
        if (component->initial)
            __builtin_memcpy(at, component->initial, oa_array_descriptor_size((void *)at));
    } else if (component->initial) {
        __builtin_memcpy(at, component->initial,
                         element_size(component) * element_count(component));
    } else {
        return (struct level){component->type, at, element_count(component), 0, NULL};
    }
    return (struct level){0};
}

/* Acts on one component, and gives the objects inside it. */
static struct level visit(enum action action, const struct component *component, char *at)
{
    struct oa_array *array = (struct oa_array *)at;
    if (action == INITIALISE)
        return initialise(component, at);
    if (component->genre == DATA)
        return (struct level){component->type, at, element_count(component), 0, NULL};
    if (component->genre == POINTER || !array->base)
        return (struct level){0};
    char *old = array->base;
    size_t count = oa_array_count(array), bytes = count * array->element_size;
    array->base =
        action == UNSHARE ? __builtin_memcpy(oa_fortran_require(bytes), old, bytes) : NULL;
    /* A mapped descriptor has the host's address of its type, so the declared one comes first. */
    const struct oa_derived_type *type =
        component->type && component->type->size == array->element_size ? component->type
                                                                        : oa_array_type(array);
    return action == UNSHARE ? (struct level){type, array->base, count, 0, NULL}
                             : (struct level){type, old, count, 0, old};
}

static OA_OUTLINE void walk(enum action action, struct level first)
{
    struct level levels[DEEPEST], *top = levels;
    for (*top = first;;) {
        if (top->objects_left == 0 || !has_work(action, top->type)) {
            free(top->to_free);
            if (top == levels)
                return;
            top--;
        } else if (top->component == component_count(top->type)) {
            top->object += top->type->size;
            top->objects_left--;
            top->component = 0;
        } else if (top == levels + DEEPEST - 1) {
            oa_stop("a kernel takes derived types that nest at most %lu deep", DEEPEST - 1, 0);
        } else {
            const struct component *component = &top->type->components[top->component++];
            top[1] = visit(action, component, top->object + component->offset);
            top++;
        }
    }
}

static void start(enum action action, const struct oa_derived_type *type, char *objects,
                  size_t count)
{
    if (has_work(action, type))
        walk(action, (struct level){type, objects, count, 0, NULL});
}

void oa_derived_initialise(const struct oa_derived_type *type, char *objects, size_t count)
{
    start(INITIALISE, type, objects, count);
}

void oa_derived_unshare(const struct oa_derived_type *type, char *objects, size_t count)
{
    start(UNSHARE, type, objects, count);
}

void oa_derived_destroy(const struct oa_derived_type *type, char *objects, size_t count)
{
    start(DESTROY, type, objects, count);
}

bool oa_derived_owns_memory(const struct oa_derived_type *type)
{
    return has_work(UNSHARE, type);
}

void oa_derived_check_assignment(const struct oa_derived_type *type)
{
    if (type && !type->has_no_assignment)
        oa_stop("a kernel cannot call the defined assignment of a component", 0, 0);
}

/* ---- Entry points ---- */

void _FortranAInitialize(const struct oa_array *array, OA_SOURCE)
{
    for (size_t i = 0; i < oa_array_count(array); i++)
        oa_derived_initialise(oa_array_type(array), oa_array_element(array, i), 1);
}

/* A private variable's allocatable components are allocated as the original's are. */
void _FortranAInitializeClone(const struct oa_array *clone, const struct oa_array *original,
                              OA_SOURCE)
{
    const struct oa_derived_type *type = oa_array_type(clone);
    for (size_t i = 0; oa_derived_owns_memory(type) && i < oa_array_count(clone); i++)
        for (size_t j = 0; j < component_count(type); j++) {
            const struct component *component = &type->components[j];
            char *to = oa_array_element(clone, i) + component->offset;
            const char *from = oa_array_element(original, i) + component->offset;
            if (component->genre == ALLOCATABLE)
                __builtin_memcpy(to, from, oa_array_descriptor_size((const void *)from));
            else if (component->genre == DATA && oa_derived_owns_memory(component->type))
                __builtin_memcpy(to, from, element_size(component) * element_count(component));
            else
                continue;
            walk(UNSHARE, visit(UNSHARE, component, to));
        }
}

void _FortranADestroy(const struct oa_array *array)
{
    for (size_t i = 0; i < oa_array_count(array); i++)
        oa_derived_destroy(oa_array_type(array), oa_array_element(array, i), 1);
}

void _FortranADestroyWithoutFinalization(const struct oa_array *array)
{
    _FortranADestroy(array);
}
