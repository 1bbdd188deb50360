/* For x86-64. Zydis decodes, and needs neither malloc nor a lock. */
#include "sampler/lookahead.h"

#include <Zydis/Zydis.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/bits.h"
#include "sampler/memory_view.h"

enum {
    STEPS = 384,
    DECODED = 32,         /* instructions that are remembered, for short loops */
    RED_ZONE = 128,       /* bytes below the stack pointer */
    NEAR_STACK = 1 << 16, /* and above it */
    STRING_BYTES = 4      /* that a string instruction counts for in each step */
};

enum { RCX = 1, RSP = 4, RBP = 5, RDI = 7 };

struct value {
    uint64_t bits;
    bool is_known;
};

#define UNKNOWN ((struct value){0, false})

struct decoded {
    uintptr_t address;
    ZydisDecodedInstruction instruction;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
};

struct machine {
    struct value registers[16];
    uintptr_t next, stack;
    /* The flags, as a comparison of these two would have set them. Both are sign-extended. */
    struct value left, right;
    oa_access_visitor *visit;
    void *context;
    struct oa_memory_view memory;
    struct decoded decoded[DECODED];
};

_Static_assert(sizeof(struct machine) <= OA_LOOKAHEAD_SCRATCH, "the scratch holds the machine");

static struct value known(uint64_t bits)
{
    return (struct value){bits, true};
}

static struct value zero_extended(struct value value, unsigned width)
{
    value.bits &= width < 64 ? (UINT64_C(1) << width) - 1 : UINT64_MAX;
    return value;
}

static struct value sign_extended(struct value value, unsigned width)
{
    unsigned shift = width > 0 && width < 64 ? 64 - width : 0;
    value.bits = (uint64_t)((int64_t)(value.bits << shift) >> shift);
    return value;
}

/* ---- Operands ---- */

/* NULL unless it is a general register, or a part of one. */
static struct value *register_of(struct machine *machine, ZydisRegister name)
{
    /* Zydis lists them by width. Among the bytes, the four high ones come after the first four. */
    if (name < ZYDIS_REGISTER_AL || name > ZYDIS_REGISTER_R15)
        return NULL;
    size_t index = name >= ZYDIS_REGISTER_AX   ? (size_t)(name - ZYDIS_REGISTER_AX) % 16
                   : name >= ZYDIS_REGISTER_AH ? (size_t)(name - ZYDIS_REGISTER_AH)
                                               : (size_t)(name - ZYDIS_REGISTER_AL);
    return &machine->registers[index];
}

_Static_assert(ZYDIS_REGISTER_AX == ZYDIS_REGISTER_AH + 16 &&
                   ZYDIS_REGISTER_R15 == ZYDIS_REGISTER_AX + 47,
               "the general registers are listed as register_of expects");

static bool is_high_byte(ZydisRegister name)
{
    return name >= ZYDIS_REGISTER_AH && name <= ZYDIS_REGISTER_BH;
}

/* An index that is not known, as in a gather, counts as zero: the base still names the array. */
static struct value address_of(struct machine *machine, const ZydisDecodedOperand *operand,
                               bool may_be_near)
{
    uint64_t start = operand->mem.base == ZYDIS_REGISTER_RIP ? machine->next : 0;
    const struct value *base = register_of(machine, operand->mem.base),
                       *index = register_of(machine, operand->mem.index);
    bool has_index = operand->mem.index != ZYDIS_REGISTER_NONE,
         knows_index = index && index->is_known;
    if (operand->mem.segment == ZYDIS_REGISTER_FS || operand->mem.segment == ZYDIS_REGISTER_GS ||
        (base && !base->is_known) || (has_index && !knows_index && !may_be_near))
        return UNKNOWN;
    return known((base ? base->bits : start) + (uint64_t)operand->mem.disp.value +
                 (knows_index ? index->bits * operand->mem.scale : 0));
}

static struct value load(struct machine *machine, struct value address, size_t size)
{
    struct value value = UNKNOWN;
    value.is_known = address.is_known && size <= sizeof value.bits &&
                     oa_view_read(&machine->memory, address.bits, &value.bits, size) == size;
    return value;
}

/* What is not known is stored as zero, which is no address. */
static void store(struct machine *machine, struct value address, struct value value, size_t size)
{
    uint64_t bits = value.is_known ? value.bits : 0;
    if (address.is_known && size <= sizeof bits)
        oa_view_write(&machine->memory, address.bits, &bits, size);
}

