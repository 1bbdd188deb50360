/* A GPU of a stand-in driver: a process that runs kernels on the simulator's engine. It has none of
 * the program's memory, and maps a piece of the driver's only when the stand-in allows it. */
#include <dlfcn.h>
#include <err.h>
#include <link.h>
#include <poll.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include "protocol.h"

enum { MOST_PIECES = 1 << 22, STACK_BYTES = 8 << 20 };

static const struct gpusim_engine *engine;

/* What the running kernel has reached. A signal handler adds to it, so it cannot grow. */
static struct span pieces[MOST_PIECES];
static size_t piece_count;

static void tell(struct message message)
{
    if (!send_bytes(SOCKET_FILE, &message, sizeof message))
        _exit(EXIT_SUCCESS);
}

static void hear(void *bytes, size_t size)
{
    if (!receive_bytes(SOCKET_FILE, bytes, size))
        _exit(EXIT_SUCCESS);
}

static void map_store(struct span pages, int protection, int placement)
{
    void *start = (void *)pages.start;
    if (mmap(start, pages.size, protection, MAP_SHARED | placement, STORE_FILE,
             (off_t)pages.start) != start)
        err(EXIT_FAILURE, "cannot map %p", start);
}

/* ---- Modules ---- */

struct search {
    uintptr_t address;
    struct span found;
};

static struct span pages_of(const struct dl_phdr_info *library, const Elf64_Phdr *segment)
{
    return whole_pages((struct span){library->dlpi_addr + segment->p_vaddr, segment->p_memsz});
}

/* Pages of zeros too: the stand-in takes a hole for memory that nobody has written. */
static void move_to_store(struct span pages, bool is_writable)
{
    for (uintptr_t at = pages.start, end = at + pages.size; at < end;) {
        ssize_t step = pwrite(STORE_FILE, (void *)at, end - at, (off_t)at);
        if (step <= 0)
            err(EXIT_FAILURE, "cannot store an image's variables");
        at += step;
    }
    map_store(pages, PROT_READ | (is_writable ? PROT_WRITE : 0), MAP_FIXED);
}

/* Puts the data of the library at that address where the stand-in's copies reach it. */
static int share_library(struct dl_phdr_info *library, size_t size, void *context)
{
    (void)size;
    struct search *search = context;
    const Elf64_Phdr *first = library->dlpi_phdr, *end = first + library->dlpi_phnum;
    struct span whole = {library->dlpi_addr, 0};
    for (const Elf64_Phdr *segment = first; segment < end; segment++) {
        struct span pages = pages_of(library, segment);
        if (segment->p_type == PT_LOAD)
            whole.size = pages.start + pages.size - whole.start;
    }
    if (!span_holds(whole, search->address, 1))
        return false;
    for (const Elf64_Phdr *segment = first; segment < end; segment++)
        if (segment->p_type == PT_LOAD && !(segment->p_flags & PF_X))
            move_to_store(pages_of(library, segment), segment->p_flags & PF_W);
    search->found = whole;
    return true;
}

static struct message load(const void *image, size_t size)
{
    struct gpusim_module *module = engine->load(image, size);
    struct search search = {.address = module ? (uintptr_t)engine->address(module) : 0};
    if (module)
        dl_iterate_phdr(share_library, &search);
    return (struct message){DONE, (uintptr_t)module, .span = search.found};
}

/* ---- Kernels ---- */

static bool reach(uintptr_t address)
{
    struct message answer;
    tell((struct message){REACH, .value = address});
    hear(&answer, sizeof answer);
    if (answer.span.size == 0)
        return false;
    if (piece_count == MOST_PIECES)
        errx(EXIT_FAILURE, "a kernel reaches more than %d pieces of memory", MOST_PIECES);
    map_store(answer.span, PROT_READ | PROT_WRITE, MAP_FIXED_NOREPLACE);
    pieces[piece_count++] = answer.span;
    return true;
}

/* The next kernel asks afresh, so it cannot reach what is freed or withdrawn meanwhile. */
static enum gpusim_status run(const struct gpusim_kernel *kernel, struct gpusim_launch *launch)
{
    launch->arguments = launch + 1;
    launch->reach = reach;
    enum gpusim_status status = engine->launch(kernel, launch);
    for (; piece_count > 0; piece_count--)
        munmap((void *)pieces[piece_count - 1].start, pieces[piece_count - 1].size);
    return status;
}

static struct message serve(struct message request, void *following)
{
    struct message answer = {.topic = DONE};
    void *subject = (void *)request.value;
    switch (request.topic) {
    case LOAD:
        return load(following, request.following);
    case UNLOAD:
        engine->unload(subject);
        break;
    case FIND_GLOBAL:
        answer.span.start = (uintptr_t)engine->global(subject, following, &answer.span.size);
        break;
    case FIND_KERNEL:
        answer.value = (uintptr_t)engine->kernel(subject, following);
        break;
    default:
        answer.value = run(subject, following);
    }
    return answer;
}

/* ---- Starting ---- */

/* An address must mean the same here as in the program, or nothing. Linux starts a process's
 * mappings below the room for its stack, so a huge limit moves them far from any other's. */
static void make_room(const char *tebibytes)
{
    struct rlimit stack;
    getrlimit(RLIMIT_STACK, &stack);
    stack.rlim_cur = strtoul(tebibytes, NULL, 10) << 40;
    if (setrlimit(RLIMIT_STACK, &stack) != 0)
        errx(EXIT_FAILURE, "running kernels needs `ulimit -H -s` to be unlimited");
}

/* The stack stays at the top, at a random place, which now and then is the program's. */
static bool is_near_own_stack(const char *address)
{
    return labs((long)strtoul(address, NULL, 16) - (long)__builtin_frame_address(0)) <
           4L * STACK_BYTES;
}

static _Noreturn void start_again(char *path, char *argument)
{
    execv(path, (char *[]){path, argument, NULL});
    err(EXIT_FAILURE, "cannot start %s", path);
}

/* A kernel must not outlast a program that is killed. */
static void *end_with_the_program(void *unused)
{
    (void)unused;
    while (poll(&(struct pollfd){SOCKET_FILE, .events = POLLRDHUP}, 1, -1) != 1)
        continue;
    _exit(EXIT_SUCCESS);
}

int main(int count, char **arguments)
{
    if (count == 3)
        make_room(arguments[2]);
    if (count == 3 || (count == 2 && is_near_own_stack(arguments[1])))
        start_again(arguments[0], count == 3 ? arguments[1] : NULL);
    /* Or the stack would grow to whatever address of the program's a kernel touches. */
    setrlimit(RLIMIT_STACK, &(struct rlimit){STACK_BYTES, STACK_BYTES});
    closefrom(STORE_FILE + 1);
    pthread_t watcher;
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_BYTES);
    if (pthread_create(&watcher, &attributes, end_with_the_program, NULL) != 0)
        errx(EXIT_FAILURE, "cannot start a thread");
    // NOLINTNEXTLINE(clang-analyzer-optin.taint.GenericTaint): the variable is meant to choose it
    void *library = dlopen(getenv("GPUSIM_ENGINE"), RTLD_NOW);
    if (!library || !(engine = dlsym(library, "gpusim_engine")))
        errx(EXIT_FAILURE, "GPUSIM_ENGINE: %s", dlerror());

    for (struct message request;;) {
        hear(&request, sizeof request);
        void *following = malloc(request.following + 1);
        if (!following)
            err(EXIT_FAILURE, "cannot take a request");
        hear(following, request.following);
        tell(serve(request, following));
        free(following);
    }
}
