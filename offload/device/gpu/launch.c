#include "offload/device/gpu/launch.h"

#include <inttypes.h>
#include <string.h>

#include "offload/base/records.h"
#include "offload/base/settings.h"
#include "offload/device/gpu/copy.h"
#include "offload/device/gpu/grid.h"
#include "offload/device/gpu/module.h"
#include "offload/device/gpu/services.h"
#include "offload/device/gpu/stream.h"

/* More than any driver takes, so that the refusal is the driver's. */
enum { MOST_ARGUMENT_BYTES = 64 * 1024 };

/* flang 22 has all threads of a team run the serial code of a kernel that has both modes, each with
 * variables of its own. So `a(j) = a(j) + 1` would count each warp, and only one thread would see
 * the result of a reduction. Such a kernel is right only with one thread in a team. */
static oa_status restrain_flang(struct oa_gpu_kernel *kernel, struct oa_complaint *complaint)
{
    const struct oa_gpu_image *image = kernel->image;
    struct oa_range marker;
    if (kernel->environment.mode != (OA_MODE_GENERIC | OA_MODE_SPMD) ||
        oa_gpu_settings()->flang_has_all_threads)
        return OA_OK;
    OA_TRY(image->gpu->vendor->find_variable(image->module, OA_DEVICE_FLANG_SYMBOL, &marker,
                                             complaint));
    if (marker.begin != 0)
        kernel->environment.max_threads = 1;
    return OA_OK;
}

static oa_status look_up(struct oa_gpu_kernel *kernel, struct oa_complaint *complaint)
{
    static const char suffix[] = "_kernel_environment";
    const struct oa_gpu_image *image = kernel->image;
    /* Relaxed: the image's lock is held. */
    if (atomic_load_explicit(&kernel->is_known, memory_order_relaxed))
        return OA_OK;
    OA_TRY(image->gpu->vendor->find_kernel(image->module, kernel->name, &kernel->code, complaint));
    char *name = oa_records_require(NULL, strlen(kernel->name) + sizeof suffix);
    memcpy(stpcpy(name, kernel->name), suffix, sizeof suffix);
    struct oa_range unused;
    oa_status status = oa_gpu_image_read(image, name, &kernel->environment,
                                         sizeof kernel->environment, &unused, complaint);
    oa_free(name);
    if (status == OA_OK)
        status = restrain_flang(kernel, complaint);
    /* Release, with the acquire below: whoever sees it sees the code and the environment. */
    atomic_store_explicit(&kernel->is_known, status == OA_OK, memory_order_release);
    return status;
}

static oa_status get_to_know(struct oa_gpu_kernel *kernel, struct oa_complaint *complaint)
{
    if (OA_LIKELY(atomic_load_explicit(&kernel->is_known, memory_order_acquire)))
        return OA_OK;
    pthread_mutex_lock(&kernel->image->lock);
    oa_status status = look_up(kernel, complaint);
    pthread_mutex_unlock(&kernel->image->lock);
    return status;
}

/* The kernel's first argument. Each launch has a buffer of its own, since launches overlap. */
static uintptr_t make_launch_environment(struct oa_queue *queue,
                                         const struct oa_kernel_environment *kernel)
{
    enum { HEAD = 256 };
    if (kernel->reduction_size <= 0 || kernel->reduction_records <= 0)
        return UINTPTR_MAX;
    struct oa_gpu_stream *stream = oa_gpu_stream_of(queue);
    if (stream && stream->scratch) {
        oa_queue_finish(queue);
        stream = oa_gpu_stream_of(queue);
    }
    if (!stream)
        return 0;
    size_t size = HEAD + (size_t)kernel->reduction_size * (size_t)kernel->reduction_records;
    queue->status = oa_gpu_allocate(queue->device->memory, size, "a reduction across teams",
                                    &stream->scratch, &queue->complaint);
    uintptr_t block = (uintptr_t)stream->scratch;
    struct oa_launch_environment environment = {.buffer = block + HEAD};
    oa_gpu_send(queue, block, &environment, sizeof environment);
    return block;
}

/* Room for the arguments, all zeros. */
static struct oa_gpu_arguments stage_arguments(struct oa_queue *queue,
                                               const struct oa_gpu_code *code, size_t count)
{
    struct oa_gpu_arguments arguments = {.size = count * sizeof(uintptr_t)};
    size_t room = oa_max(oa_max(arguments.size, code->argument_bytes), 1);
    if (room > MOST_ARGUMENT_BYTES && queue->status == OA_OK)
        queue->status = oa_complain(&queue->complaint, OA_TOO_MANY,
                                    "the region uses %zu variables, too many for a GPU", count);
    arguments.bytes = oa_gpu_stage(queue, room, NULL);
    if (arguments.bytes) {
        memset(arguments.bytes, 0, room);
        ((struct oa_gpu_stream *)queue->stream)->has_launched = true;
    }
    return arguments;
}

static oa_status prepare(const struct oa_launch *launch, struct oa_grid *grid,
                         struct oa_complaint *complaint)
{
    struct oa_gpu_kernel *kernel = launch->kernel;
    struct oa_gpu_device *gpu = kernel->image->gpu;
    OA_TRY(oa_gpu_device_start(gpu, complaint));
    OA_TRY(get_to_know(kernel, complaint));
    if (kernel->image->has_our_runtime)
        OA_TRY(oa_services_update(gpu, complaint));
    return oa_grid_choose(&gpu->limits, &kernel->code, &kernel->environment, launch->region, grid,
                          complaint);
}

void oa_gpu_launch(struct oa_queue *queue, const struct oa_launch *launch)
{
    const struct oa_gpu_kernel *kernel = launch->kernel;
    struct oa_grid grid;
    if (queue->status != OA_OK ||
        (queue->status = prepare(launch, &grid, &queue->complaint)) != OA_OK)
        return;
    if (oa_tells(OA_TELL_LAUNCHES))
        oa_warn("device %d: %s gets %" PRIu32 " teams of %" PRIu32 " threads, in %s mode",
                queue->device->number, kernel->name, grid.teams[0], grid.threads[0],
                kernel->environment.mode == OA_MODE_GENERIC ? "generic" : "SPMD");
    queue->granted_teams = grid.teams[0] * grid.teams[1] * grid.teams[2];
    uintptr_t environment = make_launch_environment(queue, &kernel->environment);
    struct oa_gpu_arguments arguments =
        stage_arguments(queue, &kernel->code, 1 + launch->argument_count);
    if (!arguments.bytes)
        return;
    memcpy(mempcpy(arguments.bytes, &environment, sizeof environment), launch->arguments,
           launch->argument_count * sizeof *launch->arguments);
    OA_ON_STREAM(queue, launch, kernel->image->module, &kernel->code, &grid, arguments);
}

void oa_gpu_launch_alone(struct oa_queue *queue, const struct oa_gpu_image *image, const char *name)
{
    static const struct oa_grid grid = {{1, 1, 1}, {1, 1, 1}, 0};
    struct oa_gpu_code code = {0};
    if (queue->status == OA_OK)
        queue->status =
            image->gpu->vendor->find_kernel(image->module, name, &code, &queue->complaint);
    struct oa_gpu_arguments arguments = stage_arguments(queue, &code, 0);
    if (arguments.bytes)
        OA_ON_STREAM(queue, launch, image->module, &code, &grid, arguments);
}
