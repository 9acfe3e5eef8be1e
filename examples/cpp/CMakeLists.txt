cmake_minimum_required(VERSION 3.20)
project(stripes LANGUAGES CXX)

set(LEVEL baseline CACHE STRING "baseline, avx2 or avx512: the oldest processor to run on")

find_package(anylight REQUIRED)
add_executable(stripes stripes.cpp)
target_link_libraries(stripes PRIVATE anylight::${LEVEL})
