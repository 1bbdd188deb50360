/* An image is loaded on a device when the program next uses that device.
 *
 * Binaries register from their constructors, under the dynamic loader's lock, and loading an image
 * takes that lock too. So `lock` is never held across the loader: a load works from its own copy of
 * the binary, and is thrown away if the binary has gone meanwhile. Nor can a thread wait without
 * end for another's load, since it may itself be in a constructor. After a while it loads the image
 * too, and whichever finishes first is kept. */
#include "offload/image/binaries.h"

#include <pthread.h>
#include <time.h>

#include "base/list.h"
#include "offload/base/object.h"
#include "offload/base/records.h"
#include "offload/image/load.h"
#include "offload/observe/observe.h"
#include "offload/table/survey.h"

enum { PATIENCE_MILLISECONDS = 1000 };

struct record {
    struct oa_list link;
    const struct oa_binary *binary;
    uint64_t serial;
    struct oa_object object;
    struct placement {
        enum { NOT_LOADED, LOADING, DONE } state;
        const struct oa_embedded_image *image; /* NULL if there is none for the device */
        struct oa_load *load;
    } on[OA_MAX_TARGETS];
};

/* Guards the records, every target's kernels, and changes of the edition and of the targets. It is
 * taken before any mapping's lock. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct oa_list records = OA_LIST_INITIALIZER(records);
static int loads_running;

_Atomic uint64_t oa_binaries_edition;
atomic_bool oa_shares_memory;

static uint64_t edition(void)
{
    /* Relaxed: see oa_target_prepare. */
    return atomic_load_explicit(&oa_binaries_edition, memory_order_relaxed);
}

static void new_edition(void)
{
    atomic_store_explicit(&oa_binaries_edition, edition() + 1, memory_order_relaxed);
}

static void let_go_for_a_millisecond(void)
{
    pthread_mutex_unlock(&lock);
    nanosleep(&(struct timespec){.tv_nsec = 1000000}, NULL);
    pthread_mutex_lock(&lock);
}

/* ---- Forking ---- */

/* A child that is forked in the middle of a dlopen cannot use the loader. */
static void before_fork(void)
{
    pthread_mutex_lock(&lock);
    for (int waited = 0; loads_running > 0 && waited < PATIENCE_MILLISECONDS; waited++)
        let_go_for_a_millisecond();
    for (int i = 0; i < oa_target_count(); i++)
        oa_table_freeze(oa_targets[i].table);
}

static void in_parent(void)
{
    for (int i = 0; i < oa_target_count(); i++)
        oa_table_thaw(oa_targets[i].table);
    pthread_mutex_unlock(&lock);
}

static void in_child(void)
{
    loads_running = 0;
    in_parent();
    for (int i = 0; i < oa_target_count(); i++)
        oa_table_recover(oa_targets[i].table);
}

static void start(void)
{
    /* libompalloc starts first, and so its fork handlers nest inside these. */
    oa_records_start();
    if (pthread_atfork(before_fork, in_parent, in_child) != 0)
        oa_warn("no memory for fork handlers; a forked child must not use a device");
}

/* ---- Coming ---- */

static bool has_known_symbols(const struct oa_binary *binary)
{
    if (((uintptr_t)binary->symbols_end - (uintptr_t)binary->symbols) % sizeof *binary->symbols !=
        0)
        return false;
    for (const struct oa_symbol *symbol = binary->symbols; symbol < binary->symbols_end; symbol++)
        if (symbol->zero != 0 || symbol->version != OA_SYMBOL_VERSION)
            return false;
    return true;
}

void oa_binaries_add(const struct oa_binary *binary)
{
    static pthread_once_t starting = PTHREAD_ONCE_INIT;
    if (oa_settings()->offload == OA_OFFLOAD_DISABLED || binary->image_count <= 0)
        return;
    struct oa_object object = oa_object_around((uintptr_t)binary);
    if (!has_known_symbols(binary)) {
        oa_warn("cannot use the offload code of %s: its entries are not of version %d, which "
                "clang 22 writes",
                object.file.text, OA_SYMBOL_VERSION);
        return;
    }
    pthread_once(&starting, start);
    oa_targets_look_for(binary);
    const struct oa_embedded_image *images[OA_MAX_TARGETS] = {0};
    pthread_mutex_lock(&lock);
    if (oa_targets_open_for(binary, object.file.text, images)) {
        if (oa_binary_shares_memory(binary))
            atomic_store_explicit(&oa_shares_memory, true, memory_order_relaxed);
        new_edition();
        struct record *record = oa_records_require(NULL, sizeof *record);
        *record = (struct record){.binary = binary, .serial = edition(), .object = object};
        for (int i = 0; i < OA_MAX_TARGETS; i++)
            record->on[i] = (struct placement){images[i] ? NOT_LOADED : DONE, images[i], NULL};
        oa_list_append(&records, &record->link);
    }
    pthread_mutex_unlock(&lock);
}

