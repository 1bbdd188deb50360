! allocate, under an allocator that has less than 200 MiB and no fallback.
program arrays
    use, intrinsic :: iso_c_binding
    implicit none
    interface
        logical(c_bool) function is_placed(block) bind(c)
            import :: c_bool, c_double
            real(c_double), intent(in) :: block(*)
        end function
    end interface
    real(c_double), allocatable :: field(:), excess(:)
    integer :: status

    allocate (field(100000), source=1.0_c_double)
    if (.not. is_placed(field)) error stop 'allocate is not placed'
    field = [field, field]
    if (.not. is_placed(field)) error stop 'reallocation on assignment is not placed'
    if (nint(sum(field)) /= 200000) error stop 'the contents are lost'
    allocate (excess(200*131072), stat=status)
    if (status == 0) error stop 'a request that cannot be met has succeeded'
    deallocate (field)
end program
