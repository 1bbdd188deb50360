/* Tells the engine where each lane is: at accesses to memory, calls and the rounds of loops. */
#include "retarget.h"

#include <stdlib.h>
#include <string.h>

/* What code may do, from least to most. A loop that only stores runs without a stop between
 * rounds, since nothing in it can tell which lanes are active. */
enum effect { RUNS_THROUGH, STORES, MEETS_OTHERS };

struct access {
    enum gpusim_access kind;
    LLVMValueRef address; /* NULL if there is no access */
    LLVMValueRef value;   /* NULL for a copy or fill */
};

/* A function's effect is kept in an attribute of its own. */
static const char effect_key[] = "gpusim-effect";

static enum effect function_effect(LLVMValueRef function)
{
    unsigned length;
    LLVMAttributeRef mark = LLVMGetStringAttributeAtIndex(function, LLVMAttributeFunctionIndex,
                                                          effect_key, sizeof effect_key - 1);
    return mark ? *LLVMGetStringAttributeValue(mark, &length) - '0' : RUNS_THROUGH;
}

static LLVMValueRef base_of(LLVMValueRef address)
{
    while (LLVMIsAGetElementPtrInst(address) || LLVMIsAAddrSpaceCastInst(address))
        address = LLVMGetOperand(address, 0);
    return address;
}

static struct access access_of(LLVMValueRef at)
{
    struct access access = {0};
    if (LLVMIsALoadInst(at) || LLVMIsAStoreInst(at)) {
        bool is_store = LLVMIsAStoreInst(at);
        access.kind = LLVMGetOrdering(at) != LLVMAtomicOrderingNotAtomic ? GPUSIM_ATOMIC_LOAD
                      : LLVMGetVolatile(at)                              ? GPUSIM_VOLATILE_LOAD
                                                                         : GPUSIM_PLAIN_LOAD;
        access.kind += is_store;
        access.address = LLVMGetOperand(at, is_store);
        access.value = is_store ? LLVMGetOperand(at, 0) : at;
    } else if (LLVMIsAAtomicRMWInst(at) || LLVMIsAAtomicCmpXchgInst(at)) {
        access =
            (struct access){GPUSIM_ATOMIC_UPDATE, LLVMGetOperand(at, 0), LLVMGetOperand(at, 1)};
    } else if (LLVMIsAMemIntrinsic(at)) {
        access = (struct access){GPUSIM_PLAIN_STORE, LLVMGetOperand(at, 0), NULL};
    }
    if (access.address && LLVMIsAAllocaInst(base_of(access.address)))
        access.address = NULL;
    return access;
}

static bool is_operation(LLVMValueRef at)
{
    return LLVMIsACallInst(at) && strcmp(name_of(LLVMGetCalledValue(at)), "gpusim_operate") == 0;
}

static enum effect effect_of(LLVMValueRef at)
{
    struct access access = access_of(at);
    if (access.address)
        return access.kind == GPUSIM_PLAIN_LOAD    ? RUNS_THROUGH
               : access.kind == GPUSIM_PLAIN_STORE ? STORES
                                                   : MEETS_OTHERS;
    if (is_operation(at))
        return LLVMConstIntGetZExtValue(LLVMGetOperand(at, 1)) >= GPUSIM_PROCEED ? MEETS_OTHERS
                                                                                 : RUNS_THROUGH;
    if (!LLVMIsACallInst(at))
        return RUNS_THROUGH;
    LLVMValueRef callee = LLVMGetCalledValue(at);
    return LLVMIsAFunction(callee) ? function_effect(callee) : MEETS_OTHERS;
}

static enum effect block_effect(LLVMBasicBlockRef block)
{
    enum effect most = RUNS_THROUGH;
    for (LLVMValueRef at = LLVMGetFirstInstruction(block); at; at = LLVMGetNextInstruction(at)) {
        enum effect effect = effect_of(at);
        most = effect > most ? effect : most;
    }
    return most;
}

static void find_effects(const struct program *program)
{
    for (bool has_changed = true; has_changed;) {
        has_changed = false;
        EACH_FUNCTION (function, program) {
            for (LLVMBasicBlockRef block = LLVMGetFirstBasicBlock(function);
                 block && function_effect(function) != MEETS_OTHERS;
                 block = LLVMGetNextBasicBlock(block)) {
                enum effect effect = block_effect(block);
                if (effect <= function_effect(function))
                    continue;
                LLVMAddTargetDependentFunctionAttr(function, effect_key,
                                                   (char[]){'0' + effect, '\0'});
                has_changed = true;
            }
        }
    }
}

static void announce(const struct program *program, LLVMValueRef at, LLVMValueRef site,
                     struct access access)
{
    LLVMValueRef size;
    uint64_t alignment = 1;
    if (access.value) {
        uint64_t bytes = LLVMStoreSizeOfType(program->layout, LLVMTypeOf(access.value));
        size = word(program, bytes);
        /* AMD's GPUs take any address, except for an atomic. */
        if (!program->is_amd || access.kind >= GPUSIM_ATOMIC_LOAD)
            alignment =
                LLVMGetAlignment(at) < (bytes & -bytes) ? LLVMGetAlignment(at) : bytes & -bytes;
    } else {
        size = to_word(program, LLVMGetOperand(at, 2));
    }
    LLVMValueRef arguments[] = {site, word(program, access.kind), to_word(program, access.address),
                                size, word(program, alignment)};
    call_engine(program, "gpusim_access", arguments, 5);
}

