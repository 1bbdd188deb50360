! Only a host device can run flang's `critical`.
program critical
  implicit none
  integer :: total, i
  total = 0
  !$omp target parallel do num_threads(40) map(total)
  do i = 1, 40
    !$omp critical
    total = total + 1
    !$omp end critical
  end do
  if (total /= 40) error stop 1
end program
