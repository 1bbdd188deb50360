! ompalloc.h for Fortran 2008. Names, arguments and meanings are C's; see ompalloc(7).
!
!     real, pointer :: field(:, :)
!     block = oa_alloc(n * n * c_sizeof(1.0), oa_high_bw_mem_alloc)
!     if (.not. c_associated(block)) print *, oa_status_text(oa_last_status())
!     call c_f_pointer(block, field, [n, n])
!     call oa_free(block)
!
! Text goes in and out as Fortran strings. Handles have the same values as omp_lib's.
module ompalloc
    use, intrinsic :: iso_c_binding, only: c_associated, c_char, c_f_pointer, c_int, c_int64_t, &
        c_intptr_t, c_null_char, c_ptr, c_size_t
    implicit none
    private :: c_associated, c_char, c_f_pointer, c_int, c_int64_t, c_intptr_t, c_null_char, &
        c_ptr, c_size_t, from_c, to_c

    integer, parameter :: oa_allocator_kind = c_int64_t, oa_space_kind = c_int64_t

    integer(c_int), parameter :: OA_OK = 0, OA_BAD_ARGUMENT = 1, OA_BAD_ALLOCATOR = 2, &
        OA_BAD_SPACE = 3, OA_BAD_TRAIT = 4, OA_BAD_POINTER = 5, OA_OUT_OF_MEMORY = 6, &
        OA_POOL_FULL = 7, OA_LOCK_LIMIT = 8, OA_SPACE_FULL = 9, OA_BINDING_REFUSED = 10, &
        OA_UNAVAILABLE = 11, OA_TOO_MANY = 12, OA_DRIVER_ERROR = 13

    integer(oa_allocator_kind), parameter :: oa_null_allocator = 0, oa_default_mem_alloc = 1, &
        oa_large_cap_mem_alloc = 2, oa_const_mem_alloc = 3, oa_high_bw_mem_alloc = 4, &
        oa_low_lat_mem_alloc = 5, oa_cgroup_mem_alloc = 6, oa_pteam_mem_alloc = 7, &
        oa_thread_mem_alloc = 8, oa_pinned_mem_alloc = 200

    integer(oa_space_kind), parameter :: OA_SPACE_DEFAULT = 0, OA_SPACE_LARGE_CAP = 1, &
        OA_SPACE_CONST = 2, OA_SPACE_HIGH_BW = 3, OA_SPACE_LOW_LAT = 4, OA_SPACE_HUGE_PAGES = 300

    type, bind(c) :: oa_trait
        integer(c_int) :: key
        integer(c_intptr_t) :: value
    end type

    integer(c_int), parameter :: OA_TRAIT_SYNC_HINT = 1, OA_TRAIT_ALIGNMENT = 2, &
        OA_TRAIT_ACCESS = 3, OA_TRAIT_POOL_SIZE = 4, OA_TRAIT_FALLBACK = 5, OA_TRAIT_FB_DATA = 6, &
        OA_TRAIT_PINNED = 7, OA_TRAIT_PARTITION = 8, OA_TRAIT_PART_SIZE = 14

    integer(c_intptr_t), parameter :: OA_TRAIT_DEFAULT = -1, &
        OA_SYNC_CONTENDED = 3, OA_SYNC_UNCONTENDED = 4, OA_SYNC_SERIALIZED = 5, &
        OA_SYNC_PRIVATE = 6, &
        OA_ACCESS_ALL = 7, OA_ACCESS_THREAD = 8, OA_ACCESS_PTEAM = 9, OA_ACCESS_CGROUP = 10, &
        OA_FALLBACK_DEFAULT_MEM = 11, OA_FALLBACK_NULL = 12, OA_FALLBACK_ABORT = 13, &
        OA_FALLBACK_ALLOCATOR = 14, &
        OA_PARTITION_ENVIRONMENT = 15, OA_PARTITION_NEAREST = 16, OA_PARTITION_BLOCKED = 17, &
        OA_PARTITION_INTERLEAVED = 18

    integer(c_int), parameter :: OA_GPU_CUDA = 0, OA_GPU_HSA = 1, &
        OA_GPU_DEVICE = 0, OA_GPU_MANAGED = 1, OA_GPU_PINNED = 2

    integer(c_int), parameter :: OA_MAX_NAME = 63, OA_COUNTER_LIVE_BYTES = 0, &
        OA_COUNTER_PEAK_BYTES = 1, OA_COUNTER_ALLOCATIONS = 2, OA_COUNTER_FREES = 3, &
        OA_COUNTER_FALLBACKS = 4, OA_COUNTER_FALLBACK_BYTES = 5

    interface
        integer(c_int) function oa_last_status() bind(c)
            import
        end function

        integer(c_int) function oa_space_of_nodes(node_count, nodes, space) bind(c)
            import
            integer(c_size_t), value :: node_count
            integer(c_int), intent(in) :: nodes(*)
            integer(oa_space_kind), intent(out) :: space
        end function

        integer(c_int) function oa_create_allocator(space, trait_count, traits, allocator) bind(c)
            import
            integer(oa_space_kind), value :: space
            integer(c_size_t), value :: trait_count
            type(oa_trait), intent(in) :: traits(*)
            integer(oa_allocator_kind), intent(out) :: allocator
        end function

        integer(c_int) function oa_create_buffer_allocator(buffer, size, trait_count, traits, &
                                                           allocator) bind(c)
            import
            type(c_ptr), value :: buffer
            integer(c_size_t), value :: size, trait_count
            type(oa_trait), intent(in) :: traits(*)
            integer(oa_allocator_kind), intent(out) :: allocator
        end function

        integer(c_int) function oa_destroy_allocator(allocator) bind(c)
            import
            integer(oa_allocator_kind), value :: allocator
        end function

        integer(c_int) function oa_set_default_allocator(allocator) bind(c)
            import
            integer(oa_allocator_kind), value :: allocator
        end function

        integer(oa_allocator_kind) function oa_get_default_allocator() bind(c)
            import
        end function

        type(c_ptr) function oa_alloc(size, allocator) bind(c)
            import
            integer(c_size_t), value :: size
            integer(oa_allocator_kind), value :: allocator
        end function

        type(c_ptr) function oa_aligned_alloc(alignment, size, allocator) bind(c)
            import
            integer(c_size_t), value :: alignment, size
            integer(oa_allocator_kind), value :: allocator
        end function

        type(c_ptr) function oa_calloc(count, size, allocator) bind(c)
            import
            integer(c_size_t), value :: count, size
            integer(oa_allocator_kind), value :: allocator
        end function

        type(c_ptr) function oa_aligned_calloc(alignment, count, size, allocator) bind(c)
            import
            integer(c_size_t), value :: alignment, count, size
            integer(oa_allocator_kind), value :: allocator
        end function

        type(c_ptr) function oa_realloc(block, size, allocator) bind(c)
            import
            type(c_ptr), value :: block
            integer(c_size_t), value :: size
            integer(oa_allocator_kind), value :: allocator
        end function

        subroutine oa_free(block) bind(c)
            import
            type(c_ptr), value :: block
        end subroutine

        integer(c_size_t) function oa_usable_size(pointer) bind(c)
            import
            type(c_ptr), value :: pointer
        end function

        integer(oa_allocator_kind) function oa_owner(pointer) bind(c)
            import
            type(c_ptr), value :: pointer
        end function

        ! Declare bytes(0:count - 1), so that its index is the node's number.
        integer(c_int) function oa_block_nodes(block, count, bytes) bind(c)
            import
            type(c_ptr), value :: block
            integer(c_size_t), value :: count
            integer(c_size_t), intent(out) :: bytes(*)
        end function

        integer(c_int) function oa_move(block, space) bind(c)
            import
            type(c_ptr), value :: block
            integer(oa_space_kind), value :: space
        end function

        subroutine oa_trim() bind(c)
        end subroutine

        integer(c_int) function oa_start_counting() bind(c)
            import
        end function

        integer(c_int) function oa_get_counter(allocator, counter, value) bind(c)
            import
            integer(oa_allocator_kind), value :: allocator
            integer(c_int), value :: counter
            integer(c_int64_t), intent(out) :: value
        end function

        integer(c_int) function oa_get_peak_nodes(allocator, count, bytes) bind(c)
            import
            integer(oa_allocator_kind), value :: allocator
            integer(c_size_t), value :: count
            integer(c_size_t), intent(out) :: bytes(*)
        end function

        integer(c_int) function oa_gpu_count(driver) bind(c)
            import
            integer(c_int), value :: driver
        end function

        integer(c_int) function oa_gpu_space(driver, ordinal, memory, space) bind(c)
            import
            integer(c_int), value :: driver, ordinal, memory
            integer(oa_space_kind), intent(out) :: space
        end function

        integer(c_size_t) function oa_gpu_reserved(space) bind(c)
            import
            integer(oa_space_kind), value :: space
        end function

        type(c_ptr) function oa_gpu_alloc_async(size, allocator, stream) bind(c)
            import
            integer(c_size_t), value :: size
            integer(oa_allocator_kind), value :: allocator
            type(c_ptr), value :: stream
        end function

        integer(c_int) function oa_gpu_free_async(block, stream) bind(c)
            import
            type(c_ptr), value :: block, stream
        end function
    end interface

