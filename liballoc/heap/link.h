/* The links that chain a thread's cached blocks together.
 *
 * In memory that the heap may write, a link is the first 16 bytes of the free block itself. Its
 * second word is a seal, made from the first word and a secret. The seal does two jobs:
 *
 * - A link whose seal does not match has been written to after the block was freed. It is not
 *   followed.
 * - The seal is wiped when the block is handed out. So a block that comes back with a matching seal
 *   is very likely free already. Live data may match by chance, and lookup.c then makes sure.
 *
 * In any other memory, such as a GPU's or a caller's buffer, the links lie aside, in an array of
 * the slab's. Nothing of the program's can reach them, and the second word points to the block. */
#ifndef OA_HEAP_LINK_H
#define OA_HEAP_LINK_H

#include "base/bits.h"

struct __attribute__((may_alias)) oa_link {
    struct oa_link *next;
    union {
        uintptr_t seal;
        uint16_t seal_parts[4];
        char *block;
    };
};

/* Each process has its own, set before there is any block. An address has no bits in its top two
 * bytes, so there every seal has this mark. It is rare in data: no text, pointer or small integer
 * has it, and a floating-point number only if it is below -10^33. */
enum { OA_SEAL_MARK = 0xf9c1, OA_SEAL_MARK_SHIFT = 48 };
extern OA_HIDDEN uintptr_t oa_link_secret;

void oa_links_init(void);

OA_INLINE void oa_link_seal(struct oa_link *link, struct oa_link *next, uintptr_t secret)
{
    link->next = next;
    /* Keeps the compiler from making one vector store of the two, which the next allocation would
     * have to wait for. */
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    link->seal = (uintptr_t)next ^ secret;
}

OA_INLINE bool oa_link_is_sealed(const struct oa_link *link, uintptr_t secret)
{
    return ((uintptr_t)link->next ^ link->seal) == secret;
}

/* A quicker test for a block that is likely live. It also keeps clear of the block's first bytes,
 * which the CPU cannot read as one word soon after the program has written them one by one. */
OA_INLINE bool oa_link_may_be_sealed(const struct oa_link *link)
{
    return link->seal_parts[__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? 3 : 0] == OA_SEAL_MARK;
}

/* The next three take either kind of link. */

OA_INLINE void oa_link_set(struct oa_link *link, struct oa_link *next, bool lies_aside)
{
    if (lies_aside)
        link->next = next;
    else
        oa_link_seal(link, next, oa_link_secret);
}

OA_INLINE char *oa_link_block(struct oa_link *link, bool lies_aside)
{
    return lies_aside ? link->block : (char *)link;
}

void oa_link_tell_damage(const struct oa_link *link) __attribute__((cold));

/* If it is not, the user is told. The caller then gives up this block and those behind it. */
OA_INLINE bool oa_link_is_sound(const struct oa_link *link, bool lies_aside)
{
    if (OA_LIKELY(lies_aside || oa_link_is_sealed(link, oa_link_secret)))
        return true;
    oa_link_tell_damage(link);
    return false;
}

#endif
