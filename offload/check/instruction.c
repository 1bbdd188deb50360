/* Zydis is opened on need, so that only a checked run depends on it. */
#include "offload/check/instruction.h"

#include <Zydis/Zydis.h>
#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

#include "base/bits.h"

static ZydisDecoder decoder;
static __typeof__(ZydisDecoderDecodeFull) *decode;
static __typeof__(ZydisMnemonicGetString) *name_of;

#define FIND(library, function) ((__typeof__(function) *)dlsym(library, #function))

bool oa_instructions_start(void)
{
    char soname[32];
    (void)snprintf(soname, sizeof soname, "libZydis.so.%d.%d", ZYDIS_VERSION_MAJOR(ZYDIS_VERSION),
                   ZYDIS_VERSION_MINOR(ZYDIS_VERSION));
    void *library = dlopen(soname, RTLD_NOW);
    if (!library)
        return false;
    decode = FIND(library, ZydisDecoderDecodeFull);
    name_of = FIND(library, ZydisMnemonicGetString);
    return ZYAN_SUCCESS(FIND(library, ZydisDecoderInit)(&decoder, ZYDIS_MACHINE_MODE_LONG_64,
                                                        ZYDIS_STACK_WIDTH_64));
}

static bool may_leave_bytes_unused(const ZydisDecodedInstruction *instruction)
{
    static const char *const stems[] = {"shuf", "unpck", "perm", "blend", "align", "maskmov"};
    for (size_t i = 0; i < OA_COUNT(stems); i++)
        if (strstr(name_of(instruction->mnemonic), stems[i]))
            return true;
    return instruction->avx.mask.mode > ZYDIS_MASK_MODE_DISABLED;
}

struct oa_instruction oa_instruction_at(const uint8_t *code, bool writes)
{
    ZydisDecodedInstruction instruction;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
    if (!ZYAN_SUCCESS(
            decode(&decoder, code, ZYDIS_MAX_INSTRUCTION_LENGTH, &instruction, operands)) ||
        may_leave_bytes_unused(&instruction))
        return (struct oa_instruction){0, false};
    /* `or` and `and` count as plain stores: they are how a bit field is first set. */
    bool sets_bits =
        instruction.mnemonic == ZYDIS_MNEMONIC_OR || instruction.mnemonic == ZYDIS_MNEMONIC_AND;
    int action = writes ? ZYDIS_OPERAND_ACTION_MASK_WRITE : ZYDIS_OPERAND_ACTION_MASK_READ;
    for (const ZydisDecodedOperand *operand = operands;
         operand < operands + instruction.operand_count; operand++)
        if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY && (operand->actions & action))
            return (struct oa_instruction){operand->size / 8,
                                           !sets_bits &&
                                               (operand->actions & ZYDIS_OPERAND_ACTION_MASK_READ)};
    return (struct oa_instruction){0, false};
}
