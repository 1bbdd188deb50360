#include "fortran/assign.h"

#include "base/message.h"
#include "base/numbers.h"
#include "fortran/derived.h"
#include "libc/libc.h"

/* Room for any descriptor. */
union any_array {
    struct oa_array array;
    char room[sizeof(struct oa_array) + OA_MOST_RANK * sizeof(struct oa_dimension) + 8];
};

/* The back ends copy byte by byte unless they know the alignment. */
static void copy_bytes(char *to, const char *from, size_t size)
{
    if (((uintptr_t)to | (uintptr_t)from | size) % sizeof(uint32_t) != 0)
        __builtin_memcpy(to, from, size);
    else
        for (size_t i = 0; i < size / sizeof(uint32_t); i++)
            ((uint32_t *)to)[i] = ((const uint32_t *)from)[i];
}

/* Only characters differ in size. They are cut, or padded with blanks. */
static void fill_element(const struct oa_array *to, char *element, const char *value, size_t size)
{
    size_t width = to->code == OA_CHARACTER ? 1 : to->code == OA_CHARACTER_2 ? 2 : 4;
    copy_bytes(element, value, oa_lesser(size, to->element_size));
    for (size_t i = size; i < to->element_size; i++)
        element[i] = i % width == 0 ? ' ' : 0;
}

/* A mapped descriptor has the host's address of its type. The right side is less often one. */
static const struct oa_derived_type *type_of(const struct oa_array *to, const struct oa_array *from)
{
    return oa_array_type(to->attribute == 0 || from->attribute != 0 ? to : from);
}

void oa_array_fill(const struct oa_array *to, const struct oa_array *from)
{
    for (size_t i = 0, count = oa_array_count(to); i < count; i++) {
        char *element = oa_array_element(to, i);
        fill_element(to, element, oa_array_element(from, i), from->element_size);
        oa_derived_unshare(type_of(to, from), element, 1);
    }
}

void oa_array_free(struct oa_array *array)
{
    oa_derived_destroy(oa_array_type(array), array->base, oa_array_count(array));
    free(array->base);
    array->base = NULL;
}

static void find_ends(const struct oa_array *array, const char *ends[static 2])
{
    ends[0] = array->base;
    ends[1] = array->base + array->element_size;
    for (int i = 0; i < array->rank; i++) {
        struct oa_dimension each = array->dimensions[i];
        ends[each.stride > 0] += (each.extent - 1) * each.stride;
    }
}

static bool may_overlap(const struct oa_array *one, const struct oa_array *other)
{
    const char *ones[2], *others[2];
    find_ends(one, ones);
    find_ends(other, others);
    return ones[0] < others[1] && others[0] < ones[1];
}

static bool conforms(const struct oa_array *to, const struct oa_array *from)
{
    for (int i = 0; i < from->rank; i++)
        if (to->dimensions[i].extent != from->dimensions[i].extent)
            return false;
    return true;
}

static void copy_to_heap(struct oa_array *copy, const struct oa_array *from)
{
    copy_bytes((char *)copy, (const char *)from, oa_array_descriptor_size(from));
    oa_array_require(copy);
    oa_array_fill(copy, from);
}

static void reallocate(struct oa_array *to, const struct oa_array *from, bool keeps_length)
{
    if (!keeps_length)
        to->element_size = from->element_size;
    for (int i = 0; i < from->rank; i++)
        to->dimensions[i] = from->dimensions[i];
    oa_array_require(to);
}

/* The right side may be a part of what the left one holds, so it is copied first if that is going
 * to be changed or freed. */
