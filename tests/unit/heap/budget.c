#include "heap/budget.h"

#include "unit/unit.h"

enum { BORROWERS = 4, STEPS = 50000 };

TEST(a_budget_grants_its_limit_and_no_more)
{
    struct oa_budget budget;
    struct oa_credit credit = {0};
    oa_budget_init(&budget, 100000);
    for (int i = 0; i < 100000; i++)
        assert_int_equal(oa_budget_charge(&budget, 1, &credit), OA_CHARGED);
    assert_int_equal(oa_budget_charge(&budget, 1, &credit), OA_CHARGE_REFUSED);
    oa_budget_refund(&budget, 100000, NULL);
    assert_true(oa_budget_is_untouched(&budget));
}

TEST(only_the_credit_of_others_calls_for_a_recall)
{
    struct oa_budget budget;
    struct oa_credit credit = {0};
    oa_budget_init(&budget, MIB);
    assert_int_equal(oa_budget_charge(&budget, 1, &credit), OA_CHARGED);
    assert_true(credit.bytes > 0);
    assert_int_equal(oa_budget_charge(&budget, MIB - 1, NULL), OA_CHARGE_NEEDS_RECALL);
    assert_int_equal(oa_budget_charge(&budget, MIB + 1, NULL), OA_CHARGE_REFUSED);
    assert_int_equal(oa_budget_charge(&budget, MIB - 1, &credit), OA_CHARGED);
}

TEST(a_limit_past_the_address_space_is_cut)
{
    struct oa_budget budget;
    oa_budget_init(&budget, SIZE_MAX);
    assert_int_equal(oa_budget_charge(&budget, SIZE_MAX, NULL), OA_CHARGE_REFUSED);
    assert_int_equal(oa_budget_charge(&budget, OA_BUDGET_MAX, NULL), OA_CHARGED);
}

static void recall(struct oa_budget *budget, struct oa_credit *credits)
{
    for (size_t i = 0; i < BORROWERS; i++)
        oa_budget_settle(budget, &credits[i]);
}

TEST(borrowers_never_change_what_fits)
{
    const size_t limit = 200000;
    struct oa_budget budget;
    struct oa_credit credits[BORROWERS] = {{0}};
    uint64_t random = 1;
    size_t used = 0, recalls = 0;
    oa_budget_init(&budget, limit);
    for (int step = 0; step < STEPS; step++) {
        struct oa_credit *credit = &credits[random_below(&random, BORROWERS)];
        size_t bytes = 1 + random_below(&random, step % 16 ? 2000 : limit / 2);
        if (bytes <= used && random_below(&random, 2)) {
            oa_budget_refund(&budget, bytes, credit);
            used -= bytes;
            continue;
        }
        enum oa_charge result = oa_budget_charge(&budget, bytes, credit);
        if (result == OA_CHARGE_NEEDS_RECALL) {
            recalls++;
            recall(&budget, credits);
            result = oa_budget_charge(&budget, bytes, NULL);
        }
        assert_int_equal(result, used + bytes <= limit ? OA_CHARGED : OA_CHARGE_REFUSED);
        used += result == OA_CHARGED ? bytes : 0;
    }
    oa_budget_refund(&budget, used, NULL);
    recall(&budget, credits);
    assert_true(recalls > 0 && oa_budget_is_untouched(&budget));
}
