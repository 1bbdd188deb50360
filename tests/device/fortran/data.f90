! Fortran's kinds of data in map clauses. A region works on copies, so the host's values show which
! way each has gone. The status is the number of the check that fails.
module fields
  implicit none
  type cell
    integer :: id = 7
    real :: weight(3) = 0.5
  end type
  type mesh
    integer :: points
    real, allocatable :: x(:), y(:)
  end type
  !$omp declare mapper(whole: mesh :: m) map(m%points, m%x, m%y)

  integer :: table(8), calls = 0
  real, allocatable :: pressure(:, :)
  !$omp declare target(table, calls)
contains
  integer function doubled(i)
    integer, value :: i
    !$omp declare target
    doubled = 2 * table(i)
  end function

  subroutine require(holds, number)
    logical, value :: holds
    integer, value :: number
    if (.not. holds) error stop number
  end subroutine
end module

program data
  use fields
  use omp_lib
  implicit none
  call allocatables()
  call pointers()
  call derived_types()
  call sections()
  call module_variables()
  call mappers()
  call allocators()
contains
  subroutine allocatables()
    integer, allocatable :: a(:), one
    integer :: i
    logical :: is_host
    allocate(a(-3:96), one)
    a = 1
    one = 5
    !$omp target data map(tofrom: a) map(to: one)
    !$omp target map(from: is_host)
    is_host = omp_is_initial_device()
    do i = lbound(a, 1), ubound(a, 1)
      a(i) = a(i) + one * i
    end do
    one = 0
    !$omp end target
    call require(all(a == 1) .and. .not. is_host, 10)
    !$omp end target data
    call require(all(a == [(1 + 5 * i, i = -3, 96)]) .and. one == 5, 11)
  end subroutine

  subroutine pointers()
    integer, pointer :: p(:)
    integer, target :: whole(20)
    integer :: i
    whole = 0
    p => whole(6:15)
    !$omp target teams distribute parallel do map(p)
    do i = 1, 10
      p(i) = i
    end do
    call require(sum(whole) == 55 .and. whole(6) == 1 .and. associated(p, whole(6:15)), 20)
  end subroutine

  subroutine derived_types()
    type(cell) :: cells(40)
    type(mesh) :: m
    integer :: i
    allocate(m%x(50), m%y(50))
    m%x = 1
    m%y = 2
    !$omp target enter data map(to: m, m%x, m%y)
    !$omp target teams distribute parallel do map(cells)
    do i = 1, 40
      m%y(i) = m%y(i) + m%x(i)
      cells(i)%weight(2) = cells(i)%id * i
    end do
    call require(sum(m%y) == 100, 30)
    !$omp target exit data map(from: m%y) map(delete: m%x)
    !$omp target exit data map(delete: m)
    call require(sum(m%y) == 140 .and. all(cells(40)%weight == [0.5, 280.0, 0.5]), 31)
  end subroutine

  subroutine sections()
    integer :: grid(10, 6), i, j
    grid = 1
    !$omp target data map(to: grid(:, 3:4))
    !$omp target teams distribute parallel do collapse(2) map(grid(:, 3:4))
    do j = 3, 4
      do i = 1, 10
        grid(i, j) = grid(i, j) + i * j
      end do
    end do
    !$omp target update from(grid(:, 4))
    !$omp end target data
    call require(sum(grid) == 60 + 4 * 55, 40)
  end subroutine

  subroutine module_variables()
    integer :: i
    table = [(i, i = 1, 8)]
    allocate(pressure(8, 2))
    pressure = 0
    !$omp target update to(table)
    table = 0
    !$omp target parallel do map(pressure)
    do i = 1, 8
      pressure(i, 2) = doubled(i)
      !$omp atomic
      calls = calls + 1
    end do
    call require(sum(pressure) == 72 .and. calls == 0, 50)
    !$omp target update from(calls)
    call require(calls == 8, 51)
  end subroutine

  subroutine mappers()
    type(mesh) :: m
    integer :: i
    m = mesh(30, [(1.0, i = 1, 30)], [(2.0, i = 1, 30)])
    !$omp target map(mapper(whole), tofrom: m)
    do i = 1, m%points
      m%y(i) = m%y(i) + i * m%x(i)
    end do
    !$omp end target
    call require(sum(m%y) == 60 + 465, 60)
  end subroutine

  subroutine allocators()
    use iso_c_binding, only: c_intptr_t, c_ptr, c_size_t
    integer(omp_allocator_handle_kind) :: handle
    integer(c_intptr_t) :: address
    type(omp_alloctrait) :: traits(1)
    traits(1) = omp_alloctrait(omp_atk_alignment, 4096)
    !$omp target map(from: address)
    block
      type(c_ptr) :: memory
      handle = omp_init_allocator(omp_default_mem_space, 1, traits)
      memory = omp_alloc(10_c_size_t, handle)
      address = transfer(memory, address)
      call omp_free(memory, handle)
      call omp_destroy_allocator(handle)
    end block
    !$omp end target
    call require(address /= 0 .and. mod(address, 4096) == 0, 70)
  end subroutine
end program
