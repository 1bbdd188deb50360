/* The host's end of the memory in which kernels leave text. devicertl/interface.h has the layout.
 */
#ifndef OA_OFFLOAD_DEVICE_GPU_MAILBOX_H
#define OA_OFFLOAD_DEVICE_GPU_MAILBOX_H

#include "offload/device/gpu/gpu.h"

struct oa_mailbox;

oa_status oa_mailbox_create(const struct oa_gpu_device *gpu, struct oa_mailbox **result,
                            struct oa_complaint *complaint);

/* Where kernels find it. */
uintptr_t oa_mailbox_address(const struct oa_mailbox *mailbox);

/* Prints the finished records, and if a kernel has failed the reason, once. Others may still run.
 */
void oa_mailbox_print(struct oa_mailbox *mailbox, bool has_failed);

#endif