/* ---- Going ---- */

static struct record *record_of(const struct oa_binary *binary)
{
    OA_LIST_EACH (link, &records) {
        struct record *record = OA_ITEM(link, struct record, link);
        if (record->binary == binary)
            return record;
    }
    return NULL;
}

static void withdraw(struct record *record)
{
    oa_list_remove(&record->link);
    new_edition();
    for (int i = 0; i < oa_target_count(); i++) {
        if (record->on[i].load)
            oa_load_withdraw(record->on[i].load);
        oa_table_forget_names(oa_targets[i].table, record->object.extent);
    }
}

void oa_binaries_remove(const struct oa_binary *binary)
{
    struct oa_load *loads[OA_MAX_TARGETS] = {0};
    pthread_mutex_lock(&lock);
    struct record *record = record_of(binary);
    /* The program itself goes only at exit, when other threads may still be in its regions. So it
     * has its destructors run, and stays. */
    bool leaves = record && !record->object.is_program;
    for (int i = 0; record && i < OA_MAX_TARGETS; i++)
        loads[i] = record->on[i].load;
    if (leaves)
        withdraw(record);
    bool is_last = record && (!leaves || oa_list_is_empty(&records));
    pthread_mutex_unlock(&lock);
    if (is_last)
        oa_observe_stop();
    if (leaves)
        oa_observe_closing(record->object.extent);
    for (int i = 0; i < OA_MAX_TARGETS; i++)
        if (loads[i])
            (leaves ? oa_load_discard : oa_load_stop)(loads[i]);
    if (leaves)
        oa_free(record);
}

/* ---- Loading ---- */

static struct record *first_unloaded(int number)
{
    OA_LIST_EACH (link, &records) {
        struct record *record = OA_ITEM(link, struct record, link);
        if (record->on[number].state != DONE)
            return record;
    }
    return NULL;
}

/* Lets go of the lock meanwhile. */
static void load_image(struct oa_target *target, struct record *record)
{
    int number = target->device.number;
    struct oa_load *load =
        oa_load_prepare(target, record->binary, record->on[number].image,
                        atomic_load_explicit(&oa_shares_memory, memory_order_relaxed));
    record->on[number].state = LOADING;
    uint64_t serial = record->serial;
    struct oa_words file = record->object.file;
    struct oa_embedded_image image = *record->on[number].image;
    pthread_mutex_unlock(&lock);
    oa_load_run(load, file.text);
    oa_observe_image(&target->device, file.text, image.start, oa_image_size(&image), serial);
    pthread_mutex_lock(&lock);
    /* Records are only appended, so this one is still the first unless it is done or gone. */
    record = first_unloaded(number);
    if (record && record->serial == serial) {
        oa_load_publish(load);
        record->on[number].state = DONE;
        record->on[number].load = load;
        return;
    }
    pthread_mutex_unlock(&lock);
    oa_load_discard(load);
    pthread_mutex_lock(&lock);
}

void oa_target_load_images(struct oa_target *target)
{
    int number = target->device.number, waited = 0;
    pthread_mutex_lock(&lock);
    for (struct record *record; (record = first_unloaded(number));) {
        if (record->on[number].state == NOT_LOADED || waited++ >= PATIENCE_MILLISECONDS) {
            loads_running++;
            load_image(target, record);
            loads_running--;
        } else {
            let_go_for_a_millisecond();
        }
    }
    /* Release: see oa_target_prepare. */
    atomic_store_explicit(&target->edition, edition(), memory_order_release);
    pthread_mutex_unlock(&lock);
}

/* ---- Kernels ---- */

void *oa_target_kernel(struct oa_target *target, const void *region)
{
    /* Each thread remembers its recent kernels, so that launches share no lock. */
    static __thread struct recent {
        const void *region;
        const struct oa_target *target;
        uint64_t edition;
        void *kernel;
    } recents[64];
    /* Markers are single bytes, side by side. */
    struct recent *recent =
        &recents[((uintptr_t)region + 16 * (uintptr_t)target->device.number) % OA_COUNT(recents)];
    if (OA_LIKELY(recent->region == region && recent->target == target &&
                  recent->edition == edition()))
        return recent->kernel;
    pthread_mutex_lock(&lock);
    void *kernel = oa_target_find_kernel(target, (uintptr_t)region);
    *recent = (struct recent){region, target, edition(), kernel};
    pthread_mutex_unlock(&lock);
    return kernel;
}

const char *oa_binaries_kernel_name(const void *marker)
{
    const char *name = NULL;
    pthread_mutex_lock(&lock);
    OA_LIST_EACH (link, &records) {
        const struct oa_binary *binary = OA_ITEM(link, struct record, link)->binary;
        for (const struct oa_symbol *symbol = binary->symbols; symbol < binary->symbols_end;
             symbol++)
            name = symbol->host == marker ? symbol->name : name;
    }
    pthread_mutex_unlock(&lock);
    return name;
}