static OA_OUTLINE void assign(struct oa_array *to, const struct oa_array *from, bool keeps_length,
                              const char *file, int line)
{
    const struct oa_derived_type *type = type_of(to, from);
    bool fits = to->base && conforms(to, from);
    bool is_renewed = to->attribute == OA_IS_ALLOCATABLE &&
                      (!fits || (!keeps_length && to->element_size != from->element_size));
    if (is_renewed ? !to->base && to->rank != from->rank : !fits)
        oa_stop_quoting("%s%s:%lu: the two sides of an assignment differ in shape", "",
                        file ? file : "", line);
    oa_derived_check_assignment(type);

    union any_array copy;
    bool is_copied = to->base && (oa_derived_owns_memory(type) || may_overlap(to, from));
    if (is_copied) {
        copy_to_heap(&copy.array, from);
        from = &copy.array;
    }
    for (size_t i = 0; type && to->base && i < oa_array_count(to); i++)
        oa_derived_destroy(type, oa_array_element(to, i), 1);
    if (is_renewed) {
        free(to->base);
        reallocate(to, from, keeps_length);
    }
    oa_array_fill(to, from);
    if (is_copied) {
        oa_derived_destroy(type, copy.array.base, oa_array_count(from));
        free(copy.array.base);
    }
}

void _FortranAAssign(struct oa_array *to, const struct oa_array *from, OA_SOURCE)
{
    assign(to, from, false, file, line);
}

void _FortranAAssignExplicitLengthCharacter(struct oa_array *to, const struct oa_array *from,
                                            OA_SOURCE)
{
    assign(to, from, true, file, line);
}

/* The left side is the compiler's, and holds nothing yet. */
void _FortranAAssignTemporary(struct oa_array *to, const struct oa_array *from, OA_SOURCE)
{
    if (!to->base)
        reallocate(to, from, false);
    oa_array_fill(to, from);
}

/* ---- Contiguous copies of arguments ---- */

static void copy_elements(const struct oa_array *to, const struct oa_array *from)
{
    for (size_t i = 0, count = oa_array_count(to); i < count; i++)
        copy_bytes(oa_array_element(to, i), oa_array_element(from, i), to->element_size);
}

/* The copy stands in for the variable, so it shares the variable's components. */
void _FortranACopyInAssign(struct oa_array *copy, const struct oa_array *variable, OA_SOURCE)
{
    copy_bytes((char *)copy, (const char *)variable, oa_array_descriptor_size(variable));
    copy->attribute = OA_IS_ALLOCATABLE;
    oa_array_require(copy);
    copy_elements(copy, variable);
}

void _FortranACopyOutAssign(const struct oa_array *variable, struct oa_array *copy, OA_SOURCE)
{
    if (variable)
        copy_elements(variable, copy);
    free(copy->base);
    copy->base = NULL;
}

/* ---- Array constructors ---- */

/* It lies in 80 bytes of the compiler's. The array comes allocated if its size is known. */
struct constructor {
    struct oa_array *array;
    size_t count, room;
    bool takes_length; /* from the first value */
};

void _FortranAInitArrayConstructorVector(struct constructor *constructor, struct oa_array *array,
                                         bool takes_length, OA_SOURCE)
{
    *constructor =
        (struct constructor){array, 0, array->base ? oa_array_count(array) : 0, takes_length};
}

static void make_room(struct constructor *constructor, size_t more)
{
    struct oa_array *array = constructor->array;
    size_t count = constructor->count + more, size = array->element_size;
    if (!array->base || count > constructor->room) {
        char *old = array->base;
        constructor->room = 2 * count;
        array->base = oa_fortran_require(constructor->room * size);
        if (old)
            copy_bytes(array->base, old, constructor->count * size);
        free(old);
    }
    array->dimensions[0] = (struct oa_dimension){1, count, size};
}

void _FortranAPushArrayConstructorValue(struct constructor *constructor,
                                        const struct oa_array *values)
{
    struct oa_array *array = constructor->array;
    if (constructor->takes_length && !array->base)
        array->element_size = values->element_size;
    make_room(constructor, oa_array_count(values));
    for (size_t i = 0; i < oa_array_count(values); i++) {
        char *element = oa_array_element(array, constructor->count++);
        fill_element(array, element, oa_array_element(values, i), values->element_size);
        oa_derived_unshare(oa_array_type(array), element, 1);
    }
}

void _FortranAPushArrayConstructorSimpleScalar(struct constructor *constructor, const char *value)
{
    make_room(constructor, 1);
    copy_bytes(oa_array_element(constructor->array, constructor->count++), value,
               constructor->array->element_size);
}
