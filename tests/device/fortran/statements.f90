! Statements that call flang's runtime. Each procedure runs on the host, with flang's own runtime,
! and in a region, and both must give the same. An argument picks a region that prints or stops.
module work
  implicit none
  type inner
    integer, allocatable :: v(:)
  end type
  type outer
    real, allocatable :: x(:)
    integer :: k = 3
    type(inner) :: two(2)
    character(5) :: name = 'none'
    real, pointer :: p => null()
  end type
contains
  subroutine add_up(a, n)
    integer :: n
    real(8) :: a(n)
    !$omp declare target
    a(1) = sum(a)
  end subroutine

  subroutine arrays(r, n)
    real(8), target :: r(:, :)
    integer :: n, i, stat
    real(8), allocatable :: w(:), other(:)
    real(8), pointer :: p(:)
    !$omp declare target
    r = 1
    r(:, 1) = [(i * i, i = 1, size(r, 1))]
    r(2:, 1) = r(:n - 1, 1)
    r(n:1:-1, 2) = r(:, 1)
    w = [r(1:n:2, 1), -2.5d0, r(2, :)]
    w = w(2:)
    call add_up(r(3, :), size(r, 2))
    allocate(other, source=w)
    allocate(other(2), stat=stat)
    call move_alloc(other, w)
    p => r(2::2, 1)
    r(1:6, 3) = [real(8) :: size(w), sum(w, w > 0), minval(w), maxval(w), norm2(w), stat]
    r(1:6, 4) = [real(8) :: count(w > 1), dot_product(w, w), product(w), mod(w(5), 2d0), &
                 modulo(minval(w), 2d0), merge(1, 0, any(w < 0) .and. .not. all(w < 0))]
    r(7, 3) = merge(1, 0, associated(p, r(2::2, 1)) .and. .not. associated(p, r(2:, 1)))
    r(7, 4) = sin(w(1)) + exp(w(1) / n) + w(1)**n + atan2(w(1), 2d0) + log(real(w(1))) + erf(w(1) / n)
    allocate(p(0:n))
    p = 2
    r(8, 3) = sum(p)
    deallocate(p)
  end subroutine

  subroutine objects(r)
    real(8) :: r(:)
    type(outer) :: one, several(3)
    type(outer), allocatable :: more(:)
    character(:), allocatable :: text
    !$omp declare target
    one%x = [1.0, 2.0]
    one%two(2)%v = [4, 5, 6]
    several(2) = one
    several(2)%two(2)%v(1) = 40
    allocate(more(2))
    r(1) = more(2)%k + merge(10, 0, allocated(more(2)%two(1)%v) .or. associated(more(1)%p))
    more = several
    several(2)%x = 0
    more(1:2) = more(2:3)
    r(2:5) = [real(8) :: size(more), sum(more(1)%x), sum(more(1)%two(2)%v), sum(one%two(2)%v)]
    text = trim(more(3)%name) // 'such'
    r(6:7) = [len(text) + merge(100, 0, text == 'nonesuch  '), index(text, 'n', back=.true.)]
  end subroutine

  subroutine matrices(r, which)
    real(8) :: r(:)
    integer :: which, i
    real(8) :: a(2, 3), b(3, 2), c(2, 2), s(2, 2, 3)
    real :: v(3)
    !$omp declare target
    do i = 1, 3
      a(:, i) = [i, i * i + which]
      v(i) = 4 - i
    end do
    b = transpose(a)
    b(3, 1) = -1
    c = matmul(a, b)
    s = spread(a, which, 2)
    r(1:2) = matmul(a, v) + c(:, 1)
    r(3:4) = matmul(v, b) + c(:, 2)
    r(5:6) = [s(1, 2, 3) + 100 * s(2, 1, 2), real(size(b(2:, :), which - 1), 8)]
    r(7) = sum(transfer(v(3:1:-2), [0]) / 1024)
    r(8) = transfer(transfer(a(2, 3), [0]), 0d0)
  end subroutine
end module

program statements
  use work
  implicit none
  integer, parameter :: n = 8
  real(8) :: host(n, 6), device(n, 6)
  character(16) :: word
  integer :: which
  call get_command_argument(1, word)
  which = findloc([character(16) :: 'print', 'stop', 'error-stop'], word, 1)
  if (which > 1) then
    open(10, file=trim(word) // '.txt')
    write(10, '(a)') 'written before the region'
  end if
  call arrays(host, n)
  call objects(host(:, 5))
  call matrices(host(:, 6), 2)
  !$omp target map(from: device)
  call arrays(device, n)
  call objects(device(:, 5))
  call matrices(device(:, 6), 2)
  if (which == 1) print *, '100% of', n, 'are', .true., [1_8, 2_8]
  if (which == 2) stop 7
  if (which == 3) error stop 'no convergence'
  !$omp end target
  if (any(abs(device - host) > 1d-6 * abs(host))) then
    print *, device - host
    error stop 'the results differ'
  end if
end program
