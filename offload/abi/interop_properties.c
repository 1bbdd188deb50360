/* The omp_get_interop_ routines.
 *
 * A program binds them to libomp, whose own only call the next library's. That misses a library
 * that was preloaded, so each is exported under libomp's version too. */
#include "offload/abi/foreign.h"
#include "offload/abi/interop.h"

/* omp_interop_property_t and omp_interop_rc_t, negated. */
enum { RUNTIME = 1, RUNTIME_NAME, VENDOR, VENDOR_NAME, NUMBER, PLATFORM, DEVICE, CONTEXT, STREAM };
enum code { NO_VALUE = -1, SUCCESS, EMPTY, OUT_OF_RANGE, AN_INT, A_POINTER, A_STRING, OTHER };

struct property {
    enum code kind; /* or why there is none */
    const char *type;
    const void *value;
};

static struct property of_handle(const struct oa_driver_handle *handle)
{
    return (struct property){!handle->type       ? NO_VALUE
                             : handle->is_number ? AN_INT
                                                 : A_POINTER,
                             handle->type, handle->value};
}

static struct property look_up(const struct oa_interop *object, int id)
{
    if (!object || id >= 0 || id < -STREAM)
        return (struct property){.kind = object ? OUT_OF_RANGE : EMPTY};
    const struct oa_driver_view *view = &object->view;
    const struct property properties[] = {
        [RUNTIME] = {AN_INT, "omp_interop_fr_t", (void *)(intptr_t)view->runtime},
        [RUNTIME_NAME] = {A_STRING, "const char *", view->runtime_name},
        [VENDOR] = {AN_INT, "int", (void *)(intptr_t)view->vendor},
        [VENDOR_NAME] = {A_STRING, "const char *", view->vendor_name},
        [NUMBER] = {AN_INT, "int", (void *)(intptr_t)object->device->number},
        [PLATFORM] = {.kind = NO_VALUE},
        [DEVICE] = of_handle(&view->device),
        [CONTEXT] = of_handle(&view->context),
        [STREAM] = of_handle(&view->stream)};
    return properties[-id];
}

static const void *get(const struct oa_interop *object, int id, enum code wanted, int *code)
{
    struct property property = look_up(object, id);
    /* Programs that were written against LLVM's runtime ask for CUDA's device as a pointer. */
    bool fits = property.kind == wanted ||
                (id == -DEVICE && property.kind == AN_INT && wanted == A_POINTER);
    if (code)
        *code = fits ? SUCCESS : -property.kind;
    return fits ? property.value : NULL;
}

/* RESULT and PARAMETERS are the routine's, and what follows VALUE are the parameters' names. */
#define ROUTINE(result, name, parameters, value, ...)                                              \
    OA_PUBLIC result name parameters                                                               \
    {                                                                                              \
        OA_HAND_ON(name, __VA_ARGS__);                                                             \
        return value;                                                                              \
    }                                                                                              \
    OA_PUBLIC result as_libomp_##name parameters                                                   \
    {                                                                                              \
        OA_HAND_ON(name, __VA_ARGS__);                                                             \
        return value;                                                                              \
    }                                                                                              \
    __asm__(".symver as_libomp_" #name ", " #name "@VERSION")

static const char *const names[STREAM + 1] = {
    NULL,         "fr_id",    "fr_name", "vendor",         "vendor_name",
    "device_num", "platform", "device",  "device_context", "targetsync"};

static const char *const meanings[] = {"the property has no value",
                                       "success",
                                       "the object is omp_interop_none",
                                       "there is no such property",
                                       "the property is an integer; use omp_get_interop_int",
                                       "the property is a pointer; use omp_get_interop_ptr",
                                       "the property is a string; use omp_get_interop_str",
                                       "another error"};

typedef const struct oa_interop *interop;

ROUTINE(int, omp_get_num_interop_properties, (interop object), 0, object);
ROUTINE(intptr_t, omp_get_interop_int, (interop object, int id, int *code),
        (intptr_t)get(object, id, AN_INT, code), object, id, code);
ROUTINE(const void *, omp_get_interop_ptr, (interop object, int id, int *code),
        get(object, id, A_POINTER, code), object, id, code);
ROUTINE(const char *, omp_get_interop_str, (interop object, int id, int *code),
        get(object, id, A_STRING, code), object, id, code);
ROUTINE(const char *, omp_get_interop_name, (interop object, int id),
        id < 0 && id >= -STREAM ? names[-id] : NULL, object, id);
ROUTINE(const char *, omp_get_interop_type_desc, (interop object, int id), look_up(object, id).type,
        object, id);
ROUTINE(const char *, omp_get_interop_rc_desc, (interop object, int code),
        code <= -NO_VALUE && code >= -OTHER ? meanings[-code - NO_VALUE] : NULL, object, code);

/* libomp asks for it by this spelling. */
OA_PUBLIC __typeof__(omp_get_interop_rc_desc) omp_get_interop_rec_desc
    __attribute__((alias("omp_get_interop_rc_desc")));
