#include "heap/budget.h"

#include "base/bits.h"

#define ONE_BORROWER (OA_BUDGET_MAX + 1)
#define MOST_BORROWERS (UINT64_MAX / ONE_BORROWER)
#define LARGEST_LOAN (64 * OA_KIB)

/* A loan is this share of what is left, so loans shrink as the pool fills and recalls stay rare. */
enum { LOAN_SHARE = 8, SMALLEST_LOAN = 64 };

void oa_budget_init(struct oa_budget *budget, size_t limit)
{
    budget->limit = oa_min(limit, OA_BUDGET_MAX);
    atomic_init(&budget->word, budget->limit);
}

static uint64_t load(const struct oa_budget *budget)
{
    return atomic_load_explicit(&budget->word, memory_order_relaxed);
}

/* The word as it would be with CREDIT returned. */
static uint64_t settled(uint64_t word, const struct oa_credit *credit)
{
    return credit && credit->ceiling > 0 ? word + credit->bytes - ONE_BORROWER : word;
}

static size_t loan_from(uint64_t word)
{
    size_t borrowers = word / ONE_BORROWER;
    size_t loan = oa_min(word % ONE_BORROWER / (LOAN_SHARE + borrowers), LARGEST_LOAN);
    return loan >= SMALLEST_LOAN && borrowers < MOST_BORROWERS ? loan : 0;
}

enum oa_charge oa_budget_update(struct oa_budget *budget, size_t charge, size_t refund,
                                struct oa_credit *credit)
{
    enum oa_charge result;
    size_t loan;
    uint64_t seen = load(budget), word;
    do {
        word = settled(seen, credit) + refund;
        loan = 0;
        if (charge <= word % ONE_BORROWER) {
            result = OA_CHARGED;
            word -= charge;
            loan = credit && credit->abstain == 0 ? loan_from(word) : 0;
            word += loan > 0 ? ONE_BORROWER - loan : 0;
        } else {
            bool hopeless = word < ONE_BORROWER || charge > budget->limit;
            result = hopeless ? OA_CHARGE_REFUSED : OA_CHARGE_NEEDS_RECALL;
        }
    } while (word != seen &&
             !atomic_compare_exchange_weak_explicit(&budget->word, &seen, word,
                                                    memory_order_relaxed, memory_order_relaxed));
    if (credit)
        *credit =
            (struct oa_credit){loan, (uint32_t)(2 * loan), credit->abstain - (credit->abstain > 0)};
    return result;
}

void oa_budget_settle(struct oa_budget *budget, struct oa_credit *credit)
{
    atomic_fetch_add_explicit(&budget->word, settled(0, credit), memory_order_relaxed);
    *credit = (struct oa_credit){0};
}

bool oa_budget_is_untouched(const struct oa_budget *budget)
{
    return load(budget) == budget->limit;
}
