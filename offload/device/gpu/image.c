#include "offload/device/gpu/image.h"

#include <inttypes.h>
#include <string.h>

#include "abi/private.h"
#include "offload/base/records.h"
#include "offload/base/settings.h"
#include "offload/device/gpu/copy.h"
#include "offload/device/gpu/launch.h"
#include "offload/device/gpu/module.h"
#include "offload/device/gpu/services.h"

oa_status oa_gpu_image_load(const struct oa_device *device, const void *bytes, size_t size,
                            void **result, struct oa_complaint *complaint)
{
    struct oa_gpu_device *gpu = device->gpu;
    struct oa_gpu_image image = {.gpu = gpu, .lock = PTHREAD_MUTEX_INITIALIZER};
    OA_TRY(oa_gpu_device_start(gpu, complaint));
    OA_TRY(oa_gpu_symbols_read(gpu->vendor, bytes, size, &image.symbols, complaint));
    oa_status status = gpu->vendor->load(gpu->context, bytes, size, &image.module, complaint);
    if (status == OA_OK)
        *result = memcpy(oa_records_require(NULL, sizeof image), &image, sizeof image);
    else
        oa_gpu_symbols_free(&image.symbols);
    return status;
}

/* ---- Symbols ---- */

oa_status oa_gpu_image_find(void *loaded, const char *name, bool is_kernel, void **found,
                            struct oa_complaint *complaint)
{
    struct oa_gpu_image *image = loaded;
    if (is_kernel) {
        size_t size = strlen(name) + 1;
        struct oa_gpu_kernel *kernel = oa_records_require(NULL, sizeof *kernel + size);
        *kernel = (struct oa_gpu_kernel){.next = image->kernels, .image = image};
        memcpy(kernel->name, name, size);
        *found = image->kernels = kernel;
        return OA_OK;
    }
    struct oa_range range;
    OA_TRY(image->gpu->vendor->find_variable(image->module, name, &range, complaint));
    *found = (void *)range.begin;
    return OA_OK;
}

/* An empty range if the image has no such variable, or the queue has failed. */
static struct oa_range locate(struct oa_queue *queue, const struct oa_gpu_image *image,
                              const char *name)
{
    struct oa_range range = {0, 0};
    if (queue->status == OA_OK)
        queue->status =
            image->gpu->vendor->find_variable(image->module, name, &range, &queue->complaint);
    return range;
}

static void write_variable(struct oa_queue *queue, const struct oa_gpu_image *image,
                           const char *name, const void *value, size_t size)
{
    struct oa_range range = locate(queue, image, name);
    oa_gpu_send(queue, range.begin, value, oa_min(size, oa_range_size(range)));
}

/* ---- Constructors and destructors ---- */

/* Returns device memory that must last until the queue is finished. */
static void *gather_procedures(struct oa_queue *queue, const struct oa_gpu_image *image,
                               enum oa_procedure which)
{
    static const char *const bounds[][2] = {{"__init_array_start", "__init_array_end"},
                                            {"__fini_array_start", "__fini_array_end"}};
    const struct oa_procedure_list *list = &image->symbols.lists[which];
    void *block;
    queue->status = oa_gpu_allocate(queue->device->memory, list->count * sizeof(void *),
                                    "constructors or destructors", &block, &queue->complaint);
    uintptr_t begin = (uintptr_t)block, end = begin;
    for (size_t i = 0; i < list->count; i++) {
        struct oa_range pointer = locate(queue, image, list->pointers[i].name);
        if (pointer.begin == 0 && queue->status == OA_OK)
            queue->status = oa_complain(&queue->complaint, OA_BAD_ARGUMENT,
                                        "the driver does not know %s", list->pointers[i].name);
        oa_gpu_copy(queue, (void *)end, (void *)pointer.begin, sizeof(void *), OA_WITHIN_DEVICE);
        end += sizeof(void *);
    }
    write_variable(queue, image, bounds[which][0], &begin, sizeof begin);
    write_variable(queue, image, bounds[which][1], &end, sizeof end);
    return block;
}

static oa_status run_procedures(const struct oa_gpu_image *image, enum oa_procedure which,
                                struct oa_complaint *complaint)
{
    struct oa_queue queue;
    if (!image->symbols.has_procedures[which])
        return OA_OK;
    if (image->has_our_runtime)
        OA_TRY(oa_services_update(image->gpu, complaint));
    oa_queue_start(&queue, image->gpu->device);
    void *array =
        image->symbols.lists[which].count > 0 ? gather_procedures(&queue, image, which) : NULL;
    oa_gpu_launch_alone(&queue, image, image->gpu->vendor->procedures[which]);
    oa_status status = oa_queue_conclude(&queue, complaint);
    oa_free(array);
    return status;
}