static struct value get(struct machine *machine, const ZydisDecodedOperand *operand)
{
    if (operand->type == ZYDIS_OPERAND_TYPE_IMMEDIATE)
        return known(operand->imm.value.u + (operand->imm.is_relative ? machine->next : 0));
    if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY)
        return load(machine, address_of(machine, operand, false), operand->size / 8);
    const struct value *found = register_of(machine, operand->reg.value);
    return found && !is_high_byte(operand->reg.value) ? zero_extended(*found, operand->size)
                                                      : UNKNOWN;
}

static void set(struct machine *machine, const ZydisDecodedOperand *operand, struct value value)
{
    if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY) {
        store(machine, address_of(machine, operand, false), value, operand->size / 8);
        return;
    }
    /* Compilers clear a register before they use a small part of it. */
    struct value *found = register_of(machine, operand->reg.value);
    if (found)
        *found = is_high_byte(operand->reg.value) ? UNKNOWN : zero_extended(value, operand->size);
}

static void push(struct machine *machine, struct value value)
{
    machine->registers[RSP].bits -= sizeof value.bits;
    store(machine, machine->registers[RSP], value, sizeof value.bits);
}

static struct value pop(struct machine *machine)
{
    struct value value = load(machine, machine->registers[RSP], sizeof value.bits);
    machine->registers[RSP].bits += sizeof value.bits;
    return value;
}

/* ---- Flags ---- */

static void compare(struct machine *machine, struct value left, struct value right, unsigned width)
{
    machine->left = sign_extended(left, width);
    machine->right = sign_extended(right, width);
}

/* Two numbers that compare as the flags of the interrupted thread say. */
static void adopt_flags(struct machine *machine, uint64_t flags)
{
    bool is_below = flags & ZYDIS_CPUFLAG_CF,
         is_less = !(flags & ZYDIS_CPUFLAG_SF) != !(flags & ZYDIS_CPUFLAG_OF);
    uint64_t left = is_less ? (is_below ? 0 : UINT64_MAX) : 2;
    uint64_t right = !is_less && is_below ? UINT64_MAX : 1;
    compare(machine, known(left), known(flags & ZYDIS_CPUFLAG_ZF ? left : right), 64);
}

/* Jumps, moves and sets all have their condition in the opcode's low bits, and the lowest negates.
 */
static struct value condition(const struct machine *machine, const struct decoded *decoded)
{
    uint64_t left = machine->left.bits, right = machine->right.bits;
    unsigned code = decoded->instruction.opcode & 15;
    const bool holds[] = {false,
                          left < right,
                          left == right,
                          left <= right,
                          (int64_t)(left - right) < 0,
                          false,
                          (int64_t)left < (int64_t)right,
                          (int64_t)left <= (int64_t)right};
    return (struct value){holds[code / 2] != (code & 1),
                          machine->left.is_known && machine->right.is_known};
}

/* ---- Instructions ---- */

/* False for any other instruction. */
static bool calculate(ZydisMnemonic mnemonic, uint64_t left, uint64_t right, unsigned width,
                      uint64_t *result)
{
    switch (mnemonic) {
    case ZYDIS_MNEMONIC_ADD:
    case ZYDIS_MNEMONIC_INC:
        return *result = left + right, true;
    case ZYDIS_MNEMONIC_SUB:
    case ZYDIS_MNEMONIC_CMP:
    case ZYDIS_MNEMONIC_DEC:
        return *result = left - right, true;
    case ZYDIS_MNEMONIC_NEG:
        return *result = -left, true;
    case ZYDIS_MNEMONIC_NOT:
        return *result = ~left, true;
    case ZYDIS_MNEMONIC_IMUL:
        return *result = left * right, true;
    case ZYDIS_MNEMONIC_AND:
    case ZYDIS_MNEMONIC_TEST:
        return *result = left & right, true;
    case ZYDIS_MNEMONIC_OR:
        return *result = left | right, true;
    case ZYDIS_MNEMONIC_XOR:
        return *result = left ^ right, true;
    case ZYDIS_MNEMONIC_SHL:
    case ZYDIS_MNEMONIC_SHLX:
        return *result = left << right % 64, true;
    case ZYDIS_MNEMONIC_SHR:
    case ZYDIS_MNEMONIC_SHRX:
        return *result = left >> right % 64, true;
    case ZYDIS_MNEMONIC_SAR:
    case ZYDIS_MNEMONIC_SARX:
        return *result = (uint64_t)((int64_t)sign_extended(known(left), width).bits >> right % 64),
               true;
    default:
        return false;
    }
}

