/* The interop directive and its routines. */
#include "device.h"

CASE(init_waits_for_its_dependences)
{
    omp_interop_t object = &object;
    int value = 0;
#pragma omp target map(value) nowait depend(out : value)
    value = 1;
#pragma omp interop init(targetsync : object) depend(in : value)
    CHECK(value == 1 && object != &object);
#pragma omp interop destroy(object)
    CHECK(object == omp_interop_none);
}

CASE(the_host_has_no_object)
{
    omp_interop_t object = &object;
    int code = omp_irc_other;
#pragma omp interop init(target : object) device(HOST)
    CHECK(object == omp_interop_none);
    CHECK(omp_get_interop_int(object, omp_ipr_device_num, &code) == 0 && code == omp_irc_empty);
    CHECK(strstr(omp_get_interop_rc_desc(object, omp_irc_empty), "omp_interop_none"));
#pragma omp interop use(object)
#pragma omp interop destroy(object)
}

#ifdef ON_GPU
CASE(an_object_has_its_properties)
{
    omp_interop_t object = omp_interop_none;
    int code = omp_irc_other;
#pragma omp interop init(target, targetsync : object) device(LAST_DEVICE)
    CHECK(omp_get_interop_int(object, omp_ipr_device_num, &code) == LAST_DEVICE && code == 0);
    bool is_cuda = omp_get_interop_int(object, omp_ipr_fr_id, NULL) == omp_ifr_cuda;
    CHECK(!strcmp(omp_get_interop_str(object, omp_ipr_fr_name, NULL), is_cuda ? "cuda" : "hsa"));
    CHECK(!strcmp(omp_get_interop_str(object, omp_ipr_vendor_name, NULL),
                  is_cuda ? "nvidia" : "amd"));
    CHECK(omp_get_interop_ptr(object, omp_ipr_targetsync, &code) && code == omp_irc_success);
    CHECK(!strcmp(omp_get_interop_type_desc(object, omp_ipr_targetsync),
                  is_cuda ? "cudaStream_t" : "hsa_queue_t *"));
    CHECK(!strcmp(omp_get_interop_name(object, omp_ipr_targetsync), "targetsync"));
    CHECK(!omp_get_interop_ptr(object, omp_ipr_device_context, &code) == !is_cuda);
    CHECK(code == (is_cuda ? omp_irc_success : omp_irc_no_value));

    CHECK(!omp_get_interop_int(object, omp_ipr_targetsync, &code) && code == omp_irc_type_ptr);
    CHECK(!omp_get_interop_ptr(object, omp_ipr_fr_name, &code) && code == omp_irc_type_str);
    CHECK(!omp_get_interop_str(object, omp_ipr_vendor, &code) && code == omp_irc_type_int);
    CHECK(!omp_get_interop_int(object, omp_ipr_platform, &code) && code == omp_irc_no_value);
    CHECK(!omp_get_interop_int(object, omp_get_num_interop_properties(object), &code));
    CHECK(code == omp_irc_out_of_range);
#pragma omp interop destroy(object)
}
#endif
