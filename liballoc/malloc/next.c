#include "malloc/next.h"

#include <dlfcn.h>
#include <pthread.h>

#include "base/bits.h"

static struct oa_hidden_definitions table;
static OA_THREAD_LOCAL bool has_asked;

#define FIND(name) (table.name = (__typeof__(table.name))dlsym(RTLD_NEXT, #name))

/* A lookup that fails allocates its message, so those that may fail come last. */
static void find_all(void)
{
    FIND(free), FIND(malloc), FIND(calloc), FIND(realloc), FIND(memalign);
    FIND(malloc_usable_size), FIND(malloc_trim), FIND(mallopt), FIND(mallinfo);
    FIND(dallocx), FIND(rallocx), FIND(xallocx), FIND(sallocx), FIND(mallinfo2);
    (void)dlerror();
}

const struct oa_hidden_definitions *oa_hidden_definitions(void)
{
    static pthread_once_t finding = PTHREAD_ONCE_INIT;
    if (OA_UNLIKELY(!has_asked)) {
        has_asked = true;
        pthread_once(&finding, find_all);
    }
    return &table;
}
