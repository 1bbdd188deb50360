! Wrong and wasted maps in Fortran, whose compiler spells names in its own way.
program maps
  implicit none
  integer :: step
  real(8) :: total
  real(8), allocatable :: field(:), table(:)

  allocate (field(1000), table(100000))
  field = 1
  table = 2
  total = 0

  !$omp target data map(to: table)
  do step = 1, 4
    !$omp target map(tofrom: total)
    total = total + table(step)
    !$omp end target
    !$omp target update to(table)
  end do
  !$omp end target data

  !$omp target map(to: field)
  field(3) = 5
  !$omp end target
  print *, total, sum(field)
end program