static void instrument(const struct program *program, LLVMValueRef at, LLVMValueRef site)
{
    struct access access = access_of(at);
    LLVMPositionBuilderBefore(program->builder, at);
    if (LLVMIsAMemCpyInst(at) || LLVMIsAMemMoveInst(at))
        announce(program, at, site,
                 (struct access){GPUSIM_PLAIN_LOAD, LLVMGetOperand(at, 1), NULL});
    if (access.address) {
        if (access.kind != GPUSIM_PLAIN_LOAD || !LLVMIsConstant(access.address))
            announce(program, at, site, access);
    } else if (is_operation(at)) {
        LLVMSetOperand(at, 0, site);
    } else if (effect_of(at) != RUNS_THROUGH) {
        call_engine(program, "gpusim_enter", &site, 1);
        LLVMPositionBuilderBefore(program->builder, LLVMGetNextInstruction(at));
        call_engine(program, "gpusim_leave", NULL, 0);
    }
}

struct numbering {
    struct graph graph;
    struct block_sites *orders[2];
    bool *meets_others; /* for each block */
};

static bool is_in_loop(const struct block_sites *order, size_t block, size_t head)
{
    return order[block].first >= order[head].first && order[block].first < order[head].loop_end;
}

static bool heads_a_meeting(const struct numbering *numbering, size_t head)
{
    for (int order = 0; order < 2; order++)
        for (size_t i = 0; numbering->orders[order][head].loop_end && i < numbering->graph.count;
             i++)
            if (numbering->meets_others[i] && is_in_loop(numbering->orders[order], i, head))
                return true;
    return false;
}

static void mark_rounds(const struct program *program, const struct numbering *numbering,
                        size_t head)
{
    LLVMBasicBlockRef block = numbering->graph.blocks[head];
    LLVMValueRef at = LLVMGetFirstInstruction(block);
    LLVMPositionBuilderBefore(program->builder, at);
    LLVMValueRef site = LLVMBuildPhi(program->builder, program->word, "");
    for (LLVMUseRef use = LLVMGetFirstUse(LLVMBasicBlockAsValue(block)); use;
         use = LLVMGetNextUse(use)) {
        LLVMBasicBlockRef from = LLVMGetInstructionParent(LLVMGetUser(use));
        uint64_t pair = 0;
        for (int order = 0; order < 2; order++)
            if (is_in_loop(numbering->orders[order], block_index(&numbering->graph, from), head))
                pair |= (uint64_t)numbering->orders[order][head].loop_end << 32 * order;
        LLVMAddIncoming(site, &(LLVMValueRef){word(program, pair)}, &from, 1);
    }
    while (LLVMIsAPHINode(at))
        at = LLVMGetNextInstruction(at);
    LLVMPositionBuilderBefore(program->builder, at);
    call_engine(program, "gpusim_loop", &site, 1);
}

static void add_to_function(const struct program *program, LLVMValueRef function,
                            uint32_t *next_site)
{
    struct numbering numbering = {.graph = graph_of(function)};
    size_t count = numbering.graph.count;
    numbering.orders[1] = order_blocks(&numbering.graph, true, &(uint32_t){*next_site});
    numbering.orders[0] = order_blocks(&numbering.graph, false, next_site);
    *next_site += count; /* the mirrored order may see more loops where they have two entries */
    numbering.meets_others = allocate(count, sizeof(bool));

    for (size_t i = 0; i < count; i++) {
        LLVMBasicBlockRef block = numbering.graph.blocks[i];
        uint64_t pair = numbering.orders[0][i].first | (uint64_t)numbering.orders[1][i].first << 32;
        numbering.meets_others[i] = block_effect(block) == MEETS_OTHERS;
        for (LLVMValueRef at = LLVMGetFirstInstruction(block), next; at; at = next) {
            next = LLVMGetNextInstruction(at);
            instrument(program, at, word(program, pair));
            pair += 1 + (1ULL << 32);
        }
    }
    for (size_t i = 0; i < count; i++)
        if (heads_a_meeting(&numbering, i))
            mark_rounds(program, &numbering, i);

    free(numbering.graph.blocks);
    free(numbering.orders[0]);
    free(numbering.orders[1]);
    free(numbering.meets_others);
}

struct values add_events(const struct program *program)
{
    struct values table = {0};
    uint32_t next_site = 1;
    find_effects(program);
    EACH_FUNCTION (function, program) {
        if (LLVMIsDeclaration(function))
            continue;
        append(&table, text(program, name_of(function)));
        append(&table, word(program, next_site));
        add_to_function(program, function, &next_site);
    }
    return table;
}
