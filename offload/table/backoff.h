/* Waiting for another thread without its help, which keeps every unlock a plain store. Most holders
 * leave within a microsecond, some have lost their CPU, and a few are copying gigabytes. */
#ifndef OA_OFFLOAD_TABLE_BACKOFF_H
#define OA_OFFLOAD_TABLE_BACKOFF_H

/* Waits a little longer each time. *ROUND starts at zero. */
void oa_back_off(unsigned *round) __attribute__((cold));

#endif