/* ---- Starting ---- */

static oa_status connect_services(struct oa_gpu_image *image, struct oa_queue *queue)
{
    struct oa_device_services services;
    struct oa_range range;
    OA_TRY(oa_gpu_image_read(image, OA_DEVICE_SERVICES_SYMBOL, &services, sizeof services, &range,
                             &queue->complaint));
    if (range.begin == 0)
        return OA_OK;
    if (services.version != OA_DEVICE_INTERFACE_VERSION || oa_range_size(range) != sizeof services)
        return oa_complain(&queue->complaint, OA_BAD_ARGUMENT,
                           "its device runtime is of version %" PRIu64
                           ", not %d; link it again with this ompalloc's libompdevice.a",
                           services.version, OA_DEVICE_INTERFACE_VERSION);
    image->has_our_runtime = true;
    OA_TRY(oa_services_provide(image->gpu, image->symbols.uses_pool, &services, &queue->complaint));
    oa_gpu_send(queue, range.begin, &services, sizeof services);
    return queue->status;
}

static void write_environment(struct oa_gpu_image *image, struct oa_queue *queue,
                              const struct oa_surroundings *surroundings)
{
    const struct oa_gpu_limits *limits = &image->gpu->limits;
    size_t table_size = surroundings->function_count * sizeof *surroundings->functions;
    if (table_size > 0 && queue->status == OA_OK)
        queue->status = oa_gpu_allocate(queue->device->memory, table_size, "indirect calls",
                                        &image->indirect_table, &queue->complaint);
    oa_gpu_send(queue, (uintptr_t)image->indirect_table, surroundings->functions, table_size);
    struct oa_device_environment environment = {
        .device_count = (uint32_t)surroundings->device_count,
        .device_number = (uint32_t)queue->device->number,
        .dynamic_shared_size = (uint32_t)oa_gpu_settings()->shared_bytes,
        .clock_hz = limits->clock_hz,
        .indirect_table = (uintptr_t)image->indirect_table,
        .indirect_count = surroundings->function_count,
        .hardware_parallelism = (uint64_t)limits->units * limits->unit_threads / limits->warp};
    write_variable(queue, image, OA_DEVICE_ENVIRONMENT_SYMBOL, &environment, sizeof environment);
}

oa_status oa_gpu_image_start(void *loaded, const struct oa_surroundings *surroundings,
                             struct oa_complaint *complaint)
{
    struct oa_gpu_image *image = loaded;
    struct oa_queue queue;
    oa_queue_start(&queue, image->gpu->device);
    queue.status = connect_services(image, &queue);
    write_environment(image, &queue, surroundings);
    OA_TRY(oa_queue_conclude(&queue, complaint));
    return run_procedures(image, OA_CONSTRUCTORS, complaint);
}

/* ---- Going ----
 *
 * This also happens at exit, when the driver may have gone first, and in a forked child, whose
 * images are still its parent's. Neither is worth a message. */

static void report(const struct oa_gpu_device *gpu, const char *action,
                   const struct oa_complaint *complaint)
{
    if (!gpu->vendor->has_shut_down(gpu->context))
        oa_warn("cannot %s an image on device %d: %s", action, gpu->device->number,
                complaint->text);
}

void oa_gpu_image_stop(void *loaded)
{
    const struct oa_gpu_image *image = loaded;
    struct oa_complaint complaint;
    if (!oa_private_gpus_are_lost() && run_procedures(image, OA_DESTRUCTORS, &complaint) != OA_OK)
        report(image->gpu, "run the destructors of", &complaint);
}

void oa_gpu_image_unload(void *loaded)
{
    struct oa_gpu_image *image = loaded;
    struct oa_complaint complaint;
    if (!oa_private_gpus_are_lost() &&
        image->gpu->vendor->unload(image->module, &complaint) != OA_OK)
        report(image->gpu, "unload", &complaint);
    for (struct oa_gpu_kernel *kernel; (kernel = image->kernels);) {
        image->kernels = kernel->next;
        oa_free(kernel);
    }
    oa_gpu_symbols_free(&image->symbols);
    oa_free(image->indirect_table);
    oa_free(image);
}
