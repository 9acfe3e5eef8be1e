# Steps of .ci/run that build for other platforms on x86-64 Debian. They need root.

# Compiles the core for Windows, without optimisation. Nothing is run.
step_mingw() {
  apt_install g++-mingw-w64-x86-64-posix libeigen3-dev
  local -x PATH=$bin:$PATH CXX=x86_64-w64-mingw32-g++-posix
  cmake -S . -B "$scratch/mingw" -G Ninja -DANYLIGHT_WERROR=ON -DCMAKE_BUILD_TYPE=None \
    -DCMAKE_SYSTEM_NAME=Windows -DCMAKE_SYSTEM_PROCESSOR=AMD64 -DANYLIGHT_LEVELS=avx2
  cmake --build "$scratch/mingw"
}

# Unpacks Debian's Python for Arm in $arm/root, and leaves this machine's own packages alone.
unpack_arm_python() {
  mkdir -p "$arm"/apt/{lists,archives}/partial "$arm/root"
  touch "$arm/apt/status"
  local apt=(apt-get -qq -o APT::Architecture=arm64 -o APT::Architectures::=arm64
    -o APT::Sandbox::User=root -o Dir::State="$arm/apt" -o Dir::State::status="$arm/apt/status"
    -o Dir::Cache="$arm/apt")
  "${apt[@]}" update
  "${apt[@]}" install --download-only --no-install-recommends python3 libpython3-dev libstdc++6
  for package in "$arm"/apt/archives/*.deb; do dpkg -x "$package" "$arm/root"; done
}

# Makes $arm/venv. Its python is a script that starts QEMU, so tests can start more interpreters.
make_arm_venv() {
  mkdir -p "$arm/venv/bin"
  echo "home = $arm/root/usr/bin" >"$arm/venv/pyvenv.cfg"
  cat >"$arm/venv/bin/python" <<END
#!/bin/sh
exec qemu-aarch64 -cpu cortex-a72 -L "$arm/root" -0 "\$0" "$arm/root/usr/bin/python3" "\$@"
END
  chmod +x "$arm/venv/bin/python"
}

# pip's isolated build would install Arm build tools here, so they are installed beforehand.
build_arm_wheel() {
  new_venv_with_oldest_build_tools
  local suffix headers
  suffix=$("$arm/venv/bin/python" -c 'import sysconfig; print(sysconfig.get_config_var("EXT_SUFFIX"))')
  headers=$(echo "$arm"/root/usr/include/python3.*)
  PATH=$bin:$PATH CXX=aarch64-linux-gnu-g++ CXXFLAGS="-idirafter $arm/root/usr/include" \
    _PYTHON_HOST_PLATFORM=linux-aarch64 CMAKE_ARGS="$CMAKE_ARGS -DCMAKE_SYSTEM_NAME=Linux
      -DCMAKE_SYSTEM_PROCESSOR=aarch64 -DPython_INCLUDE_DIR=$headers
      -DPYBIND11_USE_CROSSCOMPILING=ON -DPYTHON_MODULE_EXTENSION=$suffix
      -DPYTHON_IS_DEBUG=OFF -DPYTHON_MODULE_DEBUG_POSTFIX=" \
    "$venv/bin/pip" wheel -q . --no-deps --no-build-isolation --wheel-dir "$arm/dist" \
    -C build-dir="$arm/build"
}

# Counts the multiplications in each folder of kernels. A vectorised loop is followed by up to three
# scalar steps for its remainder, so there must be a NEON one for every three scalar ones.
check_neon() {
  local folder object
  for folder in "$arm"/build/CMakeFiles/anylight_baseline.dir/cpp/src/*; do
    [ "${folder##*/}" != core ] || continue
    aarch64-linux-gnu-objdump -d --no-show-raw-insn "$folder"/*.o | awk -v name="${folder##*/}" '
      $2 ~ /mul|ml[as]|madd|msub|dot/ { vector += $3 ~ /^v/; scalar += $3 ~ /^s/ }
      END {
        print name ": " vector " NEON and " scalar " scalar multiplications"
        exit !(vector > 0 && 3 * vector >= scalar)
      }'
  done
  # The sketches multiply nothing. They add 16 bytes at a time.
  for object in "$arm"/build/CMakeFiles/anylight_baseline.dir/cpp/src/elastic/*_sketch.cpp.o; do
    echo -n "NEON additions of bytes in ${object##*/}: "
    aarch64-linux-gnu-objdump -d "$object" | grep -cE '\sadd\s+v[0-9]+\.16b'
  done
}

# A gallery goes from this machine to Arm and back, and its scores must agree.
check_moved_gallery() {
  local python
  mkdir "$arm/moved"
  for python in "$bin/python" "$arm/venv/bin/python" "$bin/python"; do
    "$python" .ci/moved_gallery.py "$arm/moved"
  done
}

# Builds the wheel for 64-bit Arm, and runs the tests that need no real data under QEMU, which takes
# hours. ANYLIGHT_ARM_TESTS selects others by their markers. The Python in .venv must be of the same
# minor version as Debian's.
step_arm() {
  arm=$(mktemp -d -p "${ANYLIGHT_ARM_DIR:-$scratch}")
  apt_install g++-aarch64-linux-gnu qemu-user
  unpack_arm_python
  make_arm_venv
  build_arm_wheel
  check_neon
  local packages
  packages=$("$arm/venv/bin/python" -c 'import site; print(site.getsitepackages()[0])')
  # PyAMG has no wheel for Arm, and only the benchmarks use it.
  "$bin/uv" pip install -q --python "$bin/python" --python-platform aarch64-manylinux_2_28 \
    --only-binary :all: --excludes <(echo pyamg) --target "$packages" \
    -r pyproject.toml --extra test
  "$bin/python" -m zipfile -e "$arm"/dist/*.whl "$packages"
  check_moved_gallery
  # QEMU 7.2 fails an assertion of its own when a forked child starts threads.
  "$arm/venv/bin/python" -m pytest -q -m "${ANYLIGHT_ARM_TESTS:-not real_data}" \
    --deselect tests/turbo/test_decoder.py::test_the_thread_pool_survives_a_fork
}
