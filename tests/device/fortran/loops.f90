! Fortran's loops in target regions. The status is the number of the check that fails. The
! argument `ordered` adds a loop that must be refused, and `two` runs only the first check.
program loops
  use omp_lib, only: omp_get_level, omp_get_num_teams, omp_get_num_threads, omp_get_team_num, &
                     omp_get_thread_num
  implicit none
  integer, parameter :: n = 300
  character(16) :: word
  call get_command_argument(1, word)
  if (word == 'ordered') call in_order()
  call two_in_a_region()
  if (word == 'two') stop
  call combined()
  call nested()
  call serial_code_in_teams()
  call serial_code_between()
  call concurrent()
  call inside_a_host_region()
contains
  subroutine combined()
    integer :: visits(n), teams(n), i
    integer(8) :: total, j
    visits = 0
    total = 5
    !$omp target teams distribute parallel do num_teams(3) thread_limit(40) map(visits, teams)
    do i = n, 1, -1
      visits(i) = visits(i) + 1
      teams(i) = 10 * omp_get_num_teams() + omp_get_team_num()
    end do
    if (any(visits /= 1) .or. minval(teams) /= 30 .or. maxval(teams) /= 32) error stop 10
    !$omp target teams distribute parallel do num_teams(3) reduction(+: total) map(total)
    do j = 1, 3_8 * n, 3
      total = total + j * 2_8**32
    end do
    if (total /= 5 + n * (3_8 * n - 1) / 2 * 2_8**32) error stop 11
  end subroutine

  subroutine nested()
    integer :: row, column, total
    total = 0
    !$omp target teams distribute reduction(+: total) map(total)
    do row = 1, 5
      !$omp parallel do reduction(+: total)
      do column = 1, 30
        total = total + row * column
      end do
    end do
    if (total /= 15 * 465) error stop 20
  end subroutine

  ! A team runs its serial code once, and sees the result of its threads there.
  subroutine serial_code_in_teams()
    integer :: sums(4), row, column, total
    sums = 1000
    !$omp target teams distribute private(total) map(sums)
    do row = 1, 4
      total = 0
      !$omp parallel do reduction(+: total)
      do column = 1, 30
        total = total + row * column
      end do
      sums(row) = sums(row) + total
    end do
    if (any(sums /= 1000 + 465 * [1, 2, 3, 4])) error stop 25
  end subroutine

  ! The second loop reads what other threads wrote in the first.
  subroutine two_in_a_region()
    integer :: a(n), b(n), i, threads
    a = 0
    !$omp target parallel num_threads(70) map(a, b, threads)
    !$omp do
    do i = 1, n
      a(i) = i
    end do
    !$omp do
    do i = 1, n
      b(i) = a(n + 1 - i)
    end do
    !$omp single
    threads = omp_get_num_threads()
    !$omp end single
    !$omp end target parallel
    if (any(b /= [(i, i = n, 1, -1)])) error stop 30
    print '(i0, a)', threads, ' threads'
  end subroutine

  ! A variable of the serial code lies on one thread's stack, and both regions use it.
  subroutine serial_code_between()
    integer :: a(n), i, total
    a = 2
    total = 0
    !$omp target map(a)
    a(1) = a(1) + 1
    !$omp parallel reduction(+: total)
    if (omp_get_thread_num() == omp_get_num_threads() - 1) total = 5
    !$omp end parallel
    !$omp parallel private(i)
    do i = 1 + omp_get_thread_num(), n, omp_get_num_threads()
      a(i) = a(i) * total
    end do
    !$omp end parallel
    !$omp end target
    if (sum(a) /= 5 * (2 * n + 1)) error stop 40
  end subroutine

  subroutine concurrent()
    integer :: grid(20, 15), i, j
    logical :: on_host(20, 15)
    interface
      pure logical(4) function is_host() bind(c, name="omp_is_initial_device")
      end function
    end interface
    do concurrent (i = 1:20, j = 1:15)
      grid(i, j) = i * j
      on_host(i, j) = is_host()
    end do
    if (sum(grid) /= 210 * 120 .or. any(on_host)) error stop 50
  end subroutine

  ! A region knows nothing of the host's threads around it.
  subroutine inside_a_host_region()
    integer :: seen(2), i
    !$omp parallel num_threads(2)
    if (omp_get_thread_num() == 1) then
      seen = 0
      !$omp target map(seen)
      seen(1) = omp_get_level() + omp_get_thread_num() + omp_get_num_threads()
      !$omp do
      do i = 1, 10
        seen(2) = seen(2) + i
      end do
      !$omp end target
      if (any(seen /= [1, 55])) error stop 60
    end if
    !$omp end parallel
  end subroutine

  subroutine in_order()
    integer :: last, i
    last = 0
    !$omp target parallel do ordered num_threads(2) map(last)
    do i = 1, n
      !$omp ordered
      last = i
      !$omp end ordered
    end do
  end subroutine
end program
