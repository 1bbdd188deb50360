#include "team/accounts.h"

#include "memory/pool.h"

struct account {
    oa_word used; /* first, so that its address is the account's */
    uint64_t handle;
    struct account *next;
};

OA_OUTLINE oa_word *oa_account_in(oa_word *list, uint64_t handle)
{
    struct account *own = NULL;
    for (;;) {
        /* Acquire, with the release below: the accounts are filled in. */
        uint64_t head = oa_load(list, OA_ACQUIRE, OA_TEAM);
        for (struct account *account = (struct account *)head; account; account = account->next) {
            if (account->handle != handle)
                continue;
            if (own)
                oa_pool_free(own);
            return &account->used;
        }
        if (!own && !(own = oa_pool_allocate(sizeof *own, OA_LEAST_ALIGNMENT)))
            return NULL;
        *own = (struct account){OA_ACCOUNT_OPEN, handle, (struct account *)head};
        if (oa_compare_swap(list, head, (uintptr_t)own, OA_RELEASE, OA_TEAM) == head)
            return &own->used;
    }
}

/* True if that leaves the account out of use. */
static inline OA_INLINE bool subtract(oa_word *used, uint64_t size)
{
    /* Acquire and release: whoever frees the account does so after all others' use of it. */
    return oa_add(used, -size, OA_ACQUIRE_RELEASE, OA_DEVICE) == size;
}

void oa_account_refund(oa_word *used, uint64_t size)
{
    if (size > 0 && subtract(used, size))
        oa_pool_free(used);
}

OA_INLINE void *oa_accounts_close(oa_word *list)
{
    for (struct account *account; (account = (struct account *)*list);) {
        *list = (uintptr_t)account->next;
        if (subtract(&account->used, OA_ACCOUNT_OPEN))
            return account;
    }
    return NULL;
}
