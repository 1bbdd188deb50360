! A Fortran array from a pool of fast memory, with no OpenMP.
!
!     gfortran arrays.f90 $(pkg-config --cflags --libs ompalloc-fortran) -o arrays
program arrays
    use, intrinsic :: iso_c_binding
    use ompalloc
    implicit none
    integer, parameter :: side = 300
    integer(c_size_t), parameter :: bytes = side * side * c_sizeof(1.0_c_double)
    type(oa_trait), parameter :: traits(*) = [oa_trait(OA_TRAIT_POOL_SIZE, 2**20), &
                                              oa_trait(OA_TRAIT_ALIGNMENT, 64), &
                                              oa_trait(OA_TRAIT_FALLBACK, OA_FALLBACK_NULL)]
    integer(oa_allocator_kind) :: pool
    real(c_double), pointer, contiguous :: field(:, :)
    type(c_ptr) :: block

    if (oa_create_allocator(OA_SPACE_LOW_LAT, size(traits, kind=c_size_t), traits, pool) /= OA_OK) &
        error stop 'no pool'
    block = oa_alloc(bytes, pool)
    if (.not. c_associated(block)) error stop 'no field'
    call c_f_pointer(block, field, [side, side])
    field = 1
    print '(a, i0)', 'the sum of the field is ', nint(sum(field))

    if (c_associated(oa_alloc(bytes, pool))) error stop 'the pool gave too much'
    print '(2a)', 'a second field is refused: ', oa_status_text(oa_last_status())

    call oa_free(c_loc(field))
    if (oa_destroy_allocator(pool) /= OA_OK) error stop 'the pool stays'
end program
