program in_both
  use omp_lib
  implicit none
  interface
    integer function in_c() bind(c)
    end function
  end interface
  logical :: on_host(10)
  integer :: i
  !$omp target teams distribute parallel do map(from: on_host)
  do i = 1, 10
    on_host(i) = omp_is_initial_device()
  end do
  if (any(on_host)) error stop 1
  if (in_c() /= 0) error stop 2
end program
