# Builds the examples against an installed ompalloc:
#
#     cmake -S examples -B build/examples -DCMAKE_PREFIX_PATH=PREFIX
#     cmake --build build/examples && ctest --test-dir build/examples
cmake_minimum_required(VERSION 3.18)
project(ompalloc_examples C)
enable_testing()

include(CheckLanguage)
foreach(language CXX Fortran)
    check_language(${language})
    if(CMAKE_${language}_COMPILER)
        enable_language(${language})
    endif()
endforeach()

find_package(ompalloc 0.1 REQUIRED)
find_package(OpenMP REQUIRED COMPONENTS C)

function(add_example name source)
    add_executable(${name} ${source})
    target_link_libraries(${name} PRIVATE ${ARGN})
    add_test(NAME ${name} COMMAND ${name})
endfunction()

add_example(standalone standalone.c ompalloc::ompalloc)
add_example(pools pools.c OpenMP::OpenMP_C ompalloc::ompalloc)

# This one is not linked to ompalloc, and is run under it.
add_executable(tiers tiers.c)
target_link_libraries(tiers PRIVATE OpenMP::OpenMP_C)
add_test(NAME tiers COMMAND ompalloc::command run $<TARGET_FILE:tiers>)

if(CMAKE_CXX_COMPILER)
    add_example(containers containers.cpp ompalloc::ompalloc)
    target_compile_features(containers PRIVATE cxx_std_17)
endif()
if(CMAKE_Fortran_COMPILER)
    add_example(arrays arrays.f90 ompalloc::fortran)
endif()