static bool do_arithmetic(struct machine *machine, const struct decoded *decoded)
{
    const ZydisDecodedOperand *operands = decoded->operands;
    ZydisMnemonic mnemonic = decoded->instruction.mnemonic;
    unsigned count = decoded->instruction.operand_count_visible, width = operands[0].size;
    struct value result;
    if (!calculate(mnemonic, 0, 0, width, &result.bits) ||
        (mnemonic == ZYDIS_MNEMONIC_IMUL && count == 1))
        return false;
    struct value left = get(machine, &operands[count == 3]);
    struct value right = count == 1 ? known(1) : get(machine, &operands[count - 1]);
    bool subtracts = mnemonic == ZYDIS_MNEMONIC_SUB || mnemonic == ZYDIS_MNEMONIC_CMP;
    if ((subtracts || mnemonic == ZYDIS_MNEMONIC_XOR) && count == 2 &&
        operands[0].type == ZYDIS_OPERAND_TYPE_REGISTER && operands[1].type == operands[0].type &&
        operands[0].reg.value == operands[1].reg.value)
        left = right = known(0);
    calculate(mnemonic, left.bits, right.bits, width, &result.bits);
    result.is_known = left.is_known && right.is_known;
    if (decoded->instruction.cpu_flags->modified)
        compare(machine, subtracts ? left : result, subtracts ? right : known(0), width);
    if (operands[0].actions & ZYDIS_OPERAND_ACTION_MASK_WRITE)
        set(machine, &operands[0], result);
    return true;
}

static bool do_move(struct machine *machine, const struct decoded *decoded)
{
    const ZydisDecodedOperand *to = &decoded->operands[0], *from = &decoded->operands[1];
    switch (decoded->instruction.mnemonic) {
    case ZYDIS_MNEMONIC_MOV:
    case ZYDIS_MNEMONIC_MOVZX:
        return set(machine, to, get(machine, from)), true;
    case ZYDIS_MNEMONIC_MOVSX:
    case ZYDIS_MNEMONIC_MOVSXD:
    case ZYDIS_MNEMONIC_CDQE:
        return set(machine, to, sign_extended(get(machine, from), from->size)), true;
    case ZYDIS_MNEMONIC_LEA:
        return set(machine, to, address_of(machine, from, false)), true;
    case ZYDIS_MNEMONIC_PUSH:
        return push(machine, get(machine, to)), true;
    case ZYDIS_MNEMONIC_POP:
        return set(machine, to, pop(machine)), true;
    case ZYDIS_MNEMONIC_LEAVE:
        machine->registers[RSP] = machine->registers[RBP];
        return machine->registers[RBP] = pop(machine), true;
    default:
        return false;
    }
}

/* With flags that are not known, a loop goes on and any other branch is not taken. */
static bool do_control(struct machine *machine, const struct decoded *decoded)
{
    const ZydisDecodedOperand *first = &decoded->operands[0];
    struct value target, holds = condition(machine, decoded);
    switch (decoded->instruction.meta.category) {
    case ZYDIS_CATEGORY_SETCC:
        return set(machine, first, holds), true;
    case ZYDIS_CATEGORY_CMOV:
        if (holds.is_known && holds.bits)
            set(machine, first, get(machine, &decoded->operands[1]));
        return true;
    case ZYDIS_CATEGORY_COND_BR:
        target = get(machine, first);
        if (!(holds.is_known ? holds.bits : target.bits < machine->next))
            return true;
        break;
    case ZYDIS_CATEGORY_CALL:
        target = get(machine, first);
        push(machine, known(machine->next));
        break;
    case ZYDIS_CATEGORY_UNCOND_BR:
        target = get(machine, first);
        break;
    case ZYDIS_CATEGORY_RET:
        target = pop(machine);
        break;
    case ZYDIS_CATEGORY_SYSCALL:
    case ZYDIS_CATEGORY_INTERRUPT:
        target = UNKNOWN;
        break;
    default:
        return false;
    }
    machine->next = target.is_known ? target.bits : 0;
    return true;
}

static void forget_results(struct machine *machine, const struct decoded *decoded)
{
    for (unsigned i = 0; i < decoded->instruction.operand_count; i++) {
        const ZydisDecodedOperand *operand = &decoded->operands[i];
        if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER &&
            operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE)
            set(machine, operand, UNKNOWN);
    }
    if (decoded->instruction.cpu_flags->modified)
        machine->left = UNKNOWN;
}

/* A memset or memcpy into fresh pages happens once, however long the run, and its time goes to the
 * page faults. A short tuning run would take it for heat. */
