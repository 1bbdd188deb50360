# Target regions in C and in Fortran, with no flag but those of ompalloc::kernels.
cmake_minimum_required(VERSION 3.18)
project(kernels C Fortran)

find_package(ompalloc REQUIRED COMPONENTS kernels)

add_executable(in_c in_c.c)
target_link_libraries(in_c PRIVATE ompalloc::kernels)

add_executable(in_both in_both.f90 in_c.c)
target_compile_definitions(in_both PRIVATE main=in_c)
target_link_libraries(in_both PRIVATE ompalloc::kernels)
target_link_options(in_both PRIVATE -Wl,--save-temps) # for the simulator
