/* The exact count behind pool_size.
 *
 * Charging one shared word for each block would make threads queue for its cache line, so a thread
 * may borrow credit and charge against that. The word holds both the bytes available and the number
 * of borrowers. A charge that fails with no borrowers has therefore truly found the pool full; one
 * that fails with some must recall their credit and try again.
 *
 * All operations are relaxed: the word guards no other data. */
#ifndef OA_HEAP_BUDGET_H
#define OA_HEAP_BUDGET_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* No process has more address space than this. */
#define OA_BUDGET_MAX (((size_t)1 << 48) - 1)

struct oa_budget {
    _Atomic uint64_t word;
    size_t limit;
};

/* One thread's credit. It is a borrower exactly while its ceiling is not zero. */
struct oa_credit {
    size_t bytes;
    uint32_t ceiling;
    uint32_t abstain; /* this many more charges and refunds take no loan */
};

enum oa_charge { OA_CHARGED, OA_CHARGE_NEEDS_RECALL, OA_CHARGE_REFUSED };

void oa_budget_init(struct oa_budget *budget, size_t limit);

/* Settles CREDIT, which may be NULL, adds REFUND, takes CHARGE and a new loan, all in one step. */
enum oa_charge oa_budget_update(struct oa_budget *budget, size_t charge, size_t refund,
                                struct oa_credit *credit);

/* Charges BYTES, against CREDIT first. Unless the pool is nearly full, it then tops CREDIT up.
 * CREDIT may be NULL. A charge that fails settles it. */
static inline enum oa_charge oa_budget_charge(struct oa_budget *budget, size_t bytes,
                                              struct oa_credit *credit)
{
    if (!credit || bytes > credit->bytes)
        return oa_budget_update(budget, bytes, 0, credit);
    credit->bytes -= bytes;
    return OA_CHARGED;
}

/* Pays BYTES back, part of them into CREDIT, which may be NULL. */
static inline void oa_budget_refund(struct oa_budget *budget, size_t bytes,
                                    struct oa_credit *credit)
{
    if (credit && credit->bytes + bytes <= credit->ceiling)
        credit->bytes += bytes;
    else
        oa_budget_update(budget, 0, bytes, credit);
}

/* Returns all of CREDIT. */
void oa_budget_settle(struct oa_budget *budget, struct oa_credit *credit);

/* True if nothing is charged or lent. */
bool oa_budget_is_untouched(const struct oa_budget *budget);

#endif