contains

    function oa_version() result(text)
        character(:), allocatable :: text
        interface
            type(c_ptr) function in_c() bind(c, name='oa_version')
                import
            end function
        end interface
        call from_c(in_c(), text)
    end function

    function oa_status_text(status) result(text)
        integer(c_int), intent(in) :: status
        character(:), allocatable :: text
        interface
            type(c_ptr) function in_c(status) bind(c, name='oa_status_text')
                import
                integer(c_int), value :: status
            end function
        end interface
        call from_c(in_c(status), text)
    end function

    integer(c_int) function oa_create_file_allocator(path, size, trait_count, traits, allocator)
        character(*), intent(in) :: path
        integer(c_size_t), intent(in) :: size, trait_count
        type(oa_trait), intent(in) :: traits(*)
        integer(oa_allocator_kind), intent(out) :: allocator
        interface
            integer(c_int) function in_c(path, size, trait_count, traits, allocator) &
                    bind(c, name='oa_create_file_allocator')
                import
                character(kind=c_char), intent(in) :: path(*)
                integer(c_size_t), value :: size, trait_count
                type(oa_trait), intent(in) :: traits(*)
                integer(oa_allocator_kind), intent(out) :: allocator
            end function
        end interface
        oa_create_file_allocator = in_c(to_c(path), size, trait_count, traits, allocator)
    end function

    integer(c_int) function oa_set_allocator_name(allocator, name)
        integer(oa_allocator_kind), intent(in) :: allocator
        character(*), intent(in) :: name
        interface
            integer(c_int) function in_c(allocator, name) bind(c, name='oa_set_allocator_name')
                import
                integer(oa_allocator_kind), value :: allocator
                character(kind=c_char), intent(in) :: name(*)
            end function
        end interface
        oa_set_allocator_name = in_c(allocator, to_c(name))
    end function

    ! NAME has its own size, and is padded with blanks. OA_MAX_NAME characters hold any name.
    integer(c_int) function oa_get_allocator_name(allocator, name)
        integer(oa_allocator_kind), intent(in) :: allocator
        character(*), intent(out) :: name
        character(len(name) + 1, c_char) :: copy
        interface
            integer(c_int) function in_c(allocator, name, size) &
                    bind(c, name='oa_get_allocator_name')
                import
                integer(oa_allocator_kind), value :: allocator
                character(kind=c_char), intent(out) :: name(*)
                integer(c_size_t), value :: size
            end function
        end interface
        name = ''
        oa_get_allocator_name = in_c(allocator, copy, len(copy, c_size_t))
        if (oa_get_allocator_name == OA_OK) name = copy(:index(copy, c_null_char) - 1)
    end function

    ! Empty if there is a GPU.
    function oa_gpu_absence(driver) result(text)
        integer(c_int), intent(in) :: driver
        character(:), allocatable :: text
        interface
            type(c_ptr) function in_c(driver) bind(c, name='oa_gpu_absence')
                import
                integer(c_int), value :: driver
            end function
        end interface
        call from_c(in_c(driver), text)
    end function

    ! Drops trailing blanks, as OPEN does. The length is not deferred, and from_c is no function,
    ! because gfortran keeps the length of a deferred result in a variable that threads share.
    pure function to_c(text)
        character(*), intent(in) :: text
        character(len_trim(text) + 1, c_char) :: to_c
        to_c = text(:len_trim(text)) // c_null_char
    end function

    subroutine from_c(pointer, text)
        type(c_ptr), intent(in) :: pointer
        character(:), allocatable, intent(out) :: text
        character(kind=c_char), pointer :: letters(:)
        interface
            integer(c_size_t) function strlen(pointer) bind(c)
                import
                type(c_ptr), value :: pointer
            end function
        end interface
        text = ''
        if (.not. c_associated(pointer)) return
        call c_f_pointer(pointer, letters, [strlen(pointer)])
        text = transfer(letters, repeat(' ', size(letters)))
    end subroutine
end module
