# Steps of .ci/run that test the packages as users install them. Each also runs alone.

step_packages() { run_steps wheel sdist git newest oldest opencv48 opencv50; }

# Sets $wheel: ANYLIGHT_WHEEL, or else one built from the sdist and repaired, once in each run.
need_wheel() {
  wheel=${wheel:-${ANYLIGHT_WHEEL:-}}
  [ -z "$wheel" ] || return 0
  "$bin/python" -m build --outdir "$scratch/dist"
  PATH=$bin:$PATH auditwheel repair --wheel-dir "$scratch/repaired" "$scratch"/dist/*.whl
  wheel=$(echo "$scratch"/repaired/*.whl)
  ls -l "$scratch/dist" "$wheel"
}

# Makes an empty environment outside the checkout, and sets $venv.
new_venv() {
  venv=$(mktemp -d -p "$scratch")
  python3 -m venv "$venv"
}

uv_install() { "$bin/uv" pip install -q --python "$venv" "$@"; }

new_venv_with_oldest_build_tools() {
  new_venv
  "$bin/python" -c 'import sys, tomllib
print(*tomllib.load(sys.stdin.buffer)["build-system"]["requires"], sep="\n")' <pyproject.toml |
    uv_install --resolution lowest-direct -r -
}

# Installs anylight in $venv with these arguments to pip, and runs the demo there.
install_and_run_demo() { (cd "$venv" && bin/pip install -q "$@" && bin/anylight demo); }

# Installs the wheel in a new environment, with test dependencies that these arguments to uv choose.
install_for_tests() {
  need_wheel
  new_venv
  uv_install -r pyproject.toml --extra test "$@"
  uv_install --no-deps "$wheel"
  "$bin/uv" pip freeze -q --python "$venv" | xargs
}

# The wheel, with no extra.
step_wheel() {
  need_wheel
  new_venv
  install_and_run_demo "$wheel"
}

# The sdist, built with the oldest admitted build tools.
step_sdist() {
  "$bin/python" -m build --sdist --outdir "$scratch/sdist"
  new_venv_with_oldest_build_tools
  PATH=$bin:$PATH install_and_run_demo "$scratch"/sdist/*.tar.gz --no-build-isolation \
    -C cmake.define.ANYLIGHT_LEVELS=baseline
}

# The last commit, with Clang.
step_git() {
  new_venv
  CXX=clang++ install_and_run_demo "git+file://$PWD"
}

step_newest() {
  install_for_tests
  "$venv/bin/pytest" -q
}

# The lower bound of every dependency in pyproject.toml.
step_oldest() {
  install_for_tests --resolution lowest-direct
  "$venv/bin/pytest" -q
}

# Runs the test files that speak of OpenCV or of what needs it, with these versions.
test_opencv() {
  install_for_tests "$@"
  git grep -lziE 'cv2|opencv|photo|detect|yunet|sface|network|video' -- 'tests/*test_*.py' |
    xargs -0 "$venv/bin/pytest" -q
}

# OpenCV 4.8 was built for NumPy 1, and its wheel does not say so.
step_opencv48() { test_opencv 'opencv-contrib-python-headless==4.8.*' 'numpy<2'; }
step_opencv50() { test_opencv 'opencv-contrib-python-headless==5.0.*'; }

# All the tests on the newest Python that conda-forge has. It needs micromamba on the PATH. PyAMG
# has no wheel for a new Python, and only the benchmarks use it.
step_newest_python() {
  venv=$scratch/newest_python
  micromamba create -q -y -p "$venv" --override-channels -c conda-forge python
  "$venv/bin/python" --version
  uv_install --excludes <(echo pyamg) ".[test]"
  "$venv/bin/pytest" -q
}
