# Each program fails unless its allocators are ompalloc's, however the runtime gets on its link line.
cmake_minimum_required(VERSION 3.18)
project(link_order C)

find_package(OpenMP REQUIRED)
find_package(ompalloc REQUIRED)
find_package(ompalloc REQUIRED COMPONENTS offload) # a second call must do no harm

add_library(main OBJECT served.c)
target_link_libraries(main PRIVATE OpenMP::OpenMP_C)

function(add_program name)
    add_executable(${name})
    target_link_libraries(${name} PRIVATE main ${ARGN})
endfunction()

add_program(runtime_first OpenMP::OpenMP_C ompalloc::ompalloc)
add_program(runtime_last ompalloc::ompalloc OpenMP::OpenMP_C)

file(WRITE "${CMAKE_BINARY_DIR}/empty.c" "int nothing;")
add_library(archive STATIC "${CMAKE_BINARY_DIR}/empty.c")
target_link_libraries(archive PRIVATE ompalloc::ompalloc)
add_program(through_an_archive OpenMP::OpenMP_C archive)

add_library(shared SHARED "${CMAKE_BINARY_DIR}/empty.c")
target_link_libraries(shared PUBLIC ompalloc::ompalloc)
add_program(through_a_shared_library OpenMP::OpenMP_C shared)

# This one must fail, or the others prove nothing.
add_program(without OpenMP::OpenMP_C)

if(OFFLOAD_FLAGS)
    separate_arguments(OFFLOAD_FLAGS)
    add_executable(offloads ../../offload/programs/who.c)
    target_compile_options(offloads PRIVATE -D_GNU_SOURCE ${OFFLOAD_FLAGS})
    target_link_options(offloads PRIVATE ${OFFLOAD_FLAGS})
    target_link_libraries(offloads PRIVATE OpenMP::OpenMP_C ompalloc::offload)
endif()
