/* Opens modules as an interpreter does, and checks that each gets its own runtime's behaviour.
 *
 * Usage: interpreter [native] RUNTIME,FLAGS,FILE...
 *
 * Modules with the same letter for RUNTIME are expected to share one, and '-' is for a module that
 * has none. FLAGS has n or l for RTLD_NOW or RTLD_LAZY, and may have g for RTLD_GLOBAL and d for
 * RTLD_DEEPBIND. An empty FILE is the program itself. With "native", ompalloc is absent, and the
 * first two checks show that the letters are the truth. */
#include <dlfcn.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <string.h>
#include <sys/wait.h>

#include "../require.h"
#include "module.h"

enum { MOST_MODULES = 16, DEFAULT_MEM_ALLOC = 1 };

static struct guest {
    const struct module *module;
    char runtime;
} guests[MOST_MODULES];
static int guest_count;
static const struct module *serial;

static handle expected[128]; /* for each runtime */
static handle (*owner_of)(const void *block);

// NOLINTNEXTLINE(bugprone-macro-parentheses): it is the name in a declaration
#define EACH(guest) for (const struct guest *guest = guests; guest < guests + guest_count; guest++)

static void open_module(const char *text)
{
    const char *flags = text + 2, *file = strchr(flags, ',') + 1;
    int mode = 0;
    for (; *flags != ','; flags++)
        mode |= *flags == 'n'   ? RTLD_NOW
                : *flags == 'l' ? RTLD_LAZY
                : *flags == 'g' ? RTLD_GLOBAL
                                : RTLD_DEEPBIND;
    void *library = dlopen(*file ? file : NULL, mode);
    if (!library)
        fprintf(stderr, "%s\n", dlerror());
    const struct module *module = library ? dlsym(library, "module") : NULL;
    REQUIRE(module && guest_count < MOST_MODULES);
    if (!owner_of)
        owner_of = (__typeof__(owner_of))dlsym(library, "oa_owner");
    if (text[0] == '-')
        serial = module;
    else
        guests[guest_count++] = (struct guest){module, text[0]};
}

static handle default_of(const struct guest *guest)
{
    return expected[(int)guest->runtime] ? expected[(int)guest->runtime] : DEFAULT_MEM_ALLOC;
}

static void check_default(const struct module *module, handle allocator)
{
    REQUIRE(module->get_default() == allocator);
    void *block = module->allocate(100);
    REQUIRE(block && (!owner_of || owner_of(block) == allocator));
    module->release(block);
}

static void check_all_defaults(void)
{
    EACH(guest)
    check_default(guest->module, default_of(guest));
}

static void change_default(const struct guest *guest)
{
    expected[(int)guest->runtime] = guest->module->make_pool();
    guest->module->set_default(default_of(guest));
    check_all_defaults();
}

/* ---- Teams ---- */

static const struct guest *leader;
static const struct module *member;
static atomic_int granted;
static __thread void *held;

static void check_inherited(void)
{
    check_default(member, default_of(leader));
}

static void take_most_of_the_pool(void)
{
    held = member->allocate(700000);
    granted += held != NULL;
}

static void give_it_back(void)
{
    member->release(held);
}

static void check_team(const struct guest *guest, const struct module *called)
{
    leader = guest, member = called, granted = 0;
    guest->module->in_team(check_inherited, check_inherited);
    if (!owner_of)
        return;
    guest->module->in_team(take_most_of_the_pool, give_it_back);
    REQUIRE(granted == 1);
}

/* ---- One-thread regions, each runtime's inside the others' ---- */

static int depth;

static void descend(void)
{
    if (depth > 0)
        change_default(&guests[(depth - 1) % guest_count]);
    if (depth == 2 * guest_count)
        return;
    const struct guest *guest = &guests[depth++ % guest_count];
    handle outer = default_of(guest);
    guest->module->in_serial_region(descend);
    expected[(int)guest->runtime] = outer;
    check_all_defaults();
}

static void check_child(void)
{
    int status;
    pid_t child = fork();
    if (child == 0) {
        check_all_defaults();
        _exit(0);
    }
    REQUIRE(waitpid(child, &status, 0) == child && status == 0);
}

int main(int argc, char **argv)
{
    bool is_native = argc > 1 && strcmp(argv[1], "native") == 0;
    owner_of = (__typeof__(owner_of))dlsym(RTLD_DEFAULT, "oa_owner");
    /* A module is in use before the next one comes. */
    for (int i = 1 + is_native; i < argc; i++) {
        open_module(argv[i]);
        check_all_defaults();
        if (argv[i][0] != '-')
            change_default(&guests[guest_count - 1]);
    }
    REQUIRE(guest_count > 0 && is_native == !owner_of);
    EACH(guest)
    {
        change_default(guest);
        check_team(guest, guest->module);
    }
    if (is_native)
        return 0;
    EACH(guest)
    {
        REQUIRE(owner_of(guest->module->early_block) == guest->module->early_allocator);
        if (serial)
            check_team(guest, serial);
    }
    descend();
    check_all_defaults();
    check_child();
    return 0;
}
