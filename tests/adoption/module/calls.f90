! Calls every procedure of the module, so that an argument passed in the wrong way shows.
program calls
    use, intrinsic :: iso_c_binding
    use omp_lib
    use ompalloc
    implicit none
    integer(c_size_t), parameter :: none = 0, two = 2, page = 4096, mib = 2**20
    type(oa_trait), parameter :: strict(2) = [oa_trait(OA_TRAIT_FALLBACK, OA_FALLBACK_NULL), &
                                              oa_trait(OA_TRAIT_POOL_SIZE, mib)]
    character(200) :: name, argument

    call get_command_argument(1, name)
    call get_command_argument(2, argument)
    select case (name)
    case ('text'); call text
    case ('blocks'); call blocks
    case ('mixes_with_omp_lib'); call mixes_with_omp_lib
    case ('nodes'); call nodes
    case ('buffer_and_file'); call buffer_and_file
    case ('names_and_counters'); call names_and_counters
    case ('gpu'); call gpu
    case default; error stop 'no such case'
    end select

contains

    subroutine require(holds, what)
        logical, intent(in) :: holds
        character(*), intent(in) :: what
        if (.not. holds) error stop what
    end subroutine

    logical function is_aligned(block, alignment)
        type(c_ptr), intent(in) :: block
        integer(c_size_t), intent(in) :: alignment
        is_aligned = c_associated(block) .and. mod(transfer(block, mib), alignment) == 0
    end function

    subroutine text
        call require(oa_version() == argument, 'the version')
        call require(len(oa_version()) == len_trim(argument), 'its length')
        call require(index(oa_status_text(OA_POOL_FULL), 'pool') > 0, 'the phrase')
    end subroutine

    subroutine blocks
        integer(oa_allocator_kind) :: pool
        integer(c_int8_t), pointer :: bytes(:)
        type(c_ptr) :: block
        call require(oa_create_allocator(OA_SPACE_DEFAULT, two, strict, pool) == OA_OK, 'create')
        block = oa_calloc(two, page, pool)
        call c_f_pointer(block, bytes, [two * page])
        call require(all(bytes == 0), 'calloc')
        bytes = 7
        block = oa_realloc(block, mib, oa_null_allocator)
        call c_f_pointer(block, bytes, [two * page])
        call require(all(bytes == 7), 'realloc')
        call require(oa_usable_size(block) == mib, 'usable_size')
        call require(oa_owner(block) == pool, 'owner')
        call require(.not. c_associated(oa_alloc(two, pool)), 'a full pool')
        call require(oa_last_status() == OA_POOL_FULL, 'last_status')
        call oa_free(block)
        call oa_trim()
        call require(is_aligned(oa_aligned_alloc(16 * mib, two, pool), 16 * mib), 'aligned_alloc')
        block = oa_aligned_calloc(16 * mib, two, page, pool)
        call require(is_aligned(block, 16 * mib), 'aligned_calloc')
        call require(oa_usable_size(block) == two * page, 'its size')
        call require(oa_destroy_allocator(pool) == OA_OK, 'destroy')
        call require(oa_usable_size(block) == 0, 'a destroyed block')
    end subroutine

    subroutine mixes_with_omp_lib
        integer(omp_allocator_handle_kind) :: theirs
        theirs = omp_init_allocator(omp_default_mem_space, 0, [omp_alloctrait ::])
        call require(oa_set_default_allocator(theirs) == OA_OK, 'set_default')
        call require(omp_get_default_allocator() == theirs, 'omp_get_default')
        call require(oa_get_default_allocator() == theirs, 'get_default')
        call require(oa_owner(omp_alloc(page, omp_null_allocator)) == theirs, 'omp_alloc')
    end subroutine

    subroutine nodes
        integer(c_size_t) :: on_node(0:1023)
        integer(oa_space_kind) :: space
        integer(c_int8_t), pointer :: bytes(:)
        integer(c_int) :: node
        call c_f_pointer(oa_alloc(mib, oa_default_mem_alloc), bytes, [mib])
        bytes = 1
        call require(oa_block_nodes(c_loc(bytes), size(on_node, kind=c_size_t), on_node) == OA_OK, &
                     'block_nodes')
        call require(sum(on_node) == mib, 'resident bytes')
        node = maxloc(on_node, 1) - 1
        call require(oa_space_of_nodes(1_c_size_t, [node], space) == OA_OK, 'space_of_nodes')
        call require(oa_move(c_loc(bytes), space) == OA_OK, 'move')
    end subroutine

    subroutine buffer_and_file
        integer(c_int8_t), target, save :: buffer(mib)
        integer(oa_allocator_kind) :: allocator
        integer(c_size_t) :: offset, file_size
        character(40) :: path
        call require(oa_create_buffer_allocator(c_loc(buffer), mib, two, strict, allocator) == &
                     OA_OK, 'buffer')
        offset = transfer(oa_alloc(page, allocator), mib) - transfer(c_loc(buffer), mib)
        call require(offset >= 0 .and. offset < mib, 'a block in the buffer')
        path = 'a scratch file'
        call require(oa_create_file_allocator(path, mib, none, strict, allocator) == OA_OK, 'file')
        call require(oa_owner(oa_alloc(page, allocator)) == allocator, 'a block in the file')
        inquire (file=path, size=file_size)
        call require(file_size / mib == 1, 'the file has its name without the blanks')
    end subroutine

    subroutine names_and_counters
        integer(oa_allocator_kind) :: pool
        integer(c_int64_t) :: peak
        integer(c_size_t) :: bytes(0:1023)
        character(OA_MAX_NAME) :: given
        character(4) :: exact
        call require(oa_start_counting() == OA_OK, 'start')
        call require(oa_create_allocator(OA_SPACE_DEFAULT, two, strict, pool) == OA_OK, 'create')
        call require(oa_set_allocator_name(pool, 'halo   ') == OA_OK, 'set')
        call require(oa_get_allocator_name(pool, given) == OA_OK, 'get')
        call require(oa_get_allocator_name(pool, exact) == OA_OK, 'get exactly')
        call require(given == 'halo' .and. exact == 'halo', 'the name')
        call oa_free(oa_alloc(page, pool))
        call require(oa_get_counter(pool, OA_COUNTER_PEAK_BYTES, peak) == OA_OK, 'counter')
        call require(peak == page, 'the peak')
        bytes = mib
        call require(oa_get_peak_nodes(pool, size(bytes, kind=c_size_t), bytes) == OA_OK, 'nodes')
        call require(sum(bytes) <= page, 'their bytes')
    end subroutine

    subroutine gpu
        integer(oa_space_kind) :: space
        integer(oa_allocator_kind) :: device
        type(c_ptr) :: block
        call require(oa_gpu_count(OA_GPU_CUDA) > 0, 'count')
        call require(len(oa_gpu_absence(OA_GPU_CUDA)) == 0, 'presence')
        call require((len(oa_gpu_absence(OA_GPU_HSA)) > 0) .eqv. oa_gpu_count(OA_GPU_HSA) == 0, &
                     'absence')
        call require(oa_gpu_space(OA_GPU_CUDA, 0, OA_GPU_DEVICE, space) == OA_OK, 'space')
        call require(oa_create_allocator(space, none, strict, device) == OA_OK, 'create')
        block = oa_gpu_alloc_async(mib, device, c_null_ptr)
        call require(oa_owner(block) == device, 'alloc_async')
        call require(oa_gpu_reserved(space) >= mib, 'reserved')
        call require(oa_gpu_free_async(block, c_null_ptr) == OA_OK, 'free_async')
        call oa_trim()
        call require(oa_gpu_reserved(space) == 0, 'given back')
    end subroutine
end program
