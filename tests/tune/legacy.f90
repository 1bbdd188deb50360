! Hot data in a COMMON block, a module and an allocatable array, and a cold array beside them.
module physics
  real(8) :: density(131072)
end module

program legacy
  use iso_c_binding
  use physics
  implicit none
  real(8) :: pressure(131072)
  integer(c_long) :: time(2)
  real(8), allocatable :: input(:), energy(:)
  common /fields/ pressure
  interface
    subroutine clock_gettime(clock, time) bind(c)
      import
      integer(c_int), value :: clock
      integer(c_long) :: time(2)
    end subroutine
  end interface
  allocate (input(131072), source=1d0)
  allocate (energy(131072), source=1d0) ! /* ENERGY */
  time = 0
  do while (time(1) == 0 .and. time(2) < 500000000)
    energy = energy/2 + pressure + density
    pressure = pressure/2 + 1
    density = density/2 + 1
    call clock_gettime(-3_c_int, time) ! as in user_time.h
  end do
  if (sum(energy) < sum(input)) stop 1
end program
