# Defines anylight::<level> for each instruction-set level that was built. Link exactly one.
include(CMakeFindDependencyMacro)
find_dependency(Threads)
include("${CMAKE_CURRENT_LIST_DIR}/anylightTargets.cmake")
