! Runs the case that its argument names.
program cases
  use, intrinsic :: iso_c_binding
  use omp_lib
  implicit none
  character(len=40) :: name
  type(omp_alloctrait), parameter :: pool_traits(3) = [omp_alloctrait(omp_atk_pool_size, 8000), &
    omp_alloctrait(omp_atk_fallback, omp_atv_null_fb), omp_alloctrait(omp_atk_alignment, 1024)]

  call get_command_argument(1, name)
  select case (name)
  case ('exact_pool')
    call exact_pool(new_pool())
  case ('wide_trait_count')
    call exact_pool(omp_init_allocator(omp_default_mem_space, 3_c_int64_t, pool_traits))
  case ('default_allocator')
    call default_allocator()
  case ('allocate_clause')
    call allocate_clause()
  case ('pool_per_thread')
    call pool_per_thread()
  case ('destroyed_handle')
    call destroyed_handle()
  case default
    error stop 'no such case'
  end select

contains

  integer(omp_allocator_handle_kind) function new_pool()
    new_pool = omp_init_allocator(omp_default_mem_space, size(pool_traits), pool_traits)
    if (new_pool == omp_null_allocator) error stop 'the traits were refused'
  end function new_pool

  subroutine expect_room(pool, bytes)
    integer(omp_allocator_handle_kind), intent(in) :: pool
    integer, intent(in) :: bytes
    type(c_ptr) :: block

    block = omp_alloc(int(bytes, c_size_t), pool)
    if (.not. c_associated(block)) error stop 'the pool has too little room'
    if (modulo(transfer(block, 0_c_intptr_t), 1024_c_intptr_t) /= 0) error stop 'not aligned'
    if (c_associated(omp_alloc(1_c_size_t, pool))) error stop 'the pool has too much room'
    call omp_free(block, pool)
  end subroutine expect_room

  subroutine exact_pool(pool)
    integer(omp_allocator_handle_kind), intent(in) :: pool
    integer(c_int64_t), pointer :: numbers(:)
    type(c_ptr) :: block

    block = omp_calloc(100_c_size_t, 8_c_size_t, pool)
    call c_f_pointer(block, numbers, [100])
    if (any(numbers /= 0)) error stop 'omp_calloc left data'
    numbers = 7
    block = omp_realloc(block, 6000_c_size_t, omp_null_allocator, omp_null_allocator)
    call c_f_pointer(block, numbers, [100])
    if (any(numbers /= 7)) error stop 'omp_realloc lost data'
    call expect_room(pool, 2000)
    call omp_free(block, omp_null_allocator)
    call expect_room(pool, 8000)
    call omp_destroy_allocator(pool)
  end subroutine exact_pool

  subroutine default_allocator()
    integer(omp_allocator_handle_kind) :: pool

    pool = new_pool()
    call omp_set_default_allocator(pool)
    !$omp parallel num_threads(2)
    if (omp_get_default_allocator() /= pool) error stop 'the team has another default'
    call omp_set_default_allocator(omp_low_lat_mem_alloc)
    !$omp end parallel
    if (omp_get_default_allocator() /= pool) error stop 'the default was not restored'
    call expect_room(omp_null_allocator, 8000)
  end subroutine default_allocator

  subroutine allocate_clause()
    integer(omp_allocator_handle_kind) :: pool
    integer(c_int64_t) :: copy(250)

    pool = new_pool()
    copy = 3
    !$omp parallel num_threads(2) firstprivate(copy) allocate(pool: copy)
    !$omp barrier
    !$omp single
    call expect_room(pool, 4000)
    !$omp end single
    if (sum(copy) /= 750) error stop 'the copy is wrong'
    !$omp end parallel
    call expect_room(pool, 8000)
  end subroutine allocate_clause

  subroutine pool_per_thread()
    integer(omp_allocator_handle_kind) :: pool

    pool = omp_init_allocator(omp_default_mem_space, 4, &
                              [pool_traits, omp_alloctrait(omp_atk_access, omp_atv_thread)])
    !$omp parallel num_threads(3)
    if (.not. c_associated(omp_alloc(5000_c_size_t, pool))) error stop 'the pool is shared'
    call expect_room(pool, 3000)
    !$omp end parallel
  end subroutine pool_per_thread

  subroutine destroyed_handle()
    integer(omp_allocator_handle_kind) :: pool

    pool = new_pool()
    call omp_destroy_allocator(pool)
    if (c_associated(omp_alloc(8_c_size_t, pool))) error stop 'the allocator still lives'
  end subroutine destroyed_handle

end program cases