static bool fills_fresh_pages(const struct machine *machine, const struct decoded *decoded)
{
    size_t page = (size_t)getpagesize();
    uint64_t bytes = machine->registers[RCX].bits * (decoded->instruction.operand_width / 8);
    unsigned char is_resident;
    return bytes > page &&
           mincore((void *)((machine->registers[RDI].bits + bytes - page) / page * page), 1,
                   &is_resident) == 0 &&
           !(is_resident & 1);
}

/* Returns how many steps the instruction is worth, of those that are LEFT. */
static size_t visit_accesses(struct machine *machine, const struct decoded *decoded, size_t left)
{
    const ZydisDecodedInstruction *instruction = &decoded->instruction;
    ZydisInstructionCategory category = instruction->meta.category;
    if (category == ZYDIS_CATEGORY_WIDENOP || category == ZYDIS_CATEGORY_PREFETCH)
        return 1;
    bool repeats =
        instruction->attributes & ZYDIS_ATTRIB_HAS_REP && machine->registers[RCX].is_known;
    if (repeats && fills_fresh_pages(machine, decoded))
        return left;
    size_t steps = 1;
    for (unsigned i = 0; i < instruction->operand_count; i++) {
        const ZydisDecodedOperand *operand = &decoded->operands[i];
        if (operand->type != ZYDIS_OPERAND_TYPE_MEMORY ||
            operand->mem.type == ZYDIS_MEMOP_TYPE_AGEN)
            continue;
        size_t bytes = operand->size / 8;
        if (repeats) {
            bytes = oa_min(bytes * machine->registers[RCX].bits, left * STRING_BYTES);
            steps = oa_max(bytes / STRING_BYTES, 1);
        } else if (operand->mem.type == ZYDIS_MEMOP_TYPE_VSIB) {
            bytes = instruction->avx.vector_length / 8;
        }
        bool updates = operand->actions & ZYDIS_OPERAND_ACTION_MASK_READ &&
                       operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE;
        struct value address = address_of(machine, operand, true);
        if (address.is_known && address.bits - (machine->stack - RED_ZONE) >= NEAR_STACK &&
            address.bits - (machine->registers[RSP].bits - RED_ZONE) >= NEAR_STACK)
            machine->visit(machine->context, address.bits, bytes << updates);
    }
    return steps;
}

static const struct decoded *decode(struct machine *machine, const ZydisDecoder *decoder)
{
    struct decoded *decoded = &machine->decoded[machine->next / 3 % DECODED];
    if (decoded->address == machine->next)
        return decoded;
    char bytes[ZYDIS_MAX_INSTRUCTION_LENGTH];
    size_t size = oa_view_read(&machine->memory, machine->next, bytes, sizeof bytes);
    decoded->address = machine->next;
    return ZYAN_SUCCESS(ZydisDecoderDecodeFull(decoder, bytes, size, &decoded->instruction,
                                               decoded->operands))
               ? decoded
               : NULL;
}

bool oa_look_ahead(const ucontext_t *interrupted, void *scratch, oa_access_visitor *visit,
                   void *context)
{
    static const int order[] = {REG_RAX, REG_RCX, REG_RDX, REG_RBX, REG_RSP, REG_RBP,
                                REG_RSI, REG_RDI, REG_R8,  REG_R9,  REG_R10, REG_R11,
                                REG_R12, REG_R13, REG_R14, REG_R15};
    const greg_t *registers = interrupted->uc_mcontext.gregs;
    struct machine *machine = scratch;
    for (size_t i = 0; i < OA_COUNT(order); i++)
        machine->registers[i] = known((uint64_t)registers[order[i]]);
    for (size_t i = 0; i < DECODED; i++)
        machine->decoded[i].address = 0;
    machine->next = (uintptr_t)registers[REG_RIP];
    machine->stack = (uintptr_t)registers[REG_RSP];
    machine->visit = visit;
    machine->context = context;
    adopt_flags(machine, (uint64_t)registers[REG_EFL]);
    oa_view_open(&machine->memory);
    ZydisDecoder decoder;
    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    const struct decoded *decoded;
    for (size_t steps = 0;
         steps < STEPS && machine->next != 0 && (decoded = decode(machine, &decoder));) {
        machine->next += decoded->instruction.length;
        steps += visit_accesses(machine, decoded, STEPS - steps);
        if (!do_move(machine, decoded) && !do_arithmetic(machine, decoded) &&
            !do_control(machine, decoded))
            forget_results(machine, decoded);
    }
    return machine->memory.fetches > 0;
}
